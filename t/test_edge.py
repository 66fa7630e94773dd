"""Shared caches in front: the headers, a real proxy_cache and Varnish."""

import gzip
import itertools
import re
import time
from datetime import datetime

import pytest

from harness import ADMIN_KEY, Client, free_port, wait_until
from harness.examples import start_example
from harness.varnish import Varnish
from pastes import GZIP, MB, prose, upload

TARGET = "https://example.org/"


def start_proxy_cache(servers):
    return start_example(
        servers, "edge-proxy-cache.conf",
        {"8081": str(free_port()), "8082": str(free_port())})


def start_varnish(servers):
    port = free_port()
    origin = start_example(servers, "edge-varnish.conf", {"6091": str(port)})
    varnish = servers.add(Varnish(origin.port, port))
    wait_until(lambda: varnish.get("healthz").status == 200)
    return varnish


@pytest.fixture(scope="module", params=[start_proxy_cache, start_varnish],
                ids=["proxy_cache", "varnish"])
def edge(request, module_servers):
    return Client(request.param(module_servers).port)


@pytest.fixture
def admin(edge):
    return edge.client(ADMIN_KEY)


@pytest.fixture(scope="module")
def origin(module_servers):
    return module_servers.nginx(location="paste_edge_ttl 1h;")


def is_hit(answer):
    return (answer.headers["X-Cache"] == "HIT"
            or " " in answer.headers.get("X-Varnish", ""))


def cached(edge, path, **options):
    return wait_until(
        lambda: is_hit(answer := edge.get(path, **options)) and answer,
        what="a hit")


def test_reads_are_private_by_default(nginx):
    paste = nginx.paste("x")

    for url in nginx.shorten(TARGET)["url"], paste["url"], paste["raw_url"]:
        headers = nginx.get(url).headers

        assert headers["Cache-Control"] == "private, no-cache"
        assert headers["Cache-Tag"] is headers["Surrogate-Key"] is None


def test_shared_answers_are_tagged_and_the_same_for_all(origin):
    paste = origin.paste("x")

    for url in origin.shorten(TARGET)["url"], paste["url"], paste["raw_url"]:
        first = origin.get(url)
        second = origin.get(url, headers={
            "Cookie": "a=b", "Accept": "text/html", "Host": "evil.test"})

        assert first.body == second.body

        for headers in first.headers, second.headers:
            assert headers["Cache-Control"] == (
                "public, max-age=0, s-maxage=3600")
            assert headers["Cache-Tag"] == headers["Surrogate-Key"] is not None
            assert headers["Set-Cookie"] is None


def test_lifetime_ends_before_the_item_does(origin):
    link = origin.shorten(TARGET, expires_in=100)
    control = origin.get(link["id"]).headers["Cache-Control"]

    assert 0 < int(re.search(r"s-maxage=(\d+)", control)[1]) < 100


def test_answers_under_the_operators_login_are_private(origin, servers):
    inside = servers.beside(
        origin, location="paste_edge_ttl 1h; paste_user $http_x_user;")
    answer = inside.get(origin.shorten(TARGET)["id"])

    assert answer.headers["Cache-Control"] == "private, no-cache"


def test_edit_and_delete_reach_every_url_and_coding(edge, admin):
    admin.shorten(TARGET, slug="né")
    content = prose(MB)
    paste = admin.paste(content, slug="doomed")
    reads = [(path, coding) for coding in ({}, GZIP) for path in (
        "doomed", "raw/doomed", "doomed.py", "DOOMED", "raw/doomed?a=b",
        "qr/doomed", "qr/doomed.png")]

    assert cached(edge, "né").headers["Location"] == TARGET
    assert cached(edge, paste["raw_url"]).body == content
    assert gzip.decompress(
        cached(edge, paste["raw_url"], headers=GZIP).body) == content
    assert edge.get(paste["raw_url"], headers={
        "Range": "bytes=9-99"}).expect(206).body == content[9:100]

    for path, coding in reads:
        edge.get(path, headers=coding).expect(200)

    admin.patch("v1/links/né", json={"target": TARGET + "new"}).expect(200)
    admin.delete("v1/pastes/doomed").expect(204)

    wait_until(lambda: edge.get("né").headers["Location"] == TARGET + "new")
    wait_until(lambda: all(edge.get(path, headers=coding).status == 404
                           for path, coding in reads), what="the purge")


def test_new_slug_replaces_the_lower_case_one_that_answered(edge, admin):
    admin.shorten(TARGET, slug="shadow")

    assert edge.get("Shadow").headers["Location"] == TARGET

    admin.shorten(TARGET + "2", slug="Shadow")

    assert edge.get("Shadow").headers["Location"] == TARGET + "2"


def test_item_expires_on_time(edge, admin):
    def cached_link():
        link = admin.shorten(TARGET, expires_in=next(lifetimes))
        edge.get(link["id"])
        return is_hit(edge.get(link["id"])) and link

    # A busy machine may need more time to see a hit.
    lifetimes = itertools.count(3)
    link = wait_until(cached_link)

    time.sleep(max(0, datetime.fromisoformat(link["expires_at"]).timestamp()
                   + 0.01 - time.time()))
    edge.get(link["id"]).expect(404)


def test_miss_is_not_kept(edge, admin):
    edge.get("later").expect(404)
    admin.shorten(TARGET, slug="later")
    edge.get("later").expect(302)


def test_guarded_content_is_never_shared(edge, admin):
    key = admin.post("v1/users", json={
        "name": "owner", "password": "a long password"}).json()["key"]
    owner = edge.client(key)
    private = owner.paste("x", visibility="private")["raw_url"]
    locked = admin.paste("x", password="right")["raw_url"]
    burn = admin.paste("x", burn=True)["raw_url"]

    edge.get(private, headers={"X-Api-Key": key}).expect(200)
    edge.get(private).expect(404)
    edge.get(locked, headers={"X-Password": "right"}).expect(200)
    edge.get(locked).expect(401)
    edge.post(burn).expect(200)
    edge.post(burn).expect(404)


def test_authorized_answers_and_rules_are_never_shared(edge, admin):
    plain = admin.shorten(TARGET, reuse=False)["id"]
    ruled = admin.shorten(TARGET, rules=[
        {"language": "fr", "target": TARGET + "fr"}])["id"]

    admin.get(plain).expect(302)
    edge.get(ruled, headers={"Accept-Language": "fr"}).expect(302)

    assert not is_hit(edge.get(plain))
    assert edge.get(ruled).headers["Location"] == TARGET


def test_head_uses_no_visit(edge, admin):
    link = admin.shorten(TARGET, max_visits=1)["id"]
    visitor = edge.client(headers={"User-Agent": "Mozilla/5.0 Firefox/120.0"})

    assert visitor.head(link).headers["Location"] is None

    visitor.get(link).expect(302)
    visitor.get(link).expect(404)


def test_forwarded_query_is_each_visitors_own(edge, admin):
    link = admin.shorten(TARGET, forward_query=True)["id"]

    for query in "", "?a=1", "?a=2", "":
        assert edge.get(link + query).headers["Location"] == TARGET + query


def test_longest_target_and_largest_paste_pass(edge, admin):
    target = TARGET.ljust(16 * 1024, "x")
    link = admin.shorten(target)
    url, _ = upload(admin, prose(10 * MB))

    assert cached(edge, link["id"]).headers["Location"] == target
    assert edge.get(url).body == prose(10 * MB)
