"""Who may call what: each route, tried in each of four roles.

The OpenAPI document names every row of the route tables, so a new route fails
here until harness/walk.py lists it.  The API's answers are also held against
that document.
"""

import re

import pytest

from harness.openapi import Document
from harness.people import Browser
from harness.walk import API, OTHERS, PRIVATE, ROLES, World, ask, cast


@pytest.fixture(scope="module")
def server(module_servers):
    return module_servers.nginx(
        mount="/s/", location="paste_create users; paste_social on;")


@pytest.fixture(scope="module")
def regulars(server):
    return cast(server)


@pytest.fixture(scope="module")
def document(server):
    return Document(server)


def cases(table):
    return pytest.mark.parametrize(
        "route, subject, statuses, body", table,
        ids=[f"{route} {subject or ''}" for route, subject, _, _ in table])


def test_every_route_is_listed(document):
    assert {route for route, *_ in API} == set(document.operations)
    assert {re.split("[?+]", route)[0] for route, *_ in OTHERS} \
        == document.other_routes


@cases(API + OTHERS)
def test_each_role_gets_what_it_may(server, regulars, document, route, subject,
                                    statuses, body):
    people = cast(server) if route == "DELETE v1/users/me" else regulars
    answers = [ask(people[role], World(server, people["owner"]), route,
                   subject, body) for role in ROLES]

    assert tuple(answer.status for answer in answers) == statuses, answers

    if route in document.operations:
        for answer in answers:
            document.check_answer(route, answer)

        if body:
            document.check_request(route, body)


@pytest.fixture(scope="module")
def admins_browser(server, regulars):
    return Browser(server).sign_in(regulars["admin"].name)


@cases([row for row in API + OTHERS
        if not row[0].startswith("GET") and row[2] != PRIVATE])
def test_no_other_site_writes_with_a_cookie(server, regulars, admins_browser,
                                            route, subject, statuses, body):
    forger = admins_browser.client(headers={"Origin": "https://evil.example"})
    world = World(server, regulars["owner"])
    answer = ask(forger, world, route, subject, body)

    assert ("needs an account" if "yourls" in route else "another site") \
        in answer.expect(403).text
