// What a run needs from a person: an answer, an approval, or word of what happened.
//
// Only an answer is sent by Enter in a field. All else takes its own button.

import { list, post, previewInputs, readRun, runPath, unlessUnknown } from "../api.js";
import { attempt, button, decisive, field, fill, form, h, loaded } from "../dom.js";
import { bound, draft } from "../drafts.js";
import { moment, skillName, titleOf, wholeOf } from "../format.js";
import { valueForm } from "../forms/value-form.js";
import { valueList } from "../forms/value-list.js";
import { checked, parseObject } from "../json.js";
import { t } from "../language.js";
import { runLink } from "../places.js";
import { decidedBy, may, mayRunAs } from "../session.js";
import { skillsOf } from "../teams.js";
import { planEditor, planSummary, previewedPlan } from "./plan.js";

const BODIES = {
  WAIT_KIND_QUESTION: question,
  WAIT_KIND_PLAN_APPROVAL: planApproval,
  WAIT_KIND_TASK_APPROVAL: taskApproval,
  WAIT_KIND_UNCLEAR_OUTCOME: unclearOutcome,
};

export function waitCard(run, wait, { onSettled, isInbox }) {
  const state = draft(`wait/${run.request_id}/${wait.wait_id}`, { typed: {} });
  const right = wait.kind === "WAIT_KIND_QUESTION" ? "run" : "approve";
  const isLimited = wait.kind === "WAIT_KIND_TASK_APPROVAL" && wait.responses.length > 0;
  const isAllowed = right === "run" ? mayRunAs(run.user) : may(right);
  const allows = (what) => isAllowed && (!isLimited || wait.responses.includes(what));

  /** `response` is called inside the attempt, so that it may throw to say what is wrong. */
  function respond(response) {
    const send = () =>
      post(`${runPath(run.request_id)}/resume`, {
        wait_id: wait.wait_id,
        decided_by: decidedBy(),
        ...response(),
      });
    attempt(card, () => send().finally(onSettled));
  }

  async function load() {
    const asked = await origin(run, wait);
    const reject = allows("reject") ? rejection(wait, state, respond) : null;
    const build = BODIES[wait.kind] ?? taskApproval;
    return [
      asked.run !== run &&
        h(
          "p.muted",
          {},
          t("fromTeam"),
          " ",
          h("a", { href: runLink(asked.run.request_id) }, asked.run.team),
        ),
      await build({ ...asked, state, allows, respond, reject, isInbox }),
      !isAllowed &&
        h("p.muted", {}, may(right) ? t("askedOf", run.user) : t("needsRight", right)),
    ];
  }

  const card = h(
    "section.card.stack.wait.open",
    { tabindex: -1, "aria-label": t(wait.kind) },
    isInbox &&
      h(
        "p.origin",
        {},
        h("a", { href: runLink(run.request_id) }, titleOf(run)),
        h("span.muted", {}, [run.team, run.user].filter(Boolean).join(" · ")),
        h("span.muted", {}, moment(wait.open_time)),
      ),
    h(
      "header.title",
      {},
      h("h2", {}, t(wait.kind)),
      h("small.muted", {}, t("expires"), " ", moment(wait.expire_time)),
    ),
    loaded(load),
  );
  return card;
}

/** The run in which a copied wait began, with its own tasks and skills, if the caller may read it. */
async function origin(run, wait) {
  if (!wait.child_wait_id) return { run, wait };
  const child = await readRun(await childOf(run, wait.task_id)).catch(unlessUnknown);
  const own = child?.run.waits.find(({ wait_id }) => wait_id === wait.child_wait_id);
  return own ? origin(child.run, own) : { run, wait };
}

async function childOf(run, taskId) {
  const part_of = taskId.replace(/(\[\d+\]|@\d+)$/, "");
  const query = { part_of, states: ["running", "waiting"] };
  const tasks =
    part_of === taskId
      ? run.tasks
      : (await list(`${runPath(run.request_id)}/tasks`, "tasks", query)).items;
  return tasks.find(({ task_id }) => task_id === taskId)?.child_request_id;
}

function question({ wait, state, allows, respond, reject, isInbox }) {
  const about = { required: true, "aria-label": t("yourAnswer"), placeholder: t("yourAnswer") };
  const answer = bound(state, "answer", h("input", { ...about, "data-first": !isInbox }));
  const choice = (text) => decisive("chip", text, () => respond(() => ({ answer: text })));
  return [
    h("p.question", {}, wait.question.text),
    allows("answer") && [
      h("div.chips", {}, wait.question.choices.map(choice)),
      form(
        "form.row",
        () => respond(() => ({ answer: answer.value })),
        answer,
        h("button.primary", {}, t("answer")),
        reject?.opener,
      ),
    ],
    reject?.element,
  ];
}

