// Sends the editor's form.  Only XMLHttpRequest reports an upload's progress.

import { refusal, UNREACHABLE } from "./api.js";
import { Refusal } from "./dom.js";

/** Gives the address that the server sends the browser on to. */
export function upload(address, data, progress) {
  const request = new XMLHttpRequest();

  progress.value = 0;
  progress.hidden = false;

  return new Promise((resolve, reject) => {
    request.upload.onprogress = ({ loaded, total }) => {
      progress.value = loaded / (total || 1);
    };

    request.onload = () => request.status === 200
      ? resolve(request.responseURL)
      : reject(refusal(request.status, request.responseText));

    request.onerror = () => reject(new Refusal(UNREACHABLE));

    request.open("POST", address);
    request.setRequestHeader("Accept", "application/json");
    request.send(data);
  }).finally(() => {
    progress.hidden = true;
  });
}
