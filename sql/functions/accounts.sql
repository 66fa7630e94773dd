-- Accounts, their sessions and their keys.
--
-- Secrets never come here: nginx sends their hashes, in hexadecimal.  Work too
-- large for one transaction answers paste.again(), as http/rounds.h describes.

CREATE OR REPLACE FUNCTION paste.again(changes jsonb)
RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object('again', changes)
$$;

CREATE OR REPLACE FUNCTION paste.account_json(account paste.accounts)
RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object(
        'name', account.name,
        'admin', account.admin,
        'anonymous', account.name IS NULL,
        'operator', account.login IS NOT NULL,
        'suspended', account.suspended,
        'created_at', paste.rfc3339(account.created_at))
$$;

CREATE OR REPLACE FUNCTION paste.account_named(wanted text)
RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT id FROM paste.accounts WHERE lower(name) = lower(wanted COLLATE "C")
$$;

-- The account that a call is about: the caller's, or one that an admin names.
CREATE OR REPLACE FUNCTION paste.subject(who paste.caller, args jsonb)
RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
    account bigint;
BEGIN
    IF NOT args ? 'user' THEN
        RETURN who.account;
    END IF;

    IF who.admin IS NOT TRUE THEN
        PERFORM paste.refuse(403, 'is for admins only', 'user');
    END IF;

    account := paste.account_named(args->>'user');

    IF account IS NULL THEN
        PERFORM paste.refuse(404, 'no such account');
    END IF;

    RETURN account;
END
$$;

CREATE OR REPLACE FUNCTION paste.lock_account(wanted bigint)
RETURNS paste.accounts LANGUAGE plpgsql AS $$
DECLARE
    account paste.accounts;
BEGIN
    SELECT * INTO account FROM paste.accounts
    WHERE id = wanted AND NOT closed FOR UPDATE;

    IF NOT FOUND THEN
        PERFORM paste.refuse(404, 'no such account');
    END IF;

    RETURN account;
END
$$;

