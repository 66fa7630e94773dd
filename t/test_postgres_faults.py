"""Connections that are cut, refused, slow or closed, and the breaker."""

import itertools
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import IncompleteRead

import pytest

from harness import wait_until
from harness.relay import DOWN, UP, Relay
from pastes import KB, noise

LARGE = noise(600 * KB)


@pytest.fixture(scope="module")
def cluster(module_servers):
    return module_servers.postgres()


@pytest.fixture
def direct(servers, cluster):
    return servers.nginx(cluster.database(), None, store="cache off;")


def waiting_for_a_lock(database):
    return database.cluster.admin.value(
        "SELECT count(*) FROM pg_stat_activity"
        " WHERE datname = %s AND wait_event_type = 'Lock'", database.name)


def hold_writes(database):
    """A connection that lets reads through, and writes when it is closed."""
    holder = database.connect()
    holder.cursor().execute("BEGIN; LOCK paste.items IN SHARE MODE")
    return closing(holder)


def create(nginx, content="text"):
    return nginx.post("v1/pastes", json={"content": content})


def test_a_restart_between_requests_fails_none(direct, cluster):
    link = direct.shorten("https://example.com/")
    direct.admin.get("v1/links").expect(200)

    cluster.restart()
    wait_until(lambda: direct.get(link["id"]).status == 302)

    create(direct).expect(201)
    direct.admin.get("v1/links").expect(200)


