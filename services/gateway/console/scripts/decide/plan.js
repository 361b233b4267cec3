// A plan that awaits approval: read with every value that it will run with, or edited.

import { previewInputs } from "../api.js";
import { button, facts, field, fill, h } from "../dom.js";
import { bound } from "../drafts.js";
import { skillName } from "../format.js";
import { valueForm } from "../forms/value-form.js";
import { valueList } from "../forms/value-list.js";
import { parseObject } from "../json.js";
import { t } from "../language.js";
import { flowOf } from "../run/tasks.js";
import { skillsOf } from "../teams.js";

/** The pending tasks with their values, and the response that approves just those. */
export async function previewedPlan(run, wait) {
  const [skills, inputs] = await Promise.all([skillsOf(run.team), previewInputs(run, wait)]);
  const plans = new Map(run.tasks.map((task) => [task.task_id, task.plan]));
  const entries = inputs.map(({ task_id, input_json, complete }) => ({
    plan: plans.get(task_id),
    values: parseObject(input_json),
    complete,
  }));
  // A worker's model may read other values next time, so those that were shown are spelled out.
  const tasks = entries.map(({ plan, values }) => stating(plan, values));
  const response = inputs.some((each) => each.by_model) ? { plan: { tasks } } : { approve: true };
  return { skills, entries, response };
}

/** The plan's entry with these values written in. A bound field keeps what the plan gave it. */
function stating(plan, values) {
  const isBound = ([name]) => Object.hasOwn(plan.input_from, name);
  const own = Object.entries(parseObject(plan.input_json)).filter(isBound);
  const stated = [...own, ...Object.entries(values).filter((pair) => !isBound(pair))];
  const isSilent = !stated.length && !plan.input_json;
  return { ...plan, input_json: isSilent ? "" : JSON.stringify(Object.fromEntries(stated)) };
}

export function planSummary({ entries, skills }) {
  function item({ plan, values, complete }) {
    const { schema = {}, description = "" } = skills.get(skillName(plan)) ?? {};
    const known = { ...values, ...plan.input_from };
    const isOpen = Object.keys(schema.properties ?? {}).some((name) => !(name in known));
    return h(
      "li.planned",
      { "aria-label": plan.task_id },
      h(
        "p",
        {},
        name(plan),
        " ",
        h("span.muted", {}, plan.description || description.split("\n")[0]),
      ),
      valueList(schema, values, plan.input_from),
      terms(plan, [t("dependsOn"), [...plan.depends_on, ...plan.after].join(", ")]),
      !complete && isOpen && h("small.muted", {}, t("mayRead")),
    );
  }
  return h("ol.plan", {}, entries.map(item));
}

/** `state` is a draft. The supervisor checks the edited plan, as it does every plan. */
export function planEditor({ entries, skills }, state) {
  const rowFor = ({ plan, values }) => ({
    plan: structuredClone(plan),
    values,
    typed: {},
    description: plan.description,
    needs: plan.depends_on.join(", "),
  });
  const rows = (state.rows ??= entries.map(rowFor));
  const list = h("div.plan");
  const chosen = h(
    "select",
    { "aria-label": t("skill") },
    [...skills.keys()].map((key) => h("option", {}, key)),
  );
  let editors;

  function draw() {
    editors = rows.map((row) => taskEditor(row, skills, () => remove(row)));
    fill(
      list,
      editors.map(({ element }) => element),
    );
  }

  function add() {
    let number = rows.length + 1;
    while (rows.some((row) => row.plan.task_id === `task${number}`)) number++;
    const [assignee, ...skill] = chosen.value.split(".");
    const blank = { description: "", input_json: "", depends_on: [], after: [], input_from: {} };
    const plan = { ...blank, task_id: `task${number}`, assignee, skill: skill.join(".") };
    rows.push(rowFor({ plan, values: {} }));
    draw();
  }

  /** The fields that were bound to the task become ones to fill in. */
  function remove(row) {
    rows.splice(rows.indexOf(row), 1);
    const isKept = (source) => source.split("/")[0] !== row.plan.task_id;
    for (const other of rows) {
      const bindings = Object.entries(other.plan.input_from);
      other.plan.input_from = Object.fromEntries(bindings.filter(([, source]) => isKept(source)));
      other.plan.after = other.plan.after.filter(isKept);
      other.needs = idsIn(other.needs).filter(isKept).join(", ");
    }
    draw();
    chosen.focus();
  }

  draw();
  return {
    element: [list, h("div.row", {}, chosen, button("plain", t("addTask"), add))],
    response: () => ({ plan: { tasks: editors.map(({ read }) => read()) } }),
  };
}

function taskEditor(row, skills, remove) {
  const { plan } = row;
  const { schema = {} } = skills.get(skillName(plan)) ?? {};
  const values = valueForm(schema, row.values, row.typed, Object.keys(plan.input_from));
  const bindings = Object.entries(plan.input_from).map(([key, source]) => `${key} ← ${source}`);
  return {
    element: h(
      "fieldset.planned",
      { "aria-label": plan.task_id },
      h("div.title", {}, h("p", {}, name(plan)), button("quiet.danger", t("remove"), remove)),
      values.element,
      terms(plan, [t("bindings"), bindings.join(", ")]),
      h(
        "details",
        {},
        h("summary", {}, t("options")),
        h(
          "div.fields",
          {},
          field(t("instruction"), bound(row, "description", h("textarea"))),
          field(t("dependsOn"), bound(row, "needs", h("input"))),
        ),
      ),
    ),
    read: () => ({
      ...stating(plan, values.read()),
      description: row.description,
      depends_on: idsIn(row.needs),
    }),
  };
}

const name = (plan) => [h("span.tag", {}, plan.task_id), " ", h("strong", {}, skillName(plan))];

const terms = (plan, first) =>
  facts([
    first,
    ...flowOf(plan),
    [t("constraints"), plan.constraints_json],
    [t("format"), plan.output_format],
  ]);

const idsIn = (text) => text.split(/[\s,，、]+/).filter(Boolean);
