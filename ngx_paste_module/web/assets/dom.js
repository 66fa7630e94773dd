// Building elements, and telling the user how things went.  Strings only ever
// become text nodes.

/** el("a.button.quiet", { href }, "text", child); falsy children are left out. */
export function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);

  if (classes.length) element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));

  return element;
}

/** A failure whose message is meant for the user, and the field at fault. */
export class Refusal extends Error {
  constructor(message, field) {
    super(message);
    this.field = field;
  }
}

/** Runs work, and hands a Refusal's message and field to tell. */
export async function attempt(tell, work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    tell(error.message, error.field);
  }
}

let toastTimer;

export function toast(message) {
  const element = document.getElementById("toast");

  element.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), 4000);
}

/** A button that runs action, and shows its refusal as a toast. */
export const button = (label, action, classes = "") =>
  el(`button${classes}`,
    { type: "button", onclick: () => attempt(toast, action) }, label);

/**
 * Puts message in the form's alert, and the focus on the field at fault, which
 * it calls by its label: "slug: is taken" becomes "Custom address is taken".
 */
export function showRefusal(form, message, field) {
  const control = field && form.elements[field];
  const label = control?.labels?.[0]?.firstChild.nodeValue?.trim();

  form.querySelector("[role=alert]").textContent =
    label ? message.replace(`${field}:`, label) : message;

  for (const other of form.elements) other.ariaInvalid = null;

  if (control instanceof HTMLElement) {
    control.ariaInvalid = "true";
    control.focus();
  }
}

/** Calls action with the form's values, one submission at a time. */
export function onSubmit(form, action) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;

    form.ariaBusy = "true";
    showRefusal(form, "");

    try {
      await attempt(
        (message, field) => showRefusal(form, message, field),
        () => action(Object.fromEntries(new FormData(form, event.submitter))));
    } finally {
      form.ariaBusy = null;
    }
  });
}

/** A modal form, which closes once action has succeeded. */
export function ask({ title, body = [], label, danger }, action) {
  const form = el("form.stack", {},
    el("h2", {}, title),
    body,
    el("p.notice.error", { role: "alert" }),
    el("div.actions", {},
      el(danger ? "button.primary.danger" : "button.primary", {}, label),
      button("Cancel", () => dialog.close())));
  const dialog = el("dialog",
    { ariaLabel: title, onclose: () => dialog.remove() }, form);

  onSubmit(form, async (values) => {
    await action(values);
    dialog.close();
  });

  document.body.append(dialog);
  dialog.showModal();
}

export const field = (label, properties) =>
  el("label", {}, label, el("input", properties));

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Plain HTTP has only the older interface, which also needs no permission.
    document.addEventListener("copy", (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    }, { once: true });
    document.execCommand("copy");
  }

  toast("Copied");
}
