"""pastectl's everyday commands, and its settings."""

import json
import random
import re
import secrets
import stat

import pytest

from harness import ADMIN_KEY, ROOT, free_port
from harness.pastectl import Pastectl


@pytest.fixture
def admin(nginx, tmp_path):
    return Pastectl(nginx, tmp_path)


@pytest.fixture
def stranger(nginx, tmp_path):
    return Pastectl(nginx, tmp_path, key="")


@pytest.fixture
def name():
    return "u" + secrets.token_hex(6)


@pytest.fixture
def user(nginx, admin, tmp_path, name):
    key = admin("users", "add", name, "--password", "correct horse")
    return Pastectl(nginx, tmp_path, key)


def id_of(url):
    return url.rsplit("/", 1)[1]


@pytest.mark.parametrize("content", [
    b"no final newline", b"\xef\xbb\xbfa\r\n\0\xff",
    random.Random(1).randbytes(300_000), b"a line of text\n" * 30_000,
], ids=["plain", "odd", "large binary", "large text"])
def test_a_paste_comes_back_as_it_went_in(nginx, stranger, content):
    url = stranger("paste", stdin=content)

    assert nginx.get("raw/" + id_of(url)).body == content
    assert stranger.run("get", url).stdout == content


def test_paste_options_reach_the_server(nginx, user):
    (user.home / "größe.py").write_text("print(1)\n")

    url = user("paste", "größe.py", "--raw", "-t", "Title", "-l", "python",
               "-v", "private", "-e", "never")
    shown = json.loads(user("get", "--json", url))

    assert url == shown["raw_url"]
    assert (shown["filename"], shown["title"], shown["language"],
            shown["visibility"], shown["expires_at"]) == (
        "größe.py", "Title", "python", "private", None)
    nginx.get(url).expect(404)


def test_a_burn_paste_is_read_only_on_request(stranger):
    (stranger.home / "secret").write_text("pässword\n")
    url = stranger("paste", "--burn", "--password-file", "secret", stdin=b"x")

    assert "password" in stranger.refusal("get", "--burn", url)
    assert "--burn" in stranger.refusal("get", "-p", "pässword", url)
    assert stranger("get", "--burn", "-p", "pässword", url) == "x"
    assert "(404)" in stranger.refusal("get", "--burn", "-p", "pässword", url)


def test_shorten_with_options(nginx, user, name):
    url = user("shorten", "example.com/a b", "--slug", name + "é", "--tags",
               "a, b", "--redirect", "308", "--forward-query", "--rules",
               '[{"country": "DE", "target": "https://example.de/"}]')

    answer = nginx.get(url + "?x=1").expect(308)
    assert answer.headers["Location"] == "https://example.com/a%20b?x=1"
    assert user("get", url) == user("get", name + "é") == (
        "https://example.com/a%20b")
    assert json.loads(user("get", "--json", url))["tags"] == ["a", "b"]

    first, again, other = user("shorten", "a.example/", "a.example/",
                               "b.example/").split()
    assert first == again != other
    assert user("shorten", "--no-reuse", "a.example/") != first


def test_ls_pages_and_filters(nginx, user):
    client = nginx.client(user.environment["PASTE_KEY"])
    client.post("v1/links", json=[{"target": f"https://example.com/{n}"}
                                  for n in range(1000)]).expect(201)
    link = client.shorten("https://example.org/", title="a\tb\x9b", tags=["t"])
    paste = client.paste("text", filename="notes.txt")

    assert len(user("ls").splitlines()) == 1002
    assert len(user("ls", "-n", "3").splitlines()) == 3

    id, kind, _, visits, target, title = user("ls", "--tag", "t").split("\t")
    assert (id, kind, visits, target, title) == (
        link["id"], "link", "0", "https://example.org/", "a b  ")
    assert json.loads(user("ls", "--json", "-q", "notes"))["id"] == paste["id"]
    assert user("ls", "--pastes").startswith(paste["id"] + "\tpaste\t")


def test_rm_remembers_delete_tokens(nginx, stranger):
    urls = [stranger("paste", "--raw", stdin=b"text"),
            stranger("shorten", "--no-reuse", "https://example.com/")]
    kept = list((stranger.home / ".local/state/pastectl").iterdir())

    assert [stat.S_IMODE(path.stat().st_mode) for path in kept] == [0o600] * 2

    theirs = nginx.paste("not ours")
    assert "(403)" in stranger.refusal("rm", theirs["id"], *urls)

    for url in urls:
        nginx.get(url).expect(404)

    assert not any(path.exists() for path in kept)

    stranger("rm", theirs["url"], "--token", theirs["delete_token"])
    nginx.get(theirs["url"]).expect(404)


