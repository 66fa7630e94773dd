// Signs in, or up, and then shows the same page as that account.

import { api } from "./api.js";
import { onSubmit } from "./dom.js";

async function signIn({ create, ...credentials }) {
  if (create) await api("POST", "v1/users", credentials);

  await api("POST", "v1/sessions", credentials);
  location.reload();
}

export default function (card) {
  card.querySelector("#sign-up")?.removeAttribute("hidden");

  for (const form of card.querySelectorAll("form")) onSubmit(form, signIn);
}
