// The API page: each line has this server's address, and a Copy button.

import { button, copy, el } from "./dom.js";
import { publicUrl } from "./page.js";

export default function (page) {
  const { base } = page.dataset;

  for (const code of page.querySelectorAll("pre, code")) {
    code.textContent = code.textContent.replace(base, () => publicUrl(base, ""));
  }

  for (const pre of page.querySelectorAll("pre")) {
    const line = el("div.copyable");

    pre.replaceWith(line);
    line.append(pre, button("Copy", () => copy(pre.textContent), ".quiet"));
  }
}
