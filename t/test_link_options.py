"""What a link's options do to a visit; its QR code and its preview."""

import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import pytest

from harness import wait_until
from harness.people import AGENTS, User, from_now

HOME = "https://example.com/"
HIDDEN = HOME + "hidden"

PREVIEWERS = [
    "Slackbot-LinkExpanding 1.0", "facebookexternalhit/1.1", "WhatsApp/2.23",
    "TelegramBot (like TwitterBot)",
    "Mozilla/5.0 (compatible; Discordbot/2.0)",
    "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5"]


@pytest.fixture(scope="module")
def nginx(module_servers):
    return module_servers.nginx(
        mount="/s/", workers=2,
        location="paste_country $http_x_country; paste_edge_ttl 1h;",
        server="location /moved/ { paste main; paste_redirect 301; }")


@pytest.fixture(scope="module")
def owner(nginx):
    return User(nginx)


def location(nginx, path, headers=None):
    return nginx.get(path, headers=headers).expect(302).headers["Location"]


def ways_to_ask(link):
    """Every route that could tell a stranger the target."""
    return [form.format(link["id"]) for form in (
        "{}", "{}+", "v1/links/{}", "api/long-url/{}", "-/created/{}",
        "yourls-api.php?action=expand&shorturl={}")]


def tells_target(answer):
    return HIDDEN in str(answer.headers) + answer.text


def test_before_its_start_a_link_is_missing_to_all_but_its_owner(nginx, owner):
    link = owner.shorten(HIDDEN, starts_at=from_now(days=1))

    for path in ways_to_ask(link) + [f"qr/{link['id']}"]:
        answer = nginx.get(path).expect(404)

        assert answer.body == nginx.get(path.replace(link["id"], "none")).body
        assert answer.headers["Cache-Control"] == "no-store"

    assert tells_target(owner.get(f"v1/links/{link['id']}"))


def test_a_cached_link_starts_on_time(nginx):
    start = from_now(seconds=1)
    link = nginx.shorten(HOME, starts_at=start)

    wait_until(lambda: nginx.get(link["id"]).status == 302)

    assert datetime.now(timezone.utc) >= datetime.fromisoformat(start)


def test_a_link_must_start_before_it_expires(nginx):
    answer = nginx.post("v1/links", json={
        "target": HOME, "starts_at": from_now(days=2), "expires_in": "1d"})

    assert answer.expect(400).json()["field"] == "starts_at"


def test_a_crowd_on_two_servers_gets_exactly_max_visits(servers, nginx, owner):
    link = owner.shorten(HOME, max_visits=7)

    with ThreadPoolExecutor(15) as pool:
        answers = list(pool.map(lambda server: server.get(link["id"]),
                                [nginx, servers.beside(nginx)] * 15))

    assert Counter(answer.status for answer in answers) == {302: 7, 404: 23}
    assert {answer.headers["Cache-Control"] for answer in answers} \
        == {"no-store"}
    owner.get(f"v1/links/{link['id']}/stats").expect(200)


def test_head_and_previews_get_no_target_and_use_no_visit(nginx, owner):
    link = owner.shorten(HIDDEN, max_visits=1)

    for path in ways_to_ask(link):
        assert not tells_target(nginx.head(path))

        for agent in PREVIEWERS:
            assert not tells_target(
                nginx.get(path, headers={"User-Agent": agent}))

    nginx.head(link["id"]).expect(409)
    nginx.get(f"qr/{link['id']}").expect(200)
    assert not tells_target(nginx.get(link["id"] + "+").expect(200))
    assert tells_target(owner.get(f"v1/links/{link['id']}"))

    assert location(nginx, link["id"], {"User-Agent": AGENTS["ios"]}) == HIDDEN
    nginx.get(link["id"]).expect(404)


def test_whatever_tells_the_target_uses_a_visit(nginx):
    link = nginx.shorten(HIDDEN, max_visits=2)

    assert sum(tells_target(nginx.get(path))
               for path in reversed(ways_to_ask(link))) == 2
    nginx.get(link["id"]).expect(404)


def test_no_route_tells_the_target_without_the_password(nginx):
    link = nginx.shorten(HIDDEN, password="right", max_visits=1)

    for path in ways_to_ask(link):
        assert not tells_target(nginx.get(path))

    nginx.get(link["id"]).expect(401)
    nginx.get(link["id"], headers={"X-Password": "wrong"}).expect(403)

    assert location(nginx, link["id"], {"X-Password": "right"}) == HIDDEN


