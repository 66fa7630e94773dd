-- Profiles, follows and close friends.
--
-- Locks are taken in one order: an author's profile, then readers' feeds.
--
-- Here and for feeds and comments, a function that reads the start of an index
-- range turns off the plans that would read all of it.

-- NULL for an account that has gone or is suspended: what it wrote is not shown.
CREATE OR REPLACE FUNCTION paste.member_name(account bigint)
RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT name FROM paste.accounts WHERE id = account AND NOT suspended);
END
$$;

-- The account that a route's {name} stands for.
CREATE OR REPLACE FUNCTION paste.member_named(
    args jsonb, even_suspended boolean DEFAULT false)
RETURNS paste.accounts LANGUAGE plpgsql STABLE AS $$
DECLARE
    wanted bigint := paste.account_named(args ->> 'name');
    member paste.accounts;
BEGIN
    SELECT * INTO member FROM paste.accounts
    WHERE id = wanted AND (even_suspended OR NOT suspended);

    IF NOT FOUND THEN
        PERFORM paste.refuse(404, 'no such account');
    END IF;

    RETURN member;
END
$$;

-- Gives an account a profile, by which its traces are found when it goes.
CREATE OR REPLACE FUNCTION paste.enrol(member bigint)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM paste.profiles WHERE account = member AND NOT gone;

    IF FOUND THEN
        RETURN;
    END IF;

    PERFORM FROM paste.accounts WHERE id = member AND NOT closed FOR SHARE;

    IF NOT FOUND THEN
        PERFORM paste.refuse(404, 'no such account');
    END IF;

    INSERT INTO paste.profiles (account) VALUES (member) ON CONFLICT DO NOTHING;
END
$$;

-- The account that the caller would follow or befriend.  Both are enrolled, in
-- the same order by whichever of them calls.
CREATE OR REPLACE FUNCTION paste.other_member(who paste.caller, args jsonb)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    other bigint := (paste.member_named(args)).id;
BEGIN
    IF other = who.account THEN
        PERFORM paste.refuse(400, 'is your own', 'name');
    END IF;

    PERFORM paste.enrol(least(other, who.account));
    PERFORM paste.enrol(greatest(other, who.account));

    RETURN other;
END
$$;

-- The numbers in a cursor, which come in groups of size; none without one.
CREATE OR REPLACE FUNCTION paste.cursor_numbers(args jsonb, size integer)
RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    given text := coalesce(args ->> 'cursor', '');
BEGIN
    IF given !~ '^(-?[0-9]{1,17}(_-?[0-9]{1,17})*)?$'
       OR cardinality(string_to_array(given, '_')) % size <> 0
    THEN
        PERFORM paste.refuse(400, 'is not from this list', 'cursor');
    END IF;

    RETURN string_to_array(given, '_');
END
$$;


