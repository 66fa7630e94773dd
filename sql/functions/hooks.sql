-- The queue of purges and scans.  Any number of nodes take from it, and each
-- call is made at least once.

-- How long a call is retried, and a hook that no nginx has is remembered.
CREATE OR REPLACE FUNCTION paste.hook_patience()
RETURNS interval LANGUAGE sql IMMUTABLE AS $$
    SELECT interval '7 days'
$$;

-- A key that is queued already starts afresh: it has changed again.
CREATE OR REPLACE FUNCTION paste.queue_calls(
    name text, keys text[], due timestamptz DEFAULT now())
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO paste.hook_calls (hook, key, queued_at, due_at)
    SELECT DISTINCT name, k, now(), due FROM unnest(keys) k ORDER BY k
    ON CONFLICT (hook, key) DO UPDATE
    SET queued_at = excluded.queued_at, due_at = excluded.due_at,
        ticket = NULL, failures = 0;
END
$$;

-- For the transaction that edits an item.
CREATE OR REPLACE FUNCTION paste.rescan(key text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM paste.hooks
               WHERE name = 'scan' AND seen_at > now() - paste.hook_patience())
    THEN
        PERFORM paste.queue_calls('scan', ARRAY[key]);
    END IF;
END
$$;

-- Revocations after this position must be kept; NULL if nothing purges.
CREATE OR REPLACE FUNCTION paste.oldest_unpurged()
RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT min(position) FROM paste.hooks
    WHERE seen_at > now() - paste.hook_patience()
$$;

-- Notes that a hook is in use, and forgets those that no longer are.  A new
-- purge starts a little way back, so that mending a directive that was wrong
-- also makes up for what it missed.
CREATE OR REPLACE FUNCTION paste.greet_hook(hook_name text, purges boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    start bigint := (SELECT position - 1000 FROM paste.state WHERE purges);
BEGIN
    INSERT INTO paste.hooks (name, position, seen_at)
    VALUES (hook_name, start, now())
    ON CONFLICT (name) DO UPDATE SET seen_at = excluded.seen_at;

    WITH unused AS (
        DELETE FROM paste.hooks WHERE seen_at < now() - paste.hook_patience()
        RETURNING name)
    DELETE FROM paste.hook_calls WHERE hook IN (SELECT name FROM unused);
END
$$;

-- Queues a purge for each revoked item, once every nginx has had its 2 s to
-- learn of it: sooner, a cache could fetch the old value again.  The wait is
-- in the log, so that a key that keeps changing is not put off for good.
CREATE OR REPLACE FUNCTION paste.queue_purges(hook_name text, after bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    last bigint;
    keys text[];
BEGIN
    SELECT max(position), array_agg(key) FILTER (WHERE key NOT LIKE '@%')
    INTO last, keys
    FROM (SELECT position, key,
                 bool_and(at <= now() - interval '2 seconds')
                     OVER (ORDER BY position) AS settled
          FROM (SELECT * FROM paste.revocations WHERE position > after
                ORDER BY position LIMIT 1000) page) entries
    WHERE settled;

    IF last IS NOT NULL THEN
        UPDATE paste.hooks SET position = last
        WHERE name = hook_name AND position = after;

        IF FOUND THEN
            PERFORM paste.queue_calls(hook_name, keys);
        END IF;
    END IF;
END
$$;

-- Hands out up to batch keys under one ticket.  Unless it is settled, they are
-- handed out again in two minutes.  Writes nothing when there is nothing to do.
CREATE OR REPLACE FUNCTION paste.take_calls(
    hook_name text, purges boolean, batch bigint)
RETURNS TABLE (taken text, under uuid) LANGUAGE plpgsql AS $$
DECLARE
    me    paste.hooks;
    again timestamptz := now() + interval '2 minutes';
BEGIN
    SELECT * INTO me FROM paste.hooks WHERE name = hook_name;

    IF NOT FOUND OR me.seen_at < now() - interval '1 hour' THEN
        PERFORM paste.greet_hook(hook_name, purges);

    ELSIF purges THEN
        PERFORM paste.queue_purges(hook_name, me.position);
    END IF;

    under := gen_random_uuid();

    FOR taken IN
        SELECT key FROM paste.hook_calls
        WHERE hook = hook_name AND due_at <= now()
        ORDER BY due_at LIMIT batch
        FOR UPDATE SKIP LOCKED
    LOOP
        UPDATE paste.hook_calls SET due_at = again, ticket = under
        WHERE hook = hook_name AND key = taken;

        RETURN NEXT;
    END LOOP;
END
$$;

-- After a failure a call waits 2 s, then twice as long each time, up to five
-- minutes.  Returns how many calls it gave up on instead.
CREATE OR REPLACE FUNCTION paste.settle_calls(
    hook_name text, keys text[], under uuid, done boolean)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    call    paste.hook_calls;
    dropped bigint := 0;
BEGIN
    FOR call IN
        SELECT * FROM paste.hook_calls
        WHERE hook = hook_name AND key = ANY (keys) AND ticket = under
        ORDER BY key FOR UPDATE
    LOOP
        IF done OR call.queued_at < now() - paste.hook_patience() THEN
            DELETE FROM paste.hook_calls
            WHERE hook = hook_name AND key = call.key;

            dropped := dropped + (NOT done)::int;

        ELSE
            UPDATE paste.hook_calls
            SET failures = failures + 1,
                due_at = now() + least(2 << least(failures, 8), 300)
                                 * interval '1 second'
            WHERE hook = hook_name AND key = call.key;
        END IF;
    END LOOP;

    RETURN dropped;
END
$$;

-- What a scanner is told of a live item, and where a paste's bytes are.
CREATE OR REPLACE FUNCTION paste.scan_subject(item_key text)
RETURNS TABLE (facts text, content bytea, body text, size bigint)
LANGUAGE plpgsql AS $$
DECLARE
    item paste.items;
BEGIN
    SELECT * INTO item FROM paste.items
    WHERE key = item_key AND paste.is_live(gone, expires_at);

    IF FOUND THEN
        facts := jsonb_strip_nulls(jsonb_build_object(
            'site', regexp_replace(item.key, '/[^/]*$', ''),
            'id', regexp_replace(item.key, '^.*/', ''),
            'kind', CASE item.kind WHEN 'l' THEN 'link' ELSE 'paste' END,
            'created_at', paste.rfc3339(item.created_at),
            'title', item.title,
            'target', item.target,
            'rule_targets', (SELECT jsonb_agg(regexp_replace(line, '^.* ', ''))
                             FROM string_to_table(item.rules, E'\n') line
                             WHERE line <> ''),
            'filename', item.filename,
            'size', item.size,
            'encrypted', item.encrypted));
        content := CASE WHEN item.body IS NULL THEN item.content END;
        body := item.body;
        size := item.size;

        RETURN NEXT;
    END IF;
END
$$;
