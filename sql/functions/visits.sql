-- Storing and reporting visit counts.

CREATE OR REPLACE FUNCTION paste.add_visits(
    keys text[], borns bigint[], facets "char"[], days bigint[], "values" text[],
    counts bigint[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    max_referrers CONSTANT integer := 200;
    known         bigint[];
BEGIN
    -- Most rows exist already, and an UPDATE costs less than an upsert.
    WITH updated AS (
        UPDATE paste.visits v SET count = v.count + n.count
        FROM (SELECT * FROM unnest(keys, borns, facets, days, "values", counts)
                  WITH ORDINALITY n (key, born, facet, day, value, count, place)
              ORDER BY key COLLATE "C", facet, day, value COLLATE "C") n
        WHERE (v.key, v.facet, v.day, v.value, v.born)
            = (n.key, n.facet, n.day, n.value, n.born)
        RETURNING n.place)
    SELECT array_agg(place) INTO known FROM updated;

    IF cardinality(known) = cardinality(keys) THEN
        RETURN;
    END IF;

    -- Links deleted since are left out, and referrers over the limit go together.
    INSERT INTO paste.visits AS v (key, born, facet, day, value, count)
    SELECT key, born, facet, day, value, sum(count)
    FROM (
        SELECT n.key COLLATE "C", n.born, n.facet, n.day, n.count,
               CASE WHEN n.facet = 'r' AND max_referrers <
                        row_number() OVER (PARTITION BY n.key COLLATE "C", n.facet
                                           ORDER BY n.count DESC)
                        + (SELECT count(*) FROM paste.visits r
                           WHERE r.key = n.key AND r.facet = 'r')
                    THEN '(other)' ELSE n.value END COLLATE "C" AS value
        FROM unnest(keys, borns, facets, days, "values", counts)
            WITH ORDINALITY n (key, born, facet, day, value, count, place)
        JOIN paste.items i ON i.key = n.key AND i.gone IS DISTINCT FROM 'd'
            AND i.created_at = timestamptz 'epoch' + n.born * interval '1 ms'
        WHERE n.place NOT IN (SELECT unnest(known))) fresh
    GROUP BY key, facet, day, value, born
    ORDER BY key, facet, day, value
    ON CONFLICT (key, facet, day, value, born)
        DO UPDATE SET count = v.count + excluded.count;
END
$$;

CREATE OR REPLACE FUNCTION paste.visit_count(key text)
RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT coalesce(sum(v.count), 0) FROM paste.visits v
            WHERE v.key = visit_count.key AND v.facet = 'd' AND v.value <> 'bot');
END
$$;

CREATE OR REPLACE FUNCTION paste.link_stats(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    link paste.items;
BEGIN
    SELECT * INTO link FROM paste.items WHERE key = args->>'key';
    PERFORM paste.check_authority(who, link, 'l');

    RETURN (
        WITH counts AS (
            SELECT facet, day, value, count FROM paste.visits WHERE key = link.key),
        people AS (SELECT * FROM counts WHERE facet = 'd' AND value <> 'bot')
        SELECT json_build_object(
            'visits', (SELECT coalesce(sum(count), 0) FROM people),
            'bots', (SELECT coalesce(sum(count), 0) FROM counts
                     WHERE facet = 'd' AND value = 'bot'),
            'by_day', (
                SELECT coalesce(json_object_agg(date '1970-01-01' + day, count
                                                ORDER BY day), '{}')
                FROM (SELECT day, sum(count) AS count FROM people GROUP BY day) d),
            'by_device', (
                SELECT coalesce(json_object_agg(value, count ORDER BY count DESC), '{}')
                FROM (SELECT value, sum(count) AS count FROM people GROUP BY value) d),
            'by_referrer', (
                SELECT coalesce(json_object_agg(value, count ORDER BY count DESC), '{}')
                FROM counts WHERE facet = 'r'),
            'by_country', (
                SELECT coalesce(json_object_agg(value, count ORDER BY count DESC), '{}')
                FROM counts WHERE facet = 'c')));
END
$$;
