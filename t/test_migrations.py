"""The schema: who applies it, when, and what is said if nobody can."""

import subprocess

import pytest

from harness import PG_BIN, ROOT, Database, wait_until
from harness.cached import wait_logged

TABLES = sorted(ROOT.glob("sql/[0-9]*.sql"))
FUNCTIONS = sorted(ROOT.glob("sql/functions/*.sql"))
VERSIONS = [int(file.name[:3]) for file in TABLES]
TARGET = "https://example.com/"


@pytest.fixture(scope="module")
def cluster(module_servers):
    return module_servers.postgres()


@pytest.fixture
def database(cluster):
    return cluster.database()


def psql(database, *files):
    subprocess.run([PG_BIN / "psql", "-Xq1", "-v", "ON_ERROR_STOP=1",
                    database.conninfo, *(f"--file={file}" for file in files)],
                   check=True)


def schema(database):
    dump = subprocess.check_output(
        [PG_BIN / "pg_dump", "--schema-only", database.conninfo], text=True)

    # Without psql's own commands, which carry a random key.
    return [line for line in dump.splitlines() if not line.startswith("\\")]


def versions(database):
    return database.value(
        "SELECT array_agg(version ORDER BY version) FROM paste.migrations")


def function_rows(database):
    """Changes whenever a function is defined again."""
    return database.sql(
        "SELECT oid, xmin::text FROM pg_proc"
        " WHERE pronamespace = 'paste'::regnamespace ORDER BY oid")


def works(nginx):
    return nginx.get(nginx.shorten(TARGET)["id"]).headers["Location"] == TARGET


def test_many_nodes_start_at_once(servers, database):
    # Holds them all back, so that they do meet.
    gate = database.connect()
    servers.callback(gate.close)
    gate.cursor().execute(
        "SELECT pg_advisory_lock(hashtext('paste.migrations'))")

    nodes = [servers.nginx(database, None, wait=False) for _ in range(5)]
    wait_until(lambda: database.value(
        "SELECT count(*) FROM pg_locks WHERE NOT granted") == len(nodes))
    nodes[0].get("healthz").expect(503)
    gate.close()

    for nginx in nodes:
        nginx.wait_healthy()
        assert "[error]" not in nginx.log()

    assert versions(database) == VERSIONS
    assert len({nginx.shorten(TARGET)["id"] for nginx in nodes}) == 1


def test_psql_makes_the_same_schema(servers, cluster, database):
    servers.nginx(database, None)
    by_hand = cluster.database()
    psql(by_hand, *TABLES, *FUNCTIONS)
    psql(by_hand, *FUNCTIONS)

    assert schema(by_hand) == schema(database)
    assert works(servers.nginx(by_hand, None))


def test_an_older_schema_keeps_its_items(servers, database):
    psql(database, TABLES[0])
    database.sql("INSERT INTO paste.items (key, kind, created_at, target)"
                 " VALUES ('default/old', 'l', now(), %s)", TARGET)

    nginx = servers.nginx(database, None)

    assert versions(database) == VERSIONS
    assert nginx.get("old").headers["Location"] == TARGET


def test_functions_are_replaced_only_by_a_release_as_new(servers, database):
    nginx = servers.nginx(database, None)
    before = function_rows(database)

    def restart_replaces_them():
        nginx.restart()
        nginx.wait_healthy()
        assert works(nginx)
        return function_rows(database) != before

    assert not restart_replaces_them()

    database.sql("UPDATE paste.state SET functions = 'of another release'")
    database.sql("INSERT INTO paste.migrations VALUES (999)")
    assert not restart_replaces_them()

    database.sql("DELETE FROM paste.migrations WHERE version = 999")
    assert restart_replaces_them()


def test_migrate_off_changes_nothing_and_says_what_is_missing(servers,
                                                              database):
    psql(database, TABLES[0])
    nginx = servers.nginx(database, None, store="migrate off;", wait=False)

    wait_logged(nginx, "the schema is at version 1, this module needs "
                       f'{VERSIONS[-1]}, and "migrate" is off')
    nginx.get("healthz").expect(503)
    assert versions(database) == [1]

    psql(database, *TABLES[1:], *FUNCTIONS)
    nginx.wait_healthy()
    assert works(nginx)


def test_a_reload_that_turns_migrate_on_migrates(servers, database):
    psql(database, *TABLES, *FUNCTIONS)
    nginx = servers.nginx(database, None, store="migrate off;")
    checksum = "SELECT functions FROM paste.state"
    assert database.value(checksum) is None

    nginx.reload(store="")

    wait_until(lambda: database.value(checksum))
    assert works(nginx)


def test_a_failed_migration_leaves_nothing_and_is_tried_again(servers,
                                                              database):
    database.sql("CREATE SCHEMA paste; CREATE TABLE paste.visits ()")
    nginx = servers.nginx(database, None, wait=False)

    wait_logged(nginx, 'relation "visits" already exists')
    assert database.value("SELECT to_regclass('paste.items')") is None

    database.sql("DROP TABLE paste.visits")
    nginx.wait_healthy()
    assert works(nginx)


def test_a_schema_that_is_dropped_is_made_again(servers, database):
    nginx = servers.nginx(database, None)
    old = nginx.paste("text")["id"]
    nginx.get("raw/" + old).expect(200)

    # Its locks are taken in no order, so it may lose against a poll.
    wait_until(lambda: subprocess.run(
        [PG_BIN / "psql", "-Xq", database.conninfo, "-c",
         "DROP SCHEMA paste CASCADE"], capture_output=True).returncode == 0)

    wait_until(lambda: nginx.get("raw/" + old).status == 404)
    assert works(nginx)


def encoded(cluster, encoding):
    cluster.database().close()  # for its role
    cluster.admin.sql(f"CREATE DATABASE {encoding} OWNER paste ENCODING %s"
                      " LOCALE 'C' TEMPLATE template0", encoding)
    return Database(cluster, encoding)


def test_an_encoding_that_lacks_letters_is_refused(servers, cluster):
    nginx = servers.nginx(encoded(cluster, "latin1"), None, wait=False)

    wait_logged(nginx, "the encoding of the database is LATIN1")
    nginx.post("v1/links", json={"target": TARGET}).expect(503)


def test_a_database_without_an_encoding_keeps_any_text(servers, cluster):
    nginx = servers.nginx(encoded(cluster, "sql_ascii"), None)
    fields = {"title": "Größe 🌳", "tags": ["나무"]}
    nginx.admin.shorten(TARGET, slug="나무", **fields)

    [listed] = nginx.admin.get("v1/links?tag=나무").json()["items"]
    assert listed.items() >= {"id": "나무", **fields}.items()
