// The home page.  Its form works without this, which adds files by dropping,
// the size meter, progress and encryption, and keeps everything on a refusal.

import { setUpAttachment } from "./attachment.js";
import { canEncrypt, encrypt } from "./cipher.js";
import { el, onSubmit, Refusal } from "./dom.js";
import { duration, size } from "./format.js";
import { keyFragment } from "./fragment.js";
import { recall, remember } from "./storage.js";
import { upload } from "./upload.js";

// As in model/editor.c, which has the last word.
const LONE_URL = /^\s*https?:\/\/[^\0- ]{1,16000}\s*$/i;

function isLink({ elements: { content, file, visibility, encrypt } }) {
  return !file.files.length && !encrypt.checked && LONE_URL.test(content.value)
    && !["private", "friends"].includes(visibility.value);
}

const payload = ({ elements: { content, file } }) =>
  file.files[0] ?? new Blob([content.value]);

function refresh(form) {
  const { linkLife, pasteLife, maxSize } = form.dataset;
  const link = isLink(form);
  const life = link ? linkLife : pasteLife;
  const bytes = payload(form).size;
  const meter = form.querySelector("#size");

  form.classList.toggle("link", link);
  form.querySelector("#as-paste").hidden = !link;
  form.querySelector("#create span").textContent =
    link ? "Shorten link" : "Create paste";
  form.querySelector("#default-life").textContent =
    life ? duration(Number(life)) : "Default";

  meter.hidden = link;
  meter.classList.toggle("over", bytes > maxSize);
  meter.querySelector("meter").value = bytes;
  meter.querySelector("span").textContent =
    `${size(bytes)} of ${size(Number(maxSize))}`;
}

async function submit(form, { content, file, ...values }) {
  const data = new FormData();
  const maxSize = Number(form.dataset.maxSize);
  let [blob, key] = [payload(form)];

  if (!blob.size) throw new Refusal("There is nothing to paste yet.", "content");

  if (form.elements.encrypt.checked) {
    ({ blob, key } =
      await encrypt(blob, { title: values.title, filename: blob.name }));
    Object.assign(values, { title: "", encrypted: "on" });
  }

  if (blob.size > maxSize) {
    throw new Refusal(`${key ? "Encrypted, this" : "This"} is `
      + `${size(blob.size)}, and the limit is ${size(maxSize)}.`);
  }

  for (const [name, value] of Object.entries(values)) data.set(name, value);

  // As a file, typed text keeps its LF, and so its measured size.
  if (isLink(form)) data.set("content", content);
  else data.set("file", blob, blob.name ?? "");

  const created = await upload(form.action, data, form.querySelector("progress"));

  location.assign(created + (key ? keyFragment(key) : ""));
}

async function suggestLanguages(list) {
  const response = await fetch(new URL("prism/components.json", import.meta.url));
  const { languages: { meta, ...languages } } = await response.json();

  list.append(...Object.entries(languages).flatMap(
    ([value, { title, aliasTitles }]) => [
      el("option", { value }, title),
      ...Object.entries(aliasTitles ?? {})
        .map(([value, title]) => el("option", { value }, title)),
    ]));
}

function takeFork({ elements }) {
  const fork = recall("fork", "sessionStorage");

  if (fork) {
    const { content, language, encrypted } = JSON.parse(fork);

    remember("fork", "", "sessionStorage");
    elements.content.value = content;
    elements.content.setSelectionRange(0, 0);
    elements.language.value = language;
    elements.encrypt.checked = Boolean(encrypted);
  }
}

export default function (form) {
  const { elements, dataset } = form;

  for (const choice of elements.expires_in) {
    choice.parentElement.hidden = Number(choice.value) > (dataset.maxLife || Infinity);
  }

  if (!canEncrypt) {
    elements.encrypt.disabled = true;
    form.querySelector("#encryption small").textContent = "This needs HTTPS";
  }

  form.querySelector("#encryption").hidden = false;
  form.querySelector("kbd").hidden = false;

  elements.language.addEventListener("focus",
    () => suggestLanguages(elements.language.list), { once: true });

  form.addEventListener("input", () => refresh(form));

  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      form.requestSubmit();
    }
  });

  onSubmit(form, (values) => submit(form, values));
  setUpAttachment(form);
  takeFork(form);
  refresh(form);
}
