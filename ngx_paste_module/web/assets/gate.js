// The page before a paste with a password, or one that burns.
//
// Such a paste is sent only once, in answer to this form: as its page, or if it
// is large or not text, as its bytes.  Either is shown in place, which keeps the
// key in the address and leaves no form for Reload to send again.

import { refusal, request } from "./api.js";
import { checkKey } from "./cipher.js";
import { attempt, onSubmit, showRefusal } from "./dom.js";
import { fragmentKey } from "./fragment.js";
import { decode } from "./media.js";
import { start, unlocked } from "./page.js";
import { Viewer } from "./viewer.js";

function showPage(html) {
  const page = new DOMParser().parseFromString(html, "text/html");

  document.title = page.title;
  document.querySelector("main").replaceWith(page.querySelector("main"));
  document.querySelector("[autofocus]")?.focus();
  start();
}

function filenameOf(response) {
  const [, encoded, plain = ""] = response.headers.get("Content-Disposition")
    ?.match(/.*filename\*=UTF-8''([^;]*)|filename="([^"]*)"/i) ?? [];

  return encoded ? decodeURIComponent(encoded) : plain;
}

function showRaw(element, response, bytes) {
  const viewer = new Viewer(element);

  element.hidden = false;

  return attempt(
    (message) => viewer.offer("problem", { textContent: message }),
    () => element.dataset.encrypted
      ? viewer.showEncrypted(decode(bytes))
      : viewer.showBytes(bytes, {
        type: response.headers.get("Content-Type"),
        filename: filenameOf(response),
      }));
}

export default function (form) {
  const element = document.querySelector(".viewer");
  const check = () => element.dataset.encrypted && checkKey(fragmentKey());

  onSubmit(form, async (values) => {
    check();

    const response = await request(location.href, {
      method: "POST",
      body: new URLSearchParams(values),
      headers: { Accept: "text/html" },
    });
    const bytes = new Uint8Array(await response.arrayBuffer());
    const type = response.headers.get("Content-Type") ?? "";

    if (response.ok) unlocked.password = values.password ?? "";

    if (type.startsWith("text/html")) {
      showPage(decode(bytes));
    } else if (response.ok) {
      form.remove();
      await showRaw(element, response, bytes);
    } else {
      throw refusal(response.status, "");
    }
  });

  form.querySelector("button").disabled = false;

  return attempt((message) => showRefusal(form, message), check);
}
