"""Importing other shorteners' files, as people really save them."""

import csv
import itertools
import json
import os
import pty
import re
import subprocess

import pytest

from harness.pastectl import Pastectl

YOURLS = '''\
keyword,url,title,timestamp,ip,clicks
Docs,https://nginx.org/en/docs/?a=1&b=2,"Über, ""nginx""",\
2019-03-14 15:09:26,::1,1234
007,https://example.com/,,2020-12-31 00:00:00,192.0.2.1,0
'''

YOURLS_LINKS = {
    "Docs": ("https://nginx.org/en/docs/?a=1&b=2", 'Über, "nginx"',
             "2019-03-14T15:09:26Z", 1234, []),
    "007": ("https://example.com/", None, "2020-12-31T00:00:00Z", 0, []),
}

SITES = 80


@pytest.fixture(scope="module")
def server(module_servers):
    """Each test gets a site, and so all slugs, to itself."""
    return module_servers.nginx(server="".join(
        f"location ^~ /{n}/ {{ paste main; paste_site s{n}; }}"
        for n in range(SITES)) + """
        location ^~ /small/ { paste main; paste_max_size 1k; }""")


@pytest.fixture(scope="module")
def numbers():
    return itertools.count()


@pytest.fixture
def site(server, numbers):
    client = server.admin
    client.mount = f"/{next(numbers)}/"
    return client


@pytest.fixture
def ctl(site, tmp_path):
    return Pastectl(site, tmp_path)


def run(ctl, text, *options, status=0):
    (ctl.home / "in.csv").write_bytes(
        text.encode() if isinstance(text, str) else text)

    return ctl.run("import", "in.csv", *options,
                   status=status).stdout.decode().strip()


def links(ctl, *options):
    return {link["id"]: tuple(link[name] for name in (
                "target", "title", "created_at", "visits", "tags"))
            for link in map(json.loads,
                            ctl("ls", "--json", *options).splitlines())}


def rejects(ctl):
    return [(int(row["line"]), row["cause"])
            for row in ctl.rows("in.csv.rejects.csv")]


def many(count):
    return "keyword,url,title,clicks\n" + "".join(
        f"k{n},https://example.com/{n},Title {n},{n}\n" for n in range(count))


def test_yourls_links_work_like_any_other(server, site, ctl):
    assert run(ctl, YOURLS) == "2 imported, 0 there already, 0 rejected"
    assert links(ctl) == YOURLS_LINKS
    assert not (ctl.home / "in.csv.rejects.csv").exists()

    target = YOURLS_LINKS["Docs"][0]

    assert site.get("v1/links/Docs").json()["expires_at"] is None
    assert site.head("Docs").expect(302).headers["Location"] == target
    assert list(links(ctl, "--target", target)) == ["Docs"]

    duplicate = site.post("yourls-api.php", form={
        "action": "shorturl", "format": "json", "url": target,
        "signature": ctl.environment["PASTE_KEY"]}).json()

    assert duplicate["code"] == "error:url"
    assert duplicate["url"]["keyword"] == "Docs"


def test_shlink(ctl):
    text = """\
createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits
2023-05-06T07:08:09+02:00,,a,https://s.test/a,\
https://example.com/a,A,"x, y|z",5
2023-05-06T07:08:09+00:00,,b,https://s.test/b,https://example.com/b,,"x, y",0
2023-05-06T07:08:09+00:00,t.test,a,https://t.test/a,https://example.com/t,,,1
"""
    assert "1 left out" in run(ctl, text, "--domain", "S.test")
    assert links(ctl) == {
        "a": ("https://example.com/a", "A", "2023-05-06T05:08:09Z", 5,
              ["x, y", "z"]),
        "b": ("https://example.com/b", None, "2023-05-06T07:08:09Z", 0,
              ["x, y"])}

    run(ctl, text, status=3)
    assert rejects(ctl) == [(4, "slug: is taken by an earlier row")]


