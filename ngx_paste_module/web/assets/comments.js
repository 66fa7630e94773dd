// The comments below a paste.  Pages arrive depth first, so a comment's parent
// is always on the page before it.

import { api } from "./api.js";
import { ask, attempt, button, el, field, onSubmit, toast } from "./dom.js";
import { count, time } from "./format.js";
import { facts } from "./list.js";
import { unlocked, url } from "./page.js";
import { avatar, userLink } from "./social.js";

/** Deeper replies are not indented further, or a phone would have no room. */
const MAX_INDENT = 5;

const headers = {};
const call = (method, path, body) => api(method, path, body, headers);
const pathOf = (comment) => `v1/comments/${encodeURIComponent(comment.id)}`;

let section;
let threadPath;
let thread; // the last page read: its total, and who the viewer is
let latest; // the top list of the order last asked for
let lists;  // the list of replies for each comment's id, and for null

function showTotal(change = 0) {
  thread.total += change;
  section.querySelector("#total").textContent =
    thread.total ? count(thread.total, "comment") : "No comments yet";
  section.querySelector(".tabs").hidden = thread.total < 2;
}

function composer(parent) {
  const label = parent ? "Reply" : "Comment";
  const text = el("textarea", {
    name: "text", rows: 3, required: true, ariaLabel: label,
    placeholder: parent ? "Write a reply" : `Comment as ${thread.viewer}`,
    onkeydown(event) {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
        form.requestSubmit();
      }
    },
  });
  const form = el("form.composer", {},
    text,
    el("p.notice.error", { role: "alert" }),
    el("div.actions", {},
      parent && button("Cancel", () => form.remove(), ".quiet"),
      el("button.primary", {}, label)));

  onSubmit(form, async () => {
    const comment = await call("POST", threadPath, { text: text.value, parent });

    if (parent) form.remove();
    if (lists.get(parent)?.hidden) lists.get(parent).previousSibling.click();

    form.reset();
    showTotal(1);
    place(comment).focus();
  });

  return form;
}

function votes(comment) {
  const score = el("span.score");
  const arrows = [[1, "▲", "Vote up"], [-1, "▼", "Vote down"]].map(
    ([value, sign, ariaLabel]) => Object.assign(button(sign, async () => {
      show(await call("PUT", `${pathOf(comment)}/vote`,
        { value: comment.vote === value ? 0 : value }));
    }, ".quiet"), { value, ariaLabel, disabled: !thread.viewer }));

  function show(now) {
    comment = now;
    score.textContent = comment.score;
    score.title = `${comment.ups} up, ${comment.downs} down`;

    for (const arrow of arrows) {
      arrow.ariaPressed = Number(arrow.value) === comment.vote;
    }
  }

  show(comment);

  return el("span.votes", {}, arrows[0], score, arrows[1]);
}

const absent = (words) => [el("p.absent", {}, words)];

function contents(comment, body) {
  if (comment.text === null) {
    return absent(comment.taken_down ? "Taken down by an admin" : "Deleted");
  }

  function reply() {
    if (!body.querySelector("form")) body.append(composer(comment.id));
    body.querySelector("textarea").focus();
  }

  const remove = () => ask({
    title: "Delete this comment?", label: "Delete", danger: true,
    body: el("p.muted", {}, "Replies to it stay."),
  }, async () => {
    await call("DELETE", pathOf(comment));
    body.replaceChildren(...absent("Deleted"));
    showTotal(-1);
  });

  const report = () => ask({
    title: "Report this comment", label: "Report",
    body: field("What is wrong with it?", { name: "reason", required: true }),
  }, async ({ reason }) => {
    await call("POST", `${pathOf(comment)}/reports`, { reason });
    toast("Reported to the admins");
  });

  return [
    facts([avatar(comment.author), userLink(comment.author)],
      time(comment.created_at)),
    el("p.said", {}, comment.text),
    el("div.actions", {},
      votes(comment),
      thread.viewer && button("Reply", reply, ".quiet"),
      !comment.yours && button("Report", report, ".quiet"),
      thread.viewer && (comment.yours || thread.moderator)
        && button("Delete", remove, ".quiet")),
  ];
}

/** A button that hides and shows a comment's replies. */
function folder(replies) {
  const element = button("", () => show(replies.hidden), ".quiet.fold");

  function show(shown) {
    replies.hidden = !shown;
    element.ariaExpanded = shown;
    element.ariaLabel = element.title = shown ? "Hide replies" : "Show replies";
    element.textContent = shown ? "−" : "+";
  }

  show(true);

  return element;
}

/** Adds a comment below its parent, and returns its element. */
function place(comment) {
  const body = el("article.comment", { tabIndex: -1 });
  const replies = el(comment.depth < MAX_INDENT ? "ul.replies" : "ul");

  body.append(...contents(comment, body));
  lists.get(comment.parent).append(el("li", {}, body, folder(replies), replies));
  lists.set(comment.id, replies);

  return body;
}

async function showThread(sort) {
  const top = latest = el("ul.thread");
  const query = new URLSearchParams({ sort });
  const more = button("Show more", load);

  async function load() {
    const page = await call("GET", `${threadPath}?${query}`);

    if (top !== latest) return;

    if (!top.isConnected) {
      lists = new Map([[null, top]]);
      section.querySelector("#thread").replaceChildren(top, more);
    }

    thread = page;
    showTotal();

    // One that the viewer wrote, or that votes have moved, may come again.
    for (const comment of page.items) {
      if (!lists.has(comment.id) && lists.has(comment.parent)) place(comment);
    }

    query.set("cursor", page.next);
    more.hidden = !page.next;
  }

  await load();
}

/** The address cannot keep the order: it names lines, or holds a key. */
function setUpOrders(tabs) {
  for (const tab of tabs) {
    tab.onclick = () => {
      for (const other of tabs) other.ariaPressed = other === tab;
      attempt(toast, () => showThread(tab.value));
    };
  }
}

export default async function (element) {
  section = element;
  threadPath = `v1/pastes/${encodeURIComponent(section.dataset.id)}/comments`;

  if (unlocked.password) {
    // A header holds bytes, one to a character.
    headers["X-Password"] =
      String.fromCharCode(...new TextEncoder().encode(unlocked.password));
  }

  await showThread("old");

  if (thread.paste_author) {
    section.querySelector("#poster").append(
      el("span", {}, "Pasted by ", userLink(thread.paste_author)));
  }

  section.querySelector("#compose").append(thread.viewer ? composer()
    : el("p.notice", {}, el("a", { href: url("-/account") }, "Sign in"),
      " to comment and vote."));

  setUpOrders(section.querySelectorAll(".tabs button"));

  // Until now the page may have been too short to scroll that far.
  if (location.hash === "#comments") section.scrollIntoView();
}
