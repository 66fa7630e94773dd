"""hastebin's protocol, also through the real hastebin-gen."""

import subprocess
from base64 import b64decode
from urllib.parse import urljoin

import pytest

from harness import BUILD
from pastes import noise

CLIENT = "hastebin-gen@2.0.5"

# Without url it would post to a public site.
SCRIPT = """
const [url, text] = process.argv.slice(1);
require("hastebin-gen")(text, { url, extension: "py" }).then(console.log);
"""


def create(nginx, body, query="", **options):
    answer = nginx.post("documents" + query, body, **options)

    return answer.expect(200).json()["key"]


def test_hastebin_gen_gets_a_url_that_works(nginx):
    folder = BUILD / "npm"

    if not (folder / "node_modules" / "hastebin-gen").exists():
        subprocess.run(["npm", "install", "--prefix", folder, "--no-audit",
                        "--ignore-scripts", CLIENT], check=True)

    url = subprocess.check_output(
        ["node", "-e", SCRIPT, nginx.url.rstrip("/"), "print('hé')"],
        cwd=folder, text=True).strip()

    assert url.endswith(".py")
    assert "print(" in nginx.get(url).expect(200).text
    assert nginx.get("raw/" + url.rpartition("/")[2]).text == "print('hé')"


def test_the_body_is_never_form_decoded(nginx):
    key = create(nginx, None, form={"data": "a b"})

    assert nginx.get(f"documents/{key}").json() \
        == {"data": "data=a+b", "key": key}


def test_multipart_has_the_field_data(nginx):
    key = create(
        nginx,
        '--b\r\nContent-Disposition: form-data; name="data"\r\n\r\nx\r\n--b--',
        headers={"Content-Type": "multipart/form-data; boundary=b"})

    assert nginx.get(f"documents/{key}.txt").json()["data"] == "x"


@pytest.mark.parametrize("text", [
    "a\0b\r\n", pytest.param("\1" * 16384, id="all escapes"),
    pytest.param('é"\n' * 100000, id="large")])
def test_any_text_comes_back_in_json(nginx, text):
    same = nginx.get(f"documents/{create(nginx, text)}").json()["data"] == text

    assert same


@pytest.mark.parametrize("size", [1, 2, 3, 16384, 16385, 50000])
def test_other_bytes_come_back_as_base64(nginx, size):
    content = b"\xff" + noise(size - 1)
    answer = nginx.get("documents/" + create(nginx, content)).json()

    assert b64decode(answer["data_base64"]) == content


def test_share_leads_to_the_page(nginx):
    key = create(nginx, "shared")
    url = f"{nginx.url}share/{key}.py"

    assert urljoin(url, nginx.get(url).expect(302).headers["Location"]) \
        == f"{nginx.url}{key}.py"


def test_guards_hold(nginx):
    for query, status in [("?burn=1", 409), ("?password=sesame", 401)]:
        answer = nginx.get("documents/" + create(nginx, "hidden", query))

        assert "hidden" not in answer.expect(status).text


def test_an_error_is_a_message(nginx):
    link = nginx.shorten("https://example.com/no-document")

    for answer in [nginx.post("documents", "").expect(400),
                   nginx.get("documents/missing").expect(404),
                   nginx.get("documents/" + link["id"]).expect(404)]:
        assert list(answer.json()) == ["message"]
