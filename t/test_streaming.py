"""Large bodies over HTTP/2, and beside nginx's own ways of handling them."""

import http.client
import json
import subprocess
from base64 import b64decode
from contextlib import ExitStack

import pytest

from harness import free_port, wait_until
from pastes import (INLINE, KB, MB, begin_download, count, noise, prose,
                    temp_files, upload, wait_for_no_temp_file)


@pytest.fixture(scope="module")
def nginx(module_servers):
    port = free_port()
    nginx = module_servers.nginx(http="log_format brief $args:$status;",
                                 server=f"""
        listen 127.0.0.1:{port} http2;
        access_log statuses brief;
        paste_quota off;

        location /paced/ {{ paste main; limit_rate 20m; }}
        location /hasty/ {{ paste main; send_timeout 200ms; }}

        location = /detour {{
            client_max_body_size 0;
            proxy_pass http://127.0.0.1:{free_port()};
            error_page 502 = @back;
        }}

        location @back {{ rewrite ^ / last; }}""")
    nginx.http2 = f"http://127.0.0.1:{port}/"
    return nginx


def command(options, url):
    return ["curl", "-q", "-sS", "--noproxy", "*", "--http2-prior-knowledge",
            *options.split(), url]


def curl(options, url, content=b""):
    return subprocess.check_output(command(options, url), input=content)


# "-T -" sends no length.
@pytest.mark.parametrize("form", ["-T -", "--data-binary @-", "-F file=@-"])
def test_random_bytes_come_back_over_http2(nginx, form):
    for size in 1, INLINE + 1, 10 * MB:
        url = curl(form, nginx.http2, noise(size)).decode().strip()
        same = curl("", url) == noise(size)

        assert same, f"{size} bytes"


def test_ranges_gzip_and_json_over_http2(nginx):
    content = prose(2 * MB) + b"\xff"
    url = curl("-T -", nginx.http2, content).decode().strip()
    answer = json.loads(curl("", url.replace("/raw/", "/v1/pastes/")))

    assert curl(f"-r 9-{MB}", url) == content[9:MB + 1]
    assert curl("--compressed", url) == content
    assert b64decode(answer["content_base64"]) == content


@pytest.mark.parametrize("size, status", [(0, 400), (10 * MB + 1, 413)])
def test_bad_upload_over_http2_stores_nothing(nginx, size, status):
    before = count(nginx, "items")
    subprocess.run(command("-T -", nginx.http2 + "?slug=bad"),
                   input=bytes(size))

    # curl 7.88 loses any answer that comes while it is still sending.
    wait_until(lambda: f"slug=bad:{status}"
               in (nginx.directory / "statuses").read_text())
    wait_for_no_temp_file(nginx)

    assert count(nginx, "items") == before


def test_http2_writer_may_leave(nginx):
    before = count(nginx, "items")

    with subprocess.Popen(command("-T -", nginx.http2),
                          stdin=subprocess.PIPE) as writer:
        writer.stdin.write(noise(MB))
        writer.stdin.flush()
        wait_until(lambda: temp_files(nginx), what="a temp file")
        writer.kill()

    wait_for_no_temp_file(nginx)
    assert count(nginx, "items") == before


def test_http2_reader_may_leave(nginx):
    url = curl("-T -", nginx.http2 + "?burn", noise(10 * MB)).decode().strip()

    with subprocess.Popen(command("-X POST", url),
                          stdout=subprocess.PIPE) as reader:
        assert reader.stdout.read(MB) == noise(10 * MB)[:MB]
        reader.kill()

    wait_until(lambda: not count(nginx, "loose_bodies "
                                        "WHERE reclaim_at > now()"))


def test_limit_rate_changes_no_byte(nginx):
    url, _ = upload(nginx, noise(2 * MB))

    assert nginx.get(url.replace("/raw", "/paced/raw")).body == noise(2 * MB)


def test_reader_that_stalls_is_dropped(nginx):
    url, _ = upload(nginx, noise(10 * MB))

    with begin_download(nginx, url.replace("/raw", "/hasty/raw")) as response:
        wait_until(lambda: "client timed out" in nginx.log())

        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            response.read()


def test_slow_readers_with_large_forms_hold_up_no_upload(nginx):
    url, _ = upload(nginx, noise(2 * MB))

    with ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(
                begin_download(nginx, url, "POST", "&" * 200 * KB))

        upload(nginx, noise(MB))


@pytest.mark.parametrize("size", [1, 20 * KB, MB])
def test_body_that_another_module_has_read_is_taken(nginx, size):
    url = nginx.put("/detour", noise(size)).expect(200).text.strip()

    assert nginx.get(url).body == noise(size)


def test_connection_serves_on_after_large_bodies(nginx):
    content = noise(MB)
    connection = http.client.HTTPConnection("127.0.0.1", nginx.port, 30)

    def exchange(*request, **options):
        connection.request(*request, **options)
        answer = connection.getresponse()
        assert not answer.will_close
        return answer.read()

    for body in content, iter([content[:5], content[5:]]):
        url = exchange("PUT", "/", body).decode().strip()

        assert exchange("HEAD", url) == b""
        assert exchange("GET", url) == content
        assert exchange("GET", url,
                        headers={"Range": "bytes=-9"}) == content[-9:]

    connection.close()
