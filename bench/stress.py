"""What holds up under large bodies, many rows, a failed Redis and long use."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median
from typing import Iterator, Sequence

from t.harness import Nginx

from . import data
from .creates import new_links
from .load import HOLE, Wrk
from .redirects import await_flush
from .report import Line, Sample, speed
from .rig import Load, Rig, row

LARGE = 10_000_000


def together(loads: Sequence[Load], seconds: int) -> list[Sample]:
    with ThreadPoolExecutor(len(loads)) as pool:
        runs = [pool.submit(load, seconds) for load in loads]

    samples = [run.result() for run in runs]
    assert not any(sample.failures for sample in samples)
    return samples


def private_megabytes(nginx: Nginx) -> float:
    """All that the worker has resident, but for files and shared zones."""
    [worker] = nginx.workers()
    memory = worker.memory_info()

    return float(memory.rss - memory.shared) / 1e6


@row
def beside_large(rig: Rig) -> Iterator[Line]:
    nginx = rig.product(location="paste_quota off;", server="""
        location /files/ { root .; dav_methods PUT; sendfile on;
                           client_max_body_size 0; }""",
                        files={"files/large": data.text(LARGE)})
    key, text = data.account(nginx), data.text(LARGE)
    redirects = Wrk(nginx, HOLE, data.links(nginx))
    large = nginx.admin.paste(text)["id"]
    locked = nginx.admin.paste("secret", password="open sesame")["id"]
    redirects(3)

    pastes = [Wrk(nginx, "a.txt", method="PUT", key=key, body=text, clients=1),
              Wrk(nginx, f"raw/{large}", clients=2),
              Wrk(nginx, f"raw/{locked}", clients=1,
                  headers={"X-Password": "open sesame"})]
    files = [Wrk(nginx, "files/new", method="PUT", body=text, clients=1),
             Wrk(nginx, "files/large", clients=2)]

    rounds = [[together([redirects, *others], rig.seconds)[0].p99 or 0
               for others in (pastes, files)] for _ in range(rig.runs)]
    ours, theirs = (median(p99s[n] for p99s in rounds) for n in (0, 1))

    yield Line("Redirects beside 10 MB uploads, reads and password checks",
               f"p99 {ours:.1f} ms",
               f"beside static files: p99 {theirs:.1f} ms",
               f"{ours / theirs:.2f}× the p99", "at most 3×",
               ours <= 3 * theirs)


@row
def slow_readers(rig: Rig) -> Iterator[Line]:
    nginx = rig.product()
    ids = [nginx.admin.put("a.txt", data.text(LARGE, n)).expect(200).text
           .split("/")[-1].strip() for n in range(100)]
    peak = 0.0

    with ExitStack() as stack:
        clients = [stack.enter_context(nginx.connect()) for _ in ids]

        for client, id in zip(clients, ids):
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
            client.sendall(f"GET /raw/{id} HTTP/1.0\r\n\r\n".encode())

        for _ in range(100):
            assert all(client.recv(65536) for client in clients)
            peak = max(peak, private_megabytes(nginx))
            time.sleep(0.05)

    yield Line("100 slow readers of different 10 MB pastes",
               f"{peak:.0f} MB private to the worker", target="under 150 MB",
               met=peak < 150)


@row
def ten_million(rig: Rig) -> Iterator[Line]:
    reads, creates = [], []

    for count in 10_000_000, 1_000_000:
        nginx = rig.product(redis=False, store="cache off;",
                            location="paste_visits off;")
        data.add_links(nginx, 1, count)
        ids = [data.id_of(n) for n in range(1, count, count // 1_000_000)]
        reads.append(rig.work(nginx, Wrk(nginx, HOLE, ids, uniform=True)))
        creates.append(rig.work(nginx, new_links(nginx, data.account(nginx))))

    for name, works in ("Cold read", reads), ("Create", creates):
        many, few = rig.compare(*works, seconds=min(rig.seconds, 5))
        line = speed(f"{name} among 10 million links", many, "among 1 million",
                     few)
        line.result = f"{many.cost / few.cost:.2f}× the cost"
        line.target, line.met = "at most 1.3×", many.cost <= 1.3 * few.cost
        yield line


@row
def redis_down(rig: Rig) -> Iterator[Line]:
    for fault in "stopped", "frozen":
        nginx = rig.product(store="cache off;")
        assert nginx.redis
        load = Wrk(nginx, HOLE, data.links(nginx), clients=32)
        load(2)

        with ThreadPoolExecutor(1) as pool:
            throughout = pool.submit(load, 7)
            time.sleep(1)
            (nginx.redis.kill if fault == "stopped" else nginx.redis.freeze)()
            time.sleep(1)
            after = load(5)

        failures = throughout.result().failures + after.failures
        assert after.p99

        yield Line(f"Redirects with Redis {fault}",
                   f"{failures} failed; from 1 s on, p99 {after.p99:.1f} ms",
                   target="none, and under 50 ms",
                   met=not failures and after.p99 < 50)


@row
def long_use(rig: Rig) -> Iterator[Line]:
    nginx = rig.product(store="cache 4m;", location="paste_quota off;")
    key, links = data.account(nginx), data.links(nginx)
    pastes = list(data.pastes(nginx))
    loads = [Wrk(nginx, HOLE, links, clients=48),
             Wrk(nginx, "raw/" + HOLE, pastes, clients=8),
             Wrk(nginx, HOLE, pastes, clients=2),
             Wrk(nginx, "v1/pastes/" + HOLE, pastes, clients=2),
             Wrk(nginx, "v1/links?limit=5", key=key, clients=1),
             Wrk(nginx, "v1/links", method="POST", key=key, clients=2,
                 body=json.dumps({"target": data.TARGET + HOLE}))]

    def size_after(requests: int) -> float:
        """Between flushes, a worker's visit counts come and go."""
        while requests > 0:
            requests -= sum(sample.count for sample in together(loads, 5))

        await_flush(nginx)
        await_flush(nginx)
        return private_megabytes(nginx)

    # The heap takes a few million requests to reach its high-water mark.
    first, last = size_after(5_000_000), size_after(5_000_000)

    yield Line("Ten million mixed requests",
               f"{last:.1f} MB private to the worker",
               f"after five million: {first:.1f} MB", target="flat",
               met=last < first + 0.5)
