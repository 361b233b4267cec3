// What the user thinks of a report. It shapes the voice of their later ones.

import { list, post, remove, runPath } from "../api.js";
import { attempt, button, fill, form, h } from "../dom.js";
import { bound, draft } from "../drafts.js";
import { t } from "../language.js";
import { may } from "../session.js";

export function feedback(run) {
  const given = h("div.stack", { "aria-live": "polite" });
  const written = draft(`feedback/${run.request_id}`);
  const text = bound(
    written,
    "text",
    h("input", {
      required: true,
      maxlength: 500,
      placeholder: t("feedbackHint"),
      "aria-label": t("feedback"),
    }),
  );

  async function draw() {
    const { items: entries } = await list("v1/feedback", "feedback", { user: run.user });
    fill(
      given,
      entries.map((entry) =>
        h(
          "p.notice",
          {},
          h("span", {}, entry.text),
          may("admin") &&
            button("quiet", t("remove"), () => attempt(element, () => withdraw(entry))),
        ),
      ),
    );
  }

  async function withdraw(entry) {
    await remove(`v1/feedback/${encodeURIComponent(entry.feedback_id)}`);
    await draw();
  }

  async function save() {
    await post(`${runPath(run.request_id)}/feedback`, { text: text.value });
    text.value = written.text = "";
    await draw();
  }

  const element = form(
    "form.stack",
    save,
    h("p.muted", {}, t("feedbackHelp")),
    h("div.row", {}, text, h("button.plain", {}, t("save"))),
    given,
  );
  const ontoggle = ({ newState }) => newState === "open" && attempt(element, draw);
  return h("details.feedback", { ontoggle }, h("summary", {}, t("giveFeedback")), element);
}
