// A user's pastes, followers and follows, and the viewer's ties to them.

import { api } from "./api.js";
import { Refusal, button, el } from "./dom.js";
import { count, time } from "./format.js";
import { setUpTabs, showList } from "./list.js";
import { viewer } from "./page.js";
import { avatar, personRow, postRow, profileUrl } from "./social.js";

const memberRow = ({ name }) =>
  personRow(name, el("a.name", { href: profileUrl(name) }, name));

const LISTS = {
  pastes: { row: postRow, empty: "No public pastes yet." },
  followers: { row: memberRow, empty: "No followers yet." },
  following: { row: memberRow, empty: "Not following anyone yet." },
  friends: {
    row: memberRow,
    empty: "Close friends can read your friends-only pastes. Add one from their profile.",
  },
};

export default async function (page) {
  const name = encodeURIComponent(page.dataset.name);
  const user = `v1/users/${name}`;
  const tabs = page.querySelector(".tabs");
  let shown;
  let profile;

  function show(list) {
    shown = list;

    return showList(page.querySelector("#list"),
      list === "friends" ? "v1/friends" : `${user}/${list}`, LISTS[list]);
  }

  const toggle = (tie, path) => button("", async () => {
    await api(profile[tie] ? "DELETE" : "PUT", `v1/${path}/${name}`);
    await Promise.all([describe(), shown === "followers" && show(shown)]);
  });

  const follow = toggle("followed", "following");
  const friend = toggle("friend", "friends");

  async function describe() {
    profile = await api("GET", user);

    page.querySelector("#about").replaceChildren(
      el("span", {}, count(profile.followers, "follower")),
      el("span", {}, `${profile.following.toLocaleString("en")} following`),
      el("span", {}, "Joined ", time(profile.created_at)));

    follow.textContent = profile.followed ? "Unfollow" : "Follow";
    follow.classList.toggle("primary", !profile.followed);
    friend.textContent =
      profile.friend ? "Remove close friend" : "Add as close friend";
  }

  try {
    await describe();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;

    page.replaceChildren(el("div.empty", {},
      el("h1", {}, page.dataset.name), el("p.sentence", {}, error.message)));
    return;
  }

  friend.title = "A close friend can read your friends-only pastes";

  if (viewer === "account" && !profile.you) {
    page.querySelector("#ties").append(friend, follow);
  }

  page.querySelector("h1").textContent = profile.name;
  page.querySelector(".person").prepend(avatar(profile.name));

  if (profile.you) {
    tabs.append(el("button", { value: "friends" }, "Friends"));
  }

  await setUpTabs(tabs, show);
}