CREATE OR REPLACE FUNCTION paste.create_user(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    account paste.accounts;
BEGIN
    IF NOT paste.is_account_name(args->>'name') THEN
        PERFORM paste.refuse(400, 'must be ASCII letters, digits and "_.@-",'
            ' start with a letter or a digit, and not be "me"', 'name');
    END IF;

    IF (args->'admin')::boolean AND who.admin IS NOT TRUE THEN
        PERFORM paste.refuse(403, 'is for admins only', 'admin');
    END IF;

    INSERT INTO paste.accounts (name, password, admin)
    VALUES (args->>'name', args->>'password', (args->'admin')::boolean IS TRUE)
    ON CONFLICT DO NOTHING RETURNING * INTO account;

    IF NOT FOUND THEN
        PERFORM paste.refuse(409, 'is taken', 'name');
    END IF;

    INSERT INTO paste.credentials (hash, account, kind, name)
    VALUES (decode(args->>'secret', 'hex'), account.id, 'k', 'first key');

    RETURN paste.account_json(account);
END
$$;

CREATE OR REPLACE FUNCTION paste.show_me(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    account paste.accounts;
BEGIN
    SELECT * INTO account FROM paste.accounts
    WHERE id = who.account AND NOT closed;

    IF NOT FOUND THEN
        PERFORM paste.refuse(404, 'no such account');
    END IF;

    account.admin := who.admin IS TRUE; -- paste_admin may have said so

    RETURN paste.account_json(account);
END
$$;

-- In order of name; q is how the name starts.
CREATE OR REPLACE FUNCTION paste.list_users(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    prefix text := lower(coalesce(args->>'q', '') COLLATE "C");
BEGIN
    RETURN (
        SELECT paste.page(array_agg(paste.account_json(account) ORDER BY place),
                          array_agg(place ORDER BY place), args)
        FROM (SELECT a AS account, lower(name) AS place FROM paste.accounts a
              WHERE lower(name) > coalesce(args->>'cursor', '')
                AND lower(name) >= prefix AND lower(name) < prefix || chr(127)
              ORDER BY lower(name) LIMIT paste.page_size(args) + 1) rows);
END
$$;

-- For nginx to check a password against: that of the name, or the caller's.
CREATE OR REPLACE FUNCTION paste.password_of(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    account bigint := CASE WHEN args ? 'name'
                           THEN paste.account_named(args->>'name')
                           ELSE who.account END;
BEGIN
    RETURN jsonb_build_object(
        'hash', (SELECT password FROM paste.accounts WHERE id = account));
END
$$;

-- "checked" is the hash that nginx checked the current password against.
CREATE OR REPLACE FUNCTION paste.change_user(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    changed paste.accounts := paste.lock_account(paste.subject(who, args));
BEGIN
    IF args ? 'checked' AND changed.password IS DISTINCT FROM args->>'checked'
    THEN
        PERFORM paste.refuse(403, 'is wrong', 'current_password');
    END IF;

    IF changed.id = 1
       AND ((args->'suspended')::boolean OR NOT (args->'admin')::boolean)
    THEN
        PERFORM paste.refuse(403, 'the first admin must stay one');
    END IF;

    IF args ? 'password' THEN
        IF changed.login IS NOT NULL THEN
            PERFORM paste.refuse(400, 'cannot be set on an account of the'
                ' operator''s login', 'password');
        END IF;

        DELETE FROM paste.credentials
        WHERE account = changed.id AND kind = 's'
          AND hash IS DISTINCT FROM who.credential;
    END IF;

    UPDATE paste.accounts
    SET password = coalesce(args->>'password', password),
        admin = coalesce((args->'admin')::boolean, admin),
        suspended = coalesce((args->'suspended')::boolean, suspended)
    WHERE id = changed.id RETURNING * INTO changed;

    PERFORM paste.revoke_logins(changed.id);

    RETURN paste.account_json(changed);
END
$$;

-- The row stays for a minute at least: another nginx may go on creating items
-- for it until it has read the revocation.
CREATE OR REPLACE FUNCTION paste.close_account(closing bigint, successor bigint)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE paste.accounts
    SET closed = true, heir = successor, name = NULL, login = NULL,
        password = NULL, review_at = now() + interval '1 minute'
    WHERE id = closing;

    DELETE FROM paste.credentials WHERE account = closing;

    PERFORM paste.revoke_logins(closing);
END
$$;

-- Erases some of a closed account's items, or hands them to its heir.  False
-- when there were none.
CREATE OR REPLACE FUNCTION paste.wind_up(closing bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    successor bigint;
    keys      text[];
BEGIN
    SELECT heir INTO successor FROM paste.accounts WHERE id = closing FOR UPDATE;

    keys := ARRAY(SELECT key FROM paste.items
                  WHERE owner = closing AND gone IS DISTINCT FROM 'd'
                  ORDER BY kind, created_at, key LIMIT 1000);

    IF EXISTS (SELECT FROM paste.accounts WHERE id = successor AND NOT closed)
    THEN
        UPDATE paste.items SET owner = successor, request = NULL
        WHERE key = ANY (keys) AND owner = closing;

        PERFORM paste.reannounce(keys);
        PERFORM paste.revoke(keys);

    ELSIF cardinality(keys) > 0 THEN
        DELETE FROM paste.reports WHERE key = ANY (keys);
        DELETE FROM paste.takedowns WHERE key = ANY (keys);

        PERFORM paste.erase_items(keys);
    END IF;

    RETURN cardinality(keys) > 0;
END
$$;

-- Answers only when every item is gone.  If the caller does not wait for that,
-- the sweep goes on with it.
CREATE OR REPLACE FUNCTION paste.delete_user(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    closing bigint := args->'closing';
BEGIN
    IF closing IS NOT NULL THEN
        RETURN CASE WHEN paste.wind_up(closing) THEN paste.again('{}') END;
    END IF;

    closing := (paste.lock_account(paste.subject(who, args))).id;

    IF closing = 1 THEN
        PERFORM paste.refuse(403, 'the first admin cannot be deleted');
    END IF;

    PERFORM paste.forget_account(closing);
    PERFORM paste.close_account(closing, NULL);

    RETURN paste.again(jsonb_build_object('closing', closing));
END
$$;

-- Whom a sign-in is for.  nginx has checked "admin_key", or the name's password
-- against "checked"; "key" is any other API key.
CREATE OR REPLACE FUNCTION paste.signing_in(args jsonb)
RETURNS paste.accounts LANGUAGE plpgsql AS $$
DECLARE
    signing paste.accounts;
BEGIN
    SELECT * INTO signing FROM paste.accounts
    WHERE NOT closed AND id = CASE
        WHEN (args->'admin_key')::boolean THEN 1
        WHEN args ? 'key' THEN (
            SELECT account FROM paste.credentials
            WHERE hash = decode(args->>'key', 'hex') AND kind = 'k')
        ELSE paste.account_named(args->>'name') END;

    IF args ? 'key' THEN
        IF NOT FOUND THEN
            PERFORM paste.refuse(401, 'is wrong or revoked', 'key');
        END IF;

    ELSIF (signing.password = args->>'checked') IS NOT TRUE THEN
        PERFORM paste.refuse(401, 'the name or the password is wrong');
    END IF;

    IF signing.suspended THEN
        PERFORM paste.refuse(403, 'this account is suspended');
    END IF;

    RETURN signing;
END
$$;

-- "cookie" is what the browser had until now: a session to end, or an anonymous
-- identity whose items the account adopts.
CREATE OR REPLACE FUNCTION paste.open_session(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    signing  paste.accounts;
    previous paste.accounts;
BEGIN
    IF args ? 'adopting' THEN
        RETURN CASE WHEN paste.wind_up((args->'adopting')::bigint)
                    THEN paste.again('{}') ELSE args->'answer' END;
    END IF;

    -- Judged under the lock, so that a new password ends this session too.
    PERFORM paste.lock_account((paste.signing_in(args)).id);
    signing := paste.signing_in(args);

    INSERT INTO paste.credentials (hash, account, kind, opened_by, expires_at)
    VALUES (decode(args->>'secret', 'hex'), signing.id, 's',
            decode(args->>'key', 'hex'), now() + interval '30 days');

    SELECT a.* INTO previous
    FROM paste.credentials c JOIN paste.accounts a ON a.id = c.account
    WHERE c.hash = decode(args->>'cookie', 'hex') AND c.kind = 's';

    IF FOUND AND previous.name IS NULL THEN
        PERFORM paste.close_account(previous.id, signing.id);

        RETURN paste.again(jsonb_build_object(
            'adopting', previous.id, 'answer', paste.account_json(signing)));
    END IF;

    PERFORM paste.close_session(who, args);

    RETURN paste.account_json(signing);
END
$$;

CREATE OR REPLACE FUNCTION paste.close_session(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    holder bigint;
BEGIN
    DELETE FROM paste.credentials
    WHERE hash = decode(args->>'cookie', 'hex') AND kind = 's'
    RETURNING account INTO holder;

    IF FOUND THEN
        PERFORM paste.revoke_logins(holder);
    END IF;

    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION paste.key_json(key paste.credentials)
RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object('id', key.id, 'name', key.name,
                              'created_at', paste.rfc3339(key.created_at))
$$;

CREATE OR REPLACE FUNCTION paste.create_key(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    holder paste.accounts := paste.lock_account(paste.subject(who, args));
    key    paste.credentials;
BEGIN
    IF (SELECT count(*) FROM paste.credentials
        WHERE account = holder.id AND kind = 'k') >= 100
    THEN
        PERFORM paste.refuse(409, 'an account has at most 100 keys');
    END IF;

    INSERT INTO paste.credentials (hash, account, kind, name)
    VALUES (decode(args->>'secret', 'hex'), holder.id, 'k', args->>'name')
    ON CONFLICT DO NOTHING RETURNING * INTO key;

    IF NOT FOUND THEN
        PERFORM paste.refuse(409, 'is a key already', 'signature');
    END IF;

    RETURN paste.key_json(key);
END
$$;

CREATE OR REPLACE FUNCTION paste.list_keys(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    holder bigint := paste.subject(who, args);
BEGIN
    RETURN (SELECT jsonb_build_object('next', NULL, 'items', coalesce(
                       jsonb_agg(paste.key_json(c) ORDER BY id DESC), '[]'))
            FROM paste.credentials c WHERE account = holder AND kind = 'k');
END
$$;

CREATE OR REPLACE FUNCTION paste.delete_key(who paste.caller, args jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    holder bigint := paste.subject(who, args);
BEGIN
    DELETE FROM paste.credentials
    WHERE account = holder AND kind = 'k' AND id::text = args->>'number';

    IF NOT FOUND THEN
        PERFORM paste.refuse(404, 'no such key');
    END IF;

    PERFORM paste.revoke_logins(holder);

    RETURN NULL;
END
$$;
