// One's own pastes and links: search, edit and delete.

import { api } from "./api.js";
import { ask, button, copy, el, field, toast } from "./dom.js";
import { describe } from "./item.js";
import { listRow, onSearch, setUpTabs, showList } from "./list.js";
import { publicUrl, url } from "./page.js";

const EXPIRIES = {
  "": "Leave as it is", "1h": "In an hour", "1d": "In a day", "1w": "In a week",
  "1mo": "In a month", "1y": "In a year", never: "Never",
};

const pathOf = ({ kind, id }) => `v1/${kind}s/${id}`;

const remove = (item, row) => ask({
  title: `Delete ${item.id}?`,
  body: el("p", {}, "Its address stops working at once. This cannot be undone."),
  label: "Delete",
  danger: true,
}, async () => {
  await api("DELETE", pathOf(item));
  row.remove();
  toast("Deleted");
});

const edit = (link, row) => ask({
  title: `Edit ${link.id}`,
  body: [
    field("Target", { name: "target", value: link.target, required: true }),
    field("Title", { name: "title", value: link.title }),
    field("Tags", { name: "tags", value: link.tags.join(", "), placeholder: "one, two" }),
    el("label", {}, "Expires", el("select", { name: "expires_in" },
      Object.entries(EXPIRIES).map(([value, text]) => el("option", { value }, text)))),
  ],
  label: "Save",
}, async ({ target, title, tags, expires_in }) => {
  const changed = await api("PATCH", pathOf(link), {
    target,
    title: title || null,
    tags: tags || null,
    expires_in: expires_in || undefined,
  });

  row.replaceWith(rowOf({ ...link, ...changed }));
  toast("Saved");
});

function rowOf(item) {
  const link = item.kind === "link";

  // Only its author's address has an encrypted paste's key.
  const row = listRow(describe(item), item.taken_down ? [] : [
    !item.encrypted && button("Copy", () => copy(publicUrl(item.url, item.id))),
    link && el("a.button", { href: url(`-/stats/${item.id}`) }, "Statistics"),
    link && button("Edit", () => edit(item, row)),
    button("Delete", () => remove(item, row), ".danger"),
  ]);

  return row;
}

export default function (page) {
  const search = page.querySelector("[type=search]");
  let kinds;

  const show = () => showList(page.querySelector("#items"), `v1/${kinds}`, {
    query: { q: search.value },
    row: rowOf,
    empty: search.value ? `None of your ${kinds} match.` : `You have no ${kinds} yet.`,
  });

  onSearch(search, show);

  return setUpTabs(page.querySelector(".tabs"), (chosen) => {
    kinds = chosen;
    return show();
  });
}
