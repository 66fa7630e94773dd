"""Reading 10 KB pastes."""

import gzip
from typing import Iterator

from t.harness import Nginx

from . import data
from .load import HOLE, Wrk
from .redirects import lua
from .report import Line, speed
from .rig import Rig, row

GZIP = {"Accept-Encoding": "gzip"}


def static(rig: Rig, texts: dict[str, str], settings: str = "") -> Nginx:
    return rig.plain(f"root html; sendfile on; {settings}",
                     "default_type text/plain;",
                     files={f"html/raw/{id}": texts[id] for id in texts})


@row
def paste_memory(rig: Rig) -> Iterator[Line]:
    nginx = rig.product()
    texts = data.pastes(nginx)
    ids, files = list(texts), static(rig, texts)

    raw, theirs, page = rig.compare(
        rig.work(nginx, Wrk(nginx, "raw/" + HOLE, ids)),
        rig.work(files, Wrk(files, "raw/" + HOLE, ids)),
        rig.work(nginx, Wrk(nginx, HOLE, ids)))
    data.expect_source(nginx, "raw/" + ids[99], "memory")
    assert nginx.get("raw/" + ids[99]).text == texts[ids[99]]
    assert "<html" in nginx.get(ids[99]).expect(200).text

    yield speed("10 KB raw paste from memory", raw, "static file", theirs, 1)
    yield speed("Page of a 10 KB paste", page, "its raw form", raw, 0.5)


@row
def paste_redis(rig: Rig) -> Iterator[Line]:
    nginx = rig.product(store="cache off;")
    texts = data.pastes(nginx)
    ids, redis = list(texts), rig.redis()
    rival = lua(rig, redis, texts, "local text = redis:get(ngx.var.uri)",
                "ngx.header.content_length = #text; ngx.print(text)")

    ours, theirs = rig.compare(
        rig.work(nginx, Wrk(nginx, "raw/" + HOLE, ids)),
        rig.work(rival, Wrk(rival, HOLE, ids), redis))
    data.expect_source(nginx, "raw/" + ids[99], "redis")
    assert nginx.get("raw/" + ids[99]).text == rival.get(ids[99]).text

    yield speed("10 KB raw paste from Redis", ours, "nginx + Lua + Redis",
                theirs, 2)


@row
def paste_gzip(rig: Rig) -> Iterator[Line]:
    nginx = rig.product()
    texts = data.pastes(nginx)
    ids = list(texts)
    files = static(rig, texts, "gzip on; gzip_types text/plain;")

    ours, theirs = rig.compare(*(
        rig.work(server, Wrk(server, "raw/" + HOLE, ids, headers=GZIP))
        for server in (nginx, files)))

    for server in nginx, files:
        body = server.get("raw/" + ids[99], headers=GZIP).body
        assert gzip.decompress(body).decode() == texts[ids[99]]

    yield speed("10 KB paste to a gzip client", ours, "static file, `gzip on`",
                theirs, 8)
