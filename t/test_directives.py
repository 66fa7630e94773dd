"""What each setting does, how it is inherited, and what "nginx -t" refuses."""

import re
import subprocess
from datetime import datetime, timedelta, timezone

import pytest

from harness import ADMIN, ROOT, Client, ConfigError, Nginx, wait_until
from harness.nginx import MODULE

TARGET = "https://example.net/"
DAY = timedelta(days=1)

# The line at fault ends in "# here".
BAD_STORES = [
    ("postgres;", "invalid number of arguments"),
    ('postgres "hots=a";', "invalid connection string"),
    ('postgres "port=many";', "invalid port"),
    ('postgres "host=127.0.0.1";\npostgres "host=127.0.0.1";', "is duplicate"),
    ('postgres_replica "hots=a";', "invalid connection string"),
    ("redis 127.0.0.1:6379;", "redis://"),
    ("redis_sentinel main;", "invalid number of arguments"),
    ("redis redis://127.0.0.1;\nredis_cluster redis://127.0.0.1;",
     "another Redis"),
    ("cache 1k;", "at least 64k"),
    ("cache much;", "at least 64k"),
    ("cache_ttl 0;", "above zero"),
    ("cache_ttl off;", "above zero"),
    ("sweep often;", "above zero"),
    ("migrate maybe;", '"on" or "off"'),
    ("ids random;", '"hash" or "snowflake'),
    ("ids snowflake;", "node="),
    ("s3 http://127.0.0.1/bucket;", "region="),
    ("admin_key_file missing.key;", "No such file"),
    ("admin_key_file /dev/null;", "is empty"),
    ("purge ftp://127.0.0.1/$tag;", "http://"),
    ("scan http://127.0.0.1/ colour=red;", 'invalid parameter "colour"'),
    ("paste_site other;", 'not allowed in "paste_store"'),
]

BAD_SETTINGS = [
    ("location /a/ { paste other; }", 'unknown paste_store "other"'),
    ("location /a { paste_status other; }", 'unknown paste_store "other"'),
    ("location ~ ^/a/ { paste main; }", "not a regex"),
    ("location = /a { paste main; }", "prefix location"),
    ("location @a { paste main; }", "prefix location"),
    ("location /a/ { paste main; paste off; }", "is duplicate"),
    ("location /a/ { paste main; paste_status main; }", "cannot share"),
    ("location /a/ { paste_status main; paste main; }", "cannot share"),
    ("paste_status main;", "not allowed here"),
    ("paste_routes write;", 'invalid value "write"'),
    ("paste_fallthrough yes;", '"on" or "off"'),
    ("paste_base_url example.com;", "http or https URL"),
    ("paste_base_url https://$host/;", "variables"),
    ("paste_base_url https://example.com/?a;", "query"),
    ("paste_site a/b;", "letters, digits"),
    ("paste_create all;", 'invalid value "all"'),
    ("paste_rate 30;", "30r/m"),
    ("paste_rate 0r/s;", "30r/m"),
    ("paste_rate off burst=1;", "30r/m"),
    ("paste_rate 1r/s burst=0;", "burst=N"),
    ("paste_quota 0;", "100m"),
    ("paste_max_size 0;", "1 to 512m"),
    ("paste_max_size 513m;", "1 to 512m"),
    ("paste_expiry 1d;", "links="),
    ("paste_expiry links=0;", "links="),
    ("paste_expiry max=soon;", "never"),
    ("paste_expiry max=1d max=2d;", "is duplicate"),
    ("paste_id_length links=0;", "1 to 22"),
    ("paste_id_length pastes=23;", "1 to 22"),
    ("paste_edge_ttl long;", "invalid value"),
    ("paste_redirect 303;", 'invalid value "303"'),
    ("paste_schemes https JavaScript;", "never"),
    ("paste_schemes https:;", "scheme's name"),
]

