"""Sentinel and Cluster, while their servers come and go."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import free_port, wait_until
from harness.cached import make_links, source, wait_in_redis, wait_logged
from harness.redis_groups import QUICK_SYNC, Cluster, Sentinel, is_synced


def behind_sentinels(servers, *arguments, name="main", **options):
    return servers.nginx(
        redis=None, **options,
        store=f"cache off; redis_sentinel {name} {' '.join(arguments)};")


def on_cluster(servers, *urls):
    return servers.nginx(redis=None,
                         store=f"cache off; redis_cluster {' '.join(urls)};")


def key_of(link, shards):
    """The link's key, and the shard that holds it."""
    (found,) = [(key, shard) for shard in shards
                for key in shard.call("KEYS", f"*{link['id']}*")]
    return found


@pytest.mark.parametrize("fault", ["kill", "freeze", "switch"])
def test_sentinel_failover_is_followed(servers, fault):
    primary = servers.redis(QUICK_SYNC)
    replica = servers.redis(f"replicaof 127.0.0.1 {primary.port}")
    wait_until(lambda: is_synced(replica))
    sentinel = servers.add(Sentinel(primary))
    nginx = behind_sentinels(servers, sentinel.url)
    links = make_links(nginx, 1)

    wait_in_redis(nginx, links)
    wait_until(sentinel.can_fail_over)

    if fault == "switch":
        sentinel.call("SENTINEL", "FAILOVER", "main")
    else:
        getattr(primary, fault)()
        sentinel.lose_patience()

    wait_until(lambda: source(nginx, links[0])
               and f"is now 127.0.0.1 port {replica.port}" in nginx.log())

    links += make_links(nginx, 1)
    wait_in_redis(nginx, links)
    assert replica.call("KEYS", f"*{links[1]['id']}")


def test_sentinel_that_names_a_replica_is_passed_over(servers):
    primary = servers.redis()
    replica = servers.redis(f"replicaof 127.0.0.1 {primary.port}")
    mistaken, right = (servers.add(Sentinel(redis))
                       for redis in (replica, primary))
    nginx = behind_sentinels(servers, mistaken.url, right.url)

    wait_in_redis(nginx, make_links(nginx, 1))
    assert "it is not the primary" in nginx.log()
    assert b"cmdstat_mget" not in replica.call("INFO", "commandstats")


def test_sentinels_may_be_down(servers):
    sentinel = servers.add(Sentinel(servers.redis()))
    nginx = behind_sentinels(servers, f"redis://127.0.0.1:{free_port()}",
                             sentinel.url)
    wait_in_redis(nginx, make_links(nginx, 1))

    sentinel.kill()
    wait_logged(nginx, f"redis sentinel 127.0.0.1:{sentinel.port}")
    wait_in_redis(nginx, make_links(nginx, 1))


def test_sentinel_has_its_own_password(servers):
    primary = servers.redis("requirepass for-data")
    sentinel = servers.add(Sentinel(
        primary, "sentinel auth-pass main for-data\nrequirepass for-sentinel"))
    nginx = behind_sentinels(
        servers, f"redis://:for-data@127.0.0.1:{sentinel.port}/1",
        "sentinel_password_file=secret", files={"secret": "for-sentinel"})

    wait_in_redis(nginx, make_links(nginx, 1))


def test_unknown_primary_is_explained(servers):
    sentinel = servers.add(Sentinel(servers.redis()))
    nginx = behind_sentinels(servers, sentinel.url, name="other")

    wait_logged(nginx, 'it knows no primary named "other"')
    assert source(nginx, *make_links(nginx, 1)) == "postgres"


def test_cluster_keys_go_straight_to_their_nodes(servers):
    cluster = Cluster(servers)
    nginx = on_cluster(servers, f"redis://127.0.0.1:{free_port()}",
                       cluster.shards[0].url)
    wait_until(lambda: all(
        b"cmdstat_ping" in shard.call("INFO", "commandstats")
        for shard in cluster.shards), what="nginx to find every node")

    links = make_links(nginx, 50)
    wait_in_redis(nginx, links)

    for shard in cluster.shards:
        assert shard.call("DBSIZE") > 0
        assert b"errorstat" not in shard.call("INFO", "errorstats")

    for link in links:
        nginx.admin.delete(f"v1/links/{link['id']}").expect(204)

    wait_until(lambda: not any(s.call("DBSIZE") for s in cluster.shards))


def test_cluster_reshard_costs_no_hit(servers):
    cluster = Cluster(servers)
    nginx = on_cluster(servers, cluster.shards[0].url)
    link, = make_links(nginx, 1)
    wait_in_redis(nginx, [link])

    key, old = key_of(link, cluster.shards)
    new = cluster.add_shard()
    slot = cluster.begin_move(key, old, new)

    # ASK holds for one command: the next goes to the old owner again.
    assert [source(nginx, link) for _ in range(3)] == ["redis"] * 3
    assert b"errorstat_ASK:count=3" in old.call("INFO", "errorstats")

    cluster.end_move(slot, new)
    old.call("CONFIG", "RESETSTAT")

    assert [source(nginx, link) for _ in range(5)] == ["redis"] * 5
    assert not re.search(rb"MOVED:count=[2-5]", old.call("INFO", "errorstats"))

    # Slots go on moving while readers come from all sides.
    links = make_links(nginx, 30)
    wait_in_redis(nginx, links)

    with ThreadPoolExecutor(4) as pool:
        for moving in links:
            key, owner = key_of(moving, cluster.shards)
            reads = pool.map(source, [nginx] * 8, [moving] * 8)

            if owner is not new:
                cluster.end_move(cluster.begin_move(key, owner, new), new)

            assert all(reads)

    wait_in_redis(nginx, links)
    assert new.call("DBSIZE") == 31


def test_lost_cluster_node_fails_only_its_keys(servers):
    cluster = Cluster(servers)
    victim = cluster.shards[0]
    nginx = on_cluster(servers, victim.url)
    links = make_links(nginx, 50)
    wait_in_redis(nginx, links)

    expected = ["postgres" if key_of(link, cluster.shards)[1] is victim
                else "redis" for link in links]
    assert len(set(expected)) == 2

    def only_its_keys_are_lost():
        return [source(nginx, link) for link in links] == expected

    victim.freeze()
    wait_until(only_its_keys_are_lost)
    wait_logged(nginx, f"redis 127.0.0.1:{victim.port}")

    victim.thaw()
    wait_in_redis(nginx, links)

    victim.kill()
    wait_until(only_its_keys_are_lost)


def test_cluster_failover_is_followed(servers):
    cluster = Cluster(servers)
    victim = cluster.shards[0]
    replica = cluster.add_replica(victim)
    nginx = on_cluster(servers, victim.url)
    links = make_links(nginx, 50)
    wait_in_redis(nginx, links)

    victim.kill()

    wait_in_redis(nginx, links)
    assert replica.call("ROLE")[0] == b"master"
    nginx.quit()
