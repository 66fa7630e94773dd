"""The pages for one's own items and account, and the admin's."""

import secrets
import subprocess

import pytest
from selenium.webdriver.common.keys import Keys

from harness import ADMIN_KEY

PASSWORD = "correct horse"


@pytest.fixture
def name():
    return "u" + secrets.token_hex(4)


@pytest.fixture
def user(browser, site, name):
    """A client for a new account, to which the browser is signed in."""
    key = site.post("v1/users", json={
        "name": name, "password": PASSWORD}).expect(201).json()["key"]
    browser.sign_in(site, key=key)

    return site.client(key)


def confirm(browser, label, **values):
    browser.fill("dialog", **values)
    browser.click(label, "dialog")
    browser.gone("dialog")


def search(browser, text, name):
    """In one edit, so that the list is drawn once."""
    browser.find("[type=search]").click()
    browser.devtools("Input.insertText", text=text)
    browser.until(lambda: browser.texts(".rows .name") == [name], name)


def test_signing_up_adopts_what_the_browser_made(browser, site, name):
    browser.open(site.url + "-/mine")
    browser.click("Make one")
    browser.fill(content="x", title="Made as nobody")
    browser.click("Create paste")
    browser.find("#url")

    browser.click("Mine", "nav")
    browser.find(".rows", "Made as nobody")
    browser.click("Sign in")
    browser.fill(name=name, password=PASSWORD)
    browser.click("Create an account")
    browser.find("h1", name)

    browser.click("Sign out")
    browser.find("textarea")
    browser.click("Mine", "nav")
    browser.find("h1", "Nothing yet")

    browser.sign_in(site, name=name, password=PASSWORD)
    browser.driver.refresh()
    browser.find(".rows", "Made as nobody")


def test_search_page_edit_and_delete(browser, site, user):
    user.post("v1/links", json=[
        {"target": f"https://example.com/{n}", "title": f"<b>{n}</b>"}
        for n in range(60)])

    browser.open(site.url + "-/mine")
    browser.find("#items", "no pastes yet")
    browser.click("Links")
    browser.click("Show more")
    browser.gone("button", "Show more")
    assert len(set(browser.texts(".rows .name"))) == 60

    search(browser, ">42<", "<b>42</b>")
    url = browser.copy(".rows")

    browser.allow(400)
    browser.click("Edit")
    browser.fill("dialog", target="javascript:1" + Keys.ENTER)
    browser.find("dialog [name=target][aria-invalid]")
    confirm(browser, "Save", target="https://example.org/", tags="a, b")
    browser.find(".rows", "#b")
    assert site.get(url).headers["Location"] == "https://example.org/"

    browser.click("Delete")
    confirm(browser, "Delete")
    assert not browser.all(".rows li")
    site.get(url).expect(404)


def test_keys_password_and_leaving(browser, site, user, name):
    paste = user.paste("goes with the account")

    browser.open(site.url + "-/account")
    browser.fill(name="laptop" + Keys.ENTER)
    browser.find("#keys", "laptop")
    laptop = site.client(browser.copy("#fresh-key"))
    assert laptop.get("v1/users/me").json()["name"] == name

    browser.click("Revoke", "#keys li:first-child")
    confirm(browser, "Revoke")
    laptop.get("v1/users/me").expect(401)

    browser.click("Change password")
    confirm(browser, "Change", current_password=PASSWORD,
            password="new secret")
    site.post("v1/sessions",
              json={"name": name, "password": "new secret"}).expect(201)

    browser.click("Delete account")
    browser.click("I understand", "dialog")
    browser.click("Delete everything", "dialog")
    browser.find("textarea")
    site.get(paste["raw_url"]).expect(404)


def test_statistics(browser, site, user, servers):
    link = user.shorten("https://example.com/counted")
    counter = servers.beside(site)

    for _ in range(3):
        counter.get(link["id"], headers={
            "User-Agent": "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0)",
            "Referer": "https://news.example/"}).expect(302)

    counter.quit()

    browser.open(site.url + "-/mine#links")
    browser.click("Statistics")
    browser.find(".shares li", "news.example")
    browser.find(".shares li", "iOS")
    assert browser.texts(".figure strong")[:2] == ["3", "3"]
    assert len(browser.all(".columns li")) == 30

    browser.click("90 days")
    browser.find(".figure", "in 90 days")


def test_report_takedown_and_restore(browser, site):
    paste = site.paste("nasty")

    browser.allow(410)
    browser.open(paste["url"])
    browser.click("Report")
    browser.fill(reason="<b>spam</b>")
    browser.click("Send the report")
    browser.find("h1", "Thank you")

    browser.open(site.url + "-/admin")
    browser.click("Use an API key")
    browser.fill(key=ADMIN_KEY + Keys.ENTER)
    browser.find(".quote", "<b>spam</b>")
    browser.click("Take down", ".rows")
    confirm(browser, "Take down", reason="agreed")

    browser.open(paste["url"])
    browser.find("main", "taken down")

    browser.open(site.url + "-/admin#takedowns")
    browser.click("Restore")
    browser.find("#items", "Nothing is taken down")
    site.get(paste["raw_url"]).expect(200)


def test_users_and_domains(browser, site, name):
    def shorten():
        return site.post("v1/links", json={"target": "https://bad.example/"})

    browser.sign_in(site, key=ADMIN_KEY)
    browser.open(site.url + "-/admin#users")
    browser.click("Add a user")
    confirm(browser, "Add", name=name, password=PASSWORD)

    search(browser, name, name)
    browser.click("Suspend")
    browser.find(".badge", "Suspended")
    site.post("v1/sessions",
              json={"name": name, "password": PASSWORD}).expect(403)

    browser.click("Delete")
    confirm(browser, "Delete")
    browser.find("#items", "No user matches")

    browser.click("Domains")
    browser.click("Block a domain")
    confirm(browser, "Block", domain="bad.example")
    shorten().expect(403)

    browser.click("Unblock")
    browser.find("#items", "No domain is blocked")
    shorten().expect(201)


def test_the_api_pages_lines_work(browser, site, tmp_path):
    paste = site.paste("to delete")
    (tmp_path / "notes.txt").write_text("notes")

    browser.open(site.url + "-/api")
    lines = browser.texts(".snippet")
    assert browser.copy() == lines[0]

    script = 'set -e; curl() { command curl -qfsS --noproxy "*" "$@"; }\n'
    output = subprocess.check_output(
        ["bash", "-c", script + "\n".join(lines)], cwd=tmp_path, text=True,
        env={"PATH": "/usr/bin:/bin", "ID": paste["id"],
             "TOKEN": paste["delete_token"]})

    assert len(output.splitlines()) == len(lines) - 1
    site.get(paste["raw_url"]).expect(404)
