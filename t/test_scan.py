"""What "scan" shows a scanner, and what it does with the verdict."""

import json
import threading
from base64 import b64decode

import pytest

from harness import wait_until
from harness.receiver import Receiver
from pastes import CHUNK, MB, count, noise, upload

ALLOW = 200, b'{"verdict": "allow"}'
BLOCK = 200, b'{"verdict": "block", "reason": "phishing"}'


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def nginx(module_servers, receiver):
    return module_servers.nginx(
        store=f"scan {receiver.url}/check secret=token;", workers=2,
        location="paste_max_size 20m;", files={"token": "t0ken\n"})


@pytest.fixture
def scanner(nginx, receiver):
    receiver.calls.clear()
    receiver.answer = lambda call: ALLOW
    yield receiver
    wait_done(nginx)


def wait_done(nginx):
    wait_until(lambda: count(nginx, "hook_calls") == 0, what="the scans")


def test_link_is_described_with_all_its_targets(nginx, scanner):
    link = nginx.shorten("https://example.com/a", title='"Hi"', rules=[
        {"device": "ios", "target": "https://example.com/b c"}])
    [call] = scanner.wait(1)
    facts = json.loads(call.body)

    assert (call.method, call.path) == ("POST", "/check")
    assert call.headers["Authorization"] == "Bearer t0ken"
    assert call.headers["Content-Type"] == "application/json"
    assert facts.pop("created_at")
    assert facts == {
        "site": "default", "id": link["id"], "kind": "link", "title": '"Hi"',
        "target": "https://example.com/a",
        "rule_targets": ["https://example.com/b%20c"]}

    wait_done(nginx)
    nginx.get(link["id"]).expect(302)


@pytest.mark.parametrize("size", [1, 5000, CHUNK + 1, 3 * CHUNK, 17 * MB])
def test_paste_is_sent_up_to_16_mb(nginx, scanner, size):
    upload(nginx, noise(size), "filename=a.bin")
    facts = json.loads(scanner.wait(1)[0].body)

    assert (facts["kind"], facts["filename"]) == ("paste", "a.bin")
    assert facts["size"] == size
    assert b64decode(facts["content_base64"]) == noise(size)[:16 * MB]


def test_scan_burns_nothing_and_shows_no_secret(nginx, scanner):
    paste = nginx.paste("once", burn=True, password="hunter2")

    assert set(json.loads(scanner.wait(1)[0].body)) == {
        "site", "id", "kind", "created_at", "size", "content_base64"}
    assert nginx.post(paste["raw_url"],
                      form={"password": "hunter2"}).text == "once"


def test_block_takes_down_after_the_create_has_answered(nginx, scanner):
    decided = threading.Event()
    scanner.answer = lambda call: decided.wait(30) and BLOCK
    link = nginx.shorten("https://example.com/bad")

    scanner.wait(1)
    nginx.get(link["id"]).expect(302)
    decided.set()

    wait_until(lambda: nginx.get(link["id"]).status == 410)


def test_edit_is_scanned_too(nginx, scanner):
    scanner.answer = lambda c: BLOCK if b"worse" in c.body else (204, b"")
    link = nginx.admin.shorten("https://example.com/fine")
    wait_done(nginx)

    nginx.admin.patch(f"v1/links/{link['id']}",
                      json={"target": "https://example.com/worse"}).expect(200)

    wait_until(lambda: nginx.get(link["id"]).status == 410)


def test_reused_link_is_not_scanned_again(nginx, scanner):
    for _ in range(2):
        nginx.shorten("https://example.com/twice")
        wait_done(nginx)

    assert len(scanner.calls) == 1


def test_answer_that_is_no_verdict_is_asked_for_again(nginx, scanner):
    answers = [(500, BLOCK[1]), (200, b"block"), (200, b'{"verdict": "eh"}'),
               (200, b'{"verdict": 1}'), (200, b"[" * 99000),
               (200, b'{"verdict": "block", "reason": null}')]
    scanner.answer = lambda call: answers.pop(0)
    link = nginx.shorten("https://example.com/unclear")

    wait_until(lambda: nginx.sql(
        "UPDATE paste.hook_calls SET due_at = now() "
        "WHERE failures = %s", len(scanner.calls)) or not answers)
    wait_until(lambda: nginx.get(link["id"]).status == 410)

    assert len(scanner.calls) == 6


def test_item_deleted_meanwhile_is_forgotten(nginx, scanner):
    def delete_and_block(call):
        nginx.admin.delete(f"v1/pastes/{json.loads(call.body)['id']}")
        return BLOCK

    scanner.answer = delete_and_block
    paste = nginx.paste("brief")
    scanner.wait(1)
    wait_done(nginx)

    nginx.get(paste["raw_url"]).expect(404)


def test_each_of_many_is_scanned_once_by_some_node(nginx, scanner, servers):
    servers.beside(nginx, files={"token": "t0ken"})
    links = nginx.admin.post("v1/links", json=[
        {"target": f"https://example.com/{n}"} for n in range(200)]).json()
    wait_done(nginx)

    assert sorted(json.loads(call.body)["id"] for call in scanner.calls) \
        == sorted(link["id"] for link in links)


def test_nothing_is_queued_without_the_directive(servers):
    nginx = servers.nginx()
    link = nginx.admin.shorten("https://example.com/")
    nginx.admin.patch(f"v1/links/{link['id']}",
                      json={"target": "https://example.org/"}).expect(200)

    assert count(nginx, "hook_calls") == count(nginx, "hooks") == 0
