// Brings a page to life.  An element with data-module="NAME" is handed to the
// default export of NAME.js, so that a page loads only the code that it uses.

import { attempt, toast } from "./dom.js";
import { showTime } from "./format.js";
import { remember } from "./storage.js";

const settings = document.documentElement.dataset;

/** The mount, as a URL. */
export const root = new URL(settings.root, location);

/** "account", "anonymous" or ""; undefined where the page is everyone's. */
export const viewer = settings.viewer;

/** The password that opened this page's paste, for what else it guards. */
export const unlocked = { password: "" };

/** The address of a path below the mount. */
export const url = (path) => new URL(`./${path}`, root).href;

/**
 * One of our addresses as the server wrote it, put right for this browser.
 * Without paste_base_url, a server behind a proxy can only guess its base.
 */
export const publicUrl = (written, path) =>
  "fixedBase" in settings ? written : url(path);

export function start() {
  if (viewer !== undefined) remember("viewer", viewer);

  for (const link of document.querySelectorAll(".top nav a")) {
    if (link.pathname === location.pathname) link.ariaCurrent = "page";
  }

  document.querySelectorAll("time").forEach(showTime);

  for (const element of document.querySelectorAll("[data-module]")) {
    attempt(toast, async () => {
      const module = await import(`./${element.dataset.module}.js`);

      await module.default(element);
    }).then(() => element.toggleAttribute("data-ready", true));
  }
}
