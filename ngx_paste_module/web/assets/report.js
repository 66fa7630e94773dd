// Sends a report to the admins.

import { api } from "./api.js";
import { onSubmit } from "./dom.js";

export default function (form) {
  const thanks = document.getElementById("thanks");

  form.querySelector("button").hidden = false;

  onSubmit(form, async (report) => {
    await api("POST", "v1/reports", report);
    form.remove();
    thanks.hidden = false;
    thanks.focus();
  });
}
