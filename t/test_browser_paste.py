"""Reading pastes, and the pages on the way to a paste or a link."""

import random

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from harness.browser import with_and_without_scripts


def colour(element):
    """Red, green and blue."""
    value = element.value_of_css_property("color")

    return [float(n) for n in value.split("(")[1].split(",")[:3]]


def test_text_is_shown_copied_saved_and_forked_exactly(browser, site,
                                                       tmp_path):
    text = "\n    indented\r\n<b>&amp;</b>\t나무\n\n"

    browser.open(site.paste(text, filename="a b.txt", expires_in="3d")["url"])

    browser.find(".facts", "in 3 days")
    assert browser.find("#code").get_property("textContent") == text
    assert len(browser.all(".row")) == 4
    assert browser.copy() == text

    saved = browser.download("Download", tmp_path)
    assert (saved.name, saved.read_bytes()) == ("a b.txt", text.encode())
    assert site.get(browser.find("a", "Raw").get_property("href")).text == text

    browser.click("Fork")
    assert browser.value("textarea") == text.replace("\r", "")


def test_reading_needs_no_script(browser, site):
    browser.set_scripts(False)

    browser.open(site.paste("\n  two <i>")["url"])
    assert browser.texts("#code") == ["\n  two <i>"]
    assert not browser.all("main button")

    browser.open(site.paste("# Head")["url"] + ".md")
    browser.find("#markdown h1", "Head")

    large = site.paste("a line\n" * 20000)
    browser.open(large["url"])
    browser.find("#code", "a line")
    assert browser.find("#partial a").get_property("href") == large["raw_url"]


def test_highlighting_by_field_file_name_or_address(browser, site):
    text = "def f():\n    return '<b>'\n"

    for address in (site.paste(text, language="python")["url"],
                    site.paste(text, filename="f.py")["url"],
                    site.paste(text, language="json")["url"] + ".py"):
        browser.open(address)
        assert colour(browser.find(".row span", "def")) != colour(
            browser.find(".row span", "'<b>'"))

    browser.open(site.paste(text, language="constructor")["url"])
    browser.find(".row", "def f():")
    assert not browser.all(".row span")


def test_lines_and_ranges_have_addresses(browser, site):
    url = site.paste("".join(f"line {n}\n" for n in range(1, 2001)))["url"]

    browser.open(url)
    browser.find("[data-line='2']").click()
    ActionChains(browser.driver).key_down(Keys.SHIFT).click(
        browser.find("[data-line='4']")).key_up(Keys.SHIFT).perform()

    assert browser.url == url + "#L2-L4"
    assert len(browser.all(".marked")) == 3

    browser.open(url + "#L1500-L1501")
    row = browser.find(".marked", "line 1500")
    browser.until(lambda: browser.run(
        "const { top } = arguments[0].getBoundingClientRect();"
        "return top > 0 && top < innerHeight", row), "the line to be in sight")


def test_wrapping_is_remembered(browser, site):
    def height():
        return browser.find(".row").size["height"]

    browser.open(site.paste("word " * 200)["url"])
    one_line = height()

    browser.click("Wrap")
    browser.until(lambda: height() > 3 * one_line, "the line to wrap")

    browser.driver.refresh()
    browser.find("#wrap[aria-pressed=true]")


def test_terminal_colours(browser, site):
    text = "\x1b[31mFAIL\x1b[0m <b>"
    paste = site.paste(text)

    browser.open(paste["url"])
    red, green, blue = colour(browser.find(".row span", "FAIL"))

    assert red > 2 * max(green, blue)
    assert browser.texts(".row") == ["FAIL <b>"]
    assert browser.copy() == text == site.get(paste["raw_url"]).text


def test_markdown_is_rendered_and_runs_nothing(browser, site):
    browser.open(site.paste(
        "# Head\n\n<script>alert(1)</script> [bad](javascript:alert(1))"
        " [good](https://example.com/) ![far](https://example.com/a.png)\n\n"
        "```c\nreturn 0;\n```\n", language="markdown")["url"])

    browser.find("#markdown h1", "Head")
    browser.find("#markdown p", "<script>alert(1)</script>")
    browser.find("#markdown pre span", "return")
    assert browser.texts("#markdown a") == ["good", "far"]
    assert not browser.all("#markdown img")

    browser.click("Source")
    browser.find(".row", "# Head")


