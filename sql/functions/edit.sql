-- Changing a link.

-- The link as it is, if the caller may change it.
CREATE OR REPLACE FUNCTION paste.link_to_edit(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    link paste.items := paste.item_for_change(who, args->>'key', 'l');
BEGIN
    RETURN paste.item_json(who, link);
END
$$;

-- Sets what args has; null clears.  "hosts" comes with both target and rules.
CREATE OR REPLACE FUNCTION paste.edit_link(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    link    paste.items := paste.item_for_change(who, args->>'key', 'l');
    blocked text := paste.blocked_host(args->>'hosts');
BEGIN
    IF blocked IS NOT NULL THEN
        PERFORM paste.refuse(403, 'leads to ' || blocked || ', which is blocked',
                             'target');
    END IF;

    link := jsonb_populate_record(link, args - ARRAY['starts_at', 'expires_at']);

    IF args ? 'starts_at' THEN
        link.starts_at := paste.from_ms(args->'starts_at');
    END IF;

    IF args ? 'expires_at' THEN
        link.expires_at := paste.from_ms(args->'expires_at');
    END IF;

    IF link.starts_at >= link.expires_at THEN
        PERFORM paste.refuse(400, 'is not before the expiry', 'starts_at');
    END IF;

    IF args ? 'max_uses' AND link.max_uses <= link.uses THEN
        PERFORM paste.refuse(400, 'is not above the ' || link.uses
                             || ' visits used already', 'max_visits');
    END IF;

    UPDATE paste.items
    SET request = NULL,
        target = link.target,
        hosts = nullif(link.hosts, ''),
        rules = nullif(link.rules, ''),
        title = nullif(link.title, ''),
        tags = nullif(link.tags, '[]'),
        starts_at = link.starts_at,
        expires_at = link.expires_at,
        max_uses = link.max_uses,
        uses = CASE WHEN link.max_uses IS NOT NULL THEN link.uses END,
        password = link.password,
        redirect = link.redirect,
        forward_query = nullif(link.forward_query, false),
        forward_path = nullif(link.forward_path, false)
    WHERE key = link.key;

    IF args ?| ARRAY['target', 'title'] THEN
        PERFORM paste.rescan(link.key);
    END IF;

    PERFORM paste.revoke(ARRAY[link.key]);

    RETURN paste.own_items_json(who, ARRAY[link.key])->0;
END
$$;
