"""Burn after reading, passwords and visibility."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.people import User
from pastes import GZIP, MB, count, noise

BROWSER = {"Accept": "text/html,*/*", "User-Agent": "Mozilla/5.0"}
SECRET = "the launch code"


@pytest.fixture(scope="module")
def nginx(module_servers):
    return module_servers.nginx(location="paste_edge_ttl 1h;", workers=2)


def every_read(paste):
    return [pattern.format(paste["id"]) for pattern in (
        "{}", "{}+", "{}.txt", "raw/{}", "v1/pastes/{}", "documents/{}")]


def test_no_get_or_head_reveals_or_burns(nginx):
    author = User(nginx)
    paste = author.paste(SECRET, burn=True)

    for client in nginx, nginx.client(headers=BROWSER), author, nginx.admin:
        for path in every_read(paste):
            for answer in client.get(path), client.head(path):
                assert SECRET not in answer.text
                assert "no-store" in answer.headers["Cache-Control"]

    assert "POST" in nginx.get(paste["raw_url"]).expect(409).text
    assert nginx.post(paste["raw_url"]).expect(200).text == SECRET


def test_burnt_is_the_same_as_missing(nginx):
    paste = nginx.paste(SECRET, burn=True)

    assert "no-store" in nginx.post(paste["raw_url"]).headers["Cache-Control"]
    assert (nginx.post(paste["raw_url"]).expect(404).body
            == nginx.post("raw/neverwas").body)
    assert count(nginx, f"items WHERE key = 'default/{paste['id']}'"
                 " AND num_nonnulls(content, size, owner, token) > 0") == 0


def test_one_of_twenty_readers_on_two_servers_wins(nginx, servers):
    both = [nginx, servers.beside(nginx)]

    for _ in range(5):
        url = nginx.paste(SECRET, burn=True)["raw_url"]

        with ThreadPoolExecutor(20) as pool:
            answers = list(pool.map(lambda one: one.post(url), both * 10))

        assert sorted(one.status for one in answers) == [200] + [404] * 19
        assert [answer.text for answer in answers].count(SECRET) == 1


@pytest.mark.parametrize("size", [100, MB])
@pytest.mark.parametrize("headers", [
    {"Range": "bytes=0-1"}, {"Range": f"bytes={9 * MB}-"},
    {"If-None-Match": "*"}, {"If-Match": '"other"'},
    {"If-Unmodified-Since": "Thu, 01 Jan 1970 00:00:01 GMT"}], ids=str)
def test_burn_ignores_ranges_and_conditions(nginx, headers, size):
    url = nginx.paste(noise(size), burn=True)["raw_url"]

    assert nginx.post(url, headers=headers).expect(200).body == noise(size)


def test_wrong_password_burns_nothing(nginx):
    url = nginx.paste(SECRET, burn=True, password="right")["raw_url"]

    nginx.post(url).expect(401)
    nginx.post(url, form={"password": "wrong"}).expect(403)
    nginx.get(url, headers={"X-Password": "right"}).expect(409)

    assert nginx.post(url, form={"password": "right"}).text == SECRET

    nginx.post(url, form={"password": "right"}).expect(404)


@pytest.mark.parametrize("padding", [0, MB])
def test_password_guards_every_read(nginx, padding):
    content = SECRET + " " * padding
    paste = nginx.paste(content, password="pä ss&=")

    for answer in (
            nginx.get(paste["raw_url"], headers={"X-Password": "pä ss&="}),
            nginx.post(paste["raw_url"], form={"password": "pä ss&="})):
        assert answer.expect(200).text == content
        assert "no-store" in answer.headers["Cache-Control"]

    for path in every_read(paste):
        for headers in {}, BROWSER:
            answer = nginx.get(path, headers=headers)

            assert answer.status in (401, 403, 404), path
            assert SECRET not in answer.text

    nginx.get(paste["raw_url"], headers={"X-Password": "wrong"}).expect(403)
    nginx.get(paste["raw_url"], headers={"If-None-Match": "*"}).expect(401)


def test_password_is_stored_only_as_a_salted_hash(nginx):
    keys = [f"default/{nginx.paste('x', password='hunter2')['id']}"
            for _ in range(2)]
    rows = nginx.sql("SELECT password, i::text FROM paste.items i "
                     "WHERE key = ANY (%s)", keys)

    assert rows[0][0] != rows[1][0]
    assert "hunter2" not in str(rows) + nginx.log()


def test_password_tries_are_limited(servers):
    nginx = servers.nginx(location="paste_rate 1r/m burst=3;")
    url = nginx.admin.paste(SECRET, password="right")["raw_url"]
    statuses = [nginx.get(url, headers={"X-Password": "wrong"}).status
                for _ in range(6)]

    assert statuses[0] == 403 and statuses[-1] == 429
    nginx.get(url, headers={"X-Password": "right"}).expect(429)


def test_guarded_content_is_in_no_cache(servers):
    nginx = servers.nginx()
    reader = nginx.client(headers={"X-Password": "right", **GZIP})
    owner = User(nginx)
    locked = nginx.paste(SECRET, password="right")
    private = owner.paste(SECRET, visibility="private")
    burn = nginx.paste(SECRET, burn=True)

    for _ in range(2):
        assert reader.get(locked["raw_url"]).headers["X-Source"] == "postgres"
        assert owner.get(private["raw_url"]).headers["X-Source"] == "postgres"
        nginx.get(burn["raw_url"]).expect(409)

    assert nginx.redis.call("KEYS", "*") == []


def test_only_public_pastes_may_be_indexed(nginx):
    for fields, robots in [({}, True), ({"visibility": "unlisted"}, True),
                           ({"visibility": "public"}, False)]:
        paste = nginx.paste("x", **fields)

        for url in paste["url"], paste["raw_url"]:
            header = nginx.get(url).expect(200).headers.get("X-Robots-Tag", "")

            assert ("noindex" in header) == robots


def test_private_paste_is_missing_for_others(nginx):
    owner, other = User(nginx), User(nginx)
    paste = owner.paste(SECRET, visibility="private")
    answer = owner.get(paste["raw_url"]).expect(200)

    assert answer.text == SECRET
    assert "no-store" in answer.headers["Cache-Control"]

    for client in nginx, other:
        for path in every_read(paste):
            client.get(path).expect(404)


@pytest.mark.parametrize("visibility", ["secret", "private", "friends"])
def test_visibility_that_cannot_be_kept_is_refused(nginx, visibility):
    answer = nginx.post("v1/pastes",
                        json={"content": "x", "visibility": visibility})

    assert answer.status in (400, 401) and "visibility" in answer.text