def test_an_idle_connection_may_be_closed_unnoticed(direct):
    create(direct).expect(201)

    assert direct.sql(
        "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
        " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        " AND query LIKE '%insert_items%'") == [(True,)]

    create(direct).expect(201)
    assert "[error]" not in direct.log()


def test_a_slow_write_fails_alone(direct):
    link = direct.shorten("https://example.com/")

    with hold_writes(direct.database), ThreadPoolExecutor() as pool:
        slow = pool.submit(create, direct)
        wait_until(lambda: direct.get(link["id"]).expect(302) and slow.done())
        slow.result().expect(503)

        # The server has given it up too.
        wait_until(lambda: not waiting_for_a_lock(direct.database))

    create(direct).expect(201)
    assert " is down" not in direct.log()


def test_a_lane_that_is_refused_fails_alone(direct, cluster):
    link = direct.shorten("https://example.com/")
    direct.get(link["id"]).expect(302)
    alter = f"ALTER DATABASE {direct.database.name} CONNECTION LIMIT "
    cluster.admin.sql(alter + "1")

    direct.admin.get("v1/links").expect(503)
    direct.get(link["id"]).expect(302)
    create(direct).expect(201)

    cluster.admin.sql(alter + "-1")
    wait_until(lambda: direct.admin.get("v1/links").status == 200)

    assert "too many connections" in direct.log()
    assert " is down" not in direct.log()


def test_a_frozen_server_opens_the_breaker(servers, direct, cluster):
    create(direct).expect(201)
    servers.callback(cluster.thaw)
    cluster.freeze()
    wait_until(lambda: " is down" in direct.log())

    create(direct, "refused").expect(503)

    cluster.thaw()
    wait_until(lambda: " is back" in direct.log())
    create(direct).expect(201)

    # It was not left in a socket for the server to find.
    assert direct.sql("SELECT count(*) FROM paste.items") == [(2,)]


def test_every_worker_recovers_unasked(servers, cluster):
    nginx = servers.nginx(cluster.database(), None, workers=2)

    def said(text):
        return {line.split()[3] for line in nginx.log().splitlines()
                if text in line}

    cluster.stop()

    try:
        with ThreadPoolExecutor(8) as pool:
            wait_until(lambda: list(pool.map(create, [nginx] * 8))
                       and len(said(" is down")) == 2)
    finally:
        cluster.start()

    wait_until(lambda: len(said(" is back")) == 2)
    assert nginx.log().count(" is down") == 2


def test_a_worker_finishes_its_write_before_it_exits(direct):
    [worker] = direct.workers()

    with ThreadPoolExecutor() as pool:
        with hold_writes(direct.database):
            pending = pool.submit(create, direct)
            wait_until(lambda: waiting_for_a_lock(direct.database))
            direct.process.send_signal(signal.SIGHUP)
            wait_until(lambda: worker not in direct.workers())

        pending.result().expect(201)

    wait_until(lambda: not worker.is_running(), timeout=10)


class Exchanges:
    """Each is true if it got its full answer, and false for a 503."""

    def __init__(self, nginx, relay, cursor):
        self.nginx = nginx
        self.relay = relay
        self.cursor = cursor
        self.link = nginx.shorten("https://example.com/a")["id"]
        self.large = None
        self.where = None
        self.was_cut = False

    def cut(self, request):
        """Makes the request, with the next cut if there is one."""
        where, self.where = self.where, None

        if where:
            self.relay.cut(*where)

        answer = request()
        self.was_cut = bool(where) and self.relay.mend()
        return answer

    def insist(self, *request, **options):
        def served():
            answer = self.nginx.request(*request, **options)
            return answer.status != 503 and answer

        return wait_until(served)

    def read(self):
        answer = self.cut(lambda: self.nginx.get(self.link))
        assert answer.status == 503 or (
            answer.headers["Location"] == "https://example.com/a"), answer
        return answer.status != 503

    def write(self):
        answer = self.cut(lambda: create(self.nginx))

        if answer.status == 503:
            return False

        key = "default/" + answer.expect(201).json()["id"]
        self.cursor.execute("SELECT FROM paste.items WHERE key = %s", [key])
        assert self.cursor.rowcount == 1
        return True

    def burn(self):
        """Whatever is cut, nobody reads it twice."""
        path = "raw/" + self.insist(
            "POST", "v1/pastes", json={"content": "once", "burn": True}
        ).expect(201).json()["id"]

        first = self.cut(lambda: self.nginx.post(path))
        second = self.insist("POST", path)

        assert (first.status, second.status) in (
            (200, 404), (503, 200), (503, 404))
        return first.status == 200

    def delete(self):
        link = self.insist("POST", "v1/links", json={
            "target": "https://example.com/", "reuse": False}).json()

        first = self.cut(lambda: self.nginx.delete(
            "v1/links/" + link["id"],
            headers={"X-Delete-Token": link["delete_token"]}))

        assert (first.status, self.insist("GET", link["id"]).status) in (
            (204, 404), (503, 302), (503, 404))
        return first.status == 204

    def upload(self):
        answer = self.cut(lambda: self.nginx.put("", LARGE))

        if answer.status == 503:
            return False

        path = answer.expect(200).text.strip()
        assert wait_until(lambda: self.whole(path)) == LARGE
        return True

    def download(self):
        self.large = self.large or self.insist("PUT", "", LARGE).text.strip()
        body = self.cut(lambda: self.whole(self.large))

        assert body in (None, LARGE)
        return bool(body)

    def whole(self, path):
        """None after a 503, or a connection that ended too soon."""
        with suppress(IncompleteRead, ConnectionResetError):
            answer = self.nginx.get(path)
            return None if answer.status == 503 else answer.expect(200).body


def lengths(stride):
    """Each cut costs a new backend, so only EVERY_BYTE=1 makes them all."""
    return itertools.count(0, 1 if os.environ.get("EVERY_BYTE") else stride)


def through_relay(servers, cluster):
    database = cluster.database()
    relay = servers.enter_context(Relay(cluster.port))
    nginx = servers.nginx(
        None, None, location="paste_visits off;",
        store=f'postgres "{database.conninfo} port={relay.port} '
              'sslmode=disable"; cache off; sweep off;')
    connection = servers.enter_context(closing(database.connect()))
    return Exchanges(nginx, relay, connection.cursor())


@pytest.mark.parametrize("direction", [UP, DOWN])
@pytest.mark.parametrize("exchange, stride", [
    (Exchanges.read, 3), (Exchanges.write, 5), (Exchanges.burn, 23),
    (Exchanges.delete, 17)])
def test_cut_at_byte_n(servers, cluster, exchange, stride, direction):
    exchanges = through_relay(servers, cluster)

    for length in lengths(stride):
        # A background query may take the cut that was meant for this one.
        for _ in range(3):
            wait_until(lambda: exchange(exchanges))
            exchanges.where = direction, length
            answered = exchange(exchanges)

            if answered != exchanges.was_cut:
                break

        if answered and not exchanges.was_cut:
            break

    assert length > 40


@pytest.mark.parametrize("exchange, direction", [
    (Exchanges.upload, UP), (Exchanges.download, DOWN)])
def test_cut_within_a_large_body(servers, cluster, exchange, direction):
    exchanges = through_relay(servers, cluster)
    refused = 0

    for length in range(1, 750 * KB, 29_989):
        wait_until(lambda: exchange(exchanges))
        exchanges.where = direction, length
        refused += not exchange(exchanges)

    assert refused > 10


@pytest.mark.parametrize("direction", [UP, DOWN])
def test_cut_while_connecting(servers, cluster, direction):
    exchanges = through_relay(servers, cluster)

    for length in lengths(41):
        exchanges.relay.drop()
        exchanges.where = direction, length
        exchanges.read()
        was_cut = exchanges.was_cut
        wait_until(exchanges.read)

        if not was_cut and length > 400:
            break
