-- What the YOURLS protocol asks that our own API does not.

CREATE OR REPLACE FUNCTION paste.yourls_time(at timestamptz)
RETURNS text LANGUAGE sql STABLE AS $$
    SELECT to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS')
$$;

-- The caller's link that takes anybody to this target now, however it was made.
CREATE OR REPLACE FUNCTION paste.yourls_duplicate(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
    keys text[] := paste.indexed_items(who.account, args);
    link paste.items;
BEGIN
    SELECT * INTO link FROM (
        -- OFFSET keeps the planner from walking all of the owner's links.
        SELECT * FROM paste.items WHERE key = ANY (keys) OFFSET 0) candidates
    WHERE owner = who.account AND target = args->>'target'
      AND starts_with(key, who.site || '/') AND paste.is_live(gone, expires_at)
      AND num_nonnulls(password, max_uses, rules) = 0
      AND (starts_at IS NULL OR starts_at <= now())
    ORDER BY expires_at DESC, created_at LIMIT 1;

    IF NOT FOUND THEN
        RETURN NULL;
    END IF;

    RETURN json_build_object(
        'keyword', substr(link.key, length(who.site) + 2), 'url', link.target,
        'title', coalesce(link.title, ''),
        'date', paste.yourls_time(link.created_at),
        'clicks', paste.visit_count(link.key));
END
$$;

CREATE OR REPLACE FUNCTION paste.yourls_link_stats(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    link paste.items;
BEGIN
    SELECT * INTO link FROM paste.items WHERE key = args->>'key';
    PERFORM paste.check_authority(who, link, 'l');

    RETURN json_build_object(
        'url', link.target, 'title', coalesce(link.title, ''),
        'timestamp', paste.yourls_time(link.created_at),
        'clicks', paste.visit_count(link.key));
END
$$;

-- Of the caller's own links on this site.
CREATE OR REPLACE FUNCTION paste.yourls_totals(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT json_build_object(
            'total_links', count(*), 'total_clicks', coalesce(sum(clicks), 0))
        FROM (
            SELECT sum(v.count) AS clicks
            FROM paste.items i
            LEFT JOIN paste.visits v
                ON v.key = i.key AND v.facet = 'd' AND v.value <> 'bot'
            WHERE i.owner = who.account AND i.kind = 'l'
              AND i.gone IS DISTINCT FROM 'd' AND paste.is_live(i.gone, i.expires_at)
              AND starts_with(i.key, who.site || '/')
            GROUP BY i.key) links);
END
$$;
