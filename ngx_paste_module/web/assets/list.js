// A list that is read from the API a page at a time.

import { api } from "./api.js";
import { attempt, button, el, toast } from "./dom.js";

/**
 * Fills container from path, which answers { items, next }.  row(item) gives
 * an <li>.  Of two calls for one container, the later wins.
 */
export async function showList(container, path, { row, empty, query = {} }) {
  const rows = el("ul.rows");
  const more = button("Show more", () => load());
  const parameters = new URLSearchParams(
    Object.entries(query).filter(([, value]) => value));

  async function load() {
    more.disabled = true;

    try {
      const { items, next } = await api("GET", `${path}?${parameters}`);

      rows.append(...items.map(row));
      parameters.set("cursor", next);
      more.hidden = !next;
    } finally {
      more.disabled = false;
    }
  }

  container.latest = rows;
  await load();

  if (container.latest === rows) {
    container.replaceChildren(
      rows.children.length ? rows : el("p.panel.empty", {}, empty), more);
  }
}

/** Calls search when the user pauses in typing. */
export function onSearch(input, search) {
  let timer;

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(attempt, 200, toast, search);
  });
}

/** A row: its lines of description, and its actions. */
export const listRow = (lines, actions) =>
  el("li", {}, el("div", {}, lines), el("div.actions", {}, actions));

/** A line of small facts; each is a text, a node or an array of them. */
export const facts = (...parts) =>
  el("p.facts", {}, parts.filter(Boolean).map((part) => el("span", {}, part)));

export const badge = (text, classes = "") => el(`span.badge${classes}`, {}, text);

/**
 * Works a row of tabs, whose choice the address keeps.  Calls show with the
 * chosen tab's value, now and after each change.
 */
export function setUpTabs(group, show) {
  const tabs = [...group.children];

  function choose() {
    const chosen = tabs.find(({ value }) => location.hash === `#${value}`) ?? tabs[0];

    for (const tab of tabs) tab.ariaPressed = tab === chosen;

    return attempt(toast, () => show(chosen.value));
  }

  for (const tab of tabs) {
    tab.onclick = () => location.replace(`#${tab.value}`);
  }

  addEventListener("hashchange", choose);

  return choose();
}
