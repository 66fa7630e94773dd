"""What the tests of pastes share."""

import functools
import http.client
import random
import socket
from contextlib import suppress
from pathlib import Path

import pytest

from harness import wait_until
from harness.minio import MINIO, Minio

KB = 1024
MB = 1024 * KB
INLINE = 100 * KB
CHUNK = 512 * KB
GZIP = {"Accept-Encoding": "gzip"}


def start_minio(servers, *certificate):
    if not MINIO:
        pytest.skip("there is no minio on PATH (conda-forge: minio-server)")

    return servers.add(Minio(*certificate))


@functools.lru_cache(4)
def noise(size):
    """Bytes that do not compress."""
    return random.Random(size).randbytes(size)


def prose(size):
    """Text that compresses to about half, and repeats nowhere."""
    return noise(size // 2 + 1).hex().encode()[:size]


def upload(client, content, query="", **options):
    """A terminal's PUT, which gives the raw URL and the delete token."""
    answer = client.put(query and f"?{query}", content, **options).expect(200)
    return answer.text.strip(), answer.headers["X-Delete-Token"]


def begin_download(nginx, url, method="GET", body=""):
    """A response whose body is still to come, through a small window."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16 * KB)

    # With loopback's own segments, nginx's socket would take megabytes.
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 4 * KB)
    connection.settimeout(30)

    with connection:
        connection.connect(("127.0.0.1", nginx.port))
        connection.sendall(f"{method} {url} HTTP/1.1\r\nHost: a\r\n"
                           f"Content-Length: {len(body)}\r\n\r\n{body}"
                           .encode())
        response = http.client.HTTPResponse(connection)
        response.begin()

    assert response.status == 200
    return response


def put_request(content, length=None):
    return b"PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s" % (
        length or len(content), content)


def count(nginx, table):
    return nginx.database.value(f"SELECT count(*) FROM paste.{table}")


def temp_files(nginx):
    """They are unlinked at once, so only a worker's descriptors show them."""
    return [name for worker in nginx.workers()
            for name in [*map(str, _descriptors(worker)),
                         *Path(f"/proc/{worker.pid}/maps").read_text().split()]
            if name.startswith(f"{nginx.directory}/temp/")]


def wait_for_no_temp_file(nginx):
    wait_until(lambda: not temp_files(nginx), what="temp files to be closed")
    assert not list((nginx.directory / "temp").iterdir())


def _descriptors(process):
    for path in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            yield path.readlink()
