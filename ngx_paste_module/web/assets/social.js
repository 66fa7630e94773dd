// What the feed, profiles and comments share.

import { attempt, el, toast } from "./dom.js";
import { count, size, time } from "./format.js";
import { badge, facts, listRow } from "./list.js";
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

export const person = (name, ...lines) =>
  el("div.person", {}, avatar(name), el("div", {}, lines));

export function postRow(post) {
  const href = url(encodeURIComponent(post.id));

  return listRow(
    person(post.author,
      el("a.name", { href }, post.title ?? post.filename ?? post.id),
      facts(userLink(post.author), time(post.created_at), post.language,
        size(post.size), post.visibility === "friends" && badge("Friends"))),
    el("a.button.quiet", { href: `${href}#comments` },
      post.comments ? count(post.comments, "comment") : "Comment"));
}

/** Calls show with the value of each of these tabs that the user picks. */
export function onTab(tabs, show) {
  for (const tab of tabs.children) {
    tab.onclick = () => {
      for (const other of tabs.children) other.ariaPressed = other === tab;
      attempt(toast, () => show(tab.value));
    };
  }
}
