"""paste_user and paste_admin.  test_examples.py starts their examples."""

import pytest

from harness import wait_until
from harness.people import User, basic, listed

ME = "v1/users/me"
FILES = {"htpasswd": "ada:{PLAIN}secret\nroot:{PLAIN}secret\n"}
ADA, ROOT_USER = basic("ada", "secret"), basic("root", "secret")
FORGED = basic("root", "guess")

GUARD = 'auth_basic "x"; auth_basic_user_file htpasswd;'


def test_a_logins_account_is_like_any_other(servers):
    nginx = servers.nginx(
        files=FILES, http="map $remote_user $boss { root 1; }",
        location=GUARD + "paste_user $remote_user; paste_admin $boss;",
        wait=False)
    ada, root = nginx.client(headers=ADA), nginx.client(headers=ROOT_USER)
    wait_until(lambda: ada.get("healthz").status == 200)
    link = ada.shorten("https://example.com/")

    assert ada.get(ME).json()["name"] == "ada"
    assert ada.get(ME).json()["operator"] is True
    assert listed(ada, "v1/links") == [link["id"]]
    assert listed(root, "v1/links") == []
    ada.get("v1/admin/users").expect(403)
    root.get("v1/admin/users").expect(200)
    nginx.get(ME, headers=FORGED).expect(401)

    ada.delete(f"v1/links/{link['id']}",
               headers={"Origin": "https://evil.example"}).expect(403)

    root.patch("v1/admin/users/ada", json={"password": "12345678"}).expect(400)
    root.patch("v1/admin/users/ada", json={"suspended": True}).expect(200)
    ada.get(ME).expect(403)

    root.delete("v1/admin/users/ada").expect(204)
    assert listed(ada, "v1/links") == []


UNCHECKED = {
    "nothing": "paste_user $remote_user;",
    "off": "auth_basic off; auth_basic_user_file htpasswd;"
           " paste_user $remote_user;",
    "no_file": 'auth_basic "x"; paste_user $remote_user;',
    "limit_except": f"limit_except GET {{ {GUARD} }} paste_user $remote_user;",
    "satisfy": f"{GUARD} satisfy any; allow all; paste_user $remote_user;",
    "map": "paste_user $mapped;",
    "set": "set $copy $remote_user; paste_user $copy;",
    "admin": "paste_admin $mapped;",
    "subrequest": "auth_request /anyone; paste_user $mapped;",
}


@pytest.fixture(scope="module")
def careless(module_servers):
    return module_servers.nginx(
        files=FILES, http="map $remote_user $mapped { root root; }",
        server="location /anyone { return 204 $mapped; }"
               "location /header/ { paste main; paste_user $http_x_user;"
               " paste_admin $http_x_admin; }"
        + "".join(f"location /{name}/ {{ paste main; {settings} }}"
                  for name, settings in UNCHECKED.items()))


@pytest.mark.parametrize("name", UNCHECKED)
def test_an_unchecked_remote_user_is_nobody(careless, name):
    answer = careless.get(f"/{name}/{ME}", headers=FORGED).expect(401)

    assert "needs an account" in answer.json()["detail"]


def test_limit_except_vouches_for_the_methods_that_it_guards(careless):
    key = careless.post("/limit_except/v1/keys", headers=ADA).json()["key"]

    assert careless.client(key).get(ME).json()["name"] == "ada"


def test_a_login_never_merges_with_a_sign_up(careless):
    User(careless, "grace").paste("x")
    login = careless.client(headers={"X-User": "grace"})

    assert listed(login, "/header/v1/pastes") == []
    assert login.get(f"/header/{ME}").json()["name"].startswith("grace~")


@pytest.mark.parametrize("first, second", [
    ("Alan", "alan"), ("CN=a,O=b", "CN=a O=b"), ("나무", "숲"),
    ("admin", "me")])
def test_logins_that_look_alike_are_different_accounts(
        careless, first, second):
    def me(login):
        return careless.get(f"/header/{ME}", headers={"X-User": login}
                            ).expect(200).json()

    assert me(first) == me(first)
    assert me(first)["name"] != me(second)["name"]
    assert not me(first)["admin"]


def test_a_login_must_be_text(careless):
    careless.get(f"/header/{ME}", headers={"X-User": b"\xff"}).expect(403)


def test_paste_admin_alone_acts_as_the_first_admin(careless):
    me = careless.get(f"/header/{ME}", headers={"X-Admin": "1"}).json()

    assert (me["name"], me["admin"]) == ("admin", True)
    careless.get(f"/header/{ME}", headers={"X-Admin": "0"}).expect(401)
