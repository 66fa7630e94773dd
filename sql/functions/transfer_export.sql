-- Exporting: a site's items and what hangs on them, and the store's accounts
-- and blocked domains, in the order in which transfer.sql can take them in.

-- As paste.account_labelled reads it; NULL for an account that has gone.  An
-- anonymous one that has lost its cookie is nobody.
CREATE OR REPLACE FUNCTION paste.account_label(wanted bigint)
RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN (SELECT coalesce(a.name, paste.account_label(a.heir), (
                SELECT '#' || encode(c.hash, 'hex') FROM paste.credentials c
                WHERE c.account = a.id AND c.kind = 's' LIMIT 1),
                CASE WHEN NOT a.closed THEN '(nobody)' END)
            FROM paste.accounts a WHERE a.id = wanted);
END
$$;

-- Up to 1,000 items after a key, and up to about 2 MB.  A large paste's content
-- is left for a request of its own.
CREATE OR REPLACE FUNCTION paste.export_items(
    site text, after text, OUT rows json, OUT last text)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off AS $$
DECLARE
    first  text := site || '/' || after;
    beyond text := site || '0'; -- "0" follows "/"
    keys   text[];
    labels jsonb;
BEGIN
    SELECT array_agg(key), max(key) INTO keys, last
    FROM (SELECT key, sum(weight) OVER (ORDER BY key) - weight AS before
          FROM (SELECT key, coalesce(octet_length(target), octet_length(content), 0)
                            + coalesce(octet_length(rules), 0)
                            + 64 * (SELECT count(*) FROM paste.visits v
                                    WHERE v.key = i.key) AS weight
                FROM paste.items i WHERE key > first AND key < beyond
                ORDER BY key LIMIT 1000) page) weighed
    WHERE before < 2000000;

    last := paste.id_of(last);

    SELECT jsonb_object_agg(owner, paste.account_label(owner)) INTO labels
    FROM unnest(ARRAY(SELECT DISTINCT owner FROM paste.items
                      WHERE key = ANY (keys) AND owner IS NOT NULL)) owner;

    -- What a deleted account owned is on its way out.
    SELECT json_agg(cells ORDER BY key) INTO rows FROM (
        SELECT key, json_build_array(
            CASE kind WHEN 'l' THEN 'link' ELSE 'paste' END,
            substr(key, length(site) + 2), target, title, tags,
            coalesce(labels->>owner::text, '(nobody)'), paste.rfc3339(created_at),
            paste.rfc3339(expires_at), paste.rfc3339(starts_at), counts.visits,
            CASE gone WHEN 'd' THEN 'deleted' WHEN 't' THEN 'taken_down' END,
            CASE WHEN by_admin THEN 'admin' WHEN custom THEN 'user'
                 ELSE 'server' END,
            CASE kind WHEN 'l' THEN max_uses END, uses, redirect, forward_query,
            forward_path, paste.rules_json(rules),
            CASE visibility WHEN 'p' THEN 'public' WHEN 'o' THEN 'private'
                            WHEN 'f' THEN 'friends' END,
            filename, language, CASE kind WHEN 'p' THEN max_uses > 0 END,
            encrypted, password, encode(token, 'hex'), counts.stats,
            CASE WHEN body IS NULL
                 THEN replace(encode(content, 'base64'), E'\n', '') END) AS cells
        FROM paste.items i LEFT JOIN LATERAL (
            SELECT sum(count) FILTER (WHERE facet = 'd' AND value <> 'bot')
                       AS visits,
                   json_agg(json_build_object(
                       'by', CASE facet WHEN 'd' THEN 'device'
                                        WHEN 'r' THEN 'referrer'
                                        ELSE 'country' END,
                       'day', day, 'value', value, 'count', count)
                       ORDER BY facet, day, value) AS stats
            FROM paste.visits v WHERE v.key = i.key GROUP BY v.key) counts ON true
        WHERE key = ANY (keys) AND (expires_at IS NULL OR expires_at > now())
          AND (gone = 'd' OR owner IS NULL OR labels->>owner::text IS NOT NULL)
    ) page;
