"""The background fan-out: exactly once, bounded, and never in a poster's way.

Nothing here calls paste.fan_out() itself: that is nginx's job.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import permutations

import pytest

from harness import wait_until
from harness.social import Member, count, drain, expire

CROWD = 200


@pytest.fixture
def site(servers):
    return servers.nginx(http="paste_social on;")


@pytest.fixture
def author(site):
    return Member(site)


@pytest.fixture
def reader(site, author):
    """One of the author's CROWD followers; the others are only numbers."""
    member = Member(site)
    member.follow(author)

    site.sql("INSERT INTO paste.feeds SELECT -generate_series(2, %s)", CROWD)
    site.sql("INSERT INTO paste.follows SELECT %s, -generate_series(2, %s)",
             author.id, CROWD)
    site.sql("UPDATE paste.profiles SET followers = %s WHERE account = %s",
             CROWD, author.id)

    return member


@contextmanager
def stalled(site, reader):
    """Holds up any fan-out to reader; gives a way to wait for one's pid."""
    with closing(site.database.connect()) as connection:
        connection.cursor().execute(
            "BEGIN; SELECT FROM paste.feeds WHERE reader = %s FOR UPDATE",
            [reader.id])

        yield lambda: wait_until(lambda: site.sql("""
            SELECT pid FROM pg_stat_activity
            WHERE datname = current_database() AND pid <> pg_backend_pid()
              AND query LIKE '%paste.fan_out()%' AND state = 'active'
              AND query_start < now() - interval '200 ms'"""))[0][0]


@pytest.mark.parametrize("outcome", ["commits", "is rolled back"])
def test_a_batch_whose_worker_dies_is_delivered_once(servers, site, author,
                                                     reader, outcome):
    nodes = [site, servers.beside(site)]
    clients = [node.client(author.key) for node in nodes]
    pastes = []

    def publish(number):
        pastes.extend(clients[n % 2].paste("x", visibility="public")["id"]
                      for n in range(number))

    with stalled(site, reader) as batch:
        publish(60)
        backend = batch()

        for node in nodes:
            node.allow("exited on signal 9")
            [worker] = node.workers()
            worker.kill()
            wait_until(lambda: set(node.workers()) - {worker})

        if outcome == "is rolled back":
            site.sql("SELECT pg_terminate_backend(%s, 5000)", backend)

    for node in nodes:
        node.wait_healthy()

    publish(60)
    drain(site)

    assert sorted(reader.feed()) == sorted(pastes)
    assert count(site, "feed_entries") == CROWD * 120
    assert count(site, "feeds WHERE length = 120") == CROWD


def test_posts_are_made_and_read_while_the_fan_out_is_stuck(site, author,
                                                            reader):
    with stalled(site, reader) as batch:
        first = author.publish()
        batch()
        second = author.publish()

        assert reader.feed() == [second, first]
        assert count(site, "feed_entries") == 0


def test_a_popular_author_is_merged_in_instead(site, author, reader):
    pastes = []

    for threshold, entries in ((CROWD, 1), (CROWD - 1, 1), (CROWD, 2)):
        site.sql("UPDATE paste.social_settings SET popular_above = %s",
                 threshold)
        pastes.insert(0, author.publish())
        drain(site)

        assert count(site, "feed_entries") == CROWD * entries
        assert reader.feed() == reader.feed(limit=1) == pastes


def test_a_stored_feed_is_bounded_and_loses_nothing(site, author, reader):
    site.sql("UPDATE paste.social_settings SET feed_length = 10")
    pastes = [author.publish() for _ in range(35)]
    drain(site)

    assert 0 < count(site, "feed_entries WHERE reader = %s", reader.id) <= 10
    assert reader.feed(limit=4) == pastes[::-1]


def test_a_large_thread_is_reclaimed_in_the_background(site, author):
    paste = author.publish()
    author.comment(paste)
    site.sql("""
        INSERT INTO paste.comments (key, id, path, parent, author, text)
        SELECT key, n, ARRAY[id, n], id, %s, 'x'
        FROM paste.threads, generate_series(1000, 4500) n""", author.id)

    author.delete(f"v1/pastes/{paste}").expect(204)

    wait_until(lambda: not count(site, "threads"))
    assert count(site, "comments") == 0


def test_nodes_that_race_deliver_each_post_once(servers, site):
    nodes = [site, servers.beside(site), servers.beside(site)]
    members = [Member(site) for _ in range(6)]

    for one, other in permutations(members, 2):
        one.follow(other)

    def publish(number):
        author = members[number % len(members)]
        made = nodes[number // 2 % len(nodes)].client(author.key).paste(
            "x", visibility="public")
        return made["id"], author

    with ThreadPoolExecutor(6) as pool:
        pastes = list(pool.map(publish, range(120)))

    drain(site)

    assert count(site, "feed_entries") == 120 * 5
    assert count(site, "feeds WHERE length = 100") == 6

    for reader in members:
        assert sorted(reader.feed()) == sorted(
            paste for paste, author in pastes if author is not reader)

    assert not any("query failed" in node.log() for node in nodes)


def test_a_crash_of_the_database_loses_no_post(servers):
    cluster = servers.postgres()
    site = servers.nginx(cluster.database(), http="paste_social on;")
    author, reader = Member(site), Member(site)
    reader.follow(author)

    with stalled(site, reader) as batch:
        pastes = [author.publish() for _ in range(5)]
        batch()
        cluster.kill()

    cluster.start()
    drain(site)
    wait_until(lambda: reader.get("v1/feed").status == 200)

    assert count(site, "feed_entries") == 5
    assert sorted(reader.feed()) == sorted(pastes)


def test_a_follow_during_the_fan_out_gives_the_whole_feed(site, author,
                                                          reader):
    newcomer = Member(site)

    with ThreadPoolExecutor(2) as pool:
        with stalled(site, reader) as batch:
            paste = author.publish()
            batch()
            changes = [
                pool.submit(newcomer.follow, author),
                pool.submit(reader.delete, f"v1/following/{author.name}")]

        changes[0].result()
        changes[1].result().expect(204)

    drain(site)

    assert (newcomer.feed(), reader.feed()) == ([paste], [])
    assert count(site, "feed_entries WHERE reader = %s", reader.id) == 0


def test_nothing_runs_until_it_is_turned_on(servers):
    site = servers.nginx(store="sweep 1s;")
    author = Member(site)
    author.publish()
    assert count(site, "posts") == 0

    site.sql("INSERT INTO paste.posts (author, site, at, key)"
             " VALUES (%s, 'default', now(), 'default/x')", author.id)

    # Two sweeps span a turn of the fan-out.
    for _ in range(2):
        paste = author.publish()
        expire(site, paste)
        wait_until(lambda: not count(site, "items WHERE key = %s",
                                     f"default/{paste}"))

    assert count(site, "posts WHERE state = 'w'") == 1

    site.reload(location="paste_social on;")
    drain(site)
