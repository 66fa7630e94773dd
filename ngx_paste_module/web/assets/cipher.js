// End-to-end encryption.  What the server stores is base64 of a 12-byte nonce
// and AES-256-GCM of: a line of JSON with the title and the file name, then the
// paste's bytes.  The key is base64url.

import { Refusal } from "./dom.js";

const NONCE = 12;

/** Browsers have it only over HTTPS and on localhost. */
export const canEncrypt = Boolean(crypto.subtle);

function toBase64(bytes) {
  const pieces = [];

  for (let i = 0; i < bytes.length; i += 8192) {
    pieces.push(String.fromCharCode.apply(null, bytes.subarray(i, i + 8192)));
  }

  return btoa(pieces.join(""));
}

function fromBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);

  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);

  return bytes;
}

const random = (length) => crypto.getRandomValues(new Uint8Array(length));

async function run(direction, secret, iv, data) {
  const key = await crypto.subtle.importKey(
    "raw", secret, "AES-GCM", false, [direction]);

  return new Uint8Array(
    await crypto.subtle[direction]({ name: "AES-GCM", iv }, key, data));
}

export async function encrypt(blob, about) {
  const [secret, nonce] = [random(32), random(NONCE)];
  const plain = new Blob([JSON.stringify(about), "\n", blob]);
  const sealed = await run("encrypt", secret, nonce, await plain.arrayBuffer());

  return {
    // The nonce is a multiple of three bytes, so the two can be joined.
    blob: new Blob([toBase64(nonce), toBase64(sealed)]),
    key: toBase64(secret).replace(/[+/=]/g,
      (c) => ({ "+": "-", "/": "_", "=": "" })[c]),
  };
}

/** Refuses at once what could never work, so that no paste is burnt for it. */
export function checkKey(key) {
  if (!canEncrypt) {
    throw new Refusal("This paste is encrypted, and opening it needs HTTPS.");
  }

  if (!/^[\w-]{43}$/.test(key ?? "")) {
    throw new Refusal("This paste is encrypted, and its key is missing from "
      + "the address. Ask for the whole link, with what follows the #.");
  }
}

/** Gives { bytes, title, filename }. */
export async function decrypt(text, key) {
  checkKey(key);

  try {
    const secret = fromBase64(key.replaceAll("-", "+").replaceAll("_", "/"));
    const sealed = fromBase64(text);
    const plain = await run("decrypt", secret,
      sealed.subarray(0, NONCE), sealed.subarray(NONCE));
    const end = plain.indexOf(10);
    const { title = "", filename = "" } =
      JSON.parse(new TextDecoder().decode(plain.subarray(0, end)));

    return {
      bytes: plain.subarray(end + 1),
      title: String(title),
      filename: String(filename),
    };
  } catch {
    throw new Refusal("The key in this address does not open this paste.");
  }
}
