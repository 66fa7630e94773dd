"""Each file of conf.examples/ does what its opening comment says."""

import json
import re
from urllib.parse import urljoin

from harness import Client, free_port, wait_until
from harness.examples import start_example
from neighbours import (HTPASSWD, PHP_SITE, SITE, Php, basic, certificate,
                        curl, target_beside_site)

TARGET = "https://example.net/"


def test_minimal(servers):
    nginx = start_example(servers, "minimal.conf", mount="/s/")

    nginx.post("v1/links", json={"target": TARGET}).expect(401)
    link = nginx.admin.shorten(TARGET)

    assert link["url"] == nginx.url + link["id"]
    assert nginx.get(link["url"]).headers["Location"] == TARGET


def test_static_site(servers):
    nginx = start_example(servers, "static-site.conf",
                          {"/var/www/html": "html"}, mount="/s/", files=SITE)
    nginx.admin.shorten(TARGET, slug="docs")

    assert target_beside_site(nginx, "/docs") == TARGET
    assert nginx.get("/s/docs").headers["Location"] == TARGET
    assert nginx.get("/").text == "home"
    assert nginx.get("/about").text == "about us"
    nginx.get("/nothing").expect(404)


def test_php_site(servers):
    php = servers.add(Php())
    nginx = start_example(
        servers, "php-site.conf",
        {"/var/www/html": "html",
         "unix:/run/php/php-fpm.sock": f"127.0.0.1:{php.port}"},
        mount="/s/", files=PHP_SITE)
    nginx.admin.shorten(TARGET, slug="docs")
    paste = nginx.admin.paste("let a;")

    assert target_beside_site(nginx, "/docs") == TARGET
    assert nginx.get("/blog?page=2").text == "php GET /blog?page=2 "
    assert nginx.post("/docs", "sent").text == "php POST /docs sent"
    assert "let a;" in nginx.get(paste["id"] + ".js").expect(200).text


def test_several_domains(servers):
    nginx = start_example(servers, "several-domains.conf")

    def on(host):
        return nginx.admin.client(headers={"Host": host})

    go = on("www.go.example.com").shorten(TARGET + "go", slug="docs")
    on("links.example.org").shorten(TARGET + "links", slug="docs")

    assert go["url"] == "http://go.example.com/docs"

    for host, site in (("go.example.com", "go"),
                       ("links.example.org", "links")):
        assert on(host).get("docs").headers["Location"] == TARGET + site


def test_public_service(servers):
    metrics = Client(free_port())
    nginx = start_example(
        servers, "public-service.conf",
        {" 443 ": " 127.0.0.1:@PORT@ ", ":9145": f":{metrics.port}",
         "/var/log/nginx/paste.log": "paste.log",
         "/etc/ssl/certs/paste.example.com.pem": "tls.pem",
         "/etc/ssl/private/paste.example.com.key": "tls.pem"},
        files={"tls.pem": certificate()}, wait=False)
    url = f"https://127.0.0.1:{nginx.port}/"
    wait_until(lambda: curl(nginx, url + "healthz", "-o", "/dev/null",
                            "-w", "%{http_code}") == b"200")

    paste = json.loads(curl(nginx, url + "v1/pastes",
                            "-d", '{"content": "hello"}'))

    assert paste["url"] == "https://paste.example.com/" + paste["id"]
    assert curl(nginx, url + "raw/" + paste["id"]) == b"hello"
    wait_until(lambda: f"GET paste {paste['id']} 200 5 "
               in (nginx.directory / "paste.log").read_text())
    assert "# TYPE" in metrics.get("/metrics").expect(200).text


def test_read_and_write_tiers(servers):
    writer = start_example(servers, "write-tier.conf")
    reader = start_example(servers, "read-tier.conf",
                           database=writer.database, redis=writer.redis)
    link = writer.admin.shorten(TARGET)

    assert link["url"] == "http://go.example.com/" + link["id"]
    assert reader.get(link["id"]).headers["Location"] == TARGET
    reader.admin.post("v1/links", json={"target": TARGET}).expect(404)

    writer.admin.delete("v1/links/" + link["id"]).expect(204)
    wait_until(lambda: reader.get(link["id"]).status == 404)


def check_team(nginx, admin, user):
    """Strangers are kept out, and only the admin deletes another's link."""
    wait_until(lambda: user.get("healthz").status == 200)
    mine, theirs = user.shorten(TARGET), admin.shorten(TARGET)

    nginx.get(mine["id"]).expect(401)
    assert [link["id"] for link in user.get("v1/links").json()["items"]] \
        == [mine["id"]]
    user.delete("v1/links/" + theirs["id"]).expect(403)
    admin.delete("v1/links/" + mine["id"]).expect(204)

    large = "a line\n" * 300_000
    assert user.get(user.paste(large)["raw_url"]).text == large


def test_auth_basic(servers):
    nginx = start_example(servers, "auth-basic.conf", files=HTPASSWD,
                          wait=False)

    check_team(nginx, nginx.client(headers=basic("alice")),
               nginx.client(headers=basic("bob")))
    nginx.get("v1/links", headers=basic("alice", "guess")).expect(401)


def test_auth_request(servers):
    sso = servers.nginx(None, None, wait=False, body="""
        map $cookie_sso $role { alice admin; }
        server {
            listen 127.0.0.1:@PORT@;
            add_header X-User $cookie_sso;
            add_header X-Role $role;
            if ($cookie_sso = "") { return 401; }
            return 204;
        }""")
    nginx = start_example(servers, "auth-request.conf",
                          {":4180": f":{sso.port}"}, wait=False)

    check_team(nginx, nginx.client(headers={"Cookie": "sso=alice"}),
               nginx.client(headers={"Cookie": "sso=bob", "X-Role": "admin"}))


def test_anyone_reads_and_staff_create(servers):
    nginx = start_example(servers, "staff-create.conf", files=HTPASSWD)
    staff = Client(nginx.port, "/staff/", basic("bob"))
    link, paste = staff.shorten(TARGET), staff.paste("hello")

    assert link["url"] == "http://go.example.com/" + link["id"]
    assert nginx.get(link["url"]).headers["Location"] == TARGET
    assert nginx.get(paste["raw_url"]).text == "hello"
    nginx.post("/v1/links", json={"target": TARGET}).expect(404)
    nginx.post("/staff/v1/links", json={"target": TARGET}).expect(401)


def test_a_read_only_mount_serves_what_its_pages_need(servers):
    nginx = start_example(servers, "staff-create.conf", files=HTPASSWD)
    paste = Client(nginx.port, "/staff/", basic("bob")).paste("hello")
    html = nginx.get(paste["id"]).expect(200).text
    assets = re.findall(r'<(?:link|script)[^>]* (?:href|src)="([^"]+)"', html)

    assert assets

    for asset in assets:
        nginx.get(urljoin("/" + paste["id"], asset)).expect(200)
