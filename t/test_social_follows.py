"""Profiles, follows, close friends and what a feed shows."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.social import Member, count, expire, settle, walk


@pytest.fixture(scope="module")
def site(module_servers):
    return module_servers.nginx(http="paste_social on;", server="""
        location ^~ /other/ { paste main; paste_site other; }
        location ^~ /plain/ { paste main; paste_social off; }
    """)


@pytest.fixture
def ann(site):
    return Member(site)


@pytest.fixture
def bob(site):
    return Member(site)


def names(client, path, **query):
    return [member["name"] for member in walk(client, path, **query)]


def listed(client, author, **query):
    return [post["id"] for post in
            walk(client, f"v1/users/{author.name}/pastes", **query)]


def test_a_follow_shows_on_both_profiles(site, ann, bob):
    ann.follow(bob)
    ann.follow(bob)

    profile = ann.get(f"v1/users/{bob.name.upper()}").expect(200).json()
    del profile["created_at"]

    assert profile == {"name": bob.name, "followers": 1, "following": 0,
                       "you": False, "followed": True, "friend": False}
    assert site.get(f"v1/users/{ann.name}").json()["following"] == 1
    assert names(site, f"v1/users/{bob.name}/followers") == [ann.name]
    assert names(site, f"v1/users/{ann.name}/following") == [bob.name]


def test_unfollowing_twice_counts_once(site, ann, bob):
    ann.follow(bob)

    for _ in range(2):
        ann.delete(f"v1/following/{bob.name}").expect(204)

    assert site.get(f"v1/users/{bob.name}").json()["followers"] == 0
    assert names(site, f"v1/users/{ann.name}/following") == []


def test_lists_of_people_are_paged_newest_first(site, ann):
    others = [Member(site) for _ in range(3)]

    for other in others:
        other.follow(ann)
        ann.follow(other)
        ann.befriend(other)

    for path in (f"v1/users/{ann.name}/followers", "v1/friends",
                 f"v1/users/{ann.name}/following"):
        assert names(ann, path, limit=2) == [o.name for o in others[::-1]]


def test_everyone_following_everyone_at_once_is_counted_exactly(site):
    members = [Member(site) for _ in range(4)]
    pairs = [(a, b) for a in members for b in members if a is not b]

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda pair: pair[0].follow(pair[1]), pairs * 2))

    for member in members:
        profile = site.get(f"v1/users/{member.name}").json()
        assert (profile["followers"], profile["following"]) == (3, 3)


@pytest.mark.parametrize("tie", ["following", "friends"])
def test_a_tie_needs_two_accounts(site, ann, tie):
    assert ann.put(f"v1/{tie}/{ann.name}").expect(400).json()["field"] \
        == "name"
    site.put(f"v1/{tie}/{ann.name}").expect(401)

    for name in ("nobody", "caf%E9", "x" * 500):
        ann.put(f"v1/{tie}/{name}").expect(404)


@pytest.mark.parametrize("tie, rows", [
    ("following", "follows (follower, author)"),
    ("friends", "friends (author, friend)")])
def test_ties_have_a_limit(site, ann, bob, tie, rows):
    site.sql(f"INSERT INTO paste.{rows} SELECT %s, -generate_series(1, 4999)",
             ann.id)

    for _ in range(2):
        ann.put(f"v1/{tie}/{bob.name}").expect(204)

    assert "5,000" in ann.put(f"v1/{tie}/admin").expect(409).text


@pytest.mark.parametrize("cursor", [
    "x", "1", "1_2_3", "9" * 30 + "_1", "-" + "9" * 17 + "_1x", "1__2"])
def test_a_made_up_cursor_is_refused(ann, cursor):
    assert ann.get(f"v1/feed?cursor={cursor}").expect(400).json()["field"] \
        == "cursor"


@pytest.mark.parametrize("cursor", ["9" * 17 + "_1", "-" + "9" * 17 + "_1"])
def test_a_cursor_far_in_time_is_harmless(ann, cursor):
    assert ann.get(f"v1/feed?cursor={cursor}").expect(200).json() \
        == {"items": [], "next": None}


def test_a_post_is_in_the_feed_at_once(site, ann, bob):
    ann.follow(bob)
    made = bob.paste("hello", visibility="public", title="Hi", slug="나무")
    ann.comment("나무")

    answer = ann.get("v1/feed").expect(200)
    [post] = answer.json()["items"]

    assert answer.headers["Cache-Control"] == "no-store"
    assert post.items() >= {
        "id": "나무", "url": made["url"], "raw_url": made["raw_url"],
        "author": bob.name, "title": "Hi", "size": 5, "visibility": "public",
        "expires_at": made["expires_at"], "comments": 1}.items()
    assert bob.feed() == []


@pytest.mark.parametrize("fields", [
    {"visibility": "unlisted"}, {"visibility": "private"},
    {"password": "secret"}, {"burn": True}])
def test_guarded_and_unlisted_pastes_are_never_listed(ann, bob, fields):
    ann.follow(bob)
    bob.befriend(ann)
    bob.publish(**fields)

    assert ann.feed() == listed(ann, bob) == listed(bob, bob) == []


def test_only_friends_see_a_friends_paste(site, ann, bob):
    eve = Member(site)
    ann.follow(bob)
    eve.follow(bob)
    eve.befriend(bob)
    bob.befriend(ann)
    paste = bob.publish("friends")

    assert ann.feed() == listed(ann, bob) == listed(bob, bob) == [paste]
    assert eve.feed() == listed(eve, bob) == listed(site, bob) == []

    for path in (paste, f"raw/{paste}", f"v1/pastes/{paste}"):
        for reader in (ann, bob):
            assert reader.get(path).expect(200).headers["Cache-Control"] \
                == "no-store"

        eve.get(path).expect(404)
        site.get(path).expect(404)


def test_a_removed_friend_loses_sight_at_once(site, ann, bob):
    ann.follow(bob)
    bob.befriend(ann)
    paste = bob.publish("friends")
    settle(site)
    ann.get(f"raw/{paste}").expect(200)

    bob.delete(f"v1/friends/{ann.name}").expect(204)

    ann.get(f"raw/{paste}").expect(404)
    assert ann.feed() == listed(ann, bob) == []


def test_a_paste_leaves_lists_when_it_expires(site, ann, bob):
    ann.follow(bob)
    paste = bob.publish()
    assert ann.feed() == [paste]

    expire(site, paste)
    assert ann.feed() == listed(site, bob) == []


def test_a_takedown_hides_a_post_until_it_is_restored(site, ann, bob):
    ann.follow(bob)
    paste = bob.publish()

    site.admin.put(f"v1/admin/takedowns/{paste}", json={}).expect(200)
    assert ann.feed() == listed(site, bob) == []

    site.admin.delete(f"v1/admin/takedowns/{paste}").expect(204)
    assert ann.feed() == listed(site, bob) == [paste]


def test_a_slug_used_again_is_not_listed_as_its_predecessor(site, ann, bob):
    ann.follow(bob)
    bob.publish(slug="again")
    settle(site)
    bob.delete("v1/pastes/again").expect(204)
    bob.publish("unlisted", slug="again")

    assert ann.feed() == listed(site, bob) == []


def test_each_site_lists_only_its_own_pastes(site, ann, bob):
    ann.follow(bob)
    here = bob.publish()
    bob.mount = "/other/"
    there = bob.publish()

    for _ in range(2):
        ann.mount = "/"
        assert ann.feed() == listed(ann, bob) == [here]
        ann.mount = "/other/"
        assert ann.feed() == listed(ann, bob) == [there]
        settle(site)


def test_paging_goes_on_past_many_posts_that_are_not_shown(site, ann, bob):
    ann.follow(bob)
    old = bob.publish()
    site.sql("""INSERT INTO paste.posts (author, site, at, key)
                SELECT %s, 'default', now(), 'default/gone' || n
                FROM generate_series(1, 1500) n""", bob.id)

    first = ann.get("v1/feed").json()

    assert first["items"] == [] and first["next"]
    assert ann.feed() == listed(site, bob) == [old]


def test_a_suspended_account_is_hidden_but_can_be_dropped(site, ann, bob):
    ann.follow(bob)
    bob.follow(ann)
    ann.befriend(bob)
    bob.publish()

    site.admin.patch(f"v1/admin/users/{bob.name}",
                     json={"suspended": True}).expect(200)

    site.get(f"v1/users/{bob.name}").expect(404)
    assert ann.feed() == names(site, f"v1/users/{ann.name}/followers") == []

    ann.delete(f"v1/friends/{bob.name}").expect(204)
    ann.delete(f"v1/following/{bob.name}").expect(204)
    assert count(site, "friends WHERE friend = %s", bob.id) == 0


def test_a_deleted_account_leaves_nothing(site, ann, bob):
    for one, other in ((ann, bob), (bob, ann)):
        one.follow(other)
        one.befriend(other)

    bob.publish()
    paste = ann.publish()
    remark = ann.comment(paste, "mine")
    ann.comment(paste, "reply", bob.comment(paste, "his"))
    bob.comment(paste, "his last")
    bob.vote(remark, 1)
    settle(site)

    site.admin.delete(f"v1/admin/users/{bob.name}").expect(204)

    assert ann.feed() == names(ann, "v1/friends") == []
    assert "his" not in site.get(f"v1/pastes/{paste}/comments").text

    settle(site)
    profile = site.get(f"v1/users/{ann.name}").json()

    assert (profile["followers"], profile["following"]) == (0, 0)
    assert [(c["text"], c["score"])
            for c in walk(site, f"v1/pastes/{paste}/comments")] \
        == [("mine", 0), (None, 0), ("reply", 0)]

    for rows in ("profiles WHERE account = %s", "posts WHERE author = %s",
                 "follows WHERE %s IN (author, follower)",
                 "friends WHERE %s IN (author, friend)",
                 "feeds WHERE reader = %s", "feed_entries WHERE reader = %s",
                 "comments WHERE author = %s", "votes WHERE voter = %s"):
        assert count(site, rows, bob.id) == 0, rows


def test_signing_in_brings_public_pastes_to_the_profile(site, ann):
    made = site.post("-/new", form={"content": "x", "visibility": "public"})
    cookie = made.expect(303).headers["Set-Cookie"].split(";")[0]
    settle(site)

    site.post("v1/sessions", json={"key": ann.key},
              headers={"Cookie": cookie, "Origin": site.url[:-1]}).expect(201)

    assert listed(site, ann) == [made.headers["Location"].split("/")[-1]]


def test_nothing_shows_or_is_stored_where_it_is_off(site, ann, bob):
    ann.mount = "/plain/"
    paste = ann.publish()

    for path in ("v1/feed", "v1/friends", f"v1/users/{bob.name}", "-/feed",
                 f"v1/pastes/{paste}/comments", f"-/profile/{bob.name}"):
        ann.get(path).expect(404)

    ann.put(f"v1/following/{bob.name}").expect(404)
    ann.post("v1/pastes",
             json={"content": "x", "visibility": "friends"}).expect(400)

    for path in (paste, "v1/openapi.json"):
        text = ann.get(path).expect(200).text
        assert "/comments" not in text and "social.css" not in text

    assert count(site, "posts WHERE author = %s", ann.id) == 0
