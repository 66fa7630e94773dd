"""The YOURLS protocol."""

import re
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest

from harness import ADMIN_KEY
from harness.people import PASSWORD, Browser, User, fill, store_visits

API = "yourls-api.php"


@pytest.fixture(scope="module")
def nginx(module_servers):
    return module_servers.nginx(mount="/s/", location="paste_create users;")


class Account(User):
    def __init__(self, nginx):
        super().__init__(nginx)
        self.nginx = nginx

    def ask(self, action, status=200, **fields):
        query = urlencode({"signature": self.key, "action": action, **fields})

        return self.nginx.get(f"{API}?{query}").expect(status)

    def json(self, action, status=200, **fields):
        answer = self.ask(action, status, format="json", **fields).json()

        assert answer["statusCode"] == str(status)
        assert answer.get("errorCode", "200") == str(status)

        return answer


@pytest.fixture(scope="module")
def me(nginx):
    return Account(nginx)


def test_shorturl_makes_a_link(nginx, me):
    target = "https://example.com/?a=1&b=2"
    answer = me.json("shorturl", url=target, keyword="made", title="Café")

    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d",
                        answer["url"].pop("date"))
    assert answer == {
        "status": "success", "code": "", "statusCode": "200", "title": "Café",
        "message": target + " added to database",
        "shorturl": nginx.url + "made",
        "url": {"keyword": "made", "url": target, "title": "Café"}}
    assert nginx.get("made").headers["Location"] == target


def test_a_post_may_carry_fields_that_we_do_not_know(nginx, me):
    answer = nginx.post(API + "?format=xml", form={
        "signature": me.key, "action": "shorturl", "format": "simple",
        "url": "https://example.com/post", "keyword": "", "source": "plugin"})

    nginx.get(answer.expect(200).text).expect(302)


def test_xml_is_the_default_and_keeps_text_as_text(me):
    answer = me.ask("shorturl", url="https://example.com/xml?a&b",
                    title="</title><b>&\uffff")
    root = ElementTree.fromstring(answer.body)

    assert answer.headers.get_content_type() == "application/xml"
    assert root.findtext("title") == "</title><b>&\ufffd"
    assert root.findtext("url/url") == "https://example.com/xml?a&b"


def test_a_duplicate_fails_but_gives_the_link(me):
    link = me.shorten("https://example.com/old", slug="old", title="Old")
    answer = me.json("shorturl", 400, url=link["target"], title="New")

    assert (answer["status"], answer["code"]) == ("fail", "error:url")
    assert (answer["shorturl"], answer["title"]) == (link["url"], "Old")
    assert answer["url"]["keyword"] == "old"
    assert me.ask("shorturl", 400, url=link["target"], format="simple").text \
        == link["url"]


def test_guarded_deleted_and_foreign_links_are_no_duplicates(nginx, me):
    target = "https://example.com/not-twice"

    nginx.admin.shorten(target)
    me.shorten(target, max_visits=1)
    me.delete("v1/links/" + me.shorten(target)["id"]).expect(204)

    assert me.json("shorturl", url=target)["status"] == "success"


def test_a_stranger_finds_a_duplicate_where_anyone_creates(servers):
    nginx = servers.nginx()
    path = API + "?action=shorturl&format=simple&url=example.com"

    assert nginx.get(path).expect(200).text == nginx.get(path).expect(400).text


def test_failures_have_their_codes(nginx, me):
    nginx.admin.shorten("https://example.com/", slug="taken")

    for keyword in ["taken", "raw", "a?b"]:
        answer = me.json("shorturl", 400, url="example.org", keyword=keyword)
        assert (answer["status"], answer["code"]) == ("fail", "error:keyword")

    for url in ["", "javascript:alert(1)"]:
        assert me.json("shorturl", 400, url=url)["code"] == "error:nourl"

    assert "action" in me.json("dance", 400)["message"]


def test_expand_takes_an_id_or_a_url(nginx, me):
    link = nginx.admin.shorten("https://example.com/tree", slug="나무")

    for name in ["나무", link["url"]]:
        assert me.json("expand", shorturl=name) == {
            "keyword": "나무", "shorturl": link["url"], "title": "",
            "longurl": link["target"], "message": "success",
            "statusCode": "200"}

    assert me.ask("expand", shorturl="나무", format="simple").text \
        == link["target"]

    for name in ["missing", "", "https://example.org/s/나무", "나무.example/k"]:
        me.json("expand", 404, shorturl=name)


def test_expand_keeps_a_guarded_target_secret(me):
    link = me.shorten("https://example.com/hidden", password=PASSWORD)

    assert "hidden" not in me.ask("expand", 403, shorturl=link["id"]).text


def test_statistics_are_the_owners(nginx, me):
    owner = Account(nginx)
    link = owner.shorten("https://example.com/counted", title="Counted")
    owner.shorten("https://example.com/unvisited")

    nginx.get(link["id"]).expect(302)
    nginx.get(link["id"]).expect(302)
    store_visits(nginx)

    stats = owner.json("url-stats", shorturl=link["url"])["link"]

    assert stats.pop("timestamp")
    assert stats == {"shorturl": link["url"], "url": link["target"],
                     "title": "Counted", "clicks": 2}
    assert owner.json("db-stats")["db-stats"] \
        == {"total_links": 2, "total_clicks": 2}

    me.json("url-stats", 403, shorturl=link["id"])
    me.json("url-stats", 404, shorturl="missing")


def test_totals_cover_more_links_than_one_call_reads(nginx):
    owner = Account(nginx)
    fill(nginx, owner.name, 5001, "many")
    nginx.get("many1").expect(302)
    nginx.get("many5001").expect(302)
    owner.delete("v1/links/many7").expect(204)
    store_visits(nginx)

    assert owner.json("db-stats")["db-stats"] \
        == {"total_links": 5000, "total_clicks": 2}


def test_version(me):
    assert me.json("version")["version"].startswith("1.10")


@pytest.mark.parametrize("signature", ["", "0123456789"])
def test_a_bad_signature_is_403(me, signature):
    assert me.json("version", 403, signature=signature)["message"]


def test_an_old_signature_can_be_registered(nginx, me):
    nginx.admin.post("v1/keys", json={"signature": "a1b2c3d4e5"}).expect(201)

    me.json("version", signature="a1b2c3d4e5")


def test_a_cookie_never_authenticates(nginx, me):
    browser = Browser(nginx).sign_in(me.name)

    browser.get("v1/links").expect(200)
    browser.get(API + "?action=shorturl&url=example.com").expect(403)


def test_head_creates_nothing(nginx):
    nginx.head(f"{API}?signature={ADMIN_KEY}&action=shorturl&keyword=head"
               "&url=example.com/head").expect(400)
    nginx.get("head").expect(404)
