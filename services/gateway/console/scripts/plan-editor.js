// A plan that awaits approval: read as a list, or edited task by task.

import { all } from "./api.js";
import { button, field, fill, h } from "./dom.js";
import { skillName } from "./format.js";
import { checked, parse, pretty } from "./json.js";
import { t } from "./language.js";

/** What each skill of a team does, by its name. A plan can be read and edited without this. */
export async function skillsOf(teamName) {
  const teams = await all("v1/teams", "teams").catch(() => []);
  const skills = new Map();
  for (const worker of teams.find(({ name }) => name === teamName)?.workers ?? []) {
    for (const { name, description } of worker.skills)
      skills.set(`${worker.name}.${name}`, description);
  }
  return skills;
}

export function planSummary(tasks, skills) {
  const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  function item(task) {
    const values = Object.entries(parse(task.input_json || "{}"));
    const about = h("span.muted", {}, task.description);
    if (!task.description) skills.then((known) => fill(about, known.get(skillName(task))));
    const tags = values.map(([name, value]) => [
      " ",
      h("span.tag", {}, `${name}: ${shown(value)}`),
    ]);
    return h("li", {}, h("strong", {}, skillName(task)), " ", about, tags);
  }
  return h("ol.plan", {}, tasks.map(item));
}

/** `tasks()` gives the plan as it stands. The supervisor checks it, as it does every plan. */
export function planEditor(planned, skills) {
  const rows = new Set();
  const list = h("div.stack");

  function add(task) {
    const row = taskRow(task, skills, () => {
      rows.delete(row);
      row.element.remove();
      for (const other of rows) other.forget(task.task_id);
    });
    rows.add(row);
    list.append(row.element);
    return row;
  }

  function addNew() {
    let number = rows.size + 1;
    while ([...rows].some((row) => row.id === `task${number}`)) number++;
    const blank = { description: "", input_json: "", depends_on: [], after: [], input_from: {} };
    add({ task_id: `task${number}`, ...blank })
      .element.querySelector("select")
      .focus();
  }

  planned.forEach(add);
  return {
    element: h("div.stack", {}, list, h("div.actions", {}, button("quiet", t("addTask"), addNew))),
    tasks: () => [...rows].map((row) => row.task()),
  };
}

function taskRow(task, skills, remove) {
  const own = skillName(task);
  const skill = h("select", { required: true }, h("option", {}, own));
  skills.then((known) => {
    for (const name of known.keys()) if (name !== own) skill.append(h("option", {}, name));
  });
  const description = h("input", { value: task.description });
  const needs = h("input", { value: task.depends_on.join(", ") });
  const input = h(
    "textarea.code",
    { spellcheck: "false", placeholder: "{}" },
    pretty(task.input_json),
  );
  const needed = () => needs.value.split(/[\s,，、]+/).filter(Boolean);
  let after = task.after;

  return {
    id: task.task_id,
    element: h(
      "fieldset.planned",
      { "aria-label": task.task_id },
      h(
        "div.title",
        {},
        h("strong", {}, task.task_id),
        button("quiet.danger", t("remove"), remove),
      ),
      field(t("skill"), skill),
      field(t("dependsOn"), needs),
      field(t("instruction"), description),
      field(t("inputValues"), input),
    ),
    forget(id) {
      needs.value = needed()
        .filter((each) => each !== id)
        .join(", ");
      after = after.filter((each) => each !== id);
    },
    task() {
      const [assignee, ...name] = skill.value.split(".");
      // A binding implies its dependency, so it must go when the dependency does.
      const kept = ([, source]) => [...needed(), ...after].includes(source.split("/")[0]);
      const bindings = skill.value === own ? Object.entries(task.input_from).filter(kept) : [];
      return {
        ...task,
        assignee,
        skill: name.join("."),
        description: description.value,
        input_json: checked(input.value, `${task.task_id} · ${t("inputValues")}`),
        depends_on: needed(),
        after,
        input_from: Object.fromEntries(bindings),
      };
    },
  };
}
