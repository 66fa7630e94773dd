"""Reaching Redis: URLs, passwords, ACL users and TLS."""

import random
from urllib.parse import quote

import pytest

from harness import free_port, wait_until
from harness.cached import make_links, source, wait_in_redis, wait_logged
from harness.hosts import Hosts
from harness.redis_groups import TlsRedis, certificate
from harness.relay import Relay

SECRET = "s3cr3t@:/%?x"
QUOTED = quote(SECRET, safe="")

# The commands that docs/redis.md says are enough.
ACL = f"user app on >{SECRET} ~* +ping +select +mget +set +del"


def start(servers, arguments, **options):
    return servers.nginx(redis=None, store=f"cache off; redis {arguments};",
                         **options)


def assert_used(nginx):
    wait_in_redis(nginx, make_links(nginx, 1))
    assert "s3cr3t" not in nginx.log()


def assert_refused(nginx, cause):
    wait_logged(nginx, cause)
    link, = make_links(nginx, 1)
    assert [source(nginx, link) for _ in range(3)] == ["postgres"] * 3
    assert "s3cr3t" not in nginx.log()


def test_password_and_host_name(servers):
    redis = servers.redis(f"requirepass {SECRET}")
    assert_used(start(servers, f"redis://:{QUOTED}@localhost:{redis.port}"))


def test_a_name_is_looked_up_again(servers, tmp_path):
    first, second = servers.redis(), servers.redis()
    old = servers.enter_context(Relay(first.port, "127.0.0.2", free_port()))
    servers.enter_context(Relay(second.port, "127.0.0.3", old.port))
    hosts = Hosts(tmp_path)
    hosts.point("cache.test", "127.0.0.2")
    nginx = start(servers, f"redis://cache.test:{old.port}", **hosts.options)
    assert_used(nginx)

    # As a managed service fails over: the old primary stays, as a replica.
    hosts.point("cache.test", "127.0.0.3")
    first.call("REPLICAOF", "127.0.0.1", second.port)

    assert_used(nginx)
    assert second.call("DBSIZE") == 1


def test_acl_user_with_password_file_and_database(servers):
    redis = servers.redis(ACL)
    nginx = start(servers,
                  f"redis://app@127.0.0.1:{redis.port}/3 password_file=secret",
                  files={"secret": SECRET + "\r\nnot this line\n"})
    link, = make_links(nginx, 1)

    wait_in_redis(nginx, [link])
    assert b"db3:keys=1" in redis.call("INFO", "keyspace")
    assert b"user=app" in redis.call("CLIENT", "LIST")

    nginx.admin.delete(f"v1/links/{link['id']}").expect(204)
    assert redis.call("ACL", "LOG") == []


@pytest.mark.parametrize("url", [
    "unix:{path}", "unix://{path}", f"unix://app:{QUOTED}@{{path}}?db=2"])
def test_unix_socket(servers, url):
    redis = servers.redis(f"unixsocket redis.sock\n{ACL}")
    path = redis.directory / "redis.sock"
    assert_used(start(servers, url.format(path=path)))


@pytest.mark.parametrize("settings, login, path, cause", [
    ("requirepass other", f":{QUOTED}@", "", "WRONGPASS"),
    ("requirepass other", "", "", "NOAUTH"),
    ('rename-command AUTH ""', f":{QUOTED}@", "", "unknown command 'AUTH'"),
    ("", "", "/99", "DB index is out of range"),
])
def test_refused_login_is_explained(servers, settings, login, path, cause):
    redis = servers.redis(settings)
    assert_refused(
        start(servers, f"redis://{login}127.0.0.1:{redis.port}{path}"), cause)


@pytest.mark.parametrize("subject, host, parameters", [
    ("DNS:localhost", "localhost", ""),
    ("IP:127.0.0.1", "127.0.0.1", ""),
    ("DNS:cache.example", "127.0.0.1", "name=cache.example"),
])
def test_tls(servers, subject, host, parameters):
    redis = servers.add(TlsRedis(subject, ACL))
    assert_used(start(servers, f"rediss://app:{QUOTED}@{host}:{redis.tls_port}"
                               f" ca={redis.ca} {parameters}"))


