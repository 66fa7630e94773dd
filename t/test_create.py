"""Creating, reading and deleting through the API, and what it refuses."""

import base64
import hashlib
import random
import time

import pytest

from harness.probes import at_once, seconds

DAY = 86400
TARGET = "https://example.com/create"


@pytest.fixture(scope="module")
def untouched(module_servers):
    """A server on which nothing may ever be stored."""
    return module_servers.nginx(
        redis=None, location="paste_max_size 1k; paste_expiry max=10y;")


def is_empty(nginx):
    return nginx.sql("SELECT count(*) FROM paste.items") == [(0,)]


def test_a_link_is_described_as_it_was_made(nginx):
    made = nginx.post("v1/links", json={
        "target": TARGET, "title": "A title", "reuse": False}).expect(201)
    link = made.json()
    read = nginx.get(f"v1/links/{link['id']}").expect(200).json()

    assert set(link) == {"id", "url", "target", "expires_at", "delete_token"}
    assert link["url"] == nginx.url + link["id"]
    assert made.headers["Cache-Control"] == "no-store"
    assert link.pop("delete_token") not in str(read)
    assert {**link, "title": "A title"}.items() <= read.items()


def test_the_default_lives_are_five_years_and_180_days(nginx):
    def days(item):
        return round((seconds(item["expires_at"]) - time.time()) / DAY)

    assert days(nginx.shorten(TARGET, reuse=False)) in (1825, 1826, 1827)
    assert days(nginx.paste("text")) == 180
    assert nginx.paste("text", expires_in="never")["expires_at"] is None


@pytest.mark.parametrize("content", [
    b"x", b"x\n\n", b"a\r\nb", b"a\0b", b"caf\xe9", b"\xef\xbb\xbfBOM"])
def test_a_paste_comes_back_in_json_as_it_went_in(nginx, content):
    read = nginx.get(f"v1/pastes/{nginx.paste(content)['id']}").json()

    assert content == (read["content"].encode() if "content" in read
                       else base64.b64decode(read["content_base64"]))


def test_a_link_is_no_paste_and_a_paste_no_link(nginx):
    link, paste = nginx.shorten(TARGET)["id"], nginx.paste("text")["id"]

    for path in (f"v1/pastes/{link}", f"v1/links/{paste}", f"raw/{link}",
                 f"api/long-url/{paste}"):
        nginx.get(path).expect(404)

    nginx.admin.delete(f"v1/pastes/{link}").expect(404)
    nginx.admin.delete(f"v1/links/{paste}").expect(404)


def test_the_minimal_api(nginx):
    request = {"longUrl": TARGET + "/minimal"}
    link = nginx.post("api/long-urls", json=request).expect(201).json()

    assert link == {"id": link["id"], "shortUrl": nginx.url + link["id"],
                    **request}
    assert nginx.post("api/long-urls", json=request).expect(200).json() == link
    assert nginx.get(f"api/long-url/{link['id']}").expect(200).json() == link
    assert nginx.get(link["shortUrl"]).headers["Location"] == link["longUrl"]
    nginx.get("api/long-url/nothing").expect(404)


def test_an_array_has_a_result_for_each_element_in_order(nginx):
    one, two = TARGET + "/array/1", TARGET + "/array/2"
    results = nginx.post("v1/links", json=[
        {"target": one}, {"target": "javascript:x"}, {"target": one},
        {"target": two, "slug": "in-an-array"}, 7,
        {"target": one, "slug": "in-an-array"}, {"target": two, "titel": "x"},
    ]).expect(200).json()

    assert [result["status"] for result in results] \
        == [201, 400, 200, 201, 400, 409, 400]
    assert [results[n]["field"] for n in (1, 5, 6)] \
        == ["target", "slug", "titel"]
    assert results[0]["id"] == results[2]["id"]
    assert nginx.get("in-an-array").headers["Location"] == two


def test_an_array_of_a_thousand_is_stored(nginx):
    targets = [f"{TARGET}/thousand/{n}" for n in range(1000)]
    links = nginx.post("v1/links", json=[
        {"target": target} for target in targets]).expect(201).json()
    stored = dict(nginx.sql("SELECT key, target FROM paste.items"
                            " WHERE target LIKE %s", TARGET + "/thousand/%"))

    assert [stored[f"default/{link['id']}"] for link in links] == targets


def test_arrays_in_any_order_do_not_deadlock(nginx, servers):
    nodes = [nginx, servers.beside(nginx, workers=2)]
    links = [{"target": f"{TARGET}/shuffled/{n}"} for n in range(200)]

    def send(number):
        shuffled = random.Random(number).sample(links, len(links))
        return nodes[number % 2].post("v1/links", json=shuffled).json()

    results = sum(at_once(4, send), [])

    assert sorted(r["status"] for r in results) == [200] * 600 + [201] * 200
    assert len({(r["id"], r["target"]) for r in results}) == 200


@pytest.mark.parametrize("kind", ["links", "pastes"])
def test_a_delete_token_deletes_its_item_alone(nginx, kind):
    item, other = (nginx.paste("text") if kind == "pastes"
                   else nginx.shorten(TARGET, reuse=False) for _ in "ab")
    path, token = f"v1/{kind}/{item['id']}", item["delete_token"]

    nginx.delete(path).expect(403)

    for wrong in (other["delete_token"], token[:-1], token + "0"):
        nginx.delete(path, headers={"X-Delete-Token": wrong}).expect(403)

    nginx.get(path).expect(200)
    nginx.delete(path, headers={"X-Delete-Token": token}).expect(204)
    nginx.delete(path, headers={"X-Delete-Token": token}).expect(404)

    assert nginx.get(path).expect(404).body \
        == nginx.get(f"v1/{kind}/nothing").body
    nginx.get(f"v1/{kind}/{other['id']}").expect(200)


