"""/healthz, and the error log during an outage."""

import pytest

from harness import free_port, wait_until
from harness.cached import complaints


@pytest.fixture(scope="module")
def cluster(module_servers):
    return module_servers.postgres()


@pytest.fixture
def stop_postgres(cluster):
    yield cluster.stop

    if not cluster.running:
        cluster.start()


def wait_state(nginx, code, status, postgres, redis):
    wanted = {"status": status, "postgres": postgres, "redis": redis,
              "s3": "off"}

    def reached():
        answer = nginx.get("healthz")
        assert "no-store" in answer.headers["Cache-Control"]
        assert ("Retry-After" in answer.headers) == (answer.status == 503)
        return (answer.status, answer.json()) == (code, wanted)

    wait_until(reached, what=str(wanted))


def test_each_store_is_reported(servers, cluster, stop_postgres):
    nginx = servers.nginx(cluster.database(), store="cache off;")
    wait_state(nginx, 200, "ok", "up", "up")
    assert nginx.head("healthz").expect(200).body == b""

    stop_postgres()
    wait_state(nginx, 200, "degraded", "down", "up")

    nginx.redis.kill()
    wait_state(nginx, 503, "down", "down", "down")

    cluster.start()
    wait_state(nginx, 200, "degraded", "up", "down")

    nginx.redis.start()
    wait_state(nginx, 200, "ok", "up", "up")


def test_a_cache_counts_only_for_cache_ttl(servers, cluster, stop_postgres):
    lasting = servers.nginx(cluster.database(), None)
    brief = servers.beside(lasting, store="cache_ttl 1s;")

    stop_postgres()

    wait_state(brief, 503, "down", "down", "off")
    wait_state(lasting, 200, "degraded", "down", "off")


def test_a_node_that_never_reached_postgres_is_down(servers):
    nginx = servers.nginx(
        None, None, wait=False,
        store=f'postgres "host=127.0.0.1 port={free_port()}";')

    wait_state(nginx, 503, "down", "down", "off")


def test_an_outage_does_not_flood_the_log(servers, cluster, stop_postgres):
    nginx = servers.nginx(cluster.database(), None)
    stop_postgres()
    wait_until(lambda: " is down: " in nginx.log())
    before = len(complaints(nginx))

    for number in range(100):
        nginx.get(f"missing{number}").expect(503)
        nginx.post("v1/pastes", json={"content": "text"}).expect(503)

    cluster.start()
    wait_until(lambda: " is back" in nginx.log())

    assert len(complaints(nginx)) - before <= 3
    assert f"postgres 127.0.0.1:{cluster.port} is down: " in nginx.log()


def test_a_failing_statement_does_not_flood_the_log(servers, cluster):
    nginx = servers.nginx(cluster.database(), None)
    nginx.sql("ALTER TABLE paste.items ADD CONSTRAINT never CHECK (false)")

    for _ in range(100):
        nginx.post("v1/pastes", json={"content": "text",
                                      "title": "private"}).expect(503)

    assert 1 <= len(complaints(nginx)) <= 3
    assert 'violates check constraint "never"' in nginx.log()
    assert "private" not in nginx.log()
