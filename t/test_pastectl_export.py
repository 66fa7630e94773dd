"""An export, imported into an empty store, gives the same store."""

import csv
import random
import re
import stat
from types import SimpleNamespace

import pytest

from harness.pastectl import Pastectl
from harness.people import PASSWORD, Browser, store_visits
from pastes import start_minio

SOCIAL = "paste_social on;"

CONTENTS = {
    "odd": b"\xef\xbb\xbf=1+1\r\n\0\xff",
    "plus": b"\xf8starts with + in base64",
    "edge": b"x" * 102_400,
    "text": "Zeile für Zeile\n".encode() * 80_000,
    "binary": random.Random(1).randbytes(1_500_000),
}

TITLES = ["=1+1", "+1", "-1", "@a", "'", "'=1", "''", "\t=1", " =1", "a;=1",
          "a;'b", '"=1"', "a;", "NULL", " padded ", "it's"]


def fill(nginx):
    """Some of everything."""
    admin = nginx.admin
    keys = {name: admin.post("v1/users", json={
                "name": name, "password": PASSWORD}).expect(201).json()["key"]
            for name in ("ann", "Bob", "eve", "late")}
    ann, bob, eve, late = map(nginx.client, keys.values())

    for slug, content in CONTENTS.items():
        ann.paste(content, slug=slug, filename=slug + ".txt", language="c++")

    for n, title in enumerate(TITLES):
        ann.shorten("https://example.com/;=", slug=f"-{n}", title=title)

    ann.paste("mine", slug="private", visibility="private", encrypted=True)
    ann.paste("ours", slug="friends", visibility="friends")
    ann.paste("all", slug="public", visibility="public", expires_in="never")
    ann.paste(CONTENTS["text"], slug="burn", burn=True, password="secret")
    ann.shorten("https://example.com/", slug="größe", tags=["a,b", "=c"],
                redirect=307, forward_query=True, forward_path=True,
                rules=[{"language": "de", "target": "https://example.de/"}])
    ann.shorten("https://example.com/", slug="twice", max_visits=2)
    ann.shorten("https://example.com/", slug="soon",
                starts_at="2999-01-01T00:00:00Z", expires_in="never")
    admin.shorten("https://example.com/", slug="official")
    eve.shorten("https://bad.example/", slug="blocked")
    eve.paste("spam", slug="spam")
    late.paste("gone with its owner")

    nginx.get("twice", headers={
        "User-Agent": "Mozilla/5.0 (iPhone)",
        "Referer": "https://news.example/"}).expect(302)

    for made in (ann.shorten("https://example.com/deleted"),
                 ann.shorten("https://example.com/", slug="deleted")):
        ann.delete(f"v1/links/{made['id']}").expect(204)

    ann.put("v1/friends/Bob").expect(204)
    bob.put("v1/following/ann").expect(204)
    bob.put("v1/following/eve").expect(204)

    def comment(client, **fields):
        return client.post("v1/pastes/public/comments",
                           json=fields).expect(201).json()["id"]

    first = comment(bob, text="deleted")
    reply = comment(ann, text="=two\r\nlines", parent=first)
    bob.put(f"v1/comments/{reply}/vote", json={"value": -1}).expect(200)
    bob.delete(f"v1/comments/{first}").expect(204)

    bob.post("v1/reports", json={"id": "odd", "reason": "odd"}).expect(201)
    admin.put("v1/admin/takedowns/spam", json={"reason": "spam"}).expect(200)
    admin.put("v1/admin/domains/bad.example").expect(200)
    admin.patch("v1/admin/users/eve", json={"suspended": True}).expect(200)
    admin.delete("v1/admin/users/late").expect(204)

    browser = Browser(nginx)
    browser.write("a browser's")

    forgetful = Browser(nginx)
    forgetful.write("its cookie is gone")
    forgetful.delete("v1/sessions").expect(204)

    return SimpleNamespace(keys=keys, cookie=browser.headers["Cookie"],
                           anonymous=nginx.paste("nobody's"))


@pytest.fixture(scope="module")
def moved(module_servers, tmp_path_factory):
    home = tmp_path_factory.mktemp("export")
    old = module_servers.nginx(location=SOCIAL)
    made = fill(old)
    store_visits(old)

    made.old = old
    made.new = module_servers.nginx(location=SOCIAL)
    made.ctl = Pastectl(made.new, home)

    Pastectl(old, home)("export", "old.csv")
    made.dry_run = made.ctl("import", "--dry-run", "old.csv")
    made.report = made.ctl("import", "old.csv")
    made.ctl("export", "new.csv")
    made.again = made.ctl("import", "old.csv")

    return made


def test_the_new_store_exports_the_same(moved):
    rows = moved.ctl.rows("old.csv")

    assert moved.ctl.rows("new.csv") == rows
    assert {row["kind"] for row in rows} == {
        "account", "friend", "follow", "link", "paste", "comment", "vote",
        "takedown", "report", "domain"}

    assert moved.dry_run.endswith(" 0 rejected")
    assert moved.report == f"{len(rows)} imported, 0 there already, 0 rejected"
    assert moved.again == f"0 imported, {len(rows)} there already, 0 rejected"


