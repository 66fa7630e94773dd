// Shows a paste, and works the buttons of its bar.

import { hasAnsi, parseAnsi } from "./ansi.js";
import { decrypt } from "./cipher.js";
import { Code } from "./code.js";
import { copy, toast } from "./dom.js";
import { count, size } from "./format.js";
import { fragmentKey } from "./fragment.js";
import { highlight } from "./highlight.js";
import { decode, sniff } from "./media.js";
import { url } from "./page.js";
import { recall, remember } from "./storage.js";

export class Viewer {
  #element;
  #paste;
  #code;

  constructor(element) {
    this.#element = element;
    this.#paste = { ...element.dataset };
    this.#code = new Code(this.part("code"));
    this.#showSize();
  }

  /** An element of the viewer, by its id; null if this page has none. */
  part(id) {
    return this.#element.querySelector(`#${id}`);
  }

  /** Offers a button, if this page has it. */
  offer(id, properties) {
    Object.assign(this.part(id) ?? {}, properties, { hidden: false });
  }

  /** The beginning, while the rest is on its way. */
  showPreview(source) {
    const { text, spans } =
      hasAnsi(source) ? parseAnsi(source) : { text: source, spans: [] };

    this.part("code").hidden = Boolean(this.part("markdown"));
    this.#offerWrap();

    return { text, spans, lines: this.#code.show(text, spans) };
  }

  async showText(source) {
    const { text, spans, lines } = this.showPreview(source);

    this.#showSize(count(lines, "line"));
    this.offer("copy", { onclick: () => copy(source) });
    this.offer("fork", { onclick: () => this.#fork(source) });
    this.#takeKeys();

    // The server will not hand these over again, so they are saved from here.
    if (this.#paste.burn || this.#paste.password) this.#offerFile(source);

    if (!spans.length) {
      this.#code.colour(await highlight(text, this.#paste.language));
    }
  }

  async showBytes(bytes, { type, filename, title }) {
    const paste = this.#paste;
    const name = title || filename;

    paste.size = bytes.length;
    paste.filename = filename;
    paste.language ||= filename.match(/\.(\w+)$/)?.[1] ?? "";

    if (name) {
      this.#element.querySelector("h1").textContent = name;
      document.title = `${name} · paste`;
    }

    const file = this.#offerFile(bytes, type);

    this.#showSize();

    if (type.startsWith("text/")) {
      await this.showText(decode(bytes));
    } else if (type.startsWith("image/")) {
      this.part("picture").querySelector("img").src = file.href;
      this.offer("picture");
    } else {
      Object.assign(this.part("binary").querySelector("a"), file);
      this.offer("binary");
    }
  }

  async showEncrypted(text) {
    const { bytes, ...about } = await decrypt(text, fragmentKey());

    await this.showBytes(bytes, { ...about, type: sniff(bytes) });
  }

  #showSize(...more) {
    this.part("size").textContent =
      [...more, size(Number(this.#paste.size))].join(", ");
  }

  /** The first offer stands: it has the exact bytes. */
  #offerFile(content, type = "text/plain") {
    const { href, download } = this.part("save");
    const file = {
      href: href || URL.createObjectURL(new Blob([content], { type })),
      download: download || this.#paste.filename || this.#paste.id,
    };

    this.offer("save", file);

    return file;
  }

  #offerWrap() {
    const wrap = (wrapped) => {
      this.part("code").classList.toggle("wrapped", wrapped);
      this.part("wrap").ariaPressed = wrapped;
      remember("wrap", wrapped ? "on" : "");
    };

    wrap(Boolean(recall("wrap")));
    this.offer("wrap",
      { onclick: ({ target }) => wrap(target.ariaPressed !== "true") });
  }

  /** So that Page Down works at once. */
  #takeKeys() {
    const code = this.part("code");

    if (document.activeElement === document.body) {
      code.classList.add("unringed");
      code.onblur = () => code.classList.remove("unringed");
      code.focus({ preventScroll: true });
    }
  }

  #fork(content) {
    const { language, encrypted } = this.#paste;
    const fork = JSON.stringify({ content, language, encrypted });

    if (remember("fork", fork, "sessionStorage")) location.assign(url(""));
    else toast("This paste is too large to fork. Download it instead.");
  }
}
