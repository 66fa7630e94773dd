// Answers { text, language } with spans.  It loads only that language's grammar
// and those that it builds on.

self.Prism = { disableWorkerMessageHandler: true };
importScripts("prism/prism-core.min.js");

// Many grammars take quadratic time over one word.
const HUGE_WORD = /\b\w{4096}/;

// File name extensions that Prism does not know its languages by.
const EXTENSIONS = {
  bat: "batch", cc: "cpp", cjs: "javascript", clj: "clojure", cxx: "cpp",
  "c#": "csharp", "c++": "cpp", erl: "erlang", ex: "elixir", exs: "elixir",
  h: "c", hpp: "cpp", htm: "markup", jl: "julia", mjs: "javascript",
  mk: "makefile", ml: "ocaml", patch: "diff", pl: "perl", proto: "protobuf",
  ps1: "powershell", rs: "rust", service: "systemd", tf: "hcl", zsh: "bash",
};

const STYLES = new Map([
  ["comment prolog doctype", { color: "var(--muted)", fontStyle: "italic" }],
  ["punctuation operator", { color: "var(--muted)" }],
  ["keyword atrule important", { color: "var(--magenta)" }],
  ["function tag selector title key coord", { color: "var(--blue)" }],
  ["class-name builtin property attr-name url", { color: "var(--cyan)" }],
  ["number boolean constant symbol warning", { color: "var(--yellow)" }],
  ["variable regex deleted error", { color: "var(--red)" }],
  ["string char attr-value inserted", { color: "var(--green)" }],
  ["bold", { fontWeight: "700" }],
  ["italic", { fontStyle: "italic" }],
].flatMap(([types, style]) => types.split(" ").map((type) => [type, style])));

async function loadGrammar(word) {
  const { languages } = await (await fetch("prism/components.json")).json();
  const wanted = EXTENSIONS[word] ?? word;
  const name = Object.keys(languages).find((name) => name !== "meta"
    && [name, languages[name].alias].flat().includes(wanted));

  function load(name) {
    if (!Prism.languages[name]) {
      [languages[name].require ?? []].flat().forEach(load);
      importScripts(`prism/prism-${name}.min.js`);
    }
  }

  if (name) load(name);

  return Prism.languages[name];
}

function spansOf(tokens) {
  const spans = [];
  let start = 0;

  function walk(token, style) {
    if (typeof token === "string") {
      if (style) spans.push({ start, end: start + token.length, style });
      start += token.length;
    } else if (Array.isArray(token)) {
      for (const child of token) walk(child, style);
    } else {
      const type = [token.type, token.alias].flat().find((t) => STYLES.has(t));

      walk(token.content, STYLES.get(type) ?? style);
    }
  }

  walk(tokens);

  return spans;
}

onmessage = async ({ data: { text, language } }) => {
  const grammar = !HUGE_WORD.test(text) && await loadGrammar(language.toLowerCase());

  postMessage(grammar ? spansOf(Prism.tokenize(text, grammar)) : []);
};
