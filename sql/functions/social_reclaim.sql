-- Reclaims, a batch at a time, what gone pastes and accounts have left in the
-- social tables.  None of it is shown meanwhile.

CREATE OR REPLACE FUNCTION paste.reclaim_thread(thread paste.threads)
RETURNS void LANGUAGE plpgsql SET enable_sort = off AS $$
DECLARE
    ids bigint[];
BEGIN
    SELECT array_agg(id) INTO ids
    FROM (SELECT id FROM paste.comments
          WHERE key = thread.key
            AND path > ARRAY[thread.id] AND path < ARRAY[thread.id + 1]
          ORDER BY path LIMIT 1000) c;

    IF ids IS NULL THEN
        DELETE FROM paste.threads WHERE key = thread.key AND id = thread.id;
        RETURN;
    END IF;

    DELETE FROM paste.comments WHERE key = thread.key AND id = ANY (ids);
    DELETE FROM paste.votes WHERE key = thread.key AND comment = ANY (ids);
    DELETE FROM paste.comment_reports
    WHERE key = thread.key AND comment = ANY (ids);
END
$$;

-- Comments, else votes, on one paste: with locks in two threads it could
-- deadlock with the sweep.  False when there are none.
CREATE OR REPLACE FUNCTION paste.reclaim_opinions(member bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    paste_key text;
    number    bigint;
    c         paste.comments;
BEGIN
    SELECT key INTO paste_key FROM paste.comments WHERE author = member
    ORDER BY key LIMIT 1;

    IF FOUND THEN
        PERFORM FROM paste.threads WHERE key = paste_key FOR UPDATE;

        FOR c IN
            SELECT * FROM paste.comments
            WHERE author = member AND key = paste_key LIMIT 500
        LOOP
            PERFORM paste.erase_comment(c);
        END LOOP;

        RETURN true;
    END IF;

    SELECT key INTO paste_key FROM paste.votes WHERE voter = member
    ORDER BY key LIMIT 1;

    IF NOT FOUND THEN
        RETURN false;
    END IF;

    PERFORM FROM paste.threads WHERE key = paste_key FOR UPDATE;

    FOR number IN
        SELECT comment FROM paste.votes
        WHERE voter = member AND key = paste_key LIMIT 500
    LOOP
        SELECT * INTO c FROM paste.comments
        WHERE key = paste_key AND id = number FOR UPDATE;

        PERFORM paste.set_vote(member, c, 0);
    END LOOP;

    RETURN true;
END
$$;

-- Follows and friends in both directions.  False when there are none.
CREATE OR REPLACE FUNCTION paste.reclaim_ties(member bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    others bigint[];
BEGIN
    SELECT array_agg(author) INTO others
    FROM (SELECT author FROM paste.follows WHERE follower = member LIMIT 200) f;

    IF others IS NOT NULL THEN
        PERFORM paste.end_follow(other, member) FROM unnest(others) other;
        RETURN true;
    END IF;

    SELECT array_agg(follower) INTO others
    FROM (SELECT follower FROM paste.follows WHERE author = member AND id > 0
          ORDER BY id LIMIT 5000) f;

    IF others IS NOT NULL THEN
        DELETE FROM paste.follows WHERE author = member AND follower = ANY (others);
        RETURN true;
    END IF;

    SELECT array_agg(author) INTO others
    FROM (SELECT author FROM paste.friends WHERE friend = member LIMIT 5000) f;

    DELETE FROM paste.friends WHERE author = ANY (others) AND friend = member;

    RETURN others IS NOT NULL;
END
$$;

-- True if it did anything.
CREATE OR REPLACE FUNCTION paste.reclaim_social()
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    thread paste.threads;
    member bigint;
BEGIN
    SELECT * INTO thread FROM paste.threads WHERE paste_at IS NULL
    ORDER BY id LIMIT 1;

    SELECT account INTO member FROM paste.profiles WHERE gone
    ORDER BY account LIMIT 1;

    IF (thread.id IS NULL AND member IS NULL) OR NOT paste.take_social_turn() THEN
        RETURN false;
    END IF;

    IF thread.id IS NOT NULL THEN
        PERFORM paste.reclaim_thread(thread);

    ELSIF NOT paste.reclaim_opinions(member) THEN
        IF NOT paste.reclaim_ties(member) THEN
            DELETE FROM paste.friends WHERE author = member;
            DELETE FROM paste.feed_entries WHERE reader = member;
            DELETE FROM paste.feeds WHERE reader = member;
            DELETE FROM paste.profiles WHERE account = member;
        END IF;
    END IF;

    RETURN true;
END
$$;
