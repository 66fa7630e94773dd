"""Posting, feeds and comments under paste_social."""

import json
from typing import Any, Iterator, Mapping
from urllib.parse import urlencode

from t.harness import Nginx, crowd
from t.harness.social import Member, count, drain

from . import data
from .load import Wrk
from .queries import beside_sql
from .report import Line, Sample, speed
from .rig import Load, Rig, row

MILLION = 1_000_000


def community(rig: Rig, accounts: int) -> Nginx:
    nginx = rig.product(location="paste_social on; paste_quota off;")
    crowd.add_accounts(nginx, accounts)
    return nginx


def page(rig: Rig, nginx: Nginx, reader: Member, work: str, path: str,
         function: str, args: Mapping[str, Any], **query: str
         ) -> Iterator[Line]:
    """Makes sure that the page is full, and measures it."""
    path += "?" + urlencode(query)
    assert len(reader.get(path).expect(200).json()["items"]) == 50

    return beside_sql(rig, nginx, work, path, reader.key, function,
                      crowd.caller(nginx, reader), {**args, **query})


@row
def posting(rig: Rig) -> Iterator[Line]:
    """One client, and the fan-out that follows from its posts."""
    nginx = community(rig, MILLION)

    def author_with(followers: int) -> Load:
        author = Member(nginx)
        crowd.add_followers(nginx, author, followers)
        post = Wrk(nginx, "v1/pastes", method="POST", key=author.key,
                   clients=1, body=json.dumps(
                       {"content": data.text(1024), "visibility": "public"}))

        def post_and_fan_out(seconds: int) -> Sample:
            sample = post(seconds)
            drain(nginx)
            assert count(nginx, "posts WHERE author = %s",
                         author.id) >= sample.count
            return sample

        return rig.work(nginx, post_and_fan_out)

    authors = author_with(MILLION), author_with(10)
    data.settle(nginx)
    many, few = rig.compare(*authors, seconds=min(rig.seconds, 4))

    yield speed("Post with a million followers", many, "with ten", few, 1)


@row
def feed(rig: Rig) -> Iterator[Line]:
    """The reader follows 1,000 accounts, with a million pastes among them."""
    nginx = community(rig, 1000)
    reader = Member(nginx)
    crowd.add_feed(nginx, reader, authors=1000, posts=MILLION)
    data.settle(nginx)

    [(past_the_horizon,)] = nginx.sql("""
        SELECT (extract(epoch FROM horizon) * 1e6)::bigint || '_0'
        FROM paste.feeds WHERE reader = %s""", reader.id)

    yield from page(rig, nginx, reader, "Feed page", "v1/feed", "get_feed", {})
    yield from page(rig, nginx, reader, "Feed page past the stored feed",
                    "v1/feed", "get_feed", {}, cursor=past_the_horizon)


@row
def comments(rig: Rig) -> Iterator[Line]:
    """Pages of a thread of a million comments."""
    nginx = community(rig, 1000)
    reader = Member(nginx)
    paste = reader.publish()
    crowd.add_thread(nginx, paste, MILLION, authors=1000)
    data.settle(nginx)

    for work, query in (
            ("Comments, from the middle",
             {"cursor": str(crowd.FIRST + MILLION // 2)}),
            ("Comments, top first", {"sort": "top"})):
        yield from page(rig, nginx, reader, work,
                        f"v1/pastes/{paste}/comments", "list_comments",
                        crowd.thread(nginx, paste), **query)
