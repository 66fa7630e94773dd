"""No call reads more rows because a thread or an audience is large.

The planner sees averages.  So beside one large thread, audience and author are
many of size one, for which every index looks as good as the right one.
"""

import json
import os
from contextlib import closing

import pytest

from harness import crowd
from harness.social import Member

pytestmark = pytest.mark.skipif(bool(os.environ.get("CITUS")),
                                reason="rows are read on the workers")

LARGE = 1500
COMMENT = f"large.{crowd.FIRST + LARGE - 10}"

SMALL_ONES = f"""
    CREATE TEMPORARY VIEW small AS
    SELECT -n AS n, 'default/' || n AS key
    FROM generate_series(1, {8 * LARGE}) n;

    INSERT INTO paste.follows (author, follower) SELECT n, n - 1 FROM small;
    INSERT INTO paste.friends (author, friend) SELECT n, n - 1 FROM small;
    INSERT INTO paste.votes SELECT key, n, n, 1 FROM small;

    INSERT INTO paste.posts (author, site, at, key, state)
    SELECT n, 'default', now(), key, 'f' FROM small;

    INSERT INTO paste.comments (key, id, path, parent, author, text)
    SELECT key, n, ARRAY[n - 1, n], n - 1, n, 'x' FROM small"""

# As the module's own sessions plan.
SETTINGS = """SET jit = off; SET enable_seqscan = off;
              SET plan_cache_mode = force_generic_plan"""

ROWS_READ = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
               WHERE relnamespace = 'paste'::regnamespace"""


@pytest.fixture(scope="module")
def store(module_servers):
    """A session, a member to call as, and the args that name the thread."""
    site = module_servers.nginx(http="paste_social on;")
    star, reader = Member(site, "star"), Member(site)

    crowd.add_accounts(site, LARGE)
    crowd.add_followers(site, star, LARGE)
    crowd.add_feed(site, reader, authors=2, posts=3 * LARGE)
    crowd.add_thread(site, star.publish("unlisted", slug="large"), LARGE, 100)
    site.sql(f"""{SMALL_ONES};
        INSERT INTO paste.friends (author, friend)
        SELECT follower, {reader.id} FROM paste.follows
        WHERE author = {star.id};
        ANALYZE""")

    with closing(site.database.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute(SETTINGS)
        yield cursor, crowd.caller(site, reader), crowd.thread(site, "large")


@pytest.mark.parametrize("function, args", [
    ("get_feed", {}),
    ("get_feed", {"cursor": "1_1"}),
    ("list_posts", {"name": "user1"}),
    ("get_profile", {"name": "star"}),
    ("list_followers", {"name": "star"}),
    ("follow", {"name": "star"}),
    ("unfollow", {"name": "star"}),
    ("unfriend", {"name": "star"}),
    ("list_comments", {}),
    ("list_comments", {"sort": "top"}),
    ("list_comments", {"sort": "controversial"}),
    ("list_comments", {"parent": COMMENT}),
    ("add_comment", {"parent": COMMENT, "text": "x"}),
    ("vote", {"comment": COMMENT, "value": 1}),
    ("report_comment", {"comment": COMMENT, "reason": "x"}),
    ("take_down_comment", {"comment": COMMENT}),
    ("delete_comment", {"comment": COMMENT}),
    ("delete_paste", {"key": "default/large"})])
def test_a_call_reads_few_rows(store, function, args):
    cursor, caller, thread = store

    def rows_read():
        cursor.execute(ROWS_READ)
        return cursor.fetchone()[0]

    cursor.execute("BEGIN")

    try:
        before = rows_read()
        cursor.execute(
            f"SELECT paste.{function}("
            "jsonb_populate_record(NULL::paste.caller, %s), %s)",
            [json.dumps({**caller, "admin": True}),
             json.dumps({**thread, **args, "limit": 20})])

        assert 0 < rows_read() - before < LARGE / 3
    finally:
        cursor.execute("ROLLBACK")
