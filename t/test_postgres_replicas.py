"""postgres_replica takes reads, and its lag never shows."""

import pytest

from harness import Database, wait_until
from harness.cached import STATUS, metrics
from harness.standby import catch_up, pause


@pytest.fixture(scope="module")
def pair(module_servers):
    first = module_servers.postgres()
    return first, module_servers.postgres(primary=first)


@pytest.fixture
def primary(pair):
    """Mends what the last test did to the pair."""
    for cluster in pair:
        cluster.thaw()

        if not cluster.running:
            cluster.start()

    pair[1].admin.sql("SELECT pg_wal_replay_resume()")
    return pair[0].database()


@pytest.fixture
def standby(pair, primary):
    return Database(pair[1], primary.name)


@pytest.fixture
def reader(servers, primary, standby):
    """An nginx with a replica, which has the link "old"."""
    nginx = servers.nginx(
        primary, None, server=STATUS,
        store=f'postgres_replica "{standby.conninfo}"; cache off;')
    nginx.admin.shorten("https://example.com/old", slug="old")
    catch_up(standby, primary)
    return nginx


def test_a_replica_takes_reads(reader, primary, standby):
    pause(standby)

    # Behind nginx's back, so that only the replica has the old target.
    primary.sql("UPDATE paste.items SET target = 'https://example.com/new'")

    wait_until(lambda: reader.get("old").headers["Location"].endswith("/old"))


def test_a_lagging_replica_hides_nothing_new(reader, standby):
    pause(standby)

    reader.get(reader.shorten("https://example.com/new")["id"]).expect(302)


def test_a_lagging_replica_revives_nothing(servers, reader, standby):
    reader.admin.shorten("https://example.com/a", slug="edited")
    burning = reader.paste("once", burn=True)
    catch_up(standby, reader.database)
    pause(standby)

    reader.admin.delete("v1/links/old").expect(204)
    reader.admin.patch("v1/links/edited",
                       json={"target": "https://example.com/b"}).expect(200)
    reader.post("raw/" + burning["id"]).expect(200)

    for nginx in (reader, servers.beside(reader)):
        nginx.get("old").expect(404)
        assert nginx.get("edited").headers["Location"].endswith("/b")
        nginx.post("raw/" + burning["id"]).expect(404)
        nginx.get("raw/" + burning["id"]).expect(404)


@pytest.mark.parametrize("fault", ["stop", "freeze"])
def test_a_failed_replica_fails_no_read(reader, standby, fault):
    reader.get("old").expect(302)
    getattr(standby.cluster, fault)()

    wait_until(lambda: reader.get("old").expect(302)
               and " is down" in reader.log())
    reader.get("old").expect(302)

    assert f"postgres replica 127.0.0.1:{standby.cluster.port}" in reader.log()
    assert metrics(reader)['paste_backend_up{backend="replicas"}'] == 0
    assert metrics(reader)['paste_backend_up{backend="postgres"}'] == 1


def test_a_replica_never_says_missing(reader, primary):
    primary.cluster.stop()

    reader.get("missing0").expect(503)


def test_a_row_that_a_replica_may_not_serve_is_forgotten(
        reader, primary, standby):
    guarded = reader.paste("text", password="secret")
    catch_up(standby, primary)
    reader.reload(location="add_header X-Id $paste_kind$paste_id always;")
    primary.cluster.stop()

    answer = reader.get("raw/" + guarded["id"]).expect(503)

    assert "X-Id" not in answer.headers
