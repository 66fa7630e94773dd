-- Threads of comments, and votes.
--
-- nginx has passed the paste's guards before it calls a route here, and names
-- the paste that it saw by args' "paste" and "paste_at".  A comment's id is its
-- paste's id, a dot and a number, so that it leads to the guards and the shard.
--
-- Locks are taken in one order: the paste, its thread, comments from the leaf
-- up, votes.

CREATE OR REPLACE FUNCTION paste.comment_id(key text, number bigint)
RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN paste.id_of(key) || '.' || number;
END
$$;

-- Its id is NULL while the paste has no comments.
CREATE OR REPLACE FUNCTION paste.thread_for(args jsonb)
RETURNS paste.threads LANGUAGE plpgsql STABLE AS $$
DECLARE
    paste_key text := args ->> 'paste';
    seen_at   timestamptz := paste.from_ms(args -> 'paste_at');
    thread    paste.threads;
BEGIN
    -- What nginx saw may have come from a cache.
    SELECT i.key, t.id, i.created_at, coalesce(t.comments, 0) INTO thread
    FROM paste.items i
    LEFT JOIN paste.threads t ON t.key = i.key AND t.paste_at = i.created_at
    WHERE i.key = paste_key AND i.gone IS NULL
      AND date_trunc('milliseconds', i.created_at, 'UTC') = seen_at;

    IF NOT FOUND THEN
        PERFORM paste.refuse(404, 'no such paste');
    END IF;

    RETURN thread;
END
$$;

-- The thread, started if need be, and locked.
CREATE OR REPLACE FUNCTION paste.lock_thread(args jsonb)
RETURNS paste.threads LANGUAGE plpgsql AS $$
DECLARE
    paste_key text := args ->> 'paste';
    thread    paste.threads;
BEGIN
    -- Whoever erases the paste waits, and then finds the thread.
    PERFORM FROM paste.items WHERE key = paste_key FOR SHARE;

    thread := paste.thread_for(args);

    IF thread.id IS NULL THEN
        INSERT INTO paste.threads (key, paste_at)
        VALUES (paste_key, thread.paste_at) ON CONFLICT DO NOTHING;
    END IF;

    SELECT * INTO thread FROM paste.threads
    WHERE key = paste_key AND paste_at = thread.paste_at FOR UPDATE;

    RETURN thread;
END
$$;

-- The thread's comment that args name in field: the path's, or "parent".
CREATE OR REPLACE FUNCTION paste.comment_for(
    thread paste.threads, args jsonb, field text)
RETURNS paste.comments LANGUAGE plpgsql STABLE AS $$
DECLARE
    number  bigint := substring(args ->> field FROM '\.([0-9]{1,18})$');
    comment paste.comments;
BEGIN
    SELECT * INTO comment FROM paste.comments
    WHERE key = thread.key AND id = number AND path[1] = thread.id;

    IF FOUND AND paste.comment_id(thread.key, number) = args ->> field THEN
        RETURN comment;
    END IF;

    IF field = 'parent' THEN
        PERFORM paste.refuse(400, 'is not a comment on this paste', field);
    END IF;

    PERFORM paste.refuse(404, 'no such comment');
END
$$;

-- The path's comment, locked; unless there is nothing left of it to act on.
CREATE OR REPLACE FUNCTION paste.lock_shown_comment(args jsonb)
RETURNS paste.comments LANGUAGE plpgsql AS $$
DECLARE
    comment paste.comments :=
        paste.comment_for(paste.thread_for(args), args, 'comment');
BEGIN
    SELECT * INTO comment FROM paste.comments
    WHERE key = comment.key AND id = comment.id FOR UPDATE;

    IF comment.taken_down THEN
        PERFORM paste.refuse(410, 'this comment has been taken down');
    ELSIF paste.member_name(comment.author) IS NULL THEN
        PERFORM paste.refuse(404, 'no such comment');
    END IF;

    RETURN comment;
END
$$;

-- Whether the caller may delete others' comments on a paste.
CREATE OR REPLACE FUNCTION paste.moderates(who paste.caller, paste_key text)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM FROM paste.items WHERE key = paste_key AND owner = who.account;
    RETURN FOUND OR who.admin IS TRUE;
END
$$;

CREATE OR REPLACE FUNCTION paste.vote_of(member bigint, c paste.comments)
RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF member IS NULL OR c.ups + c.downs = 0 THEN
        RETURN 0;
    END IF;

    RETURN coalesce((SELECT value FROM paste.votes
                     WHERE key = c.key AND comment = c.id AND voter = member), 0);
