"""nginx's own directives apply to a mount as to any other location."""

import gzip
import json
import random
import subprocess
from pathlib import Path

import pytest

from harness import NGINX, Client, free_port, wait_until
from harness.nginx import MODULE
from neighbours import HTPASSWD, basic, certificate, curl

TARGET = "https://example.net/"
TEXT = "a line of text\n" * 1000
NCHAN = Path("/usr/lib/nginx/modules/ngx_nchan_module.so")


@pytest.fixture(scope="module")
def mounts(module_servers):
    return module_servers.nginx(
        mount="/s/",
        files={**HTPASSWD, "html/404.html": "our own page",
               "html/include.html":
               '[<!--# include virtual="/s/raw/part" -->]'},
        http="""
        limit_req_zone $uri zone=strict:1m rate=1r/m;
        limit_req_zone $server_port zone=slow:1m rate=20r/s;
        """,
        server="""
        location ^~ /limit_req/ { paste main; limit_req zone=strict; }
        location ^~ /delayed/ { paste main; limit_req zone=slow burst=9; }
        location ^~ /deny/ { paste main; deny all; }
        location ^~ /auth_basic/ {
            paste main;
            auth_basic staff;
            auth_basic_user_file paste.htpasswd;
        }
        location ^~ /auth_request/ { paste main; auth_request /_auth; }
        location = /_auth {
            if ($http_x_ticket != good) { return 403; }
            return 204;
        }
        location ^~ /limit_except/ {
            paste main;
            paste_create users;
            paste_user $remote_user;
            limit_except GET {
                auth_basic staff;
                auth_basic_user_file paste.htpasswd;
            }
        }
        location ^~ /if/ {
            paste main;
            if ($http_x_if) { add_header X-If yes; }
        }
        location ^~ /realip/ {
            paste main;
            paste_rate 1r/m burst=2;
            set_real_ip_from 127.0.0.1;
        }
        location ^~ /expires/ { paste main; expires 1y; }
        location ^~ /gzip/ {
            paste main;
            gzip on;
            gzip_types text/plain application/json;
        }
        location ^~ /error_page/ {
            paste main;
            error_page 403 404 /404.html;
            if ($http_x_refuse) { return 403; }
        }
        location /missing/ { error_page 404 = /s/raw/part; }
        location = /include.html { default_type text/html; ssi on; }
        location ^~ /mirror/ { paste main; mirror /s/healthz; }
        """)


@pytest.fixture(scope="module")
def link(mounts):
    return mounts.shorten(TARGET)["id"]


@pytest.fixture(scope="module")
def raw(mounts):
    return "raw/" + mounts.paste(TEXT, slug="part")["id"]


def under(mounts, name, headers=None):
    return Client(mounts.port, f"/{name}/", headers)


def test_limit_req_refuses(mounts, link):
    under(mounts, "limit_req").get(link).expect(302)
    under(mounts, "limit_req").get(link).expect(503)


def test_limit_req_delays(mounts):
    client = under(mounts, "delayed")

    for n in range(3):
        assert client.get(client.paste(f"{n}")["raw_url"]).text == f"{n}"


def test_deny(mounts, link):
    under(mounts, "deny").get(link).expect(403)


@pytest.mark.parametrize("name, credentials, refusal", [
    ("auth_basic", basic("bob"), 401),
    ("auth_request", {"X-Ticket": "good"}, 403)])
def test_authentication_guards_the_location(mounts, link, name, credentials,
                                            refusal):
    stranger, known = under(mounts, name), under(mounts, name, credentials)

    stranger.get(link).expect(refusal)
    stranger.post("v1/links", json={"target": TARGET}).expect(refusal)
    known.get(link).expect(302)
    assert known.get(known.paste(TEXT)["raw_url"]).text == TEXT


def test_limit_except_guards_only_writes(mounts):
    stranger = under(mounts, "limit_except")
    link = under(mounts, "limit_except", basic("bob")).shorten(TARGET)

    assert link["url"] == stranger.url + link["id"]
    stranger.get(link["id"]).expect(302)
    stranger.post("v1/links", json={"target": TARGET}).expect(401)


def test_a_name_that_limit_except_left_unchecked_is_not_believed(mounts):
    paste = under(mounts, "limit_except", basic("bob")).paste(
        "secret", visibility="private")
    impostor = under(mounts, "limit_except", basic("bob", "guess"))

    impostor.get(paste["raw_url"]).expect(404)
    impostor.get("v1/pastes").expect(401)


def test_it_stays_on_inside_if(mounts, link):
    client = under(mounts, "if", {"X-If": "1"})

    assert client.get(link).expect(302).headers["X-If"] == "yes"
    assert client.shorten(TARGET)["url"] == client.url + link


