"""Several hosts, of which one is the primary."""

import socket

import pytest

from harness import Database, wait_until
from harness.standby import catch_up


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
    wait_until(lambda: "session is read-only" in nginx.log())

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
