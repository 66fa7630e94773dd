"""A store that is spread over Citus workers while it is in use."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Database
from harness.citus import SETTINGS, start_citus


@pytest.fixture(scope="module")
def citus(module_servers):
    return start_citus(module_servers)


@pytest.fixture
def database(servers, citus):
    database = citus.database()
    servers.callback(database.close)
    return database


def start(servers, database):
    """An nginx on a store that the harness does not distribute."""
    return servers.nginx(Database(database.cluster, database.name), None,
                         store="cache off; sweep 100ms;", workers=2)


def rows_by_worker(database):
    return dict(database.sql("""
        SELECT nodeport, sum(result::int)
        FROM run_command_on_placements('paste.items',
                                       'SELECT count(*) FROM %s')
        GROUP BY nodeport"""))


def test_an_existing_store_keeps_its_items(servers, database):
    nginx = start(servers, database)
    content = os.urandom(300000)
    paste = nginx.paste(content)
    links = [nginx.admin.shorten(f"https://example.com/{n}")
             for n in range(40)]
    distributed = threading.Event()

    def write_meanwhile():
        """Returns the links that were acknowledged."""
        made = []

        while not distributed.is_set():
            answer = nginx.post("v1/links", json={
                "target": "https://example.com/", "reuse": False})
            assert answer.status in (201, 503)
            made += [answer.json()] * (answer.status == 201)
            distributed.wait(0.1)

        return made

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write_meanwhile)

        try:
            database.migrated()
            database.distribute()
        finally:
            distributed.set()

    links += writer.result()

    assert len(rows_by_worker(database)) == 2
    assert sum(rows_by_worker(database).values()) > len(links)
    assert database.value("SELECT pg_relation_size('paste.items')") == 0
    assert nginx.get("raw/" + paste["id"]).body == content
    assert len(nginx.admin.get("v1/links").json()["items"]) == 40

    for link in links:
        assert nginx.get(link["id"]).headers["Location"] == link["target"]


def test_functions_are_upgraded_on_every_node(servers, database):
    start(servers, database).stop()
    database.migrated()
    database.sql("UPDATE paste.state SET functions = NULL")
    database.sql("DROP FUNCTION paste.id_of")

    start(servers, database)

    for worker in database.workers:
        assert Database(worker, database.name).value(
            "SELECT paste.id_of('site/id')") == "id"


def test_shards_move_to_a_new_worker_under_load(servers, citus):
    newcomer = servers.postgres(SETTINGS)
    database = citus.database()
    servers.callback(database.close)
    nginx = start(servers, database)
    database.migrated()
    moved = threading.Event()

    def use(client):
        """Returns the status that each link it made must have."""
        expected = {}

        while not moved.is_set():
            link = nginx.admin.shorten(
                f"https://example.com/{client}/{len(expected)}")["id"]
            nginx.get(link).expect(302)
            expected[link] = 302

            if len(expected) % 3 == 0:
                nginx.admin.delete("v1/links/" + link).expect(204)
                expected[link] = 404

        return expected

    with ThreadPoolExecutor() as pool:
        results = pool.map(use, range(3))

        try:
            database.add_worker(newcomer)
            database.superuser.sql(
                "SELECT rebalance_table_shards("
                "'paste.items', rebalance_strategy => 'by_shard_count')")
        finally:
            moved.set()

        expected = {link: status for result in results
                    for link, status in result.items()}

    assert rows_by_worker(database)[newcomer.port] > 0
    assert {link: nginx.get(link).status for link in expected} == expected