END
$$;

-- What a record says of the item that it is about; NULL if that is not exported.
CREATE OR REPLACE FUNCTION paste.export_about(site text, wanted text)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT jsonb_build_object('slug', paste.id_of(key), 'item_created_at',
                                      paste.rfc3339(created_at))
            FROM paste.items
            WHERE key = wanted AND starts_with(key, site || '/')
              AND paste.is_live(nullif(gone, 't'), expires_at));
END
$$;

-- The next 200 records of a rarer kind, in the order of their table's key, which
-- is the part of (t, a, b) that it has.  details is NULL for one to leave out.
CREATE OR REPLACE FUNCTION paste.export_others(
    site text, of_kind text, t text, a bigint, b bigint)
RETURNS TABLE (place jsonb, details jsonb) LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    most CONSTANT integer := 200;
    r    record;
BEGIN
    CASE of_kind
    WHEN 'account' THEN
        RETURN QUERY
        SELECT jsonb_build_array('', id, 0),
            CASE WHEN NOT closed AND paste.account_label(id) <> '(nobody)'
            THEN jsonb_build_object(
                'name', name, 'login', login, 'password_hash', password,
                'cookie', CASE WHEN name IS NULL
                               THEN substr(paste.account_label(id), 2) END,
                'admin', nullif(admin, false), 'suspended', nullif(suspended, false),
                'created_at', paste.rfc3339(created_at),
                'keys', (SELECT jsonb_agg(jsonb_build_object(
                             'hash', encode(c.hash, 'hex'), 'name', c.name,
                             'created_at', paste.rfc3339(c.created_at)) ORDER BY c.id)
                         FROM paste.credentials c
                         WHERE c.account = accounts.id AND c.kind = 'k')) END
        FROM paste.accounts WHERE id > a ORDER BY id LIMIT most;

    WHEN 'friend', 'follow' THEN
        FOR r IN
            (SELECT author AS one, friend AS two, author AS from_, friend AS to_
             FROM paste.friends
             WHERE of_kind = 'friend' AND (author, friend) > (a, b)
             ORDER BY 1, 2 LIMIT most)
            UNION ALL
            (SELECT follower, author, follower, author FROM paste.follows
             WHERE of_kind = 'follow' AND (follower, author) > (a, b)
             ORDER BY 1, 2 LIMIT most)
        LOOP
            place := jsonb_build_array('', r.one, r.two);
            details := jsonb_build_object('from', paste.account_label(r.from_),
                                          'to', paste.account_label(r.to_));
            details := CASE WHEN details = jsonb_strip_nulls(details)
                            THEN details END;
            RETURN NEXT;
        END LOOP;

    WHEN 'comment' THEN
        FOR r IN SELECT c.*, h.paste_at FROM paste.comments c
                 JOIN paste.threads h ON h.key = c.key AND h.id = c.path[1]
                 WHERE (c.id, c.key) > (a, t) ORDER BY c.id, c.key LIMIT most
        LOOP
            place := jsonb_build_array(r.key, r.id, 0);
            details := paste.export_about(site, r.key) || jsonb_build_object(
                'thread', r.path[1], 'number', r.id,
                'parent', nullif(r.parent, r.path[1]),
                'by', paste.account_label(r.author),
                'text', CASE WHEN paste.account_label(r.author) IS NOT NULL
                             THEN r.text END,
                'taken_down', nullif(r.taken_down, false),
                'created_at', paste.rfc3339(r.created_at));
            details := CASE WHEN r.paste_at IS NOT NULL THEN details END;
            RETURN NEXT;
        END LOOP;

    WHEN 'vote' THEN
        FOR r IN SELECT v.*, h.paste_at FROM paste.votes v
                 JOIN paste.comments c ON c.key = v.key AND c.id = v.comment
                 JOIN paste.threads h ON h.key = c.key AND h.id = c.path[1]
                 WHERE (v.comment, v.voter, v.key) > (a, b, t)
                 ORDER BY v.comment, v.voter, v.key LIMIT most
        LOOP
            place := jsonb_build_array(r.key, r.comment, r.voter);
            details := paste.export_about(site, r.key) || jsonb_build_object(
                'number', r.comment, 'by', paste.account_label(r.voter),
                'value', r.value);
            details := CASE WHEN r.paste_at IS NOT NULL
                                 AND details->>'by' IS NOT NULL THEN details END;
            RETURN NEXT;
        END LOOP;

    WHEN 'takedown' THEN
        RETURN QUERY
        SELECT jsonb_build_array('', d.id, 0),
               paste.export_about(d.site, d.key) || jsonb_build_object(
                   'reason', d.reason, 'domain', d.domain,
                   'created_at', paste.rfc3339(d.created_at))
        FROM paste.takedowns d WHERE d.site = export_others.site AND d.id > a
        ORDER BY d.id LIMIT most;

    WHEN 'report' THEN
        RETURN QUERY
        SELECT jsonb_build_array('', p.id, 0),
               paste.export_about(p.site, p.key) || jsonb_build_object(
                   'reason', p.reason,
                   'by', nullif(paste.account_label(p.reporter), '(nobody)'),
                   'created_at', paste.rfc3339(p.created_at))
        FROM paste.reports p WHERE p.site = export_others.site AND p.id > a
        ORDER BY p.id LIMIT most;

    WHEN 'domain' THEN
        RETURN QUERY
        SELECT jsonb_build_array(domain, 0, 0), jsonb_build_object(
            'domain', domain, 'reason', reason,
            'created_at', paste.rfc3339(created_at))
        FROM paste.blocked_domains WHERE domain > t ORDER BY domain LIMIT most;
    END CASE;