CREATE OR REPLACE FUNCTION paste.get_profile(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
    member    paste.accounts := paste.member_named(args);
    followers bigint;
    following bigint;
    followed  boolean;
BEGIN
    SELECT p.followers INTO followers FROM paste.profiles p
    WHERE account = member.id;

    SELECT count(*) INTO following FROM paste.follows WHERE follower = member.id;

    PERFORM FROM paste.follows WHERE author = member.id AND follower = who.account;
    followed := FOUND;

    RETURN json_build_object(
        'name', member.name,
        'created_at', paste.rfc3339(member.created_at),
        'followers', coalesce(followers, 0),
        'following', following,
        'you', coalesce(member.id = who.account, false),
        'followed', followed,
        'friend', paste.is_friend(who.account, member.id));
END
$$;

-- A page of accounts, from up to one more than fit on it and their cursors.
CREATE OR REPLACE FUNCTION paste.member_page(
    args jsonb, members bigint[], ids bigint[])
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
    length integer := paste.page_size(args);
BEGIN
    RETURN (
        SELECT json_build_object(
            'items', coalesce(json_agg(json_build_object('name', name)), '[]'),
            'next', CASE WHEN cardinality(ids) > length THEN ids[length]::text END)
        FROM unnest(members[:length]) member, paste.member_name(member) name
        WHERE name IS NOT NULL);
END
$$;

CREATE OR REPLACE FUNCTION paste.list_followers(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
    member bigint := (paste.member_named(args)).id;
    before bigint := paste.id_cursor(args);
    length integer := paste.page_size(args);
    page   record;
BEGIN
    SELECT array_agg(follower) members, array_agg(id) ids INTO page
    FROM (SELECT follower, id FROM paste.follows
          WHERE author = member AND id > 0 AND id < before
          ORDER BY id DESC LIMIT length + 1) f;

    RETURN paste.member_page(args, page.members, page.ids);
END
$$;

CREATE OR REPLACE FUNCTION paste.list_following(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
    member bigint := (paste.member_named(args)).id;
    before bigint := paste.id_cursor(args);
    length integer := paste.page_size(args);
    page   record;
BEGIN
    SELECT array_agg(author) members, array_agg(id) ids INTO page
    FROM (SELECT author, id FROM paste.follows
          WHERE follower = member AND id < before
          ORDER BY id DESC LIMIT length + 1) f;

    RETURN paste.member_page(args, page.members, page.ids);
END
$$;

CREATE OR REPLACE FUNCTION paste.list_friends(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
    before bigint := paste.id_cursor(args);
    length integer := paste.page_size(args);
    page   record;
BEGIN
    SELECT array_agg(friend) members, array_agg(id) ids INTO page
    FROM (SELECT friend, id FROM paste.friends
          WHERE author = who.account AND id < before
          ORDER BY id DESC LIMIT length + 1) f;

    RETURN paste.member_page(args, page.members, page.ids);
END
$$;


-- Nothing is copied into the feed: its horizon moves past the author's posts.
CREATE OR REPLACE FUNCTION paste.follow(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    other  bigint := paste.other_member(who, args);
    newest timestamptz;
BEGIN
    SELECT delivered INTO newest FROM paste.profiles
    WHERE account = other AND NOT gone FOR UPDATE;

    IF NOT FOUND THEN
        PERFORM paste.refuse(404, 'no such account');
    END IF;

    INSERT INTO paste.follows (author, follower) VALUES (other, who.account)
    ON CONFLICT DO NOTHING;

    IF NOT FOUND THEN
        RETURN NULL;
    END IF;

    UPDATE paste.profiles SET followers = followers + 1 WHERE account = other;

    INSERT INTO paste.feeds (reader) VALUES (who.account) ON CONFLICT DO NOTHING;
    PERFORM paste.trim_feed(who.account, newest);

    IF (SELECT count(*) FROM paste.follows WHERE follower = who.account) > 5000
    THEN
        PERFORM paste.refuse(
            409, 'you already follow 5,000 accounts, the most allowed');
    END IF;

    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION paste.end_follow(other bigint, member bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    removed integer;
BEGIN
    PERFORM FROM paste.profiles WHERE account = other FOR UPDATE;

    DELETE FROM paste.follows WHERE author = other AND follower = member;

    IF NOT FOUND THEN
        RETURN;
    END IF;

    UPDATE paste.profiles SET followers = followers - 1 WHERE account = other;

    PERFORM FROM paste.feeds WHERE reader = member FOR UPDATE;

    DELETE FROM paste.feed_entries WHERE reader = member AND author = other;
    GET DIAGNOSTICS removed = ROW_COUNT;

    UPDATE paste.feeds SET length = length - removed WHERE reader = member;
END
$$;

CREATE OR REPLACE FUNCTION paste.unfollow(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql AS $$
BEGIN
    PERFORM paste.end_follow((paste.member_named(args, true)).id, who.account);
    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION paste.befriend(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    other bigint := paste.other_member(who, args);
BEGIN
    INSERT INTO paste.friends (author, friend) VALUES (who.account, other)
    ON CONFLICT DO NOTHING;

    IF FOUND
       AND (SELECT count(*) FROM paste.friends WHERE author = who.account) > 5000
    THEN
        PERFORM paste.refuse(
            409, 'you already have 5,000 friends, the most allowed');
    END IF;

    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION paste.unfriend(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    other bigint := (paste.member_named(args, true)).id;
BEGIN
    DELETE FROM paste.friends WHERE author = who.account AND friend = other;
    RETURN NULL;
END
$$;
