// The part of a paste's address that no server sees: "#key=KEY&L3-L7".

const parts = () => location.hash.slice(1).split("&");

export const keyFragment = (key) => `#key=${key}`;

export const fragmentKey = () =>
  parts().find((part) => part.startsWith("key="))?.slice("key=".length);

/** The first and the last of the lines that it names; or an empty array. */
export function fragmentLines() {
  const [, from, to = from] = parts().at(-1).match(/^L(\d+)(?:-L?(\d+))?$/) ?? [];

  return from ? [Math.min(from, to), Math.max(from, to)] : [];
}

/** The present fragment, naming these lines instead. */
export function linesFragment(from, to = from) {
  const key = fragmentKey();

  return `${key ? `${keyFragment(key)}&` : "#"}L${Math.min(from, to)}`
    + (from === to ? "" : `-L${Math.max(from, to)}`);
}
