"""PATCH /v1/links/ID."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from harness.people import User, from_now

OLD, NEW = "https://example.com/old", "https://example.com/new"


@pytest.fixture
def user(nginx):
    return User(nginx)


def edit(client, link, status=200, **changes):
    return client.patch(f"v1/links/{link['id']}", json=changes
                        ).expect(status).json()


def location(client, link, **options):
    return client.get(link["id"], **options).headers["Location"]


def test_the_old_target_is_gone_from_every_tier(servers):
    here = servers.nginx(workers=2)
    there = servers.beside(here)
    link = here.admin.shorten(OLD)

    assert {location(nginx, link) for nginx in (here, there) * 3} == {OLD}
    assert edit(here.admin, link, target=NEW)["target"] == NEW

    assert {location(here, link) for _ in range(6)} == {NEW}
    wait_until(lambda: location(there, link) == NEW)


def test_what_is_not_named_stays_and_null_clears(user):
    options = {"title": "t", "tags": ["a"], "redirect": 307, "max_visits": 5,
               "starts_at": "2020-01-01T00:00:00Z",
               "expires_at": "2931-01-01T00:00:00Z",
               "rules": [{"device": "ios", "target": NEW}]}
    link = user.shorten(OLD)

    changed = edit(user, link, password="x", forward_path=True, **options)
    assert changed.items() >= {**options, "has_password": True}.items()
    assert edit(user, link) == changed
    assert edit(user, link, target=NEW) == {**changed, "target": NEW}

    assert edit(user, link, password=None, forward_path=False,
                **dict.fromkeys(options)) \
        == {**changed, **dict.fromkeys(options), "target": NEW, "tags": [],
            "rules": [], "has_password": False, "forward_path": False}


def test_new_guards_hold_at_once(nginx, user):
    link = user.shorten(OLD)
    nginx.get(link["id"]).expect(302)

    edit(user, link, password="open sesame")
    nginx.get(link["id"]).expect(401)
    assert location(nginx, link, headers={"X-Password": "open sesame"}) == OLD

    edit(user, link, password=None, starts_at=from_now(days=1))
    nginx.get(link["id"]).expect(404)

    edit(user, link, starts_at=None, max_visits=1)
    assert [nginx.get(link["id"]).status for _ in range(2)] == [302, 404]

    assert edit(user, link, 400, max_visits=1)["field"] == "max_visits"
    edit(user, link, max_visits=2)
    assert [nginx.get(link["id"]).status for _ in range(2)] == [302, 404]


def test_a_used_up_link_can_be_edited(nginx, user):
    id = user.shorten("https://example.com/used", max_visits=1)["id"]
    nginx.get(id).expect(302)

    user.patch(f"v1/links/{id}", json={"title": "Done"}).expect(200)
    user.patch(f"v1/links/{id}", json={"max_visits": 1}).expect(400)
    nginx.get(id).expect(404)


def test_an_edited_link_is_not_reused(user):
    link = user.shorten(OLD)
    edit(user, link, target=NEW)

    assert location(user, user.shorten(OLD)) == OLD
    assert location(user, link) == NEW


def test_edits_of_different_fields_at_once_all_hold(user):
    link = user.shorten(OLD)
    changes = {"title": "t", "tags": ["a"], "redirect": 307, "max_visits": 5,
               "forward_path": True, "target": NEW}

    with ThreadPoolExecutor(len(changes)) as pool:
        list(pool.map(lambda name: edit(user, link, **{name: changes[name]}),
                      changes))

    assert edit(user, link).items() >= changes.items()


def test_a_delete_token_edits_and_a_shared_link_is_the_admins(nginx, user):
    own, shared = nginx.shorten(OLD, reuse=False), nginx.shorten(OLD + "/all")
    holder = nginx.client(headers={"X-Delete-Token": own["delete_token"]})

    edit(holder, own, target=NEW)
    edit(holder, shared, 403, target=NEW)
    edit(user, shared, 403, target=NEW)
    edit(nginx.admin, shared, target=NEW)


def test_pastes_and_deleted_links_cannot_be_edited(user):
    link, paste = user.shorten(OLD), user.paste("x")
    user.delete(f"v1/links/{link['id']}").expect(204)

    edit(user, link, 404, target=NEW)
    edit(user, paste, 404, target=NEW)
    user.patch(f"v1/pastes/{paste['id']}", json={"title": "x"}).expect(405)


@pytest.mark.parametrize("field, value", [
    ("target", "javascript:alert(1)"), ("slug", "new"), ("title", "a\0"),
    ("expires_at", "2001-01-01T00:00:00Z"), ("redirect", 200), ("owner", 1),
    ("starts_at", "2999-01-01T00:00:00Z"), ("rules", [{}]), ("password", "")])
def test_a_bad_change_names_its_field_and_changes_nothing(user, field, value):
    link = user.shorten(OLD)
    before = edit(user, link)

    error = edit(user, link, 400, tags=["x"], **{field: value})

    assert error["field"] == field
    assert edit(user, link) == before


def test_an_edit_keeps_to_the_longest_expiry(servers):
    admin = servers.nginx(location="paste_expiry max=1d;").admin
    link = admin.shorten(OLD)

    for change in ({"expires_in": "2d"}, {"expires_in": "never"},
                   {"expires_at": None}):
        edit(admin, link, 400, **change)

    sooner = edit(admin, link, expires_in="1h")
    assert sooner["expires_at"] < link["expires_at"]