def test_another_servers_url_deletes_nothing(nginx, admin):
    paste = nginx.paste("text")

    assert "not on this server" in admin.refusal(
        "rm", f"https://example.com/s/{paste['id']}", status=2)
    nginx.get(paste["url"]).expect(200)


def test_users_and_keys(nginx, admin, user, name):
    assert "(403)" in user.refusal("users")
    assert re.search(rf"^{name}\t\S+\t-\t-$", admin("users"), re.M)

    second = nginx.client(user("keys", "add", "laptop"))
    second.get("v1/users/me").expect(200)

    number, _, label = admin("keys", "-u", name).splitlines()[0].split("\t")
    assert label == "laptop"

    user("keys", "rm", number)
    second.get("v1/users/me").expect(401)

    assert admin("users", "set", name, "--suspended").endswith("\tsuspended")
    assert "suspended" in user.refusal("paste", stdin=b"x")

    admin("users", "set", name, "--no-suspended")
    url = user("paste", stdin=b"x")

    admin("users", "rm", name)
    nginx.get(url).expect(404)


def test_takedown_and_undo(nginx, admin):
    paste = nginx.paste("text")

    admin("takedown", paste["url"], "--reason", "spam\nand more")
    nginx.get(paste["url"]).expect(410)
    assert re.search(rf"^{paste['id']}\t.*\tspam and more$", admin("takedown"),
                     re.M)

    admin("takedown", "--undo", paste["id"])
    nginx.get(paste["url"]).expect(200)


def test_restored_empties_the_caches(servers, tmp_path):
    nginx = servers.nginx()
    link = nginx.shorten("https://example.com/")
    nginx.get(link["id"]).expect(302)

    Pastectl(nginx, tmp_path)("restored")

    assert nginx.get(link["id"]).headers["X-Source"] == "postgres"


def test_the_config_file_keeps_its_key_to_its_server(nginx, stranger):
    config = stranger.home / ".config/pastectl/config"
    config.parent.mkdir(parents=True)
    config.write_text(f"# ours\nurl = {nginx.url[:-1]}\r\nkey={ADMIN_KEY}\n")
    del stranger.environment["PASTE_URL"]

    assert "admin" in stranger("users")

    config.write_text(f"url = https://example.com/\nkey = {ADMIN_KEY}\n")
    assert "PASTE_KEY is not set" in stranger.refusal("users", "--url",
                                                      nginx.url)

    config.write_text("\nserver: x\n")
    assert "config:2:" in stranger.refusal("ls", status=2)

    config.unlink()
    assert "PASTE_URL" in stranger.refusal("ls", status=2)


@pytest.mark.parametrize("words, status, cause", [
    (["frobnicate"], 2, "not a command"),
    (["paste", "--pasword", "x"], 2, "--pasword"),
    (["get"], 2, "usage"),
    (["get", "?"], 2, "neither an id"),
    (["shorten", "a.example/", "--max-visits", "few"], 2, "--max-visits"),
    (["paste"], 1, "is empty"),
    (["paste", "missing"], 1, "No such file"),
    (["shorten", "javascript:alert(1)"], 1, "target: "),
    (["shorten", "a.example/", "-e", "soon"], 1, "expires_in: "),
])
def test_mistakes_are_named(admin, words, status, cause):
    assert cause in admin.refusal(*words, status=status)


def test_a_wrong_url_is_named(servers, admin):
    nginx = servers.nginx(mount="/s/")

    assert "connect" in admin.refusal(
        "export", "--url", f"http://127.0.0.1:{free_port()}/")
    assert "its mount" in admin.refusal(
        "ls", "--url", f"http://127.0.0.1:{nginx.port}/elsewhere/")


def test_the_manual_has_every_command_and_option(admin):
    manual = (ROOT / "cli/pastectl.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", admin("--help"), re.M)

    assert {"paste", "users add", "import"} <= set(commands)

    for command in commands:
        assert re.search(rf'^\.B\w? "?{command}\b', manual, re.M), command

        for option in re.findall(r" (--[a-z-]+)",
                                 admin(*command.split(), "--help")):
            assert option in manual
