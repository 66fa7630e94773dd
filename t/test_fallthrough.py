"""paste_fallthrough answers for links, and leaves the site all the rest."""

import socket

import pytest

from harness import wait_until
from neighbours import PHP_SITE, SITE, Php, target_beside_site

TARGET = "https://example.net/"

# Each kind of site is served twice: with the module, and under the host name
# "plain" without it, which shows what the site would have answered.
SITES = """
    location /root/ {{ {paste} alias html/; }}
    location /try_files/ {{ {paste} root html; try_files /none /about.html; }}
    location /named/ {{ {paste} try_files /none @proxy; }}
    location @proxy {{ proxy_pass http://127.0.0.1:{backend}; }}
    location /proxy/ {{ {paste} proxy_pass http://127.0.0.1:{backend}; }}
    location /fastcgi/ {{
        {paste}
        fastcgi_param SCRIPT_FILENAME $document_root/index.php;
        include fastcgi.conf;
        fastcgi_pass 127.0.0.1:{php};
    }}
"""
KINDS = ["root", "try_files", "named", "proxy", "fastcgi"]
REQUESTS = [("GET", "", None), ("GET", "login", None), ("GET", "none", None),
            ("HEAD", "login", None), ("GET", "style.css?v=1", None),
            ("GET", "healthz", None), ("GET", "v1/links", None),
            ("GET", "raw/none", None), ("POST", "v1/links", b"{}"),
            ("POST", "", b"x" * 100_000), ("DELETE", "login", None)]


def start_sites(servers, **options):
    files = {**SITE, **PHP_SITE}
    files["fastcgi.conf"] = files["fastcgi.conf"].split(";", 1)[1]
    backend = servers.nginx(None, None, wait=False, body="""server {
        listen 127.0.0.1:@PORT@;
        return 200 "$request_method $request_uri $content_length"; }""")
    ports = {"backend": backend.port, "php": servers.add(Php()).port}

    return servers.nginx(
        mount="/s/", files=files, **options,
        server="server_name mounted 127.0.0.1;"
        + SITES.format(paste="paste main; paste_fallthrough on;", **ports),
        http="server { listen 127.0.0.1:@PORT@; server_name plain;"
             + SITES.format(paste="", **ports) + "}")


@pytest.fixture(scope="module")
def sites(module_servers):
    return start_sites(module_servers)


def assert_untouched(nginx, kind, requests=REQUESTS):
    for method, path, body in requests:
        ours, plain = (
            nginx.request(method, f"/{kind}/{path}", body,
                          headers={"Host": host})
            for host in ("mounted", "plain"))

        assert plain.status < 500
        assert (ours.status, ours.body) == (plain.status, plain.body), path


@pytest.mark.parametrize("kind", KINDS)
def test_a_link_redirects(sites, kind):
    for link in (sites.shorten(TARGET + kind),
                 sites.admin.shorten(TARGET + kind, slug=f"on-{kind}")):
        assert target_beside_site(sites, f"/{kind}/{link['id']}") \
            == TARGET + kind


@pytest.mark.parametrize("kind", KINDS)
def test_all_else_is_the_sites(sites, kind):
    link, paste = sites.shorten(TARGET), sites.paste("hello")

    assert_untouched(sites, kind, REQUESTS + [
        ("GET", paste["id"], None), ("GET", "raw/" + paste["id"], None),
        ("POST", link["id"], b"x"), ("DELETE", link["id"], None),
        ("GET", link["id"] + "/more", None)])


def test_a_stranger_cannot_claim_the_sites_page(sites):
    sites.shorten(TARGET, slug="login")

    sites.get("/s/login").expect(302)
    assert sites.get("/root/login").text == "the site's login"


def test_a_link_answers_soon_after_a_miss(sites):
    sites.get("/root/later").expect(404)
    sites.admin.shorten(TARGET, slug="later")

    sites.get("/s/later").expect(302)
    assert target_beside_site(sites, "/root/later") == TARGET


def test_a_deleted_link_gives_way_to_the_site(sites):
    sites.admin.shorten(TARGET, slug="brief")
    assert target_beside_site(sites, "/proxy/brief") == TARGET
    sites.admin.delete("v1/links/brief").expect(204)

    assert sites.get("/proxy/brief").text == "GET /proxy/brief "


def test_a_client_that_closes_its_half_gets_the_sites_page(sites):
    with sites.connect() as connection:
        connection.sendall(b"GET /try_files/unseen HTTP/1.0\r\n\r\n")
        connection.shutdown(socket.SHUT_WR)

        assert connection.makefile("rb").read().endswith(b"about us")


def test_the_sites_own_headers_stay(servers):
    nginx = servers.nginx(
        mount="/s/", files=SITE,
        server="location / { paste main; paste_fallthrough on; expires 1h; }")
    page = nginx.get("/login")

    assert page.headers["Cache-Control"] == "max-age=3600"
    nginx.get("/login",
              headers={"If-None-Match": page.headers["ETag"]}).expect(304)
    assert nginx.get("/login", headers={"Range": "bytes=0-2"}).text == "the"
    wait_until(lambda: nginx.get("/none").headers["Cache-Control"] is None)


@pytest.mark.parametrize("fault", ["stop", "freeze"])
def test_the_site_works_with_both_stores_down(servers, fault):
    cluster = servers.postgres()
    nginx = start_sites(servers, database=cluster.database())
    link = nginx.shorten(TARGET)

    for store in (cluster, nginx.redis):
        getattr(store, fault)()

    for kind in KINDS:
        assert_untouched(nginx, kind)

    missed = nginx.get("/root/unknown").expect(404)
    assert missed.headers["Cache-Control"] == "no-store"
    assert nginx.get("/root/login").headers["Cache-Control"] is None

    nginx.restart()
    assert_untouched(nginx, "root")

    for store in (cluster, nginx.redis):
        store.start() if fault == "stop" else store.thaw()

    assert target_beside_site(nginx, "/root/" + link["id"]) == TARGET
