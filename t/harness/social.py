"""Accounts that follow and comment, for the tests of paste_social."""

import itertools
import secrets
from typing import Any, Optional
from urllib.parse import urlencode

from .client import Client
from .nginx import Nginx
from .process import wait_until

_numbers = itertools.count(1)


class Member(Client):
    """A new account and its key.  It has no password: hashing is slow."""

    def __init__(self, nginx: Nginx, name: str = "") -> None:
        self.name = name or f"member{next(_numbers)}"
        self.key = "pk_" + secrets.token_hex(16)
        [(self.id,)] = nginx.sql("""
            WITH account AS (
                INSERT INTO paste.accounts (name) VALUES (%s) RETURNING id)
            INSERT INTO paste.credentials (hash, account, kind)
            SELECT sha256(%s), id, 'k' FROM account RETURNING account
        """, self.name, self.key.encode())

        super().__init__(nginx.port, nginx.mount,
                         nginx.client(self.key).headers)

    def follow(self, other: "Member") -> None:
        self.put(f"v1/following/{other.name}").expect(204)

    def befriend(self, other: "Member") -> None:
        self.put(f"v1/friends/{other.name}").expect(204)

    def publish(self, visibility: str = "public", **fields: Any) -> str:
        return str(self.paste("text", visibility=visibility, **fields)["id"])

    def feed(self, **query: Any) -> list[str]:
        return [post["id"] for post in walk(self, "v1/feed", **query)]

    def comment(self, paste: str, text: str = "text",
                parent: Optional[str] = None) -> str:
        return str(self.post(f"v1/pastes/{paste}/comments",
                             json={"text": text, "parent": parent})
                   .expect(201).json()["id"])

    def vote(self, comment: str, value: int) -> Any:
        return self.put(f"v1/comments/{comment}/vote",
                        json={"value": value}).expect(200).json()


def walk(client: Client, path: str, **query: Any) -> list[Any]:
    """The items of every page of a list."""
    items = []

    while True:
        page = client.get(f"{path}?{urlencode(query)}").expect(200).json()
        items += page["items"]

        if page["next"] is None:
            return items

        assert page["next"] != query.get("cursor")
        query["cursor"] = page["next"]


def expire(nginx: Nginx, paste: str) -> None:
    """Brings a paste's expiry forward to now."""
    nginx.sql("""
        UPDATE paste.items SET expires_at = now() WHERE key = %s;
        COMMIT;
        SELECT paste.revoke(ARRAY[%s])""", *[f"default/{paste}"] * 2)


def drain(nginx: Nginx) -> None:
    """Waits for nginx to have emptied the outbox."""
    wait_until(lambda: not count(nginx, "posts WHERE state = 'w'"),
               timeout=120, what="the fan-out")


def settle(nginx: Nginx) -> None:
    """Lends the background work a hand, until none is left."""
    wait_until(lambda: nginx.sql("""
        SELECT paste.fan_out();
        COMMIT;
        SELECT paste.reclaim_social();
        COMMIT;
        SELECT NOT EXISTS (SELECT 1 FROM paste.posts WHERE state = 'w')
           AND NOT EXISTS (SELECT 1 FROM paste.threads WHERE paste_at IS NULL)
           AND NOT EXISTS (SELECT 1 FROM paste.profiles WHERE gone)
    """) == [(True,)], what="the social background work")


def count(nginx: Nginx, rows: str, *parameters: Any) -> int:
    """count(nginx, "votes WHERE voter = %s", 7)"""
    [(found,)] = nginx.sql(f"SELECT count(*) FROM paste.{rows}", *parameters)
    return int(found)
