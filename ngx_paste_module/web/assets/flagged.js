// The admin's lists of comments that are reported, or taken down.

import { api } from "./api.js";
import { button, el } from "./dom.js";
import { count, time } from "./format.js";
import { badge, facts, listRow, setUpTabs, showList } from "./list.js";
import { url } from "./page.js";
import { userLink } from "./social.js";

function row(comment) {
  const path = `v1/admin/comments/${encodeURIComponent(comment.id)}`;
  const href = url(`${encodeURIComponent(comment.paste)}#comments`);

  const verdict = (label, method, what, classes) => button(label, async () => {
    await api(method, `${path}/${what}`);
    element.remove();
  }, classes);

  const element = listRow([
    facts(comment.author && userLink(comment.author),
      ["on ", el("a", { href }, comment.paste)], time(comment.created_at),
      comment.reports && badge(count(comment.reports, "report"), ".danger")),
    el("p.said", {}, comment.text),
    ...comment.reasons.map((reason) => el("p.quote.muted", {}, reason)),
  ], comment.taken_down ? verdict("Restore", "DELETE", "takedown") : [
    verdict("Dismiss", "DELETE", "reports"),
    verdict("Take down", "PUT", "takedown", ".danger"),
  ]);

  return element;
}

export default (page) => setUpTabs(page.querySelector(".tabs"), (state) =>
  showList(page.querySelector("#list"), "v1/admin/comments",
    { row, query: { state }, empty: "There are none." }));
