"""Several hosts, standbys and replicas."""

import socket

import pytest

from harness import Database, wait_until


@pytest.fixture
def primary(servers):
    return servers.postgres().database()


@pytest.fixture
def standby(servers, primary):
    return Database(servers.postgres(primary=primary.cluster), primary.name)


def start(servers, database, *ports, extra=""):
    return servers.nginx(None, None, store=f"""
        postgres "{database.conninfo} {extra}
                  host={",".join("127.0.0.1" for _ in ports)}
                  port={",".join(map(str, ports))}";
        cache off;
    """)


def catch_up(standby, primary):
    position = primary.value("SELECT pg_current_wal_lsn()")
    wait_until(lambda: standby.value(
        "SELECT pg_last_wal_replay_lsn() >= %s", position))


def create_eventually(nginx):
    def attempt():
        answer = nginx.post("v1/pastes", json={"content": "after"})
        assert answer.status in (201, 503)
        return answer.status == 201

    wait_until(attempt)


def pastes(database):
    return database.value("SELECT count(*) FROM paste.items WHERE kind = 'p'")


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_promoted_standby_takes_over(servers, primary, standby, fault):
    nginx = start(servers, primary, standby.cluster.port, primary.cluster.port,
                  extra="connect_timeout=1")
    link = nginx.shorten("https://example.com/")
    catch_up(standby, primary)

    getattr(primary.cluster, fault)()

    # A standby may lag, so it is not asked.
    nginx.get("missing0").expect(503)

    standby.cluster.admin.sql("SELECT pg_promote()")
    create_eventually(nginx)

    assert pastes(standby) == 1
    wait_until(lambda: nginx.get(link["id"]).status == 302)


def test_a_primary_made_read_only_is_left(servers, primary, standby):
    nginx = start(servers, primary, primary.cluster.port, standby.cluster.port)
    nginx.paste("before")
    catch_up(standby, primary)

    standby.cluster.admin.sql("SELECT pg_promote()")
    primary.cluster.admin.sql(
        "ALTER SYSTEM SET default_transaction_read_only = on")
    primary.cluster.admin.sql("SELECT pg_reload_conf()")
    wait_until(lambda: primary.value("SHOW transaction_read_only") == "on")

    nginx.paste("after")

    assert (pastes(primary), pastes(standby)) == (1, 2)


def test_a_silent_host_is_passed_over(servers, primary):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        nginx = start(servers, primary, silent.getsockname()[1],
                      primary.cluster.port, extra="connect_timeout=1")
        nginx.paste("text")

    assert " is down" not in nginx.log()


@pytest.fixture
def reader(servers, primary, standby):
    """An nginx with a replica, which has the link "old"."""
    nginx = servers.nginx(
        primary, None,
        store=f'postgres_replica "{standby.conninfo}"; cache off;')
    nginx.admin.shorten("https://example.com/old", slug="old")
    catch_up(standby, primary)
    return nginx


def pause(standby):
    standby.cluster.admin.sql("SELECT pg_wal_replay_pause()")
    wait_until(lambda: standby.value(
        "SELECT pg_get_wal_replay_pause_state()") == "paused")


def test_a_replica_takes_reads(reader, primary, standby):
    pause(standby)

    # Behind nginx's back, so that only the replica has the old target.
    primary.sql("UPDATE paste.items SET target = 'https://example.com/new'")

    assert reader.get("old").headers["Location"] == "https://example.com/old"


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


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_failed_replica_fails_no_read(reader, standby, fault):
    reader.get("old").expect(302)
    getattr(standby.cluster, fault)()

    wait_until(lambda: reader.get("old").expect(302)
               and " is down" in reader.log())
    reader.get("old").expect(302)


def test_a_replica_never_says_missing(reader, primary):
    primary.cluster.kill()

    reader.get("missing0").expect(503)
