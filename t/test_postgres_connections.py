"""How nginx reaches PostgreSQL: sockets, TLS, passwords, names, poolers."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import free_port, wait_until
from harness.hosts import Hosts
from harness.pgbouncer import PgBouncer
from harness.relay import Relay

PASSWORD = "correct-horse"

# Every create, and nothing else, calls this function.
SPY = """
    CREATE TABLE seen (name text, setting text);
    CREATE OR REPLACE FUNCTION paste.blocked_host(hosts text) RETURNS text
    LANGUAGE sql AS $$
        INSERT INTO seen SELECT name, setting FROM pg_settings;
        SELECT NULL $$;
    INSERT INTO paste.blocked_domains (domain) VALUES ('blocked.example');
"""


@pytest.fixture(scope="module")
def cluster(module_servers):
    """Has TLS for db.test, a Unix socket, and a role with a password."""
    cluster = module_servers.postgres("synchronous_commit = off")

    for name in ("server", "stranger"):
        cluster.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj",
                    "/CN=db.test", "-keyout", f"data/{name}.key",
                    "-out", f"data/{name}.crt")

    cluster.write("data/pg_hba.conf", """
        host all guarded 127.0.0.1/32 scram-sha-256
        host all all 127.0.0.1/32 trust
        local all all trust
    """)
    cluster.settings += f"""
        ssl = on
        unix_socket_directories = '{cluster.directory}'
    """
    cluster.restart()
    cluster.database().close()
    cluster.admin.sql("CREATE ROLE guarded LOGIN PASSWORD %s IN ROLE paste",
                      PASSWORD)
    return cluster


def start(servers, conninfo, **options):
    return servers.nginx(None, None, **options,
                         store=f'postgres "{conninfo}"; cache off;')


def works(nginx):
    content = os.urandom(90000)
    paste = nginx.paste(content)
    return nginx.get("raw/" + paste["id"]).body == content


def refusal(servers, conninfo, **options):
    """The log of an nginx that cannot connect."""
    nginx = start(servers, conninfo, wait=False, **options)
    wait_until(lambda: " is down: " in nginx.log())
    nginx.get("abcdefgh").expect(503)
    return nginx.log()


def sessions(database, column):
    return {value for value, in database.cluster.admin.sql(
        f"SELECT {column} FROM pg_stat_activity JOIN pg_stat_ssl USING (pid)"
        " WHERE datname = %s AND application_name = 'ngx_paste'",
        database.name)}


def test_unix_socket(servers, cluster):
    database = cluster.database()
    nginx = start(servers, f"{database.conninfo} host={cluster.directory}")

    assert works(nginx)
    assert sessions(database, "client_port") == {-1}


def test_uri_with_a_name(servers, cluster):
    assert works(start(servers, f"postgresql://paste@localhost:{cluster.port}"
                                f"/{cluster.database().name}"))


def verified(database, host, authority):
    return (f"{database.conninfo} host={host} hostaddr=127.0.0.1 "
            f"sslmode=verify-full "
            f"sslrootcert={database.cluster.data}/{authority}.crt")


def test_tls_is_verified(servers, cluster):
    database = cluster.database()

    assert works(start(servers, verified(database, "db.test", "server")))
    assert sessions(database, "ssl") == {True}


@pytest.mark.parametrize("host, authority, cause", [
    ("other.test", "server", 'does not match host name "other.test"'),
    ("db.test", "stranger", "certificate verify failed"),
])
def test_tls_refuses_an_impostor(servers, cluster, host, authority, cause):
    assert cause in refusal(servers,
                            verified(cluster.database(), host, authority))


def test_passfile_beside_the_configuration(servers, cluster):
    assert works(start(
        servers,
        f"{cluster.database().conninfo} host=localhost user=guarded "
        "passfile=pgpass",
        files={"pgpass": f"localhost:{cluster.port}:*:guarded:{PASSWORD}\n"}))


def test_a_wrong_password_is_reported_but_not_logged(servers, cluster):
    log = refusal(servers, f"{cluster.database().conninfo} user=guarded "
                           "password=hunter2")

    assert "password authentication failed" in log
    assert "hunter2" not in log


@pytest.mark.parametrize("conninfo, complaint", [
    ("hots=a password=hunter2", 'invalid connection option "hots"'),
    ("password=my hunter2", "expected keyword=value"),
    ("postgresql://a:hunter2%zz@b/c", "invalid percent-encoded token"),
    ("postgresql://a:hunter2@[::1/c", "invalid connection string"),
    ("postgresql://a:hunter2/c", "invalid port"),
    ("host=a port=65536", "invalid port"),
    ("host=a,b,c port=1,2", "differ in length"),
    ("host=a,b hostaddr=127.0.0.1", "differ in length"),
    ("host=a connect_timeout=soon", "must be a number of seconds"),
    ("service=paste", '"service" is not supported'),
])
def test_a_bad_connection_string_is_refused(servers, conninfo, complaint):
    said = servers.refusal(store=f'postgres "{conninfo}";')

    assert complaint in said
    assert "hunter2" not in said


def test_a_name_is_looked_up_again(servers, cluster, tmp_path):
    old = servers.enter_context(Relay(cluster.port, "127.0.0.2", free_port()))
    new = servers.enter_context(Relay(cluster.port, "127.0.0.3", old.port))
    hosts = Hosts(tmp_path)
    hosts.point("db.test", "127.0.0.2")
    nginx = start(
        servers, f"{cluster.database().conninfo} host=db.test port={old.port}",
        **hosts.options)

    assert works(nginx) and not new.accepted

    hosts.point("db.test", "127.0.0.3")
    old.close()

    wait_until(lambda: nginx.post("v1/pastes", json={"content": "x"}).status
               == 201)
    assert new.accepted


@pytest.mark.parametrize("pooled", [False, True])
def test_sessions_get_our_settings(servers, cluster, pooled):
    database = cluster.database()
    way_in = (servers.add(PgBouncer(cluster)).database(database) if pooled
              else database)
    nginx = start(servers, way_in.conninfo)
    database.sql(SPY)
    nginx.shorten("https://example.com/")
    seen = dict(database.sql("SELECT * FROM seen"))

    assert database.value("SHOW synchronous_commit") == "off"
    assert seen["synchronous_commit"] == "on"
    assert seen["statement_timeout"] != "0"
    assert seen["jit"] == "off"


def test_pgbouncer_in_transaction_mode(servers, cluster):
    database = servers.add(PgBouncer(cluster)).database(cluster.database())
    nginx = start(servers, database.conninfo, workers=2)

    def use(number):
        link = nginx.admin.shorten(f"https://example.com/{number}")
        nginx.get(link["id"]).expect(302)
        nginx.admin.get("v1/links").expect(200)
        nginx.admin.delete("v1/links/" + link["id"]).expect(204)
        return nginx.get(link["id"]).status

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(use, range(80))) == {404}

    # Other clients of the pool find its sessions as they were.
    for _ in range(2):
        assert database.sql(
            "SELECT current_setting('statement_timeout'), count(*)"
            " FROM pg_prepared_statements") == [("0", 0)]


def test_a_changed_result_type_fails_no_request(servers, cluster):
    database = cluster.database()
    nginx = start(servers, database.conninfo)
    link = nginx.shorten("https://example.com/")
    nginx.get(link["id"]).expect(302)

    database.sql("ALTER TABLE paste.items ALTER title TYPE varchar")

    nginx.get(link["id"]).expect(302)
    assert "cached plan must not change result type" in cluster.log()
