// The paste page: takes the text from the page, or the rest from the server.

import { api, refusal, request } from "./api.js";
import { attempt } from "./dom.js";
import { fragmentLines } from "./fragment.js";
import { highlight } from "./highlight.js";
import { decode } from "./media.js";
import { url } from "./page.js";
import { paint } from "./spans.js";
import { recall } from "./storage.js";
import { Viewer } from "./viewer.js";

const MAX_FENCES = 50; // each takes a worker

async function fetchText(id) {
  const response = await request(url(`raw/${id}`));

  if (!response.ok) throw refusal(response.status, "");

  return decode(await response.arrayBuffer());
}

async function showContent(viewer, { id, partial, encrypted }) {
  let text = viewer.part("code").textContent;

  if (partial) {
    if (!encrypted) viewer.showPreview(text);

    text = await fetchText(id);
    viewer.part("partial").remove();
  }

  await (encrypted ? viewer.showEncrypted(text) : viewer.showText(text));
}

async function showMarkdown(viewer) {
  const markdown = viewer.part("markdown");
  const fences = markdown.querySelectorAll("pre[data-language]");

  function showSource(source) {
    markdown.hidden = source;
    viewer.part("code").hidden = viewer.part("wrap").hidden = !source;
    viewer.part("source").ariaPressed = source;
  }

  viewer.offer("source", { onclick: () => showSource(!markdown.hidden) });
  showSource(fragmentLines().length > 0);

  for (const pre of [...fences].slice(0, MAX_FENCES)) {
    const text = pre.textContent;

    pre.replaceChildren(paint(text, await highlight(text, pre.dataset.language)));
  }
}

/** Strangers do not ask, so a popular paste's readers stay at the cache. */
async function offerDelete(viewer, id) {
  if (viewer.part("delete") && recall("viewer")
      && await api("GET", `-/owns/${id}`)) {
    viewer.offer("delete");
  }
}

export default function (element) {
  const paste = element.dataset;
  const viewer = new Viewer(element);

  return attempt(
    (message) => viewer.offer("problem", { textContent: message }),
    () => Promise.all([
      paste.media === "text" && showContent(viewer, paste),
      viewer.part("markdown") && showMarkdown(viewer),
      offerDelete(viewer, paste.id),
    ]));
}
