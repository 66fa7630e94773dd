"""The feed, profiles and comments in a browser, below a prefix."""

import pytest

from harness import ADMIN_KEY, crowd
from harness.browser import PHONE
from harness.social import Member, walk

MARKUP = '"><img src=x onerror=alert(1)> & <b>bold</b>'


@pytest.fixture(scope="module")
def site(module_servers):
    return module_servers.nginx(mount="/my/bin/", location="paste_social on;")


@pytest.fixture
def ann(site, browser):
    """The one who is signed in."""
    member = Member(site)
    browser.sign_in(site, key=member.key)
    return member


@pytest.fixture
def bob(site):
    return Member(site)


def expect(browser, selector, wanted):
    browser.until(lambda: browser.texts(selector) == wanted,
                  f"{selector} to be {wanted}")


def press(browser, label):
    browser.find(f"[aria-label='{label}']").click()


def test_finding_and_following_someone_fills_the_feed(site, browser, ann, bob):
    paste = bob.publish(title=MARKUP)
    bob.comment(paste, "first")

    browser.open(site.url + "-/feed")
    browser.find("#list", "Nothing here yet")
    browser.fill(name=bob.name)
    browser.click("Find")
    browser.click("Follow", "#ties")
    browser.find("#about", "1 follower")
    browser.click("Followers")
    expect(browser, "#list .name", [ann.name])

    browser.click("Feed", "header")
    expect(browser, "#list .name", [MARKUP])
    browser.click("1 comment")
    expect(browser, ".said", ["first"])
    assert browser.url == f"{site.url}{paste}#comments"

    browser.click(bob.name, "#poster")
    browser.click("Unfollow")
    browser.find("#about", "0 followers")
    assert ann.feed() == []


def test_a_long_feed_comes_a_page_at_a_time(site, browser, ann, bob):
    ann.follow(bob)
    pastes = [bob.publish() for _ in range(52)][::-1]

    browser.open(site.url + "-/feed")
    expect(browser, "#list .name", pastes[:50])
    browser.click("Show more", "#list >")
    expect(browser, "#list .name", pastes)
    browser.gone("#list > button")


def test_close_friends_are_kept_from_profiles(site, browser, ann, bob):
    paste = ann.publish("friends")

    browser.open(f"{site.url}-/profile/{bob.name}#friends")
    assert "Friends" not in browser.texts(".tabs button")
    browser.click("Add as close friend")
    browser.find("#ties", "Remove close friend")
    bob.get(f"raw/{paste}").expect(200)

    browser.open(site.url + "-/feed")
    browser.click("Your profile")
    browser.find("#list .badge", "Friends")
    browser.click("Friends", ".tabs")
    browser.click(bob.name, "#list")
    browser.click("Remove close friend")
    browser.find("#ties", "Add as close friend")
    bob.get(f"raw/{paste}").expect(404)


def test_a_stranger_reads_and_is_asked_to_sign_in(site, browser, bob):
    paste = bob.publish()
    bob.comment(paste, "hello")

    browser.open(f"{site.url}-/profile/{bob.name}")
    browser.find("#ties", "Sign in to follow")
    browser.click(paste, "#list")
    browser.find("#compose", "Sign in to comment")
    expect(browser, ".comment button:enabled", ["Report"])

    browser.open(site.url + "-/feed")
    browser.find("[type=password]")


def test_an_unknown_name_stays_text(site, browser):
    browser.allow(404)
    browser.open(site.url + "-/profile/%22%3E%3Cb%3Ex")

    browser.find("main", "o such account")
    assert browser.texts("h1") == ['"><b>x']


def test_commenting_replying_voting_and_deleting(site, browser, ann, bob):
    paste = bob.publish(slug="나무")
    browser.open(site.url + paste)
    browser.find("#total", "No comments yet")

    browser.fill("#compose", text=MARKUP)
    browser.click("Comment", "#compose")
    browser.click("Reply", ".comment")
    browser.fill(".comment", text="two\n  lines")
    browser.click("Reply", ".comment form")
    expect(browser, ".replies .said", ["two\n  lines"])
    expect(browser, ".said", [MARKUP, "two\n  lines"])
    browser.find("#total", "2 comments")

    for label, score in (("up", "1"), ("down", "-1"), ("down", "0")):
        press(browser, f"Vote {label}")
        expect(browser, ".score", [score, "0"])

    press(browser, "Hide replies")
    browser.gone(".replies .said")
    press(browser, "Show replies")
    browser.find(".replies .said")

    browser.click("Delete", ".comment")
    browser.click("Delete", "dialog")
    expect(browser, ".absent", ["Deleted"])
    assert [c["text"] for c in walk(site, f"v1/pastes/{paste}/comments")] \
        == [None, "two\n  lines"]


def test_a_refused_comment_is_kept_with_the_cause(site, browser, ann, bob):
    browser.allow(400)
    browser.open(site.url + bob.publish())
    browser.fill("#compose", text="  ")
    browser.click("Comment", "#compose")

    browser.find("#compose [role=alert]", "blank")
    assert browser.value("#compose textarea") == "  "


def test_a_long_thread_is_paged_in_each_order(site, browser, bob):
    paste = bob.publish()
    crowd.add_accounts(site, 10)
    crowd.add_thread(site, paste, 70, authors=10)
    browser.open(site.url + paste)

    for label, sort in (("Top", "top"), ("Controversial", "controversial"),
                        ("Oldest", "old")):
        scores = [str(comment["score"]) for comment in
                  walk(site, f"v1/pastes/{paste}/comments", sort=sort)]

        browser.click(label, "#comments .tabs")
        expect(browser, ".score", scores[:50])
        browser.click("Show more", "#thread >")
        expect(browser, ".score", scores)


def test_the_deepest_thread_fits_a_phone(site, browser, ann, bob):
    paste, parent = bob.publish(), None

    for _ in range(50):
        parent = bob.comment(paste, "x" * 200, parent)

    browser.set_look(PHONE, "dark")
    browser.open(site.url + paste)
    expect(browser, ".said", ["x" * 200] * 50)

    assert browser.run("""const page = document.documentElement;
                          return page.scrollWidth <= page.clientWidth""")


def test_one_password_opens_a_paste_and_its_comments(site, browser, ann, bob):
    browser.allow(401)
    browser.open(site.url + bob.publish(password="sésame"))
    browser.fill(password="sésame\n")
    browser.fill("#compose", text="inside")
    browser.click("Comment", "#compose")

    expect(browser, ".said", ["inside"])


def test_a_report_leads_to_a_takedown_and_back(site, browser, bob):
    paste = bob.publish()
    comment = bob.comment(paste, MARKUP)

    browser.open(site.url + paste)
    browser.click("Report", ".comment")
    browser.fill("dialog", reason="<i>rude</i>")
    browser.click("Report", "dialog")
    browser.find("#toast", "Reported")

    browser.sign_in(site, key=ADMIN_KEY)
    browser.open(site.url + "-/flagged")
    expect(browser, ".said, .quote", [MARKUP, "<i>rude</i>"])
    browser.click("Take down", "#list")
    browser.gone(".said")

    browser.open(site.url + paste)
    expect(browser, ".absent", ["Taken down by an admin"])

    browser.open(site.url + "-/flagged#taken_down")
    browser.click("Restore")
    browser.gone(".said")
    assert site.get(f"v1/comments/{comment}").json()["text"] == MARKUP
