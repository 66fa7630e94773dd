// Styled text.  Spans are { start, end, style }, in order and not overlapping.

import { el } from "./dom.js";

function firstEndingAfter(spans, position) {
  let [low, high] = [0, spans.length];

  while (low < high) {
    const middle = (low + high) >> 1;

    if (spans[middle].end > position) high = middle;
    else low = middle + 1;
  }

  return low;
}

/** The nodes for text between from and to. */
export function paint(text, spans, from = 0, to = text.length) {
  const nodes = document.createDocumentFragment();

  for (let i = firstEndingAfter(spans, from); spans[i]?.start < to; i++) {
    const start = Math.max(spans[i].start, from);
    const end = Math.min(spans[i].end, to);
    const span = el("span", {}, text.slice(start, end));

    Object.assign(span.style, spans[i].style);
    nodes.append(text.slice(from, start), span);
    from = end;
  }

  nodes.append(text.slice(from, to));

  return nodes;
}
