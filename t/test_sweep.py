"""The sweeper reclaims what has expired, and nothing else."""

import random
import time

from harness import wait_until
from harness.probes import served_from

TARGET = "https://example.com/sweep"


def count(nginx, rows):
    return nginx.database.value(f"SELECT count(*) FROM paste.{rows}")


def add_expired(nginx, number):
    nginx.sql("""INSERT INTO paste.items (key, kind, created_at, expires_at,
                                          target)
                 SELECT 'default/old' || n, 'l', now(), now(), %s
                 FROM generate_series(1, %s) n""", TARGET, number)


def test_expired_items_and_their_bodies_are_reclaimed(servers):
    nginx = servers.nginx(redis=None, store="sweep 200ms;")
    kept = [nginx.paste("text", expires_in="never"), nginx.paste("text"),
            nginx.shorten(TARGET)]
    nginx.shorten(TARGET, expires_in=1)
    nginx.paste(random.Random(1).randbytes(300000), expires_in=1)

    wait_until(lambda: count(nginx, "items") == len(kept))
    wait_until(lambda: not count(nginx, "body_chunks")
               + count(nginx, "loose_bodies"))

    for item in kept:
        assert nginx.get(item["id"]).status in (200, 302)


def test_ids_that_must_not_be_reused_outlast_the_sweep(servers):
    nginx = servers.nginx(redis=None, store="sweep 200ms;")
    deleted = nginx.shorten(TARGET)["id"]
    nginx.admin.delete(f"v1/links/{deleted}").expect(204)
    nginx.shorten(TARGET, slug="published", expires_in=1)

    wait_until(lambda: not count(nginx, "items WHERE target IS NOT NULL"))

    assert nginx.shorten(TARGET)["id"] != deleted
    nginx.post("v1/links",
               json={"target": TARGET, "slug": "published"}).expect(409)

    nginx.sql("UPDATE paste.items SET expires_at = timezone('UTC',"
              " timezone('UTC', expires_at) - interval '30 days')"
              " WHERE key = 'default/published'")
    wait_until(lambda: not count(nginx, "items WHERE custom"))


def test_several_nodes_clear_a_backlog_without_waiting_for_each_turn(servers):
    nginx = servers.nginx(redis=None, store="sweep off;", workers=2)
    add_expired(nginx, 20000)
    nginx.reload(store="sweep 2s;")
    nodes = [nginx, servers.beside(nginx)]

    # At one batch a turn, each node would need 80 s.
    wait_until(lambda: not count(nginx, "items"))

    assert not any("query failed" in node.log() for node in nodes)


def test_frequent_reloads_do_not_put_the_sweep_off(servers):
    nginx = servers.nginx(redis=None, store="sweep 1500ms;")
    add_expired(nginx, 1)

    def swept():
        nginx.reload()
        time.sleep(0.2)
        return not count(nginx, "items")

    wait_until(swept)


def test_old_revocations_are_pruned_and_no_cache_minds(servers):
    nginx = servers.nginx(redis=None, store="sweep 200ms;")
    kept = nginx.shorten(TARGET)["id"]

    for _ in range(3):
        nginx.admin.delete(f"v1/pastes/{nginx.paste('x')['id']}").expect(204)

    epoch = nginx.sql("SELECT epoch FROM paste.state")
    nginx.sql("UPDATE paste.revocations SET at = at - interval '25 hours'")

    wait_until(lambda: count(nginx, "revocations") == 1)
    nginx.admin.delete(f"v1/pastes/{nginx.paste('x')['id']}").expect(204)

    served_from(nginx, kept, "memory")
    assert nginx.sql("SELECT epoch FROM paste.state") == epoch
