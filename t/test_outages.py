"""What users see while a store is away, and after it is back."""

import random
import re
import time

import pytest

from harness import wait_until
from harness.backup import back_up, restore
from harness.disk import Disk, Unsupported
from harness.postgres import Database
from harness.probes import (REVOCATION_BOUND, expect_unavailable, served_from,
                            wait_state)

TARGET = "https://example.com/outage"


@pytest.fixture(scope="module")
def cluster(module_servers):
    return module_servers.postgres()


@pytest.fixture
def postgres(cluster):
    yield cluster

    cluster.thaw()

    if not cluster.running:
        cluster.start()

    for name, in cluster.admin.sql(
            "SELECT datname FROM pg_database WHERE datname LIKE 'paste%'"):
        Database(cluster, name).close()


def new_link(nginx):
    return nginx.shorten(TARGET, reuse=False)["id"]


def wait_writable(nginx):
    wait_until(lambda: nginx.post("v1/links", json={
        "target": TARGET, "reuse": False}).status == 201, what="a create")


def wait_for_the_breaker(nginx):
    wait_until(lambda: re.search(r"postgres \S+ is down", nginx.log()))


def small_disk(servers, server, size):
    try:
        return Disk(servers, server, size)
    except Unsupported as reason:
        pytest.skip(str(reason))


@pytest.mark.parametrize("fail, mend", [("kill", "start"), ("freeze", "thaw")])
def test_everything_works_without_redis(servers, fail, mend):
    nginx = servers.nginx(store="cache off;")
    old = new_link(nginx)
    served_from(nginx, old, "redis")

    getattr(nginx.redis, fail)()

    assert nginx.get(old).expect(302).headers["X-Source"] == "postgres"
    nginx.get(new_link(nginx)).expect(302)
    nginx.get("missing").expect(404)
    nginx.admin.delete(f"v1/links/{old}").expect(204)
    wait_state(nginx, status="degraded", redis="down")
    nginx.get("healthz").expect(200)

    getattr(nginx.redis, mend)()

    served_from(nginx, new_link(nginx), "redis")
    nginx.get(old).expect(404)


@pytest.mark.parametrize("fail, mend", [("kill", "start"), ("freeze", "thaw")])
def test_without_postgres_the_answer_is_503_and_never_404(servers, postgres,
                                                          fail, mend):
    nginx = servers.nginx(postgres.database())
    other = servers.beside(nginx, store="cache off;")
    cached, uncached = new_link(nginx), new_link(nginx)
    burn = f"raw/{nginx.paste('once', burn=True)['id']}"
    served_from(nginx, cached, "memory")
    served_from(other, cached, "redis")

    getattr(postgres, fail)()

    expect_unavailable(nginx.get(uncached))
    wait_for_the_breaker(nginx)

    for answer in (
            nginx.get(uncached), nginx.get("missing"), nginx.get("raw/none"),
            nginx.get("v1/links/missing"), nginx.get("api/long-url/missing"),
            nginx.post(burn), nginx.admin.delete(f"v1/links/{cached}"),
            nginx.post("v1/links", json={"target": TARGET, "slug": "refused"}),
            nginx.post("v1/pastes", json={"content": "text"}),
            nginx.client("0" * 40).get("v1/links")):
        expect_unavailable(answer)

    wait_state(nginx, status="degraded", postgres="down")
    served_from(nginx, cached, "memory")
    served_from(other, cached, "redis")

    getattr(postgres, mend)()

    wait_writable(nginx)
    served_from(nginx, uncached, "memory").expect(302)
    nginx.get("refused").expect(404)
    assert nginx.post(burn).expect(200).text == "once"


def test_without_postgres_caches_serve_for_cache_ttl_at_most(servers,
                                                             postgres):
    nginx = servers.nginx(postgres.database(), store="cache_ttl 1s;")
    id = new_link(nginx)
    served_from(nginx, id, "memory")

    postgres.stop()
    time.sleep(1.01)

    expect_unavailable(nginx.get(id))
    wait_state(nginx, status="down")


def test_nginx_starts_and_reloads_with_every_store_down(servers, postgres):
    database, redis = postgres.database(), servers.redis()
    postgres.stop()
    redis.stop()

    nginx = servers.nginx(database, redis, wait=False, mount="/s/",
                          server="location = /site { return 204; }")
    nginx.reload(wait=False)

    nginx.get("/site").expect(204)
    nginx.get("healthz").expect(503)
    expect_unavailable(nginx.get("anything"))

    postgres.start()
    redis.start()

    wait_state(nginx, status="ok")
    wait_writable(nginx)


