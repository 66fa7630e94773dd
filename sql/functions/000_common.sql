-- What the other function files build on.

-- Ends the call with an HTTP status, its cause, and the field at fault.
CREATE OR REPLACE FUNCTION paste.refuse(
    status integer, cause text, field text DEFAULT '')
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE USING ERRCODE = 'PT' || status, MESSAGE = cause, COLUMN = field;
END
$$;

-- A time as nginx passes it in args: milliseconds since 1970, 0 for none.
CREATE OR REPLACE FUNCTION paste.from_ms(ms jsonb)
RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT timestamptz 'epoch'
           + nullif(nullif(ms, 'null')::bigint, 0) * interval '1 millisecond'
$$;

-- RFC 3339, spelt as the module spells it.
CREATE OR REPLACE FUNCTION paste.rfc3339(at timestamptz)
RETURNS text LANGUAGE sql STABLE AS $$
    SELECT replace(to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
                   '.000Z', 'Z')
$$;

CREATE OR REPLACE FUNCTION paste.is_live(gone "char", expires_at timestamptz)
RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT gone IS NULL AND (expires_at IS NULL OR expires_at > now())
$$;

-- Tells every nginx that these keys have changed.  It locks the counter until
-- the commit, so call it last: after any other row that must be locked.
CREATE OR REPLACE FUNCTION paste.revoke(keys text[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    before bigint;
BEGIN
    IF cardinality(keys) > 0 THEN
        UPDATE paste.state SET position = position + cardinality(keys)
        RETURNING position - cardinality(keys) INTO before;

        INSERT INTO paste.revocations (position, key)
        SELECT before + n, key FROM unnest(keys) WITH ORDINALITY k (key, n);
    END IF;
END
$$;
