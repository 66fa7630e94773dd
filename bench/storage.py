"""Bytes for each item, which docs/sizing.md builds on."""

import json
from typing import Iterator

from t.harness import Nginx

from . import data
from .load import HOLE, Wrk
from .redirects import await_flush, warm
from .report import Line
from .rig import Rig, row

COUNT = 100_000


def sizes(nginx: Nginx) -> list[int]:
    """Of the items, the visits, the write-ahead log, and Redis."""
    assert nginx.redis
    [stored] = nginx.sql("""SELECT pg_total_relation_size('paste.items'),
                                   pg_total_relation_size('paste.visits'),
                                   pg_current_wal_lsn() - '0/0'""")
    memory = nginx.redis.call("INFO", "memory").split(b"used_memory:")[1]

    return [*map(int, stored), int(memory.split()[0])]


def growth(nginx: Nginx, before: list[int], count: int) -> list[int]:
    return [(now - then) // count for now, then in zip(sizes(nginx), before)]


@row
def storage(rig: Rig) -> Iterator[Line]:
    nginx = rig.product(location="paste_quota off;")
    user, before = nginx.client(data.account(nginx)), sizes(nginx)

    ids = [link["id"] for first in range(0, COUNT, 1000) for link in user.post(
        "v1/links", json.dumps([{"target": f"{data.TARGET}{first + n}"}
                                for n in range(1000)])).expect(201).json()]
    _, _, log, _ = growth(nginx, before, COUNT)
    warm(nginx, ids)
    await_flush(nginx)
    items, visits, _, redis = growth(nginx, before, COUNT)

    yield Line("Size of a link with an owner and a 70-byte target",
               f"{items} B with indexes, {log} B of WAL, {redis} B in Redis; "
               f"{visits} B for a row of visits")

    before = sizes(nginx)
    ids = list(data.pastes(nginx, count=2000))
    Wrk(nginx, "raw/" + HOLE, ids, uniform=True)(2)
    items, _, log, redis = growth(nginx, before, len(ids))

    yield Line("Size of a 10 KB paste of source code",
               f"{items} B with indexes, {log} B of WAL, {redis} B in Redis")
