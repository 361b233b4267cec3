// What the user thinks of a report. It shapes the voice of their later ones.

import { all, post, remove, runPath } from "./api.js";
import { attempt, button, fill, form, h } from "./dom.js";
import { t } from "./language.js";

export function feedback(run) {
  const given = h("div.stack", { "aria-live": "polite" });
  const text = h("input", {
    required: true,
    maxlength: 500,
    placeholder: t("feedbackHint"),
    "aria-label": t("feedback"),
  });

  async function list() {
    const entries = await all("v1/feedback", "feedback", { user: run.user });
    fill(
      given,
      entries.map((entry) =>
        h(
          "p.notice",
          {},
          h("span", {}, entry.text),
          button("quiet", t("remove"), () => attempt(element, () => withdraw(entry))),
        ),
      ),
    );
  }

  async function withdraw(entry) {
    await remove(`v1/feedback/${encodeURIComponent(entry.feedback_id)}`);
    await list();
  }

  async function save() {
    await post(`${runPath(run.request_id)}/feedback`, { text: text.value });
    text.value = "";
    await list();
  }

  const element = form(
    "form.stack",
    save,
    h("p.muted", {}, t("feedbackHelp")),
    h("div.row", {}, text, h("button.plain", {}, t("save"))),
    given,
  );
  attempt(element, list);
  return h("details", {}, h("summary", {}, t("giveFeedback")), element);
}