BAD_BLOCKS = [
    ("paste_store other { cache off; }", '"other" has no "postgres"'),
    ('paste_store main { postgres "host=127.0.0.1"; }', "is duplicate"),
    ('paste_store off { postgres "host=127.0.0.1"; }', 'other than "off"'),
    ('paste_store a/b { postgres "host=127.0.0.1"; }', "letters, digits"),
]


@pytest.mark.parametrize("block, text, cause", [
    *(("store", *case) for case in BAD_STORES),
    *(("server", *case) for case in BAD_SETTINGS),
    *(("http", *case) for case in BAD_BLOCKS)])
def test_a_bad_setting_is_named_with_its_line(servers, block, text, cause):
    options = {"store": "", block: f"{text} # here\n"}

    if not text.startswith("postgres "):
        options["store"] += 'postgres "host=127.0.0.1";'

    nginx = servers.add(Nginx(**options), start=False)
    path = nginx.directory / "nginx.conf"
    line = path.read_text().partition("# here")[0].count("\n") + 1

    with pytest.raises(ConfigError) as refusal:
        nginx.test_config()

    [complaint] = re.findall(r"\[emerg\].*", str(refusal.value))
    assert cause in complaint
    assert complaint.endswith(f" in {path}:{line}")


def test_a_short_admin_key_draws_a_warning(servers):
    nginx = servers.add(Nginx(
        store='postgres "host=127.0.0.1"; admin_key_file short.key;',
        files={"short.key": "admin\n"}), start=False)

    assert "can be guessed" in nginx.test_config()


def test_the_module_loads_without_an_http_block(servers):
    nginx = Nginx()
    nginx.write("nginx.conf", f"""load_module {MODULE};
        daemon off; pid nginx.pid; error_log stderr; events {{}}""")
    servers.add(nginx).reload(wait=False)

    assert nginx.workers()


def test_a_store_may_follow_its_use_and_include_a_file(servers):
    nginx = servers.nginx(
        None, None,
        files={"secret.conf": f'postgres "{servers.database().conninfo}";'},
        body="""
        server { listen 127.0.0.1:@PORT@; paste late; paste_create anyone; }
        paste_store late { include secret.conf; }""")
    text = "a line\n" * 300_000

    assert nginx.get(nginx.paste(text)["raw_url"]).text == text


def test_the_manual_has_every_directive_and_variable():
    source = subprocess.check_output(
        ["cat", "ngx_http_paste_module.c", "http/store_block.c"],
        cwd=ROOT / "ngx_paste_module", text=True)
    names = re.findall(r'{ ngx_string\("(\w+)"\),\s+(?:ANYWHERE|NGX_CONF'
                       r'|NGX_HTTP|NULL)', source)
    manual = (ROOT / "docs/directives.md").read_text()

    assert sorted(re.findall(r"^### \$?(\w+)$", manual, re.MULTILINE)) \
        == sorted(names)


@pytest.fixture(scope="module")
def mounts(module_servers):
    return module_servers.nginx(
        mount="/s/",
        http="paste_id_length links=5 pastes=22;",
        server="""
        paste_expiry links=3d;
        add_header X-Item "$paste_kind $paste_id $paste_source" always;

        location ^~ /changed/ {
            paste main;
            paste_redirect 308;
            paste_id_length links=3;
            paste_expiry pastes=never;
            paste_schemes https MAILTO;
            paste_max_size 1k;
        }
        location ^~ /capped/ { paste main; paste_expiry pastes=1M max=2d; }
        location ^~ /closed/ { paste main; paste_create users; }
        location ^~ /open/ { paste main; paste_signup on; paste_social on; }
        location ^~ /rate/ { paste main; paste_rate 1r/h burst=3; }
        location ^~ /quota/ { paste main; paste_quota 1k; }
        location ^~ /edge/ {
            paste main;
            paste_edge_ttl 2m;
            location ^~ /edge/off/ { paste main; paste_edge_ttl off; }
        }
        location = /metrics {
            paste_status main;
            if ($arg_if) { add_header X-If yes; }
        }""")


def under(mounts, name, headers=None):
    return Client(mounts.port, f"/{name}/", headers)


