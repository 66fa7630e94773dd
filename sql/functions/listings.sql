-- Pages of results, and the lists of an account's own items.

CREATE OR REPLACE FUNCTION paste.page_size(args jsonb)
RETURNS integer LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce((args->'limit')::integer, 50)
$$;

-- {items, next} from one row more than a page holds, and each row's cursor.
CREATE OR REPLACE FUNCTION paste.page(items jsonb[], cursors text[], args jsonb)
RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object(
        'items', coalesce(items[:paste.page_size(args)], '{}'),
        'next', CASE WHEN cardinality(items) > paste.page_size(args)
                     THEN cursors[paste.page_size(args)] END)
$$;

-- For lists in falling order of id: the id that this page starts below.
CREATE OR REPLACE FUNCTION paste.id_cursor(args jsonb)
RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF args->>'cursor' !~ '^[0-9]{1,18}$' THEN
        PERFORM paste.refuse(400, 'is not from this list', 'cursor');
    END IF;

    RETURN coalesce((args->>'cursor')::bigint, 9223372036854775807);
END
$$;

CREATE OR REPLACE FUNCTION paste.id_of(key text)
RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT substr(key, strpos(key, '/') + 1)
$$;

-- An id as it is in a URL.  All of an id's ASCII is safe there.
CREATE OR REPLACE FUNCTION paste.escape_id(id text)
RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF id ~ '^[ -~]*$' THEN
        RETURN id;
    END IF;

    RETURN (SELECT string_agg(CASE WHEN byte < 128 THEN chr(byte)
                                   ELSE '%' || upper(to_hex(byte)) END,
                              '' ORDER BY n)
            FROM convert_to(id, 'UTF8') bytes,
                 generate_series(0, length(bytes) - 1) n,
                 get_byte(bytes, n) byte);
END
$$;

-- The lines of model/rules.h as the array that made them.
CREATE OR REPLACE FUNCTION paste.rules_json(rules text)
RETURNS jsonb LANGUAGE sql STABLE STRICT AS $$
    SELECT jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
               'device', word[1], 'language', word[2], 'country', word[3],
               'weight', word[4]::integer, 'target', word[5])) ORDER BY n)
    FROM string_to_table(rules, E'\n') WITH ORDINALITY lines (line, n),
         string_to_array(line, ' ', '-') word
    WHERE line <> ''
$$;

-- For whoever may change the item.  One expression, so that it is inlined and
-- the content is never read.  On Citus, item has the row type of its shard.
CREATE OR REPLACE FUNCTION paste.item_json(who paste.caller, item anyelement)
RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object(
        'id', paste.id_of(item.key),
        'url', who.base || paste.escape_id(paste.id_of(item.key)),
        'title', item.title,
        'created_at', paste.rfc3339(item.created_at),
        'expires_at', paste.rfc3339(item.expires_at),
        'has_password', item.password IS NOT NULL,
        'taken_down', item.gone IS NOT NULL)
    || CASE item.kind WHEN 'l' THEN jsonb_build_object(
        'kind', 'link',
        'target', item.target,
        'tags', coalesce(item.tags, '[]'),
        'starts_at', paste.rfc3339(item.starts_at),
        'max_visits', item.max_uses,
        'redirect', item.redirect,
        'forward_query', item.forward_query IS TRUE,
        'forward_path', item.forward_path IS TRUE,
        'rules', coalesce(paste.rules_json(item.rules), '[]'))
    ELSE jsonb_build_object(
        'kind', 'paste',
        'raw_url', who.base || 'raw/' || paste.escape_id(paste.id_of(item.key)),
        'filename', item.filename,
        'language', item.language,
        'size', item.size,
        'visibility', CASE item.visibility WHEN 'p' THEN 'public'
                                           WHEN 'o' THEN 'private'
                                           WHEN 'f' THEN 'friends'
                                           ELSE 'unlisted' END,
        'burn', item.max_uses IS NOT NULL,
        'encrypted', item.encrypted IS TRUE)
    END
$$;

-- How many rows one call looks at, whether or not they match.
CREATE OR REPLACE FUNCTION paste.listing_reach()
RETURNS integer LANGUAGE sql IMMUTABLE AS 'SELECT 2000';

