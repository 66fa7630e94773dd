"""Threads, votes, their paste's guards, and moderation."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from harness import wait_until
from harness.openapi import Document
from harness.social import Member, count, expire, settle, walk


@pytest.fixture(scope="module")
def site(module_servers):
    return module_servers.nginx(
        http="paste_social on;", store="sweep 1s;",
        server="location ^~ /other/ { paste main; paste_site other; }")


@pytest.fixture(scope="module")
def owner(site):
    return Member(site)


@pytest.fixture(scope="module")
def ann(site):
    return Member(site)


@pytest.fixture(scope="module")
def bob(site):
    return Member(site)


@pytest.fixture
def paste(owner):
    return owner.publish()


def texts(client, paste, **query):
    return [comment["text"] for comment in
            walk(client, f"v1/pastes/{paste}/comments", **query)]


def statuses(client, paste, comment):
    """Of every route that reaches a paste's comments."""
    thread, one = f"v1/pastes/{paste}/comments", f"v1/comments/{comment}"

    return [client.get(thread).status,
            client.get(one).status,
            client.post(thread, json={"text": "x"}).status,
            client.put(f"{one}/vote", json={"value": 1}).status,
            client.post(f"{one}/reports", json={"reason": "x"}).status,
            client.delete(one).status]


ALLOWED = [200, 200, 201, 200, 204, 204]


def flagged(site, paste, state="reported", mount="/"):
    return [comment for comment in
            walk(site.admin, f"{mount}v1/admin/comments", state=state, limit=1)
            if comment["paste"] == paste]


def test_a_comment_comes_back_as_written(site, owner, ann, paste):
    text = "<b>'é\"\\\n\t나무</b>"
    made = ann.post(f"v1/pastes/{paste}/comments",
                    json={"text": text}).expect(201).json()

    assert made.items() >= {
        "author": ann.name, "text": text, "parent": None, "depth": 0,
        "score": 0, "deleted": False, "yours": True}.items()
    assert ann.get(f"v1/comments/{made['id']}").json() == made
    assert site.get(f"v1/pastes/{paste}/comments").json() == {
        "items": [{**made, "yours": False}], "next": None, "total": 1,
        "paste_author": owner.name, "viewer": None, "moderator": False}


def test_an_unlisted_paste_does_not_name_its_owner(site, owner):
    page = site.get(f"v1/pastes/{owner.publish('unlisted')}/comments").json()

    assert (page["items"], page["paste_author"]) == ([], None)


@pytest.mark.parametrize("limit", [1, 2, 50])
def test_orders_apply_among_siblings(site, owner, ann, bob, paste, limit):
    a, b, c = (ann.comment(paste, text) for text in "abc")
    a1, a2 = (ann.comment(paste, text, a) for text in ("a1", "a2"))
    ann.comment(paste, "a1x", a1)

    for comment, values in ((b, [1, 1]), (a2, [1]), (c, [1, -1, -1])):
        for voter, value in zip((owner, ann, bob), values):
            voter.vote(comment, value)

    def order(**query):
        return " ".join(texts(site, paste, limit=limit, **query))

    assert order() == "a a1 a1x a2 b c"
    assert order(sort="top") == "b a a2 a1 a1x c"
    assert order(sort="controversial") == "c a a1 a1x a2 b"
    assert order(parent=a) == "a1 a1x a2"
    assert order(parent=a, sort="top") == "a2 a1 a1x"


def test_a_vote_can_be_changed_and_withdrawn(ann, bob, paste):
    comment = ann.comment(paste)
    ann.vote(comment, 1)

    assert [(seen["ups"], seen["downs"], seen["score"], seen["vote"])
            for seen in (bob.vote(comment, v) for v in (1, 1, -1, 0, 0))] \
        == [(2, 0, 2, 1), (2, 0, 2, 1), (1, 1, 0, -1), (1, 0, 1, 0),
            (1, 0, 1, 0)]


