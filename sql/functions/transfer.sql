-- Importing.  nginx has checked each cell, as model/record.c describes; what
-- depends on the store's contents is decided here.  Both functions that nginx
-- calls give a row for each record that they did not store: with the cause, or
-- with none if it is there already.
--
-- settings has site, account (the importer's), user, dry_run and social.

-- A file names an account by its name, or an anonymous one by "#" and the hash
-- of its cookie.
CREATE OR REPLACE FUNCTION paste.account_labelled(label text)
RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF label ~ '^#[0-9a-f]{64}$' THEN
        RETURN (SELECT account FROM paste.credentials
                WHERE hash = decode(substr(label, 2), 'hex') AND kind = 's');
    END IF;

    RETURN paste.account_named(label);
END
$$;

CREATE OR REPLACE FUNCTION paste.at_ms(ms bigint)
RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT timestamptz 'epoch' + ms * interval '1 millisecond'
$$;

-- The arrays are sorted by slug, and NULL if no record has that cell.  An item
-- that is created between the look and the INSERT fails the call, which can
-- then be repeated: that is cheaper than ON CONFLICT on every row.
--
-- A table that is being filled is far larger than its statistics say, so a
-- scan of it is ruled out.
CREATE OR REPLACE FUNCTION paste.import_items(
    settings jsonb, kind text[], slug text[], target text[], title text[],
    tags text[], owner text[], created_at bigint[], expires_at bigint[],
    starts_at bigint[], visits bigint[], state text[], chosen_by text[],
    max_visits bigint[], uses bigint[], redirect bigint[], forward_query bigint[],
    forward_path bigint[], rules text[], visibility text[], filename text[],
    language text[], burn bigint[], encrypted bigint[], password_hash text[],
    token_hash text[], stats text[], details text[], content_base64 bytea[],
    hosts text[], media bigint[], size bigint[], body text[], gzip_size bigint[])
RETURNS TABLE (place integer, cause text)
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    dry_run  boolean := settings->'dry_run';
    prefix   text := (settings->>'site') || '/';
    importer bigint := paste.subject(
        jsonb_populate_record(NULL::paste.caller, settings || '{"admin": true}'),
        settings);
    today    bigint := extract(epoch FROM now()) * 1000;
    keys     text[] := ARRAY(SELECT prefix || unnest(slug));
    skipped  boolean[] := array_fill(false, ARRAY[cardinality(slug)]);
    freed    text[];
    owners   jsonb;
    blocked  text[];
    old      record;
BEGIN
    place := 1;

    FOR old IN
        SELECT i.key, i.gone, i.custom, i.target, i.size, i.created_at,
               i.gone = 'd' OR i.expires_at <= now() AS over
        FROM paste.items i WHERE i.key = ANY (keys) ORDER BY i.key
    LOOP
        WHILE keys[place] <> old.key LOOP
            place := place + 1;
        END LOOP;

        -- What has been deleted since an earlier run stays deleted.
        IF (CASE WHEN old.gone = 'd' OR state[place] = 'deleted'
                     THEN old.created_at = paste.at_ms(created_at[place])
                          OR created_at[place] IS NULL
                 WHEN kind[place] = 'paste'
                     THEN old.size = size[place]
                          AND old.created_at = paste.at_ms(created_at[place])
                 ELSE old.target = target[place]
                      AND (old.over IS NOT TRUE OR expires_at[place] <= today)
            END)
        THEN
            cause := NULL;

        ELSIF old.custom AND old.over THEN
            freed := freed || old.key;
            CONTINUE;

        ELSE
            cause := 'slug: is taken by ' || CASE
                WHEN old.over THEN 'something that has been deleted'
                WHEN old.target IS NULL THEN 'another paste'
                ELSE 'a link to ' || left(old.target, 200) END;
        END IF;

        skipped[place] := true;
        RETURN NEXT;
    END LOOP;

    SELECT jsonb_object_agg(label, paste.account_labelled(label)) INTO owners
    FROM (SELECT DISTINCT unnest(owner)) o (label) WHERE label <> '(nobody)';

    IF EXISTS (SELECT FROM paste.blocked_domains) THEN
        SELECT array_agg(host) INTO blocked
        FROM (SELECT DISTINCT unnest(hosts) OFFSET 0) h (host)
        WHERE paste.blocked_host(host) IS NOT NULL;
    END IF;

    -- A dry run has not made the accounts that come earlier in the file.
    FOR n IN 1 .. CASE WHEN owners IS NULL AND blocked IS NULL THEN 0
                       ELSE cardinality(keys) END
    LOOP
        cause := CASE
            WHEN owners->owner[n] = 'null' AND NOT dry_run
                THEN 'owner: there is no such account'
            WHEN hosts[n] = ANY (blocked) AND state[n] IS NULL
                THEN 'target: is on a blocked domain' END;

        IF cause IS NOT NULL AND NOT skipped[n] THEN
            freed := array_remove(freed, keys[n]);
            skipped[n] := true;
            place := n;
            RETURN NEXT;
        END IF;
    END LOOP;

    IF dry_run THEN
        RETURN;
    END IF;

    FOR n IN 1 .. coalesce(cardinality(body), 0) LOOP
        CONTINUE WHEN body[n] IS NULL;

        IF skipped[n] THEN
            PERFORM paste.abandon_body(body[n]);
        ELSIF NOT paste.claim_body(body[n]) THEN
            PERFORM paste.refuse(503, 'storing a paste took too long');
        END IF;
    END LOOP;

    IF freed IS NOT NULL THEN
        PERFORM paste.free_slugs(freed);
    END IF;

    INSERT INTO paste.items (
        key, kind, gone, owner, created_at, expires_at, starts_at, custom,
        by_admin, max_uses, uses, password, token, title, target, hosts, redirect,
        forward_query, forward_path, rules, tags, visibility, media, encrypted,
        size, filename, language, content, body, gzip_size)
    SELECT r.key, coalesce(r.kind::"char", 'l'), r.state::"char",
        CASE WHEN r.owner IS NULL THEN importer
             ELSE (owners->>r.owner)::bigint END,
        paste.at_ms(coalesce(r.created_at, today)), paste.at_ms(r.expires_at),
        paste.at_ms(r.starts_at),
        nullif(r.chosen_by IS DISTINCT FROM 'server', false),
        nullif(r.chosen_by IS NULL OR r.chosen_by = 'admin', false),
        coalesce(r.max_visits, r.burn), r.uses, r.password_hash,
        decode(r.token_hash, 'hex'), r.title, r.target, r.hosts, r.redirect,
        r.forward_query > 0, r.forward_path > 0, r.rules, r.tags::jsonb,
        CASE r.visibility WHEN 'public' THEN 'p' WHEN 'private' THEN 'o'
                          WHEN 'friends' THEN 'f'::"char" END,
        r.media::integer::"char", r.encrypted > 0, r.size, r.filename, r.language,
        r.content, r.body, r.gzip_size
    FROM (SELECT unnest(keys) AS key, unnest(skipped) AS skipped,
              unnest(kind) AS kind, unnest(state) AS state,
              unnest(owner) AS owner, unnest(created_at) AS created_at,
              unnest(expires_at) AS expires_at, unnest(starts_at) AS starts_at,
              unnest(chosen_by) AS chosen_by, unnest(max_visits) AS max_visits,
              unnest(burn) AS burn, unnest(uses) AS uses,
              unnest(password_hash) AS password_hash,
              unnest(token_hash) AS token_hash, unnest(title) AS title,
              unnest(target) AS target, unnest(hosts) AS hosts,
              unnest(redirect) AS redirect, unnest(forward_query) AS forward_query,
              unnest(forward_path) AS forward_path, unnest(rules) AS rules,
              unnest(tags) AS tags, unnest(visibility) AS visibility,
              unnest(media) AS media, unnest(encrypted) AS encrypted,
              unnest(size) AS size, unnest(filename) AS filename,
              unnest(language) AS language, unnest(content_base64) AS content,
              unnest(body) AS body, unnest(gzip_size) AS gzip_size) r
    WHERE NOT r.skipped;

    -- A bare total counts on the link's first day.
    INSERT INTO paste.visits (key, born, facet, day, value, count)
    SELECT r.key, coalesce(r.born, today), 'd', coalesce(r.born, today) / 86400000,
           'imported', r.visits
    FROM (SELECT unnest(keys) AS key, unnest(skipped) AS skipped,
                 unnest(created_at) AS born, unnest(visits) AS visits,
                 unnest(stats) AS stats) r
    WHERE NOT r.skipped AND r.visits IS NOT NULL AND r.stats IS NULL;

    IF stats IS NOT NULL THEN
        INSERT INTO paste.visits (key, born, facet, day, value, count)
        SELECT r.key, coalesce(r.born, today), s.by::"char", coalesce(s.day, 0),
               coalesce(s.value, ''), sum(s.count)
        FROM unnest(keys, skipped, created_at, stats) r (key, skipped, born, stats),
             jsonb_to_recordset(r.stats::jsonb)
                 s (by text, day integer, value text, count bigint)
        WHERE NOT r.skipped GROUP BY 1, 2, 3, 4, 5;
    END IF;

    IF (settings->'social')::boolean AND visibility IS NOT NULL THEN
        PERFORM paste.announce(ARRAY(
            SELECT r.key FROM unnest(keys, skipped, visibility) r (key, skipped, seen)
            WHERE NOT r.skipped AND r.seen IS NOT NULL));
    END IF;
END
$$;

-- Removes those of these rows that are still deleted or expired.
CREATE OR REPLACE FUNCTION paste.free_slugs(keys text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE paste.items SET expires_at = 'epoch'
    WHERE key = ANY (keys) AND gone = 'd';

    PERFORM paste.remove_rows(keys, false, only_expired => true);
END
$$;

-- Each of the following stores one record, and is false if it was there.

-- A namesake would be given the items that follow, so one ends the import.
CREATE OR REPLACE FUNCTION paste.import_account(given jsonb, dry_run boolean)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    label text := coalesce(given->>'name', '#' || (given->>'cookie'));
    since timestamptz := paste.from_ms(given->'created_at');
    known paste.accounts;
    fresh boolean;
BEGIN
    IF given ? 'name' = given ? 'cookie' OR NOT paste.is_account_name(
        CASE WHEN given ? 'login' AND given->>'name' ~ '^[-\w.@]*~\w{8}$'
             THEN 'operator' ELSE given->>'name' END)
    THEN
        PERFORM paste.refuse(400, 'must have a valid name, or else a cookie');
    END IF;

    SELECT * INTO known FROM paste.accounts
    WHERE id = paste.account_labelled(label) OR login = given->>'login'
    ORDER BY id = paste.account_labelled(label) DESC LIMIT 1;

    fresh := NOT FOUND;

    IF NOT fresh AND (known.id = paste.account_labelled(label) AND (
        known.id = 1 OR known.login = given->>'login'
        OR date_trunc('milliseconds', known.created_at) = since)) IS NOT TRUE
    THEN
        PERFORM paste.refuse(409, format(
            'the file''s account "%s" is not the one that this store has by that'
            ' name or login', label));
    END IF;

    IF dry_run THEN
        RETURN fresh;
    END IF;

    IF fresh THEN
        INSERT INTO paste.accounts
            (name, login, password, admin, suspended, created_at, review_at)
        VALUES (given->>'name', given->>'login', given->>'password_hash',
                (given->'admin')::boolean IS TRUE,
                (given->'suspended')::boolean IS TRUE, since,
                CASE WHEN given ? 'cookie' THEN now() + interval '1 day' END)
        RETURNING * INTO known;

    -- Every store has the first admin: it becomes the file's, once.
    ELSIF known.id = 1 AND date_trunc('milliseconds', known.created_at) <> since
    THEN
        UPDATE paste.accounts
        SET created_at = since,
            password = coalesce(password, given->>'password_hash')
        WHERE id = 1;

    ELSE
        RETURN false;
    END IF;

    INSERT INTO paste.credentials (hash, account, kind, name, created_at)
    SELECT decode(key->>'hash', 'hex'), known.id, 'k'::"char", key->>'name',
           paste.from_ms(key->'created_at')
    FROM jsonb_array_elements(given->'keys') key
    UNION ALL
    SELECT decode(given->>'cookie', 'hex'), known.id, 's', NULL, since
    WHERE given ? 'cookie'
    ON CONFLICT DO NOTHING;

    RETURN true;
END
$$;

-- NULL if the record has no such field.
CREATE OR REPLACE FUNCTION paste.imported_account(given jsonb, field text)
RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
    account bigint := paste.account_labelled(given->>field);
BEGIN
    IF account IS NULL AND given ? field THEN
        PERFORM paste.refuse(400, field || ': there is no such account');
    END IF;

    RETURN account;
END
$$;

CREATE OR REPLACE FUNCTION paste.import_tie(kind text, given jsonb)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    who    paste.caller;
    other  bigint := paste.imported_account(given, 'to');
    named  jsonb := jsonb_build_object('name', given->'to');
    lifted boolean;
BEGIN
    who.account := paste.imported_account(given, 'from');

    IF kind = 'friend' THEN
        PERFORM FROM paste.friends WHERE author = who.account AND friend = other;
    ELSE
        PERFORM FROM paste.follows WHERE author = other AND follower = who.account;
    END IF;

    IF FOUND THEN
        RETURN false;
    END IF;

    -- A suspended account keeps its ties, but can be given none.  Nobody sees
    -- the suspension lifted.
    UPDATE paste.accounts SET suspended = false WHERE id = other AND suspended;
    lifted := FOUND;

    IF kind = 'friend' THEN
        PERFORM paste.befriend(who, named);
    ELSE
        PERFORM paste.follow(who, named);
    END IF;

    UPDATE paste.accounts SET suspended = true WHERE id = other AND lifted;

    RETURN true;
END
$$;

-- A comment keeps its number, which is part of its id.
CREATE OR REPLACE FUNCTION paste.import_comment(item paste.items, given jsonb)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    number bigint := given->'number';
    writer bigint := paste.imported_account(given, 'by');
    thread bigint;
    above  bigint[];
BEGIN
    IF item.kind <> 'p' OR given ? 'by' <> given ? 'text' THEN
        PERFORM paste.refuse(
            400, 'a comment is on a paste, with both or none of by and text');
    END IF;

    PERFORM FROM paste.comments WHERE key = item.key AND id = number;

    IF FOUND THEN
        RETURN false;
    END IF;

    INSERT INTO paste.threads (key, id, paste_at)
    VALUES (item.key, (given->'thread')::bigint, item.created_at)
    ON CONFLICT DO NOTHING;

    UPDATE paste.threads SET comments = comments + (writer IS NOT NULL)::integer
    WHERE key = item.key AND paste_at = item.created_at
    RETURNING id, ARRAY[id] INTO thread, above;

    IF NOT FOUND OR number <= thread THEN
        PERFORM paste.refuse(400, 'thread: does not fit the paste''s comments');
    END IF;

    IF given ? 'parent' THEN
        UPDATE paste.comments SET replies = replies + 1
        WHERE key = item.key AND id = (given->'parent')::bigint
          AND path[1] = thread AND cardinality(path) <= 64
        RETURNING path INTO above;

        IF NOT FOUND THEN
            PERFORM paste.refuse(400, 'parent: cannot be replied to');
        END IF;
    END IF;

    IF writer IS NOT NULL THEN
        PERFORM paste.enrol(writer);
    END IF;

    -- The margin is for numbers that others draw meanwhile.
    IF number >= nextval('paste.social_ids') THEN
        PERFORM setval('paste.social_ids', number + 1000);
    END IF;

    INSERT INTO paste.comments
        (key, id, path, parent, author, text, taken_down, created_at)
    VALUES (item.key, number, above || number, above[cardinality(above)], writer,
            given->>'text', (given->'taken_down')::boolean IS TRUE,
            paste.from_ms(given->'created_at'));

    RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION paste.import_vote(item paste.items, given jsonb)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    voter   bigint := paste.imported_account(given, 'by');
    comment paste.comments;
BEGIN
    PERFORM paste.enrol(voter);

    SELECT * INTO comment FROM paste.comments
    WHERE key = item.key AND id = (given->'number')::bigint FOR UPDATE;

    IF NOT FOUND THEN
        PERFORM paste.refuse(400, 'number: there is no such comment');
    ELSIF paste.vote_of(voter, comment) <> 0 THEN
        RETURN false;
    END IF;

    PERFORM paste.set_vote(voter, comment, (given->'value')::integer);

    RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION paste.import_other(site text, kind text, given jsonb)
RETURNS boolean LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    since timestamptz := paste.from_ms(given->'created_at');
    born  timestamptz := paste.from_ms(given->'item_created_at');
    key   text := site || '/' || (given->>'slug');
    item  paste.items;
BEGIN
    IF key IS NOT NULL THEN
        SELECT * INTO item FROM paste.items i
        WHERE i.key = key AND i.created_at = born FOR SHARE;

        IF NOT FOUND THEN
            PERFORM paste.refuse(400, 'slug: its item has not been imported');
        ELSIF item.gone = 'd' THEN
            RETURN false;
        END IF;
    END IF;

    CASE kind
    WHEN 'friend', 'follow' THEN
        RETURN paste.import_tie(kind, given);

    WHEN 'comment' THEN
        RETURN paste.import_comment(item, given);

    WHEN 'vote' THEN
        RETURN paste.import_vote(item, given);

    WHEN 'takedown' THEN
        INSERT INTO paste.takedowns
            (key, site, reason, domain, created_at, expires_at)
        SELECT key, site, given->>'reason', given->>'domain', since, item.expires_at
        WHERE item.gone = 't' ON CONFLICT DO NOTHING;

    WHEN 'report' THEN
        INSERT INTO paste.reports (site, key, reason, reporter, created_at)
        SELECT site, key, given->>'reason', paste.imported_account(given, 'by'),
               since
        WHERE NOT EXISTS (
            SELECT FROM paste.reports r
            WHERE r.key = key AND r.reason = given->>'reason'
              AND date_trunc('milliseconds', r.created_at) = since);

    WHEN 'domain' THEN
        INSERT INTO paste.blocked_domains (domain, reason, created_at)
        VALUES (given->>'domain', given->>'reason', since) ON CONFLICT DO NOTHING;
    END CASE;

    RETURN FOUND;
END
$$;

-- These depend on earlier rows, which a dry run has not stored: of them it
-- looks only at accounts.
CREATE OR REPLACE FUNCTION paste.import_others(
    settings jsonb, kinds text[], details text[])
RETURNS TABLE (place integer, cause text) LANGUAGE plpgsql AS $$
DECLARE
    dry_run boolean := settings->'dry_run';
    stored  boolean;
BEGIN
    FOR n IN 1 .. cardinality(kinds) LOOP
        cause := NULL;

        BEGIN
            IF kinds[n] = 'account' THEN
                stored := paste.import_account(details[n]::jsonb, dry_run);
            ELSIF dry_run THEN
                stored := true;
            ELSE
                stored := paste.import_other(settings->>'site', kinds[n],
                                             details[n]::jsonb);
            END IF;

        EXCEPTION WHEN SQLSTATE 'PT400' OR SQLSTATE 'PT404' THEN
            stored := false;
            cause := 'details: ' || SQLERRM;
        END;

        IF NOT stored THEN
            place := n;
            RETURN NEXT;
        END IF;
    END LOOP;
END
$$;
