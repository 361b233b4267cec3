// The user's API key. It lasts as long as the tab.

import { button, field, h } from "./dom.js";
import { t } from "./language.js";

const STORED = "cardmesh.key";
let asking;

export const storedKey = () => sessionStorage.getItem(STORED);

export const forgetKey = () => sessionStorage.removeItem(STORED);

/** Resolves to whether the user gave a key. Calls that were refused together share one dialog. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const input = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*" });
    const onclose = () => {
      if (dialog.returnValue) sessionStorage.setItem(STORED, input.value.trim());
      dialog.remove();
      asking = undefined;
      resolve(Boolean(dialog.returnValue));
    };
    const dialog = h(
      "dialog",
      { onclose, "aria-label": t("keyTitle") },
      h(
        "form.stack",
        { method: "dialog" },
        h("h2", {}, t("keyTitle")),
        h("p.muted", {}, t("keyHelp"), " ", h("code", {}, "cardmesh keys create")),
        storedKey() && h("p.notice.bad", { role: "alert" }, t("keyRefused")),
        field(t("key"), input),
        h(
          "div.actions",
          {},
          h("button.primary", { value: "given" }, t("continue")),
          button("plain", t("notNow"), () => dialog.close()),
        ),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