def test_a_posted_password_is_not_sent_on_to_the_target(nginx):
    link = nginx.shorten(HIDDEN, password="right", redirect=307)
    gate = nginx.get(link["id"], headers={"Accept": "text/html"}).expect(401)
    answer = nginx.post(link["id"], form={"password": "right"}).expect(303)

    assert 'type="password"' in gate.text and not tells_target(gate)
    assert answer.headers["Location"] == HIDDEN
    assert answer.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_links_status_overrides_the_locations(nginx, status):
    link = nginx.shorten(HOME, redirect=status)

    for path in (link["id"], f"/moved/{link['id']}"):
        assert nginx.get(path).expect(status).headers["Location"] == HOME
        nginx.head(path).expect(status)

    nginx.get(f"/moved/{nginx.shorten(HOME)['id']}").expect(301)


@pytest.mark.parametrize("target, visit, reached", [
    ("p?ref=me#s", "?ref=you&b=2", "p?ref=me&b=2#s"),
    ("p?ref=me", "?%72ef=you", "p?ref=me"),
    ("p#s?x", "?a=1&a=2&flag", "p?a=1&a=2&flag#s?x"),
    ("p", "?k=a%2Fb+c", "p?k=a%2Fb+c"),
    ("p", "", "p"),
    ("docs?v=1#top", "/a/b", "docs/a/b?v=1#top"),
    ("docs/", "/a/?x=1", "docs/a/?x=1"),
    ("docs", "/", "docs"),
    ("docs", "/a%20b/%C3%A9%25", "docs/a%20b/%C3%A9%25"),
    ("docs", "/%252e%252e/x", "docs/%252e%252e/x"),
    ("docs", "/..%5Cx", "docs/..%5Cx"),
    ("docs", "/@a%0D%0A%3F%23", "docs/@a%0D%0A%3F%23")])
def test_the_query_and_the_path_are_forwarded(nginx, target, visit, reached):
    link = nginx.shorten(HOME + target, forward_query=True, forward_path=True)

    assert location(nginx, link["id"] + visit) == HOME + reached


def test_a_forwarded_path_cannot_change_the_host(nginx):
    link = nginx.shorten("https://example.com?q", forward_path=True)

    assert location(nginx, link["id"] + "/@a.example") == HOME + "@a.example?q"


def test_nothing_is_forwarded_unasked(nginx):
    by_path = nginx.shorten(HOME, forward_path=True)["id"]
    by_query = nginx.shorten(HOME, forward_query=True)["id"]

    assert location(nginx, by_path + "/a?b=1") == HOME + "a"
    nginx.get(by_query + "/a?b=1").expect(404)


def ruled(nginx, *conditions, **options):
    """A link whose rules lead to HOME + "0", "1" and so on."""
    return nginx.shorten(HOME, **options, rules=[
        {**condition, "target": f"{HOME}{n}"}
        for n, condition in enumerate(conditions)])["id"]


@pytest.mark.parametrize("device, page", [
    ("ios", "0"), ("android", "1"), ("desktop", "2"), ("bot", "3"),
    ("other", "")])
def test_the_first_rule_for_the_device_wins(nginx, device, page):
    link = ruled(nginx, *({"device": name}
                          for name in ("ios", "mobile", "desktop", "bot")))

    assert location(nginx, link, {"User-Agent": AGENTS[device]}) == HOME + page


@pytest.mark.parametrize("accepted, page", [
    ("de-AT,en;q=0.5", "0"), ("de;q=0.3, PT-br;q=0.8", "1"), ("pt", ""),
    ("fr,de;q=0.1", "0"), ("de;q=0", ""), ("den", ""), (b"\xff;;,q=", "")])
def test_the_best_liked_language_wins(nginx, accepted, page):
    link = ruled(nginx, {"language": "de"}, {"language": "pt-BR"})

    assert location(nginx, link, {"Accept-Language": accepted}) == HOME + page


@pytest.mark.parametrize("country, language, page", [
    ("CH", "fr", "0"), ("ch", "de", "1"), ("FR", "fr", ""), ("", "fr", "")])
def test_all_of_a_rules_conditions_must_hold(nginx, country, language, page):
    link = ruled(nginx, {"country": "CH", "language": "fr"}, {"country": "CH"})

    assert location(nginx, link, {
        "X-Country": country, "Accept-Language": language}) == HOME + page


