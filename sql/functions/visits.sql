-- Storing and reporting visit counts.

-- The arrays are the columns of rows that come in the order of the table's key.
CREATE OR REPLACE FUNCTION paste.add_visits(
    keys text[], borns bigint[], facets "char"[], days bigint[], "values" text[],
    counts bigint[])
RETURNS void LANGUAGE plpgsql
-- Each row is to be found by its index, however small the table was at first.
SET plan_cache_mode = force_custom_plan
SET enable_mergejoin = off SET enable_hashjoin = off
AS $$
DECLARE
    max_referrers CONSTANT integer := 200;
    known         integer[];
    begun         text[];
    begun_borns   bigint[];
BEGIN
    -- Most rows exist already, and an UPDATE costs less than an upsert.
    WITH updated AS (
        UPDATE paste.visits v SET count = v.count + n.count
        FROM (SELECT unnest(keys), unnest(borns), unnest(facets), unnest(days),
                     unnest("values"), unnest(counts),
                     generate_series(1, cardinality(keys)))
             n (key, born, facet, day, value, count, place)
        WHERE (v.key, v.facet, v.day, v.value, v.born)
            = (n.key, n.facet, n.day, n.value, n.born)
        RETURNING n.place)
    SELECT array_agg(place) INTO known FROM updated;

    IF cardinality(known) = cardinality(keys) THEN
        RETURN;
    END IF;

    -- Links deleted since are left out, and referrers over the limit go together.
    WITH added AS (
        INSERT INTO paste.visits AS v (key, born, facet, day, value, count)
        SELECT key, born, facet, day, value, sum(count)
        FROM (
            SELECT i.key, n.born, n.facet, n.day, n.count,
                   CASE WHEN n.facet = 'r' AND max_referrers <
                            row_number() OVER (PARTITION BY i.key, n.facet
                                               ORDER BY n.count DESC)
                            + (SELECT count(*) FROM paste.visits r
                               WHERE r.key = i.key AND r.facet = 'r')
                        THEN '(other)' ELSE n.value END COLLATE "C" AS value
            FROM (SELECT unnest(keys), unnest(borns), unnest(facets), unnest(days),
                         unnest("values"), unnest(counts),
                         generate_series(1, cardinality(keys)))
                 n (key, born, facet, day, value, count, place)
            JOIN paste.items i ON i.key = n.key AND i.gone IS DISTINCT FROM 'd'
                AND i.created_at = timestamptz 'epoch' + n.born * interval '1 ms'
            WHERE n.place NOT IN (SELECT unnest(known))) fresh
        GROUP BY key, facet, day, value, born
        ORDER BY key, facet, day, value
        ON CONFLICT (key, facet, day, value, born)
            DO UPDATE SET count = v.count + excluded.count
        RETURNING v.key, v.born, v.facet)
    SELECT array_agg(key), array_agg(born) INTO begun, begun_borns FROM added
    WHERE facet = 'd' AND born < extract(epoch FROM now() - interval '7 days') * 1000;

    PERFORM paste.carry_visits(key, born)
    FROM (SELECT DISTINCT * FROM unnest(begun, begun_borns) ORDER BY 1) b (key, born);
END
$$;

-- Carries a link's total forward, so that a list need not add up its whole
-- history.  The last week stays out of it: its counts may still be on their way.
CREATE OR REPLACE FUNCTION paste.carry_visits(link text, link_born bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    settled integer := current_date - 7 - date '1970-01-01';
    carried record;
    since   record;
BEGIN
    SELECT day, count INTO carried FROM paste.visits
    WHERE key = link AND facet = 't' ORDER BY day DESC LIMIT 1;

    SELECT count(*) AS rows, sum(count) FILTER (WHERE value <> 'bot') AS count
    INTO since FROM paste.visits
    WHERE key = link AND facet = 'd'
      AND day >= coalesce(carried.day, 0) AND day < settled;

    IF since.rows >= 32 THEN
        DELETE FROM paste.visits WHERE key = link AND facet = 't' AND day < settled;

        INSERT INTO paste.visits (key, born, facet, day, value, count)
        VALUES (link, link_born, 't', settled, '',
                coalesce(carried.count, 0) + coalesce(since.count, 0))
        ON CONFLICT DO NOTHING;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION paste.visit_count(key text)
RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
    carried record;
BEGIN
    SELECT v.day, v.count INTO carried FROM paste.visits v
    WHERE v.key = visit_count.key AND v.facet = 't' ORDER BY v.day DESC LIMIT 1;

    RETURN coalesce(carried.count, 0)
           + (SELECT coalesce(sum(v.count), 0) FROM paste.visits v
              WHERE v.key = visit_count.key AND v.facet = 'd' AND v.value <> 'bot'
                AND v.day >= coalesce(carried.day, 0));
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
