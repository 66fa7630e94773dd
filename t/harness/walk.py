"""A request for every route, and the status that each role gets."""

import itertools
import re
from functools import cached_property
from typing import Any, Optional, Union

from .client import Client, Response
from .nginx import Nginx
from .people import PASSWORD, User

Statuses = tuple[int, ...]
Body = Union[dict[str, Any], str, None]
Row = tuple[str, Optional[str], Statuses, Body]

ROLES = ("stranger", "other", "owner", "admin")
LINK = {"target": "https://example.com/"}
WHY = {"reason": "spam"}


def anyone(status: int) -> Statuses:
    return (status,) * 4


def users(status: int) -> Statuses:
    return (401, status, status, status)


def owners(status: int) -> Statuses:
    return (403, 403, status, status)


def admins(status: int) -> Statuses:
    return (401, 403, 403, status)


PRIVATE = (404, 404, 200, 404)

# The route; what its parameter, and <names> in its body, stand for in World;
# the status for each role; and the body.
API: list[Row] = [
    ("GET v1/openapi.json", None, anyone(200), None),

    ("POST v1/links", None, users(201), {**LINK, "reuse": False}),
    ("GET v1/links", None, users(200), None),
    ("GET v1/links/{id}", "link", anyone(200), None),
    ("PATCH v1/links/{id}", "link", owners(200), {"title": "new"}),
    ("DELETE v1/links/{id}", "link", owners(204), None),
    ("GET v1/links/{id}/stats", "link", owners(200), None),
    ("POST api/long-urls", None, users(201), {"longUrl": "<new>.example"}),
    ("GET api/long-url/{id}", "link", anyone(200), None),

    ("POST v1/pastes", None, users(201), {"content": "x"}),
    ("GET v1/pastes", None, users(200), None),
    ("GET v1/pastes/{id}", "paste", anyone(200), None),
    ("GET v1/pastes/{id}", "private", PRIVATE, None),
    ("DELETE v1/pastes/{id}", "paste", owners(204), None),
    ("DELETE v1/pastes/{id}", "private", (404, 404, 204, 204), None),

    ("POST v1/users", None, admins(201),
     {"name": "<new>", "password": PASSWORD}),
    ("GET v1/users/me", None, users(200), None),
    ("PATCH v1/users/me", None, users(200),
     {"current_password": PASSWORD, "password": PASSWORD}),
    ("DELETE v1/users/me", None, users(204), None),
    ("POST v1/sessions", None, anyone(201),
     {"name": "<name>", "password": PASSWORD}),
    ("DELETE v1/sessions", None, anyone(204), None),
    ("GET v1/keys", None, users(200), None),
    ("POST v1/keys", None, users(201), {"name": "spare"}),
    ("DELETE v1/keys/{number}", "key", (401, 404, 204, 404), None),

    ("POST v1/reports", None, anyone(201), {"id": "<paste>", **WHY}),
    ("GET v1/admin/reports", "report", admins(200), None),
    ("DELETE v1/admin/reports/{number}", "report", admins(204), None),
    ("GET v1/admin/takedowns", "down", admins(200), None),
    ("PUT v1/admin/takedowns/{id}", "paste", admins(200), WHY),
    ("DELETE v1/admin/takedowns/{id}", "down", admins(204), None),
    ("GET v1/admin/domains", "domain", admins(200), None),
    ("PUT v1/admin/domains/{domain}", "new", admins(200), WHY),
    ("DELETE v1/admin/domains/{domain}", "domain", admins(204), None),
    ("GET v1/admin/users", None, admins(200), None),
    ("PATCH v1/admin/users/{user}", "name", admins(200), {"admin": False}),
    ("DELETE v1/admin/users/{user}", "victim", admins(204), None),
    ("POST v1/admin/restored", None, admins(204), None),
    ("POST v1/admin/import", None, admins(200), {"columns": [], "rows": []}),
    ("GET v1/admin/export", None, admins(200), None),
    ("GET v1/admin/export/{id}", "dated", admins(200), None),

    ("GET v1/users/{name}", "name", anyone(200), None),
    ("GET v1/users/{name}/followers", "name", anyone(200), None),
    ("GET v1/users/{name}/following", "name", anyone(200), None),
    ("GET v1/users/{name}/pastes", "name", anyone(200), None),
    ("PUT v1/following/{name}", "name", (401, 204, 400, 204), None),
    ("DELETE v1/following/{name}", "name", users(204), None),
    ("GET v1/friends", None, users(200), None),
    ("PUT v1/friends/{name}", "name", (401, 204, 400, 204), None),
    ("DELETE v1/friends/{name}", "name", users(204), None),
    ("GET v1/feed", None, users(200), None),
    ("GET v1/pastes/{id}/comments", "paste", anyone(200), None),
    ("GET v1/pastes/{id}/comments", "private", PRIVATE, None),
    ("POST v1/pastes/{id}/comments", "paste", users(201), {"text": "x"}),
    ("GET v1/comments/{comment}", "comment", anyone(200), None),
    ("DELETE v1/comments/{comment}", "comment", (401, 403, 204, 204), None),
    ("PUT v1/comments/{comment}/vote", "comment", users(200), {"value": 1}),
    ("POST v1/comments/{comment}/reports", "comment", anyone(204), WHY),
    ("GET v1/admin/comments", None, admins(200), None),
    ("DELETE v1/admin/comments/{comment}/reports", "comment", admins(204),
     None),
    ("PUT v1/admin/comments/{comment}/takedown", "comment", admins(204), None),
    ("DELETE v1/admin/comments/{comment}/takedown", "comment", admins(204),
     None),
]

