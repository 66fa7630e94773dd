// Sizes, counts and times in words.

const UNITS = [
  ["year", 365 * 86400], ["month", 30 * 86400], ["day", 86400],
  ["hour", 3600], ["minute", 60], ["second", 1],
];

export const count = (n, noun) =>
  `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function size(bytes) {
  if (bytes < 1024) return count(bytes, "byte");

  const [unit, scale] = bytes < 2 ** 20 ? ["KB", 2 ** 10] : ["MB", 2 ** 20];

  return `${Number((bytes / scale).toFixed(1))} ${unit}`;
}

/** "3 days"; a little under one unit already counts as one. */
export function duration(seconds) {
  const [unit, length] =
    UNITS.find(([, length]) => seconds >= 0.98 * length) ?? UNITS.at(-1);

  return count(Math.round(seconds / length), unit);
}

/** Words a <time> as "in 3 days" or "2 hours ago", and returns it. */
export function showTime(element) {
  const date = new Date(element.dateTime);
  const seconds = (date - Date.now()) / 1000;

  element.title = date.toLocaleString();
  element.textContent = Math.abs(seconds) < 5 ? "just now"
    : seconds > 0 ? `in ${duration(seconds)}` : `${duration(-seconds)} ago`;

  return element;
}

/** A <time> for an RFC 3339 text. */
export const time = (dateTime) =>
  showTime(Object.assign(document.createElement("time"), { dateTime }));

setInterval(() => document.querySelectorAll("time").forEach(showTime), 20000);
