"""Clients for accounts and for browsers."""

import itertools
from base64 import b64encode
from datetime import datetime, timedelta, timezone
from typing import Any

from .client import Client, Response
from .nginx import Nginx
from .process import wait_until

PASSWORD = "correct horse"

AGENTS = {
    "desktop": "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Firefox/128.0",
    "android": "Mozilla/5.0 (Linux; Android 14; K) Chrome/126.0 Mobile",
    "ios": "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) Mobile",
    "bot": "Mozilla/5.0 (Linux; Android 6.0.1) (compatible; Googlebot/2.1)",
    "other": "curl/8.5.0",
}

_numbers = itertools.count(1)


class User(Client):
    """A new account, which sends its key."""

    def __init__(self, nginx: Nginx, name: str = "", **fields: Any) -> None:
        self.name = name or f"person{next(_numbers)}"
        self.key = nginx.admin.post("v1/users", json={
            "name": self.name, "password": PASSWORD, **fields,
        }).expect(201).json()["key"]

        super().__init__(nginx.port, nginx.mount,
                         {"Authorization": f"Bearer {self.key}"})


class Browser(Client):
    """Keeps the cookie that it is given."""

    def __init__(self, nginx: Nginx) -> None:
        super().__init__(nginx.port, nginx.mount)

    def request(self, *arguments: Any, **options: Any) -> Response:
        response = super().request(*arguments, **options)

        if cookie := response.headers["Set-Cookie"]:
            self.headers["Cookie"] = cookie.split(";")[0]

        return response

    def sign_in(self, name: str, password: str = PASSWORD) -> "Browser":
        self.post("v1/sessions",
                  json={"name": name, "password": password}).expect(201)
        return self

    def write(self, content: str, **fields: str) -> str:
        """Sends the web form, and returns the new item's id."""
        response = self.post("-/new", form={"content": content, **fields})
        return str(response.expect(303).headers["Location"]).split("/")[-1]


def basic(name: str, password: str) -> dict[str, str]:
    pair = b64encode(f"{name}:{password}".encode()).decode()
    return {"Authorization": f"Basic {pair}"}


def from_now(**span: float) -> str:
    """A time for the API; the arguments are timedelta's."""
    moment = datetime.now(timezone.utc) + timedelta(**span)
    return moment.isoformat(timespec="milliseconds")


def store_visits(nginx: Nginx) -> None:
    """Reloads, and waits for the old workers, which store their counts."""
    old = nginx.workers()
    nginx.reload()
    wait_until(lambda: not any(worker.is_running() for worker in old),
               what="the old workers to exit")


def listed(client: Client, path: str, member: str = "id") -> list[Any]:
    """That member of the items on every page of a list."""
    found = []
    page = client.get(path).expect(200).json()

    while True:
        found += [item[member] for item in page["items"]]

        if page["next"] is None:
            return found

        page = client.get(f"{path}{'&' if '?' in path else '?'}"
                          f"cursor={page['next']}").expect(200).json()


def fill(nginx: Nginx, owner: str, count: int, prefix: str) -> None:
    """Stores the links PREFIX1 (the oldest) and on, to PREFIXn.example."""
    nginx.sql("""
        INSERT INTO paste.items (key, kind, owner, created_at, target, hosts)
        SELECT 'default/' || name, 'l', paste.account_named(%s),
               timestamptz '2020-01-01' + n / 2 * interval '1 second',
               'https://' || name || '.example/', name || '.example'
        FROM generate_series(1, %s) n, concat(%s, n) name;
        ANALYZE paste.items""", owner, count, prefix)
