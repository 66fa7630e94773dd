"""Reports, takedowns, blocked domains and suspension."""

import pytest

from harness import wait_until
from harness.people import PASSWORD, Browser, User, fill, listed


@pytest.fixture(scope="module")
def nginx(module_servers):
    return module_servers.nginx()


def report(client, item):
    return client.post("v1/reports", json={"id": item["id"], "reason": "spam"})


def reports_of(nginx, item):
    page = nginx.admin.get("v1/admin/reports?limit=1000").json()
    return [r for r in page["items"]
            if r["item"] and r["item"]["id"] == item["id"]]


def block(nginx, domain, status=200):
    return nginx.admin.put(f"v1/admin/domains/{domain}").expect(status).json()


def test_reports_reach_the_admin_who_dismisses_them(nginx):
    owner, reporter = User(nginx), User(nginx)
    link = owner.shorten("https://example.com/")
    report(nginx, link).expect(201)
    report(reporter, link).expect(201)

    second, first = reports_of(nginx, link)
    assert (first["reporter"], second["reporter"]) == (None, reporter.name)
    assert (first["reason"], first["item"]["owner"]) == ("spam", owner.name)

    for status in (204, 404):
        nginx.admin.delete(f"v1/admin/reports/{first['id']}").expect(status)

    assert reports_of(nginx, link) == [second]


def test_a_report_tells_nothing_of_private_pastes(nginx):
    private = User(nginx).paste("x", visibility="private")

    assert report(nginx, private).expect(404).body \
        == report(nginx, {"id": "missing"}).body


def test_reports_are_bounded_and_paged(nginx):
    paste = nginx.paste("x")

    for _ in range(25):
        report(nginx, paste).expect(201)

    assert len(reports_of(nginx, paste)) == 20
    assert listed(nginx.admin, "v1/admin/reports?limit=3") \
        == listed(nginx.admin, "v1/admin/reports?limit=1000")
    nginx.admin.get("v1/admin/reports?cursor=x").expect(400)


def test_a_takedown_is_410_everywhere_until_it_is_restored(servers, nginx):
    other, owner = servers.beside(nginx), User(nginx)
    paste = owner.paste("x" * 200_000)
    path = f"v1/admin/takedowns/{paste['id']}"
    other.get(paste["raw_url"]).expect(200)
    report(nginx, paste).expect(201)

    nginx.admin.put(path, json={"reason": "malware"}).expect(200)

    nginx.get(paste["raw_url"]).expect(410)
    wait_until(lambda: other.get(paste["raw_url"]).status == 410)
    owner.delete(f"v1/pastes/{paste['id']}").expect(410)
    assert listed(owner, "v1/pastes", "taken_down") == [True]
    assert listed(nginx.admin, "v1/admin/takedowns", "reason")[0] == "malware"
    assert reports_of(nginx, paste) == []

    nginx.admin.delete(path).expect(204)

    assert nginx.get(paste["raw_url"]).text == "x" * 200_000
    nginx.admin.delete(path).expect(404)


def test_a_link_that_is_down_cannot_be_made_again_or_edited(nginx):
    owner, wish = User(nginx), {"target": "https://example.com/phish"}
    link = owner.shorten(**wish)
    nginx.admin.put(f"v1/admin/takedowns/{link['id']}").expect(200)

    owner.post("v1/links", json=wish).expect(403)
    owner.patch(f"v1/links/{link['id']}", json=wish).expect(410)


def test_what_was_deleted_is_neither_taken_down_nor_restored(nginx):
    link = nginx.admin.shorten("https://example.com/deleted")
    nginx.admin.delete(f"v1/links/{link['id']}").expect(204)

    nginx.admin.put(f"v1/admin/takedowns/{link['id']}").expect(404)
    nginx.admin.delete(f"v1/admin/takedowns/{link['id']}").expect(404)
    nginx.get(link["id"]).expect(404)


@pytest.mark.parametrize("domain, target, status", [
    ("evil.example", "https://evil.example/", 403),
    ("evil.example", "https://a.b.EVIL.example.:8443/", 403),
    ("evil.example", "https://good.example@%65vil.example/", 403),
    ("evil.example", "https://evil。example/", 403),
    ("evil.example", "https://notevil.example/", 201),
    ("evil.example", "https://evil.example.org/evil.example", 201),
    ("BÜCHER.example.", "https://xn--bcher-kva.example/", 403),
    ("192.0.2.1", "http://0xc0000201/", 403),
    ("[2001:db8:0::1]", "http://[2001:DB8::1]/", 403)])
