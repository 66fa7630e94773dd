"""Gone stays gone: on every nginx, whatever Redis or a slow read holds."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from harness.probes import (REVOCATION_BOUND, at_once, blocked_queries,
                            items_locked, served_from, wait_state)

TARGET = "https://example.com/revoked"


@pytest.fixture(scope="module")
def started(module_servers):
    first = module_servers.nginx(workers=2)

    return [first, module_servers.beside(first),
            module_servers.beside(first, store="cache off;")]


@pytest.fixture
def nodes(started):
    """Three servers of one store; the last has no memory tier."""
    yield started

    for node in started:
        node.thaw()

    if not started[0].redis.running:
        started[0].redis.start()


def cached_link(nodes):
    id = nodes[0].shorten(TARGET, reuse=False)["id"]

    for node, tier in zip(nodes, ["memory", "memory", "redis"]):
        served_from(node, id, tier)

    return id


def delete(node, id):
    node.admin.delete(f"v1/links/{id}").expect(204)


def statuses(nodes, id):
    """Each read has a new connection, so that several workers are asked."""
    return {node.get(id).status for node in nodes for _ in range(4)}


def test_a_change_holds_here_at_once_and_elsewhere_in_two_seconds(nodes):
    deleted, edited, taken = (cached_link(nodes) for _ in range(3))

    def check(node):
        assert statuses([node], deleted) == {404}
        assert statuses([node], taken) == {410}
        assert node.get(edited).headers["Location"] == TARGET + "/new"

    admin = nodes[0].admin
    admin.patch(f"v1/links/{edited}",
                json={"target": TARGET + "/new"}).expect(200)
    admin.put(f"v1/admin/takedowns/{taken}", json={}).expect(200)
    delete(nodes[0], deleted)
    check(nodes[0])

    time.sleep(REVOCATION_BOUND)

    for node in nodes:
        check(node)

    served_from(nodes[1], edited, "memory")


def test_deleted_content_does_not_linger_in_redis(nodes):
    id = nodes[0].paste("compressible " * 100)["id"]
    redis = nodes[0].redis

    for encoding in ("identity", "gzip"):
        served_from(nodes[2].client(headers={"Accept-Encoding": encoding}),
                    f"raw/{id}", "redis")

    assert len(redis.call("KEYS", f"*/{id}")) == 2

    nodes[0].admin.delete(f"v1/pastes/{id}").expect(204)
    wait_until(lambda: not redis.call("KEYS", f"*/{id}"))


def test_redis_returns_with_an_old_snapshot(nodes, servers):
    redis = nodes[0].redis
    kept, before, during = (cached_link(nodes) for _ in range(3))

    redis.call("SAVE")
    delete(nodes[0], before)
    redis.kill()
    delete(nodes[0], during)
    time.sleep(REVOCATION_BOUND)
    assert statuses(nodes, during) == {404}
    redis.start()

    newcomer = servers.beside(nodes[2])
    served_from(nodes[2], kept, "redis")
    served_from(newcomer, kept, "redis")

    for id in (before, during):
        assert redis.call("KEYS", f"*/{id}")
        assert statuses([*nodes, newcomer], id) == {404}


def test_a_fill_that_began_before_the_delete_is_not_believed(nodes):
    deleter, reader, _ = nodes
    database = deleter.database

    def read_across_a_delete():
        id = deleter.shorten(TARGET, reuse=False)["id"]

        with ThreadPoolExecutor(1) as pool:
            with items_locked(database):
                read = pool.submit(reader.get, id)
                wait_until(lambda: blocked_queries(database) or read.done())
                reader.freeze()

            # The row waits in the reader's socket while it is deleted.
            try:
                wait_until(lambda: not blocked_queries(database))
                delete(deleter, id)
            finally:
                reader.thaw()

            return read.result().status == 302 and id

    id = wait_until(read_across_a_delete)

    assert statuses([deleter], id) == {404}
    time.sleep(REVOCATION_BOUND)
    assert statuses(nodes, id) == {404}


def test_a_fill_that_reaches_redis_after_the_delete_is_not_believed(nodes):
    redis = nodes[0].redis
    id = cached_link(nodes)
    [key] = redis.call("KEYS", f"*/{id}")
    value = redis.call("GET", key)

    delete(nodes[2], id)
    redis.call("SET", key, value)

    assert statuses(nodes[2:], id) == {404}


def test_deletes_amid_readers_hold_from_their_answer_on(nodes):
    node = nodes[0]

    for _ in range(15):
        id = node.shorten(TARGET, reuse=False)["id"]
        deleted = []

        def act(number):
            if number == 0:
                try:
                    delete(node, id)
                finally:
                    deleted.append(id)

            while not deleted:
                assert node.get(id).status in (302, 404)

            node.get(id).expect(404)

        at_once(4, act)


def test_an_nginx_that_stood_still_catches_up_before_it_answers(nodes):
    id = cached_link(nodes)
    nodes[1].freeze()
    delete(nodes[0], id)

    with ThreadPoolExecutor(4) as pool:
        time.sleep(REVOCATION_BOUND)
        reads = [pool.submit(nodes[1].get, id) for _ in range(4)]
        time.sleep(0.5)
        nodes[1].thaw()

        assert {read.result().status for read in reads} == {404}


def test_more_revocations_than_one_poll_returns(nodes):
    id = cached_link(nodes)
    nodes[0].sql("""SELECT paste.erase_items(ARRAY[%s]);
                    SELECT paste.revoke(array_agg('default/other' || n))
                    FROM generate_series(1, 20500) n""", f"default/{id}")

    time.sleep(REVOCATION_BOUND)
    assert statuses(nodes, id) == {404}

    for node in nodes:
        wait_state(node, status="ok")

    cached_link(nodes)


def test_blocked_reads_do_not_hold_up_the_log(servers):
    nginx = servers.nginx(redis=None)
    id = nginx.shorten(TARGET)["id"]
    served_from(nginx, id, "memory")

    with ThreadPoolExecutor(1) as pool, items_locked(nginx.database):
        pool.submit(nginx.get, "uncached")
        wait_until(lambda: blocked_queries(nginx.database))
        nginx.sql("SELECT paste.revoke(ARRAY[%s])", f"default/{id}")

        time.sleep(REVOCATION_BOUND)
        nginx.get(id).expect(503)
