"""What must hold on every page, seen from behind a proxy that ends TLS."""

import pytest
from neighbours import certificate

from harness import ADMIN_KEY, free_port
from harness.browser import DESKTOP, PHONE

PROXY = """
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate tls.pem;
        ssl_certificate_key tls.pem;

        location / {{ proxy_pass http://127.0.0.1:@PORT@; }}
    }}"""

ADDRESSES = """return [
    ...[...document.querySelectorAll("[href], [src], form")]
        .map((element) => element.href ?? element.src ?? element.action),
    ...performance.getEntriesByType("resource").map(({ name }) => name)]"""

# The texts that are under the 4.5:1 that WCAG asks for.
FAINT = """
    const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);

    const luminance = (colour) => [0.2126, 0.7152, 0.0722].reduce(
        (sum, weight, i) => sum + weight * ((colour[i] / 255 + 0.055) / 1.055)
            ** 2.4, 0.05);

    function behind(element) {
        const colour = channels(getComputedStyle(element).backgroundColor);

        return colour.length === 3 ? colour : behind(element.parentElement);
    }

    return [...document.querySelectorAll("body *")].filter((element) => {
        const ratio = luminance(channels(getComputedStyle(element).color))
            / luminance(behind(element));

        return element.checkVisibility() && Math.max(ratio, 1 / ratio) < 4.5
            && [...element.childNodes].some(({ data }) => data?.trim());
    }).map(({ textContent }) => textContent)"""

NAMED = {"button", "link", "textbox", "searchbox", "combobox", "checkbox",
         "radio", "image", "heading"}


@pytest.fixture(scope="module")
def proxied(module_servers):
    """The proxy passes on neither its scheme nor its host."""
    port = free_port()
    server = module_servers.nginx(mount="/bin/", http=PROXY.format(port=port),
                                  files={"tls.pem": certificate()})
    long = "long" * 40

    server.admin.paste(f"/* {long} */ int a = 1 + f('a');", slug="code",
                       language="c", title=long)
    server.admin.paste(f"# Head\n\n> `{long}`", slug="md", language="md")
    server.admin.paste("x", slug="burn", burn=True)
    server.admin.paste("x", slug="locked", password="pw")
    server.admin.shorten(f"https://example.com/{long}", slug="link")
    server.post("v1/reports", json={"id": "code", "reason": long}).expect(201)

    return server, f"https://bin.test:{port}/bin/"


def check_page(browser, base):
    tree = browser.devtools("Accessibility.getFullAXTree")["nodes"]

    assert browser.all("h1") and browser.driver.title
    assert not [node for node in tree if not node["ignored"]
                and node["role"]["value"] in NAMED
                and not node["name"]["value"]]
    assert not [url for url in browser.run(ADDRESSES)
                if not url.startswith(base)]

    for size, theme in (PHONE, "dark"), (DESKTOP, "light"):
        browser.set_look(size, theme)

        assert not browser.run(FAINT)
        assert browser.run("const { scrollWidth, clientWidth } ="
                           " document.documentElement;"
                           "return scrollWidth <= clientWidth")


@pytest.mark.parametrize("path", [
    "", "code", "md/", "burn", "locked", "link+", "no/such/page", "-/api",
    "-/created/link", "-/delete/code", "-/report/code", "-/stats/link",
    "-/mine", "-/account", "-/admin"])
def test_page_is_named_legible_and_stays_in_its_mount(browser, proxied, path):
    server, base = proxied

    browser.allow(401, 404)
    browser.sign_in(server, base, key=ADMIN_KEY)
    browser.open(base + path)

    assert not browser.all("#by-password")
    check_page(browser, base)


def test_redirects_and_addresses_keep_the_scheme_and_prefix(browser, proxied):
    _, base = proxied

    browser.open(base[:-1])
    assert browser.url == base

    browser.fill(content="through the proxy")
    browser.click("Create paste")
    assert browser.value("#url").startswith(base)
    assert browser.url.startswith(base + "-/created/")

    browser.click("API", "nav")
    browser.find(".snippet", base)

    browser.click("Sign in", "nav")
    browser.find("#by-password")
    check_page(browser, base)
