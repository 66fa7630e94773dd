"""Fixtures that start real servers on loopback.

    def test_redirect(nginx):
        link = nginx.shorten("https://example.com/")
        answer = nginx.get(link["id"]).expect(302)
        assert answer.headers["X-Source"] == "postgres"

nginx           One default server for the whole run, with a database and a
                Redis: "paste_create anyone", "paste_rate off", an admin key,
                and $paste_source in X-Source.  Do it no harm.
servers         Starts servers that end with the test.
module_servers  The same, for fixtures that a file's tests share.
browser, site   See harness/browser.py.

servers.nginx(store=, http=, server=, location=, mount="/s/", workers=2,
              files={"html/a": "text"}, ...)
    A new nginx, database and Redis, once /healthz is 200 (unless wait=False).
    Strings are added to those blocks; see Nginx.configure().  Override the
    default paste_create and paste_rate in server= or location=.  database= and
    redis= take existing ones, or None to write the directive in store=.
servers.beside(nginx, ...)   another nginx on the same stores
servers.refusal(...)         the complaint of "nginx -t"
servers.database()           an empty database in the run's shared cluster
servers.postgres(settings, primary=)   a cluster of one's own; .database()
servers.redis(settings)      .url, .call("KEYS", "*")
servers.add(server)          any other subclass of harness.Server

Every server has port, directory, write(), log(), start(), stop(), restart(),
kill(), freeze() and thaw().  A database has conninfo, cluster, sql(), value()
and connect().  An nginx has database, redis, sql(), reload(**changes), quit(),
workers() and wait_healthy(), and is a harness.Client:

    get, head, post, put, patch, delete (path, body, json=, form=, headers=)
        "raw/ID" is below the mount, "/raw/ID" and URLs are not.  The answer
        has status, headers, body, text, json() and expect(status).
    shorten(target, **fields), paste(content, **fields)   the API's answer
    admin, client(key, headers=)   clients with credentials
    raw(bytes), connect(), url

A test fails when an nginx logs an [alert] (a crashed worker does) or a
sanitizer's report, unless nginx.allow(pattern) expects it.  The package
"harness" also has wait_until(), free_port(), ADMIN_KEY, ROOT and BUILD.

The environment variables BUILD, NGINX_BIN and PG_BIN choose another build
directory, nginx binary and PostgreSQL.  CITUS=1 distributes each database of
the shared cluster over two workers, once it has its schema.
"""

import functools
import os

import hypothesis
import pytest

pytest.register_assert_rewrite("harness")

from harness import Servers  # noqa: E402
from harness.browser import browser, chromium, site  # noqa: E402, F401
from harness.citus import start_citus  # noqa: E402

# The same examples on every run, however busy the machine.
hypothesis.settings.register_profile(
    "suite", derandomize=True, deadline=None, database=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow])
hypothesis.settings.load_profile("suite")


@pytest.fixture(scope="session")
def session_servers():
    with Servers() as group:
        group.cluster = functools.cache(
            functools.partial(start_citus, group) if os.environ.get("CITUS")
            else group.postgres)
        yield group


@pytest.fixture(scope="module")
def module_servers(session_servers):
    with Servers(session_servers.cluster) as group:
        yield group


@pytest.fixture
def servers(session_servers):
    with Servers(session_servers.cluster) as group:
        yield group


@pytest.fixture(scope="session")
def nginx(session_servers):
    return session_servers.nginx()


@pytest.fixture(autouse=True)
def clean_logs(session_servers, module_servers):
    yield

    for instance in session_servers.instances + module_servers.instances:
        instance.check_log()