END
$$;

CREATE OR REPLACE FUNCTION paste.comment_json(who paste.caller, c paste.comments)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
    name  text := paste.member_name(c.author);
    shown boolean := name IS NOT NULL AND NOT c.taken_down;
BEGIN
    RETURN json_build_object(
        'id', paste.comment_id(c.key, c.id),
        'parent', paste.comment_id(c.key, nullif(c.parent, c.path[1])),
        'depth', cardinality(c.path) - 2,
        'author', CASE WHEN shown THEN name END,
        'text', CASE WHEN shown THEN c.text END,
        'deleted', name IS NULL,
        'taken_down', c.taken_down,
        'created_at', paste.rfc3339(c.created_at),
        'replies', c.replies,
        'score', c.ups - c.downs,
        'ups', c.ups,
        'downs', c.downs,
        'vote', paste.vote_of(who.account, c),
        'yours', shown AND coalesce(c.author = who.account, false));
END
$$;


-- Below the comment or thread at root, oldest sibling first: one index range.
-- The cursor is the rest of the last comment's path.
CREATE OR REPLACE FUNCTION paste.comments_by_age(
    who paste.caller, args jsonb, paste_key text, root bigint[],
    OUT items json[], OUT next bigint[])
LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
    length  integer := paste.page_size(args);
    after   bigint[] := root || paste.cursor_numbers(args, 1);
    beyond  bigint[] := root || 9223372036854775807;
    comment paste.comments;
BEGIN
    FOR comment IN
        SELECT * FROM paste.comments
        WHERE key = paste_key AND path > after AND path < beyond
        ORDER BY path LIMIT length + 1
    LOOP
        IF cardinality(items) = length THEN
            next := after[cardinality(root) + 1:];
        ELSE
            items := items || paste.comment_json(who, comment);
            after := comment.path;
        END IF;
    END LOOP;
END
$$;

-- The same tree with siblings by rank: one index probe for each step of the
-- walk.  The cursor is the walk's stack, a rank and an id for each level.
CREATE OR REPLACE FUNCTION paste.comments_by_rank(
    who paste.caller, args jsonb, paste_key text, root bigint[],
    OUT items json[], OUT next bigint[])
LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
    first   CONSTANT bigint[] := '{-9223372036854775807, 0}';
    length  integer := paste.page_size(args);
    by_top  boolean := args ->> 'sort' = 'top';
    stack   bigint[] := paste.cursor_numbers(args, 2) || first;
    last    bigint[];
    n       integer;
    above   bigint;
    comment paste.comments;
