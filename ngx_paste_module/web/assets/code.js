// Numbered lines that stay responsive at any size.
//
// The text is cut into blocks, which the browser lays out only near the window.
// A block is one text node, enough for find-in-page, until it comes near; then
// it gets a row for each line.  A very long line takes several rows.

import { el } from "./dom.js";
import { fragmentLines, linesFragment } from "./fragment.js";
import { paint } from "./spans.js";

const ROW_LENGTH = 8192;
const BLOCK_LENGTH = 16384;
const BLOCK_ROWS = 250;

function rowEnd(text, start) {
  const row = text.slice(start, start + ROW_LENGTH);
  const splitsPair = () => text.codePointAt(start + ROW_LENGTH - 1) > 0xffff;

  return start + (row.indexOf("\n") + 1 || row.length + splitsPair());
}

function cut(text) {
  const blocks = [];
  let [end, line] = [0, 1];

  while (end < text.length) {
    const block = { start: end, line, rows: 0 };

    while (end < text.length && end - block.start < BLOCK_LENGTH
           && block.rows < BLOCK_ROWS) {
      end = rowEnd(text, end);
      line += text[end - 1] === "\n";
      block.rows++;
    }

    blocks.push({ ...block, end });
  }

  return { blocks, lines: line - text.endsWith("\n") };
}

export class Code {
  #pre;
  #text = "";
  #spans = [];
  #blocks = [];
  #observer;

  constructor(pre) {
    this.#pre = pre;

    pre.addEventListener("click", (event) => this.#choose(event));
    addEventListener("hashchange", () => this.#reveal());
  }

  /** Returns the number of lines. */
  show(text, spans) {
    const { blocks, lines } = cut(text);
    const code = el("code");
    const scrolled = this.#pre.scrollTop || scrollY;

    [this.#text, this.#spans, this.#blocks] = [text, spans, blocks];

    this.#observer?.disconnect();
    this.#observer = new IntersectionObserver((entries) => {
      for (const { isIntersecting, target } of entries) {
        if (isIntersecting) this.#build(target.block);
      }
    }, { rootMargin: "100%", scrollMargin: "100%" });

    for (const block of blocks) {
      block.element =
        el("span.block", { block }, text.slice(block.start, block.end));
      block.element.style.setProperty("--rows", block.rows);
      this.#observer.observe(code.appendChild(block.element));
    }

    this.#pre.classList.add("numbered");
    this.#pre.style.setProperty("--digits", Math.max(2, `${lines}`.length));
    this.#pre.replaceChildren(code);

    if (blocks.length) this.#build(blocks[0]);
    if (!scrolled) this.#reveal();

    return lines;
  }

  colour(spans) {
    this.#spans = spans;

    for (const block of this.#blocks) {
      if (block.built) this.#build(block);
    }
  }

  #build(block) {
    const text = this.#text;
    const rows = [];

    for (let { start, line } = block, end; start < block.end; start = end) {
      const row = el("span.row", { line });

      if (start === 0 || text[start - 1] === "\n") {
        const link = el("a.line",
          { href: linesFragment(line), tabIndex: -1, ariaHidden: "true" });

        link.dataset.line = line;
        row.append(link);
      }

      end = rowEnd(text, start);
      row.append(paint(text, this.#spans, start, end));
      rows.push(row);
      line += text[end - 1] === "\n";
    }

    block.built = true;
    block.element.classList.add("built");
    block.element.replaceChildren(...rows);
    this.#observer.unobserve(block.element);
    this.#mark(rows);
  }

  #mark(rows = this.#pre.querySelectorAll(".row")) {
    const [first, last] = fragmentLines();

    for (const row of rows) {
      row.classList.toggle("marked", row.line >= first && row.line <= last);
    }
  }

  #reveal() {
    const [first] = fragmentLines();
    const block = this.#blocks.findLast(({ line }) => line <= first);

    if (block) {
      this.#build(block);
      [...block.element.children].find(({ line }) => line === first)
        ?.scrollIntoView({ block: "center" });
    }

    this.#mark();
  }

  /** A click on a number names its line; with Shift, the range up to it. */
  #choose(event) {
    const line = Number(event.target.dataset.line);

    if (!line || event.ctrlKey || event.metaKey) return;

    const [from = line] = event.shiftKey ? fragmentLines() : [];

    event.preventDefault();
    history.replaceState(null, "", linesFragment(from, line));
    this.#mark();
  }
}
