"""Creating with the real curl, and getting the same bytes back."""

import re
import subprocess
from urllib.parse import urlencode

import pytest

from harness import ADMIN_KEY
from pastes import INLINE, KB, MB, count, noise

# Each sends the file f, which is also the standard input.
CURL_FORMS = [
    "--data-binary @f",
    "--data-binary @f -H Transfer-Encoding:chunked",
    "--data-binary @f -H Expect:100-continue",
    "-T -",
    "-T f",
    "-F file=@f",
    "-F sprunge=<-",
    "-F f:1=<-",
]


@pytest.fixture(scope="module")
def nginx(module_servers):
    return module_servers.nginx(mount="/s/", location="paste_quota off;")


@pytest.fixture
def curl(tmp_path):
    def run(options, url, content=b""):
        (tmp_path / "f").write_bytes(content)

        return subprocess.check_output(
            ["curl", "-q", "-sS", "--noproxy", "*", *options.split(), url],
            input=content, cwd=tmp_path).decode()

    return run


def read(nginx, line, **options):
    assert re.fullmatch(re.escape(nginx.url) + r"raw/\w+\n", line)

    return nginx.get(line.strip(), **options).expect(200)


@pytest.mark.parametrize("form", CURL_FORMS)
def test_awkward_bytes_come_back(nginx, curl, form):
    for content in [b"x", b"x\n", b"x\n\n", b"a\r\nb", b"a\0b", b"caf\xe9",
                    b"\xef\xbb\xbfx", b"a+b&c=50%25", b"content=x\n",
                    b"\r\n--\r\n\r\n", b"\x1b[31mFAIL\x1b[0m <b>"]:
        assert read(nginx, curl(form, nginx.url, content)).body == content


@pytest.mark.parametrize(
    "way", CURL_FORMS[:-2] + ["urlencoded", "api", "hastebin", "sharex"])
def test_random_bytes_come_back(nginx, curl, way):
    def create(content):
        if way == "urlencoded":
            return curl("-d @f", nginx.url,
                        b"content=%" + content.hex("%").encode())
        if way == "api":
            return nginx.paste(content)["raw_url"] + "\n"
        if way == "hastebin":
            key = nginx.post("documents", content).expect(200).json()["key"]
            return f"{nginx.url}raw/{key}\n"
        if way == "sharex":
            answer = curl("-F file=@f", nginx.url + "-/sharex", content)
            return nginx.url + "raw/" + re.search(r'/(\w+)"', answer)[1] + "\n"
        return curl(way, nginx.url, content)

    for size in 1, INLINE + 1, 128 * KB + 1, 10 * MB:
        same = read(nginx, create(noise(size))).body == noise(size)

        assert same, f"{size} bytes"


def test_shorten_makes_a_link(nginx, curl):
    line = curl("-d shorten=https://example.com/curl", nginx.url)

    assert re.fullmatch(re.escape(nginx.url) + r"\w+\n", line)
    assert nginx.get(line.strip()).expect(302).headers["Location"] \
        == "https://example.com/curl"


def test_a_form_of_our_fields_is_decoded(nginx, curl):
    line = curl("-d content=a+b%21 -d slug=decoded", nginx.url)

    assert line.endswith("/decoded\n")
    assert read(nginx, line).body == b"a b!"


def test_a_put_is_always_raw(nginx):
    answer = nginx.put("", form={"content": "x"}).expect(200)

    assert read(nginx, answer.text).body == b"content=x"


@pytest.mark.parametrize("form, name", [
    ("-T f", "f"), ("-F file=@f", "f"), ("-F file=@-", None), ("-T -", None)])
def test_the_file_name_is_kept(nginx, curl, form, name):
    key = curl(form, nginx.url, b"x").strip().rpartition("/")[2]

    assert nginx.get(f"v1/pastes/{key}").json().get("filename") == name


