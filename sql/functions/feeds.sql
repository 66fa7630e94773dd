-- Feeds, and the pastes on a profile.
--
-- A feed is the reader's stored entries, merged with those posts of followed
-- authors that have not been fanned out: a popular author's, and any that still
-- wait.  Past the feed's horizon, all their posts are merged.  So a feed reads
-- the same before and after the fan-out, which only makes it cheaper.
--
-- Entries and posts only name candidates.  The paste's own row decides what is
-- shown.

-- Drops the entries up to a time, and moves the horizon there.
CREATE OR REPLACE FUNCTION paste.trim_feed(member bigint, through timestamptz)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    removed integer;
BEGIN
    PERFORM FROM paste.feeds WHERE reader = member FOR UPDATE;

    DELETE FROM paste.feed_entries WHERE reader = member AND at <= through;
    GET DIAGNOSTICS removed = ROW_COUNT;

    UPDATE paste.feeds
    SET length = length - removed, horizon = greatest(horizon, through)
    WHERE reader = member;
END
$$;

-- Copies posts into the feeds of their author's followers.  A feed that grows
-- too long loses a tenth, so that it is not trimmed again at the next post.
CREATE OR REPLACE FUNCTION paste.deliver(
    writer bigint, ids bigint[], times timestamptz[], keys text[], most integer)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    readers bigint[];
    feed    record;
    through timestamptz;
BEGIN
    SELECT array_agg(follower) INTO readers FROM paste.follows
    WHERE author = writer AND id > 0;

    UPDATE paste.feeds SET length = length + cardinality(ids)
    WHERE reader = ANY (readers);

    INSERT INTO paste.feed_entries (reader, at, id, author, key)
    SELECT reader, at, id, writer, key
    FROM unnest(readers) reader, unnest(ids, times, keys) p (id, at, key);

    FOR feed IN
        SELECT reader, length - most + most / 10 AS excess FROM paste.feeds
        WHERE reader = ANY (readers) AND length > most
    LOOP
        SELECT at INTO through FROM paste.feed_entries WHERE reader = feed.reader
        ORDER BY at OFFSET feed.excess - 1 LIMIT 1;

        PERFORM paste.trim_feed(feed.reader, through);
    END LOOP;
END
$$;

-- Lets one background transaction at a time run, of all nodes.  Only those lock
-- more than one feed, so nothing can deadlock on them.
CREATE OR REPLACE FUNCTION paste.take_social_turn()
RETURNS boolean LANGUAGE sql AS $$
    SELECT pg_try_advisory_xact_lock(hashtextextended('paste.social', 0))
$$;

-- Settles some waiting posts of one author; true if it did.  They leave the
-- outbox in the transaction that delivers them, which makes it exactly once.
CREATE OR REPLACE FUNCTION paste.fan_out()
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    settings paste.social_settings;
    writer   bigint;
    audience bigint;
    merged   boolean;
    length   integer;
    batch    record;
BEGIN
    SELECT author INTO writer FROM paste.posts WHERE state = 'w'
    ORDER BY id LIMIT 1;

    IF NOT FOUND OR NOT paste.take_social_turn() THEN
        RETURN false;
    END IF;

    SELECT * INTO settings FROM paste.social_settings;

    -- Nobody can follow an anonymous identity, so it needs no profile.
    IF EXISTS (SELECT FROM paste.accounts WHERE id = writer AND name IS NOT NULL)
    THEN
        INSERT INTO paste.profiles (account) VALUES (writer)
        ON CONFLICT DO NOTHING;
    END IF;

    SELECT followers INTO audience FROM paste.profiles WHERE account = writer
    FOR UPDATE;

    merged := NOT FOUND OR audience > settings.popular_above;

    -- About 10,000 entries at a time.
    length := CASE WHEN merged OR audience <= 10 THEN 1000
                   ELSE 10000 / audience END;

    -- A post that is locked is being deleted.
    SELECT array_agg(id) ids, array_agg(at) times, array_agg(key) keys,
           max(at) newest
    INTO batch
    FROM (SELECT id, at, key FROM paste.posts
          WHERE author = writer AND state = 'w'
          ORDER BY id LIMIT length FOR UPDATE SKIP LOCKED) p;

    IF batch.ids IS NULL THEN
        RETURN false;
    END IF;

    UPDATE paste.posts
    SET state = (CASE WHEN merged THEN 'm' ELSE 'f' END)::"char"
    WHERE author = writer AND state = 'w' AND id = ANY (batch.ids);

    IF NOT merged THEN
        UPDATE paste.profiles SET delivered = greatest(delivered, batch.newest)
        WHERE account = writer;

        PERFORM paste.deliver(writer, batch.ids, batch.times, batch.keys,
                              settings.feed_length);
    END IF;

    RETURN true;
