// What bytes are, where the server cannot say because it has not seen them.

const IMAGES = {
  "image/png": /^\x89PNG\r\n/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF....WEBP/s,
};

/** A type that no browser runs. */
export function sniff(bytes) {
  const head = String.fromCharCode(...bytes.subarray(0, 4096));
  const controls = head.match(/[\0-\x06\x0e-\x1a\x1c-\x1f]/g)?.length ?? 0;

  return Object.keys(IMAGES).find((type) => IMAGES[type].test(head))
    ?? (controls > 1 + head.length / 50 ? "application/octet-stream"
                                        : "text/plain");
}

/** Keeps a byte order mark, so that Copy does. */
export const decode = (bytes) =>
  new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
