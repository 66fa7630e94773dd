-- Using up, deleting and sweeping items.

-- When anyone may have a slug whose item was deleted, or has expired.
CREATE OR REPLACE FUNCTION paste.slug_free_at(gone "char", expires_at timestamptz)
RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT CASE gone WHEN 'd' THEN expires_at
           ELSE least(expires_at, now()) + interval '30 days' END
$$;

-- Removes rows, and all that hangs on them.  With keep_ids, a slug and whatever is
-- deleted or burnt leave a row behind, so that nobody takes over their address.  A
-- body is kept for body_lease.
CREATE OR REPLACE FUNCTION paste.remove_rows(
    keys text[], keep_ids boolean, body_lease interval DEFAULT '0',
    only_expired boolean DEFAULT false)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    links  text[];
    pastes text[];
    bodies text[];
    kept   jsonb;
BEGIN
    WITH removed AS (
        DELETE FROM paste.items
        WHERE key = ANY (keys) AND (NOT only_expired OR expires_at <= now())
        RETURNING key, kind, gone, owner, created_at, expires_at, custom, request,
                  body)
    SELECT array_agg(key) FILTER (WHERE kind = 'l'),
           array_agg(key) FILTER (WHERE kind = 'p'),
           array_agg(body) FILTER (WHERE body IS NOT NULL),
           jsonb_agg(jsonb_build_object(
               'key', key, 'kind', kind, 'created_at', created_at, 'custom', custom,
               'request', request, 'owner', CASE WHEN custom THEN owner END,
               'expires_at',
               CASE WHEN custom OR kind = 'p'
                    THEN paste.slug_free_at(gone, expires_at) END))
           FILTER (WHERE keep_ids AND CASE
               WHEN custom THEN paste.slug_free_at(gone, expires_at) > now()
               ELSE NOT only_expired END)
    INTO links, pastes, bodies, kept
    FROM removed;

    IF kept IS NOT NULL THEN
        INSERT INTO paste.items
            (key, kind, gone, owner, created_at, expires_at, custom, request)
        SELECT key, kind, 'd', owner, created_at, expires_at, custom, request
        FROM jsonb_populate_recordset(NULL::paste.items, kept);
    END IF;

    IF links IS NOT NULL THEN
        DELETE FROM paste.visits WHERE key = ANY (links);
    END IF;

    IF pastes IS NOT NULL THEN
        PERFORM paste.forget_pastes(pastes);
    END IF;

    IF bodies IS NOT NULL THEN
        PERFORM paste.drop_bodies(bodies, body_lease);
    END IF;
END
$$;

-- Deletes items, in every tier.
CREATE OR REPLACE FUNCTION paste.erase_items(keys text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM paste.remove_rows(keys, true);
    PERFORM paste.revoke(keys);
END
$$;

-- Refuses unless item is there, of this kind (NULL: either), and who may change it.
CREATE OR REPLACE FUNCTION paste.check_authority(
    who paste.caller, item paste.items, kind "char")
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    allowed boolean := coalesce(
        who.admin OR who.account = item.owner OR who.token = item.token, false);
BEGIN
    IF item.key IS NULL OR item.kind <> kind OR item.gone = 'd'
        OR item.expires_at <= now()
        OR (NOT allowed AND item.visibility IN ('o', 'f'))
    THEN
        PERFORM paste.refuse(404, 'there is no such link or paste');

    ELSIF item.gone = 't' THEN
        PERFORM paste.refuse(410, 'this has been taken down');

    ELSIF NOT allowed THEN
        PERFORM paste.refuse(
            403, 'this takes its owner, an admin or its delete token');
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION paste.item_for_change(
    who paste.caller, key text, kind "char")
RETURNS paste.items LANGUAGE plpgsql AS $$
DECLARE
    item paste.items;
BEGIN
    SELECT * INTO item FROM paste.items i WHERE i.key = item_for_change.key
    FOR UPDATE;

    PERFORM paste.check_authority(who, item, kind);
    RETURN item;
END
$$;

CREATE OR REPLACE FUNCTION paste.delete_item(
    who paste.caller, args jsonb, kind "char" DEFAULT NULL)
RETURNS json LANGUAGE plpgsql AS $$
BEGIN
    PERFORM paste.item_for_change(who, args->>'key', kind);
    PERFORM paste.erase_items(ARRAY[args->>'key']);
    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION paste.delete_link(who paste.caller, args jsonb)
RETURNS json LANGUAGE sql AS $$ SELECT paste.delete_item(who, args, 'l') $$;

CREATE OR REPLACE FUNCTION paste.delete_paste(who paste.caller, args jsonb)
RETURNS json LANGUAGE sql AS $$ SELECT paste.delete_item(who, args, 'p') $$;

-- Takes a use of the item that was created at born; false if none is left.  A
-- link stays, for its statistics.  A paste goes at once, but for a large one's
-- body, which its reader still needs.  Neither was cached, so nothing is revoked.
CREATE OR REPLACE FUNCTION paste.use_item(key text, born timestamptz)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    used "char";
BEGIN
    UPDATE paste.items i SET uses = coalesce(i.uses, 0) + 1
    WHERE i.key = use_item.key AND i.created_at = born
      AND paste.is_live(i.gone, i.expires_at) AND coalesce(i.uses, 0) < i.max_uses
    RETURNING i.kind INTO used;

    IF used = 'p' THEN
        PERFORM paste.remove_rows(ARRAY[key], true, paste.body_lease());
    END IF;

    RETURN used IS NOT NULL;
END
$$;

-- Reclaims a little of everything that is due.  True if there is more.  While
-- one node does it, the others have nothing to do.
CREATE OR REPLACE FUNCTION paste.sweep()
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    batch CONSTANT integer := 500;
    keys  text[];
    more  boolean;
BEGIN
    IF NOT pg_try_advisory_xact_lock(hashtext('paste.sweep')) THEN
        RETURN false;
    END IF;

    keys := ARRAY(SELECT key FROM paste.items WHERE expires_at <= now()
                  ORDER BY expires_at LIMIT batch);

    PERFORM paste.remove_rows(keys, true, only_expired => true);

    more := paste.prune_revocations();
    more := paste.sweep_people() OR more;

    RETURN more OR cardinality(keys) = batch;
END
$$;
