// A terminal's colours as spans.  All its other escape sequences are dropped.

const SEQUENCE =
  /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;

// Black and white would each vanish in one of the themes.
const COLOURS = ["muted", "red", "green", "yellow", "blue", "magenta", "cyan", "text"];

const ATTRIBUTES = {
  1: { fontWeight: "700" },
  2: { opacity: "0.7" },
  3: { fontStyle: "italic" },
  4: { textDecoration: "underline" },
  9: { textDecoration: "line-through" },
  22: { fontWeight: "", opacity: "" },
  23: { fontStyle: "" },
  24: { textDecoration: "" },
  29: { textDecoration: "" },
  39: { color: "" },
  49: { background: "" },
};

/** One of the 256 numbered colours. */
function numbered(n) {
  if (n < 16) return `var(--${COLOURS[n % 8]})`;

  const levels = n >= 232 ? Array(3).fill(8 + 10 * (n - 232))
    : [36, 6, 1].map((step) => Math.floor((n - 16) / step) % 6)
      .map((level) => level && 55 + 40 * level);

  return `rgb(${levels})`;
}

/** Takes the rest of a code 38 or 48 off codes. */
const extended = (codes) =>
  codes.shift() === 5 ? numbered(codes.shift()) : `rgb(${codes.splice(0, 3)})`;

/** The style that follows a sequence; null is plain text. */
function restyle(style, parameters) {
  const codes = parameters.replace("2::", "2:").split(/[;:]/, 64).map(Number);

  while (codes.length) {
    const code = codes.shift();
    const [tens, ones] = [Math.floor(code / 10), code % 10];
    let change = ATTRIBUTES[code];

    if ([3, 4, 9, 10].includes(tens) && ones < 9) {
      const colour = ones === 8 ? extended(codes) : numbered(ones);

      change = tens % 3 === 0 ? { color: colour }
        : { background: `color-mix(in srgb, ${colour} 25%, transparent)` };
    }

    style = code === 0 ? null : { ...style, ...change };
  }

  return style;
}

export const hasAnsi = (text) => text.includes("\x1b[");

/** Gives the text without its sequences, and its spans. */
export function parseAnsi(source) {
  const spans = [];
  let style = null;
  let start = 0;
  let removed = 0;

  function close(end) {
    if (style && end > start) spans.push({ start, end, style });
    start = end;
  }

  const text = source.replace(SEQUENCE, (sequence, parameters, command, at) => {
    if (command === "m") {
      close(at - removed);
      style = restyle(style, parameters);
    }

    removed += sequence.length;

    return "";
  });

  close(text.length);

  return { text, spans };
}
