"""Ids, the reuse of links, and slugs."""

import re
import secrets

import pytest

from harness.probes import at_once, seconds


@pytest.fixture
def target():
    return "https://example.com/" + secrets.token_hex(8)


@pytest.fixture
def slug():
    return "slug-" + secrets.token_hex(8)


def account(nginx):
    user = {"name": "u" + secrets.token_hex(6), "password": "long enough 123"}
    answer = nginx.admin.post("v1/users", json=user).expect(201)

    return nginx.client(answer.json()["key"])


@pytest.fixture(scope="module")
def ann(nginx):
    return account(nginx)


@pytest.fixture(scope="module")
def bob(nginx):
    return account(nginx)


def post(client, target, **fields):
    return client.post("v1/links", json={"target": target, **fields})


def location(client, path):
    return client.get(path).expect(302).headers["Location"]


def backdate(nginx, id, interval):
    nginx.sql("UPDATE paste.items SET expires_at ="
              " timezone('UTC', timezone('UTC', expires_at) - %s::interval)"
              " WHERE key = %s", interval, f"default/{id}")


def test_ids_are_base62_of_the_default_length(nginx, target):
    assert re.fullmatch("[0-9A-Za-z]{8}", nginx.shorten(target)["id"])
    assert re.fullmatch("[0-9A-Za-z]{10}", nginx.paste("text")["id"])


def test_a_links_id_depends_on_the_databases_secret(nginx, servers, target):
    same, other = servers.beside(nginx), servers.nginx(redis=None)
    id = nginx.shorten(target)["id"]

    assert post(same, target).expect(200).json()["id"] == id
    assert other.shorten(target)["id"] != id


def test_the_same_text_makes_another_paste(nginx):
    assert nginx.paste("same")["id"] != nginx.paste("same")["id"]


def test_the_same_request_finds_its_link_and_renews_it(nginx, target):
    first = post(nginx, target).expect(201).json()
    backdate(nginx, first["id"], "1 year")
    again = post(nginx, target).expect(200).json()

    assert again["id"] == first["id"]
    assert seconds(again["expires_at"]) >= seconds(first["expires_at"])
    assert nginx.get(f"v1/links/{first['id']}").json()["expires_at"] \
        == again["expires_at"]


@pytest.mark.parametrize("option", [
    {"title": "t"}, {"tags": ["a"]}, {"redirect": 301},
    {"forward_query": True}, {"forward_path": True},
    {"starts_at": "2020-01-01T00:00:00Z"},
    {"rules": [{"language": "de", "target": "https://example.com/de"}]}],
    ids=lambda option: next(iter(option)))
def test_an_option_makes_it_another_request(nginx, target, option):
    plain = nginx.shorten(target)
    other = post(nginx, target, **option).expect(201).json()

    assert other["id"] != plain["id"]
    assert post(nginx, target, **option).expect(200).json()["id"] \
        == other["id"]


@pytest.mark.parametrize("option", [
    {"reuse": False}, {"password": "secret"}, {"max_visits": 5},
    {"expires_in": "1d"}, {"expires_at": "2200-01-01T00:00:00Z"}],
    ids=lambda option: next(iter(option)))
def test_some_options_always_make_a_new_link(nginx, target, option):
    links = [post(nginx, target, **option).expect(201).json() for _ in "ab"]

    assert len({link["id"] for link in [*links, nginx.shorten(target)]}) == 3
    assert all(link["delete_token"] for link in links)


def test_each_owner_has_a_link_of_their_own(nginx, ann, bob, target):
    links = [post(client, target).expect(201).json()
             for client in (nginx, ann, bob)]
    again = post(ann, target).expect(200).json()

    assert len({link["id"] for link in links}) == 3
    assert again["id"] == links[1]["id"]
    assert "delete_token" in links[1] and "delete_token" not in again


def test_only_an_admin_changes_a_link_that_strangers_share(nginx, ann, target):
    link = nginx.shorten(target)

    assert "delete_token" not in link

    for client in (nginx, ann):
        client.delete(f"v1/links/{link['id']}").expect(403)

    nginx.admin.delete(f"v1/links/{link['id']}").expect(204)


def test_a_deleted_links_id_is_never_handed_out_again(ann, target):
    ids = set()

    for _ in range(40):
        id = post(ann, target).expect(201).json()["id"]
        assert id not in ids
        ids.add(id)
        ann.delete(f"v1/links/{id}").expect(204)

    for id in ids:
        ann.get(id).expect(404)


def test_the_successor_of_a_deleted_link_is_reused(ann, target):
    ann.delete(f"v1/links/{ann.shorten(target)['id']}").expect(204)
    id = post(ann, target).expect(201).json()["id"]

    assert post(ann, target).expect(200).json()["id"] == id


def test_an_edited_link_is_not_reused(ann, target):
    id = ann.shorten(target)["id"]
    ann.patch(f"v1/links/{id}", json={"target": target + "/new"}).expect(200)

    assert post(ann, target).expect(201).json()["id"] != id
    assert location(ann, id) == target + "/new"


def test_an_expired_link_is_not_reused(nginx, target):
    backdate(nginx, nginx.shorten(target)["id"], "6 years")

    assert location(nginx, post(nginx, target).expect(201).json()["id"]) \
        == target


