"""The calls that "purge" makes, and when it makes them again."""

import json
import time

import pytest

from harness import free_port, wait_until
from harness.examples import start_example
from harness.receiver import Receiver
from pastes import count

EDGE = "paste_edge_ttl 1h; paste_base_url https://sho.rt/s/;"


@pytest.fixture
def cache():
    with Receiver() as receiver:
        yield receiver


def revoke(nginx, hurry=True, **fields):
    """Makes and deletes a link; returns the tag that it was served with."""
    link = nginx.admin.shorten("https://example.com/", reuse=False, **fields)
    tag = nginx.get(link["id"]).headers["Cache-Tag"]
    nginx.admin.delete(f"v1/links/{link['id']}").expect(204)

    if hurry:
        age(nginx, "2s")

    return tag


def age(nginx, time):
    nginx.sql("UPDATE paste.revocations SET at = at - %s::interval", time)


def wait_done(nginx):
    wait_until(lambda: nginx.database.value(
        "SELECT greatest(min(h.position), 0) = min(s.position) "
        "AND NOT EXISTS (SELECT FROM paste.hook_calls) "
        "FROM paste.hooks h, paste.state s"), what="the queue to be empty")


def retry_now(nginx):
    nginx.sql("UPDATE paste.hook_calls SET due_at = now() WHERE failures = 1")


@pytest.mark.parametrize("directive, complaint", [
    ("http://127.0.0.1/", "does not say what to purge"),
    ("http://127.0.0.1/$uri", 'unknown placeholder "$uri"'),
    ("http://127.0.0.1/$tags", "only in a header or the body"),
    ("http://127.0.0.1/$path body=$tags", "cannot mix"),
    ("http://127.0.0.1/$tag body=$secret", 'needs both "secret="'),
    ("http://127.0.0.1/$tag secret=paste.key", 'needs both "secret="'),
    ("http://127.0.0.1/$tag body=$secret secret=absent", "No such file"),
    ("http://127.0.0.1/$tag method=purge", "method in capitals"),
    ("http://127.0.0.1/$tag header=Name", "header=Name: value"),
    ('http://127.0.0.1/$tag "header=A: b\\r\\nC: d"', "header=Name: value"),
    ("http://127.0.0.1/$tag accept=404,x", "needs statuses"),
    ("http://127.0.0.1/$tag heder=x", 'invalid parameter "heder"'),
    ("file:///$tag", 'must start with "http://"'),
    ("$url", 'needs "paste_base_url"'),
])
def test_bad_setting_is_named(servers, directive, complaint):
    assert complaint in servers.refusal(store=f"purge {directive};")


def test_call_is_made_as_written_once_every_nginx_knows(servers, cache):
    nginx = servers.nginx(location=EDGE, files={"token": "t0ken\n"}, store=f"""
        purge "{cache.url}/a/${{tag}}b?c=$tag" method=PURGE secret=token
              "header=X-Key: $secret" "header=X-Ban: ^$tag$"
              body=$tag+$tag;""")
    before = time.monotonic()
    tag = revoke(nginx, hurry=False)
    [call] = cache.wait(1)

    assert (call.method, call.path) == ("PURGE", f"/a/{tag}b?c={tag}")
    assert call.headers["X-Key"] == "t0ken"
    assert call.headers["X-Ban"] == f"^{tag}$"
    assert call.body.decode() == f"{tag}+{tag}"
    assert call.at >= before + 2


def test_each_url_under_each_base_of_the_site_is_purged(servers, cache):
    nginx = servers.nginx(
        store=f"purge {cache.url}$path 'body=$host $url';", location=EDGE,
        server=f"""
            location /same/ {{ paste main; {EDGE} }}
            location /b/ {{ paste main; paste_base_url http://b.test:81; }}
            location /c/ {{ paste main; paste_base_url http://c.test/;
                            paste_site other; }}""")
    revoke(nginx, slug="né")
    wait_done(nginx)

    assert sorted((call.path, call.body.decode()) for call in cache.calls) == \
        sorted((mount + path, f"{host} {scheme}://{host}{mount}{path}")
               for scheme, host, mount in [("https", "sho.rt", "/s/"),
                                           ("http", "b.test:81", "/")]
               for path in ["n%C3%A9", "n%C3%A9+",
                            "raw/n%C3%A9", "qr/n%C3%A9"])


