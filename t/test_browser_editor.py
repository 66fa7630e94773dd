"""Making links and pastes on the home page."""

import random
import time
from datetime import datetime

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from harness.browser import with_and_without_scripts


def created(browser, site):
    """The id that the page hands over."""
    address = browser.value("#url")

    assert address.startswith(site.url)
    return address.removeprefix(site.url)


def put_text(browser, text):
    """Quicker than typing."""
    browser.run("""const [box, text] = arguments;
        box.value = text;
        box.dispatchEvent(new Event("input", { bubbles: true }))""",
                browser.find("textarea"), text)


def test_type_send_copy_and_delete_by_keyboard(browser, site):
    browser.open(site.url)
    box = browser.driver.switch_to.active_element
    box.send_keys("ls\nid\n")
    browser.find("#size", "6 bytes of 10 MB")
    box.send_keys(Keys.CONTROL, Keys.ENTER)

    paste = created(browser, site)
    assert site.get(f"raw/{paste}").body == b"ls\nid\n"
    assert browser.copy() == site.url + paste
    assert browser.find("img.qr").get_property("naturalWidth") > 0

    browser.find("a", "Delete").send_keys(Keys.ENTER)
    browser.find("button", "Delete").send_keys(Keys.ENTER)
    browser.find("h1", "is deleted")
    site.get(f"raw/{paste}").expect(404)


@with_and_without_scripts
def test_paste_with_every_option(browser, site, scripts):
    text = "\n  #!/bin/sh\necho 'é'\n"
    slug = f"나무-{scripts}"

    browser.set_scripts(scripts)
    browser.open(site.url)
    browser.fill(content=text, title="T", slug=slug, language="sh",
                 password="pw")
    browser.click("1 day")
    browser.click("Burn after reading")
    Select(browser.find("select")).select_by_value("public")
    browser.click("Create")

    browser.find("h1", "Your paste is ready")
    browser.find(".warning", "only once")

    browser.find("a", "Delete")
    browser.driver.refresh()
    browser.ready()
    cookie = browser.driver.get_cookie("paste_session")["value"]
    [paste] = site.get("v1/pastes", headers={
        "Cookie": f"paste_session={cookie}"}).json()["items"]
    expiry = datetime.fromisoformat(paste["expires_at"]).timestamp()

    assert (paste["id"], paste["title"], paste["language"], paste["burn"],
            paste["visibility"]) == (slug, "T", "sh", True, "public")
    assert 80000 < expiry - time.time() <= 86401
    assert site.post(f"raw/{slug}", form={"password": "pw"}).text == text


@with_and_without_scripts
def test_a_lone_url_is_shortened_unless_asked(browser, site, scripts):
    target = "https://example.com/a%20b?c=d&e#f"

    browser.set_scripts(scripts)
    browser.open(site.url)
    browser.fill(content=f" {target}\n")
    browser.click("Shorten link" if scripts else "Create")
    link = created(browser, site)
    assert site.get(link).headers["Location"] == target

    browser.click("Make another")
    browser.fill(content=target)
    browser.click("Paste the URL as text")
    assert site.get(f"raw/{created(browser, site)}").text == target


@with_and_without_scripts
def test_a_refused_form_keeps_what_was_typed(browser, site, scripts):
    text = "\n</textarea><b>&amp;"
    taken = site.paste("first", slug=f"taken-{scripts}")["id"]

    browser.allow(409)
    browser.set_scripts(scripts)
    browser.open(site.url)
    browser.fill(content=text, slug=taken, title='"T"')
    browser.click("1 hour")
    browser.click("Create")

    browser.find("#problem",
                 "Custom address is taken" if scripts else "is taken")
    assert browser.value("textarea") == text
    assert browser.value("[name=title]") == '"T"'
    assert browser.value("[name=expires_in]:checked") == "3600"

    browser.fill(slug=f"free-{scripts}")
    browser.click("Create")
    assert site.get(f"raw/{created(browser, site)}").text == text


@with_and_without_scripts
def test_a_chosen_file_keeps_its_bytes(browser, site, scripts, tmp_path):
    file = tmp_path / "dos.txt"
    file.write_bytes(b"a\r\nb\0\xff")

    browser.set_scripts(scripts)
    browser.open(site.url)
    browser.find("[name=file]").send_keys(str(file))
    browser.click("Create")
    raw = site.get(f"raw/{created(browser, site)}")

    assert raw.body == file.read_bytes()
    assert "dos.txt" in raw.headers["Content-Disposition"]


