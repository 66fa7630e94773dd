"""Headless Chromium, driven through selenium.

The fixture "browser" is the run's one browser, made clean.  Its test fails on
whatever the console has complained of, which includes violations of the
Content-Security-Policy.  "site" is a shared nginx, once at the root and once
under a prefix.
"""

import os
import re
import shutil
from pathlib import Path
from typing import Any, Callable, Iterator

import pytest
from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.webelement import WebElement

from .client import Client
from .nginx import Nginx
from .process import free_port, wait_until
from .servers import Servers

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update",
         "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--ignore-certificate-errors",
         # Nothing leaves the machine.  *.test is loopback without the
         # privileges that browsers give to localhost.
         "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND,"
         " EXCLUDE 127.0.0.1"]

DESKTOP = (1280, 800)
PHONE = (390, 844)

READY = """const ready = (scripts) => document.readyState === "complete"
    && !(scripts && document.querySelector("[data-module]:not([data-ready])"));
"""

VISIBLE = """const visible = (selector, text) =>
    [...document.querySelectorAll(selector)].filter((element) =>
        element.checkVisibility() && (element.innerText ?? "").includes(text));
"""

with_and_without_scripts = pytest.mark.parametrize(
    "scripts", [True, False], ids=["scripts", "plain"])


def _program(name: str) -> str:
    path = shutil.which(name)
    assert path, f"{name} is not installed"
    return path


class Browser:
    """Selectors are CSS.  A look-up waits for the page's scripts to have
    started, and for the element to be visible."""

    def __init__(self) -> None:
        options: Any = webdriver.ChromeOptions()  # selenium is half typed
        options.binary_location = _program("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})

        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)

        self.driver: Any = webdriver.Chrome(
            service=Service(_program("chromedriver"), port=free_port()),
            options=options)
        self.devtools("Emulation.setFocusEmulationEnabled", enabled=True)
        self.devtools("Browser.grantPermissions", permissions=[
            "clipboardReadWrite", "clipboardSanitizedWrite"])

    def devtools(self, command: str, **parameters: Any) -> Any:
        return self.driver.execute_cdp_cmd(command, parameters)

    def reset(self) -> None:
        self.set_scripts(True)
        self.run("try { localStorage.clear(); sessionStorage.clear(); }"
                 " catch {}")
        self.driver.get("about:blank")
        self.forget_cookies()
        self.set_look(DESKTOP, "light")
        self.statuses: set[int] = set()
        self.console()

    def forget_cookies(self) -> None:
        self.devtools("Network.clearBrowserCookies")

    def set_scripts(self, enabled: bool) -> None:
        self.scripts = enabled
        self.devtools("Emulation.setScriptExecutionDisabled",
                      value=not enabled)

    def set_look(self, size: tuple[int, int], theme: str) -> None:
        self.devtools("Emulation.setDeviceMetricsOverride", width=size[0],
                      height=size[1], deviceScaleFactor=1, mobile=False)
        self.devtools("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": theme}])

    def allow(self, *statuses: int) -> None:
        """The console reports every 4xx and 5xx; these are now expected."""
        self.statuses.update(statuses)

    def console(self) -> list[str]:
        """The complaints since the last call."""
        def expected(message: str) -> bool:
            found = re.search(r"responded with a status of (\d+)", message)
            return found is not None and int(found[1]) in self.statuses

        return [entry["message"] for entry in self.driver.get_log("browser")
                if not expected(entry["message"])]

    def run(self, script: str, *arguments: Any) -> Any:
        """The script's value; or if that is a promise, the promise's."""
        return self.driver.execute_script(script, *arguments)

    def until(self, condition: Callable[[], Any], what: str) -> Any:
        def tolerant() -> Any:
            try:
                return condition()
            except exceptions.WebDriverException:  # the page is changing
                return None

        return wait_until(tolerant, what=what)

    def ready(self) -> None:
        self.until(lambda: self.run(READY + "return ready(arguments[0])",
                                    self.scripts), "the page's scripts")

    def open(self, url: str) -> None:
        if "#" in url:  # or a new fragment would load nothing
            self.driver.get("about:blank")

        self.driver.get(url)
        self.ready()

    def sign_in(self, server: Client, url: str = "",
                **credentials: str) -> None:
        """With name= and password=, or key=; at url, if there is a proxy."""
        answer = server.post("v1/sessions", json=credentials).expect(201)
        name, value = answer.headers["Set-Cookie"].split(";")[0].split("=")
        self.devtools("Network.setCookie", name=name, value=value,
                      url=url or server.url, path=server.mount)

    @property
    def url(self) -> str:
        return str(self.driver.current_url)

    def all(self, selector: str, text: str = "") -> list[WebElement]:
        """What is visible now and contains the text, without waiting."""
        return list(self.run(VISIBLE + "return visible(...arguments)",
                             selector, text))

    def texts(self, selector: str) -> list[str]:
        return list(self.run(
            VISIBLE + "return visible(arguments[0], '')"
            ".map((element) => element.innerText)", selector))

    def find(self, selector: str, text: str = "") -> WebElement:
        """The first whose text contains this."""
        script = READY + VISIBLE + """const [selector, text, on] = arguments;
            return ready(on) && visible(selector, text)[0]"""

        found: WebElement = self.until(
            lambda: self.run(script, selector, text, self.scripts),
            f"{selector} with {text!r}")
        return found

    def gone(self, selector: str, text: str = "") -> None:
        self.until(lambda: not self.all(selector, text), f"{selector} to go")

    def click(self, text: str, within: str = "main") -> None:
        """A button, a link or a label, by its text."""
        def clicked() -> bool:
            try:
                self.find(f"{within} :is(a, button, label, summary)",
                          text).click()
            except exceptions.StaleElementReferenceException:
                return False  # a list was drawn again

            return True

        wait_until(clicked, what=f"a click on {text!r}")
        self.ready()

    def fill(self, within: str = "main", **values: str) -> None:
        """Types into controls, by their names."""
        for name, value in values.items():
            control = self.find(f"{within} [name={name}]")
            control.clear()
            control.send_keys(value)

    def value(self, selector: str) -> Any:
        return self.find(selector).get_property("value")

    def copy(self, within: str = "main") -> Any:
        """Clicks Copy, and returns what that puts on the clipboard."""
        self.run("return navigator.clipboard.writeText('')")
        self.click("Copy", within)

        return self.until(
            lambda: self.run("return navigator.clipboard.readText()"),
            "the clipboard")

    def download(self, text: str, directory: Path) -> Path:
        """Clicks, and returns the file that arrives in an empty directory."""
        self.devtools("Browser.setDownloadBehavior", behavior="allow",
                      downloadPath=str(directory))
        self.click(text)

        # Chromium holds the name with an empty file until it has the bytes.
        return wait_until(
            lambda: next((path for path in directory.glob("[!.]*")
                          if path.suffix != ".crdownload"
                          and path.stat().st_size), None),
            what="the download")


@pytest.fixture(scope="session")
def chromium() -> Iterator[Browser]:
    instance = Browser()
    yield instance
    instance.driver.quit()


@pytest.fixture
def browser(chromium: Browser) -> Iterator[Browser]:
    chromium.reset()
    yield chromium
    complaints = chromium.console()
    assert not complaints, "\n".join(complaints)


@pytest.fixture(scope="session", params=["/", "/my/bin/"],
                ids=["root", "prefix"])
def site(request: pytest.FixtureRequest, session_servers: Servers) -> Nginx:
    return session_servers.nginx(mount=request.param,
                                 location="paste_signup on; paste_quota off;")