def test_tls_trusts_the_roots_of_the_system(servers):
    redis = servers.add(TlsRedis("DNS:localhost"))
    assert_used(start(servers, f"rediss://localhost:{redis.tls_port}",
                      env={"SSL_CERT_FILE": str(redis.ca)}))


def test_tls_with_client_certificate_and_large_values(servers):
    redis = servers.add(TlsRedis("DNS:localhost", "tls-auth-clients yes"))
    cert, key = redis.client
    nginx = start(servers, f"rediss://localhost:{redis.tls_port} "
                           f"ca={redis.ca} cert={cert} key={key}")
    assert_used(nginx)

    content = random.Random(1).randbytes(99_000)
    path = "raw/" + nginx.paste(content)["id"]

    wait_until(lambda: nginx.get(path).headers["X-Source"] == "redis")
    assert nginx.get(path).body == content


@pytest.mark.parametrize("subject, host, cause", [
    ("DNS:other.example", "localhost", "hostname mismatch"),
    ("DNS:localhost", "127.0.0.1", "IP address mismatch"),
])
def test_tls_refuses_a_wrong_name(servers, subject, host, cause):
    redis = servers.add(TlsRedis(subject))
    assert_refused(
        start(servers, f"rediss://{host}:{redis.tls_port} ca={redis.ca}"),
        f"its certificate is refused: {cause}")


@pytest.mark.parametrize("given", [True, False])
def test_tls_refuses_a_wrong_authority(servers, given):
    redis = servers.add(TlsRedis("IP:127.0.0.1"))
    ca, _ = certificate(redis.directory, "other", "IP:127.0.0.1")
    assert_refused(
        start(servers, f"rediss://127.0.0.1:{redis.tls_port} "
                       + (f"ca={ca}" if given else "")),
        "its certificate is refused: self-signed certificate")


def test_tls_never_falls_back_to_plain_text(servers):
    redis = servers.redis()
    assert_refused(start(servers, f"rediss://127.0.0.1:{redis.port}"),
                   f"redis 127.0.0.1:{redis.port}")
    assert redis.call("DBSIZE") == 0


@pytest.mark.parametrize("line, cause", [
    ("redis http://:s3cr3t@a", "neither a redis://"),
    ("redis redis://:s3cr3t@", "invalid host or port"),
    ("redis redis://:s3cr3t@a:65536", "invalid host or port"),
    ("redis redis://:s3cr3t@[::1", "invalid host or port"),
    ("redis redis://:s3cr3t@a/x", "database that is not a number"),
    ("redis redis://:s3cr3t%@a", "%25"),
    ("redis redis://s3cr3t@a", "a user but no password"),
    ("redis redis://a?password=s3cr3t", "parameters go after the URL"),
    ("redis redis://a password=s3cr3t", "nor a known parameter"),
    ("redis redis://:s3cr3t@a password_file=x", "both a password and"),
    ("redis redis://a password_file=missing", "No such file"),
    ("redis redis://a password_file=/dev/null", "no password in"),
    ("redis redis://a ca=x", "needs a rediss:// URL"),
    ("redis rediss://a ca=missing", "cannot load the certificates"),
    ("redis rediss://a ca=x ca=y", "repeats a parameter"),
    ("redis rediss://a cert=x", 'both "cert=" and "key="'),
    ("redis ca=x", "needs a URL"),
    ("redis unix:relative", "no absolute path"),
    ("redis unix:/" + "x" * 200, "too long"),
    ("redis redis://a redis://b", "takes one URL"),
    ("redis_cluster redis://a/1", "no database other than 0"),
    ("redis_cluster redis://a redis://:s3cr3t@b", "differs from the first"),
    ("redis_sentinel redis://:s3cr3t@a redis://b", "name of the primary"),
])
def test_bad_setting_is_explained_without_the_password(servers, line, cause):
    complaint = servers.refusal(store=line + ";")
    assert cause in complaint
    assert "nginx.conf:" in complaint
    assert "s3cr3t" not in complaint