def test_bitly_with_two_slugs_to_a_row(ctl):
    run(ctl, """\
Link,Custom Link,Date created,Title,Destination URL,Engagements,Status
bit.ly/3aB,https://bit.ly/caf%C3%A9,2021-02-03 04:05:06 +0000 UTC,T,\
https://example.com/,"1,200",Active
bit.ly/gone,,2021-02-03,,https://example.com/gone,1,Deleted
""")
    run(ctl, "Bitlink,Long URL,Created,Total Clicks\n"
             "http://bit.ly/old,https://example.org/,2015-01-02,3\n")

    run(ctl, "Link,Custom Link,Long URL\nbit.ly/a,bit.ly/b,data:\n", status=3)

    assert len(rejects(ctl)) == 1

    link = "https://example.com/", "T", "2021-02-03T04:05:06Z"

    assert links(ctl) == {
        "3aB": (*link, 1200, []), "café": (*link, 0, []),
        "old": ("https://example.org/", None, "2015-01-02T00:00:00Z", 3, [])}


def test_dub_for_another_owner(site, ctl):
    site.post("v1/users", json={"name": "dub", "password": "12345678"})
    text = ("Short link,Destination URL,Clicks,Created at,Tags\n"
            'https://dub.sh/x,https://example.com/,7,2024-06-01T10:00:00.250Z,'
            '"a, b"\n')

    assert "no such account" in ctl.refusal(
        "import", "-", "--user", "nobody", stdin=text.encode())

    run(ctl, text, "--user", "dub")

    assert links(ctl, "--user", "dub") == {"x": (
        "https://example.com/", None, "2024-06-01T10:00:00.250Z", 7,
        ["a", "b"])}


def resaved(**options):
    class Lines(list):
        write = list.append

    lines = Lines()
    csv.writer(lines, **options).writerows(csv.reader(YOURLS.splitlines()))
    return "".join(lines)


HEADER, BODY = YOURLS.split("\n", 1)

SAVED = {
    "semicolons": ["sep=;\r\n" + resaved(delimiter=";")],
    "UTF-16 with tabs": [resaved(delimiter="\t").encode("utf-16")],
    "BOM and quotes": [resaved(quoting=csv.QUOTE_ALL).encode("utf-8-sig")],
    "CR and no end": [YOURLS.replace("\n", "\r").strip()],
    "title and gaps": ['My "links\n\n' + YOURLS.replace("\n", "\n\n,,,\n")],
    "other names": [" Key_Word ,URL,Title,Time Stamp,IP,CLICKS,\n" + BODY],
    "joined": [YOURLS + YOURLS.replace(",,", ",NULL,")],
    "Windows": [YOURLS.encode("cp1252"), "--encoding", "windows-1252"],
    "no header": [BODY, "--columns", HEADER],
}


@pytest.mark.parametrize("form", SAVED)
def test_the_way_a_file_is_saved_does_not_matter(ctl, form):
    run(ctl, *SAVED[form])

    assert links(ctl) == YOURLS_LINKS


def spelt(ctl, column, texts, *options, status=0):
    run(ctl, f"keyword,url,{column}\n" + "".join(
        f'k{n},https://example.com/,"{text}"\n'
        for n, text in enumerate(texts)), *options, status=status)

    found = links(ctl)
    return [found.get(f"k{n}") for n in range(len(texts))]


def test_spellings_of_a_date(ctl):
    texts = [
        "2024-03-14 15:09", "2024-03-14T16:09:00+0100", "2024/3/14 15:09:00",
        "14.03.2024 15:09", "14.03.24 15:09", "3/14/24 3:09 PM",
        "14/03/2024, 15:09", "Mar 14, 2024, 3:09\u202fpm", "14-Mar-24 15:09",
        "14 March 2024 15:09 UTC", "Thu, 14 Mar 2024 15:09:00 GMT",
        "Thu Mar 14 2024 10:09:00 GMT-0500 (CDT)", "1710428940",
        "1710428940000", "45365.63125", "45365,63125", "20240314T15:09Z"]

    assert [link[2] for link in spelt(ctl, "timestamp", texts)] == [
        "2024-03-14T15:09:00Z"] * len(texts)


