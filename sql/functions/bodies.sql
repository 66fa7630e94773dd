-- The life of a large body.  Its row in loose_bodies is the lock that a writer,
-- the commit of its item and the sweep all take.

-- How long a writer or a burnt paste's reader may stay silent.
CREATE OR REPLACE FUNCTION paste.body_lease()
RETURNS interval LANGUAGE sql IMMUTABLE AS $$
    SELECT interval '10 minutes'
$$;

CREATE OR REPLACE FUNCTION paste.begin_body(body text)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    until timestamptz := now() + paste.body_lease();
BEGIN
    INSERT INTO paste.loose_bodies (name, reclaim_at, pending)
    VALUES (body, until, true);
END
$$;

-- Ends a writer's lease.  It may come so late that the paste has been committed
-- and burnt, and then the lease is its reader's.
CREATE OR REPLACE FUNCTION paste.abandon_body(body text)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    until timestamptz := now();
BEGIN
    UPDATE paste.loose_bodies SET reclaim_at = until
    WHERE name = body AND pending AND NOT doomed;
END
$$;

-- Leaves bodies to the sweep, once lease has passed.  NULL names are ignored.
CREATE OR REPLACE FUNCTION paste.drop_bodies(names text[], lease interval)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    body text;
BEGIN
    FOREACH body IN ARRAY coalesce(array_remove(names, NULL), '{}') LOOP
        INSERT INTO paste.loose_bodies (name, reclaim_at)
        VALUES (body, now() + lease)
        ON CONFLICT DO NOTHING;
    END LOOP;
END
$$;

-- For the transaction that inserts the body's item.  False if the sweep came
-- first, and then the item must not be committed.
CREATE OR REPLACE FUNCTION paste.claim_body(name text)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM paste.loose_bodies b
    WHERE b.name = claim_body.name AND NOT b.doomed;

    RETURN FOUND;
END
$$;

-- False, and no effect, once an item or the sweep has claimed the body.
CREATE OR REPLACE FUNCTION paste.lease_body(body text, lease interval)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    until timestamptz := now() + lease;
BEGIN
    UPDATE paste.loose_bodies SET reclaim_at = until
    WHERE name = body AND NOT doomed;

    RETURN FOUND;
END
$$;

CREATE OR REPLACE FUNCTION paste.write_chunk(body text, at bigint, chunk bytea)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT paste.lease_body(body, paste.body_lease()) THEN
        PERFORM paste.refuse(503, 'the upload took too long');
    END IF;

    INSERT INTO paste.body_chunks (name, start, bytes) VALUES (body, at, chunk);
END
$$;

-- Locks up to batch bodies of one place ("pg" or "s3") whose lease has run out.
-- One row at a time: a distributed table cannot be locked across shards.
CREATE OR REPLACE FUNCTION paste.lock_due_bodies(place text, batch bigint)
RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    body text;
BEGIN
    FOR body IN
        SELECT name FROM paste.loose_bodies
        WHERE left(name, 2) = place AND reclaim_at <= now()
        ORDER BY reclaim_at LIMIT batch
    LOOP
        PERFORM FROM paste.loose_bodies
        WHERE name = body AND reclaim_at <= now()
        FOR UPDATE SKIP LOCKED;

        IF FOUND THEN
            RETURN NEXT body;
        END IF;
    END LOOP;
END
$$;

-- Returns how many bodies it deleted.
CREATE OR REPLACE FUNCTION paste.sweep_chunks(batch bigint)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    due text[] := ARRAY(SELECT paste.lock_due_bodies('pg', batch));
BEGIN
    DELETE FROM paste.body_chunks WHERE name = ANY (due);
    DELETE FROM paste.loose_bodies WHERE name = ANY (due);

    RETURN cardinality(due);
END
$$;

-- Hands out objects to delete.  The caller removes each one's row afterwards;
-- one that it does not is handed out again in a minute.
CREATE OR REPLACE FUNCTION paste.doom_objects(batch bigint)
RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    due   text[] := ARRAY(SELECT paste.lock_due_bodies('s3', batch));
    again timestamptz := now() + interval '1 minute';
BEGIN
    UPDATE paste.loose_bodies SET doomed = true, reclaim_at = again
    WHERE name = ANY (due);

    RETURN QUERY SELECT unnest(due);
END
$$;
