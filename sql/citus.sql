-- Spreads a store over the workers of a Citus cluster.  Run it on the
-- coordinator as the database's owner, after nginx has made the schema:
--
--     psql -v ON_ERROR_STOP=1 --single-transaction -f citus.sql paste
--
-- It leaves alone what is distributed already, so run it again after an upgrade
-- that adds tables.  Writes wait while rows are copied.
--
-- Tables that are not named here stay on the coordinator: accounts, moderation,
-- the revocation log and the queue of hooks.

SET LOCAL citus.multi_shard_modify_mode = sequential;

-- Workers need the functions that are called in queries on their shards.  Citus
-- passes on what is defined from now on, so define them again.
DO $$
DECLARE
    definition text;
BEGIN
    SET LOCAL check_function_bodies = off;

    FOR definition IN
        SELECT pg_get_functiondef(oid) FROM pg_proc
        WHERE pronamespace = 'paste'::regnamespace
    LOOP
        EXECUTE definition;
    END LOOP;
END
$$;

-- Tables in one group keep the rows of one value on one worker.
DO $$
DECLARE
    wanted record;
BEGIN
    FOR wanted IN
        SELECT ('paste.' || name)::regclass AS name, spread_by,
               coalesce('paste.' || beside, 'none') AS beside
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
        ) tables (name, spread_by, beside)
    LOOP
        CONTINUE WHEN wanted.name IN (SELECT logicalrelid FROM pg_dist_partition);

        PERFORM create_distributed_table(wanted.name, wanted.spread_by,
                                         colocate_with => wanted.beside);
        PERFORM truncate_local_data_after_distributing_table(wanted.name);
    END LOOP;
END
$$;
