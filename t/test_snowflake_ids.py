"""ids snowflake: unique without retries, and in no visible order."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture(scope="module")
def node(module_servers):
    return module_servers.nginx(store="ids snowflake node=1;", workers=2)


def make_links(nginx, count):
    links = [{"target": "https://example.com/"}] * count
    return [link["id"] for link in nginx.post("v1/links", json=links).json()]


def test_links_and_pastes_get_eleven_letters(node):
    link = node.shorten("https://example.com/a")
    paste = node.paste("text")

    assert re.fullmatch("[0-9A-Za-z]{11}", link["id"])
    assert re.fullmatch("[0-9A-Za-z]{11}", paste["id"])
    assert node.get(link["id"]).headers["Location"] == "https://example.com/a"
    assert node.get("raw/" + paste["id"]).text == "text"


def test_each_request_makes_a_link_of_its_own(node):
    first, second = (node.shorten("https://example.com/b") for _ in range(2))

    node.delete("v1/links/" + first["id"],
                headers={"X-Delete-Token": first["delete_token"]}).expect(204)
    node.get(second["id"]).expect(302)


def test_a_slug_is_kept(node):
    assert node.shorten("https://example.com/", slug="mine")["id"] == "mine"


def test_neighbours_look_unrelated(node):
    ids = make_links(node, 200)

    assert len({name[:4] for name in ids}) > 190
    assert len({name[-4:] for name in ids}) > 190


def test_a_longer_id_length_is_honoured(servers, node):
    other = servers.beside(node, store="ids snowflake node=2;",
                           location="paste_id_length links=3 pastes=22;")

    assert len(other.shorten("https://example.com/")["id"]) == 11
    assert len(other.paste("text")["id"]) == 22


def test_no_conflict_across_nodes_workers_and_reloads(servers):
    first = servers.nginx(store="ids snowflake node=0;", workers=2)
    second = servers.beside(first, store="ids snowflake node=1023;")

    # A retry would hide a conflict, so make judging one fail.
    first.sql("ALTER FUNCTION paste.judge_conflict RENAME TO hidden")

    with ThreadPoolExecutor(6) as pool:
        batches = pool.map(make_links, [first, second] * 30, [200] * 60)
        first.reload()
        ids = [name for batch in batches for name in batch]

    assert len(set(ids)) == 12000


@pytest.mark.parametrize("words, complaint", [
    ("random", '"hash" or "snowflake node=NUMBER"'),
    ("snowflake", '"hash" or "snowflake node=NUMBER"'),
    ("hash node=1", '"hash" or "snowflake node=NUMBER"'),
    ("snowflake node=", "from 0 to 1023"),
    ("snowflake node=-1", "from 0 to 1023"),
    ("snowflake node=1024", "from 0 to 1023"),
])
def test_a_bad_setting_is_refused(servers, words, complaint):
    assert complaint in servers.refusal(store=f"ids {words};")
