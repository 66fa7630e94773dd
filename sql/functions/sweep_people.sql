-- What accounts and moderation leave to the sweep.

-- Takes a closed account a step further.  False if none is due.
CREATE OR REPLACE FUNCTION paste.sweep_closed_account()
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    closing bigint;
BEGIN
    SELECT id INTO closing FROM paste.accounts
    WHERE review_at <= now() AND closed
    ORDER BY review_at LIMIT 1 FOR UPDATE SKIP LOCKED;

    IF FOUND AND NOT paste.wind_up(closing) THEN
        DELETE FROM paste.accounts WHERE id = closing;
    END IF;

    RETURN closing IS NOT NULL;
END
$$;

-- Ends anonymous identities that own nothing.  False if none is due.
CREATE OR REPLACE FUNCTION paste.sweep_identities()
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    due  bigint[];
    idle bigint[];
BEGIN
    due := ARRAY(SELECT id FROM paste.accounts
                 WHERE review_at <= now() AND NOT closed
                 ORDER BY review_at LIMIT 200 FOR UPDATE SKIP LOCKED);

    IF due = '{}' THEN
        RETURN false;
    END IF;

    idle := due;

    FOR n IN 1 .. cardinality(due) LOOP
        IF EXISTS (SELECT 1 FROM paste.items
                   WHERE owner = due[n] AND gone IS DISTINCT FROM 'd')
        THEN
            idle := array_remove(idle, due[n]);
        END IF;
    END LOOP;

    DELETE FROM paste.credentials WHERE account = ANY (idle);
    DELETE FROM paste.accounts WHERE id = ANY (idle);

    UPDATE paste.accounts SET review_at = now() + interval '30 days'
    WHERE id = ANY (due);

    PERFORM paste.revoke(ARRAY(SELECT '@' || id FROM unnest(idle) id));

    RETURN true;
END
$$;

-- A bounded step; true if there may be more.  It may revoke, so it comes last in
-- its transaction.
CREATE OR REPLACE FUNCTION paste.sweep_people()
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    blocked paste.blocked_domains;
BEGIN
    DELETE FROM paste.credentials WHERE hash = ANY (ARRAY(
        SELECT hash FROM paste.credentials WHERE expires_at <= now()
        ORDER BY expires_at LIMIT 1000 FOR UPDATE SKIP LOCKED));

    IF FOUND THEN
        RETURN true;
    END IF;

    DELETE FROM paste.takedowns WHERE key = ANY (ARRAY(
        SELECT key FROM paste.takedowns WHERE expires_at <= now()
        ORDER BY expires_at LIMIT 1000 FOR UPDATE SKIP LOCKED));

    IF FOUND THEN
        RETURN true;
    END IF;

    IF paste.sweep_closed_account() THEN
        RETURN true;
    END IF;

    IF paste.sweep_identities() THEN
        RETURN true;
    END IF;

    SELECT * INTO blocked FROM paste.blocked_domains
    WHERE checked_to IS NOT NULL
    ORDER BY created_at LIMIT 1 FOR UPDATE SKIP LOCKED;

    IF FOUND THEN
        PERFORM paste.enforce_block(blocked);
    END IF;

    RETURN blocked.domain IS NOT NULL;
END
$$;
