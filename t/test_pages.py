"""The pages as HTTP: their headers, caching and assets."""

import gzip
import html
import re

import pytest

BROWSER = {"Accept": "text/html"}
GZIP = {"Accept-Encoding": "gzip"}


@pytest.fixture(scope="module")
def edge(nginx, module_servers):
    return module_servers.beside(nginx, server="""
        paste_edge_ttl 1m;
        gzip on;
        gzip_types *;

        location ^~ /read/ { paste main; paste_routes read; }""")


def code(answer):
    """The text on a paste's page."""
    return html.unescape(re.search("<code>(.*)</code></pre>", answer.text,
                                   re.DOTALL)[1])


def asset(page, name):
    return re.search(rf'-/assets/\w+/{name}', page.text)[0]


@pytest.mark.parametrize("content, shown", [
    (b"x", "x"), (b"x\n", "x\n"), (b"x\n\n", "x\n\n"), (b"a\r\nb", "a\r\nb"),
    (b"a\0b", "a\ufffdb"), (b"caf\xe9", "caf\ufffd"),
    ("<é> & '\"".encode() * 999, "<é> & '\"" * 999),
], ids=range(7))
def test_any_text_makes_a_valid_page(nginx, content, shown):
    assert code(nginx.get(nginx.paste(content)["id"])) == shown


def test_a_large_paste_has_its_preview_on_the_page(nginx):
    page = nginx.get(nginx.paste("나" * 100_000)["id"])

    assert code(page).rstrip("\ufffd") == "나" * (100 * 1024 // 3)


def test_pages_allow_nothing_from_elsewhere(nginx):
    for path in "", "-/api", "missing", nginx.paste("x")["id"]:
        policy = nginx.get(path, headers=BROWSER).headers[
            "Content-Security-Policy"]

        assert "default-src 'none'" in policy
        assert not re.search(r"unsafe|\*|http|data:", policy)


def test_a_pastes_page_is_everyones_and_is_cached(edge):
    made = edge.post("-/new", form={"content": "shared"}).expect(303)
    paste = made.headers["Location"].removeprefix("created/")
    cookie = made.headers["Set-Cookie"].split(";")[0]

    strangers = edge.get(paste, headers={"Host": "forged.example"})
    owners = edge.get(paste, headers={"Cookie": cookie, **BROWSER})

    assert strangers.body == owners.body
    assert owners.headers["X-Source"] == "memory"
    assert owners.headers["Set-Cookie"] is None

    for name in "Cache-Control", "Surrogate-Key", "X-Robots-Tag":
        assert owners.headers[name] == edge.get(f"raw/{paste}").headers[name]

    known = {"If-None-Match": owners.headers["ETag"]}
    edge.get(paste, headers=known).expect(304)
    edge.get(f"/read/{paste}", headers=known).expect(200)


def test_guarded_pages_are_never_kept(edge):
    paste = edge.paste("# Secret", language="md", burn=True)["id"]

    for answer in (edge.get(paste, headers=BROWSER),
                   edge.post(paste, headers={"If-None-Match": "*"})):
        assert answer.expect(200).headers["Cache-Control"] == "no-store"
        assert answer.headers["ETag"] is None


@pytest.mark.parametrize("length", [10, 10_000])
def test_a_slugs_next_paste_has_its_own_rendering(nginx, length):
    for word in "first", "second":
        paste = nginx.admin.paste(f"# {word}\n" + "x" * length, language="md",
                                  slug=f"rendered-{length}")

        for _ in range(2):
            assert f"<h1>{word}</h1>" in nginx.get(paste["id"]).text

        nginx.admin.delete(f"v1/pastes/{paste['id']}").expect(204)


def test_a_large_refused_form_comes_back_whole(nginx):
    text = "<p>" * 400_000
    answer = nginx.post("-/new", form={"content": text, "slug": "a?b"},
                        headers=BROWSER).expect(400)

    assert html.escape(text) in answer.text


def test_a_private_url_becomes_a_paste(nginx):
    made = nginx.admin.post("-/new", form={
        "content": "https://example.com/", "visibility": "private"})
    paste = made.expect(303).headers["Location"].removeprefix("created/")

    nginx.get(paste).expect(404)
    nginx.get(f"-/created/{paste}").expect(404)
    assert code(nginx.admin.get(paste)) == "https://example.com/"


def test_a_guarded_links_target_is_shown_only_to_its_owner(nginx):
    link = nginx.admin.shorten("https://hidden.example/", password="pw")["id"]

    assert "hidden.example" in nginx.admin.get(f"-/created/{link}").text

    for path in f"-/created/{link}", f"{link}+", link:
        assert "hidden.example" not in nginx.get(path, headers=BROWSER).text


def test_assets_are_compressed_once_and_kept_for_good(edge):
    path = asset(edge.get("", headers=BROWSER), "base.css")
    plain, packed = edge.get(path), edge.get(path, headers=GZIP)

    assert packed.headers.get_all("Content-Encoding") == ["gzip"]
    assert gzip.decompress(packed.body) == plain.body
    assert "immutable" in plain.headers["Cache-Control"]

    other_release = edge.get("-/assets/0/base.css").expect(200)
    assert other_release.headers["Cache-Control"] == "no-store"
    edge.get("-/assets/0/home.html").expect(404)


def test_a_read_tier_has_assets_but_no_links_to_other_pages(edge):
    page = edge.get(f"/read/{edge.paste('x')['id']}")

    edge.get("/read/" + asset(page, "main.js")).expect(200)
    assert not re.search('href="./-/(?!assets)', page.text)


def test_a_terminal_gets_usage_for_this_server(nginx):
    assert f"curl -T notes.txt {nginx.url}\n" in nginx.get("").text
