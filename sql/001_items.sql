-- Links and pastes, who owns them, and the log of what has changed.
--
-- Numbered files hold tables and run once, in order; each records itself in
-- paste.migrations.  The files in functions/ can be run again at any time.

CREATE SCHEMA IF NOT EXISTS paste;

CREATE TABLE paste.migrations (
    version    integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);

-- One row.
CREATE TABLE paste.state (
    one       boolean PRIMARY KEY DEFAULT true CHECK (one),
    -- The key of the HMAC that ids are made with.
    secret    bytea NOT NULL DEFAULT sha256(
        uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())
        || uuid_send(gen_random_uuid())),
    -- Part of every cache key: a new one makes every cache forget.
    epoch     uuid NOT NULL DEFAULT gen_random_uuid(),
    -- The last revocation's number.  A sequence would commit out of order.
    position  bigint NOT NULL DEFAULT 0,
    -- A checksum of the function files that nginx last applied.
    functions text
);

INSERT INTO paste.state DEFAULT VALUES;

-- Every change to something that may be cached: an item's key, or "@" and an
-- account's id for its credentials.
CREATE TABLE paste.revocations (
    position bigint PRIMARY KEY,
    key      text COLLATE "C" NOT NULL,
    -- Tells this entry from another with its number, after a restore.
    nonce    bigint NOT NULL DEFAULT (random() * 9e18)::bigint,
    at       timestamptz NOT NULL DEFAULT clock_timestamp()
);

-- Who is calling a route's function.
CREATE TYPE paste.caller AS (
    account    bigint,  -- NULL for a stranger
    admin      boolean,
    anonymous  boolean, -- the account is only a browser's cookie
    credential bytea,   -- the hash of the key or cookie used, if any
    token      bytea,   -- the hash of the delete token sent, if any
    site       text,
    base       text     -- of our URLs, with its final slash
);

-- What does not apply is NULL, flags included: a link's row stays small, and
-- NULLs cost nothing to send.  No unique index but the key spans the table, so
-- it can be distributed by key.
CREATE TABLE paste.items (
    key           text COLLATE "C" PRIMARY KEY, -- site/id
    kind          "char" NOT NULL,  -- l: link, p: paste
    -- d: deleted, and kept so that its id is not reused; t: taken down.
    gone          "char",
    owner         bigint,
    created_at    timestamptz NOT NULL,
    -- For a deleted row: when its id is free for anyone.
    expires_at    timestamptz,
    starts_at     timestamptz,
    custom        boolean,          -- the id is a slug
    by_admin      boolean,          -- a slug that an admin chose
    max_uses      bigint,           -- max_visits, or 1 to burn after reading
    uses          bigint,
    password      text,             -- scrypt
    token         bytea,            -- SHA-256 of the delete token
    title         text,

    target        text,
    hosts         text,             -- of target and rules, space-separated
    request       bytea,            -- identifies a reusable, unedited link
    redirect      bigint,
    forward_query boolean,
    forward_path  boolean,
    rules         text,             -- lines, as in model/rules.h
    tags          jsonb,

    visibility    "char",           -- p: public, o: owner, f: friends; unlisted
    media         "char",           -- as in model/media.h
    encrypted     boolean,          -- by the browser
    size          bigint,
    filename      text,
    language      text,
    content       bytea,            -- all of it, or with a body its first 100 KB
    body          text,             -- names size bytes, then gzip_size of gzip
    gzip_size     bigint
);

-- lz4 is several times faster than the default, but not in every build.
DO $$
BEGIN
    ALTER TABLE paste.items ALTER content SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    ALTER TABLE paste.items ALTER content SET STORAGE EXTERNAL;
END
$$;

CREATE INDEX items_by_expiry ON paste.items (expires_at)
    WHERE expires_at IS NOT NULL;

CREATE INDEX items_by_owner ON paste.items (owner, kind, created_at, key)
    WHERE owner IS NOT NULL AND gone IS DISTINCT FROM 'd';

CREATE INDEX items_by_target ON paste.items (hashtextextended(target, owner))
    WHERE owner IS NOT NULL AND target IS NOT NULL;

INSERT INTO paste.migrations (version) VALUES (1);