def test_doubtful_dates_are_not_guessed(ctl):
    texts = ["01/02/2024", "2024-02-30", "2024-01-01 12:00 CEST", "2024",
             "1969-12-01"]

    assert spelt(ctl, "timestamp", texts, status=3) == [None] * len(texts)
    assert rejects(ctl)[0] == (2, (
        'timestamp: "01/02/2024" may have the day or the month first; give '
        "--dates dmy or --dates mdy"))

    ctl.run("import", "in.csv.rejects.csv", "--dates", "dmy", "--timezone",
            "Europe/Paris", status=3)

    assert [link[2] for link in links(ctl).values()] == [
        "2024-01-31T23:00:00Z"]


def test_spellings_of_a_count(ctl):
    good = ["1234", "1,234", "1.234", "1 234", "1\u00a0234", "1'234", "1234.0",
            "1,234.00", "1.234E+03"]
    bad = ["12.5", "-1", "1.2K", "1,23", "9" * 30]

    found = spelt(ctl, "clicks", good + bad, status=3)

    assert [link and link[3] for link in found] == (
        [1234] * len(good) + [None] * len(bad))


def test_a_bad_row_costs_only_itself(site, ctl):
    site.shorten("https://example.org/", slug="taken")
    site.put("v1/admin/domains/blocked.example").expect(200)

    assert run(ctl, b"""\
keyword,url,title
a,https://example.com/a,"two
lines"
b,javascript:alert(1),=1+1
c,https://example.com/c,"never closed
d,https://example.com/d,"a 5" disk"
raw,https://example.com/,
taken,https://example.com/,
e f,https://example.com/,
g,https://www.blocked.example/,
h,https://example.com/,caf\xe9
i,https://example.com/
,https://example.com/,
j,https://example.com/j,""" + "é".encode() * 600, status=3) == (
        "3 imported, 0 there already, 9 rejected")

    assert {slug: link[1] for slug, link in links(ctl).items()} == {
        "taken": None, "a": "two lines", "d": 'a 5" disk', "j": "é" * 512}

    for (line, cause), expected in zip(rejects(ctl), [
            (4, "target: "), (5, "quote"), (7, "reserved"),
            (8, "taken by a link to https://example.org/"), (9, "slug: "),
            (10, "blocked"), (11, "--encoding"), (12, "has 2 cells"),
            (13, "slug: is required")], strict=True):
        assert line == expected[0] and expected[1] in cause

    assert ctl.rows("in.csv.rejects.csv")[0]["title"] == "'=1+1"


@pytest.mark.parametrize("text, cause", [
    ("", "no header"), (BODY, "--columns"), ("PK\3\4", "workbook"),
    ("keyword,url,URL\n", "two columns"),
    ("kind,slug,target,pasword\n", '"pasword" is not a column'),
    (HEADER + "\n" + "x" * 2_000_000, "longer than 1 MB"),
], ids=lambda text: text[:12])
def test_a_file_that_cannot_be_read_is_explained(ctl, text, cause):
    assert cause in ctl.refusal("import", "-", stdin=text.encode())


def test_dry_run_then_twice(site, ctl):
    text = many(6000) + "k1,https://example.com/1,,\nbad,,,\n"

    assert run(ctl, text, "--dry-run", status=3).endswith("1 rejected")
    assert links(ctl) == {}

    assert run(ctl, text, status=3) == (
        "6000 imported, 1 there already, 1 rejected")
    assert rejects(ctl) == [(6003, "target: is required")]

    ctl("rm", "k7")

    assert run(ctl, text, status=3) == (
        "0 imported, 6001 there already, 1 rejected")
    assert site.get("v1/links/k5999/stats").json()["visits"] == 5999
    site.get("k7").expect(404)


def test_a_freed_slug_can_be_imported(site, ctl):
    site.shorten("https://example.org/", slug="Docs")
    ctl("rm", "Docs")
    run(ctl, YOURLS)

    assert links(ctl) == YOURLS_LINKS


def test_two_imports_at_once(ctl):
    (ctl.home / "in.csv").write_text(many(8000))

    both = [subprocess.Popen(ctl.command("import", "--json", "in.csv"),
                             env=ctl.environment, cwd=ctl.home,
                             stdout=subprocess.PIPE) for _ in range(2)]
    answers = [json.loads(each.communicate()[0]) for each in both]

    assert sum(answer["imported"] for answer in answers) == 8000
    assert sum(answer["existing"] for answer in answers) == 8000


