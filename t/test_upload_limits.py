"""Uploads that are too large, over quota, cut off or malformed."""

import socket
from base64 import b64encode
from contextlib import ExitStack, suppress

import pytest

from harness import wait_until
from harness.people import User
from pastes import (KB, MB, count, noise, put_request, temp_files,
                    wait_for_no_temp_file)

HEAD = b"PUT / HTTP/1.1\r\nHost: a\r\n"
CHUNKED = HEAD + b"Transfer-Encoding: chunked\r\n\r\n"
LIMIT = f"limit of {MB} bytes"
MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
PART = b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n'


def chunk(size):
    return b"%x\r\n%s\r\n" % (size, noise(size))


@pytest.fixture(scope="module")
def limited(module_servers):
    return module_servers.nginx(location="paste_max_size 1m;", server="""
        set_real_ip_from 127.0.0.1;
        location /hasty/ { paste main; client_body_timeout 200ms; }
        location /quota/ { paste main; paste_quota 1m; }
        location /small/ { paste main; paste_quota 100k; }""")


def stored(nginx):
    return [count(nginx, table)
            for table in ("items", "loose_bodies", "body_chunks")]


@pytest.fixture
def refuser(limited):
    """A server that must be left as it was found."""
    before = stored(limited)

    yield limited

    wait_for_no_temp_file(limited)
    assert stored(limited) == before


@pytest.mark.parametrize("send", [
    lambda nginx, content: nginx.put("", content),
    lambda nginx, content: nginx.post("documents", content),
    lambda nginx, content: nginx.post(
        "", PART + content + b"\r\n--b--\r\n", headers=MULTIPART),
    lambda nginx, content: nginx.post("", form={"content": content}),
    lambda nginx, content: nginx.post(
        "v1/pastes", json={"content_base64": b64encode(content).decode()}),
    lambda nginx, content: nginx.post(
        "v1/pastes", json={"content": "\n" * len(content)}),
], ids=["put", "hastebin", "multipart", "form", "base64", "escapes"])
def test_limit_is_on_the_paste_and_not_its_encoding(limited, send):
    before = stored(limited)

    assert LIMIT in send(limited, noise(MB + 1)).expect(413).text
    assert stored(limited) == before
    assert send(limited, noise(MB)).status in (200, 201)


@pytest.mark.parametrize("extra", [b"", b"Expect: 100-continue\r\n"])
def test_too_large_is_refused_before_the_body_is_sent(refuser, extra):
    with refuser.connect() as connection:
        connection.sendall(HEAD + extra + b"Content-Length: 99000000\r\n\r\n")

        assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize("start", [
    CHUNKED + chunk(MB) + chunk(1),
    b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2000000\r\n"
    b"Content-Type: application/x-www-form-urlencoded\r\n\r\n"
    + noise(200 * KB),
], ids=["chunks", "labelled as a form"])
def test_too_large_is_refused_without_waiting_for_the_rest(refuser, start):
    assert LIMIT in refuser.raw(start).expect(413).text


@pytest.mark.parametrize("framing, body", [
    (b"Content-Length: 10", b"short"),
    (b"Content-Length: 900000", noise(500 * KB)),
    (b"Transfer-Encoding: chunked", chunk(500 * KB)),
], ids=["small", "large", "chunked"])
def test_cut_off_body_is_refused(refuser, framing, body):
    with refuser.connect() as connection:
        connection.sendall(
            HEAD + framing + b"\r\nExpect: 100-continue\r\n\r\n")
        assert connection.recv(99) == b"HTTP/1.1 100 Continue\r\n\r\n"

        connection.sendall(body)
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(12) == b"HTTP/1.1 400"


def test_writer_that_leaves_takes_its_temp_file_along(refuser):
    with refuser.connect() as connection:
        connection.sendall(put_request(noise(500 * KB), MB))
        wait_until(lambda: temp_files(refuser), what="a temp file")


def test_writer_that_stalls_is_dropped(refuser):
    with refuser.connect() as connection:
        connection.sendall(
            put_request(noise(140 * KB), MB).replace(b"/", b"/hasty/", 1))

        with suppress(ConnectionError):
            assert connection.recv(12) == b""


def test_malformed_chunk_is_refused(refuser):
    refuser.raw(CHUNKED + chunk(500 * KB) + b"zz\r\n").expect(400)


@pytest.mark.parametrize("path, body, headers", [
    ("", b"", {}),
    ("", PART + noise(500 * KB), MULTIPART),
    ("", PART + b"\r\n--b--\r\n", MULTIPART),
    ("v1/pastes", b'{"content": ""}', {}),
    ("v1/pastes", b'{"content": "' + b"x" * 500 * KB, {}),
    ("v1/pastes", b'{"content_base64": "' + b"A" * 500 * KB + b'!"}', {}),
    ("v1/pastes", b'{"content": "' + b"x" * 500 * KB + b'", "brun": 1}', {}),
], ids=["empty", "open part", "empty part", "empty content", "open string",
        "bad base64", "unknown field"])
def test_malformed_body_is_refused(refuser, path, body, headers):
    refuser.post(path, body, headers=headers).expect(400)


def test_quota_counts_the_bytes_of_each_address(limited):
    first = limited.client(headers={"X-Real-IP": "192.0.2.1"})
    second = limited.client(headers={"X-Real-IP": "192.0.2.2"})

    first.put("/quota/", noise(600 * KB)).expect(200)
    before = stored(limited)
    refusal = first.put("/quota/", noise(600 * KB)).expect(429)

    assert "quota" in refusal.text and int(refusal.headers["Retry-After"]) > 0
    assert stored(limited) == before

    first.put("/quota/", noise(300 * KB)).expect(200)
    second.put("/quota/", noise(600 * KB)).expect(200)


def test_account_has_ten_times_the_quota_and_admin_has_none(limited):
    account = User(limited)

    account.put("/small/", noise(900 * KB)).expect(200)
    account.put("/small/", noise(200 * KB)).expect(429)
    limited.admin.put("/small/", noise(2 * MB)).expect(200)


def test_strangers_who_linger_keep_no_user_waiting(servers):
    nginx = servers.nginx(location="""
        paste_create users;
        lingering_close always; lingering_time 5m; lingering_timeout 5m;""")
    request = HEAD + b"Connection: close\r\nContent-Length: %d\r\n\r\n" % MB

    with ExitStack() as stack:
        strangers = [stack.enter_context(nginx.connect()) for _ in range(4)]

        for stranger in strangers:
            stranger.sendall(request + noise(MB))

        assert b" 401 " in strangers[0].recv(100)
        User(nginx).put("", noise(MB)).expect(200)