def test_simultaneous_writers_are_counted_exactly(site, ann, bob, paste):
    with ThreadPoolExecutor(10) as pool:
        first, *_ = pool.map(lambda _: ann.comment(paste), range(10))
        list(pool.map(lambda _: ann.comment(paste, parent=first), range(10)))
        list(pool.map(lambda who: who.vote(first, 1), [ann, bob] * 10))

    comment = site.get(f"v1/comments/{first}").json()

    assert (comment["score"], comment["replies"]) == (2, 10)
    assert site.get(f"v1/pastes/{paste}/comments").json()["total"] == 20


def test_a_deleted_comment_stays_only_for_its_replies(site, ann, bob, paste):
    first = ann.comment(paste, "first")
    reply = bob.comment(paste, "reply", first)

    ann.delete(f"v1/comments/{first}").expect(204)
    ann.delete(f"v1/comments/{first}").expect(404)
    bob.put(f"v1/comments/{first}/vote", json={"value": 1}).expect(404)

    assert [(c["author"], c["text"], c["deleted"])
            for c in walk(site, f"v1/pastes/{paste}/comments")] \
        == [(None, None, True), (bob.name, "reply", False)]

    bob.delete(f"v1/comments/{reply}").expect(204)
    assert texts(site, paste) == []


def test_who_may_delete_a_comment(site, owner, ann, bob, paste):
    for client, status in ((site, 401), (bob, 403), (ann, 204), (owner, 204),
                           (site.admin, 204)):
        client.delete(f"v1/comments/{ann.comment(paste)}").expect(status)


def test_strangers_read_and_report_only(site, ann, paste):
    assert statuses(site, paste, ann.comment(paste)) \
        == [200, 200, 401, 401, 204, 401]


@pytest.mark.parametrize("body, field", [
    ({}, "text"), ({"text": ""}, "text"), ({"text": " \n "}, "text"),
    ({"text": "a\0b"}, "text"), ({"text": "x" * 10001}, "text"),
    ({"text": 1}, "text"), ({"text": "x", "parnet": "1"}, "parnet"),
    ({"text": "x", "parent": "nothing"}, "parent"),
    ({"text": "x", "parent": "x." + "9" * 30}, "parent")])
def test_a_bad_comment_is_refused(site, ann, paste, body, field):
    answer = ann.post(f"v1/pastes/{paste}/comments", json=body)

    assert answer.expect(400).json()["field"] == field
    assert count(site, "threads WHERE key = %s", f"default/{paste}") == 0


@pytest.mark.parametrize("query", [
    "sort=best", "limit=0", "limit=201", "cursor=x", "parent=x.1",
    "cursor=1&sort=top"])
def test_a_bad_query_is_refused(site, paste, query):
    answer = site.get(f"v1/pastes/{paste}/comments?{query}")

    assert answer.expect(400).json()["field"] == query.split("=")[0]


@pytest.mark.parametrize("body", [{}, {"value": 2}, {"value": "up"}])
def test_a_bad_vote_is_refused(ann, paste, body):
    answer = ann.put(f"v1/comments/{ann.comment(paste)}/vote", json=body)

    assert answer.expect(400).json()["field"] == "value"


def test_the_longest_comment_is_measured_in_bytes(site, ann, paste):
    ann.comment(paste, "é" * 5000)
    refusal = ann.post(f"v1/pastes/{paste}/comments",
                       json={"text": "é" * 5000 + "x"}).expect(400)

    assert "10000" in refusal.text.replace(",", "")
    assert texts(site, paste) == ["é" * 5000]


def test_depth_has_a_limit(site, ann, paste):
    parent = None

    for depth in range(64):
        parent = ann.comment(paste, str(depth), parent)

    refusal = ann.post(f"v1/pastes/{paste}/comments",
                       json={"text": "x", "parent": parent}).expect(400)

    assert refusal.json()["field"] == "parent" and "64" in refusal.text
    assert texts(site, paste, sort="top", limit=63) \
        == texts(site, paste, limit=63) == [str(n) for n in range(64)]


