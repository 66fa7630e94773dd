// How a listed link or paste is described, to its owner or to an admin.

import { el } from "./dom.js";
import { count, size, time } from "./format.js";
import { badge, facts } from "./list.js";
import { url } from "./page.js";

const BADGES = [
  ["Password", (item) => item.has_password],
  ["Burns", (item) => item.burn],
  ["Encrypted", (item) => item.encrypted],
  ["Public", (item) => item.visibility === "public"],
  ["Private", (item) => item.visibility === "private"],
  ["Friends", (item) => item.visibility === "friends"],
];

/** The lines of its row.  A link's name leads to its preview: no visit. */
export function describe(item, ...more) {
  const link = item.kind === "link";
  const name = item.title || item.filename || item.id;
  const summary = facts(
    name !== item.id && el("code", {}, item.id),
    link ? "visits" in item && count(item.visits, "visit") : size(item.size),
    item.max_visits && `At most ${count(item.max_visits, "visit")}`,
    item.language,
    ...more,
    ["Made ", time(item.created_at)],
    item.expires_at ? ["Expires ", time(item.expires_at)] : "Never expires",
    ...(item.tags ?? []).map((tag) => `#${tag}`));

  summary.append(
    ...BADGES.filter(([, holds]) => holds(item)).map(([text]) => badge(text)),
    item.taken_down ? badge("Taken down", ".danger") : "");

  return [
    el("a.name", { href: url(item.id + (link ? "+" : "")) }, name),
    link && el("p.address.short", { title: item.target }, item.target),
    summary,
  ];
}
