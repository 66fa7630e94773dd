// A link's visits.

import { api } from "./api.js";
import { columns, figure, shares } from "./charts.js";
import { attempt, el } from "./dom.js";
import { setUpTabs } from "./list.js";

const DEVICES = { desktop: "Desktop", android: "Android", ios: "iOS", other: "Other" };

const dayName = new Intl.DateTimeFormat("en",
  { month: "short", day: "numeric", timeZone: "UTC" });
const regions = new Intl.DisplayNames("en", { type: "region" });

const country = (code) => /^[A-Z]{2}$/.test(code) ? regions.of(code) : code;

const named = (counts, name) =>
  Object.entries(counts).map(([key, visits]) => [name(key), visits]);

/** The server counts days in UTC, and leaves out those without visits. */
const lastDays = (byDay, length) => Array.from({ length }, (_, i) => {
  const date = new Date(Date.now() - (length - 1 - i) * 86400e3);

  return [dayName.format(date), byDay[date.toISOString().slice(0, 10)] ?? 0];
});

function chartsOf(stats, length) {
  const days = lastDays(stats.by_day, length);

  return [
    el("div.figures", {},
      figure(stats.visits, "in all"),
      figure(days.reduce((sum, [, n]) => sum + n, 0), `in ${length} days`),
      figure(days.at(-1)[1], "today"),
      figure(stats.bots, "by bots, not counted")),
    columns("By day", days),
    el("div.facets", {},
      shares("Referrers", Object.entries(stats.by_referrer)),
      shares("Countries", named(stats.by_country, country)),
      shares("Devices", named(stats.by_device, (key) => DEVICES[key] ?? key))),
    el("p", {}, el("small", {},
      "Days are in UTC, and a visit takes some seconds to show. Referrers, "
      + "countries and devices cover the link's whole life.")),
  ];
}

export default function (page) {
  const tell = (message) => page.querySelector("[role=alert]").append(message);

  return attempt(tell, async () => {
    const id = encodeURIComponent(page.dataset.id);
    const stats = await api("GET", `v1/links/${id}/stats`);

    await setUpTabs(page.querySelector(".tabs"), (days) => {
      page.querySelector("#charts").replaceChildren(...chartsOf(stats, Number(days)));
    });
  });
}
