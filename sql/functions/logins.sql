-- Who a key, a cookie or the operator's login stands for.

CREATE OR REPLACE FUNCTION paste.revoke_logins(account bigint)
RETURNS void LANGUAGE sql AS $$
    SELECT paste.revoke(ARRAY['@' || account])
$$;

-- No row if the credential is unknown.  expires is in milliseconds.
CREATE OR REPLACE FUNCTION paste.login(
    secret bytea, of_kind "char", admin_key bytea)
RETURNS TABLE (account bigint, admin boolean, anonymous boolean,
               suspended boolean, expires bigint)
LANGUAGE sql STABLE AS $$
    SELECT a.id, a.admin, a.name IS NULL, a.suspended,
           (extract(epoch FROM c.expires_at) * 1000)::bigint
    FROM paste.credentials c JOIN paste.accounts a ON a.id = c.account
    WHERE c.hash = secret AND c.kind = of_kind AND NOT a.closed
      AND (c.expires_at IS NULL OR c.expires_at > now())
      AND (c.opened_by IS NULL OR c.opened_by = admin_key
           OR EXISTS (SELECT FROM paste.credentials k
                      WHERE k.hash = c.opened_by))
$$;

-- The same for a value of paste_user, whose account is made on first use.  It
-- is named after the login, or, where that is taken, in a way no sign-up can be.
CREATE OR REPLACE FUNCTION paste.operator_login(given text)
RETURNS TABLE (account bigint, admin boolean, anonymous boolean,
               suspended boolean, expires bigint)
LANGUAGE plpgsql AS $$
DECLARE
    wanted text := left(regexp_replace(given, '[^A-Za-z0-9_.@-]+', '-', 'g'), 64);
BEGIN
    IF NOT EXISTS (SELECT FROM paste.accounts a WHERE a.login = given) THEN
        IF paste.is_account_name(wanted) THEN
            INSERT INTO paste.accounts (name, login) VALUES (wanted, given)
            ON CONFLICT DO NOTHING;
        END IF;

        wanted := wanted || '~' || left(gen_random_uuid()::text, 8);

        INSERT INTO paste.accounts (name, login) VALUES (wanted, given)
        ON CONFLICT (login) DO NOTHING;
    END IF;

    RETURN QUERY SELECT a.id, a.admin, false, a.suspended, NULL::bigint
    FROM paste.accounts a WHERE a.login = given;
END
$$;

CREATE OR REPLACE FUNCTION paste.is_account_name(name text)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT name ~ '^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$' AND lower(name) <> 'me'
$$;

-- Its cookie has no expiry: the sweep ends an identity that owns nothing.
CREATE OR REPLACE FUNCTION paste.create_identity(secret bytea)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    identity bigint;
BEGIN
    INSERT INTO paste.accounts (review_at) VALUES (now() + interval '1 day')
    RETURNING id INTO identity;

    INSERT INTO paste.credentials (hash, account, kind)
    VALUES (secret, identity, 's');

    RETURN identity;
END
$$;
