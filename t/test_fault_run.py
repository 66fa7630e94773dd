"""Two nginx under mixed load while everything fails, judged by a checker.

FAULT_SECONDS makes the run longer, and FAULT_SEED makes it another.  The seed
fixes the faults and the clients' choices, but not how they interleave.
"""

import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.faults import (NginxTrouble, PostgresTrouble, RedisTrouble,
                            S3Trouble)
from harness.history import CUT, Change, History, Item, Read, Restore, Span
from harness.minio import MINIO, Minio
from harness.probes import REVOCATION_BOUND
from harness.workload import Workload

SEED = os.environ.get("FAULT_SEED", "1")
SECONDS = float(os.environ.get("FAULT_SECONDS", 0))
CLIENTS = 6


@pytest.mark.skipif(not MINIO, reason="minio is not on the PATH")
def test_the_promises_hold_while_everything_fails(servers):
    postgres, bucket = servers.postgres(), servers.add(Minio()).bucket()
    first = servers.nginx(postgres.database(), workers=2, log_level="error",
                          **bucket.options("sweep 1s; cache 128k;"))
    nodes = [first, servers.beside(first,
                                   **bucket.options("sweep 1s; cache off;"))]

    history = History()
    workload = Workload([node.admin for node in nodes], history)
    troublemakers = [
        RedisTrouble(first.redis), S3Trouble(bucket),
        PostgresTrouble(postgres, nodes, history), *map(NginxTrouble, nodes)]
    stop = threading.Event()

    with ThreadPoolExecutor(CLIENTS + len(troublemakers)) as pool:
        clients = [pool.submit(workload.run, n % 2,
                               random.Random(f"{SEED} client {n}"), stop)
                   for n in range(CLIENTS)]
        troubles = [pool.submit(maker.run, random.Random(f"{SEED} fault {n}"),
                                time.time() + SECONDS)
                    for n, maker in enumerate(troublemakers)]

        try:
            for trouble in troubles:
                trouble.result()

            time.sleep(REVOCATION_BOUND)
        finally:
            stop.set()

    for client in clients:
        client.result()

    workload.audit()
    print(f"{len(history.items)} items, {workload.statuses}, "
          f"{workload.sources}\n{history.outages}\n{history.restores}")

    assert not list(history.violations())[:5]
    assert {200, 201, 204, 302, 404, 503} <= set(workload.statuses)
    assert {"memory", "redis", "postgres"} <= set(workload.sources)


def change(at, value, node=0, certain=True):
    return Change(Span(at, at + 0.1), node, value, certain)


def read(at, value, node=1, status=None):
    return Read(Span(at, at + 0.1), node, status or (200 if value else 404),
                value)


MADE, DELETED, EDITED = change(0, "a"), change(10, None), change(10, "b")
OUTAGE = {"outages": [Span(11, 20)]}
RESTORE = {"restores": [Restore(Span(4, 5), stopped=20, told=21)]}
STALE = "served after its revocation"


@pytest.mark.parametrize("verdict, changes, seen, setting", [
    (None, [MADE], read(1, "a"), {}),
    (None, [MADE], read(1, None, status=503), {}),
    (None, [MADE], Read(Span(1, 2), 1, CUT), {}),
    ("unexpected status", [MADE], read(1, None, status=500), {}),
    ("never written", [MADE], read(1, "z"), {}),
    ("never written", [MADE, EDITED], read(9, "b"), {}),

    ("lost", [MADE], read(1, None), {}),
    ("lost", [MADE], read(15, None), OUTAGE),
    ("lost", [MADE, DELETED], read(9, None), {}),
    (None, [MADE, change(10, None, certain=False)], read(11, None), {}),

    (None, [MADE, DELETED], read(12, "a"), {}),
    (STALE, [MADE, DELETED], read(12.2, "a"), {}),
    (STALE, [MADE, EDITED], read(12.2, "a"), {}),
    (STALE, [MADE, DELETED], read(10.2, "a", node=0), {}),
    (None, [MADE, change(10, None, certain=False)], read(99, "a"), {}),

    (None, [MADE, DELETED], read(21, "a"), OUTAGE),
    (STALE, [MADE, DELETED], read(23, "a"), OUTAGE),
    (STALE, [MADE, DELETED], read(15, "a", node=0), OUTAGE),
    (STALE, [MADE, change(5, None)], read(15, "a"), OUTAGE),

    (None, [MADE, DELETED], read(30, "a"), RESTORE),
    (None, [change(10, "a")], read(30, None), RESTORE),
    (None, [change(4.5, "a")], read(30, None), RESTORE),
    (None, [change(10, "a")], read(22, "a"), RESTORE),
    ("never written", [change(10, "a")], read(30, "a"), RESTORE),
    ("lost", [MADE, DELETED], read(30, None), RESTORE),
    (STALE, [MADE, change(2, None)], read(30, "a"), RESTORE),
    (STALE, [MADE, DELETED], read(15, "a"), RESTORE),
])
def test_the_checker_tells_bad_histories_from_good(verdict, changes, seen,
                                                   setting):
    item = Item("id", "paste", changes, reads=[seen])

    assert verdicts(item, **setting) == ([verdict] if verdict else [])


def verdicts(item, **setting):
    return [line.split(":")[0]
            for line in History([item], **setting).violations()]


def test_the_checker_holds_expiry_to_the_moment():
    reads = [read(4.8, "a"), read(4.8, None), read(4.95, "a"),
             read(4.95, None), read(5.01, "a"), read(5.01, None)]

    assert verdicts(Item("id", "link", [MADE], 5, reads), **OUTAGE) \
        == ["lost", "served after its expiry"]


def test_the_checker_counts_burns():
    def burnt(*changes):
        return Item("id", "burn", [MADE, *changes], reads=[read(1, "a")])

    assert not verdicts(burnt(change(1, None), change(1, None, certain=False)))
    assert verdicts(burnt(change(1, None), change(1, None))) == ["burnt twice"]
