"""GET /v1/links and /v1/pastes."""

import subprocess
from urllib.parse import quote

import pytest

from harness import PG_BIN, ROOT, wait_until
from harness.people import User, fill, listed


@pytest.fixture
def user(nginx):
    return User(nginx)


@pytest.fixture(scope="module", params=["plain", "search.sql"])
def hoarder(module_servers, request):
    """Owns more links than one call looks at."""
    nginx = module_servers.nginx(redis=None)
    user = User(nginx)
    fill(nginx, user.name, 4500, "k")
    nginx.sql(r"""
        UPDATE paste.items SET tags = '["all"]';
        UPDATE paste.items SET tags = '["rare", "all"]'
        WHERE key IN ('default/k7', 'default/k4000');
        UPDATE paste.items SET title = 'Über 100% a\b' WHERE key = 'default/k5'
    """)
    User(nginx).shorten("https://k2.example/", tags=["rare"],
                        title="k1.example")

    if request.param != "plain":
        subprocess.run([PG_BIN / "psql", "-qv", "ON_ERROR_STOP=1", "-f",
                        ROOT / "sql" / request.param, nginx.database.conninfo],
                       check=True)

    return user


def test_a_list_has_ones_own_live_items_of_one_kind(nginx, user):
    kept = user.shorten("https://example.com/kept")
    paste = user.paste("text", filename="a.txt", burn=True, password="x")
    brief = user.shorten("https://example.com/brief", expires_in=1)
    user.delete(f"v1/links/{user.shorten('a.example', slug=user.name)['id']}")
    User(nginx).shorten("https://example.com/kept")

    wait_until(lambda: user.get(brief["id"]).status == 404)

    assert listed(user, "v1/links") == [kept["id"]]
    [item] = user.get("v1/pastes").json()["items"]
    assert item.items() >= {
        "id": paste["id"], "url": paste["url"], "raw_url": paste["raw_url"],
        "expires_at": paste["expires_at"], "filename": "a.txt", "size": 4,
        "burn": True, "has_password": True, "visibility": "unlisted"}.items()
    assert "content" not in item


def test_a_listed_link_is_what_was_asked_for(user):
    options = {
        "title": 'a "b" \\ <c>', "tags": ["x", "y"], "redirect": 308,
        "forward_query": True, "expires_at": "2930-01-02T03:04:05.678Z",
        "rules": [{"device": "ios", "target": "https://example.com/ios"},
                  {"language": "de", "country": "AT", "weight": 30,
                   "target": "https://example.com/de"}]}
    link = user.shorten("https://example.com/", slug="나무" + user.name,
                        **options)

    [item] = user.get("v1/links").json()["items"]

    assert item.items() >= {**options, "url": link["url"]}.items()
    assert item.items() >= user.get(f"v1/links/{link['id']}").json().items()


def test_a_site_lists_only_its_own(servers):
    nginx = servers.nginx(
        server="location /other/ { paste main; paste_site other; }")
    link = nginx.admin.shorten("https://example.com/")

    assert listed(nginx.admin, "v1/links") == [link["id"]]
    assert listed(nginx.admin, "/other/v1/links") == []


@pytest.mark.parametrize("limit", [1, 2, 3, 7, 8])
def test_pages_neither_skip_nor_repeat(nginx, user, limit):
    fill(nginx, user.name, 7, f"{user.name}_")

    assert listed(user, f"v1/links?limit={limit}") \
        == [f"{user.name}_{n}" for n in range(7, 0, -1)]


def test_filters(user):
    first = user.shorten("https://example.com/a%20b", title="Über 100%",
                         tags=["work"])["id"]
    second = user.shorten("https://example.org/", tags=["work", "x"])["id"]

    for query, found in {
        "q=" + quote("üBER"): [first], "q=0%25": [first], "q=e_ample": [],
        "q=EXAMPLE.org": [second], f"q={second}": [second],
        "tag=work": [second, first], "tag=wor": [], "tag=work&q=.com": [first],
        "target=" + quote("example.com/a b"): [first],
        "target=https://example.com/": [],
    }.items():
        assert listed(user, f"v1/links?{query}") == found, query


@pytest.mark.parametrize("query, found", [
    ("q=k1.example", ["k1"]), ("q=nowhere", []), ("q=k1.e_ample", []),
    ("q=üBER", ["k5"]), ("q=100%25+A%5Cb", ["k5"]), ("q=%25", ["k5"]),
    ("tag=rare", ["k4000", "k7"]), ("tag=rare&limit=1", ["k4000", "k7"]),
    ("tag=all&q=k3.", ["k3"]), ("target=https://k2.example/", ["k2"])])
def test_filters_reach_the_oldest_of_many(hoarder, query, found):
    assert listed(hoarder, f"v1/links?{query}") == found


def test_a_filtered_walk_crosses_the_ends_of_calls(hoarder):
    found = listed(hoarder, "v1/links?q=0.example&limit=300")

    assert found == [f"k{n}" for n in range(4500, 0, -10)]


@pytest.mark.parametrize("query", [
    "cursor=x", "cursor=1-ff", "cursor=1-00", "cursor=999999999999999999-61x",
    "limit=0", "limit=1001", "q=%00", "q=%ff", "target=javascript:x",
    "sort=1"])
def test_a_bad_query_names_its_field(user, query):
    answer = user.get(f"v1/links?{query}").expect(400)

    assert answer.json()["field"] == query.split("=")[0]


def test_only_an_admin_lists_anothers(nginx, user):
    link = user.shorten("https://example.com/")

    User(nginx).get(f"v1/links?user={user.name}").expect(403)
    assert listed(nginx.admin, f"v1/links?user={user.name}") == [link["id"]]
