"""The real pastebinit, with the site file that we ship."""

import subprocess

import pytest

from harness import ADMIN_KEY, ROOT


@pytest.fixture
def pastebinit(tmp_path):
    def run(nginx, text, *options):
        site = nginx.url.removeprefix("http://").rstrip("/")
        example = (ROOT / "conf.examples" / "pastebinit.conf").read_text()

        (tmp_path / ".pastebin.d").mkdir(exist_ok=True)
        (tmp_path / ".pastebin.d" / "ours.conf").write_text(
            example.replace("paste.example.com", site)
            .replace("https = True\n", ""))

        # Without -b it would post to a public site.
        return subprocess.run(
            ["pastebinit", "-b", site, *options], input=text.encode(),
            env={"HOME": str(tmp_path), "PATH": "/usr/bin", "LANG": "C.UTF-8"},
            capture_output=True).stdout.decode().strip()

    return run


def test_it_prints_the_url_of_the_text(nginx, pastebinit):
    url = pastebinit(nginx, "a+b & c=50%\n  café")

    assert nginx.get(url).expect(200).text == "a+b & c=50%\n  café"


def test_title_language_and_key_arrive_under_a_mount(servers, pastebinit):
    nginx = servers.nginx(mount="/s/", location="paste_create users;")

    assert pastebinit(nginx, "x") == ""

    pastebinit(nginx, "x", "-t", "A title", "-f", "c", "-p", ADMIN_KEY)
    [paste] = nginx.admin.get("v1/pastes").json()["items"]

    assert (paste["title"], paste["language"]) == ("A title", "c")
