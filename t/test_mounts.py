"""Where the module is mounted, and which sites and routes a mount has."""

import pytest

from harness import ADMIN, Client, wait_until

TARGET = "https://example.net/"


@pytest.fixture(scope="module")
def mounts(module_servers):
    return module_servers.nginx(server="""
        location ^~ /s/ {
            paste main;
            location ^~ /s/static/ { paste off; root html; }
        }
        location ^~ /a/deep/mount/ { paste main; }
        location ^~ /bare { paste main; }
        location ^~ /v1/ { paste main; }
        location ^~ "/ü b/" { paste main; }
        location ^~ /other/ { paste main; paste_site other; }
        location ^~ /based/ {
            paste main;
            paste_base_url https://short.example/x;
        }
        location ^~ /read/ { paste main; paste_routes read; }
        location ^~ /api/ { paste main; paste_routes api; }
        location ^~ /ui/ { paste main; paste_routes ui; }
        location ^~ /clients/ { paste main; paste_routes clients; }
        location ^~ /old/ { rewrite ^/old/(.*) /s/$1 last; }
    """, files={"html/s/static/file": "a file"})


@pytest.mark.parametrize("mount", ["/v1/", "/s/", "/a/deep/mount/", "/bare/",
                                   "/%C3%BC%20b/"])
def test_urls_keep_the_mount(mounts, mount):
    client = Client(mounts.port, mount)
    link, paste = client.shorten(TARGET), client.paste("hello")

    assert link["url"] == client.url + link["id"]
    assert client.get(link["url"]).headers["Location"] == TARGET
    assert paste["raw_url"] == f"{client.url}raw/{paste['id']}"
    assert client.get(paste["raw_url"]).text == "hello"
    assert client.post("", "hi").text.startswith(client.url + "raw/")


@pytest.mark.parametrize("mount", ["/s", "/a/deep/mount", "/bare"])
def test_a_mount_without_its_slash_redirects(mounts, mount):
    location = mounts.get(mount + "?a=1").expect(301).headers["Location"]

    assert location.endswith(mount + "/?a=1")


def test_a_longer_name_is_not_under_the_mount(mounts):
    link = Client(mounts.port, "/s/").shorten(TARGET)

    mounts.get("/bare" + link["id"]).expect(404)
    mounts.get("/barex" + link["id"]).expect(404)


def test_a_nested_location_can_turn_it_off(mounts):
    assert mounts.get("/s/static/file").text == "a file"


def test_a_rewrite_leads_into_a_mount(mounts):
    link = Client(mounts.port, "/s/").shorten(TARGET)

    assert mounts.get("/old/" + link["id"]).headers["Location"] == TARGET


def test_base_url_overrides_host_and_mount(mounts):
    link = Client(mounts.port, "/based/", {"Host": "forged"}).shorten(TARGET)

    assert link["url"] == "https://short.example/x/" + link["id"]


def test_sites_share_no_items(mounts):
    default = Client(mounts.port, "/s/", ADMIN)
    other = Client(mounts.port, "/other/", ADMIN)
    default.shorten(TARGET + "default", slug="twice")
    other.shorten(TARGET + "other", slug="twice")

    other.get(default.shorten(TARGET)["id"]).expect(404)
    assert other.get("twice").headers["Location"] == TARGET + "other"

    other.delete("v1/links/twice").expect(204)

    other.get("twice").expect(404)
    assert default.get("twice").headers["Location"] == TARGET + "default"


@pytest.mark.parametrize("group", ["read", "api", "ui", "clients"])
def test_a_mount_has_only_its_routes(mounts, group):
    link = Client(mounts.port, "/s/").shorten(TARGET)
    client = Client(mounts.port, f"/{group}/")
    answers = {
        "read": client.get(link["id"]),
        "api": client.post("v1/links", json={"target": TARGET}),
        "ui": client.get(""),
        "clients": client.post("documents", "hello"),
    }

    assert answers.pop(group).status < 400
    assert {answer.status for answer in answers.values()} <= {404, 405}


def test_stores_share_no_items(servers):
    nginx = servers.nginx(
        http=f'paste_store second {{ postgres "{servers.database().conninfo}";'
             "}",
        server="location ^~ /second/ { paste second; }")
    second = Client(nginx.port, "/second/")
    wait_until(lambda: second.get("healthz").status == 200)

    second.get(nginx.shorten(TARGET)["id"]).expect(404)
    nginx.get(second.shorten(TARGET)["id"]).expect(404)


def test_the_module_is_harmless_unconfigured(servers):
    nginx = servers.nginx(None, None, wait=False, files={"html/a": "a file"},
                          body="""
        server {
            listen 127.0.0.1:@PORT@;
            expires 1h;
            add_header X-Paste "[$paste_id$paste_kind$paste_source]";
        }""")
    answer = nginx.get("a")

    assert answer.text == "a file"
    assert answer.headers["Cache-Control"] == "max-age=3600"
    assert answer.headers["X-Paste"] == "[]"