def days_left(item):
    left = datetime.fromisoformat(item["expires_at"]) \
        - datetime.now(timezone.utc)
    return round(left / DAY)


def test_defaults(nginx):
    link, paste = nginx.shorten(TARGET, reuse=False), nginx.paste("hello")

    assert (len(link["id"]), len(paste["id"])) == (8, 10)
    assert (days_left(link), days_left(paste)) == (5 * 365, 180)
    assert nginx.get(link["id"]).expect(302).headers["Cache-Control"] \
        == "private, no-cache"


def test_each_parameter_is_inherited_by_itself(mounts):
    changed = under(mounts, "changed")
    link, paste = changed.shorten(TARGET, reuse=False), changed.paste("hello")

    assert (len(link["id"]), len(paste["id"])) == (3, 22)
    assert (days_left(link), paste["expires_at"]) == (3, None)
    assert len(mounts.shorten(TARGET)["id"]) == 5


def test_max_caps_the_defaults_and_what_is_asked(mounts):
    capped = under(mounts, "capped")

    assert days_left(capped.paste("hello")) == 2
    assert days_left(capped.paste("hello", expires_in="1d")) == 1

    for expires_in in ("3d", "never"):
        capped.post("v1/pastes", json={"content": "hello",
                                       "expires_in": expires_in}).expect(400)


def test_redirect_is_the_reading_locations(mounts):
    link = mounts.shorten(TARGET)["id"]

    mounts.get(link).expect(302)
    under(mounts, "changed").get(link).expect(308)


def test_schemes_replace_the_default_ones(mounts):
    changed, mail = under(mounts, "changed"), "mailto:a@example.net"

    assert changed.shorten(mail)["target"] == mail
    changed.post("v1/links", json={"target": "http://a.example/"}).expect(400)
    mounts.post("v1/links", json={"target": mail}).expect(400)


def test_max_size_is_exact(mounts):
    under(mounts, "changed").paste("x" * 1024)
    under(mounts, "changed").post("", "x" * 1025).expect(413)


def test_create(mounts):
    under(mounts, "closed").post("", "hello").expect(401)
    under(mounts, "closed", ADMIN).paste("hello")


def test_signup_and_social(mounts):
    account = {"name": "carol", "password": "a long password"}

    assert mounts.post("v1/users", json=account).status in (401, 403)
    key = under(mounts, "open").post("v1/users", json=account).json()["key"]

    under(mounts, "open").client(key).get("v1/feed").expect(200)
    mounts.client(key).get("v1/feed").expect(404)


def test_rate(mounts):
    client = under(mounts, "rate")

    assert [client.post("", "x").status == 429 for _ in range(4)] \
        == [False, False, False, True]
    under(mounts, "rate", ADMIN).paste("hello")


def test_quota(mounts):
    under(mounts, "quota").paste("x" * 700)
    under(mounts, "quota").post("", "x" * 700).expect(429)


def test_edge_ttl(mounts):
    link = mounts.shorten(TARGET)["id"]

    assert under(mounts, "edge").get(link).headers["Cache-Control"] \
        == "public, max-age=0, s-maxage=120"
    assert under(mounts, "edge/off").get(link).headers["Cache-Control"] \
        == "private, no-cache"


def test_status_stays_on_inside_if(mounts):
    answer = mounts.get("/metrics?if=1").expect(200)

    assert "# TYPE" in answer.text and answer.headers["X-If"] == "yes"


def test_variables(mounts):
    link, paste = mounts.shorten(TARGET)["id"], mounts.paste("hello")["id"]

    for path, item in ((link + ".", f"link {link}"),
                       ("raw/" + paste, f"paste {paste}")):
        wait_until(
            lambda: mounts.get(path).headers["X-Item"] == item + " memory")

    assert mounts.get("missing").headers["X-Item"].strip() == ""


def test_variables_say_nothing_of_a_hidden_item(mounts):
    paste = mounts.admin.paste("secret", visibility="private")

    assert mounts.get(paste["raw_url"]).expect(404).headers["X-Item"].strip() \
        == ""
