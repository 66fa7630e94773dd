"""Counting visits, and GET /v1/links/ID/stats."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import pytest

from harness import wait_until
from harness.people import AGENTS, fill, listed, store_visits

HOME = "https://example.com/"
NOTHING = {"visits": 0, "bots": 0, "by_day": {}, "by_device": {},
           "by_referrer": {}, "by_country": {}}


@pytest.fixture(scope="module")
def nginx(module_servers):
    return module_servers.nginx(
        workers=2, location="paste_country $http_x_country;",
        server="location /quiet/ { paste main; paste_visits off; }")


@pytest.fixture(scope="module", autouse=True)
def visited_elsewhere(module_servers, nginx):
    """Comes first, so that its ten seconds pass while other tests run."""
    link = new_link(nginx)
    visit(module_servers.beside(nginx, workers=1), link)
    return link


def new_link(nginx, **options):
    return nginx.admin.shorten(HOME, reuse=False, **options)["id"]


def visit(nginx, link, device="desktop", referrer="", country=""):
    nginx.get(link, headers={"User-Agent": AGENTS[device], "Referer": referrer,
                             "X-Country": country}).expect(302)


def stats(nginx, link):
    return nginx.admin.get(f"v1/links/{link}/stats").expect(200).json()


def today():
    return datetime.now(timezone.utc).date().isoformat()


def test_visits_are_counted_by_each_facet_and_bots_apart(nginx):
    link, first_day = new_link(nginx), today()

    visit(nginx, link, "ios", "https://News.example/a?secret", "de")
    visit(nginx, link, "ios", "http://me@news.example.:8080/", "DE")
    visit(nginx, link, "android", "android-app://com.example.mail/", "FR")
    visit(nginx, link, "desktop", "no URL", "ZZZ")
    visit(nginx, link, "other")
    visit(nginx, link, "bot", "https://crawled.example/", "US")
    store_visits(nginx)

    counts = stats(nginx, link)
    days = counts.pop("by_day")

    assert days.keys() <= {first_day, today()} and sum(days.values()) == 5
    assert counts == {
        "visits": 5, "bots": 1, "by_country": {"DE": 2, "FR": 1},
        "by_device": {"ios": 2, "android": 1, "desktop": 1, "other": 1},
        "by_referrer": {"news.example": 2, "com.example.mail": 1}}
    assert listed(nginx.admin, f"v1/links?q={link}", "visits") == [5]

    stored = str(nginx.sql("SELECT v::text FROM paste.visits v"))
    assert "127.0.0.1" not in stored and "secret" not in stored


def test_days_are_kept_apart_and_in_order(nginx):
    link = new_link(nginx)
    visit(nginx, link)
    store_visits(nginx)
    nginx.sql("UPDATE paste.visits SET day = date '2024-02-29' - '1970-01-01'"
              " WHERE key = %s", f"default/{link}")

    visit(nginx, link)
    visit(nginx, link, "ios")
    store_visits(nginx)

    counts = stats(nginx, link)
    assert list(counts["by_day"].items())[0] == ("2024-02-29", 1)
    assert counts["visits"] == sum(counts["by_day"].values()) == 3


def test_a_long_history_adds_up_in_lists_as_in_statistics(nginx):
    link = "history1"
    fill(nginx, "admin", 1, "history")
    nginx.sql("""
        INSERT INTO paste.visits (key, born, facet, day, value, count)
        SELECT key, extract(epoch FROM created_at) * 1000, 'd',
               current_date - '1970-01-01' - ago, device, 2
        FROM paste.items, generate_series(2, 101) ago,
             unnest('{ios,bot}'::text[]) device
        WHERE key = 'default/history1'""")

    for total, device in ((201, "desktop"), (202, "android")):
        visit(nginx, link, device)
        store_visits(nginx)

        assert stats(nginx, link)["visits"] == total
        assert listed(nginx.admin, "v1/links?q=history1", "visits") == [total]


def test_only_a_redirect_is_a_visit(nginx):
    link, locked = new_link(nginx), new_link(nginx, password="right")

    nginx.head(link).expect(302)
    nginx.get(f"/quiet/{link}").expect(302)

    for form in ("{}+", "qr/{}", "v1/links/{}", "api/long-url/{}"):
        nginx.get(form.format(link)).expect(200)

    nginx.get(locked).expect(401)
    nginx.post(locked, form={"password": "wrong"}).expect(403)
    nginx.post(locked, form={"password": "right"}).expect(303)
    store_visits(nginx)

    assert stats(nginx, link) == NOTHING
    assert stats(nginx, locked)["visits"] == 1


@pytest.mark.parametrize("referrer, host", [
    (b"https://odd.example/" + b"\xff\xc3" * 1490, "odd.example"),
    (b"https://" + b"\xff" * 2992, None), (b"https://" + b"a" * 2992, None),
    (b"https://'\");--\\/", None)], ids=["path", "host", "long", "quotes"])
def test_a_bad_referrer_is_a_visit_and_harms_no_other(nginx, referrer, host):
    link, neighbour = new_link(nginx), new_link(nginx)

    for _ in range(3):
        visit(nginx, neighbour, referrer="https://good.example/")
        visit(nginx, link, referrer=referrer, country=b"\xff\xfe")

    store_visits(nginx)

    assert stats(nginx, link).items() >= {
        "visits": 3, "by_country": {},
        "by_referrer": {host: 3} if host else {}}.items()
    assert stats(nginx, neighbour)["by_referrer"] == {"good.example": 3}


def test_made_up_referrers_take_a_bounded_number_of_rows(nginx):
    link = new_link(nginx)

    for wave in range(2):
        for n in range(300):
            visit(nginx, link, referrer=f"https://{wave}-{n}.example/")

        for _ in range(20):
            visit(nginx, link, referrer="https://real.example/")

        store_visits(nginx)

    referrers = stats(nginx, link)["by_referrer"]

    # Two workers may fill the last places at the same moment.
    assert len(referrers) <= 2 * 200 + 1
    assert not any(host.startswith("1-") for host in referrers)
    assert sum(referrers.values()) == 640 and referrers["(other)"] >= 300


def test_no_visit_is_lost_or_doubled_by_reloads(nginx):
    links, reloading = [new_link(nginx) for _ in range(3)], True

    def visit_meanwhile(link):
        answered = unknown = 0

        while reloading:
            try:
                visit(nginx, link)
                answered += 1
            except ConnectionError:  # nginx closes idle connections
                unknown += 1

        return range(answered, answered + unknown + 1)

    with ThreadPoolExecutor(3) as pool:
        expected = pool.map(visit_meanwhile, links)

        try:
            for _ in range(3):
                store_visits(nginx)
        finally:
            reloading = False

    store_visits(nginx)

    for link, possible in zip(links, expected):
        assert 0 < stats(nginx, link)["visits"] in possible


def test_each_nginx_adds_its_counts_when_it_quits(servers, nginx):
    link, other = new_link(nginx), servers.beside(nginx)

    for server in (nginx, other, other):
        visit(server, link)

    other.quit()
    store_visits(nginx)

    assert stats(nginx, link)["visits"] == 3


def test_an_edit_keeps_the_counts_and_a_slugs_next_link_has_none(nginx):
    link = new_link(nginx, slug="twice")
    visit(nginx, link)
    nginx.admin.patch("v1/links/twice", json={"title": "t"}).expect(200)
    store_visits(nginx)
    assert stats(nginx, link)["visits"] == 1

    visit(nginx, link, referrer="https://late.example/")
    nginx.admin.delete("v1/links/twice").expect(204)
    new_link(nginx, slug="twice")
    store_visits(nginx)

    assert stats(nginx, link) == NOTHING


def test_a_delete_token_shows_the_statistics_of_its_link_only(nginx):
    link, paste = nginx.shorten(HOME, reuse=False), nginx.admin.paste("x")
    holder = nginx.client(headers={"X-Delete-Token": link["delete_token"]})

    assert holder.get(f"v1/links/{link['id']}/stats").json() == NOTHING
    holder.get(f"v1/links/{new_link(nginx)}/stats").expect(403)
    nginx.admin.get(f"v1/links/{paste['id']}/stats").expect(404)


def test_counts_are_stored_without_a_reload(nginx, visited_elsewhere):
    wait_until(lambda: stats(nginx, visited_elsewhere)["visits"] == 1)
