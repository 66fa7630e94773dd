"""How a paste's bytes are served: types, validators, ranges and gzip."""

import gzip

import pytest

from pastes import GZIP, KB, MB, noise, prose, upload

SIZES = pytest.mark.parametrize("size", [10 * KB, MB], ids=["small", "large"])
TEXT = "text/plain; charset=utf-8"


@pytest.mark.parametrize("content", [
    b"x", b"x\n", b"x\n\n", b"a\r\nb", b"a\0b", b"caf\xe9", b"\xef\xbb\xbfx",
    b"\x1b[31mFAIL\x1b[0m <b>", gzip.compress(b"x" * 9000, mtime=0)])
def test_odd_bytes_come_back_from_every_tier(nginx, content):
    url, _ = upload(nginx, content)

    for _ in range(3):
        assert nginx.get(url).body == content


@pytest.mark.parametrize("content, name, media", [
    (b"<!DOCTYPE html><script>alert(1)</script>", "a.html", TEXT),
    (b'<svg xmlns="http://www.w3.org/2000/svg" onload="a()"/>', "a.svg", TEXT),
    (b'<?xml version="1.0"?><a/>', "a.xml", TEXT),
    (b"alert(1)", "a.js", TEXT),
    (b"<script>alert(1)</script>", "a.png", TEXT),
    (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + noise(99), "a.html", "image/png"),
    (b"\xff\xd8\xff\xe0\0\x10JFIF\0" + noise(99), "a", "image/jpeg"),
    (b"GIF89a\1\0\1\0\0\0\0" + noise(99), "a", "image/gif"),
    (b"RIFF\x6b\0\0\0WEBPVP8 " + noise(99), "a", "image/webp"),
    (b"%PDF-1.7\n" + noise(999), "a.pdf", "application/octet-stream"),
    (noise(30 * KB), "a.txt", "application/octet-stream"),
    (noise(MB), "a.html", "application/octet-stream"),
], ids=range(12))
def test_type_comes_from_the_bytes_and_never_runs(nginx, content, name, media):
    url = nginx.put(name, content, headers={"Content-Type": "text/html"}).text

    for suffix in "", ".html", ".svg":
        headers = nginx.get(url.strip() + suffix).expect(200).headers

        assert headers["Content-Type"] == media
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert "sandbox" in headers["Content-Security-Policy"]
        assert headers.get("Content-Disposition", "").startswith(
            "attachment") == media.startswith("application/")


def test_file_name_stays_inside_its_header(nginx):
    paste = nginx.paste(noise(999), filename='"; a=é<i>.bin')
    disposition = nginx.get(paste["raw_url"]).headers["Content-Disposition"]

    assert disposition.isascii() and '"; a=' not in disposition
    assert "%C3%A9" in disposition


@SIZES
def test_each_coding_has_its_own_validator(nginx, size):
    url, _ = upload(nginx, prose(size))

    for _ in range(3):
        plain = nginx.get(url)
        packed = nginx.get(url, headers=GZIP)

        assert plain.body == gzip.decompress(packed.body) == prose(size)
        assert plain.headers["ETag"] != packed.headers["ETag"]

        for answer, coding in (plain, {}), (packed, GZIP):
            again = nginx.get(url, headers={
                "If-None-Match": answer.headers["ETag"], **coding}).expect(304)

            assert again.headers["ETag"] == answer.headers["ETag"]
            assert answer.headers.get_all("Vary") == ["Accept-Encoding"]
            assert again.headers.get_all("Vary") == ["Accept-Encoding"]


@SIZES
@pytest.mark.parametrize("accepted, packed", [
    ("br, GZIP;q=0.5", True), ("gzip;q=0", False), ("br", False),
    ("identity", False), ("notgzip", False)])
def test_gzip_is_only_for_those_who_ask(nginx, size, accepted, packed):
    url, _ = upload(nginx, prose(size))
    answer = nginx.get(url, headers={"Accept-Encoding": accepted})

    assert answer.headers["Content-Encoding"] == ("gzip" if packed else None)
    assert (gzip.decompress(answer.body) if packed
            else answer.body) == prose(size)


@SIZES
def test_what_does_not_compress_is_sent_plain(nginx, size):
    url, _ = upload(nginx, noise(size))

    assert nginx.get(url, headers=GZIP).body == noise(size)


@SIZES
def test_download_resumes_only_with_the_same_bytes(nginx, size):
    url, _ = upload(nginx, prose(size))
    plain = nginx.get(url).headers
    packed = nginx.get(url, headers=GZIP).headers

    def resume(validator):
        return nginx.get(url, headers={
            "Range": "bytes=100-", "If-Range": validator})

    assert plain["Accept-Ranges"] == "bytes"
    assert resume(plain["ETag"]).expect(206).body == prose(size)[100:]
    assert resume(packed["ETag"]).expect(200).body == prose(size)
    assert resume('"other"').expect(200).body == prose(size)


def test_slug_used_again_has_another_validator(nginx):
    nginx.admin.paste("one", slug="used-again")
    etag = nginx.get("raw/used-again").headers["ETag"]
    nginx.admin.delete("v1/pastes/used-again").expect(204)
    nginx.admin.paste("two", slug="used-again")

    assert nginx.get("raw/used-again",
                     headers={"If-None-Match": etag}).text == "two"


def test_operators_gzip_and_charset_change_no_byte(servers):
    nginx = servers.nginx(location="gzip on; gzip_types *; gzip_vary on; "
                                   "charset utf-8;")

    for content in prose(10 * KB), prose(MB), noise(MB):
        url, _ = upload(nginx, content)
        answer = nginx.get(url, headers=GZIP)

        assert gzip.decompress(answer.body) == content
        assert nginx.get(url).body == content
        assert nginx.get(url, headers={
            "Range": "bytes=5-99", **GZIP}).expect(206).body == content[5:100]
