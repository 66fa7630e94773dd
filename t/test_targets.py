"""A target is checked, never rebuilt; a slug is refused, never altered."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import ROOT

URL_CASES = ROOT.parent / "shared" / "data" / "urltestdata.json"

PARSE_WITH_NODE = """
const urls = JSON.parse(require("fs").readFileSync(0, "utf8"));
const href = (url) => {
    try { return new URL(url).href; } catch { return null; }
};
console.log(JSON.stringify(urls.map(href)));
"""


def location(nginx, path, **options):
    return nginx.get(path, **options).expect(302).headers["Location"]


def refusal(nginx, **fields):
    return nginx.post("v1/links", json=fields).expect(400).text


@pytest.mark.parametrize("path", [
    "/a%20b", "/?k=a%2Fb", "/?x+y", "/?flag#top", "/?a[0]=1", "/?t=%241%0A2",
    "", ":443/./a/../%zz", pytest.param("/" + "x" * 5000, id="long"),
    pytest.param("/" + "x" * (16384 - 20), id="longest")])
def test_location_is_the_target_byte_for_byte(nginx, path):
    target = "https://example.com" + path

    assert location(nginx, nginx.shorten(target)["id"]) == target


@pytest.mark.parametrize("given, sent", [
    ("https://bücher.example/straße",
     "https://xn--bcher-kva.example/stra%C3%9Fe"),
    (" https://example.com/a b\n", "https://example.com/a%20b"),
    ("example.com/a", "https://example.com/a")])
def test_only_what_a_header_cannot_hold_is_changed(nginx, given, sent):
    assert location(nginx, nginx.shorten(given)["id"]) == sent


@pytest.mark.parametrize("target, cause", [
    ("https://example.com/\r\nSet-Cookie: a=b", "control character"),
    ("https://example.com/\0", "control character"),
    ("javascript:alert(1)", "not allowed"),
    ("https://", "no host"),
    pytest.param("https://example.com/" + "x" * 16384, "16 KB", id="long")])
def test_a_bad_target_is_refused_with_its_cause(nginx, target, cause):
    answer = refusal(nginx, target=target)

    assert "target" in answer and cause in answer


def test_our_own_short_link_is_refused(nginx):
    url = nginx.shorten("https://example.com/own")["url"]

    assert "our own" in refusal(nginx, target=url)
    assert "our own" in refusal(nginx, target=url + "+")


def test_targets_that_differ_in_case_are_two_links(nginx):
    lower = nginx.shorten("https://example.com/ab")["id"]
    upper = nginx.shorten("https://example.com/AB")["id"]

    assert location(nginx, lower) == "https://example.com/ab"
    assert location(nginx, upper) == "https://example.com/AB"


def test_mailto_is_refused_unless_allowed(nginx, servers):
    target = "mailto:a@example.com?body=x%0D%0Ay"
    lenient = servers.nginx(location="paste_schemes https mailto;")

    assert "mailto" in refusal(nginx, target=target)
    assert location(lenient, lenient.shorten(target)["id"]) == target


@pytest.mark.parametrize("ending", ["?utm_source=mail", "/", ".", ")", "。"])
def test_what_follows_a_link_in_a_sentence_is_ignored(nginx, ending):
    link = nginx.shorten("https://example.com/sentence")

    assert location(nginx, link["id"] + ending) == link["target"]


@pytest.mark.parametrize("slug", ["나무", "MyDoc"])
def test_a_slug_resolves_as_given(nginx, slug):
    link = nginx.shorten("https://example.com/slug", slug=slug)

    assert link["id"] == slug
    assert location(nginx, link["url"]) == link["target"]


def test_a_slug_typed_decomposed_resolves(nginx):
    link = nginx.shorten("https://example.com/nfc", slug="caf\u00e9")

    assert location(nginx, "cafe\u0301") == link["target"]


@pytest.mark.parametrize("slug, cause", [
    ("a?b", "only letters"), ("raw", "reserved"), ("v1", "reserved"),
    ("documents", "reserved"), ("", "empty"), ("e\u0301", "NFC")])
def test_a_bad_slug_is_refused_with_its_cause(nginx, slug, cause):
    answer = refusal(nginx, target="https://example.com/", slug=slug)

    assert "slug" in answer and cause in answer


def at_once(nginx, **fields):
    with ThreadPoolExecutor(10) as pool:
        return list(pool.map(lambda _: nginx.post("v1/links", json=fields),
                             range(10)))


def test_one_target_ten_times_at_once_is_one_link(nginx):
    answers = at_once(nginx, target="https://example.com/ten-at-once")

    assert len({answer.json()["id"] for answer in answers}) == 1


def test_one_slug_ten_times_at_once_has_one_winner(nginx):
    answers = at_once(nginx, target="https://example.com/", slug="ten-at-once")

    assert sorted(answer.status for answer in answers) == [201] + [409] * 9


def parse_with_node(urls):
    return json.loads(subprocess.check_output(
        ["node", "-e", PARSE_WITH_NODE], input=json.dumps(urls).encode()))


@pytest.mark.skipif(not URL_CASES.exists(), reason=f"{URL_CASES} is absent")
def test_a_browser_reaches_what_the_url_standard_says(nginx):
    cases = [case for case in json.loads(URL_CASES.read_text())
             if isinstance(case, dict)
             and case["input"].startswith(("http://", "https://"))]
    accepted = []

    for case in cases:
        answer = nginx.post("v1/links", json={"target": case["input"]})

        if answer.status != 400:
            assert not case.get("failure"), case["input"]
            accepted.append((case, location(nginx, answer.json()["id"])))

    reached = parse_with_node([sent for _, sent in accepted])
    direct = parse_with_node([case["input"] for case, _ in accepted])

    # Where this Node is behind the standard, it must be so for both.
    for (case, _), ours, theirs in zip(accepted, reached, direct):
        assert ours in (case["href"], theirs), case["input"]

    assert len(accepted) > 0.8 * sum("href" in case for case in cases)