def test_a_block_goes_by_the_host_that_a_browser_reaches(
        nginx, domain, target, status):
    block(nginx, domain)
    link = nginx.admin.shorten("https://example.com/", reuse=False)

    for wish in ({"target": target},
                 {"target": "https://example.com/",
                  "rules": [{"device": "ios", "target": target}]}):
        nginx.post("v1/links", json=wish).expect(status)
        nginx.admin.patch(f"v1/links/{link['id']}", json=wish
                          ).expect(200 if status == 201 else status)


@pytest.mark.parametrize("domain", ["*.example", ".example", "a b", "a:80"])
def test_what_is_no_domain_is_refused(nginx, domain):
    assert block(nginx, domain, 400)["field"] == "domain"


def test_a_block_takes_older_links_down_and_its_end_restores_them(nginx):
    admin = nginx.admin
    plain, twice, judged, ruled, edited, spared = links = [
        admin.shorten("https://old.example/"),
        admin.shorten("https://www.old.example/"),
        admin.shorten("https://old.example/judged"),
        admin.shorten("https://example.com/", rules=[
            {"device": "ios", "target": "https://old.example/"}]),
        admin.shorten("https://old.example/edited"),
        admin.shorten("https://bold.example/")]

    for link in (ruled, edited):
        admin.patch(f"v1/links/{link['id']}",
                    json={"target": "https://example.org/"}).expect(200)

    def statuses():
        return [nginx.get(link["id"]).status for link in links]

    assert statuses() == [302] * 6
    assert block(nginx, "old.example")["pending"] is False
    assert statuses() == [410, 410, 410, 410, 302, 302]
    assert "old.example" in listed(admin, "v1/admin/domains?limit=1", "domain")

    block(nginx, "www.old.example")
    admin.put(f"v1/admin/takedowns/{judged['id']}").expect(200)

    admin.delete("v1/admin/domains/old.example").expect(204)
    assert statuses() == [302, 410, 410, 302, 302, 302]
    admin.delete("v1/admin/domains/www.old.example").expect(204)
    assert statuses() == [302, 302, 410, 302, 302, 302]
    admin.delete("v1/admin/domains/old.example").expect(404)


def test_the_sweep_finishes_the_search_for_older_links(servers):
    nginx = servers.nginx(store="sweep 100ms;")
    fill(nginx, "admin", 11000, "k")
    nginx.sql("INSERT INTO paste.blocked_domains VALUES ('k9999.example')")

    wait_until(lambda: listed(nginx.admin, "v1/admin/domains", "pending")
               == [False])
    assert listed(nginx.admin, "v1/admin/takedowns") == ["k9999"]


def test_a_suspended_account_can_do_nothing_until_it_is_let_back(nginx):
    user = User(nginx)
    browser = Browser(nginx).sign_in(user.name)
    link = user.shorten("https://example.com/")
    path = f"v1/admin/users/{user.name}"

    nginx.admin.patch(path, json={"suspended": True}).expect(200)

    for client in (user, browser):
        client.post("v1/pastes", json={"content": "x"}).expect(403)
        client.get(link["id"]).expect(302)

    nginx.post("v1/sessions", json={"name": user.name, "password": PASSWORD}
               ).expect(403)

    nginx.admin.patch(path, json={"suspended": False}).expect(200)
    browser.paste("x")


def test_an_admin_sets_roles_and_passwords(nginx):
    user = User(nginx, admin=True)
    user.get("v1/admin/users").expect(200)

    nginx.admin.patch(f"v1/admin/users/{user.name}", json={
        "admin": False, "password": "a new password"}).expect(200)

    user.get("v1/admin/users").expect(403)
    Browser(nginx).sign_in(user.name, "a new password")


def test_the_first_admin_stays(nginx):
    for change in ({"admin": False}, {"suspended": True}):
        nginx.admin.patch("v1/admin/users/admin", json=change).expect(403)

    nginx.admin.delete("v1/admin/users/admin").expect(403)
    nginx.admin.delete("v1/users/me").expect(403)
    nginx.admin.delete("v1/admin/users/nobody").expect(404)


def test_users_are_listed_by_name(nginx):
    for name in ("zed_b", "Zed_a", "zed_c", "zee"):
        User(nginx, name)

    assert listed(nginx.admin, "v1/admin/users?q=ZED&limit=2", "name") \
        == ["Zed_a", "zed_b", "zed_c"]


def test_restored_makes_every_cache_forget(servers):
    here = servers.nginx()
    there, user = servers.beside(here), User(here)
    link = user.shorten("https://example.com/")

    for nginx in (here, there):
        nginx.get(link["id"]).expect(302)

    here.sql("DELETE FROM paste.items; DELETE FROM paste.credentials")
    here.get(link["id"]).expect(302)
    user.get("v1/keys").expect(200)

    here.admin.post("v1/admin/restored").expect(204)

    here.get(link["id"]).expect(404)
    user.get("v1/keys").expect(401)
    wait_until(lambda: there.get(link["id"]).status == 404)
