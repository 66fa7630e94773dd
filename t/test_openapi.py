"""GET /v1/openapi.json.  test_access.py holds each route's answers to it."""

import re

import pytest
from jsonschema import Draft202012Validator, ValidationError

from harness.openapi import Document


@pytest.fixture(scope="module")
def server(module_servers):
    return module_servers.nginx(
        mount="/s/", location="paste_social on; paste_create users;",
        server="location /plain/ { paste main; }")


@pytest.fixture(scope="module")
def document(server):
    return Document(server)


def nodes(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())

    for child in value if isinstance(value, list) else []:
        yield from nodes(child)


def test_the_document_is_well_formed(server, document):
    assert document.json["servers"] == [{"url": server.url[:-1]}]

    for node in nodes(document.json):
        document.resolve(node)

        if "schema" in node:
            Draft202012Validator.check_schema(document.closed(node["schema"]))

    for route, operation in document.operations.items():
        assert operation["summary"]
        assert re.findall("{(.*?)}", route) == [
            p["name"] for p in operation["parameters"] if p["in"] == "path"]


def test_it_describes_the_location_that_is_asked(server, document):
    plain = server.get("/plain/v1/openapi.json").json()["paths"]

    assert "GET v1/feed" in document.operations and "/v1/feed" not in plain
    assert {} in plain["/v1/links"]["post"]["security"]
    assert "security" not in document.operations["POST v1/links"]


@pytest.mark.parametrize("route, body", [
    ("POST v1/links", {}),
    ("POST v1/links", {"target": "a.example", "max_visits": 0}),
    ("POST v1/links", {"target": "a.example", "pasword": "x"}),
    ("POST v1/pastes", {"content": "x", "visibility": "secret"}),
    ("POST v1/pastes", {"content": "x", "filename": "x" * 256})])
def test_it_refuses_what_the_server_refuses(server, document, route, body):
    answer = server.admin.post(route.split()[1], json=body).expect(400)
    document.check_answer(route, answer)

    with pytest.raises(ValidationError):
        document.check_request(route, body)


def test_it_describes_arrays_and_reuse(server, document):
    link = {"target": "https://example.com/"}

    for body in (link, link, [{**link, "title": "new"}],
                 [link, {**link, "slug": "v1"}]):
        document.check_request("POST v1/links", body)
        document.check_answer("POST v1/links",
                              server.admin.post("v1/links", json=body))

    for status in (201, 200):
        document.check_answer("POST api/long-urls", server.admin.post(
            "api/long-urls", json={"longUrl": "long.example"}).expect(status))


def test_it_describes_every_option(server, document):
    options = {
        "title": "t", "tags": ["a"], "expires_in": "never", "redirect": 301,
        "starts_at": "2020-01-01T00:00:00Z", "max_visits": 9,
        "rules": [{"country": "DE", "weight": 5, "target": "a.example"}]}
    link = server.admin.shorten("https://example.com/", **options)
    paste = server.admin.paste(b"\xff", filename="a", language="c")

    document.check_request("PATCH v1/links/{id}", options)
    document.check_request("PATCH v1/links/{id}", {"title": None})

    for kind, item in (("links", link), ("pastes", paste)):
        document.check_answer(f"GET v1/{kind}", server.admin.get(f"v1/{kind}"))
        document.check_answer(f"GET v1/{kind}/{{id}}",
                              server.admin.get(f"v1/{kind}/{item['id']}"))