async function taskApproval(asked) {
  const { schema, name, sources } = await subjectOf(asked);
  const values = parseObject(asked.wait.input_json);
  function editor() {
    const { element, read } = valueForm(schema, values, asked.state.typed);
    return { element, response: () => ({ approve: true, input_json: changes(values, read()) }) };
  }
  const summary = () => valueList(schema, values, sources) || h("p.muted", {}, t("noValues"));
  return [
    h("p.question", {}, asked.wait.question?.text),
    name && h("p", {}, h("code.tag", {}, name)),
    approval(asked, { summary, editor, response: { approve: true } }),
  ];
}

async function planApproval(asked) {
  if (asked.wait.child_wait_id) {
    // The child's team is closed to this caller, so there is only the plan as a file would have it.
    const summary = () => valueList({}, parseObject(asked.wait.input_json));
    return approval(asked, { summary, response: { approve: true } });
  }
  const plan = await previewedPlan(asked.run, asked.wait);
  return approval(asked, {
    summary: () => planSummary(plan),
    editor: () => planEditor(plan, asked.state),
    response: plan.response,
  });
}

async function unclearOutcome(asked) {
  const { run, wait, state, allows, respond, reject } = asked;
  const [{ schema, output, sources }, [known]] = await Promise.all([
    subjectOf(asked),
    previewInputs(run, wait),
  ]);
  const values = parseObject(known?.input_json ?? wait.input_json);
  const json = bound(state, "result", h("textarea.code", { rows: 2, spellcheck: "false" }));
  const fields = output?.properties && valueForm(output, {}, state.typed);
  const result = () =>
    fields ? JSON.stringify(fields.read()) : checked(json.value, t("itsResult"));
  return [
    h("p.question", {}, wait.question.text),
    h("h3", {}, t("mayHaveRun")),
    valueList(schema, values, sources) || h("p.muted", {}, t("noValues")),
    known && !known.complete && h("p.muted", {}, t("mayHaveRead")),
    allows("approve") && [
      fields ? fields.element : field(t("itsResult"), json),
      h(
        "div.actions",
        {},
        decisive("plain", t("didHappen"), () => respond(() => ({ result_json: result() }))),
        decisive("plain", t("runAgain"), () => respond(() => ({ approve: true }))),
        reject?.opener,
      ),
    ],
    reject?.element,
  ];
}

/** What is shown, or else its editor, above the buttons that act on just that. */
function approval({ state, allows, respond, reject }, { summary, editor, response }) {
  const element = h("div.stack");
  function draw() {
    const editing = state.isEditing && editor();
    const send = () => respond(editing ? editing.response : () => response);
    const toggle = button("plain", t(editing ? "discardEdits" : "edit"), () => {
      Object.assign(state, { isEditing: !editing, typed: {}, rows: null });
      draw();
      element.querySelector("input, select, textarea, .plain").focus();
    });
    fill(
      element,
      editing ? editing.element : summary(),
      h(
        "div.actions",
        {},
        (editing || allows("approve")) &&
          decisive("primary", t(editing ? "approveEdited" : "approve"), send),
        editor && allows("edit") && toggle,
        reject?.opener,
      ),
      reject?.element,
    );
  }
  draw();
  return element;
}

function rejection(wait, state, respond) {
  const label = t(wait.kind === "WAIT_KIND_QUESTION" ? "decline" : "reject");
  const about = { "aria-label": t("rejectWhy"), placeholder: t("rejectWhy") };
  const reason = bound(state, "reason", h("input", about));
  const element = h("div.row", { hidden: true });
  const opener = button("plain.danger", `${label}…`, () => {
    element.hidden = !element.hidden;
    fill(
      element,
      reason,
      decisive("plain.danger", label, () => respond(() => ({ reject: reason.value }))),
    );
    reason.focus();
  });
  return { opener, element };
}

/** The skill or tool that a wait is about. A tool's schema is known only to its worker. */
async function subjectOf({ run, wait }) {
  if (wait.tool || wait.child_wait_id) return { schema: {}, name: wait.tool };
  const task = run.tasks.find(({ task_id }) => task_id === wholeOf(wait.task_id));
  const { schema = {}, output } = (await skillsOf(run.team)).get(skillName(task)) ?? {};
  const name = `${wait.task_id} · ${skillName(task)}`;
  return { schema, output, name, sources: task.plan.input_from };
}

/** Only the values that differ, as JSON. One that was emptied is null. */
function changes(before, after) {
  const names = Object.keys({ ...before, ...after });
  const changed = names.filter(
    (name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]),
  );
  return JSON.stringify(Object.fromEntries(changed.map((name) => [name, after[name] ?? null])));
}