def test_the_rate_is_per_real_address(mounts):
    def write(address):
        return under(mounts, "realip", {"X-Real-IP": address}).post("", "x")

    assert 429 in [write("192.0.2.1").status for _ in range(5)]
    assert write("192.0.2.2").status < 300


def test_expires_leaves_our_caching_alone(mounts, link, raw):
    for path in (link, raw, "missing", "v1/links/" + link):
        plain, answer = mounts.get(path), under(mounts, "expires").get(path)

        assert answer.headers.get_all("Cache-Control") \
            == [plain.headers["Cache-Control"]]
        assert answer.headers["Expires"] is None


def test_gzip_compresses_once(mounts, raw):
    client = under(mounts, "gzip", {"Accept-Encoding": "gzip"})
    text, metadata = client.get(raw), client.get("v1/pastes/part")

    assert text.headers.get_all("Content-Encoding") == ["gzip"]
    assert gzip.decompress(text.body).decode() == TEXT
    assert json.loads(gzip.decompress(metadata.body))["content"] == TEXT
    assert under(mounts, "gzip").get(raw).text == TEXT


def test_error_page_takes_nginxs_errors_and_leaves_ours(mounts):
    client = under(mounts, "error_page")

    assert client.get("none", headers={"X-Refuse": "1"}).text == "our own page"
    assert client.get("v1/links/none").expect(404).json()["status"] == 404


def test_error_page_may_lead_into_a_mount(mounts, raw):
    assert mounts.get("/missing/file").expect(200).text == TEXT


def test_ssi_cannot_put_a_paste_into_html(mounts, raw):
    page = mounts.get("/include.html").expect(200).text

    assert "404 Not Found" in page and TEXT not in page


def test_mirror_leaves_the_request_alone(mounts, link):
    client = under(mounts, "mirror")

    client.get(link).expect(302)
    assert client.get(client.paste(TEXT)["raw_url"]).text == TEXT


def test_requests_follow_each_other_on_a_connection(mounts, link, raw):
    get = "GET /s/%s HTTP/1.1\r\nHost: a\r\n%s\r\n"

    with mounts.connect() as connection:
        connection.sendall((
            get % ("none", "")
            + "POST /s/ HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nhi"
            + get % (link, "Content-Length: 2\r\n") + "hi"
            + get % (raw, "Connection: close\r\n")).encode())
        answers = connection.makefile("rb").read().decode()

    assert [answer[:2] for answer in answers.split("HTTP/1.1 ")[1:]] \
        == ["40", "20", "30", "20"]
    assert answers.endswith(TEXT)


@pytest.fixture(scope="module")
def secure(module_servers):
    port = free_port()
    nginx = module_servers.nginx(files={"tls.pem": certificate()}, server=f"""
        listen 127.0.0.1:{port} ssl http2;
        ssl_certificate tls.pem;
        ssl_certificate_key tls.pem;""")

    return nginx, f"https://127.0.0.1:{port}/"


@pytest.mark.parametrize("size", [1, 70_000, 3_000_000])
@pytest.mark.parametrize("version", ["1.1", "2"])
@pytest.mark.parametrize("upload", [("--data-binary", "@-"), ("-T", "-")])
def test_bytes_cross_tls(secure, version, size, upload):
    nginx, base = secure
    content = random.Random(size).randbytes(size)
    url = curl(nginx, f"--http{version}", *upload, base,
               data=content).decode().strip()

    assert url.startswith(base + "raw/")
    assert curl(nginx, f"--http{version}", url, "-w", "%{http_version}") \
        == content + version.encode()


def test_http2_streams_wait_side_by_side(secure):
    nginx, base = secure
    targets = [f"{TARGET}{n}" for n in range(30)]
    urls = [base + nginx.shorten(target)["id"] for target in targets]
    lines = curl(nginx, "--http2", "--parallel", "--no-progress-meter", *urls,
                 "-w", "\n%{url} %header{location}\n").decode().splitlines()

    assert {f"{url} {target}" for url, target in zip(urls, targets)} \
        <= set(lines)


@pytest.mark.skipif(NGINX != Path("/usr/sbin/nginx"),
                    reason="Debian's nchan loads into Debian's nginx only")
@pytest.mark.parametrize("place", ["main", "after"])
def test_nchans_hiredis_does_not_replace_ours(servers, place):
    nginx = servers.nginx(store="cache off;",
                          **{place: f"load_module {NCHAN};"})
    link = nginx.shorten(TARGET)["id"]

    wait_until(lambda: nginx.get(link).headers["X-Source"] == "redis")
    assert nginx.get(link).headers["Location"] == TARGET


def test_the_module_exports_only_what_nginx_looks_up():
    symbols = subprocess.check_output(
        ["nm", "-D", "--defined-only", "--format=just-symbols", MODULE],
        text=True).split()

    assert {name for name in symbols if not name.startswith("_")} \
        == {"ngx_modules", "ngx_module_names", "ngx_module_order"}