def test_only_the_hash_of_a_delete_token_is_kept(nginx):
    paste = nginx.paste("text")
    token = paste["delete_token"]
    [(row, kept)] = nginx.sql("SELECT i::text, token FROM paste.items i"
                              " WHERE key = %s", f"default/{paste['id']}")

    assert bytes(kept) == hashlib.sha256(token.encode()).digest()
    assert token not in row + nginx.log()


BAD_FIELDS = [
    ("links", "target", None), ("links", "target", ""),
    ("links", "target", 7), ("links", "target", "https://a.example/\0"),
    ("links", "pasword", "secret"), ("links", "burn", True),
    ("links", "content", "text"), ("links", "slug", "a/b"),
    ("links", "slug", "x" * 65), ("links", "title", "a\0b"),
    ("links", "title", "x" * 1025), ("links", "title", ["a"]),
    ("links", "tags", [1]), ("links", "tags", ["a\0b"]),
    ("links", "redirect", 303), ("links", "max_visits", 0),
    ("links", "max_visits", 2 ** 40), ("links", "max_visits", 1.5),
    ("links", "reuse", "perhaps"), ("links", "rules", [{}]),
    ("links", "expires_in", 0), ("links", "expires_in", -1),
    ("links", "expires_in", "soon"), ("links", "expires_in", 2 ** 63 - 1),
    ("links", "expires_in", "9" * 30 + "y"), ("links", "expires_in", "11y"),
    ("links", "expires_in", "never"), ("links", "expires_at", "tomorrow"),
    ("links", "expires_at", "2001-01-01T00:00:00Z"),
    ("links", "expires_at", "2030-02-30T00:00:00Z"),
    ("links", "starts_at", "9999-01-01T00:00:00Z"),
    ("pastes", "content", None), ("pastes", "content", ""),
    ("pastes", "content", 7), ("pastes", "content_base64", "!!!"),
    ("pastes", "pasword", "secret"), ("pastes", "password", ""),
    ("pastes", "target", TARGET), ("pastes", "visibility", "hidden"),
    ("pastes", "visibility", "private"), ("pastes", "visibility", "friends"),
    ("pastes", "filename", "a\0b"), ("pastes", "language", "<b>"),
    ("pastes", "burn", 7),
]


@pytest.mark.parametrize("kind, field, value", BAD_FIELDS,
                         ids=lambda value: ascii(value)[:24])
def test_a_bad_field_is_named_and_stores_nothing(untouched, kind, field,
                                                 value):
    good = {"target": TARGET} if kind == "links" else {"content": "text"}
    fields = {**good, field: value}

    if value is None:
        del fields[field]

    answer = untouched.post(f"v1/{kind}", json=fields).expect(400)
    problem = answer.json()

    assert answer.headers["Content-Type"] == "application/problem+json"
    assert (problem["status"], problem["field"]) == (400, field)
    assert problem["detail"].startswith(f"{field}: ")
    assert is_empty(untouched)


@pytest.mark.parametrize("path", ["v1/links", "v1/pastes", "api/long-urls"])
@pytest.mark.parametrize("body", [
    b"", b"{", b"7", b"null", b'"text"', b"target=x", b'{"title": "\xff"}',
    b"{} {}", b"[" * 3000], ids=lambda body: ascii(body)[:16])
def test_a_body_that_is_no_json_object_is_refused(untouched, path, body):
    assert untouched.post(path, body).expect(400).json()["detail"]
    assert is_empty(untouched)


@pytest.mark.parametrize("path, body", [
    ("v1/pastes", {"content": "secret"}), ("v1/links", {"target": TARGET}),
    ("v1/links", [{"target": TARGET}])])
def test_a_password_in_the_header_publishes_nothing(untouched, path, body):
    answer = untouched.post(path, json=body, headers={"X-Password": "sesame"})

    assert answer.expect(400).json()["field"] == "password"
    assert is_empty(untouched)


def test_other_refusals_store_nothing_either(untouched):
    def detail(status, path, fields):
        answer = untouched.post(path, json=fields)
        return answer.expect(status).json()["detail"]

    assert "1024" in detail(413, "v1/pastes", {"content": "x" * 1025})
    assert "1000" in detail(400, "v1/links", [{"target": TARGET}] * 1001)
    assert "longUrl" in detail(400, "api/long-urls", {"longUrl": "data:,x"})
    assert "expires_in" in detail(400, "v1/links", {
        "target": TARGET, "expires_in": 60,
        "expires_at": "2200-01-01T00:00:00Z"})

    untouched.client("wrong").post(
        "v1/links", json={"target": TARGET}).expect(401)
    assert "POST" in untouched.put("v1/links").expect(405).headers["Allow"]
    assert is_empty(untouched)


@pytest.mark.parametrize("id", ["%ff", "a%27b", "x" * 3000, "%25s%25n"],
                         ids=lambda id: id[:10])
def test_an_id_that_cannot_exist_is_a_404(untouched, id):
    for path in (id, f"raw/{id}", f"v1/links/{id}"):
        untouched.get(path).expect(404)
        untouched.admin.delete(path).expect(404)
