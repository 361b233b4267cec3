// Files that the user picks, and the names under which a team's skills look for them.

import { upload } from "../api.js";
import { button, fill, h } from "../dom.js";
import { bound } from "../drafts.js";
import { size } from "../format.js";
import { localized, t } from "../language.js";

/** `chosen` is a draft's list. `places` are the team's own names for files, if it lists any. */
export function attachments(chosen, places) {
  const list = h("div.attachments");
  const onchange = () => {
    add(picker.files);
    picker.value = "";
  };
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange });
  // The supervisor finds the place for a file by its whole name. With no places, it cannot.
  const usualName = (file) => (places.length ? file.name : file.name.replace(/(?<=.)\.[^.]*$/, ""));

  function add(files) {
    for (const file of files) chosen.push({ file });
    draw();
  }

  function row(entry) {
    const { file } = entry;
    const about = { "aria-label": t("nameOf", file.name) };
    const option = ({ name, description }) =>
      h("option", { value: name }, [name, localized(description)].filter(Boolean).join(": "));
    const name = places.length
      ? h("select", about, h("option", { value: "" }, t("anyPlace")), places.map(option))
      : h("input", { ...about, placeholder: usualName(file) });
    return h(
      "div.attachment",
      {},
      h("span", {}, file.name, " ", h("span.muted", {}, size(file.size))),
      bound(entry, "name", name),
      button("quiet", t("remove"), () => (chosen.splice(chosen.indexOf(entry), 1), draw())),
    );
  }

  function draw() {
    fill(
      list,
      chosen.map(row),
      chosen.length > 0 && !places.length && h("p.muted", {}, t("fileHelp")),
    );
  }

  draw();
  return {
    add,
    clear: () => (chosen.splice(0), draw()),
    list,
    control: [picker, button("plain", t("attach"), () => picker.click())],
    upload: () =>
      Promise.all(chosen.map(({ file, name }) => upload(name?.trim() || usualName(file), file))),
  };
}
