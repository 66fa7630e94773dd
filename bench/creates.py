"""Durable creates, by a user with an API key."""

import json
from typing import Iterator

from t.harness import Nginx

from . import data
from .load import HOLE, Pgbench, Wrk
from .report import Line, Sample, speed
from .rig import Load, Rig, row

INSERT = """
    \\set id random(100000000000000, 999999999999999)
    INSERT INTO paste.items (key, owner, created_at, expires_at, token, {})
    VALUES ('default/' || :id, :owner, now(), now() + '1 year', :hash, {})"""


def new_links(nginx: Nginx, key: str) -> Wrk:
    return Wrk(nginx, "v1/links", method="POST", key=key,
               body=json.dumps({"target": data.TARGET + HOLE}))


def stored(rig: Rig, nginx: Nginx, load: Load) -> Load:
    """Makes sure that every answer stands for a new row."""
    def rows() -> int:
        return int(nginx.sql("SELECT count(*) FROM paste.items")[0][0])

    def run(seconds: int) -> Sample:
        before = rows()
        sample = rig.work(nginx, load)(seconds)
        assert rows() >= before + sample.count
        return sample

    return run


def best_inserts(rig: Rig, nginx: Nginx, columns: str, values: str,
                 **variables: object) -> Load:
    """pgbench, with the number of clients that costs PostgreSQL least."""
    assert nginx.database
    [(owner,)] = nginx.sql("SELECT max(id) FROM paste.accounts")

    return min((rig.work(nginx.database, Pgbench(
        nginx.database, INSERT.format(columns, values), clients, owner=owner,
        hash="h" * 32, **variables)) for clients in (4, 16, 64)),
        key=lambda work: work(2).cost)


@row
def create_link(rig: Rig) -> Iterator[Line]:
    nginx = rig.product()
    key = data.account(nginx)
    data.links(nginx)

    ours, theirs = rig.compare(
        stored(rig, nginx, new_links(nginx, key)),
        best_inserts(rig, nginx, "kind, target, hosts, request",
                     "'l', :target || :id, 'www.example.com', :request",
                     target=data.TARGET, request="r" * 16))

    yield speed("Create a link", ours, "`pgbench` INSERT", theirs, 2)


@row
def create_paste(rig: Rig) -> Iterator[Line]:
    nginx = rig.product(location="paste_quota off;")
    key = data.account(nginx)
    text = data.text(10_240).replace("\\", "/")  # pgbench sends bytea as text

    raw, as_json, theirs = rig.compare(
        stored(rig, nginx, Wrk(nginx, "", method="POST", key=key, body=text)),
        stored(rig, nginx, Wrk(nginx, "v1/pastes", method="POST", key=key,
                               body=json.dumps({"content": text}))),
        best_inserts(rig, nginx, "kind, size, content", "'p', 10240, :text",
                     text=text),
        seconds=min(rig.seconds, 4))

    yield speed("Create a 10 KB paste", raw, "`pgbench` INSERT", theirs, 1)
    yield speed("Create a 10 KB paste as JSON", as_json, "the same", theirs,
                0.6)
