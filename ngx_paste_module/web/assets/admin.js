// The admin's page: reports, takedowns, blocked domains and users.

import { api } from "./api.js";
import { ask, button, el, field } from "./dom.js";
import { time } from "./format.js";
import { describe } from "./item.js";
import { badge, facts, listRow, onSearch, setUpTabs, showList } from "./list.js";

let refresh;

/** Changes one thing in one of the admin's lists, and shows the result. */
async function change(method, list, name, body) {
  await api(method, `v1/admin/${list}/${encodeURIComponent(name)}`, body);
  await refresh();
}

const reasonField = () => field("Reason, for the other admins", { name: "reason" });
const grounds = (reason) => reason ? { reason } : {};
const quote = (reason) => reason && el("p.quote", {}, reason);

const subject = (id, item) => item
  ? describe(item, item.owner && `By ${item.owner}`)
  : [el("span.name", {}, id ?? "It is gone"), id && facts("Expired or deleted")];

const takeDown = (id) => ask({
  title: id ? `Take ${id} down?` : "Take a link or a paste down",
  body: [!id && field("Its id", { name: "item", required: true }), reasonField()],
  label: "Take down",
  danger: true,
}, ({ item = id, reason }) => change("PUT", "takedowns", item, grounds(reason)));

const blockDomain = () => ask({
  title: "Block a domain",
  body: [
    el("p", {}, "Links to it and its subdomains are taken down and refused."),
    field("Domain", { name: "domain", required: true }),
    reasonField(),
  ],
  label: "Block",
  danger: true,
}, ({ domain, reason }) => change("PUT", "domains", domain, grounds(reason)));

const passwordField = () => field("Password",
  { name: "password", type: "password", autocomplete: "new-password", required: true });

const addUser = () => ask({
  title: "Add a user",
  body: [field("Name", { name: "name", required: true }), passwordField()],
  label: "Add",
}, async (user) => {
  await api("POST", "v1/users", user);
  await refresh();
});

const setPassword = (name) => ask(
  { title: `Set the password of ${name}`, body: passwordField(), label: "Set" },
  (password) => change("PATCH", "users", name, password));

const deleteUser = (name) => ask({
  title: `Delete ${name}?`,
  body: el("p", {}, "All their links and pastes go too. This cannot be undone."),
  label: "Delete",
  danger: true,
}, () => change("DELETE", "users", name));

const reportRow = ({ id, reason, reporter, created_at, item }) => listRow([
  ...subject(null, item),
  quote(reason),
  facts(["Reported ", time(created_at), reporter ? ` by ${reporter}` : ""].filter(Boolean)),
], [
  button("Dismiss", () => change("DELETE", "reports", id)),
  item && button("Take down", () => takeDown(item.id), ".danger"),
]);

const takedownRow = ({ id, reason, domain, created_at, item }) => listRow([
  ...subject(id, item),
  quote(reason),
  facts(["Taken down ", time(created_at)], domain && `With the domain ${domain}`),
], [button("Restore", () => change("DELETE", "takedowns", id))]);

const domainRow = ({ domain, reason, created_at }) => listRow(
  [el("span.name", {}, domain), quote(reason), facts(["Blocked ", time(created_at)])],
  [button("Unblock", () => change("DELETE", "domains", domain))]);

const userRow = ({ name, admin, suspended, operator, created_at }) => listRow([
  el("span.name", {}, name),
  facts(["Joined ", time(created_at)], admin && badge("Admin"),
    suspended && badge("Suspended", ".danger")),
], [
  button(suspended ? "Reinstate" : "Suspend",
    () => change("PATCH", "users", name, { suspended: !suspended })),
  button(admin ? "Make user" : "Make admin",
    () => change("PATCH", "users", name, { admin: !admin })),
  !operator && button("Password", () => setPassword(name)),
  button("Delete", () => deleteUser(name), ".danger"),
]);

const TAKE_DOWN = { textContent: "Take down by id", onclick: () => takeDown() };

const LISTS = {
  reports: { row: reportRow, empty: "No report is waiting.", add: TAKE_DOWN },
  takedowns: { row: takedownRow, empty: "Nothing is taken down.", add: TAKE_DOWN },
  domains: {
    row: domainRow,
    empty: "No domain is blocked.",
    add: { textContent: "Block a domain", onclick: blockDomain },
  },
  users: {
    row: userRow,
    empty: "No user matches.",
    add: { textContent: "Add a user", onclick: addUser },
  },
};

export default function (page) {
  const search = page.querySelector("[type=search]");

  onSearch(search, () => refresh());

  return setUpTabs(page.querySelector(".tabs"), (list) => {
    Object.assign(search, { value: "", hidden: list !== "users" });
    Object.assign(page.querySelector("#add"), LISTS[list].add, { hidden: false });

    refresh = () => showList(page.querySelector("#items"), `v1/admin/${list}`,
      { ...LISTS[list], query: { q: search.value } });

    return refresh();
  });
}