YOURLS = "GET yourls-api.php?action="

OTHERS: list[Row] = [
    ("GET healthz", None, anyone(200), None),
    ("GET {id}", "link", anyone(302), None),
    ("GET {id}+", "link", anyone(200), None),
    ("GET {id}", "down", anyone(410), None),
    ("GET {id}", "paste", anyone(200), None),
    ("GET {id}", "private", PRIVATE, None),
    ("POST {id}", "private", PRIVATE, None),
    ("GET raw/{id}", "paste", anyone(200), None),
    ("GET raw/{id}", "private", PRIVATE, None),
    ("POST raw/{id}", "private", PRIVATE, None),
    ("GET qr/{id}", "link", anyone(200), None),
    ("GET qr/{id}", "private", PRIVATE, None),

    ("POST ", None, users(200), "text"),
    ("PUT ", None, users(200), "text"),
    ("PUT {filename}", "new", users(200), "text"),
    ("DELETE {id}", "link", owners(204), None),
    ("DELETE raw/{id}", "paste", owners(204), None),
    ("POST documents", None, users(200), "text"),
    ("GET documents/{id}", "paste", anyone(200), None),
    ("GET documents/{id}", "private", PRIVATE, None),
    ("GET share/{id}", "paste", anyone(302), None),
    ("GET share/{id}", "private", (404, 404, 302, 404), None),
    ("POST -/sharex?shorten={new}.example", "new", users(200), None),
    ("GET sharex.sxcu", None, anyone(200), None),
    (YOURLS + "shorturl&url={new}.example", "new", (403, 200, 200, 200), None),
    ("POST yourls-api.php?action=db-stats", None, (403, 200, 200, 200), None),
    (YOURLS + "url-stats&shorturl={id}", "link", owners(200), None),

    ("GET ", None, anyone(200), None),
    ("GET -/assets/{version}/{file}", "asset", anyone(200), None),
    ("GET -/new", None, anyone(200), None),
    ("GET -/api", None, anyone(200), None),

    # Empty pages, which their scripts fill from the API.
    ("GET -/mine", None, anyone(200), None),
    ("GET -/account", None, anyone(200), None),
    ("GET -/admin", None, anyone(200), None),
    ("GET -/feed", None, anyone(200), None),
    ("GET -/profile/{name}", "name", anyone(200), None),
    ("GET -/flagged", None, anyone(200), None),
    ("GET -/stats/{id}", "link", anyone(200), None),
    ("GET -/report/{id}", "private", anyone(200), None),
    ("GET -/delete/{id}", "private", anyone(200), None),

    ("POST -/sign-in", None, anyone(303), "key=<secret>"),
    ("POST -/new?content=x", None, users(303), None),
    ("GET -/created/{id}", "private", PRIVATE, None),
    ("GET -/owns/{id}", "private", PRIVATE, None),
    ("POST -/delete/{id}", "paste", owners(200), None),
]

_numbers = itertools.count()


class World:
    """The owner's things, each made when it is first asked for."""

    def __init__(self, nginx: Nginx, owner: User) -> None:
        self.nginx = nginx
        self.owner = owner
        self.name = owner.name
        self.secret = owner.key
        self.new = f"new{next(_numbers)}"

    @cached_property
    def link(self) -> Any:
        return self.owner.shorten(**LINK, reuse=False)["id"]

    @cached_property
    def paste(self) -> Any:
        return self.owner.paste("x", visibility="public")["id"]

    @cached_property
    def private(self) -> Any:
        return self.owner.paste("x", visibility="private")["id"]

    @cached_property
    def dated(self) -> Any:
        paste = self.owner.get(f"v1/pastes/{self.private}").json()
        return f"{paste['id']}?created_at={paste['created_at']}"

    @cached_property
    def key(self) -> Any:
        return self.owner.post("v1/keys").json()["id"]

    @cached_property
    def victim(self) -> Any:
        return User(self.nginx).name

    @cached_property
    def report(self) -> Any:
        self.nginx.post("v1/reports", json={"id": self.link, **WHY})
        page = self.nginx.admin.get("v1/admin/reports").json()
        return page["items"][0]["id"]

    @cached_property
    def down(self) -> Any:
        path = f"v1/admin/takedowns/{self.link}"
        return self.nginx.admin.put(path).json()["id"]

    @cached_property
    def domain(self) -> Any:
        path = f"v1/admin/domains/{self.new}.example"
        return self.nginx.admin.put(path).json()["domain"]

    @cached_property
    def comment(self) -> Any:
        return self.owner.post(f"v1/pastes/{self.paste}/comments",
                               json={"text": "x"}).json()["id"]

    @cached_property
    def asset(self) -> Any:
        page = self.nginx.get("", headers={"Accept": "text/html"}).text
        return re.findall(r'-/assets/(.*?)"', page)[0]

    def fill(self, value: str) -> str:
        return re.sub("<(.*?)>", lambda m: str(getattr(self, m[1])), value)


def cast(nginx: Nginx) -> dict[str, Any]:
    """A client for each role."""
    return dict(zip(ROLES, (nginx, User(nginx), User(nginx),
                            User(nginx, admin=True))))


def ask(client: Client, world: World, route: str, subject: Optional[str],
        body: Body) -> Response:
    method, path = route.split(" ")

    if subject:
        path = re.sub("{.*}", str(getattr(world, subject)), path)

    if not isinstance(body, dict):
        return client.request(method, path, world.fill(body or ""), headers={
            "Content-Type": "application/x-www-form-urlencoded"})

    return client.request(method, path, json={
        name: world.fill(value) if isinstance(value, str) else value
        for name, value in body.items()})