def test_a_reload_keeps_the_memory_tier_through_an_outage(servers, postgres):
    nginx = servers.nginx(postgres.database(), None)
    id = new_link(nginx)
    served_from(nginx, id, "memory")

    postgres.stop()
    nginx.reload()

    assert nginx.get(id).expect(302).headers["X-Source"] == "memory"


def test_an_outage_that_ended_while_nginx_stood_still_is_no_excuse(servers,
                                                                   postgres):
    nginx = servers.nginx(postgres.database(), None)
    id = new_link(nginx)
    served_from(nginx, id, "memory")

    postgres.stop()
    wait_for_the_breaker(nginx)
    nginx.freeze()
    postgres.start()
    nginx.sql("SELECT paste.erase_items(ARRAY[%s])", f"default/{id}")
    time.sleep(REVOCATION_BOUND)
    nginx.thaw()

    def is_gone():
        status = nginx.get(id).status
        assert status in (404, 503)
        return status == 404

    wait_until(is_gone)


def test_caches_forget_what_a_restored_backup_lacks(servers, postgres):
    """One store has lost a delete, which shows; the other has to be told."""
    told, noticing = (servers.nginx(postgres.database()) for _ in "ab")
    nodes = [told, servers.beside(told), noticing, servers.beside(noticing)]
    old = {nginx.database: new_link(nginx) for nginx in (told, noticing)}

    back_up(postgres)

    new = {nginx.database: new_link(nginx) for nginx in (told, noticing)}
    noticing.admin.delete(f"v1/links/{old[noticing.database]}").expect(204)

    for node in nodes:
        served_from(node, new[node.database], "memory")

    restore(postgres)
    postgres.start()

    for node in nodes:
        wait_state(node, postgres="up")
        wait_writable(node)

    told.admin.post("v1/admin/restored").expect(204)
    told.get(new[told.database]).expect(404)
    time.sleep(REVOCATION_BOUND)

    for node in nodes:
        node.get(new[node.database]).expect(404)
        served_from(node, old[node.database], "memory").expect(302)

    # The log's numbers are used a second time, and still revoke.
    noticing.admin.delete(f"v1/links/{old[noticing.database]}").expect(204)
    noticing.get(old[noticing.database]).expect(404)


def test_a_database_that_is_made_anew_gets_its_schema_again(servers, postgres):
    nginx = servers.nginx(postgres.database())
    id = new_link(nginx)
    served_from(nginx, id, "memory")

    nginx.database.close()
    postgres.database(nginx.database.name)

    wait_writable(nginx)
    wait_until(lambda: nginx.get(id).status == 404)


def test_postgres_with_a_full_disk(servers, postgres):
    disk = small_disk(servers, postgres, "32m")
    postgres.run("mkdir", disk.path / "space")
    postgres.admin.sql(f"CREATE TABLESPACE small LOCATION '{disk.path}/space'")
    servers.callback(postgres.admin.sql, "DROP TABLESPACE small")

    postgres.database()
    postgres.admin.sql("CREATE DATABASE cramped OWNER paste TABLESPACE small")
    database = Database(postgres, "cramped")
    servers.callback(database.close)

    nginx = servers.nginx(database, None, store="cache off;")
    draw = random.Random(1)
    stored = {}

    def store(size):
        content = draw.randbytes(size)
        answer = nginx.put("", content)

        if answer.status != 503:
            stored[answer.expect(200).text.strip()] = content

        return answer

    for size in (50000, 500000):
        store(size).expect(200)

    disk.fill()

    for size in (50000, 500000):
        wait_until(lambda: store(size).status == 503)

    wait_until(lambda: store(500000).status == 503
               and "No space left on device" in nginx.log())
    nginx.get("missing").expect(404)

    for url, content in stored.items():
        assert nginx.get(url).body == content

    disk.clear()

    for size in (50000, 500000):
        store(size).expect(200)


def test_nginx_with_a_full_temporary_directory(servers):
    nginx = servers.nginx(redis=None)
    disk = small_disk(servers, nginx, "2m")
    nginx.reload(location=f"client_body_temp_path {disk.path};")
    large = random.Random(1).randbytes(1000000)
    url = nginx.put("", large).expect(200).text.strip()

    wait_until(lambda: not any("/disk/" in file.path
                               for worker in nginx.workers()
                               for file in worker.open_files()))
    disk.fill()

    expect_unavailable(nginx.put("", large))
    assert "No space left on device" in nginx.log()
    assert nginx.sql("SELECT count(*) FROM paste.items") == [(1,)]
    assert nginx.get(url).body == large
    nginx.put("", large[:100000]).expect(200)
    new_link(nginx)

    disk.clear()
    nginx.put("", large).expect(200)
