-- What the rest of the schema tells, or asks, the social tables.  Each of these
-- takes the same time however many followers or comments there are.

-- Lists new pastes on their authors' profiles and in their followers' feeds.
-- One behind a password, or that burns, would give its title away: it is not.
CREATE OR REPLACE FUNCTION paste.announce(keys text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO paste.posts (author, site, at, key)
    SELECT owner, split_part(key, '/', 1), created_at, key
    FROM paste.items
    WHERE key = ANY (keys) AND owner IS NOT NULL AND visibility IN ('p', 'f')
      AND password IS NULL AND max_uses IS NULL;
END
$$;

-- These items have a new owner, who adopted them by signing in.
CREATE OR REPLACE FUNCTION paste.reannounce(keys text[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    listed text[] := ARRAY(SELECT key FROM paste.posts WHERE key = ANY (keys));
BEGIN
    DELETE FROM paste.posts WHERE key = ANY (listed);
    PERFORM paste.announce(listed);
END
$$;

CREATE OR REPLACE FUNCTION paste.is_friend(owner bigint, viewer bigint)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM FROM paste.friends WHERE author = owner AND friend = viewer;
    RETURN FOUND;
END
$$;

-- These pastes have gone.  Their comments are reclaimed in the background.
CREATE OR REPLACE FUNCTION paste.forget_pastes(keys text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM paste.posts WHERE key = ANY (keys);

    UPDATE paste.threads SET paste_at = NULL
    WHERE key = ANY (keys) AND paste_at IS NOT NULL;
END
$$;

-- This account has gone.  Readers skip what it left, having no name for it,
-- until that too is reclaimed.
CREATE OR REPLACE FUNCTION paste.forget_account(id bigint)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE paste.profiles SET gone = true WHERE account = id;
END
$$;