BEGIN
    WHILE cardinality(stack) > 0 LOOP
        n := cardinality(stack);
        above := coalesce(stack[n - 2], root[cardinality(root)]);

        IF by_top THEN
            SELECT * INTO comment FROM paste.comments
            WHERE key = paste_key AND parent = above
              AND (top, id) > (stack[n - 1], stack[n])
            ORDER BY top, id LIMIT 1;
        ELSE
            SELECT * INTO comment FROM paste.comments
            WHERE key = paste_key AND parent = above
              AND (controversy, id) > (stack[n - 1], stack[n])
            ORDER BY controversy, id LIMIT 1;
        END IF;

        stack := stack[:n - 2];

        -- A made-up cursor must not lead into an earlier paste's thread.
        CONTINUE WHEN NOT FOUND OR comment.path[:cardinality(root)] <> root;

        IF cardinality(items) = length THEN
            next := last;
            RETURN;
        END IF;

        items := items || paste.comment_json(who, comment);
        last := stack || ARRAY[
            CASE WHEN by_top THEN comment.top ELSE comment.controversy END,
            comment.id];
        stack := CASE WHEN comment.replies > 0 THEN last || first ELSE last END;
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION paste.list_comments(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
    thread paste.threads := paste.thread_for(args);
    root   bigint[] := ARRAY[coalesce(thread.id, 0)];
    page   record;
    poster bigint;
BEGIN
    IF args ? 'parent' THEN
        root := (paste.comment_for(thread, args, 'parent')).path;
    END IF;

    IF args ->> 'sort' IN ('top', 'controversial') THEN
        page := paste.comments_by_rank(who, args, thread.key, root);
    ELSE
        page := paste.comments_by_age(who, args, thread.key, root);
    END IF;

    -- Only a paste that its owner's profile lists says whose it is.
    SELECT author INTO poster FROM paste.posts
    WHERE key = thread.key AND at = thread.paste_at;

    RETURN json_build_object(
        'items', coalesce(page.items, '{}'),
        'next', array_to_string(page.next, '_'),
        'total', thread.comments,
        'paste_author', paste.member_name(poster),
        'viewer', paste.member_name(who.account),
        'moderator', paste.moderates(who, thread.key));
END
$$;

CREATE OR REPLACE FUNCTION paste.get_comment(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN paste.comment_json(
        who, paste.comment_for(paste.thread_for(args), args, 'comment'));
END
$$;


CREATE OR REPLACE FUNCTION paste.add_comment(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    thread  paste.threads;
    above   bigint[];
    number  bigint;
    comment paste.comments;
BEGIN
    IF args ->> 'text' !~ '\S' THEN
        PERFORM paste.refuse(400, 'is blank', 'text');
    END IF;

    PERFORM paste.enrol(who.account);

    thread := paste.lock_thread(args);
    above := ARRAY[thread.id];

    IF args ? 'parent' THEN
        comment := paste.comment_for(thread, args, 'parent');
        above := comment.path;

        IF cardinality(above) > 64 THEN
            PERFORM paste.refuse(
                400, 'is too deep to reply to: a thread has at most 64 levels',
                'parent');
        END IF;

        UPDATE paste.comments SET replies = replies + 1
        WHERE key = thread.key AND id = comment.id;
    END IF;

    number := nextval('paste.social_ids');

    INSERT INTO paste.comments (key, id, path, parent, author, text)
    VALUES (thread.key, number, above || number, above[cardinality(above)],
            who.account, args ->> 'text')
    RETURNING * INTO comment;

    UPDATE paste.threads SET comments = comments + 1
    WHERE key = thread.key AND id = thread.id;

    RETURN paste.comment_json(who, comment);
END
$$;

-- Empties a comment, whose thread is locked.  An empty comment stays only as
-- long as it has replies to hold.
CREATE OR REPLACE FUNCTION paste.erase_comment(c paste.comments)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE paste.threads SET comments = comments - 1
    WHERE key = c.key AND id = c.path[1];

    UPDATE paste.comments SET author = NULL, text = NULL, taken_down = false
    WHERE key = c.key AND id = c.id
    RETURNING * INTO c;

    DELETE FROM paste.comment_reports WHERE key = c.key AND comment = c.id;

    WHILE c.author IS NULL AND c.replies = 0 LOOP
        DELETE FROM paste.comments WHERE key = c.key AND id = c.id;
        DELETE FROM paste.votes WHERE key = c.key AND comment = c.id;

        UPDATE paste.comments SET replies = replies - 1
        WHERE key = c.key AND id = c.parent
        RETURNING * INTO c;
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION paste.delete_comment(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    comment paste.comments :=
        paste.comment_for(paste.lock_thread(args), args, 'comment');
BEGIN
    IF comment.author IS NULL THEN
        PERFORM paste.refuse(404, 'no such comment');
    ELSIF comment.author <> who.account AND NOT paste.moderates(who, comment.key)
    THEN
        PERFORM paste.refuse(403, 'only its author, the paste''s owner or an'
                                  ' admin may delete a comment');
    END IF;

    PERFORM paste.erase_comment(comment);

    RETURN NULL;
END
$$;

-- Gives the comment, which is locked, with its new counts.
CREATE OR REPLACE FUNCTION paste.set_vote(
    member bigint, c paste.comments, vote integer)
RETURNS paste.comments LANGUAGE plpgsql AS $$
DECLARE
    old integer := paste.vote_of(member, c);
BEGIN
    IF vote = old THEN
        RETURN c;
    END IF;

    IF vote = 0 THEN
        DELETE FROM paste.votes
        WHERE key = c.key AND comment = c.id AND voter = member;
    ELSE
        INSERT INTO paste.votes VALUES (c.key, c.id, member, vote)
        ON CONFLICT (key, comment, voter) DO UPDATE SET value = excluded.value;
    END IF;

    UPDATE paste.comments
    SET ups = ups + (vote = 1)::integer - (old = 1)::integer,
        downs = downs + (vote = -1)::integer - (old = -1)::integer
    WHERE key = c.key AND id = c.id
    RETURNING * INTO c;

    RETURN c;
END
$$;

CREATE OR REPLACE FUNCTION paste.vote(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    comment paste.comments;
BEGIN
    PERFORM paste.enrol(who.account);

    comment := paste.lock_shown_comment(args);
    comment := paste.set_vote(who.account, comment, (args ->> 'value')::integer);

    RETURN paste.comment_json(who, comment);
END
$$;
