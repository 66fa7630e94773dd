"""Whatever happens to Redis, reads are answered, and answered right."""

import itertools
import random
import re
import socketserver
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from harness import free_port, wait_until
from harness.cached import (STATUS, complaints, make_links, metrics, source,
                            wait_in_redis, wait_logged)
from harness.relay import DOWN, UP, Relay

MEGABYTE = 1024 * 1024
FAILURES = 'paste_backend_failures_total{backend="redis"}'
REJECTED = 'paste_backend_rejected_total{backend="redis"}'


@pytest.fixture
def nginx(servers):
    return servers.nginx(store="cache off;", server=STATUS)


@pytest.fixture
def link(nginx):
    """A link that is in Redis."""
    links = make_links(nginx, 1)
    wait_in_redis(nginx, links)
    return links[0]


def behind(servers, port, login="", path="", **options):
    return servers.nginx(
        redis=None, server=STATUS, **options,
        store=f"cache off; redis redis://{login}127.0.0.1:{port}{path};")


def errors(nginx):
    """Complaints, but for the outages that a slow machine can cause."""
    return [line for line in complaints(nginx)
            if not re.search("timed out waiting|in time|is back", line)]


def peak_memory(nginx):
    with open(f"/proc/{nginx.workers()[0].pid}/status") as status:
        return next(int(line.split()[1]) * 1024
                    for line in status if line.startswith("VmHWM:"))


@pytest.mark.parametrize("fault, mend", [("kill", "start"),
                                         ("freeze", "thaw")])
def test_outage_fails_no_read_and_logs_two_lines(nginx, link, fault, mend):
    getattr(nginx.redis, fault)()

    assert {source(nginx, link) for _ in range(50)} == {"postgres"}
    assert metrics(nginx)[REJECTED] >= 49
    wait_until(lambda: metrics(nginx)[FAILURES] >= 2, what="another attempt")

    getattr(nginx.redis, mend)()
    wait_in_redis(nginx, [link])

    down, back = complaints(nginx)
    assert f"redis 127.0.0.1:{nginx.redis.port} is down: " in down
    assert f"redis 127.0.0.1:{nginx.redis.port} is back" in back


def test_starts_without_redis_and_finds_it(servers):
    redis = servers.redis()
    redis.stop()
    nginx = servers.nginx(redis=redis, store="cache off;")
    links = make_links(nginx, 1)

    wait_logged(nginx, "Connection refused")
    assert source(nginx, *links) == "postgres"

    redis.start()
    wait_in_redis(nginx, links)


def test_frozen_redis_is_noticed_without_traffic(nginx, link):
    nginx.redis.freeze()
    wait_logged(nginx, "timed out waiting for a reply")


def test_stalled_worker_does_not_blame_redis(nginx, link):
    worker, = nginx.workers()
    nginx.redis.call("CONFIG", "SET", "hz", 500)  # ends the pause on time
    nginx.redis.call("CLIENT", "PAUSE", 60)

    with ThreadPoolExecutor(1) as pool:
        read = pool.submit(source, nginx, link)
        time.sleep(0.03)
        worker.suspend()
        time.sleep(0.6)
        worker.resume()

    assert read.result() == "redis"
    assert complaints(nginx) == []


def test_idle_connection_closed_by_redis_is_no_outage(nginx, link):
    def pinged():
        return b"cmd=ping" in nginx.redis.call("CLIENT", "LIST")

    wait_until(pinged)
    assert nginx.redis.call("CLIENT", "KILL", "TYPE", "normal") >= 1
    wait_until(pinged)

    wait_in_redis(nginx, [link])
    assert errors(nginx) == []


@pytest.mark.parametrize("fault", ["kill", "freeze", "thaw"])
def test_redis_holds_up_no_reload(nginx, link, fault):
    old, = nginx.workers()
    getattr(nginx.redis, fault)()

    with ThreadPoolExecutor(4) as pool:
        reads = [pool.submit(source, nginx, link) for _ in range(8)]
        nginx.reload()

    assert all(read.result() for read in reads)
    wait_until(lambda: not old.is_running(), what="the old worker to exit")
    nginx.quit()


def test_damaged_values_are_misses(nginx, link):
    other, = make_links(nginx, 1)
    wait_in_redis(nginx, [other])
    key, = nginx.redis.call("KEYS", f"*{link['id']}")
    other_key, = nginx.redis.call("KEYS", f"*{other['id']}")
    good = nginx.redis.call("GET", key)
    noise = random.Random(1)

    for value in (*(good[:n] for n in range(len(good))),
                  *(noise.randbytes(n) for n in range(1, 300, 7)),
                  nginx.redis.call("GET", other_key)):
        nginx.redis.call("SET", key, value)
        assert source(nginx, link) == "postgres"
        wait_in_redis(nginx, [link])

    nginx.redis.call("DEL", key)
    nginx.redis.call("LPUSH", key, "x")
    assert source(nginx, link) == "postgres"

    wait_in_redis(nginx, [link])
    assert errors(nginx) == []


