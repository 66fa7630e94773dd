// Syntax colours as spans.  Prism runs in a worker that can be stopped, since
// some texts take its patterns forever.

const MAX_LENGTH = 1 << 20; // the rest stays plain
const PATIENCE = 20000;

export async function highlight(text, language) {
  if (!language) return [];

  const worker = new Worker(new URL("highlight-worker.js", import.meta.url));

  const spans = await new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.postMessage({ text: text.slice(0, MAX_LENGTH), language });
    setTimeout(resolve, PATIENCE, []);
  });

  worker.terminate();

  return spans;
}
