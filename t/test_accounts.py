"""Accounts, API keys, sessions and anonymous identities."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import ADMIN_KEY, wait_until
from harness.people import PASSWORD, Browser, User, basic, fill, listed

ME = "v1/users/me"


@pytest.fixture(scope="module")
def pair(module_servers):
    first = module_servers.nginx(mount="/s/", workers=2, store="cache off;",
                                 location="paste_create users;")
    return first, module_servers.beside(first, location="paste_signup on;")


def sweep(nginx):
    nginx.sql("UPDATE paste.accounts SET review_at = now()"
              " WHERE review_at IS NOT NULL")

    while nginx.database.value("SELECT paste.sweep_people()"):
        pass


def test_a_key_comes_in_any_of_four_ways(pair):
    nginx, _ = pair
    user = User(nginx)

    for headers in ({"Authorization": f"bearer  {user.key}"},
                    {"X-Api-Key": user.key}, basic("", user.key)):
        assert nginx.get(ME, headers=headers).json()["name"] == user.name

    nginx.post("", form={"content": "x"}).expect(401)
    nginx.post("", form={"content": "x", "key": user.key}).expect(200)
    assert len(listed(user, "v1/pastes")) == 1


def test_the_admin_key_is_a_basic_password_too(nginx):
    assert nginx.get(ME, headers=basic("x", ADMIN_KEY)).json()["admin"]


@pytest.mark.parametrize("headers", [
    {"Authorization": "Bearer pk_wrong"}, {"Authorization": "Bearer wrong"},
    {"X-Api-Key": b"\xff"}, basic("ada", "pk_wrong")])
def test_a_wrong_key_creates_nothing_but_reads(nginx, headers):
    wrong = nginx.client(headers=headers)
    refusal = wrong.post("v1/pastes", json={"content": "x"}).expect(401)
    assert refusal.headers["WWW-Authenticate"].startswith("Bearer")

    wrong.get(nginx.paste("public")["raw_url"]).expect(200)
    wrong.get(User(nginx).paste("x", visibility="private")["raw_url"]
              ).expect(404)


@pytest.mark.parametrize("headers", [
    basic("ada", "not a key"), {"Authorization": "Basic !!!"},
    {"Authorization": "Negotiate abc"}, {"Authorization": "Bearer"},
    {"Cookie": "paste_session=pk_" + "a" * 32}, {"Cookie": ";;=;paste_"}])
def test_credentials_that_are_not_ours_are_nobody(nginx, headers):
    nginx.post("v1/pastes", json={"content": "x"}, headers=headers).expect(201)
    nginx.get(ME, headers=headers).expect(401)


def test_a_known_key_is_not_looked_up_again(servers):
    nginx = servers.nginx(store="cache off;", redis=None)
    user = User(nginx)
    user.shorten("https://example.com/1")

    nginx.sql("DELETE FROM paste.credentials")

    user.shorten("https://example.com/2")
    assert len(listed(user, "v1/links")) == 2


def test_without_the_database_a_key_is_not_called_wrong(servers):
    postgres = servers.postgres()
    nginx = servers.nginx(postgres.database(), redis=None)
    user = User(nginx)
    private = user.paste("x", visibility="private")
    unmet = nginx.client(user.post("v1/keys").json()["key"])

    postgres.stop()

    unmet.get(ME).expect(503)
    unmet.get(private["raw_url"]).expect(503)
    nginx.post("v1/sessions", json={"name": user.name, "password": PASSWORD}
               ).expect(503)

    postgres.start()
    wait_until(lambda: unmet.get(private["raw_url"]).status == 200)


def test_many_first_uses_of_a_key_at_once(nginx):
    user = User(nginx)

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(user.get, [ME] * 40))

    assert {answer.status for answer in answers} == {200}


def test_a_revoked_key_stops_here_at_once_and_soon_elsewhere(pair):
    here, there = pair
    user = User(here)
    made = user.post("v1/keys", json={"name": "phone"}).expect(201).json()

    for nginx in (here, here, here, there):
        nginx.client(made["key"]).get(ME).expect(200)

    assert listed(user, "v1/keys", "name") == ["phone", "first key"]
    user.delete(f"v1/keys/{made['id']}").expect(204)

    for _ in range(6):
        here.client(made["key"]).get(ME).expect(401)

    wait_until(lambda: there.client(made["key"]).get(ME).status == 401)
    user.get(ME).expect(200)


def test_keys_are_their_holders_and_the_admins(nginx):
    user, other = User(nginx), User(nginx)
    [number] = listed(user, "v1/keys")

    other.delete(f"v1/keys/{number}").expect(404)
    other.delete("v1/keys/first").expect(404)
    other.get(f"v1/keys?user={user.name}").expect(403)
    other.post("v1/keys", json={"user": user.name}).expect(403)

    nginx.admin.delete(f"v1/keys/{number}?user={user.name}").expect(204)
    user.get(ME).expect(401)


def test_an_account_has_a_hundred_keys_at_most(nginx):
    user = User(nginx)

    for _ in range(99):
        user.post("v1/keys").expect(201)

    user.post("v1/keys").expect(409)


def test_an_admin_registers_a_yourls_signature(nginx):
    user = User(nginx)
    signature = {"signature": "1002a612b4"}

    user.post("v1/keys", json=signature).expect(403)
    nginx.admin.post("v1/keys", json={**signature, "user": user.name}
                     ).expect(201)
    nginx.admin.post("v1/keys", json=signature).expect(409)

    old_client = nginx.client("1002a612b4")
    assert old_client.get(ME).json()["name"] == user.name
    private = user.paste("x", visibility="private")
    old_client.get(private["raw_url"]).expect(200)


def test_signing_up_is_off_unless_asked_for(pair):
    closed, opened = pair
    wish = {"name": "newcomer", "password": PASSWORD}

    closed.post("v1/users", json=wish).expect(401)
    opened.post("v1/users", json={**wish, "admin": True}).expect(403)
    key = opened.post("v1/users", json=wish).expect(201).json()["key"]

    assert closed.client(key).get(ME).json()["admin"] is False
    opened.post("v1/users", json={**wish, "name": "NewComer"}).expect(409)
    opened.post("v1/users", json={**wish, "name": "Admin"}).expect(409)


@pytest.mark.parametrize("field, value", [
    ("name", ""), ("name", "me"), ("name", "a b"), ("name", "a/b"),
    ("name", ".."), ("name", "аda"), ("name", "a~1"), ("name", "a\0"),
    ("name", "a" * 65), ("password", "short"), ("password", 12345678)])
def test_a_bad_name_or_password_is_refused(nginx, field, value):
    answer = nginx.admin.post("v1/users", json={
        "name": "refused", "password": PASSWORD, field: value})

    assert answer.expect(400).json()["field"] == field


def test_only_hashes_are_stored_or_logged(nginx):
    user = User(nginx)
    cookie = Browser(nginx).sign_in(user.name).headers["Cookie"]
    stored = str(nginx.sql("SELECT a::text, c::text FROM paste.accounts a"
                           " JOIN paste.credentials c ON c.account = a.id"))

    assert "$scrypt$" in stored

    for secret in (PASSWORD, user.key, cookie.split("=")[1]):
        assert secret not in stored + nginx.log()
        assert secret.encode().hex() not in stored


def test_the_cookie_is_confined(servers):
    nginx = servers.nginx(mount="/a b/", body="""
        paste_store main { @STORE@ }
        server {
            listen 127.0.0.1:@PORT@;
            location "/a b/" { paste main; }
            location /tls/ { paste main; paste_base_url https://s.example/; }
        }""")

    def attributes(path):
        answer = nginx.post(path, json={"key": ADMIN_KEY}).expect(201)
        return set(answer.headers["Set-Cookie"].split("; ")[1:])

    common = {"HttpOnly", "SameSite=Lax", "Max-Age=34560000"}
    assert attributes("v1/sessions") == common | {"Path=/a%20b/"}
    assert attributes("/tls/v1/sessions") >= common | {"Secure"}


def test_the_cookie_is_found_among_others(nginx):
    cookie = Browser(nginx).sign_in(User(nginx).name).headers["Cookie"]

    nginx.raw(f"GET /{ME} HTTP/1.0\r\nCookie: a=1\r\n"
              f"Cookie: x{cookie[:-1]}x; b=2;{cookie}; c=3\r\n\r\n".encode()
              ).expect(200)


def test_a_wrong_name_and_a_wrong_password_look_alike(nginx):
    answers = [nginx.post("v1/sessions", json={"name": name, "password": "no"})
               for name in (User(nginx).name, "nobody", "admin")]

    assert {(a.status, a.body, a.headers["Set-Cookie"]) for a in answers} \
        == {(401, answers[0].body, None)}


@pytest.mark.parametrize("body, status", [
    ({}, 400), ({"name": "admin"}, 400), ({"password": "x"}, 400),
    ({"key": ADMIN_KEY, "name": "admin"}, 400), ({"key": "pk_wrong"}, 401),
    ({"key": "x", "admin_key": True}, 400)])
def test_an_incomplete_sign_in_is_refused(nginx, body, status):
    nginx.post("v1/sessions", json=body).expect(status)


def test_a_cookie_is_no_key_and_a_key_no_cookie(nginx):
    user = User(nginx)
    secret = Browser(nginx).sign_in(user.name).headers["Cookie"].split("=")[1]

    nginx.client(secret).get(ME).expect(401)
    nginx.get(ME, headers={"Cookie": f"paste_session={user.key}"}).expect(401)


def test_signing_out_or_in_again_ends_the_session(nginx):
    user = User(nginx)
    browser = Browser(nginx).sign_in(user.name.upper())

    for leave in (lambda: browser.sign_in(user.name),
                  lambda: browser.delete("v1/sessions").expect(204)):
        copy = browser.client()
        copy.get(ME).expect(200)
        leave()
        copy.get(ME).expect(401)

    assert browser.headers["Cookie"] == "paste_session="


def test_a_session_expires_even_where_it_is_cached(nginx):
    user = User(nginx)
    browser = Browser(nginx).sign_in(user.name)
    sessions = ("paste.credentials %s WHERE kind = 's'"
                f" AND account = paste.account_named('{user.name}')")

    def used_in_its_last_moments():
        nginx.sql("UPDATE " + sessions % "SET expires_at = now() + '0.5 s'")
        return browser.get(ME).status == 200

    wait_until(used_in_its_last_moments)
    wait_until(lambda: browser.get(ME).status == 401)

    sweep(nginx)
    assert nginx.sql("SELECT 1 FROM " + sessions % "") == []


def test_a_session_ends_with_the_key_that_opened_it(servers):
    nginx = servers.nginx()
    user, browser, admin = User(nginx), Browser(nginx), Browser(nginx)

    browser.post("v1/sessions", json={"key": user.key}).expect(201)
    browser.delete(f"v1/keys/{listed(browser, 'v1/keys')[0]}").expect(204)
    browser.get(ME).expect(401)

    admin.post("v1/sessions", json={"key": ADMIN_KEY}).expect(201)
    admin.get("v1/admin/users").expect(200)
    nginx.write("paste.key", "another-admin-key-0123456789abcdef\n", 0o600)
    nginx.reload()
    admin.get("v1/admin/users").expect(401)


def test_a_new_password_ends_the_other_sessions(nginx):
    user = User(nginx)
    here, there = (Browser(nginx).sign_in(user.name) for _ in range(2))
    change = {"current_password": PASSWORD, "password": "battery\0staple"}
    there.get(ME).expect(200)

    refusal = here.patch(ME, json={**change, "current_password": "guess"})
    assert refusal.expect(403).json()["field"] == "current_password"
    here.patch(ME, json=change).expect(200)

    assert [c.get(ME).status for c in (here, there, user)] == [200, 401, 200]
    nginx.post("v1/sessions", json={"name": user.name, "password": PASSWORD}
               ).expect(401)
    there.sign_in(user.name, change["password"])


@pytest.mark.parametrize("headers, status", [
    ({"Origin": "https://evil.example"}, 403),
    ({"Origin": "null"}, 403),
    ({"Origin": "http://127.0.0.1:1"}, 403),
    ({"Sec-Fetch-Site": "cross-site"}, 403),
    ({"Sec-Fetch-Site": "same-site"}, 403),
    ({"Sec-Fetch-Site": "same-origin", "Origin": "null"}, 201),
    ({"Origin": "https://s.example", "Host": "S.example"}, 201),
    ({}, 201)])
def test_what_a_browser_sends_unasked_writes_only_from_our_pages(
        nginx, headers, status):
    user = User(nginx)
    browser = Browser(nginx).sign_in(user.name)
    paste = {"json": {"content": "x"}, "headers": headers}

    browser.post("v1/pastes", **paste).expect(status)
    nginx.client(headers=basic("", user.key)).post("v1/pastes", **paste
                                                   ).expect(status)
    nginx.post("v1/sessions", json={"key": user.key}, headers=headers
               ).expect(status)

    browser.get(ME, headers=headers).expect(200)
    user.post("v1/pastes", **paste).expect(201)


def test_signing_in_adopts_an_anonymous_identitys_items(nginx):
    browser, user = Browser(nginx), User(nginx)
    private = browser.write("mine", visibility="private")
    second = browser.write("more")
    before = browser.client()

    assert before.get(ME).json()["anonymous"] is True
    assert listed(before, "v1/pastes") == [second, private]
    before.get("v1/keys").expect(401)
    user.get(f"raw/{private}").expect(404)

    browser.sign_in(user.name)

    assert listed(user, "v1/pastes") == [second, private]
    assert user.get(f"raw/{private}").text == "mine"
    before.get(f"raw/{private}").expect(404)

    sweep(nginx)
    assert listed(user, "v1/pastes") == [second, private]


def test_an_anonymous_identity_is_no_account(pair):
    closed, opened = pair
    browser = Browser(opened)
    browser.write("x")

    closed.post("v1/pastes", json={"content": "x"}, headers=browser.headers
                ).expect(401)


def test_the_sweep_ends_identities_that_own_nothing(nginx):
    keeper, idler = Browser(nginx), Browser(nginx)
    keeper.write("kept")
    idler.delete(f"v1/pastes/{idler.write('dropped')}").expect(204)

    sweep(nginx)

    keeper.get(ME).expect(200)
    wait_until(lambda: idler.get(ME).status == 401)


def test_deleting_an_account_deletes_what_it_owns_in_every_tier(pair):
    here, there = pair
    user, other = User(here), User(here)
    fill(here, user.name, 2500, "doomed")
    large = user.paste("x" * 200_000)
    urls = ["doomed1", "doomed2500", large["raw_url"],
            user.paste("small")["raw_url"]]
    kept = other.shorten("https://example.com/kept")

    for url in urls * 2:
        assert here.get(url).status == there.get(url).status != 404

    user.delete(ME).expect(204)

    user.get(ME).expect(401)
    assert {here.get(url).status for url in urls} == {404}
    wait_until(lambda: {there.get(url).status for url in urls} == {404})
    here.get(kept["id"]).expect(302)
    assert listed(User(here, user.name), "v1/links") == []


def test_the_sweep_finishes_a_deletion_that_nobody_waited_for(nginx):
    user = User(nginx)
    fill(nginx, user.name, 1500, "left")
    account = nginx.database.value("SELECT paste.account_named(%s)", user.name)
    nginx.sql("SELECT paste.close_account(%s, NULL)", account)

    sweep(nginx)

    assert nginx.sql("SELECT 1 FROM paste.items WHERE owner = %s UNION ALL"
                     " SELECT 1 FROM paste.accounts WHERE id = %s",
                     account, account) == []