def test_a_comment_belongs_to_one_paste(owner, ann, paste):
    secret = owner.comment(owner.publish("private"))
    ann.comment(paste)
    borrowed = f"{paste}.{secret.split('.')[1]}"

    for parent in (secret, borrowed):
        ann.post(f"v1/pastes/{paste}/comments",
                 json={"text": "x", "parent": parent}).expect(400)

    for comment in (borrowed, paste, f"{paste}.x", f"{paste}.%FF"):
        ann.get(f"v1/comments/{comment}").expect(404)


def test_a_link_has_no_comments(ann):
    link = ann.shorten("https://example.com/")["id"]

    assert statuses(ann, link, f"{link}.1") == [404] * 6


def test_a_private_paste_keeps_its_comments_private(owner, ann):
    paste = owner.publish("private")
    comment = owner.comment(paste)

    assert statuses(ann, paste, comment) == [404] * 6
    assert statuses(owner, paste, comment) == ALLOWED


def test_comments_on_a_friends_paste_are_for_friends(owner, ann):
    owner.befriend(ann)
    paste = owner.publish("friends")

    assert statuses(ann, paste, ann.comment(paste)) == ALLOWED

    comment = ann.comment(paste)
    owner.delete(f"v1/friends/{ann.name}").expect(204)

    assert statuses(ann, paste, comment) == [404] * 6


def test_comments_need_their_paste_s_password(owner, ann):
    paste = owner.publish(password="open sesame")
    knowing = ann.client(headers={"X-Password": "open sesame"})
    guessing = ann.client(headers={"X-Password": "open barley"})
    comment = knowing.post(f"v1/pastes/{paste}/comments",
                           json={"text": "x"}).expect(201).json()["id"]

    assert statuses(ann, paste, comment) == [401] * 6
    assert statuses(guessing, paste, comment) == [403] * 6
    assert statuses(knowing, paste, comment) == ALLOWED


def test_a_burn_paste_takes_no_comments_and_is_not_burnt(site, owner, ann):
    paste = owner.publish(burn=True)

    assert statuses(ann, paste, f"{paste}.1") == [409] * 6
    assert site.post(f"raw/{paste}").expect(200).text == "text"


def test_comments_are_down_while_their_paste_is(site, ann, paste):
    comment = ann.comment(paste)

    site.admin.put(f"v1/admin/takedowns/{paste}", json={}).expect(200)
    assert statuses(ann, paste, comment) == [410] * 6

    site.admin.delete(f"v1/admin/takedowns/{paste}").expect(204)
    assert statuses(ann, paste, comment) == ALLOWED


@pytest.mark.parametrize("end", ["deletion", "expiry"])
def test_comments_go_with_their_paste(site, owner, ann, paste, end):
    comment = ann.comment(paste)
    ann.vote(comment, 1)
    site.post(f"v1/comments/{comment}/reports",
              json={"reason": "x"}).expect(204)

    if end == "deletion":
        owner.delete(f"v1/pastes/{paste}").expect(204)
    else:
        expire(site, paste)

    wait_until(lambda: site.get(f"raw/{paste}").status == 404)
    assert statuses(ann, paste, comment) == [404] * 6

    for table in ("threads", "comments", "votes", "comment_reports", "posts"):
        wait_until(lambda: not count(site, f"{table} WHERE key = %s",
                                     f"default/{paste}"), what=table)


