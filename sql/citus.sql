-- Spreads a store over the workers of a Citus cluster.  Run it on the
-- coordinator as a superuser, after nginx has made the schema:
--
--     psql -f citus.sql paste
--
-- It leaves alone what is distributed already, so run it again after an upgrade
-- that adds tables.  Writes wait while rows are copied.
--
-- Tables that are not named here stay on the coordinator: accounts, moderation,
-- the revocation log and the queue of hooks.

\set ON_ERROR_STOP on

BEGIN;

SET LOCAL citus.multi_shard_modify_mode = sequential;

-- Workers need the functions that are called in queries on their shards.  Citus
-- passes on what is defined from now on, so define them again.  It would warn of
-- each that takes a table's row, though only the coordinator calls those.
DO $$
DECLARE
    definition text;
BEGIN
    SET LOCAL check_function_bodies = off;
    SET LOCAL client_min_messages = error;

    FOR definition IN
        SELECT pg_get_functiondef(oid) FROM pg_proc
        WHERE pronamespace = 'paste'::regnamespace
    LOOP
        EXECUTE definition;
    END LOOP;

    RESET client_min_messages;
END
$$;

-- Tables in one group keep the rows of one value on one worker.
CREATE TEMPORARY TABLE wanted ON COMMIT DROP AS
SELECT row_number() OVER () AS place, ('paste.' || name)::regclass AS name,
       spread_by, coalesce('paste.' || beside, 'none') AS beside
FROM (VALUES
    ('items',           'key',     NULL),
    ('visits',          'key',     'items'),
    ('threads',         'key',     'items'),
    ('comments',        'key',     'items'),
    ('votes',           'key',     'items'),
    ('comment_reports', 'key',     'items'),

    ('loose_bodies',    'name',    NULL),
    ('body_chunks',     'name',    'loose_bodies'),

    ('profiles',        'account', NULL),
    ('follows',         'author',  'profiles'),
    ('friends',         'author',  'profiles'),
    ('posts',           'author',  'profiles'),
    ('feeds',           'reader',  'profiles'),
    ('feed_entries',    'reader',  'profiles')
) tables (name, spread_by, beside);

DELETE FROM wanted WHERE name IN (SELECT logicalrelid FROM pg_dist_partition);

DO $$
DECLARE
    names text := (SELECT string_agg(name::text, ', ') FROM wanted);
    one   record;
BEGIN
    -- Writers lock these in other orders: give way before it is a deadlock.
    WHILE names IS NOT NULL LOOP
        BEGIN
            SET LOCAL lock_timeout = '200ms';
            EXECUTE format('LOCK %s IN EXCLUSIVE MODE', names);
            RESET lock_timeout;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            PERFORM pg_sleep(0.2);
        END;
    END LOOP;

    FOR one IN SELECT * FROM wanted ORDER BY place LOOP
        PERFORM create_distributed_table(one.name, one.spread_by,
                                         colocate_with => one.beside);
    END LOOP;
END
$$;

COMMIT;

-- Frees the coordinator's copies.  That holds up reads too, so each table has a
-- short transaction of its own.
SELECT format('SELECT truncate_local_data_after_distributing_table(%L)', oid::regclass)
FROM pg_class JOIN pg_dist_partition ON logicalrelid = oid
WHERE relnamespace = 'paste'::regnamespace AND pg_relation_size(oid) > 0
\gexec