END
$$;

-- The cursor is "KIND A B TEXT".  A page that has no rows leads to the next kind.
CREATE OR REPLACE FUNCTION paste.export_page(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
    kinds   text[] := '{account,friend,follow,item,comment,vote,takedown,report,domain}';
    at      text[] := regexp_match(coalesce(args->>'cursor', 'account 0 0 '),
                                   '^(\w+) ([0-9]{1,18}) ([0-9]{1,18}) (.*)$');
    columns text[] := '{kind,details}';
    rows    json;
    last    text;
BEGIN
    IF (at[1] = ANY (kinds)) IS NOT TRUE THEN
        PERFORM paste.refuse(400, 'is not from this list', 'cursor');
    END IF;

    IF at[1] = 'item' THEN
        columns := '{kind, slug, target, title, tags, owner, created_at,
            expires_at, starts_at, visits, state, chosen_by, max_visits, uses,
            redirect, forward_query, forward_path, rules, visibility, filename,
            language, burn, encrypted, password_hash, token_hash, stats,
            content_base64}';

        SELECT e.rows, '0 0 ' || e.last INTO rows, last
        FROM paste.export_items(who.site, at[4]) e;
    ELSE
        SELECT json_agg(json_build_array(at[1], jsonb_strip_nulls(details))
                        ORDER BY n) FILTER (WHERE details IS NOT NULL),
               (array_agg(concat_ws(' ', place->>1, place->>2, place->>0)
                          ORDER BY n DESC))[1]
        INTO rows, last
        FROM paste.export_others(who.site, at[1], at[4], at[2]::bigint,
                                 at[3]::bigint) WITH ORDINALITY e (place, details, n);
    END IF;

    RETURN json_build_object(
        'columns', columns, 'rows', coalesce(rows, '[]'),
        'next', coalesce(at[1] || ' ' || last,
                         kinds[array_position(kinds, at[1]) + 1] || ' 0 0 '));
END
$$;
