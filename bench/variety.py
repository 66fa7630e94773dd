"""Inputs, protocols and sizes beside those that have targets; one run each."""

from typing import Iterator

from . import data
from .load import HOLE, H2load, Wrk
from .pastes import GZIP, static
from .redirects import counted, floor, warm
from .report import Line, speed
from .rig import LOAD_CORE, SERVER_CORE, Rig, row

BROWSER = {
    "User-Agent": "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/"
    "537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36",
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,"
    "image/avif,image/webp,*/*;q=0.8",
    "Accept-Encoding": "gzip, deflate, br, zstd",
    "Accept-Language": "en-GB,en;q=0.9,de;q=0.8",
    "Referer": "https://news.example.org/item?id=41234567",
    "Cookie": "theme=dark; consent=" + "x" * 200,
    "Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate",
    "Sec-Fetch-Site": "cross-site", "Upgrade-Insecure-Requests": "1",
}

SIZES = {"100 B": 100, "100 KB": 100_000, "1 MB": 1_000_000}


@row
def other_redirects(rig: Rig) -> Iterator[Line]:
    nginx = rig.product()
    ids = data.links(nginx)
    warm(nginx, ids, BROWSER)
    long = data.TARGET + "x" * 3900
    long_ids = [nginx.admin.shorten(f"{long}{n}")["id"] for n in range(1000)]

    for work, some, target, headers in (
            ("with a browser's headers", ids, data.TARGET, BROWSER),
            ("of one very hot link", ids[:1], data.TARGET, None),
            ("to a 4 KB target", long_ids, long, None)):
        ours, theirs = rig.compare(
            counted(rig, nginx, Wrk(nginx, HOLE, some, headers=headers)),
            floor(rig, some, target, headers), runs=1)

        yield speed(f"Redirect {work}", ours, "`return 302`", theirs)

    missing, nothing = Wrk(nginx, "x" + HOLE), rig.plain("return 404;")
    ours, theirs = rig.compare(*(
        rig.work(server, load.refused) for server, load
        in ((nginx, missing), (nothing, Wrk(nothing, "x" + HOLE)))), runs=1)

    yield speed("An id that does not exist", ours, "`return 404`", theirs)


@row
def other_sizes(rig: Rig) -> Iterator[Line]:
    nginx = rig.product(location="paste_quota off;")
    key = data.account(nginx)

    for name, size in SIZES.items():
        texts = data.pastes(nginx, size, 50)
        ids, files = list(texts), static(rig, texts)
        loads = {
            "raw": Wrk(nginx, "raw/" + HOLE, ids),
            "raw, gzip": Wrk(nginx, "raw/" + HOLE, ids, headers=GZIP),
            "page": Wrk(nginx, HOLE, ids),
            "JSON": Wrk(nginx, "v1/pastes/" + HOLE, ids),
            "create": Wrk(nginx, "a.txt", method="PUT", key=key,
                          body=data.text(size), clients=16)}

        file, *samples = rig.compare(
            rig.work(files, Wrk(files, "raw/" + HOLE, ids)),
            *(rig.work(nginx, load) for load in loads.values()),
            seconds=1, runs=1)

        yield speed(f"{name} paste, raw", samples[0], "static file", file)

        for form, sample in list(zip(loads, samples))[1:]:
            yield Line(f"{name} paste, {form}", str(sample))


@row
def http2(rig: Rig) -> Iterator[Line]:
    nginx = rig.product(location="paste_visits off;")
    links, texts = data.links(nginx, 1000), data.pastes(nginx)
    front = rig.product(nginx.database, listen="http2",
                        location="paste_visits off;")
    plain = rig.plain(f"""
        location /raw/ {{ root html; sendfile on; }}
        location / {{ return 302 {data.TARGET}; }}""", listen="http2",
                      files={f"html/raw/{id}": texts[id] for id in texts})

    for work, paths, baseline in (
            ("Uncounted redirect", links, "`return 302`"),
            ("10 KB raw paste", [f"raw/{id}" for id in texts], "static file")):
        ours, theirs = rig.compare(
            *(rig.work(server, H2load(server, paths))
              for server in (front, plain)), seconds=2, runs=1)

        yield speed(f"{work} over HTTP/2", ours, baseline, theirs)


@row
def two_workers(rig: Rig) -> Iterator[Line]:
    """A worker on each core, so that they do meet in the shared zone."""
    masks = f"worker_cpu_affinity {1 << SERVER_CORE:b} {1 << LOAD_CORE:b};"
    uncounted = "paste_visits off;"

    for work, cache in ("hits", "cache 32m;"), ("mostly fills", "cache 1m;"):
        one = rig.product(store=cache, location=uncounted)
        ids = data.links(one)
        two = rig.product(one.database, store=cache, location=uncounted,
                          workers=2, main=masks, listen="reuseport")

        for nginx in one, two:
            warm(nginx, ids)

        ours, theirs = rig.compare(
            *(rig.work(nginx, Wrk(nginx, HOLE, ids, uniform=True))
              for nginx in (two, one)), seconds=2, runs=1)

        yield speed(f"Two workers, {work} in the memory tier", ours,
                    "one worker", theirs)