-- An item's place in its owner's list, as a cursor: microseconds since 1970,
-- and the key in hexadecimal.
CREATE OR REPLACE FUNCTION paste.item_cursor(at timestamptz, key text)
RETURNS text LANGUAGE sql STABLE AS $$
    SELECT (extract(epoch FROM at) * 1000000)::bigint || '-'
           || encode(convert_to(key, 'UTF8'), 'hex')
$$;

CREATE OR REPLACE FUNCTION paste.item_place(
    given text, OUT at timestamptz, OUT key text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    part text[] := regexp_match(given, '^(-?[0-9]{1,18})-([0-9a-f]+)$');
BEGIN
    IF given IS NULL THEN
        at := 'infinity';
        key := '';
        RETURN;
    END IF;

    BEGIN
        at := timestamptz 'epoch' + (part[1] || ' us')::interval;
        key := convert_from(decode(part[2], 'hex'), 'UTF8');
    EXCEPTION WHEN data_exception THEN
        key := NULL;
    END;

    IF key IS NULL THEN
        PERFORM paste.refuse(400, 'is not from this list', 'cursor');
    END IF;
END
$$;

-- lower() as the database's locale has it, also for text that came with a key's
-- collation.  Citus would drop a COLLATE "default".
CREATE OR REPLACE FUNCTION paste.folded(given text)
RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT lower(textin(textout(given)))
$$;

-- What q looks in.  sql/search.sql indexes it, folded, so neither may change.
CREATE OR REPLACE FUNCTION paste.searched_text(
    key text, title text, target text, filename text)
RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT paste.id_of(key) || E'\n' || coalesce(title, '') || E'\n'
           || coalesce(target, filename, '')
$$;

-- Whether an item passes a list's filters.  needle is q in lower case; where it
-- is ASCII, so is the comparison, which is several times faster.
CREATE OR REPLACE FUNCTION paste.passes(
    key text, title text, target text, filename text, tags jsonb,
    expires_at timestamptz,
    prefix text, needle text, tag text, exact_target text)
RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT (tag IS NULL OR tags ? tag)
       AND (exact_target IS NULL OR target = exact_target)
       AND CASE WHEN needle IS NULL THEN true
                WHEN length(needle) = octet_length(needle) THEN strpos(lower(
                    paste.searched_text(key, title, target, filename)
                    COLLATE "C"), needle) > 0
                ELSE strpos(paste.folded(
                    paste.searched_text(key, title, target, filename)),
                    needle) > 0 END
       AND starts_with(key, prefix)
       AND (expires_at IS NULL OR expires_at > now())
$$;

-- The keys of a page of an owner's items, found by walking back from the cursor,
-- and the cursor to go on from.  The page is short if the reach ran out.
CREATE OR REPLACE FUNCTION paste.walk_items(
    site text, holder bigint, of_kind "char", args jsonb,
    OUT keys text[], OUT next text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    below  record := paste.item_place(args->>'cursor');
    prefix text := site || '/';
    needle text := lower(args->>'q');
    tag    text := args->>'tag';
    size   integer := paste.page_size(args);
    seen   record;
    last   record;
BEGIN
    keys := '{}';

    FOR seen IN
        SELECT * FROM (
            SELECT *, row_number() OVER () = paste.listing_reach() AS farthest
            FROM (SELECT key, created_at,
                         paste.passes(key, title, target, filename, tags,
                                      expires_at, prefix, needle, tag, NULL)
                         AS wanted
                  FROM paste.items
                  WHERE owner = holder AND kind = of_kind
                    AND gone IS DISTINCT FROM 'd'
                    AND (created_at, key) < (below.at, below.key)
                  ORDER BY created_at DESC, key DESC
                  LIMIT paste.listing_reach()) reached) numbered
        WHERE wanted OR farthest LIMIT size + 1
    LOOP
        IF cardinality(keys) < size THEN
            last := seen;

            IF seen.wanted THEN
                keys := keys || seen.key;
            END IF;

            CONTINUE WHEN NOT seen.farthest;
        END IF;

        next := paste.item_cursor(last.created_at, last.key);
    END LOOP;
END
$$;

-- The condition that finds a list's candidates by an index other than the
-- owner's, or NULL.  Its parameters are those of paste.look_up_items().
CREATE OR REPLACE FUNCTION paste.indexed_condition(args jsonb)
RETURNS text LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN args ? 'target' THEN $if$
            hashtextextended(target, owner) = hashtextextended($8, $1)
            AND target IS NOT NULL $if$
        WHEN args ? 'tag' THEN $if$
            jsonb_set('{}', ARRAY[owner::text], tags)
            @> jsonb_build_object($1, jsonb_build_array($7))
            AND tags IS NOT NULL $if$
        WHEN args->>'q' ~ '[[:alnum:]]{3}'
             AND to_regclass('paste.items_by_text') IS NOT NULL THEN $if$
            paste.folded(paste.searched_text(key, title, target, filename))
            LIKE '%' || replace($6, '\', '\\') || '%' $if$
    END
$$;

-- The same page as paste.walk_items() finds, but always whole.
CREATE OR REPLACE FUNCTION paste.look_up_items(
    site text, holder bigint, of_kind "char", args jsonb,
    OUT keys text[], OUT next text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    below record := paste.item_place(args->>'cursor');
    size  integer := paste.page_size(args);
    times timestamptz[];
BEGIN
    -- IS TRUE keeps the planner from walking the owner's index after all.
    EXECUTE format($query$
        SELECT coalesce(array_agg(key), '{}'), array_agg(created_at)
        FROM (SELECT key, created_at FROM paste.items
              WHERE owner IS NOT NULL AND %s
                AND (owner = $1 AND kind = $2 AND gone IS DISTINCT FROM 'd'
                     AND (created_at, key) < ($3, $4)) IS TRUE
                AND paste.passes(key, title, target, filename, tags, expires_at,
                                 $5, $6, $7, $8)
              ORDER BY created_at DESC, key DESC LIMIT $9) page
    $query$, paste.indexed_condition(args))
    INTO keys, times
    USING holder, of_kind, below.at, below.key, site || '/', lower(args->>'q'),
          args->>'tag', args->>'target', size + 1;

    IF cardinality(keys) > size THEN
        next := paste.item_cursor(times[size], keys[size]);
        keys := keys[:size];
    END IF;
END
$$;

-- What is common fills the page sooner than its index could be read, so the walk
-- goes first.  Without an index it goes on until it has something to show.
CREATE OR REPLACE FUNCTION paste.list_items(
    who paste.caller, args jsonb, of_kind "char")
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    holder bigint := paste.subject(who, args);
    page   record;
BEGIN
    IF args ? 'target' THEN
        page := paste.look_up_items(who.site, holder, of_kind, args);
    ELSE
        page := paste.walk_items(who.site, holder, of_kind, args);
    END IF;

    IF page.next IS NOT NULL AND cardinality(page.keys) < paste.page_size(args)
    THEN
        IF paste.indexed_condition(args) IS NOT NULL THEN
            page := paste.look_up_items(who.site, holder, of_kind, args);

        ELSIF page.keys = '{}' THEN
            RETURN paste.again(jsonb_build_object('cursor', page.next));
        END IF;
    END IF;

    RETURN jsonb_build_object('next', page.next, 'items',
                              paste.own_items_json(who, page.keys));
END
$$;

-- These items, newest first, and links with their visits.
CREATE OR REPLACE FUNCTION paste.own_items_json(who paste.caller, keys text[])
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    item  record;
    items jsonb[] := '{}';
BEGIN
    FOR item IN SELECT key, kind, paste.item_json(who, i) AS shown
                FROM paste.items i WHERE key = ANY (keys)
                ORDER BY created_at DESC, key DESC
    LOOP
        items := items || CASE WHEN item.kind = 'l'
            THEN item.shown || jsonb_build_object(
                     'visits', paste.visit_count(item.key))
            ELSE item.shown END;
    END LOOP;

    RETURN to_jsonb(items);
END
$$;

CREATE OR REPLACE FUNCTION paste.list_links(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT paste.list_items(who, args, 'l')
$$;

CREATE OR REPLACE FUNCTION paste.list_pastes(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT paste.list_items(who, args, 'p')
$$;
