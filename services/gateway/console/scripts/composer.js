// The box in which a request is written, with its files.

import { post, upload } from "./api.js";
import { button, form, h } from "./dom.js";
import { size } from "./format.js";
import { t } from "./language.js";
import { go, runLink } from "./places.js";

// crypto.randomUUID exists only on HTTPS and localhost.
export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

/** `fields()` gives the rest of the CreateRunRequest, and `extras` go beside the send button. */
export function composer({ label, placeholder, fields, extras }) {
  const goal = h("textarea", { "aria-label": label, placeholder, required: true, rows: 2 });
  const files = attachments();
  let sent, id;

  async function start() {
    const request = { ...fields(), goal: goal.value, files: await files.upload() };
    // The same request keeps its id, so sending it again after a lost reply starts no second run.
    if (sent !== JSON.stringify(request)) [sent, id] = [JSON.stringify(request), newId()];
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    await post("v1/runs", { ...request, request_id: id, timezone: timeZone });
    go(runLink(id));
  }

  const element = form(
    "form.composer",
    start,
    goal,
    files.list,
    h("div.actions", {}, files.control, extras, h("button.primary", {}, t("send"))),
  );
  goal.addEventListener("keydown", (event) => {
    // Enter also confirms a word in a Chinese input method; Safari reports that as key 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229)
      return;
    event.preventDefault();
    element.requestSubmit();
  });
  element.addEventListener("dragover", (event) => event.preventDefault());
  element.addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    files.add(event.dataTransfer.files);
  });
  return { element, goal };
}

/** Files that the user picks, each under the name by which workers ask for it. */
export function attachments() {
  const chosen = new Set();
  const list = h("div.attachments", {}, h("p.muted", {}, t("fileHelp")));
  const onchange = () => {
    add(picker.files);
    picker.value = "";
  };
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange });

  function add(files) {
    for (const file of files) {
      const value = file.name.replace(/\.[^.]*$/, "");
      const name = h("input", { value, required: true, "aria-label": t("nameOf", file.name) });
      const entry = { file, name };
      const row = h(
        "div.attachment",
        {},
        name,
        h("span", {}, file.name, " ", h("span.muted", {}, size(file.size))),
        button("quiet", t("remove"), () => (chosen.delete(entry), row.remove())),
      );
      chosen.add(entry);
      list.append(row);
    }
  }

  return {
    add,
    list,
    control: [picker, button("plain", t("attach"), () => picker.click())],
    upload: () => Promise.all([...chosen].map(({ file, name }) => upload(name.value.trim(), file))),
  };
}