def test_a_slug_used_again_starts_a_new_thread(site, owner, ann):
    owner.publish("private", slug="reused")
    secret = owner.comment("reused", "secret")
    owner.comment("reused", "secret", secret)

    with closing(site.database.connect()) as connection:
        # Keeps the old thread from being reclaimed.
        connection.cursor().execute(
            "SELECT pg_advisory_lock(hashtextextended('paste.social', 0))")

        owner.delete("v1/pastes/reused").expect(204)
        owner.publish(slug="reused")
        assert texts(site, "reused") == []

        ann.comment("reused", "new")
        number = secret.split(".")[1]

        ann.get(f"v1/comments/{secret}").expect(404)
        assert "secret" not in texts(site, "reused", sort="top",
                                     cursor=f"0_{number}")
        assert "secret" not in texts(site, "reused", cursor="-1")

    settle(site)
    assert texts(site, "reused") == ["new"]


def test_each_site_has_its_own_comments(site, owner, ann):
    owner.publish(slug="twin")
    owner.post("/other/v1/pastes",
               json={"content": "x", "slug": "twin"}).expect(201)
    comment = ann.comment("twin")
    ann.post(f"v1/comments/{comment}/reports", json={"reason": "x"})

    assert walk(site, "/other/v1/pastes/twin/comments") == []
    assert flagged(site, "twin") and not flagged(site, "twin", mount="/other/")
    site.get(f"/other/v1/comments/{comment}").expect(404)
    site.admin.put(f"/other/v1/admin/comments/{comment}/takedown").expect(404)


def test_reports_are_counted_and_can_be_dismissed(site, ann, paste):
    comment = ann.comment(paste, "rude")

    for number in range(7):
        site.post(f"v1/comments/{comment}/reports",
                  json={"reason": str(number)}).expect(204)

    [report] = flagged(site, paste)
    assert report.items() >= {"id": comment, "author": ann.name, "reports": 7,
                              "text": "rude", "reasons": [*"65432"]}.items()

    site.admin.delete(f"v1/admin/comments/{comment}/reports").expect(204)
    assert (flagged(site, paste), texts(site, paste)) == ([], ["rude"])


def test_a_comment_can_be_taken_down_and_restored(site, ann, bob, paste):
    comment = ann.comment(paste, "rude")
    bob.comment(paste, "reply", comment)
    bob.post(f"v1/comments/{comment}/reports", json={"reason": "x"})
    takedown = f"v1/admin/comments/{comment}/takedown"

    bob.put(takedown).expect(403)
    bob.get("v1/admin/comments").expect(403)
    site.admin.put(takedown).expect(204)

    assert texts(ann, paste) == [None, "reply"]
    assert ann.get(f"v1/comments/{comment}").json()["taken_down"]
    assert flagged(site, paste) == []
    assert [c["text"] for c in flagged(site, paste, "taken_down")] == ["rude"]
    bob.put(f"v1/comments/{comment}/vote", json={"value": 1}).expect(410)

    site.admin.delete(takedown).expect(204)
    assert texts(site, paste) == ["rude", "reply"]


def test_a_suspended_author_s_comments_are_hidden_meanwhile(site, paste):
    member = Member(site)
    member.comment(paste, "spam")

    for suspended, shown in ((True, [None]), (False, ["spam"])):
        site.admin.patch(f"v1/admin/users/{member.name}",
                         json={"suspended": suspended}).expect(200)
        assert texts(site, paste) == shown


def test_answers_are_as_the_api_describes_them(site, owner, ann, paste):
    document = Document(site)
    ann.follow(owner)
    comment = ann.comment(paste)
    site.post(f"v1/comments/{comment}/reports", json={"reason": "x"})

    for client, route in (
            (ann, "v1/feed"), (site, "v1/users/{name}"),
            (site, "v1/users/{name}/pastes"),
            (site, "v1/users/{name}/followers"),
            (site, "v1/pastes/{id}/comments"), (ann, "v1/comments/{comment}"),
            (site.admin, "v1/admin/comments")):
        answer = client.get(route.format(name=owner.name, id=paste,
                                         comment=comment)).expect(200)

        assert answer.json().get("items") != []
        document.check_answer(f"GET {route}", answer)
