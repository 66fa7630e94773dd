"""Redirects from each tier."""

import itertools
from contextlib import closing
from typing import Iterator, Mapping, Optional, Sequence

from t.harness import Nginx, Redis, wait_until

from . import data
from .load import HOLE, Pgbench, Wrk
from .report import Line, Sample, speed
from .rig import Load, Rig, row

LUA_MODULES = """
    load_module /usr/lib/nginx/modules/ndk_http_module.so;
    load_module /usr/lib/nginx/modules/ngx_http_lua_module.so;
"""

LUA_LOCATION = """location / {{ content_by_lua_block {{
    local redis = require("nginx.redis"):new()
    assert(redis:connect("127.0.0.1", {port}))
    {commands}
    redis:set_keepalive(60000, 128)
    {answer}
}} }}"""

_marks = itertools.count()


def lua(rig: Rig, redis: Redis, values: dict[str, str], commands: str,
        answer: str) -> Nginx:
    """The usual way to answer from Redis in nginx, with pooled connections."""
    words = [word for id, text in values.items() for word in ("/" + id, text)]

    for start in range(0, len(words), 200):
        redis.call("MSET", *words[start:start + 200])

    return rig.plain(
        LUA_LOCATION.format(port=redis.port, commands=commands, answer=answer),
        main=LUA_MODULES)


def floor(rig: Rig, ids: Sequence[str], target: str = data.TARGET + "1",
          headers: Optional[Mapping[str, str]] = None) -> Load:
    nginx = rig.plain(f"location / {{ return 302 {target}; }}")

    return rig.work(nginx, Wrk(nginx, HOLE, ids, headers=headers))


def await_flush(nginx: Nginx) -> None:
    """A worker stores visits every 10 s, by key, so this link's come last."""
    assert nginx.database
    id = nginx.admin.shorten(data.TARGET, slug=f"ω{next(_marks)}")["id"]
    nginx.get(id).expect(302)

    with closing(nginx.database.connect()) as connection:
        cursor = connection.cursor()

        def stored() -> bool:
            cursor.execute("SELECT FROM paste.visits WHERE key = %s",
                           ["default/" + id])
            return bool(cursor.rowcount)

        wait_until(stored)


def counted(rig: Rig, nginx: Nginx, load: Load) -> Load:
    """Runs from just after a flush of visits until its own are stored."""
    def load_and_flush(seconds: int) -> Sample:
        sample = load(seconds)
        await_flush(nginx)
        return sample

    def run(seconds: int) -> Sample:
        await_flush(nginx)
        return rig.work(nginx, load_and_flush)(seconds)

    return run


def warm(nginx: Nginx, ids: Sequence[str],
         headers: Optional[Mapping[str, str]] = None) -> None:
    """Has all but a few of the links cached, and given a row of visits."""
    load, sent = Wrk(nginx, HOLE, ids, uniform=True, headers=headers), 0

    while sent < 5 * len(ids):
        sent += load(2).count


@row
def redirect_memory(rig: Rig) -> Iterator[Line]:
    nginx = rig.product()
    ids = data.links(nginx)
    warm(nginx, ids)

    ours, theirs = rig.compare(counted(rig, nginx, Wrk(nginx, HOLE, ids)),
                               floor(rig, ids))
    data.expect_source(nginx, ids[999], "memory")

    yield speed("Redirect from memory", ours, "`return 302`", theirs, 0.85)


@row
def redirect_redis(rig: Rig) -> Iterator[Line]:
    nginx = rig.product(store="cache off;")
    ids = data.links(nginx)
    warm(nginx, ids)

    redis = rig.redis()
    rival = lua(rig, redis, {id: data.TARGET + id for id in ids}, """
        redis:init_pipeline()
        redis:get(ngx.var.uri)
        redis:incr("visits:" .. ngx.var.uri)
        local target = redis:commit_pipeline()[1]""", "ngx.redirect(target)")

    ours, theirs = rig.compare(counted(rig, nginx, Wrk(nginx, HOLE, ids)),
                               rig.work(rival, Wrk(rival, HOLE, ids), redis))
    data.expect_source(nginx, ids[999], "redis")

    yield speed("Redirect from Redis", ours, "nginx + Lua + Redis", theirs, 3)


@row
def redirect_postgres(rig: Rig) -> Iterator[Line]:
    nginx = rig.product(redis=False, store="cache off;",
                        location="paste_visits off;")
    assert nginx.database
    ids = data.links(nginx)

    select = Pgbench(nginx.database, f"""
        \\set id {data.ID.format(f"random(1, {len(ids)})")}
        SELECT target FROM paste.items WHERE key = 'default/' || :id""",
                     clients=16)

    ours, theirs = rig.compare(
        rig.work(nginx, Wrk(nginx, HOLE, ids, uniform=True)),
        rig.work(nginx.database, select))
    data.expect_source(nginx, ids[999], "postgres")

    yield speed("Redirect from PostgreSQL", ours, "`pgbench` SELECT", theirs,
                1.8)