def test_batches_shrink_to_what_the_server_takes(server, tmp_path):
    ctl = Pastectl(server, tmp_path)
    ctl.environment["PASTE_URL"] = server.url + "small/"

    assert run(ctl, many(3000)).startswith("3000 imported")


def test_memory_does_not_grow_with_the_file(ctl):
    rows = many(20_000).encode() + b"bad,,,\n" * 100 + b",,,\n" * 50_000
    peaks = []

    with subprocess.Popen(ctl.command("import", "--dry-run", "-"),
                          env=ctl.environment, cwd=ctl.home,
                          stdin=subprocess.PIPE) as process:
        for _ in range(8):
            process.stdin.write(rows)

            with open(f"/proc/{process.pid}/status") as status:
                peaks += re.findall(r"VmHWM:\s*(\d+)", status.read())

    assert process.returncode == 3
    assert int(peaks[-1]) < 1.3 * int(peaks[1])


def test_a_terminal_gets_a_progress_bar(ctl):
    (ctl.home / "in.csv").write_text(many(10))
    terminal, its_end = pty.openpty()

    subprocess.run(ctl.command("import", "in.csv"), env=ctl.environment,
                   cwd=ctl.home, stderr=its_end, check=True)

    assert b"####] 100%  10 rows" in os.read(terminal, 4096)
    os.close(terminal)
    os.close(its_end)


def test_only_admins_import_and_export(site, tmp_path):
    key = site.post("v1/users", json={
        "name": "plain", "password": "12345678"}).json()["key"]
    ctl = Pastectl(site, tmp_path, key)

    assert "(403)" in ctl.refusal("import", "-", stdin=HEADER.encode())
    assert "(403)" in ctl.refusal("export", "out.csv")
    assert list(tmp_path.iterdir()) == []


LINK = {"slug": "a", "target": "https://example.com/"}
WHEN = "2024-01-01T00:00:00Z"


def test_the_server_checks_every_cell(site):
    cases = [
        ({**LINK, "title": "a\0b"}, "title: "),
        ({**LINK, "target": "https://example.com/\r\nX: y"}, "target: "),
        ({**LINK, "visits": -1}, "visits: "),
        ({**LINK, "created_at": 5}, "created_at: "),
        ({**LINK, "redirect": 200}, "redirect: "),
        ({**LINK, "rules": [{"target": "data:,"}]}, "rules: "),
        ({**LINK, "password_hash": "in clear"}, "password_hash: "),
        ({**LINK, "token_hash": 1}, "token_hash: "),
        ({**LINK, "stats": [{"by": "device"}]}, "stats: count: is required"),
        ({**LINK, "owner": "missing"}, "owner: "),
        ({**LINK, "burn": True}, "burn: does not apply"),
        ({"kind": "paste", "slug": "p"}, "content_base64: is required"),
        ({"kind": "script"}, "kind: "),
        ({"kind": "account", "details": 7}, "details: "),
        ({"kind": "account", "details": {"name": "a b", "created_at": WHEN}},
         "valid name"),
        ({"kind": "follow", "details": {"from": "admin", "to": "missing"}},
         "no such account"),
        ({"kind": "takedown", "details": {
            "slug": "a", "item_created_at": WHEN, "created_at": WHEN}},
         "has not been imported")]

    columns = sorted({name for row, _ in cases for name in row})
    answer = site.post("v1/admin/import", json={"columns": columns, "rows": [
        *([row.get(name) for name in columns] for row, _ in cases), [], 5,
    ]}).expect(200).json()

    assert (answer["imported"], answer["existing"]) == (0, 0)

    for found, cause in zip(answer["rejected"],
                            [cause for _, cause in cases] + ["one cell"] * 2,
                            strict=True):
        assert cause in found["detail"]

    for body in [{"columns": ["hosts"], "rows": []},
                 {"columns": ["slug", "slug"], "rows": []},
                 {"columns": [], "rows": [[]] * 5001}]:
        site.post("v1/admin/import", json=body).expect(400)

    site.get("v1/admin/export?cursor=nonsense").expect(400)