def test_nodes_share_batches_and_skip_accounts(servers, cache):
    nginx = servers.nginx(store=f"purge {cache.url} body=$tags_json;",
                          workers=2)
    servers.beside(nginx)
    wait_until(lambda: count(nginx, "hooks"))
    nginx.sql("SELECT paste.revoke(array_agg('default/' || n) || '{@1}') "
              "FROM generate_series(1, 1250) n")
    age(nginx, "2s")
    wait_done(nginx)
    batches = [json.loads(call.body) for call in cache.calls]
    tags = sum(batches, [])

    assert len(tags) == len(set(tags)) == 1250
    assert max(map(len, batches)) == 100


def test_retry_outlives_the_nginx_that_failed(servers, cache):
    nginx = servers.nginx(store=f"purge {cache.url}/$tag;", location=EDGE)
    cache.answer = lambda call: (500, b"")
    tag = revoke(nginx)
    wait_until(lambda: count(nginx, "hook_calls WHERE failures > 0"))
    nginx.kill()

    assert f"purge 127.0.0.1:{cache.port}: answered 500" in nginx.log()

    cache.calls.clear()
    cache.answer = lambda call: (200, b"x" * 99000)
    nginx.sql("UPDATE paste.hook_calls SET due_at = now()")
    nginx.start()
    wait_done(nginx)

    assert {call.path for call in cache.calls} == {f"/{tag}"}


def test_failures_hold_up_no_other_item_or_cache(servers, cache):
    nginx = servers.nginx(location=EDGE, store=f"""
        purge http://127.0.0.1:{free_port()}/$tag;
        purge {cache.url}/$tag accept=404;""")
    cache.answer = lambda call: (400 if call.path == f"/{bad}" else 404, b"")
    bad = revoke(nginx)
    good = revoke(nginx)

    def calls(tag):
        return [call.path for call in cache.calls].count(f"/{tag}")

    wait_until(lambda: retry_now(nginx) or calls(bad) > 1)
    wait_until(lambda: count(nginx, "hook_calls") == 3 and calls(good))

    assert calls(good) == 1


def test_redirect_is_not_followed_and_a_week_is_the_end(servers, cache):
    nginx = servers.nginx(store=f"purge {cache.url}/$tag;", location=EDGE)
    cache.headers["Location"] = f"{cache.url}/elsewhere"
    cache.answer = lambda call: (307, b"")
    tag = revoke(nginx)
    cache.wait(1)
    nginx.sql("UPDATE paste.hook_calls SET queued_at = now() - interval '8d'")
    wait_until(lambda: retry_now(nginx) or "gave up on 1" in nginx.log())

    assert {call.path for call in cache.calls} == {f"/{tag}"}
    assert count(nginx, "hook_calls") == 0


def test_change_during_a_call_is_purged_again(nginx):
    def take():
        return nginx.sql("SELECT * FROM paste.take_calls('test', false, 9)")

    nginx.sql("SELECT paste.queue_calls('test', '{a/b}')")
    [(_, ticket)] = take()
    assert take() == []

    nginx.sql("SELECT paste.queue_calls('test', '{a/b}')")
    nginx.sql("SELECT paste.settle_calls('test', '{a/b}', %s, true)", ticket)
    assert len(take()) == 1


def test_log_is_kept_for_a_purge_that_is_behind(servers, cache):
    nginx = servers.nginx(store=f"purge {cache.url}/$tag;", location=EDGE)
    wait_until(lambda: count(nginx, "hooks"))
    nginx.stop()
    nginx.sql("SELECT paste.revoke('{a/1,a/2,a/3}')")
    age(nginx, "3d")
    nginx.sql("SELECT paste.sweep()")
    nginx.start()

    assert len(cache.wait(3)) == 3


def test_cloudflare_example_sends_what_its_api_takes(servers, cache):
    nginx = start_example(
        servers, "edge-cloudflare.conf",
        {"https://api.cloudflare.com": cache.url},
        files={"cloudflare.token": "t0ken"})
    tag = revoke(nginx)
    [call] = cache.wait(1)

    assert call.method == "POST"
    assert call.path == "/client/v4/zones/ZONE_ID/purge_cache"
    assert call.headers["Authorization"] == "Bearer t0ken"
    assert call.headers["Content-Type"] == "application/json"
    assert json.loads(call.body) == {"tags": [tag]}


def test_fastly_example_sends_what_its_api_takes(servers, cache):
    nginx = start_example(
        servers, "edge-fastly.conf", {"https://api.fastly.com": cache.url},
        files={"fastly.token": "t0ken"})
    tag = revoke(nginx)
    [call] = cache.wait(1)

    assert (call.method, call.path) == ("POST", "/service/SERVICE_ID/purge")
    assert call.headers["Fastly-Key"] == "t0ken"
    assert call.headers["Surrogate-Key"] == tag
    assert call.headers["Content-Length"] == "0"
