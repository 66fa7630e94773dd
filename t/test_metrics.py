"""paste_status."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness import ROOT, free_port, wait_until
from harness.cached import STATUS, make_links, metrics, source, wait_in_redis

CREATED = 'paste_requests_total{method="POST",route="/v1/links",status="201"}'
LAG = "paste_revocation_lag_seconds"


@pytest.fixture(scope="module")
def nginx(module_servers):
    return module_servers.nginx(server=STATUS, workers=2)


def total(nginx, pattern):
    return sum(value for name, value in metrics(nginx).items()
               if re.search(pattern, name))


def test_prometheus_can_read_it_and_the_manual_lists_it(nginx):
    source(nginx, *make_links(nginx, 1))
    answer = nginx.get("/metrics").expect(200)
    families = list(text_string_to_metric_families(answer.text))
    manual = (ROOT / "docs/monitoring.md").read_text()

    assert answer.headers["Content-Type"].startswith(
        "text/plain; version=0.0.4")
    assert len(families) == 9

    for family in families:
        assert family.type != "unknown" and family.samples
        assert f"`{family.name}" in manual


def test_histograms_are_cumulative(nginx):
    source(nginx, *make_links(nginx, 1))
    samples = metrics(nginx)

    for name, label in (("paste_batch_size", 'kind="read"'),
                        ("paste_batch_size", 'kind="redis"'),
                        ("paste_batch_size", 'kind="insert"'),
                        ("paste_backend_latency_seconds", 'backend="redis"'),
                        ("paste_backend_latency_seconds",
                         'backend="postgres"')):
        buckets = [value for series, value in samples.items()
                   if series.startswith(f"{name}_bucket{{{label}")]

        assert buckets == sorted(buckets)
        assert buckets[-1] == samples[f"{name}_count{{{label}}}"] > 0
        assert samples[f"{name}_sum{{{label}}}"] > 0


def test_only_get_and_head(nginx):
    assert nginx.head("/metrics").expect(200).body == b""
    nginx.post("/metrics").expect(405)


def test_requests_add_no_labels(nginx):
    nginx.get("first-missing").expect(404)
    nginx.get("v1/first/missing/route").expect(404)
    before = set(metrics(nginx))

    nginx.get('second"missing').expect(404)
    nginx.get("v1/second/missing/route").expect(404)

    assert set(metrics(nginx)) == before
    assert total(nginx, 'status="404"') >= 4


def test_counts_are_exact_across_workers_and_reloads(servers):
    nginx = servers.nginx(server=STATUS, workers=3)
    link, = make_links(nginx, 1)

    with ThreadPoolExecutor(4) as pool:
        for workers in (3, 1, 2):
            reads = [pool.submit(source, nginx, link) for _ in range(100)]
            nginx.reload(workers=workers)
            assert all(read.result() for read in reads)

    wait_until(lambda: total(nginx, 'status="302"') == 300)
    assert total(nginx, "^paste_reads_total") == 300
    assert metrics(nginx)[CREATED] == 1
    assert metrics(nginx)['paste_batch_size_sum{kind="insert"}'] == 1


def test_reads_are_counted_by_tier(servers):
    first = servers.nginx(server=STATUS)
    second = servers.beside(first)
    link, = make_links(first, 1)

    for nginx in (first, second):
        seen = [source(nginx, link) for _ in range(3)]

        for tier in ("memory", "redis", "postgres", "s3"):
            assert (metrics(nginx)[f'paste_reads_total{{source="{tier}"}}']
                    == seen.count(tier))


def test_breaker_of_redis(servers):
    nginx = servers.nginx(server=STATUS, store="cache off;")
    up = 'paste_backend_up{backend="redis"}'
    wait_in_redis(nginx, make_links(nginx, 1))
    assert metrics(nginx)[up] == 1

    nginx.redis.kill()
    wait_until(lambda: metrics(nginx)[up] == 0)

    nginx.redis.start()
    wait_until(lambda: metrics(nginx)[up] == 1)


def test_outage_of_postgres_shows_as_lag(servers):
    postgres = servers.postgres()
    nginx = servers.nginx(postgres.database(), None, server=STATUS)
    up = 'paste_backend_up{backend="postgres"}'
    assert 'backend="redis"' not in nginx.get("/metrics").text

    postgres.stop()
    wait_until(lambda: metrics(nginx)[LAG] > 1 and metrics(nginx)[up] == 0)

    postgres.start()
    wait_until(lambda: metrics(nginx)[LAG] < 1 and metrics(nginx)[up] == 1)


def test_lag_is_infinite_until_the_log_is_read(servers):
    nginx = servers.nginx(
        None, None, server=STATUS, wait=False,
        store=f'postgres "host=127.0.0.1 port={free_port()}";')

    assert metrics(nginx)[LAG] == float("inf")


def test_waiting_writes_show_as_queue_depth(nginx):
    depth = 'paste_queue_depth{lane="write"}'

    with ThreadPoolExecutor(1) as pool, nginx.database.connect() as blocker:
        with blocker.cursor() as cursor:
            cursor.execute("BEGIN; LOCK paste.items IN SHARE MODE")
            pool.submit(make_links, nginx, 1)
            wait_until(lambda: metrics(nginx)[depth] == 1)
            cursor.execute("ROLLBACK")

    wait_until(lambda: metrics(nginx)[depth] == 0)
