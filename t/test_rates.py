"""paste_rate and paste_quota."""

import itertools

import pytest

from harness.people import PASSWORD, Browser, User

_hosts = itertools.count(1)


@pytest.fixture(scope="module")
def strict(module_servers):
    """Allowances that do not refill while a test runs."""
    return module_servers.nginx(
        workers=2,
        server="set_real_ip_from 127.0.0.1; real_ip_header X-Real-IP;"
               "location /quota/ { paste main; paste_quota 1000; }",
        location="paste_rate 1r/h burst=3;")


def somewhere(client):
    """The client at an address that no other test uses."""
    return client.client(headers={"X-Real-IP": f"192.0.2.{next(_hosts)}"})


def write(client, path="v1/pastes", size=1):
    return client.post(path, json={"content": "x" * size})


def allowed(request, most=100):
    """How many requests pass before the first 429."""
    for count in range(most):
        answer = request()

        if answer.status == 429:
            assert int(answer.headers["Retry-After"]) > 0
            return count

    return most


def test_an_address_has_its_burst_and_can_still_read(strict):
    client = somewhere(strict)

    assert allowed(lambda: write(client)) == 3
    client.get(write(somewhere(strict)).json()["raw_url"]).expect(200)


def test_ipv6_counts_by_its_64_and_mapped_ipv4_by_itself(strict):
    def at(address):
        return write(strict.client(headers={"X-Real-IP": address}))

    hosts = itertools.count(1)

    assert allowed(lambda: at(f"2001:db8:0:1:{next(hosts)}::1")) == 3
    at("2001:db8:0:2::1").expect(201)
    assert allowed(lambda: at(f"::ffff:198.51.100.{next(hosts)}"), 6) == 6


def test_an_account_has_ten_times_that_from_anywhere(strict):
    user = User(strict)

    assert allowed(lambda: write(somewhere(user))) == 30


def test_an_admin_has_no_limit(strict):
    assert allowed(lambda: write(strict.admin), 40) == 40


def test_an_anonymous_identity_counts_as_its_address(strict):
    browser = Browser(strict)
    browser.headers.update(somewhere(strict).headers)
    browser.write("x")

    assert allowed(lambda: write(browser)) == 2


def test_an_array_may_exceed_the_burst_and_then_is_owed(strict):
    client = somewhere(strict)
    links = [{"target": f"https://example.com/{n}"} for n in range(1000)]
    write(client).expect(201)
    write(client).expect(201)

    client.post("v1/links", json=links).expect(201)

    assert int(write(client).expect(429).headers["Retry-After"]) > 999 * 3600


def test_tries_at_a_password_are_limited_by_address_and_by_item(strict):
    url = strict.admin.paste("x", password="right")["raw_url"]
    client = somewhere(strict)

    def guess(by):
        return by.get(url, headers={"X-Password": "wrong"})

    assert allowed(lambda: guess(client)) == 3
    assert allowed(lambda: guess(somewhere(strict))) == 3


def test_tries_at_an_account_are_limited_however_it_is_spelt(strict):
    name = User(strict).name
    spellings = itertools.cycle([name, name.upper()])

    assert allowed(lambda: somewhere(strict).post("v1/sessions", json={
        "name": next(spellings), "password": "wrong"})) == 6

    somewhere(strict).post("v1/sessions", json={
        "name": User(strict).name, "password": PASSWORD}).expect(201)


def test_wrong_keys_are_limited_and_known_ones_go_on(servers):
    nginx = servers.nginx(location="paste_rate 1r/h burst=1;")
    user, keys = User(nginx), itertools.count()
    user.get("v1/keys").expect(200)

    assert allowed(
        lambda: nginx.client(f"pk_{next(keys)}").get("v1/keys")) == 9

    user.get("v1/keys").expect(200)
    nginx.admin.get("v1/keys").expect(200)

    private = user.paste("x", visibility="private")
    nginx.client("pk_wrong").get(private["raw_url"]).expect(404)


def test_the_quota_counts_bytes(strict):
    def pastes(client):
        return allowed(lambda: write(client, "/quota/v1/pastes", 450), 30)

    assert pastes(somewhere(strict)) == 2
    assert pastes(somewhere(User(strict))) == 22
    assert pastes(strict.admin) == 30


def test_the_quota_counts_edited_targets(strict):
    client = somewhere(strict)
    link = client.shorten("https://example.com/", reuse=False)

    assert allowed(lambda: client.patch(
        f"/quota/v1/links/{link['id']}",
        json={"target": "https://example.com/" + "x" * 430},
        headers={"X-Delete-Token": link["delete_token"]})) == 2
