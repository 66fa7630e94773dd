"""paste_user and paste_admin, starting from the examples in the manual."""

import re

import pytest

from harness import ROOT
from harness.people import User, basic, listed

ME = "v1/users/me"
FILES = {"htpasswd": "ada:{PLAIN}secret\nroot:{PLAIN}secret\n"}
ADA, ROOT_USER = basic("ada", "secret"), basic("root", "secret")
FORGED = basic("root", "guess")

SSO = """
    map $http_authorization $known { "Bearer ada" ada; "Bearer root" root; }
    map $known $boss { root 1; default 0; }
"""

CHECKER = """
    location = /check {
        add_header X-User $known;
        add_header X-Admin $boss;
        if ($known = "") { return 401; }
        return 204;
    }
"""


def example(servers, heading):
    manual = (ROOT / "docs/accounts.md").read_text()
    config = re.search(f"### {heading}\n.*?```nginx\n(.*?)```", manual, re.S)[1]
    config = config.replace("127.0.0.1:4180", "127.0.0.1:@PORT@/check")

    return servers.nginx(
        mount="/s/", files=FILES,
        body="paste_store main { @STORE@ }" + SSO + config.replace(
            "server {", "server { listen 127.0.0.1:@PORT@;" + CHECKER
            + "location = /s/healthz { proxy_pass"
              " http://127.0.0.1:@PORT@/open/healthz; }"
              "location /open/ { paste main; }"))


def test_auth_basic(servers):
    nginx = example(servers, "auth_basic")
    ada, root = nginx.client(headers=ADA), nginx.client(headers=ROOT_USER)
    link = ada.shorten("https://example.com/")

    assert ada.get(ME).json()["name"] == "ada"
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


def test_auth_request(servers):
    nginx = example(servers, "auth_request")

    nginx.get(ME).expect(401)
    nginx.client("ada").paste("x")

    for name, admin in (("ada", False), ("root", True)):
        me = nginx.client(name).get(ME).expect(200).json()
        assert (me["name"], me["admin"], me["operator"]) == (name, admin, True)


def test_anyone_reads_and_staff_create(servers):
    nginx = example(servers, "Anyone reads, staff create")
    ada = nginx.client(headers=ADA)
    private = ada.paste("x", visibility="private")["raw_url"]

    nginx.get(ada.shorten("https://example.com/")["id"]).expect(302)
    nginx.post("v1/pastes", json={"content": "x"}).expect(401)
    assert "Basic" in nginx.get("").expect(401).headers["WWW-Authenticate"]

    ada.get(private).expect(200)
    nginx.get(private).expect(404)
    nginx.get(private, headers=basic("ada", "guess")).expect(401)

    nginx.client(ada.post("v1/keys").json()["key"]).post("", "x").expect(200)


GUARD = 'auth_basic "x"; auth_basic_user_file htpasswd;'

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
def test_logins_that_look_alike_are_different_accounts(careless, first, second):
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