def test_options_come_in_the_query(nginx):
    url = nginx.put("?burn&expires_in=1h", "once").expect(200).text.strip()

    nginx.get(url).expect(409)
    assert nginx.post(url).expect(200).body == b"once"
    nginx.post(url).expect(404)


def test_the_query_overrides_the_name_in_the_path(nginx):
    url = nginx.put("a.txt?filename=b.txt", "x").expect(200).text.strip()

    assert '"b.txt"' in nginx.get(url).headers["Content-Disposition"]


@pytest.mark.parametrize("path", ["", "documents", "-/sharex"])
def test_a_password_comes_in_a_header(nginx, path):
    password = {"X-Password": "open sesame"}
    slug = f"locked{len(path)}"
    nginx.post(f"{path}?slug={slug}", "secret", headers=password).expect(200)

    nginx.get(f"raw/{slug}").expect(401)
    assert nginx.get(f"raw/{slug}", headers=password).body == b"secret"


def test_the_url_can_be_deleted_with_its_token(nginx):
    answer = nginx.post("", "doomed").expect(200)
    token = {"X-Delete-Token": answer.headers["X-Delete-Token"]}

    nginx.delete(answer.text.strip()).expect(403)
    nginx.delete(answer.text.strip(), headers=token).expect(204)
    nginx.get(answer.text.strip()).expect(404)


def test_a_key_comes_as_a_field_or_a_basic_password(servers, curl):
    nginx = servers.nginx(location="paste_create users;")

    nginx.post("", "x").expect(401)
    nginx.post("", form={"content": "x", "key": "wrong"}).expect(401)

    for key in [f"-F key={ADMIN_KEY}", f"-u me:{ADMIN_KEY}"]:
        line = curl(f"-F file=@f {key}", nginx.url, b"x")

        assert read(nginx, line).body == b"x"


@pytest.mark.parametrize("path, body, cause", [
    ("", "", "content: is empty"),
    ("?pasword=x", "secret", "pasword: is not a known field"),
    ("?title=a%00", "x", "title: has a control character"),
    ("?expires_in=soon", "x", "expires_in: must be"),
    ("?content=y", "x", "content: is a second paste"),
    ("?content_base64=eQ", "x", "content_base64: is a second paste"),
    ("?shorten=example.com", "x", "content: cannot be given together"),
    ("a/b", "x", "filename: cannot have a slash"),
    pytest.param("x" * 2000, "x", "filename: is longer", id="long name"),
    ("caf%E9", "x", "filename: is not valid UTF-8")])
def test_bad_input_is_one_line_and_stores_nothing(nginx, path, body, cause):
    before = count(nginx, "items")
    text = nginx.put(path, body).expect(400).text

    assert cause in text and text.count("\n") == 1
    assert count(nginx, "items") == before


def test_a_cut_off_multipart_body_is_refused(nginx):
    answer = nginx.post(
        "", '--b\r\nContent-Disposition: form-data; name="file"\r\n\r\nhalf',
        headers={"Content-Type": "multipart/form-data; boundary=b"})

    assert "cut off" in answer.expect(400).text


def test_one_byte_too_many_names_the_limit(servers, curl):
    nginx = servers.nginx(location="paste_max_size 1k;")

    for form in CURL_FORMS:
        assert read(nginx, curl(form, nginx.url, noise(1024)))

        answer = curl(form + " -w %{http_code}", nginx.url, noise(1025))
        assert "1024" in answer and answer.endswith("413")


def test_markup_in_a_file_name_stays_text(nginx):
    query = urlencode({"filename": '"><i>x</i>.txt'})
    url = nginx.put("?" + query, "x").expect(200).text.strip()
    page = nginx.get(url.replace("/raw/", "/")).expect(200).text

    assert "&lt;i&gt;x&lt;/i&gt;.txt" in page and "<i>x" not in page
    assert "<" not in nginx.get(url).headers["Content-Disposition"]
