// One task up close: what it was asked, what it gave, and its parts if it has any.

import { dataOf } from "../api.js";
import { button, code, facts, fill, h, loaded, region } from "../dom.js";
import { badge, duration, number, skillName, spending, stateOf } from "../format.js";
import { pretty } from "../json.js";
import { t } from "../language.js";
import { runLink } from "../places.js";
import { files } from "./outcome.js";
import { countsOf, flowOf, hasParts, partList, toolCalls } from "./tasks.js";

export function taskDrawer() {
  const [head, counts, body] = [region(), region("div.chips"), region()];
  const parts = h("div.region");
  const onclick = (event) => event.target === element && element.close();
  const content = h("div.stack", {}, head, counts, parts, body);
  const element = h("dialog.drawer", { onclick, "aria-label": t("task") }, content);
  let view, opened;

  const latest = (id) => view.run.tasks.find((task) => task.task_id === id);

  /** Takes a task's id, or a part itself, which the run's outline does not have. */
  function open(wanted) {
    opened = latest(wanted) ?? wanted;
    listParts("");
    draw();
    if (element.open) head.querySelector("button").focus();
    else element.showModal();
  }

  function listParts(state) {
    const row = (part) =>
      button(
        "part",
        [h("code", {}, part.task_id), badge(part), duration(part.start_time, part.finish_time)],
        () => open(part),
      );
    fill(parts, hasParts(opened) && partList(view.run.request_id, opened.task_id, row, state));
  }

  function draw() {
    const task = latest(opened.task_id) ?? opened;
    const whole = latest(task.part_of) && button("link", task.part_of, () => open(task.part_of));
    head.show(task, () => heading(task, whole, () => element.close()));
    counts.show(countsOf(task, view.outline), () =>
      countsOf(task, view.outline).map((each) =>
        button("chip", [badge(each), ` ${number(each.count)}`], () => listParts(each.state), {
          "data-key": each.state,
        }),
      ),
    );
    body.show([task.task_id, task.plan, task.result, view.live.moves], () => cards(task, view));
  }

  return {
    element,
    open,
    show(current) {
      view = current;
      if (element.open) draw();
    },
  };
}

function heading(task, whole, close) {
  const child = task.child_request_id;
  return [
    h(
      "header.title",
      {},
      h("div", {}, h("h2", {}, task.task_id), h("p.muted", {}, skillName(task))),
      button("plain", t("close"), close, { "data-key": "close" }),
    ),
    facts([
      [t("state"), badge(task)],
      [t("attempts"), task.attempts > 0 && String(task.attempts)],
      [t("time"), duration(task.start_time, task.finish_time)],
      ...spending(task.usage),
      [t("partOf"), whole],
      [t("childRun"), child && h("a", { href: runLink(child) }, child)],
    ]),
  ];
}

function cards(task, { run, live }) {
  const { plan, result } = task;
  const bindings = Object.entries(plan.input_from).map(([name, source]) => `${name} ← ${source}`);
  const calls = toolCalls(task, live);
  const data = async () => dataOf(task).then((text) => code(pretty(text) || text));
  return [
    h("h3", {}, t("taskCard")),
    facts([
      [t("instruction"), plan.description || run.goal],
      [t("dependsOn"), [...plan.depends_on, ...plan.after].join(", ")],
      ...flowOf(plan),
      [t("inputValues"), code(pretty(plan.input_json))],
      [t("bindings"), code(bindings.join("\n"))],
      [t("filled"), code(pretty(result?.filled_json))],
      [t("constraints"), code(pretty(plan.constraints_json))],
      [t("format"), plan.output_format],
    ]),
    calls.length > 0 && [h("h3", {}, t("toolCalls")), calls],
    h("h3", {}, t("resultCard")),
    !result && h("p.muted", {}, t("noResult")),
    result?.error &&
      h(
        stateOf(task) === "unneeded" ? "p.notice" : "p.notice.bad",
        {},
        h("span", {}, result.error.message, " ", h("code", {}, result.error.code)),
      ),
    result &&
      facts([
        [t("summary"), result.summary],
        [t("question"), result.question?.text],
        [t("files"), files(result.artifacts)],
        [t("data"), (result.data_json || result.data_artifact) && loaded(data)],
      ]),
  ];
}
