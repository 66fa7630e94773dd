// Charts as plain elements, with their figures in text for screen readers.

import { el } from "./dom.js";
import { count } from "./format.js";

const MAX_SHARES = 8;

function bar(value, most) {
  const element = el("span.fill");

  element.style.setProperty("--share", value / most);

  return element;
}

export const figure = (value, label) => el("div.panel.figure", {},
  el("strong", {}, value.toLocaleString("en")), el("span.muted", {}, label));

/** days is [[label, visits], ...], oldest first. */
export function columns(title, days) {
  const most = Math.max(1, ...days.map(([, visits]) => visits));

  const column = ([label, visits]) => {
    const words = `${label}: ${count(visits, "visit")}`;

    return el("li", { title: words, ariaHidden: !visits },
      bar(visits, most), el("span.unseen", {}, words));
  };

  return el("section.panel.stack", {},
    el("h2", {}, title),
    el("div", {},
      el("p.axis", { ariaHidden: true }, most.toLocaleString("en")),
      el("ol.columns", {}, days.map(column)),
      el("p.axis", { ariaHidden: true },
        [0, days.length >> 1, -1].map((i) => el("span", {}, days.at(i)[0])))));
}

/** entries is [[name, visits], ...]; the smallest are summed into one. */
export function shares(title, entries) {
  const sorted = entries.toSorted(([, a], [, b]) => b - a);
  const rest = sorted.splice(MAX_SHARES).reduce((sum, [, n]) => sum + n, 0);

  if (rest) sorted.push(["All others", rest]);

  const most = Math.max(...sorted.map(([, visits]) => visits));

  return el("section.panel.stack.shares", {},
    el("h2", {}, title),
    sorted.length
      ? el("ol", {}, sorted.map(([name, visits]) => el("li", { title: name },
        bar(visits, most), el("span", {}, name),
        el("span", {}, visits.toLocaleString("en")))))
      : el("p.muted", {}, "Nothing is known yet."));
}
