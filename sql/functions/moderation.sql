-- Reports, takedowns, and what blocking a domain does to older links.

-- The answer does not tell how often an item has been reported.
CREATE OR REPLACE FUNCTION paste.create_report(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    reported text := who.site || '/' || (args->>'id');
    item     record;
BEGIN
    SELECT owner, visibility INTO item FROM paste.items
    WHERE key = reported AND paste.is_live(gone, expires_at)
      AND (starts_at > now() OR uses >= max_uses) IS NOT TRUE;

    IF NOT FOUND OR (item.visibility IN ('o', 'f') AND (
           item.owner = who.account
           OR item.visibility = 'f' AND paste.is_friend(item.owner, who.account)
       ) IS NOT TRUE)
    THEN
        PERFORM paste.refuse(404, 'no such link or paste');
    END IF;

    INSERT INTO paste.reports (site, key, reason, reporter)
    SELECT who.site, reported, args->>'reason', who.account
    WHERE (SELECT count(*) FROM paste.reports WHERE key = reported) < 20;

    RETURN jsonb_build_object('id', args->'id', 'reason', args->'reason');
END
$$;

-- An item as an admin sees it, with its owner's name; NULL once it is no more.
CREATE OR REPLACE FUNCTION paste.moderated_json(who paste.caller, wanted text)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    item record;
BEGIN
    SELECT owner, paste.item_json(who, i) AS shown INTO item FROM paste.items i
    WHERE key = wanted AND paste.is_live(nullif(gone, 't'), expires_at);

    RETURN item.shown || jsonb_build_object(
        'owner', (SELECT name FROM paste.accounts WHERE id = item.owner));
END
$$;

CREATE OR REPLACE FUNCTION paste.list_reports(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    below   bigint := paste.id_cursor(args);
    report  record;
    items   jsonb[];
    cursors text[];
BEGIN
    FOR report IN
        SELECT r.*, a.name
        FROM paste.reports r LEFT JOIN paste.accounts a ON a.id = r.reporter
        WHERE r.site = who.site AND r.id < below
        ORDER BY r.id DESC LIMIT paste.page_size(args) + 1
    LOOP
        cursors := cursors || report.id::text;
        items := items || jsonb_build_object(
            'id', report.id,
            'reason', report.reason,
            'reporter', report.name,
            'created_at', paste.rfc3339(report.created_at),
            'item', paste.moderated_json(who, report.key));
    END LOOP;

    RETURN paste.page(items, cursors, args);
END
$$;

CREATE OR REPLACE FUNCTION paste.dismiss_report(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    number bigint := substring(args->>'number' FROM '^[0-9]{1,18}$');
BEGIN
    DELETE FROM paste.reports WHERE id = number AND site = who.site;

    IF NOT FOUND THEN
        PERFORM paste.refuse(404, 'no such report');
    END IF;

    RETURN NULL;
END
$$;

-- Returns how many were live, or down already.  Only a takedown that is not a
-- domain's replaces an earlier one.
CREATE OR REPLACE FUNCTION paste.take_down_items(
    keys text[], why text, by_domain text)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    item record;
    down text[] := '{}';
BEGIN
    FOR item IN
        UPDATE paste.items SET gone = 't'
        WHERE key = ANY (keys) AND (expires_at IS NULL OR expires_at > now())
          AND (gone IS NULL OR gone = 't' AND by_domain IS NULL)
        RETURNING key, expires_at
    LOOP
        DELETE FROM paste.takedowns WHERE key = item.key;

        INSERT INTO paste.takedowns (key, site, reason, domain, expires_at)
        VALUES (item.key, split_part(item.key, '/', 1), why, by_domain,
                item.expires_at);

        down := down || item.key;
    END LOOP;

    DELETE FROM paste.reports WHERE key = ANY (down);

    PERFORM paste.revoke(down);

    RETURN cardinality(down);
END
$$;

-- False if there is no such item.
CREATE OR REPLACE FUNCTION paste.take_down(key text, reason text)
RETURNS boolean LANGUAGE sql AS $$
    SELECT paste.take_down_items(ARRAY[key], reason, NULL) > 0
$$;

CREATE OR REPLACE FUNCTION paste.restore_items(keys text[])
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    restored integer;
BEGIN
    UPDATE paste.items SET gone = NULL WHERE key = ANY (keys) AND gone = 't';
    GET DIAGNOSTICS restored = ROW_COUNT;

    DELETE FROM paste.takedowns WHERE key = ANY (keys);

    PERFORM paste.revoke(keys);

    RETURN restored;
END
$$;

CREATE OR REPLACE FUNCTION paste.takedown_json(
    who paste.caller, takedown paste.takedowns)
RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object(
        'id', paste.id_of(takedown.key),
        'reason', takedown.reason,
        'domain', takedown.domain,
        'created_at', paste.rfc3339(takedown.created_at),
        'item', paste.moderated_json(who, takedown.key))
$$;

CREATE OR REPLACE FUNCTION paste.create_takedown(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    takedown paste.takedowns;
BEGIN
    IF NOT paste.take_down(args->>'key', args->>'reason') THEN
        PERFORM paste.refuse(404, 'no such link or paste');
    END IF;

    SELECT * INTO takedown FROM paste.takedowns WHERE key = args->>'key';

    RETURN paste.takedown_json(who, takedown);
END
$$;

CREATE OR REPLACE FUNCTION paste.delete_takedown(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    IF paste.restore_items(ARRAY[args->>'key']) = 0 THEN
        PERFORM paste.refuse(404, 'no such takedown');
    END IF;

    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION paste.list_takedowns(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    below    bigint := paste.id_cursor(args);
    takedown paste.takedowns;
    items    jsonb[];
    cursors  text[];
BEGIN
    FOR takedown IN
        SELECT * FROM paste.takedowns WHERE site = who.site AND id < below
        ORDER BY id DESC LIMIT paste.page_size(args) + 1
    LOOP
        cursors := cursors || takedown.id::text;
        items := items || paste.takedown_json(who, takedown);
    END LOOP;

    RETURN paste.page(items, cursors, args);
END
$$;

-- Searches the next stretch of items for links to a domain, whose row the
-- caller has locked.  An index by host would tax every create for this.
CREATE OR REPLACE FUNCTION paste.enforce_block(blocked paste.blocked_domains)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    reach   constant integer := 5000;
    stretch record;
BEGIN
    SELECT count(*) AS rows, max(key) AS last, array_agg(key) FILTER (WHERE
               strpos(' ' || hosts || ' ', ' ' || blocked.domain || ' ') > 0
               OR strpos(hosts || ' ', '.' || blocked.domain || ' ') > 0) AS keys
    INTO stretch
    FROM (SELECT key, hosts FROM paste.items WHERE key > blocked.checked_to
          ORDER BY key LIMIT reach) reached;

    UPDATE paste.blocked_domains
    SET checked_to = CASE WHEN stretch.rows = reach THEN stretch.last END
    WHERE domain = blocked.domain;

    PERFORM paste.take_down_items(stretch.keys, blocked.reason, blocked.domain);
END
$$;

CREATE OR REPLACE FUNCTION paste.domain_json(blocked paste.blocked_domains)
RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object(
        'domain', blocked.domain,
        'reason', blocked.reason,
        'created_at', paste.rfc3339(blocked.created_at),
        'pending', blocked.checked_to IS NOT NULL)
$$;

-- The caller waits for the first 200,000 items; the sweep searches the rest.
CREATE OR REPLACE FUNCTION paste.block_domain(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    round   integer := coalesce((args->'round')::integer, 0);
    blocked paste.blocked_domains;
BEGIN
    IF round = 0 THEN
        INSERT INTO paste.blocked_domains (domain, reason)
        VALUES (args->>'domain', args->>'reason')
        ON CONFLICT (domain) DO UPDATE SET reason = excluded.reason;

        RETURN paste.again('{"round": 1}');
    END IF;

    SELECT * INTO blocked FROM paste.blocked_domains
    WHERE domain = args->>'domain' FOR UPDATE;

    IF NOT FOUND THEN
        PERFORM paste.refuse(409, 'was unblocked meanwhile', 'domain');
    END IF;

    IF blocked.checked_to IS NULL OR round > 40 THEN
        RETURN paste.domain_json(blocked);
    END IF;

    PERFORM paste.enforce_block(blocked);

    RETURN paste.again(jsonb_build_object('round', round + 1));
END
$$;

-- Restores the links that the block took down, unless another covers them too.
-- If the caller does not wait for that, the same call goes on with it.
CREATE OR REPLACE FUNCTION paste.unblock_domain(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    keys  text[];
    item  record;
    other text;
BEGIN
    DELETE FROM paste.blocked_domains WHERE domain = args->>'domain';

    IF FOUND THEN
        RETURN paste.again('{"known": true}');
    END IF;

    keys := ARRAY(SELECT key FROM paste.takedowns
                  WHERE domain = args->>'domain' LIMIT 1000);

    IF keys = '{}' THEN
        IF NOT args ? 'known' THEN
            PERFORM paste.refuse(404, 'is not blocked', 'domain');
        END IF;

        RETURN NULL;
    END IF;

    FOR item IN SELECT key, hosts FROM paste.items WHERE key = ANY (keys) LOOP
        SELECT domain INTO other FROM paste.blocked_domains
        WHERE domain = ANY (paste.domains_of(paste.blocked_host(item.hosts)));

        IF FOUND THEN
            UPDATE paste.takedowns SET domain = other WHERE key = item.key;
            keys := array_remove(keys, item.key);
        END IF;
    END LOOP;

    PERFORM paste.restore_items(keys);

    RETURN paste.again('{"known": true}');
END
$$;

CREATE OR REPLACE FUNCTION paste.list_domains(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT paste.page(array_agg(paste.domain_json(blocked) ORDER BY place),
                          array_agg(place ORDER BY place), args)
        FROM (SELECT b AS blocked, domain AS place FROM paste.blocked_domains b
              WHERE domain > coalesce(args->>'cursor', '')
              ORDER BY domain LIMIT paste.page_size(args) + 1) rows);
END
$$;

CREATE OR REPLACE FUNCTION paste.restored(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    UPDATE paste.state SET epoch = gen_random_uuid();

    RETURN NULL;
END
$$;
