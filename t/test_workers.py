"""Clients that leave, reloads, workers that die, and more load than fits."""

import itertools
import json
import os
import random
import socket
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from harness import ADMIN_KEY, wait_until
from harness.probes import (at_once, blocked_queries, expect_unavailable,
                            items_locked, served_from, wait_state)

TARGET = "https://example.com/workers"


def request(method, path, body=b""):
    return (f"{method} /{path} HTTP/1.1\r\nHost: a\r\n"
            f"Authorization: Bearer {ADMIN_KEY}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n").encode() + body


def create(**fields):
    return request("POST", "v1/links",
                   json.dumps({"target": TARGET, **fields}).encode())


def send(nginx, data):
    connection = nginx.connect()
    connection.sendall(data)
    return connection


def leave(connection, reset):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER,
                          struct.pack("ii", reset, 0))
    connection.close()


def clients_of(nginx):
    return [c for worker in nginx.workers() for c in worker.connections()
            if c.raddr and c.laddr.port == nginx.port]


@contextmanager
def load(threads, action):
    """Repeats action(number) meanwhile; gives a wait for more to be done."""
    stop, numbers, done = threading.Event(), itertools.count(), []

    def repeat():
        while not stop.is_set():
            done.append(action(next(numbers)))

    def progress(more):
        goal = len(done) + more
        wait_until(lambda: len(done) >= goal or any(r.done() for r in runs))

    with ThreadPoolExecutor(threads) as pool:
        runs = [pool.submit(repeat) for _ in range(threads)]

        try:
            yield progress
        finally:
            stop.set()

    for run in runs:
        run.result()


def life_of_a_link(nginx, number):
    id = nginx.shorten(f"{TARGET}/{number}", reuse=False)["id"]

    for _ in range(2):
        assert nginx.get(id).headers["Location"] == f"{TARGET}/{number}"

    nginx.admin.delete(f"v1/links/{id}").expect(204)
    nginx.get(id).expect(404)


@pytest.mark.parametrize("reset", [False, True], ids=["close", "reset"])
def test_clients_leave_while_the_stores_keep_them_waiting(servers, reset):
    nginx = servers.nginx(store="cache off;")
    id = nginx.shorten(TARGET)["id"]
    waits = [request("GET", id), request("GET", "raw/missing"),
             request("GET", "v1/links"), request("DELETE", "v1/links/missing"),
             create(reuse=False), create(password="secret"),
             request("PUT", "", b"x" * 300000)]

    with ThreadPoolExecutor(1) as pool:
        with items_locked(nginx.database):
            nginx.redis.freeze()
            leaving = [send(nginx, data) for data in waits * 3]
            wait_until(lambda: blocked_queries(nginx.database))

            for connection in leaving:
                leave(connection, reset)

            wait_until(lambda: not clients_of(nginx))
            assert "client prematurely closed connection" in nginx.log()
            staying = pool.submit(nginx.get, id)

        assert staying.result().status in (302, 503)

    nginx.redis.thaw()
    served_from(nginx, id, "redis")
    life_of_a_link(nginx, 0)
    nginx.quit()


def test_clients_leave_at_any_moment_and_harm_no_other(servers):
    nginx = servers.nginx(store="cache off;")
    large = nginx.paste(random.Random(1).randbytes(2000000))["id"]
    id = nginx.shorten(TARGET)["id"]
    whole = [request("GET", id), request("GET", f"raw/{large}"),
             request("GET", f"v1/pastes/{large}"), create(reuse=False),
             request("GET", id) * 5, request("DELETE", "v1/links/missing")]
    draw = random.Random(1)

    with load(2, lambda number: life_of_a_link(nginx, number)):
        for _ in range(200):
            data = draw.choice(whole)
            connection = send(nginx, data)

            if draw.random() < 0.3:
                connection.recv(1)

            leave(connection, draw.random() < 0.5)

        data = create(slug="cut-off")

        for length in range(1, len(data), 3):
            leave(send(nginx, data[:length]), length % 2)

    wait_until(lambda: not clients_of(nginx))
    nginx.get("cut-off").expect(404)
    nginx.quit()


def test_reloads_under_load_fail_no_request(servers):
    nginx = servers.nginx(workers=2)

    with load(4, lambda number: life_of_a_link(nginx, number)) as progress:
        for _ in range(4):
            progress(10)
            nginx.reload()

        progress(10)

    wait_until(lambda: len(nginx.processes()) == 3, what="old workers to exit")


