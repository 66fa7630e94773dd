"""What is particular to S3: its settings, its keys, TLS and outages."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import IncompleteRead

import pytest

from harness import wait_until
from harness.examples import start_example
from harness.minio import KEY_ID, REGION, SECRET
from harness.receiver import Receiver
from harness.relay import DOWN, UP, Relay
from pastes import (MB, count, noise, put_request, start_minio, upload,
                    wait_for_no_temp_file)

LARGE = noise(2 * MB)
URL = "http://127.0.0.1:9/bucket"


@pytest.fixture(scope="module")
def minio(module_servers):
    return start_minio(module_servers)


@pytest.fixture
def bucket(minio):
    yield minio.bucket()

    minio.thaw()

    if not minio.running:
        minio.start()


@pytest.mark.parametrize("directive, key, complaint", [
    (f"{URL} credentials=k", "a:b", 'needs "region="'),
    (f"{URL} region=r", "a:b", 'needs "credentials="'),
    (f"{URL} region=r credentials=k secret=hunter2", "a:b",
     'invalid parameter "secret"'),
    (f"{URL} region=r credentials=absent", "a:b", "No such file"),
    (f"{URL} region=r credentials=k ca=absent", "a:b", "No such file"),
    (f"{URL} region=r credentials=k", "\n", "is empty"),
    (f"{URL} region=r credentials=k", "hunter2", "must hold KEY_ID:SECRET"),
    (f"{URL} region=r credentials=k", "aws_secret_access_key = hunter2",
     "must hold KEY_ID:SECRET"),
    (f"{URL} region=r credentials=k",
     "aws_access_key_id = a\naws_access_key_id = b", "more than one"),
    ("s3://bucket region=r credentials=k", "a:b", 'must start with "http://"'),
    ("http://127.0.0.1:x/b region=r credentials=k", "a:b", "invalid URL"),
    (f"{URL}?a=b region=r credentials=k", "a:b", "no user or query"),
])
def test_bad_setting_is_named(servers, directive, key, complaint):
    said = servers.refusal(store=f"s3 {directive};", files={"k": key})

    assert complaint in said and "nginx.conf:" in said
    assert "hunter2" not in said


@pytest.mark.parametrize("credentials", [
    f"{KEY_ID}\r\n{SECRET}\r\n",
    f"[default]\naws_access_key_id = {KEY_ID}\n"
    f"aws_secret_access_key = {SECRET}\n",
    f"AWS_SECRET_ACCESS_KEY={SECRET}\nAWS_ACCESS_KEY_ID={KEY_ID}",
], ids=["two lines", "profile", "environment"])
def test_forms_of_the_credentials_file(servers, bucket, credentials):
    nginx = servers.nginx(**bucket.options(credentials=credentials))

    assert nginx.get(upload(nginx, LARGE)[0]).body == LARGE


def test_example_stores_under_its_prefix(servers, bucket):
    nginx = start_example(servers, "s3.conf", {
        "https://example-bucket.s3.eu-west-1.amazonaws.com": bucket.url,
        "region=eu-west-1": f"region={REGION}",
    }, files={"s3.credentials": f"{KEY_ID}:{SECRET}"})
    content = noise(11 * MB)
    url, _ = upload(nginx.admin, content)
    [name] = bucket.objects()

    assert name.startswith("pastes/s3-")
    assert nginx.get(url).body == content


def test_wrong_secret_is_refused(servers, bucket):
    nginx = servers.nginx(**bucket.options(credentials=f"{KEY_ID}:hunter22"))

    assert nginx.put("", LARGE).expect(503).headers["Retry-After"]
    assert not bucket.objects() and count(nginx, "items") == 0
    assert "403 SignatureDoesNotMatch" in nginx.log()
    assert "hunter22" not in nginx.log()

    upload(nginx, b"small")
    wait_for_no_temp_file(nginx)


def test_lost_object_is_not_a_404(servers, bucket):
    nginx = servers.nginx(**bucket.options())
    url, _ = upload(nginx, LARGE)

    bucket.server.call("DELETE", f"{bucket.name}/{bucket.objects()[0]}")

    nginx.get(url).expect(503)
    assert "404 NoSuchKey" in nginx.log()


def test_turning_s3_on_keeps_older_bodies(servers, bucket):
    options = bucket.options("sweep 100ms;")
    nginx = servers.nginx(files=options["files"])
    old, token = upload(nginx, LARGE)

    nginx.reload(store=options["store"])
    new, _ = upload(nginx, LARGE[1:])

    assert len(bucket.objects()) == 1
    assert nginx.get(old).body == LARGE and nginx.get(new).body == LARGE[1:]

    nginx.delete(old, headers={"X-Delete-Token": token})
    wait_until(lambda: count(nginx, "body_chunks") == 0)


def test_node_without_s3_neither_denies_nor_forgets_a_body(servers, bucket):
    nginx = servers.nginx(**bucket.options("sweep off;"))
    other = servers.beside(nginx, store="sweep 100ms;")
    url, token = upload(nginx, LARGE)

    assert '"s3"' in other.get(url).expect(503).text

    other.delete(url, headers={"X-Delete-Token": token})
    other.sql("SELECT paste.drop_bodies('{pg-none}', '0')")
    wait_until(lambda: count(other, "loose_bodies") == 1)

    assert count(other, "loose_bodies WHERE name ~ '^s3' AND NOT doomed") == 1


@pytest.mark.parametrize("fail, mend", [("kill", "start"), ("freeze", "thaw")])
def test_outage_fails_only_large_pastes(servers, bucket, fail, mend):
    nginx = servers.nginx(**bucket.options())
    url, _ = upload(nginx, LARGE)

    getattr(bucket.server, fail)()

    with ThreadPoolExecutor(41) as pool:
        doomed = [pool.submit(nginx.get, url) for _ in range(40)]
        doomed.append(pool.submit(nginx.put, "", LARGE))

        assert nginx.get(upload(nginx, b"small")[0]).body == b"small"
        nginx.get(nginx.shorten("https://example.com/")["id"]).expect(302)
        nginx.get("healthz").expect(200)

        for answer in doomed:
            assert answer.result().expect(503).headers["Retry-After"]

    assert count(nginx, "items WHERE body IS NOT NULL") == 1
    assert nginx.log().count(f"s3 127.0.0.1:{bucket.server.port} is down") == 1
    wait_for_no_temp_file(nginx)

    getattr(bucket.server, mend)()
    wait_until(lambda: nginx.get(url).body == LARGE, what="S3 to be back")


@pytest.mark.parametrize("way", [UP, DOWN])
def test_cut_connection_never_gives_wrong_bytes(servers, bucket, way):
    relay = servers.enter_context(Relay(bucket.server.port))
    bucket.url = f"http://127.0.0.1:{relay.port}/{bucket.name}"
    nginx = servers.nginx(**bucket.options())

    for after in 0, 20, 700, 9000, MB, 2 * MB - 1:
        url = wait_until(lambda: re.match("http.*", nginx.put("", LARGE).text))
        relay.cut(way, after)
        created = nginx.put("", LARGE)

        with suppress(IncompleteRead, ConnectionError):
            answer = nginx.get(url[0])
            assert answer.status == 503 or answer.body == LARGE

        assert relay.mend()

        if created.status != 503:
            wait_until(lambda: nginx.get(created.text.strip()).body == LARGE)


def test_sweep_keeps_a_record_until_the_object_is_gone(servers, bucket):
    nginx = servers.nginx(**bucket.options("sweep 100ms;"))
    url, token = upload(nginx, LARGE)

    bucket.server.kill()
    nginx.delete(url, headers={"X-Delete-Token": token})
    wait_until(lambda: "is down" in nginx.log())
    bucket.server.start()

    assert bucket.objects() and count(nginx, "loose_bodies") == 1

    wait_until(lambda: not nginx.sql(
        "UPDATE paste.loose_bodies SET reclaim_at = now() RETURNING 1"))

    assert not bucket.objects()


def test_writer_may_leave_while_s3_is_slow(servers, bucket):
    nginx = servers.nginx(**bucket.options())

    bucket.server.freeze()

    with nginx.connect() as connection:
        connection.sendall(put_request(noise(10 * MB)))
        wait_until(lambda: any(
            socket.raddr[1:] == (bucket.server.port,)
            for socket in nginx.workers()[0].connections()))

    wait_for_no_temp_file(nginx)
    bucket.server.thaw()
    upload(nginx, LARGE)

    assert len(bucket.objects()) == 1 and count(nginx, "items") == 1


@pytest.mark.parametrize("stop", ["quit", "stop"])
def test_nginx_stops_with_a_call_in_flight(servers, bucket, stop):
    nginx = servers.nginx(main="worker_shutdown_timeout 200ms;",
                          **bucket.options())
    url, _ = upload(nginx, LARGE)

    bucket.server.freeze()

    with nginx.connect() as connection:
        connection.sendall(f"GET {url} HTTP/1.0\r\n\r\n".encode())
        nginx.get("healthz")
        getattr(nginx, stop)()

    assert "exited with code 0" in nginx.log()


def test_certificate_is_verified(servers, tmp_path):
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key "
        "-out certificate".split(), cwd=tmp_path, check=True,
        capture_output=True)
    trusted = f"ca={tmp_path / 'certificate'}"
    bucket = start_minio(servers, (tmp_path / "certificate").read_text(),
                         (tmp_path / "key").read_text()).bucket()

    nginx = servers.nginx(**bucket.options())
    nginx.put("", LARGE).expect(503)
    assert "certificate" in nginx.log()

    store = bucket.options(parameters=trusted)["store"]
    nginx.reload(store=store.replace("127.0.0.1", "localhost"))
    nginx.put("", LARGE).expect(503)
    assert not bucket.objects()

    nginx.reload(store=store)
    assert nginx.get(upload(nginx, LARGE)[0]).body == LARGE


def test_proxy_in_the_environment_is_ignored(servers, bucket):
    with Receiver() as proxy:
        nginx = servers.nginx(main="env http_proxy;", **bucket.options(),
                              env={"http_proxy": proxy.url})
        upload(nginx, LARGE)

    assert bucket.objects() and not proxy.calls