END
$$;


-- The next posts before one, from all the authors whom the caller follows.
CREATE OR REPLACE FUNCTION paste.merged_posts(
    who paste.caller, before paste.post, wanted integer)
RETURNS SETOF paste.post LANGUAGE plpgsql STABLE AS $$
DECLARE
    authors bigint[];
    oldest  timestamptz;
BEGIN
    -- Only the authors of the newest few can be among them.
    SELECT array_agg(author),
           CASE WHEN count(*) = wanted THEN min(at) ELSE '-infinity' END
    INTO authors, oldest
    FROM (SELECT f.author, p.at
          FROM paste.follows f,
               LATERAL (SELECT at, id FROM paste.posts
                        WHERE author = f.author AND site = who.site
                          AND (at, id) < (before.at, before.id)
                        ORDER BY at DESC, id DESC LIMIT 1) p
          WHERE f.follower = who.account
          ORDER BY p.at DESC, p.id DESC LIMIT wanted) newest;

    RETURN QUERY
    SELECT p.at, p.id, f.account, p.key
    FROM paste.profiles f,
         LATERAL (SELECT at, id, key FROM paste.posts
                  WHERE author = f.account AND site = who.site AND at >= oldest
                    AND (at, id) < (before.at, before.id)
                  ORDER BY at DESC, id DESC LIMIT wanted) p
    WHERE f.account = ANY (authors)
    ORDER BY p.at DESC, p.id DESC LIMIT wanted;
END
$$;

-- The same posts, taken from the stored entries where those reach far enough.
CREATE OR REPLACE FUNCTION paste.feed_posts(
    who paste.caller, before paste.post, wanted integer)
RETURNS SETOF paste.post LANGUAGE plpgsql STABLE AS $$
DECLARE
    oldest  timestamptz;
    entries paste.post[];
    others  paste.post[];
BEGIN
    SELECT horizon INTO oldest FROM paste.feeds WHERE reader = who.account;

    IF NOT FOUND THEN
        RETURN;
    END IF;

    SELECT array_agg(ROW(at, id, author, key)::paste.post) INTO entries
    FROM (SELECT * FROM paste.feed_entries
          WHERE reader = who.account AND starts_with(key, who.site || '/')
            AND at > oldest AND (at, id) < (before.at, before.id)
          ORDER BY at DESC, id DESC LIMIT wanted) e;

    IF cardinality(entries) = wanted THEN
        oldest := (entries[wanted]).at;

    ELSIF oldest > '-infinity' THEN
        RETURN QUERY SELECT * FROM paste.merged_posts(who, before, wanted);
        RETURN;
    END IF;

    SELECT array_agg(ROW(at, id, author, key)::paste.post) INTO others
    FROM (SELECT p.*
          FROM paste.follows f,
               LATERAL (SELECT at, id, author, key FROM paste.posts
                        WHERE author = f.author AND site = who.site
                          AND state <> 'f' AND at >= oldest
                          AND (at, id) < (before.at, before.id)
                        ORDER BY at DESC, id DESC LIMIT wanted) p
          WHERE f.follower = who.account
          ORDER BY p.at DESC, p.id DESC LIMIT wanted) p;

    RETURN QUERY
    SELECT DISTINCT * FROM unnest(entries || others)
    ORDER BY at DESC, id DESC LIMIT wanted;
END
$$;