def test_a_reload_lets_waiting_requests_finish(servers):
    nginx = servers.nginx(redis=None)

    def create_across_a_reload():
        with ThreadPoolExecutor(1) as pool:
            with items_locked(nginx.database):
                answer = pool.submit(nginx.post, "v1/pastes",
                                     json={"content": "text"})
                wait_until(lambda: blocked_queries(nginx.database))
                nginx.reload(wait=False)

            return answer.result().status != 503 and answer.result()

    paste = wait_until(create_across_a_reload).expect(201).json()

    assert nginx.get(paste["raw_url"]).text == "text"


def test_a_reload_lets_a_fast_upload_finish(servers):
    nginx = servers.nginx(redis=None, workers=1)
    data = request("PUT", "", b"x" * 8000000)
    old, = nginx.workers()

    with send(nginx, data[:1000]) as connection:
        nginx.get("missing0").expect(404)
        nginx.reload()
        wait_until(lambda: "shutting down" in " ".join(old.cmdline()))
        connection.sendall(data[1000:])

        assert connection.recv(12)[9:] in (b"200", b"201")


def test_a_worker_dies_with_the_zones_lock(servers):
    nginx = servers.nginx(redis=None, workers=2)
    nginx.allow("exited on signal 9|was locked by")
    wait_until(lambda: len(nginx.workers()) == 2)
    id = nginx.shorten(TARGET)["id"]
    served_from(nginx, id, "memory")

    # The lock is held for microseconds, too few to aim at.  It is the zone's
    # first word, and holds a process id: so we take it in the victim's name.
    victim = nginx.workers()[0]
    zone = max((area for area in victim.memory_maps(grouped=False)
                if "s" in area.perms), key=lambda area: area.size)
    address = int(zone.addr.split("-")[0], 16)
    nginx.freeze()
    wait_until(lambda: all(process.status() == psutil.STATUS_STOPPED
                           for process in nginx.processes()))

    with open(f"/proc/{victim.pid}/mem", "r+b", buffering=0) as memory:
        holder, = struct.unpack("L", os.pread(memory.fileno(), 8, address))

        if holder:
            victim = psutil.Process(holder)
        else:
            os.pwrite(memory.fileno(), struct.pack("L", victim.pid), address)

    victim.kill()
    nginx.thaw()

    wait_until(lambda: "was locked by" in nginx.log())
    served_from(nginx, id, "memory")
    served_from(nginx, nginx.shorten(TARGET + "/after")["id"], "memory")
    life_of_a_link(nginx, 0)


def test_overload_is_shed_while_cached_reads_go_on(servers):
    nginx = servers.nginx(redis=None,
                          server="location = /site { return 204; }")
    cached = nginx.shorten(TARGET)["id"]
    served_from(nginx, cached, "memory")

    def thousand(number):
        return nginx.post("v1/links", json=[
            {"target": f"{TARGET}/{number}/{n}"} for n in range(1000)])

    def others_are_served(number):
        assert nginx.get(cached).expect(302).headers["X-Source"] == "memory"
        nginx.get("/site").expect(204)

    with items_locked(nginx.database), load(1, others_are_served):
        answers = at_once(60, lambda number: thousand(number) if number < 24
                          else nginx.get(f"miss{number}"))

        # The database never moved, yet all were answered, on few connections.
        for answer in answers:
            expect_unavailable(answer)

        assert blocked_queries(nginx.database) <= 4

    wait_state(nginx, status="ok")
    wait_until(lambda: thousand("after").status in (200, 201))
    life_of_a_link(nginx, 0)

    # What was refused while it waited in nginx is not stored later.
    assert nginx.database.value("SELECT count(*) FROM paste.items") < 5000


def test_a_full_queue_refuses_at_once(servers):
    nginx = servers.nginx(redis=None)

    with items_locked(nginx.database):
        waiting = [send(nginx, request("GET", "v1/links")) for _ in range(600)]
        wait_until(lambda: "overloaded" in nginx.log())

    statuses = [int(connection.recv(12)[9:]) for connection in waiting]

    for connection in waiting:
        connection.close()

    assert set(statuses) == {200, 503}
    nginx.admin.get("v1/links").expect(200)