def test_a_dropped_file_is_measured_and_shows_progress(browser, site):
    def drop(size):
        browser.run("""const dataTransfer = new DataTransfer();
            dataTransfer.items.add(
                new File(["x".repeat(arguments[0])], "<i>.log"));
            dispatchEvent(new DragEvent("drop", { dataTransfer }))""", size)

    browser.open(site.url)
    browser.click("Create paste")
    browser.find("#problem", "nothing to paste")

    drop(11 << 20)
    browser.find("#attachment h2", "<i>.log")
    browser.find("#size.over", "11 MB of 10 MB")
    browser.click("Create paste")
    browser.find("#problem", "the limit is 10 MB")

    drop(300_000)
    browser.run("""const bar = document.querySelector("progress");
        new MutationObserver(() => {
            if (!bar.hidden) sessionStorage.progress = bar.value;
        }).observe(bar, { attributes: true })""")
    browser.click("Create paste")

    assert site.get(f"raw/{created(browser, site)}").body == b"x" * 300_000
    assert browser.run("return sessionStorage.progress") == "1"


def test_the_server_never_sees_an_encrypted_paste(browser, site):
    browser.open(site.url)
    browser.fill(content="attack at dawn", title="Plans")
    browser.click("Encrypt in this browser")
    browser.click("Create paste")
    paste, key = created(browser, site).split("#key=")

    stored = site.get(f"v1/pastes/{paste}").text + site.get(paste).text
    assert not any(word in stored for word in ("dawn", "Plans", key))

    browser.click("Open")
    browser.find("h1", "Plans")
    browser.find("#code", "attack at dawn")
    browser.find("#code .line").click()
    assert browser.url.endswith(f"#key={key}&L1")

    browser.click("Fork")
    browser.find("#encrypt:checked")

    browser.open(site.url + paste)
    browser.find("#problem", "key is missing")
    browser.open(f"{site.url}{paste}#key={'A' * 43}")
    browser.find("#problem", "does not open")


def test_a_large_encrypted_paste_burns_only_with_its_key(browser, site,
                                                         tmp_path):
    text = random.Random(1).randbytes(60_000).hex("\n", 40)

    browser.open(site.url)
    put_text(browser, text)
    browser.click("Encrypt in this browser")
    browser.click("Burn after reading")
    browser.click("Create paste")
    address = site.url + created(browser, site)

    browser.open(address.split("#")[0])
    browser.click("Show and delete it")
    browser.find("[role=alert]", "key is missing")

    browser.set_scripts(False)
    browser.open(address)
    browser.find("button:disabled", "Show and delete it")

    browser.set_scripts(True)
    browser.open(address)
    browser.click("Show and delete it")
    browser.find("#code", text[:80])
    assert browser.download("Download", tmp_path).read_text() == text


def test_plain_http_can_copy_but_not_encrypt(browser, site):
    base = site.url.replace("127.0.0.1", "plain.test")

    browser.open(base)
    browser.find("#encrypt:disabled")
    browser.fill(content="x")
    browser.click("Create paste")
    address = browser.value("#url")
    browser.click("Copy")

    browser.open(site.url)
    assert address.startswith(base)
    assert browser.run("return navigator.clipboard.readText()") == address


@pytest.fixture(scope="module")
def members_only(site, module_servers):
    server = module_servers.beside(
        site, location="paste_create users; paste_expiry max=1d;")
    server.admin.post("v1/users", json={
        "name": "member", "password": "open sesame"}).expect(201)

    return server


@with_and_without_scripts
def test_where_an_account_is_needed(browser, members_only, scripts):
    browser.allow(401, 403)
    browser.set_scripts(scripts)
    browser.open(members_only.url)
    browser.find("main", "needs an account")

    browser.fill(name="member", password="wrong")
    browser.click("Sign in")
    browser.find("[role=alert]", "wrong")

    browser.fill(name="member", password="open sesame")
    browser.click("Sign in")
    browser.fill(content="from a member")
    assert "Never" not in browser.texts(".choices label")
    browser.click("Create")

    paste = created(browser, members_only)
    assert members_only.get(f"raw/{paste}").text == "from a member"
