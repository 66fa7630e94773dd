"""The background fan-out: exactly once, bounded, and never in a poster's way.

Nothing here calls paste.fan_out() itself: that is nginx's job.
"""

from contextlib import closing, contextmanager

import pytest

from harness import wait_until
from harness.social import Member, count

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


def drained(site):
    wait_until(lambda: not count(site, "posts WHERE state = 'w'"),
               what="the outbox to drain")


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
    drained(site)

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
        drained(site)

        assert count(site, "feed_entries") == CROWD * entries
        assert reader.feed() == reader.feed(limit=1) == pastes


def test_a_stored_feed_is_bounded_and_loses_nothing(site, author, reader):
    site.sql("UPDATE paste.social_settings SET feed_length = 10")
    pastes = [author.publish() for _ in range(35)]
    drained(site)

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
