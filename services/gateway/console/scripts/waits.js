// What a run needs from a person: an answer, an approval, or word of what happened.

import { post, runPath } from "./api.js";
import { attempt, button, field, form, h } from "./dom.js";
import { checked, pretty } from "./json.js";
import { t } from "./language.js";
import { planEditor, planSummary, skillsOf } from "./plan-editor.js";

const CONTROLS = {
  WAIT_KIND_QUESTION: question,
  WAIT_KIND_PLAN_APPROVAL: planApproval,
  WAIT_KIND_TASK_APPROVAL: taskApproval,
  WAIT_KIND_UNCLEAR_OUTCOME: unclearOutcome,
};

export function waitCard(run, wait) {
  const decided_by = localStorage.getItem("cardmesh.user") ?? "";
  const send = (response) =>
    post(`${runPath(run.request_id)}/resume`, { wait_id: wait.wait_id, decided_by, ...response });
  const respond = (response) => attempt(card, () => send(response));
  const reject = button(
    "plain.danger",
    t(wait.kind === "WAIT_KIND_QUESTION" ? "decline" : "reject"),
    () => {
      const reason = prompt(t("rejectWhy"));
      if (reason !== null) respond({ reject: reason });
    },
  );
  const { controls, response } = (CONTROLS[wait.kind] ?? taskApproval)({
    run,
    wait,
    respond,
    reject,
  });
  const card = form(
    "form.card.stack.wait",
    () => send(response()),
    h("h2", {}, t(wait.kind), " ", wait.task_id && h("span.tag", {}, wait.task_id)),
    wait.kind !== "WAIT_KIND_PLAN_APPROVAL" && h("p.question", {}, wait.question?.text),
    controls,
  );
  card.dataset.wait = wait.wait_id;
  return card;
}

function question({ wait, respond, reject }) {
  const answer = h("input.answer", {
    required: true,
    "aria-label": t("yourAnswer"),
    placeholder: t("yourAnswer"),
  });
  const choices = wait.question.choices.map((text) =>
    button("chip", text, () => respond({ answer: text })),
  );
  return {
    controls: [
      h("div.chips", {}, choices),
      h("div.row", {}, answer, h("button.primary", {}, t("answer")), reject),
    ],
    response: () => ({ answer: answer.value }),
  };
}

function planApproval({ run, reject }) {
  const pending = run.tasks
    .filter((task) => task.state === "TASK_STATE_PENDING")
    .map((task) => task.plan);
  const skills = skillsOf(run.team);
  const summary = planSummary(pending, skills);
  const approve = h("button.primary", {}, t("approve"));
  let editor;
  const edit = button("plain", t("editPlan"), () => {
    if (editor) editor.element.replaceWith(summary);
    editor = editor ? null : planEditor(pending, skills);
    if (editor) summary.replaceWith(editor.element);
    edit.textContent = t(editor ? "discardEdits" : "editPlan");
    approve.textContent = t(editor ? "approveEdited" : "approve");
  });
  return {
    controls: [summary, h("div.actions", {}, approve, edit, reject)],
    response: () => (editor ? { plan: { tasks: editor.tasks() } } : { approve: true }),
  };
}

function taskApproval({ wait, reject }) {
  const input = pretty(wait.input_json);
  return {
    controls: [
      input && h("pre", {}, input),
      h("div.actions", {}, h("button.primary", {}, t("approve")), reject),
    ],
    response: () => ({ approve: true }),
  };
}

function unclearOutcome({ wait, respond, reject }) {
  const result = h("textarea.code", { rows: 3, required: true, spellcheck: "false" });
  return {
    controls: [
      wait.input_json && h("pre", {}, pretty(wait.input_json)),
      field(t("itsResult"), result),
      h(
        "div.actions",
        {},
        h("button.plain", {}, t("didHappen")),
        button("plain", t("runAgain"), () => respond({ approve: true })),
        reject,
      ),
    ],
    response: () => ({ result_json: checked(result.value, t("itsResult")) }),
  };
}
