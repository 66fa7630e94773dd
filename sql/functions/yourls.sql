-- What the YOURLS protocol asks that our own API does not.

CREATE OR REPLACE FUNCTION paste.yourls_time(at timestamptz)
RETURNS text LANGUAGE sql STABLE AS $$
    SELECT to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS')
$$;

-- The caller's link that takes anybody to this target now, however it was made.
CREATE OR REPLACE FUNCTION paste.yourls_duplicate(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
    wanted text := args->>'target';
    link   paste.items;
BEGIN
    SELECT * INTO link FROM (
        -- OFFSET keeps the planner from walking all of the owner's links.
        SELECT * FROM paste.items
        WHERE hashtextextended(target, owner) = hashtextextended(wanted, who.account)
          AND owner IS NOT NULL AND target IS NOT NULL OFFSET 0) candidates
    WHERE owner = who.account AND target = wanted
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

-- Of the caller's own links on this site, a stretch of them in each round.
CREATE OR REPLACE FUNCTION paste.yourls_totals(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    after_at  timestamptz := coalesce(args->>'at', '-infinity');
    after_key text := coalesce(args->>'key', '');
    stretch   record;
    totals    jsonb;
BEGIN
    SELECT count(*) AS rows, max(created_at) AS at,
           (array_agg(key ORDER BY created_at DESC, key DESC))[1] AS key,
           coalesce(array_agg(key) FILTER (WHERE counted), '{}') AS keys
    INTO stretch
    FROM (SELECT key, created_at,
                 paste.is_live(gone, expires_at)
                 AND starts_with(key, who.site || '/') AS counted
          FROM paste.items
          WHERE owner = who.account AND kind = 'l' AND gone IS DISTINCT FROM 'd'
            AND (created_at, key) > (after_at, after_key)
          ORDER BY created_at, key LIMIT paste.listing_reach()) reached;

    totals := jsonb_build_object(
        'total_links', coalesce((args->'total_links')::bigint, 0)
                       + cardinality(stretch.keys),
        'total_clicks', coalesce((args->'total_clicks')::bigint, 0)
                        + (SELECT coalesce(sum(count), 0) FROM paste.visits
                           WHERE key = ANY (stretch.keys) AND facet = 'd'
                             AND value <> 'bot'));

    IF stretch.rows < paste.listing_reach() THEN
        RETURN totals;
    END IF;

    RETURN paste.again(
        totals || jsonb_build_object('at', stretch.at, 'key', stretch.key));
END
$$;