CREATE OR REPLACE FUNCTION paste.authored_posts(
    who paste.caller, writer bigint, before paste.post, wanted integer)
RETURNS SETOF paste.post LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT at, id, author, key FROM paste.posts
    WHERE author = writer AND site = who.site
      AND (at, id) < (before.at, before.id)
    ORDER BY at DESC, id DESC LIMIT wanted;
END
$$;

-- The live pastes under these posts' keys, by key: one query, or on Citus each
-- would be a round trip.
CREATE OR REPLACE FUNCTION paste.posted_pastes(
    who paste.caller, posts paste.post[])
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    keys   text[] := ARRAY(SELECT key FROM unnest(posts));
    pastes jsonb;
BEGIN
    SELECT jsonb_object_agg(i.key, paste.item_json(who, i) || jsonb_build_object(
               'author', i.owner, 'comments', coalesce(t.comments, 0)))
    INTO pastes
    FROM paste.items i
    LEFT JOIN paste.threads t
        ON t.key = ANY (keys) AND t.key = i.key AND t.paste_at = i.created_at
    WHERE i.key = ANY (keys) AND i.visibility IN ('p', 'f')
      AND paste.is_live(i.gone, i.expires_at);

    RETURN pastes;
END
$$;

-- NULL unless item is the very paste that was posted, and the caller may read it.
CREATE OR REPLACE FUNCTION paste.post_json(
    who paste.caller, post paste.post, item jsonb)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF item IS NULL OR item -> 'author' <> to_jsonb(post.author)
       OR item ->> 'created_at' <> paste.rfc3339(post.at)
       OR (item ->> 'visibility' = 'friends'
           AND post.author IS DISTINCT FROM who.account
           AND NOT paste.is_friend(post.author, who.account))
    THEN
        RETURN NULL;
    END IF;

    -- An author without a name makes all of it NULL.
    RETURN jsonb_set(item, '{author}', to_jsonb(paste.member_name(post.author)));
END
$$;

-- A page of one author's pastes, or with none of the caller's feed.  It is cut
-- short, with a cursor, after a thousand posts that the caller may not read.
CREATE OR REPLACE FUNCTION paste.post_page(
    who paste.caller, args jsonb, writer bigint)
RETURNS json LANGUAGE plpgsql STABLE SET enable_bitmapscan = off AS $$
DECLARE
    length  integer := paste.page_size(args);
    start   bigint[] := paste.cursor_numbers(args, 2);
    wanted  integer := length + 1;
    before  paste.post;
    posts   paste.post[];
    post    paste.post;
    pastes  jsonb;
    item    jsonb;
    items   jsonb[] := '{}';
    skipped integer := 0;
    next    text;
BEGIN
    before.id := coalesce(start[2], 0);
    before.at := coalesce(
        timestamptz 'epoch' + start[1] * interval '1 microsecond', 'infinity');

    <<filling>>
    LOOP
        IF writer IS NULL THEN
            posts := ARRAY(SELECT paste.feed_posts(who, before, wanted));
        ELSE
            posts := ARRAY(
                SELECT paste.authored_posts(who, writer, before, wanted));
        END IF;

        pastes := paste.posted_pastes(who, posts);

        FOREACH post IN ARRAY posts LOOP
            item := paste.post_json(who, post, pastes -> post.key);

            IF (item IS NOT NULL AND cardinality(items) = length)
               OR skipped = 1000
            THEN
                next := (extract(epoch FROM before.at) * 1000000)::bigint
                        || '_' || before.id;
                EXIT filling;
            END IF;

            IF item IS NULL THEN
                skipped := skipped + 1;
            ELSE
                items := items || item;
            END IF;

            before := post;
        END LOOP;

        EXIT WHEN cardinality(posts) < wanted;
        wanted := least(wanted * 2, 250);
    END LOOP;

    RETURN json_build_object('items', items, 'next', next);
END
$$;

CREATE OR REPLACE FUNCTION paste.get_feed(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN paste.post_page(who, args, NULL);
END
$$;

CREATE OR REPLACE FUNCTION paste.list_posts(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN paste.post_page(who, args, (paste.member_named(args)).id);
END
$$;