def test_a_request_that_was_taken_down_is_refused(nginx, target):
    id = nginx.shorten(target)["id"]
    nginx.admin.put(f"v1/admin/takedowns/{id}", json={}).expect(200)

    assert post(nginx, target).expect(403).json()["field"] == "target"
    nginx.get(id).expect(410)


def test_ten_at_once_through_two_servers_have_one_winner(nginx, servers,
                                                         target, slug):
    nodes = [nginx, servers.beside(nginx, workers=2)]

    for turn in range(5):
        answers = at_once(10, lambda n: post(nodes[n % 2], f"{target}/{turn}"))

        assert sorted(a.status for a in answers) == [200] * 9 + [201]
        assert len({a.json()["id"] for a in answers}) == 1

        statuses = at_once(10, lambda n: post(
            nodes[n % 2], f"{target}/{n}", slug=f"{slug}{turn}").status)

        assert sorted(statuses) == [201] + [409] * 9
        assert location(nginx, f"{slug}{turn}") \
            == f"{target}/{statuses.index(201)}"


def test_a_crowded_id_space_fails_nothing(servers):
    nginx = servers.nginx(location="paste_id_length links=1 pastes=1;",
                          redis=None, workers=2)
    targets = [f"https://example.com/{n}" for n in range(400)]

    def shorten(part):
        return [nginx.shorten(target)["id"] for target in part]

    ids = sum(at_once(4, lambda n: shorten(targets[n * 50:][:50])), [])
    ids += [link["id"] for link in nginx.post(
        "v1/links", json=[{"target": t} for t in targets[200:]]).json()]
    pastes = [nginx.paste(f"paste {n}")["id"] for n in range(20)]

    assert len({*ids, *pastes}) == 420
    assert {1, 2} <= {len(id) for id in ids} <= {1, 2, 3, 4}
    assert [location(nginx, id) for id in ids] == targets
    assert [nginx.get(f"raw/{id}").text for id in pastes] \
        == [f"paste {n}" for n in range(20)]
    assert shorten(targets[::10]) == ids[::10]


def test_a_slug_is_taken_for_links_and_pastes_alike(nginx, target, slug):
    nginx.paste("text", slug=slug)

    assert post(nginx, target, slug=slug).expect(409).json()["field"] == "slug"
    assert nginx.get(f"raw/{slug}").text == "text"


def test_a_slug_cannot_be_a_generated_id(nginx, target):
    id = nginx.admin.shorten(target)["id"]
    post(nginx.admin, target, slug=id).expect(409)
    nginx.admin.delete(f"v1/links/{id}").expect(204)
    post(nginx.admin, target, slug=id).expect(409)


def test_nobody_takes_over_a_burnt_or_deleted_pastes_id(nginx, bob):
    burnt = nginx.paste("original", burn=True)["id"]
    deleted = nginx.paste("original")["id"]
    nginx.post(f"raw/{burnt}").expect(200)
    nginx.admin.delete(f"v1/pastes/{deleted}").expect(204)

    for id in burnt, deleted:
        bob.post("v1/pastes", json={"content": "x", "slug": id}).expect(409)
        nginx.post(f"raw/{id}").expect(404)
        assert nginx.sql("SELECT expires_at <= now() + '30 days'"
                         " FROM paste.items WHERE key = %s",
                         f"default/{id}") == [(True,)]


def test_a_freed_slug_is_its_owners_and_the_admins_at_once(nginx, ann, bob,
                                                           target, slug):
    ann.shorten(target, slug=slug)

    for number, client in enumerate((ann, nginx.admin)):
        location(nginx, slug)
        ann.delete(f"v1/links/{slug}").expect(204)

        for stranger in (bob, nginx):
            post(stranger, target, slug=slug).expect(409)

        post(client, f"{target}/{number}", slug=slug).expect(201)
        assert location(nginx, slug) == f"{target}/{number}"


@pytest.mark.parametrize("end", ["deleted", "expired"])
def test_a_freed_slug_is_anyones_after_30_days(nginx, ann, bob, target, slug,
                                               end):
    ann.shorten(target, slug=slug, expires_in="1d")

    if end == "deleted":
        ann.delete(f"v1/links/{slug}").expect(204)
    else:
        backdate(nginx, slug, "1 day")

    backdate(nginx, slug, "29 days 23 hours")
    post(bob, target, slug=slug).expect(409)

    backdate(nginx, slug, "2 hours")
    post(bob, target + "/bob", slug=slug).expect(201)
    assert location(nginx, slug) == target + "/bob"


def test_a_slug_that_never_existed_tries_its_lower_case(nginx, ann, target,
                                                        slug):
    ann.shorten(target, slug=slug)
    assert location(nginx, slug.upper()) == target

    ann.shorten(target + "/upper", slug=slug.upper())
    assert location(nginx, slug.upper()) == target + "/upper"

    ann.delete(f"v1/links/{slug.upper()}").expect(204)
    nginx.get(slug.upper()).expect(404)
    assert location(nginx, slug) == target


def test_a_generated_id_has_no_other_case(nginx, target):
    links = nginx.post("v1/links", json=[
        {"target": f"{target}/{n}"} for n in range(1000)]).json()
    id = next(link["id"] for link in links if link["id"].islower())

    nginx.get(id.upper()).expect(404)
    nginx.admin.get(f"v1/links/{id.upper()}").expect(404)
