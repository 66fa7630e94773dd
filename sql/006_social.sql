-- Follows, feeds and comments.  All of it stays empty without paste_social.
--
-- Every unique key includes the column that its table can be distributed by:
-- an account for follows and feeds, a paste's key for comments.
--
-- The planner sees averages, and the average author or thread is so small that
-- any index that starts with it looks as good as the right one.  So indexes that
-- would be ruinous for a large one start with another column, or are partial.

-- One row, which the operator may change at any time.
CREATE TABLE paste.social_settings (
    one           boolean PRIMARY KEY DEFAULT true CHECK (one),
    -- The posts of an author with more followers are not fanned out.
    popular_above integer NOT NULL DEFAULT 1000
        CHECK (popular_above BETWEEN 0 AND 10000),
    -- Entries stored for one reader, at most.
    feed_length   integer NOT NULL DEFAULT 1000 CHECK (feed_length > 0)
);

INSERT INTO paste.social_settings DEFAULT VALUES;

-- Numbers posts, follows, threads, comments and reports.
CREATE SEQUENCE paste.social_ids;


-- An account that has taken part.  Its row is locked while its followers change
-- and while its posts are fanned out.
CREATE TABLE paste.profiles (
    account   bigint PRIMARY KEY,
    followers bigint NOT NULL DEFAULT 0,
    -- The time of its newest post that has been fanned out.
    delivered timestamptz NOT NULL DEFAULT '-infinity',
    -- The account is deleted, and what it left is being reclaimed.
    gone      boolean NOT NULL DEFAULT false
);

CREATE INDEX profiles_gone ON paste.profiles (account) WHERE gone;

CREATE TABLE paste.follows (
    author   bigint NOT NULL,
    follower bigint NOT NULL,
    id       bigint NOT NULL DEFAULT nextval('paste.social_ids'),
    PRIMARY KEY (follower, author) INCLUDE (id)
);

-- Of every row, but only for the queries that say so.
CREATE INDEX follows_by_author ON paste.follows (author, id) INCLUDE (follower)
    WHERE id > 0;

CREATE TABLE paste.friends (
    author bigint NOT NULL,
    friend bigint NOT NULL,
    id     bigint NOT NULL DEFAULT nextval('paste.social_ids'),
    PRIMARY KEY (author, friend)
);

CREATE INDEX friends_by_friend ON paste.friends (friend, author);


-- The pastes that feeds and profiles may list, and the fan-out's outbox.
CREATE TABLE paste.posts (
    author bigint NOT NULL,
    site   text COLLATE "C" NOT NULL,
    at     timestamptz NOT NULL,    -- the paste's created_at
    id     bigint NOT NULL DEFAULT nextval('paste.social_ids'),
    key    text COLLATE "C" NOT NULL,
    -- w: waiting for the fan-out; f: fanned out; m: merged in for good.
    state  "char" NOT NULL DEFAULT 'w',
    PRIMARY KEY (author, site, at, id) INCLUDE (key)
);

CREATE INDEX posts_by_key ON paste.posts (key);
CREATE INDEX posts_waiting ON paste.posts (id) WHERE state = 'w';
CREATE INDEX posts_waiting_by_author ON paste.posts (author, id)
    WHERE state = 'w';
CREATE INDEX posts_to_merge ON paste.posts (author, site, at, id) INCLUDE (key)
    WHERE state <> 'f';

-- Every post after the horizon that has been fanned out by an author whom the
-- reader follows is among the reader's entries.  An entry may outlive its post.
CREATE TABLE paste.feeds (
    reader  bigint PRIMARY KEY,
    length  integer NOT NULL DEFAULT 0,
    horizon timestamptz NOT NULL DEFAULT '-infinity'
);

CREATE TABLE paste.feed_entries (
    reader bigint NOT NULL,
    at     timestamptz NOT NULL,
    id     bigint NOT NULL,
    author bigint NOT NULL,
    key    text COLLATE "C" NOT NULL,
    PRIMARY KEY (reader, at, id)
);

-- A post as it travels from any of those to a page.
CREATE TYPE paste.post AS (at timestamptz, id bigint, author bigint, key text);


-- The comments on one paste.  A slug that is used again gets a new thread.  Its
-- row is locked while a comment is added or removed.
CREATE TABLE paste.threads (
    key      text COLLATE "C" NOT NULL,
    id       bigint NOT NULL DEFAULT nextval('paste.social_ids'),
    -- The paste's created_at; NULL once it has gone, until this is reclaimed.
    paste_at timestamptz,
    comments bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (key, id),
    UNIQUE (key, paste_at)
);

CREATE INDEX threads_gone ON paste.threads (id) WHERE paste_at IS NULL;

CREATE TABLE paste.comments (
    key         text COLLATE "C" NOT NULL,
    id          bigint NOT NULL,
    -- The ids of the thread, of each ancestor, and its own: a subtree is one
    -- range of paths, in depth-first order.
    path        bigint[] NOT NULL,
    parent      bigint NOT NULL,    -- a comment or the thread
    author      bigint,             -- NULL, like text, once it is deleted
    created_at  timestamptz NOT NULL DEFAULT now(),
    replies     integer NOT NULL DEFAULT 0,
    ups         integer NOT NULL DEFAULT 0,
    downs       integer NOT NULL DEFAULT 0,
    -- Ranks among siblings, lowest first.  A comment is the more controversial
    -- the more votes it has and the more evenly they are split.
    top         bigint NOT NULL GENERATED ALWAYS AS (downs - ups) STORED,
    controversy bigint NOT NULL GENERATED ALWAYS AS (
        -100::bigint * (ups + downs) * least(ups, downs)
        / greatest(ups, downs, 1)) STORED,
    taken_down  boolean NOT NULL DEFAULT false,
    text        text,
    PRIMARY KEY (id, key)
);

CREATE INDEX comments_by_path ON paste.comments (path);
CREATE INDEX comments_by_top ON paste.comments (parent, top, id);
CREATE INDEX comments_by_controversy ON paste.comments (parent, controversy, id);
CREATE INDEX comments_by_author ON paste.comments (author, key)
    WHERE author IS NOT NULL;
CREATE INDEX comments_taken_down
    ON paste.comments (split_part(key, '/', 1), id) WHERE taken_down;

CREATE TABLE paste.votes (
    key     text COLLATE "C" NOT NULL,
    comment bigint NOT NULL,
    voter   bigint NOT NULL,
    value   smallint NOT NULL CHECK (value IN (-1, 1)),
    PRIMARY KEY (comment, voter, key)
);

CREATE INDEX votes_by_voter ON paste.votes (voter, key);

-- Open reports: the latest few reasons for each comment, and how many came.
CREATE TABLE paste.comment_reports (
    key     text COLLATE "C" NOT NULL,
    comment bigint NOT NULL,
    id      bigint NOT NULL DEFAULT nextval('paste.social_ids'),
    reports bigint NOT NULL DEFAULT 1,
    reasons text[] NOT NULL,
    PRIMARY KEY (comment, key)
);

CREATE INDEX comment_reports_by_site
    ON paste.comment_reports (split_part(key, '/', 1), id);

INSERT INTO paste.migrations (version) VALUES (6);