def test_oversized_value_is_a_miss_and_is_not_held(nginx, link):
    key, = nginx.redis.call("KEYS", "*")
    before = peak_memory(nginx)

    for size in (MEGABYTE, MEGABYTE + 1, MEGABYTE + 20_000, 32 * MEGABYTE):
        nginx.redis.call("SETRANGE", key, size - 1, "x")
        nginx.redis.call("SETRANGE", key, 0, "\r\n" * 50)
        assert source(nginx, link) == "postgres"
        wait_in_redis(nginx, [link])

    assert peak_memory(nginx) - before < 24 * MEGABYTE
    assert errors(nginx) == []


def test_full_redis_still_answers_and_warns_once(nginx, link):
    nginx.redis.call("CONFIG", "SET", "maxmemory", 1)

    for new in make_links(nginx, 10):
        assert source(nginx, new) == "postgres"

    wait_in_redis(nginx, [link])
    warning, = errors(nginx)
    assert "OOM command not allowed" in warning
    assert "is down" not in warning


@pytest.mark.parametrize("direction", [UP, DOWN])
def test_connection_cut_at_every_byte(servers, direction):
    """Of a hit, a miss and its fill; and then of the login."""
    lanes = 6
    redis = servers.redis("user app on >secret ~* +@all")
    database = servers.database()

    def sweep(first, relay, nginx):
        kept, lost = make_links(nginx, 2)
        wait_in_redis(nginx, [kept, lost])
        key, = redis.call("KEYS", f"*{lost['id']}")

        def read():
            redis.call("DEL", key)
            source(nginx, kept)
            source(nginx, lost)

        def cuts(exchange):
            for n in itertools.count(first, lanes):
                relay.cut(direction, n)
                exchange()
                wait_in_redis(nginx, [kept])

                if not relay.mend():
                    return n

                wait_in_redis(nginx, [kept, lost])

        return cuts(read), cuts(relay.drop)

    relays = [servers.enter_context(Relay(redis.port)) for _ in range(lanes)]
    instances = [behind(servers, relay.port, "app:secret@", database=database)
                 for relay in relays]

    with ThreadPoolExecutor(lanes) as pool:
        reached = list(pool.map(sweep, range(lanes), relays, instances))

    assert min(map(min, reached)) > 50


class Babbler(socketserver.BaseRequestHandler):
    """Passes for Redis until it is asked for a value."""

    def handle(self):
        with suppress(OSError):
            while request := self.request.recv(65536):
                if b"MGET" in request:
                    self.server.asked.set()

                    for piece in self.server.babble():
                        self.request.sendall(piece)
                else:
                    self.request.sendall(b"+PONG\r\n" * request.count(b"*"))


def endless(start, piece):
    return lambda: itertools.chain([start], itertools.repeat(piece * 20_000))


def trickle():
    yield b"*1\r\n$100000\r\n"

    while True:
        time.sleep(0.02)
        yield b"x"


BABBLE = {
    "another protocol": lambda: [b"HTTP/1.1 400 Bad Request\r\n\r\n"],
    "wrong type": lambda: [b":1\r\n"],
    "too few elements": lambda: [b"*0\r\n"],
    "too many replies": lambda: [b"*1\r\n$-1\r\n" * 1000],
    "negative length": lambda: [b"*1\r\n$-7\r\n"],
    "newer protocol": lambda: [b"*1\r\n#t\r\n"],
    "huge array": endless(b"*2147483647\r\n", b":1\r\n"),
    "huge string": endless(b"*1\r\n$9223372036854775000\r\n", b"x"),
    "endless line": endless(b"+", b"x"),
    "endless nesting": endless(b"", b"*1\r\n"),
    "trickle": trickle,
}


@pytest.mark.parametrize("kind", BABBLE)
def test_server_that_is_not_redis(servers, kind):
    server = servers.enter_context(socketserver.ThreadingTCPServer(
        ("127.0.0.1", free_port()), Babbler))
    server.babble, server.asked = BABBLE[kind], threading.Event()
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    servers.callback(server.shutdown)

    nginx = behind(servers, server.server_address[1])
    link, = make_links(nginx, 1)
    before = peak_memory(nginx)

    wait_until(lambda: source(nginx, link) == "postgres"
               and server.asked.is_set())
    assert peak_memory(nginx) - before < 24 * MEGABYTE
