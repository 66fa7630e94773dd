"""Feeds and threads against naive models, over seeded random histories.

The threshold and the stored feeds are tiny, so that authors keep crossing the
one and readers keep paging past the end of the other.
"""

import random
from contextlib import closing
from dataclasses import dataclass, field
from typing import Optional

import pytest

from harness.social import Member, count, settle, walk

FEED_LENGTH = 6


@pytest.fixture(scope="module")
def site(module_servers):
    nginx = module_servers.nginx(http="paste_social on;")
    nginx.sql("UPDATE paste.social_settings"
              " SET popular_above = 2, feed_length = %s", FEED_LENGTH)
    return nginx


@pytest.fixture(scope="module")
def fan_out(site):
    """Runs one batch, at a moment of the test's choosing."""
    with closing(site.database.connect()) as connection:
        yield lambda: connection.cursor().execute("SELECT paste.fan_out()")


def check_stored_feed(site, reader):
    [(length, horizon)] = site.sql(
        "SELECT length, horizon FROM paste.feeds WHERE reader = %s", reader.id)
    stored = site.sql("SELECT id FROM paste.feed_entries WHERE reader = %s",
                      reader.id)
    due = site.sql("""
        SELECT p.id FROM paste.follows JOIN paste.posts p USING (author)
        WHERE follower = %s AND state = 'f' AND at > %s""", reader.id, horizon)

    assert length == len(stored) <= FEED_LENGTH
    assert set(due) <= set(stored)


@pytest.mark.parametrize("seed", range(3))
def test_feeds_match_the_model(site, fan_out, seed):
    rng = random.Random(seed)
    members = [Member(site) for _ in range(5)]
    ties = {"following": set(), "friends": set()}
    pastes = []  # (id, author, visibility), oldest first

    def visible(reader, authors):
        return [paste for paste, author, visibility in reversed(pastes)
                if author in authors and (
                    visibility == "public" or visibility == "friends" and (
                        author is reader
                        or (author, reader) in ties["friends"]))]

    def expected(reader):
        return visible(reader, {author for one, author in ties["following"]
                                if one is reader})

    def publish(author):
        visibility = rng.choice(
            ["public"] * 4 + ["friends"] * 2 + ["unlisted", "private"])
        pastes.append((author.publish(visibility), author, visibility))

    for _ in range(300):
        one, other = rng.sample(members, 2)
        [action] = rng.choices(
            ["publish", "following", "friends", "delete", "fan out", "page"],
            [8, 3, 1, 2, 5, 1])

        if action == "publish":
            publish(one)

        elif action in ties:
            method = "DELETE" if (one, other) in ties[action] else "PUT"
            one.request(method, f"v1/{action}/{other.name}").expect(204)
            ties[action] ^= {(one, other)}

        elif action == "delete" and pastes:
            paste, author, _ = pastes.pop(rng.randrange(len(pastes)))
            author.delete(f"v1/pastes/{paste}").expect(204)

        elif action == "fan out":
            fan_out()

        elif action == "page":
            # What happens between two pages neither shifts nor repeats any.
            before = expected(one)
            page = one.get("v1/feed?limit=3").json()
            publish(other)
            fan_out()
            rest = one.feed(cursor=page["next"]) if page["next"] else []

            assert [post["id"] for post in page["items"]] + rest == before

        assert one.feed(limit=rng.choice([4, 9, 50])) == expected(one)

    settle(site)

    for reader in members:
        assert reader.feed(limit=1) == expected(reader)
        check_stored_feed(site, reader)

        for author in members:
            posts = walk(reader, f"v1/users/{author.name}/pastes", limit=4)
            assert [post["id"] for post in posts] == visible(reader, {author})

    for state in "fm":
        assert count(site, "posts WHERE state = %s AND author = ANY (%s)",
                     state, [member.id for member in members])


@dataclass(eq=False)
class Comment:
    id: Optional[str] = None
    author: Optional[Member] = None
    text: Optional[str] = None
    replies: list = field(default_factory=list)
    votes: dict = field(default_factory=dict)

    def rank(self, sort):
        ups, downs = (list(self.votes.values()).count(v) for v in (1, -1))

        return {"old": 0, "top": downs - ups,
                "controversial": -(100 * (ups + downs) * min(ups, downs)
                                   // max(ups, downs, 1))}[sort]

    def below(self, sort="old"):
        """Depth first, without deleted comments that hold no others."""
        found = []

        for reply in sorted(self.replies, key=lambda c: c.rank(sort)):
            further = reply.below(sort)

            if reply.text or further:
                found += [reply, *further]

        return found


@pytest.mark.parametrize("seed", range(2))
def test_threads_match_the_model(site, seed):
    rng = random.Random(seed)
    members = [Member(site) for _ in range(5)]
    paste = members[0].publish()
    thread = Comment()

    for step in range(300):
        member = rng.choice(members)
        live = [comment for comment in thread.below() if comment.text]
        [action] = rng.choices(["comment", "vote", "delete"], [3, 8, 1.5])

        if action == "comment" or not live:
            parent = rng.choice([thread] * 3 + thread.below())
            parent.replies.append(Comment(
                member.comment(paste, f"#{step}", parent.id), member,
                f"#{step}"))

        elif action == "vote":
            comment = rng.choice(live)
            comment.votes[member] = rng.choice([1, 1, -1, -1, 0])
            member.vote(comment.id, comment.votes[member])

        else:
            comment = rng.choice(live)
            comment.author.delete(f"v1/comments/{comment.id}").expect(204)
            comment.text = None

        top = rng.choice([thread, rng.choice([thread, *thread.below()])])
        sort = rng.choice(["old", "top", "controversial"])
        found = walk(member, f"v1/pastes/{paste}/comments", sort=sort,
                     limit=rng.choice([3, 7, 50]),
                     **{"parent": top.id} if top.id else {})

        assert [(c["id"], c["text"], c["score"], c["vote"]) for c in found] \
            == [(c.id, c.text, sum(c.votes.values()), c.votes.get(member, 0))
                for c in top.below(sort)]

    assert site.get(f"v1/pastes/{paste}/comments").json()["total"] \
        == sum(1 for comment in thread.below() if comment.text)
