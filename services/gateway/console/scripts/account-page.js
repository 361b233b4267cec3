// Signing in, and saying whom requests are for.

import { button, facts, failure, field, form, h } from "./dom.js";
import { forgetDrafts } from "./drafts.js";
import { storeKey, storedKey } from "./key.js";
import { t } from "./language.js";
import { caller, setUser, user } from "./session.js";

export function signInPage(error, restart) {
  return h(
    "div.page.narrow",
    {},
    h("h1", {}, t("keyTitle")),
    error.reason === "UNAUTHENTICATED"
      ? storedKey() && failure({ message: t("keyRefused") })
      : failure(error, restart),
    keyForm(restart),
  );
}

export function accountPage(restart) {
  const { tenant, name, user: fixed, rights } = caller();
  const typed = h("input", { value: user(), required: true, pattern: ".*\\S.*" });
  function save() {
    setUser(typed.value.trim());
    forgetDrafts();
    restart();
  }
  return h(
    "div.page.narrow",
    {},
    h("h1", {}, t("account")),
    facts([
      [t("tenant"), tenant],
      [t("signedInAs"), name],
      [t("user"), fixed],
      [t("rights"), rights.join(", ")],
    ]),
    !fixed &&
      form(
        "form.card.stack",
        save,
        field(t("user"), typed),
        h("p.muted", {}, t("userHelp")),
        h("div.actions", {}, h("button.plain", {}, t("save"))),
      ),
    keyForm(restart),
  );
}

function keyForm(restart) {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    "data-first": true,
  });
  function use(key) {
    storeKey(key);
    restart();
  }
  return form(
    "form.card.stack",
    () => use(input.value.trim()),
    field(t("key"), input),
    h("p.muted", {}, t("keyHelp"), " ", h("code", {}, "cardmesh keys create")),
    h(
      "div.actions",
      {},
      h("button.primary", {}, t("signIn")),
      storedKey() && button("plain", t("signOut"), () => use("")),
    ),
  );
}
