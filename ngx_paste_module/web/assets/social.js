// What the feed, profiles and comments share.

import { el } from "./dom.js";
import { count, size, time } from "./format.js";
import { badge, facts } from "./list.js";
import { url } from "./page.js";

export const profileUrl = (name) => url(`-/profile/${encodeURIComponent(name)}`);

export const userLink = (name) => el("a.user", { href: profileUrl(name) }, name);

/** A name's initial, always in the same colour. */
export function avatar(name) {
  const letters = [...name];
  const element = el("span.avatar", { ariaHidden: "true" }, letters[0]);

  element.style.setProperty("--hue",
    letters.reduce((hue, letter) => (hue * 31 + letter.codePointAt(0)) % 360, 0));

  return element;
}

/** A row of a list: lines beside an avatar. */
export const personRow = (name, ...lines) =>
  el("li", {}, el("div", {},
    el("div.person", {}, avatar(name), el("div", {}, lines))));

export function postRow(post) {
  const href = url(encodeURIComponent(post.id));

  return personRow(post.author,
    el("a.name", { href }, post.title ?? post.filename ?? post.id),
    facts(userLink(post.author), time(post.created_at), post.language,
      size(post.size), post.visibility === "friends" && badge("Friends"),
      post.comments && el("a", { href: `${href}#comments` },
        count(post.comments, "comment"))));
}
