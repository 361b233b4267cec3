// The box in which a request is written, with its values and files.

import { post } from "../api.js";
import { field, form, h, pause } from "../dom.js";
import { bound, draft, newId } from "../drafts.js";
import { attachments } from "../forms/attachments.js";
import { valueForm } from "../forms/value-form.js";
import { checked, parseObject } from "../json.js";
import { t } from "../language.js";

/** `thread` is the user and the conversation's id. `onSent` is given the new run. */
export function composer(team, thread, label, onSent) {
  const name = `message/${thread.conversation_id}`;
  const message = draft(name, { goal: "", files: [], input: "", today: "", approve: false });
  const schema = team.input_schema_json && parseObject(team.input_schema_json);
  const values = schema?.properties && valueForm(schema, {}, draft(`${name}/${team.name}`));
  const files = attachments(message.files, team.files);
  const goal = h("textarea", {
    "aria-label": label,
    placeholder: t(team.fixed_plan ? "noGoalNeeded" : "requestHint"),
    required: !team.fixed_plan,
    rows: 1,
    "data-first": true,
  });

  // With no words to use up, a second click or Enter would run a fixed plan again.
  const submit = h(team.fixed_plan ? "button.primary.decisive" : "button.primary", {}, t("send"));
  const holdBack = () => team.fixed_plan && pause([submit]);
  holdBack();

  async function send() {
    if (submit.ariaDisabled === "true") return;
    const request = {
      ...thread,
      team: team.name,
      goal: message.goal,
      input_json: values ? JSON.stringify(values.read()) : checked(message.input, t("inputValues")),
      approve_plan: message.approve,
      today: message.today,
      timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
      files: await files.upload(),
    };
    // The same request keeps its id, so sending it again after a lost reply starts no second run.
    const sent = JSON.stringify(request);
    if (message.sent !== sent) Object.assign(message, { sent, id: newId() });
    const { run } = await post("v1/runs", { ...request, request_id: message.id });
    message.sent = null;
    if (message.goal === request.goal) message.goal = goal.value = "";
    files.clear();
    holdBack();
    onSent(run);
  }

  const element = form(
    "form.composer",
    send,
    values?.element,
    bound(message, "goal", goal),
    files.list,
    h("div.actions", {}, files.control, options(message, !values), submit),
  );
  goal.addEventListener("keydown", (event) => {
    // Enter also confirms a word in a Chinese input method; Safari reports that as key 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229)
      return;
    event.preventDefault();
    if (!event.repeat) element.requestSubmit();
  });
  // Enter in one of a team's fields must not send a form that is half filled in.
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input, select")) event.preventDefault();
  });
  element.addEventListener("dragover", (event) => event.preventDefault());
  element.addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    files.add(event.dataTransfer.files);
  });
  return {
    element,
    write(text) {
      message.goal = goal.value = text;
      goal.focus();
    },
  };
}

function options(message, takesJson) {
  const json = h("textarea.code", { placeholder: "{}", spellcheck: "false" });
  return h(
    "details.options",
    { open: Boolean(message.approve || message.today || message.input) },
    h("summary", {}, t("options")),
    h(
      "div.fields",
      {},
      h(
        "label.check",
        {},
        bound(message, "approve", h("input", { type: "checkbox" })),
        t("approveFirst"),
      ),
      field(t("today"), bound(message, "today", h("input", { type: "date" }))),
      takesJson && field(t("inputValues"), bound(message, "input", json)),
    ),
  );
}