def test_images_are_shown_and_other_files_saved(browser, site, tmp_path):
    noise = random.Random(1).randbytes(30_000)
    binary = site.paste(noise)

    browser.open(binary["url"])
    assert not browser.all("#code")
    assert browser.download("Download the", tmp_path).read_bytes() == noise

    image = site.get(f"qr/{binary['id']}.png").expect(200).body
    browser.open(site.paste(image)["url"])
    assert browser.find("#picture img").get_property("naturalWidth") > 0

    browser.open(site.paste(image, burn=True)["url"])
    browser.click("Show and delete it")
    browser.until(
        lambda: browser.find("#picture img").get_property("naturalWidth"),
        "the image")


def test_markup_stays_text(browser, site):
    name = '"><i>x</i>.txt'
    svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>'

    for text in svg, "</code></pre><script>alert(1)</script>":
        paste = site.paste(text, filename=name, title="</title>&lt;")
        browser.open(paste["url"])

        assert browser.texts(".row") == [text]
        assert browser.driver.title.startswith("</title>&lt;")
        browser.find(".facts", "i>.txt")
        assert not browser.all("main :is(i, svg)")


@pytest.mark.parametrize("text", [
    "".join(f"{n:09} \x1b[32mGET\x1b[0m /index.html 200 {'x' * 24}\n"
            for n in range(50_000)),
    "x" * (1 << 20),
], ids=["3 MB of lines", "a line of 1 MB"])
def test_only_what_is_near_the_window_is_built(browser, site, text):
    browser.open(site.paste(text + "THE END", language="js")["url"])

    assert not browser.all("#partial")
    browser.until(lambda: browser.run("""
        const code = document.getElementById("code");
        code.scrollTop = code.scrollHeight;
        return [...code.querySelectorAll(".row")].at(-1)
            .textContent.endsWith("THE END")"""), "the last row")

    assert browser.run("return document.querySelectorAll('*').length") < 10000


@with_and_without_scripts
def test_a_paste_burns_only_on_a_click(browser, site, scripts):
    paste = site.paste("once only", burn=True)

    browser.set_scripts(scripts)
    browser.open(paste["url"])
    browser.driver.refresh()
    assert "once only" not in browser.driver.page_source

    browser.click("Show and delete it")
    browser.find("#code", "once only")
    browser.find(".warning", "deleted from the server")
    assert not browser.console()

    browser.allow(404)
    browser.open(paste["url"])
    browser.find("h1", "Nothing here")


@with_and_without_scripts
def test_passwords(browser, site, scripts):
    target = f"http://other.test:{site.port}{site.mount}-/api"

    browser.allow(401, 403)
    browser.set_scripts(scripts)
    browser.open(site.paste("guarded", password="pw", burn=True)["url"])
    browser.fill(password="no")
    browser.click("Show and delete it")
    browser.find("[role=alert]", "That password is wrong")
    browser.fill(password="pw" + Keys.ENTER)
    browser.find("#code", "guarded")

    browser.open(site.shorten(target, password="pw")["url"])
    browser.fill(password="pw")
    browser.click("Follow the link")
    browser.find("h1", "From a terminal")
    assert browser.url == target


def test_a_link_is_previewed_and_followed(browser, site):
    target = f"http://other.test:{site.port}{site.mount}-/api?a&lt;"

    browser.open(site.shorten(target)["url"] + "+")
    assert browser.texts(".address") == [target]

    browser.click("Follow the link")
    browser.find("h1", "From a terminal")
    assert browser.url == target


def test_only_its_owner_is_offered_delete(browser, site):
    browser.open(site.url)
    browser.fill(content="mine")
    browser.click("Create paste")
    browser.click("Open")
    browser.find("#delete")

    browser.open(site.paste("not mine")["url"])
    assert not browser.all("#delete")


def test_a_delete_token_asks_first(browser, site):
    paste = site.paste("x")
    page = f"{site.url}-/delete/{paste['id']}"

    browser.allow(403)
    browser.set_scripts(False)
    browser.open(page)
    browser.click("Delete")
    browser.find(".status", "403")

    browser.open(f"{page}?token={paste['delete_token']}")
    site.get(paste["raw_url"]).expect(200)
    browser.click("Delete")
    browser.find("h1", "is deleted")
    site.get(paste["raw_url"]).expect(404)