def test_the_items_are_the_same_rows(moved):
    """A column that is added to the table must be added to the export."""
    query = """
        SELECT to_jsonb(i) - '{owner,body,request,expires_at}'::text[],
               date_trunc('milliseconds', expires_at), body IS NULL
        FROM paste.items i ORDER BY key"""

    assert moved.new.sql(query) == moved.old.sql(query)


def test_no_cell_is_a_formula(moved):
    path = moved.ctl.home / "old.csv"

    assert stat.S_IMODE(path.stat().st_mode) == 0o600

    with open(path, newline="", encoding="utf-8") as file:
        for row in csv.reader(file):
            assert not any(re.match(r"\s*[-+=@]", part) for cell in row
                           for part in re.split("[;\t]", cell)), row[:4]

    assert [moved.new.get(f"v1/links/-{n}").json()["title"]
            for n in range(len(TITLES))] == TITLES


def test_contents_are_served(moved):
    for slug, content in CONTENTS.items():
        assert moved.new.get(f"raw/{slug}").expect(200).body == content

    moved.new.get("raw/text", headers={"Accept-Encoding": "gzip"}).expect(200)


def test_owners_see_what_they_saw(moved):
    for name, path in [("ann", "v1/pastes"), ("ann", "v1/links?tag==c"),
                       ("ann", "v1/keys"), ("Bob", "v1/feed"),
                       ("Bob", "v1/pastes/public/comments")]:
        old, new = (
            re.sub(r'127.0.0.1:\d+|"id": \d+', "",
                   nginx.client(moved.keys[name]).get(path).expect(200).text)
            for nginx in (moved.old, moved.new))

        assert new == old

    mine = moved.new.get("v1/pastes", headers={"Cookie": moved.cookie})
    assert len(mine.expect(200).json()["items"]) == 1

    moved.new.post("v1/sessions",
                   json={"name": "bob", "password": PASSWORD}).expect(201)
    moved.new.client(moved.keys["eve"]).get("v1/links").expect(403)


def test_visits_are_kept(moved):
    old, new = (nginx.admin.get("v1/links/twice/stats").json()
                for nginx in (moved.old, moved.new))

    assert new == old
    assert new["by_referrer"] == {"news.example": 1}


def test_guards_still_hold(moved):
    new, bob = moved.new, moved.new.client(moved.keys["Bob"])

    for slug, status in [("raw/private", 404), ("raw/friends", 404),
                         ("soon", 404), ("deleted", 404), ("spam", 410),
                         ("blocked", 410)]:
        new.get(slug).expect(status)

    bob.get("raw/friends").expect(200)
    bob.post("v1/links", json={"target": "https://example.com/",
                               "slug": "deleted"}).expect(409)
    bob.post("v1/links", json={"target": "https://bad.example/"}).expect(403)


def test_uses_and_tokens_carry_on(moved, servers):
    new = servers.nginx(location=SOCIAL)
    Pastectl(new, moved.ctl.home)("import", "old.csv")

    assert [new.get("twice").status for _ in range(2)] == [302, 404]

    new.post("raw/burn").expect(401)

    assert new.post("raw/burn", form={"password": "secret"}).body == (
        CONTENTS["text"])

    new.delete(f"v1/pastes/{moved.anonymous['id']}", headers={
        "X-Delete-Token": moved.anonymous["delete_token"]}).expect(204)

    new.client(moved.keys["ann"]).post(
        "v1/pastes/public/comments", json={"text": "more"}).expect(201)


def test_a_second_run_leaves_no_body_behind(moved):
    held = {name for name, in moved.new.sql(
        "SELECT body FROM paste.items"
        " UNION ALL SELECT name FROM paste.loose_bodies")}

    assert {name for name, in moved.new.sql(
        "SELECT DISTINCT name FROM paste.body_chunks")} <= held


def test_a_namesake_gets_nothing(moved, servers):
    new = servers.nginx()
    new.admin.post("v1/users", json={"name": "ANN", "password": PASSWORD})

    assert 'account "ann"' in Pastectl(new, moved.ctl.home).refusal(
        "import", "old.csv")
    assert new.sql("SELECT key FROM paste.items") == []


def test_pages_join_up(servers, tmp_path):
    ctl = Pastectl(servers.nginx(), tmp_path)
    slugs = [f"k{n}" for n in range(2500)]

    ctl("import", "-", stdin="keyword,url\n".encode() + b"".join(
        b"%s,https://example.com/%s\n" % (slug.encode(), b"x" * (n % 2 * 6000))
        for n, slug in enumerate(slugs)))
    ctl("export", "out.csv")

    assert [row["slug"] for row in ctl.rows("out.csv")
            if row["kind"] == "link"] == sorted(slugs)


def test_large_pastes_go_into_a_bucket_and_out_again(moved, servers):
    bucket = start_minio(servers).bucket()
    ctl = Pastectl(servers.nginx(**bucket.options()), moved.ctl.home)

    ctl("import", "old.csv")
    ctl("export", "bucket.csv")

    assert len(bucket.objects()) == 3
    assert ctl.rows("bucket.csv") == ctl.rows("old.csv")
