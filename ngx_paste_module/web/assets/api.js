// The JSON API, as whoever the browser's cookie says.

import { Refusal } from "./dom.js";
import { url } from "./page.js";

export const UNREACHABLE = "The server could not be reached. Try again.";

/** The Refusal for an answer's body, which a proxy may have written. */
export function refusal(status, text) {
  try {
    const { detail, title, field } = JSON.parse(text);

    return new Refusal(detail ?? title, field);
  } catch {
    return new Refusal(`The server answered with status ${status}.`);
  }
}

/** fetch(), with a network failure as a Refusal. */
export const request = (address, options) =>
  fetch(address, options).catch(() => {
    throw new Refusal(UNREACHABLE);
  });

/** api("POST", "v1/keys", { name }) gives the answer, or throws a Refusal. */
export async function api(method, path, body, headers = {}) {
  const response = await request(url(path), {
    method,
    body: body && JSON.stringify(body),
    headers: { ...headers, Accept: "application/json" },
  });
  const text = await response.text();

  if (!response.ok) throw refusal(response.status, text);

  return text ? JSON.parse(text) : null;
}
