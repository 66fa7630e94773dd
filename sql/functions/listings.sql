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
-- the content is never read.
CREATE OR REPLACE FUNCTION paste.item_json(who paste.caller, item paste.items)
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
RETURNS integer LANGUAGE sql IMMUTABLE AS 'SELECT 5000';

-- The keys of one page of an owner's items, among the given ones if those are
-- known, and the cursor to go on from.  A page is short if the reach ran out.
CREATE OR REPLACE FUNCTION paste.find_items(
    site text, holder bigint, of_kind "char", args jsonb, among text[],
    OUT keys text[], OUT next text)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    -- Microseconds since 1970, and the key in hexadecimal.
    place     text[] := regexp_match(args->>'cursor',
                                     '^([0-9]{1,18})-((?:[0-9a-f]{2})+)$');
    below_at  timestamptz := 'infinity';
    below_key text := '';
    needle    text := lower(args->>'q');
    size      integer := paste.page_size(args);
    seen      record;
    last      record;
BEGIN
    IF args ? 'cursor' THEN
        BEGIN
            below_at := timestamptz 'epoch' + (place[1] || ' us')::interval;
            below_key := convert_from(decode(place[2], 'hex'), 'UTF8');
        EXCEPTION WHEN data_exception THEN
            below_at := NULL;
        END;

        IF below_at IS NULL THEN
            PERFORM paste.refuse(400, 'is not from this list', 'cursor');
        END IF;
    END IF;

    keys := '{}';

    FOR seen IN
        SELECT * FROM (
            SELECT *, row_number() OVER () = paste.listing_reach() AS farthest
            FROM (SELECT key, created_at,
                         starts_with(key, site || '/')
                         AND (expires_at IS NULL OR expires_at > now())
                         AND (NOT args ? 'target' OR target = args->>'target')
                         AND (NOT args ? 'tag' OR tags ? (args->>'tag'))
                         AND (needle IS NULL OR strpos(
                             lower(concat_ws(E'\n', paste.id_of(key), title,
                                             target, filename)
                                   COLLATE "default"), needle) > 0) AS wanted
                  FROM paste.items
                  WHERE owner = holder AND kind = of_kind
                    AND gone IS DISTINCT FROM 'd'
                    AND (created_at, key) < (below_at, below_key)
                    AND (among IS NULL OR key = ANY (among))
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

        next := (extract(epoch FROM last.created_at) * 1000000)::bigint || '-'
                || encode(convert_to(last.key, 'UTF8'), 'hex');
    END LOOP;
END
$$;

-- The keys with this target or tag, by its index; NULL if there are too many.
CREATE OR REPLACE FUNCTION paste.indexed_items(holder bigint, args jsonb)
RETURNS text[] LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
DECLARE
    wanted text := args->>'target';
    tagged jsonb := jsonb_build_array(args->'tag');
    keys   text[];
BEGIN
    IF wanted IS NOT NULL THEN
        keys := ARRAY(
            SELECT key FROM paste.items
            WHERE hashtextextended(target, owner)
                  = hashtextextended(wanted, holder)
              AND owner IS NOT NULL AND target IS NOT NULL
            LIMIT paste.listing_reach());
    ELSE
        keys := ARRAY(SELECT key FROM paste.items WHERE tags @> tagged
                      LIMIT paste.listing_reach());
    END IF;

    RETURN CASE WHEN cardinality(keys) < paste.listing_reach() THEN keys END;
END
$$;

CREATE OR REPLACE FUNCTION paste.list_items(
    who paste.caller, args jsonb, of_kind "char")
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    holder bigint := paste.subject(who, args);
    among  text[];
    page   record;
BEGIN
    IF args ? 'target' THEN
        among := paste.indexed_items(holder, args);
    END IF;

    page := paste.find_items(who.site, holder, of_kind, args, among);

    -- A common tag fills the page sooner than its index could be read.
    IF args ? 'tag' AND NOT args ? 'target' AND NOT args ? 'resumed'
       AND page.next IS NOT NULL
       AND cardinality(page.keys) < paste.page_size(args)
    THEN
        among := paste.indexed_items(holder, args);

        IF among IS NOT NULL THEN
            page := paste.find_items(who.site, holder, of_kind, args, among);
        END IF;
    END IF;

    IF page.keys = '{}' AND page.next IS NOT NULL THEN
        RETURN paste.again(jsonb_build_object('cursor', page.next,
                                              'resumed', true));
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
