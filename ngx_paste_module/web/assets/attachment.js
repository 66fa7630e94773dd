// The editor's file: chosen, dropped or pasted.  It takes the text box's place.

export function setUpAttachment(form) {
  const { file: input, content } = form.elements;
  const panel = form.querySelector("#attachment");

  function show() {
    const [file] = input.files;

    panel.querySelector("h2").textContent = file?.name;
    panel.hidden = !file;
    content.hidden = Boolean(file);
    (file ? form.querySelector("#create") : content).focus();
  }

  function attach(...files) {
    const transfer = new DataTransfer();

    for (const file of files) transfer.items.add(file);

    input.files = transfer.files;
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function take(event, { files: [file] }) {
    if (file) {
      event.preventDefault();
      attach(file);
    }
  }

  input.classList.add("unseen");
  input.addEventListener("input", show);
  panel.querySelector("button").onclick = () => attach();

  // An office program offers a picture of the text beside the text.
  content.addEventListener("paste", (event) => {
    if (!event.clipboardData.getData("text/plain")) take(event, event.clipboardData);
  });

  addEventListener("dragover", (event) => {
    if (event.dataTransfer.types.includes("Files")) {
      event.preventDefault();
      form.classList.add("dropping");
    }
  });

  addEventListener("dragleave", () => form.classList.remove("dropping"));

  addEventListener("drop", (event) => {
    form.classList.remove("dropping");
    take(event, event.dataTransfer);
  });

  show();
}
