-- The group commit.

-- Decides about a new item whose key is taken:
--   r  the same request's live link, now renewed
--   t  the same request's link, taken down
--   s  the same request's link, deleted or expired
--   f  a slug that the caller may have, now freed
--   c  somebody else's
CREATE OR REPLACE FUNCTION paste.judge_conflict(
    key text, request bytea, owner bigint, custom boolean, by_admin boolean,
    expires_at timestamptz, OUT verdict "char", OUT renewed timestamptz)
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    old record;
BEGIN
    SELECT i.gone, i.request, i.owner, i.custom, i.expires_at,
           paste.is_live(i.gone, i.expires_at) AS live
    INTO old FROM paste.items i WHERE i.key = key FOR UPDATE;

    IF NOT FOUND THEN
        verdict := 'f';

    ELSIF old.request = request AND old.live THEN
        verdict := 'r';
        renewed := old.expires_at;

        IF old.expires_at < coalesce(expires_at, 'infinity') THEN
            UPDATE paste.items i SET expires_at = expires_at WHERE i.key = key;
            renewed := expires_at;
        END IF;

    ELSIF old.request = request THEN
        verdict := CASE old.gone WHEN 't' THEN 't' ELSE 's' END;

    ELSIF custom AND old.custom AND (old.gone = 'd' OR old.expires_at <= now())
        AND (by_admin OR old.owner = owner
             OR paste.slug_free_at(old.gone, old.expires_at) <= now())
    THEN
        PERFORM paste.remove_rows(ARRAY[key], false);
        verdict := 'f';

    ELSE
        verdict := 'c';
    END IF;
END
$$;

-- Inserts the items whose columns are given as arrays, sorted by key; an array
-- is NULL if no item has that column.  No item fails another: there is a row
-- for each that was not inserted, with a verdict from above, or
--   b  its target is on a blocked domain
--   l  its body has been reclaimed
CREATE OR REPLACE FUNCTION paste.insert_items(
    key text[], kind "char"[], gone "char"[], owner bigint[],
    created_at timestamptz[], expires_at timestamptz[], starts_at timestamptz[],
    custom boolean[], by_admin boolean[], max_uses bigint[], uses bigint[],
    password text[], title text[], target text[], redirect bigint[],
    forward_query boolean[], forward_path boolean[], rules text[], tags text[],
    visibility "char"[], media "char"[], encrypted boolean[], size bigint[],
    filename text[], language text[], content bytea[], body text[],
    gzip_size bigint[], request bytea[], token bytea[], hosts text[],
    announce boolean[], scan boolean[])
RETURNS TABLE (place integer, verdict "char", renewed timestamptz)
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    total    integer := cardinality(key);
    todo     integer[] := ARRAY(SELECT generate_series(1, total));
    stored   integer[] := todo;
    inserted text[];
    lost     integer[];
BEGIN
    IF hosts IS NOT NULL AND EXISTS (SELECT FROM paste.blocked_domains) THEN
        FOR place IN SELECT n FROM unnest(todo) n
                     WHERE paste.blocked_host(hosts[n]) IS NOT NULL
        LOOP
            verdict := 'b';
            RETURN NEXT;
            todo := array_remove(todo, place);
        END LOOP;

        stored := todo;
    END IF;

    WHILE cardinality(todo) > 0 LOOP
        WITH fresh AS (
            INSERT INTO paste.items AS i (
                key, kind, gone, owner, created_at, expires_at, starts_at, custom,
                by_admin, max_uses, uses, password, title, target, redirect,
                forward_query, forward_path, rules, tags, visibility, media,
                encrypted, size, filename, language, content, body, gzip_size,
                request, token, hosts)
            SELECT key[n], kind[n], gone[n], owner[n], created_at[n], expires_at[n],
                starts_at[n], custom[n], by_admin[n], max_uses[n], uses[n],
                password[n], title[n], target[n], redirect[n], forward_query[n],
                forward_path[n], rules[n], tags[n]::jsonb, visibility[n], media[n],
                encrypted[n], size[n], filename[n], language[n], content[n],
                body[n], gzip_size[n], request[n], token[n], hosts[n]
            FROM unnest(todo) n
            ON CONFLICT DO NOTHING
            RETURNING i.key)
        SELECT array_agg(fresh.key) INTO inserted FROM fresh;

        EXIT WHEN cardinality(inserted) = cardinality(todo);

        -- Of equal keys the first was inserted, if any.
        lost := ARRAY(
            SELECT n FROM (SELECT n, lag(key[n]) OVER (ORDER BY n) AS previous
                           FROM unnest(todo) n) t
            WHERE previous = key[n] OR key[n] NOT IN (SELECT unnest(inserted))
            ORDER BY n);
        todo := '{}';

        -- These are new statements, so they see the rows that were waited for.
        FOREACH place IN ARRAY lost LOOP
            SELECT j.verdict, j.renewed INTO verdict, renewed
            FROM paste.judge_conflict(key[place], request[place], owner[place],
                                      custom[place], by_admin[place],
                                      expires_at[place]) j;

            IF verdict = 'f' THEN
                todo := todo || place;
            ELSE
                stored[array_position(stored, place)] := NULL;
                RETURN NEXT;
            END IF;
        END LOOP;
    END LOOP;

    IF body IS NOT NULL THEN
        FOREACH place IN ARRAY stored LOOP
            IF body[place] IS NOT NULL AND NOT paste.claim_body(body[place]) THEN
                DELETE FROM paste.items i WHERE i.key = key[place];
                stored[array_position(stored, place)] := NULL;
                verdict := 'l';
                RETURN NEXT;
            END IF;
        END LOOP;
    END IF;

    IF announce IS NOT NULL THEN
        PERFORM paste.announce(
            ARRAY(SELECT key[n] FROM unnest(stored) n WHERE announce[n]));
    END IF;

    IF scan IS NOT NULL THEN
        PERFORM paste.queue_calls(
            'scan', ARRAY(SELECT key[n] FROM unnest(stored) n WHERE scan[n]));
    END IF;
END
$$;
