// The account page: keys, the password, signing out, and leaving for good.

import { api } from "./api.js";
import { ask, attempt, button, copy, el, field, onSubmit, toast } from "./dom.js";
import { time } from "./format.js";
import { badge, facts, listRow, showList } from "./list.js";
import { url } from "./page.js";

async function leave(path) {
  await api("DELETE", path);
  location.assign(url(""));
}

function setUpKeys(page) {
  const form = page.querySelector("#new-key");
  const fresh = page.querySelector("#fresh-key");

  const revoke = (key) => ask({
    title: "Revoke this key?",
    body: el("p", {}, "Whatever uses it stops working."),
    label: "Revoke",
    danger: true,
  }, async () => {
    await api("DELETE", `v1/keys/${key.id}`);
    fresh.hidden = true;
    await show();
  });

  const show = () => showList(page.querySelector("#keys"), "v1/keys", {
    empty: "You have no keys.",
    row: (key) => listRow(
      [el("span.name", {}, key.name || `Key ${key.id}`),
        facts(["Made ", time(key.created_at)])],
      [button("Revoke", () => revoke(key), ".danger")]),
  });

  onSubmit(form, async ({ name }) => {
    const { key } = await api("POST", "v1/keys", name ? { name } : {});

    form.reset();
    fresh.hidden = false;
    fresh.replaceChildren(el("div.stack", {},
      el("p.notice.warning", {}, "Copy it now: it is never shown again."),
      el("div.copyable", {},
        el("pre.snippet", {}, key), button("Copy", () => copy(key), ".quiet"))));
    await show();
  });

  return show();
}

const changePassword = () => ask({
  title: "Change your password",
  body: [
    field("Current password", {
      name: "current_password", type: "password", required: true,
      autocomplete: "current-password",
    }),
    field("New password", {
      name: "password", type: "password", required: true,
      autocomplete: "new-password",
    }),
  ],
  label: "Change",
}, async (passwords) => {
  await api("PATCH", "v1/users/me", passwords);
  toast("Your password is changed");
});

const deleteAccount = () => ask({
  title: "Delete your account?",
  body: el("label.tick", {}, el("input", { type: "checkbox", required: true }),
    "I understand that all my links and pastes are deleted for good."),
  label: "Delete everything",
  danger: true,
}, () => leave("v1/users/me"));

export default async function (page) {
  const [me] = await Promise.all([api("GET", "v1/users/me"), setUpKeys(page)]);

  page.querySelector("h1").replaceChildren(me.name, " ", me.admin ? badge("Admin") : "");
  page.querySelector("#leave button").onclick = deleteAccount;
  page.querySelector("#password button").onclick = changePassword;

  // The operator's own login has its own password and its own way out.
  page.querySelector("#password").hidden = me.operator;
  Object.assign(page.querySelector("#sign-out"), {
    hidden: me.operator,
    onclick: () => attempt(toast, () => leave("v1/sessions")),
  });

  Object.assign(page.querySelector("#profile") ?? {},
    { hidden: false, href: url(`-/profile/${encodeURIComponent(me.name)}`) });
}