def test_weights_share_out_the_visits(nginx):
    link = ruled(nginx, {"weight": 70}, {"weight": 30})
    seen = Counter(location(nginx, link) for _ in range(300))

    # Seven standard deviations either way.
    assert 155 <= seen[HOME + "0"] <= 265
    assert seen[HOME] == 0


def test_every_percent_comes_up(nginx):
    link = ruled(nginx, *[{"weight": 1}] * 4)
    unseen = {HOME + page for page in ("", "0", "1", "2", "3")}

    for _ in range(3000):
        if unseen:
            unseen.discard(location(nginx, link))

    assert not unseen


def test_a_rules_target_is_forwarded_to_and_not_shared(nginx):
    link = ruled(nginx, {"weight": 100}, forward_query=True, forward_path=True)
    plain = nginx.shorten(HOME)["id"]

    assert location(nginx, link + "/a?b") == HOME + "0/a?b"
    assert "private" in nginx.get(link).headers["Cache-Control"]
    assert "public" in nginx.get(plain).headers["Cache-Control"]


@pytest.mark.parametrize("field, value, cause", [
    ("max_visits", 0, "1"), ("max_visits", 1.5, "number"),
    ("redirect", 303, "308"), ("starts_at", "tomorrow", "3339"),
    ("forward_path", 2, "true"), ("rules", {}, "array"),
    ("rules", [{"target": HOME}], "needs a device"),
    ("rules", [{"device": "ios"}], "target is required"),
    ("rules", [{"device": "fridge", "target": HOME}], "rule 1, device"),
    ("rules", [{"country": "D1", "target": HOME}], "two letters"),
    ("rules", [{"weight": 1, "target": "javascript:x"}], "not allowed"),
    ("rules", [{"weight": 60, "target": HOME}] * 2, "more than 100"),
    ("rules", [{"weight": 1, "target": HOME}] * 33, "at most 32")])
def test_a_bad_option_is_refused_with_its_cause(nginx, field, value, cause):
    error = nginx.post("v1/links", json={"target": HOME, field: value}
                       ).expect(400).json()

    assert error["field"] == field and cause in error["detail"]


def test_each_option_makes_a_link_of_its_own(nginx):
    options = [{}, {"title": "t"}, {"tags": ["t"]}, {"redirect": 301},
               {"forward_query": True}, {"forward_path": True},
               {"starts_at": "2020-01-01T00:00:00Z"},
               {"rules": [{"weight": 1, "target": HOME}]}]

    assert len({nginx.shorten(HOME, **one)["id"] for one in options * 2}) \
        == len(options)


@pytest.mark.parametrize("fields", [{}, {"slug": "나무"}])
def test_a_qr_code_scans_as_the_short_link(nginx, tmp_path, fields):
    link = nginx.shorten(HIDDEN, **fields)
    answer = nginx.get(f"qr/{link['id']}.png").expect(200)
    image = tmp_path / "code.png"
    image.write_bytes(answer.body)

    assert answer.headers["Content-Type"] == "image/png"
    assert subprocess.check_output(
        ["zbarimg", "--quiet", "--raw", "--nodbus", image], text=True) \
        == link["url"] + "\n"


def test_a_qr_code_is_svg_unless_png_is_asked_for(nginx):
    path = f"qr/{nginx.shorten(HOME)['id']}"
    answer = nginx.get(path).expect(200)

    assert answer.headers["Content-Type"] == "image/svg+xml"
    assert nginx.get(path + ".svg").body == answer.body
    nginx.get(path + ".gif").expect(404)


def test_the_preview_shows_the_target_and_the_title_as_text(nginx):
    link = nginx.shorten(HOME + "?a=<i>&b", title="<script>x</script>")

    for ending in ("+", "+."):
        page = nginx.get(link["id"] + ending).expect(200)

        assert HOME + "?a=&lt;i&gt;&amp;b" in page.text
        assert "&lt;script&gt;x" in page.text and "<script>x" not in page.text
        assert page.headers["Location"] is None


def test_a_link_that_is_gone_has_no_preview_and_no_code(nginx, owner):
    deleted, down = (owner.shorten(HIDDEN, reuse=False)["id"] for _ in "ab")
    owner.delete(f"v1/links/{deleted}").expect(204)
    nginx.admin.put(f"v1/admin/takedowns/{down}").expect(200)

    for form in ("{}+", "qr/{}", "qr/{}.png"):
        nginx.get(form.format(deleted)).expect(404)
        assert not tells_target(nginx.get(form.format(down)).expect(410))
