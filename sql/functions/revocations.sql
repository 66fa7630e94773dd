-- Reading the revocation log.

-- The 63 bits of the epoch that nginx keeps; never 0.
CREATE OR REPLACE FUNCTION paste.epoch_number(epoch uuid)
RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
    SELECT uuid_hash_extended(epoch, 0) | 1
$$;

-- First a row with the log's end, the epoch and the secret; then the entries
-- after the cursor, in order.  A reader that is new, or far behind, gets only
-- the latest, and distrusts whatever is older than those.
CREATE OR REPLACE FUNCTION paste.revocations_since(
    known_epoch bigint, cursor_position bigint, cursor_nonce bigint)
RETURNS TABLE (at_position bigint, nonce bigint, key text, epoch bigint,
               secret bytea)
LANGUAGE plpgsql AS $$
DECLARE
    max_entries CONSTANT integer := 20000;
    state       paste.state;
BEGIN
    SELECT * INTO state FROM paste.state;

    IF paste.epoch_number(state.epoch) <> known_epoch THEN
        cursor_position := 0;

    -- The reader has seen an entry that this history lacks: a backup has been
    -- restored, or a standby promoted.  Entries that were pruned do not count.
    ELSIF cursor_position > state.position
        OR cursor_nonce <> (SELECT r.nonce FROM paste.revocations r
                            WHERE r.position = cursor_position)
    THEN
        UPDATE paste.state s SET epoch = DEFAULT WHERE s.epoch = state.epoch;
        SELECT * INTO state FROM paste.state;
        cursor_position := 0;
    END IF;

    RETURN QUERY
    SELECT state.position,
           (SELECT r.nonce FROM paste.revocations r WHERE r.position = state.position),
           NULL, paste.epoch_number(state.epoch), state.secret;

    IF cursor_position < state.position THEN
        RETURN QUERY
        SELECT r.position, NULL::bigint, r.key::text, NULL::bigint, NULL::bytea
        FROM paste.revocations r
        WHERE r.position > greatest(cursor_position, state.position - max_entries)
          AND r.position <= state.position
        ORDER BY r.position;
    END IF;
END
$$;

-- Drops some entries older than a day, but never the newest.  True if more.
CREATE OR REPLACE FUNCTION paste.prune_revocations()
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    batch   CONSTANT integer := 5000;
    oldest  bigint := (SELECT min(position) FROM paste.revocations);
    needed  bigint := least((SELECT position FROM paste.state), paste.oldest_unpurged() + 1);
    dropped integer;
BEGIN
    DELETE FROM paste.revocations
    WHERE position < least(oldest + batch, needed) AND at < now() - interval '1 day';

    GET DIAGNOSTICS dropped = ROW_COUNT;
    RETURN dropped = batch;
END
$$;
