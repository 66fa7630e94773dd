"""Memory, Redis and PostgreSQL give the same answers, and no late ones."""

import random
import time
from datetime import datetime, timezone

import pytest

from harness import wait_until
from harness.probes import at_once, seconds, served_from, sleep_until

TARGET = "https://example.com/tiers"


@pytest.fixture(scope="module")
def tiers(module_servers):
    """Three servers of one store, by the fastest tier that each has."""
    memory = module_servers.nginx(store="sweep off;")

    return {
        "memory": memory,
        "redis": module_servers.beside(memory, store="sweep off; cache off;"),
        "postgres": module_servers.nginx(memory.database, None,
                                         store="sweep off; cache off;")}


def redis_keys(nginx, id):
    return nginx.redis.call("KEYS", f"*/{id}")


def test_each_tier_answers_in_its_turn(tiers):
    nginx = tiers["memory"]
    link = nginx.shorten(TARGET)["id"]
    content = b"\xef\xbb\xbfa\0b\r\ncaf\xe9"
    paste = f"raw/{nginx.paste(content)['id']}"

    for path in (link, paste):
        assert nginx.get(path).headers["X-Source"] == "postgres"

    for tier, node in tiers.items():
        assert served_from(node, link, tier).headers["Location"] == TARGET
        assert served_from(node, paste, tier).body == content


def test_what_redis_answers_is_kept_in_memory(tiers):
    def first_read_is_from_redis():
        id = tiers["redis"].shorten(TARGET, reuse=False)["id"]
        served_from(tiers["redis"], id, "redis")

        return tiers["memory"].get(id).headers["X-Source"] == "redis" and id

    id = wait_until(first_read_is_from_redis)

    assert tiers["memory"].get(id).headers["X-Source"] == "memory"


def test_a_new_item_resolves_at_once_where_it_was_just_missed(tiers):
    for number in range(20):
        slug = f"new-{number}"

        for node in tiers.values():
            node.get(slug).expect(404)

        tiers["postgres"].shorten(TARGET, slug=slug)

        for node in tiers.values():
            node.get(slug).expect(302)


def test_reads_that_share_a_batch_get_their_own_answers(tiers):
    links = tiers["memory"].post("v1/links", json=[
        {"target": f"{TARGET}/{n}"} for n in range(10)]).json()
    links.append({"id": "missing", "target": None})

    def read(number):
        for link in random.Random(number).choices(links, k=10):
            for node in tiers.values():
                assert node.get(link["id"]).headers["Location"] \
                    == link["target"]

    at_once(12, read)


def test_guarded_items_are_never_cached(tiers):
    nginx = tiers["memory"]
    secret = nginx.paste("text", password="open sesame")["id"]
    counted = nginx.shorten(TARGET, max_visits=9)["id"]

    for path in [f"raw/{secret}", counted] * 2:
        answer = nginx.get(path, headers={"X-Password": "open sesame",
                                          "User-Agent": "Mozilla/5.0"})

        assert answer.status in (200, 302)
        assert answer.headers["X-Source"] == "postgres"
        assert answer.headers["Cache-Control"] == "no-store"

    assert not redis_keys(nginx, secret) + redis_keys(nginx, counted)


def cached_until_soon(tiers):
    """A link that is in every tier, and when it expires."""
    for life in (1, 4, 16):
        expiry = datetime.fromtimestamp(time.time() + life, timezone.utc)
        answer = tiers["memory"].post("v1/links", json={
            "target": TARGET,
            "expires_at": expiry.isoformat(timespec="milliseconds")})

        while time.time() < expiry.timestamp():
            link = answer.expect(201).json()

            if all(node.get(link["id"]).headers["X-Source"] == tier
                   for tier, node in tiers.items()):
                return link["id"], seconds(link["expires_at"])

    pytest.fail("no link reached every tier in its life")


def test_expiry_is_exact_in_every_tier(tiers):
    id, expiry = cached_until_soon(tiers)
    redis = tiers["redis"].redis

    # It must not be Redis's own timer that hides the link.
    for key in redis_keys(tiers["redis"], id):
        assert redis.call("PEXPIRETIME", key) < (expiry + 10) * 1000
        redis.call("PERSIST", key)

    sleep_until(expiry - 0.1)
    after = 0

    while after < 6:
        for node in tiers.values():
            start = time.time()
            status = node.get(id).status

            if start > expiry:
                assert status == 404
                after += 1
            elif time.time() < expiry:
                assert status == 302


def test_a_link_that_was_renewed_outlives_its_cached_expiry(tiers, servers):
    brief = servers.beside(tiers["memory"], location="paste_expiry links=2s;")
    link = brief.shorten(TARGET + "/renewed")
    brief.get(link["id"])
    renewed = tiers["memory"].shorten(TARGET + "/renewed")

    sleep_until(seconds(link["expires_at"]))
    brief.get(renewed["id"]).expect(302)


def test_nothing_is_cached_for_longer_than_cache_ttl(servers):
    nginx = servers.nginx(store="cache_ttl 1s;")
    id = nginx.shorten(TARGET)["id"]
    served_from(nginx, id, "memory")

    for key in redis_keys(nginx, id):
        assert nginx.redis.call("PTTL", key) <= 1000
        nginx.redis.call("PERSIST", key)

    time.sleep(1.01)
    assert nginx.get(id).headers["X-Source"] == "postgres"


def test_a_full_memory_tier_drops_the_cold_and_keeps_the_hot(servers):
    nginx = servers.nginx(redis=None, store="cache 64k;")
    draw = random.Random(1)
    pastes = {}

    for _ in range(150):
        content = draw.randbytes(draw.randrange(1, 4000))
        pastes[f"raw/{nginx.paste(content)['id']}"] = content

    hot, cold, *_ = pastes
    served_from(nginx, hot, "memory")

    for path, content in pastes.items():
        assert nginx.get(path).body == content
        assert nginx.get(hot).headers["X-Source"] == "memory"

    assert nginx.get(cold).headers["X-Source"] == "postgres"

    def churn(number):
        for path in random.Random(number).choices(list(pastes)[:40], k=150):
            assert nginx.get(path).body == pastes[path]

    nginx.reload(workers=3)
    at_once(6, churn)


def test_an_item_too_large_for_the_memory_tier_is_still_served(servers):
    nginx = servers.nginx(store="cache 64k;")
    content = random.Random(1).randbytes(90000)
    path = f"raw/{nginx.paste(content)['id']}"

    assert served_from(nginx, path, "redis").body == content
