// One task up close: what it was asked, and what it gave.

import { dataOf } from "./api.js";
import { button, facts, failure, fill, h, loading, region } from "./dom.js";
import { badge, duration, skillName, spending } from "./format.js";
import { pretty } from "./json.js";
import { t } from "./language.js";
import { files } from "./run-parts.js";

const LONGEST_SHOWN = 100_000;

export function taskDrawer() {
  const body = region("div.stack");
  const onclick = (event) => event.target === element && element.close();
  const element = h("dialog.drawer", { onclick, "aria-label": t("task") }, body);
  let run, openId;

  function draw() {
    const task = run.tasks.find((each) => each.task_id === openId);
    if (task) body.show(task, () => describe(task, run, () => element.close()));
    else element.close();
  }

  return {
    element,
    show(latest) {
      run = latest;
      if (element.open) draw();
    },
    open(id) {
      openId = id;
      draw();
      element.showModal();
    },
  };
}

function describe(task, run, close) {
  const { plan, result } = task;
  const bindings = Object.entries(plan.input_from).map(([name, source]) => `${name} ← ${source}`);
  return [
    h(
      "header.title",
      {},
      h("div", {}, h("h2", {}, task.task_id), h("p.muted", {}, skillName(task))),
      button("plain", t("close"), close, { "data-key": "close" }),
    ),
    facts([
      [t("state"), badge(task.state)],
      [t("attempts"), String(task.attempts)],
      [t("time"), duration(task.start_time, task.finish_time)],
      ...spending(task.usage),
    ]),
    h("h3", {}, t("taskCard")),
    facts([
      [t("instruction"), plan.description || run.goal],
      [t("dependsOn"), [...plan.depends_on, ...plan.after].join(", ")],
      [t("inputValues"), code(pretty(plan.input_json))],
      [t("bindings"), code(bindings.join("\n"))],
      [t("filled"), code(pretty(result?.filled_json))],
      [t("constraints"), code(pretty(plan.constraints_json))],
      [t("format"), plan.output_format],
    ]),
    h("h3", {}, t("resultCard")),
    !result && h("p.muted", {}, t("noResult")),
    result?.error &&
      h(
        "p.notice.bad",
        {},
        h("span", {}, result.error.message, " ", h("code", {}, result.error.code)),
      ),
    result &&
      facts([
        [t("summary"), result.summary],
        [t("question"), result.question?.text],
        [t("files"), files(result.artifacts)],
        [t("data"), (result.data_json || result.data_artifact) && data(task)],
      ]),
  ];
}

function code(text) {
  const cut = text.length > LONGEST_SHOWN;
  return (
    text && [
      h("pre", { tabindex: 0 }, text.slice(0, LONGEST_SHOWN)),
      cut && h("p.muted", {}, t("cut")),
    ]
  );
}

function data(task) {
  const element = h("div", {}, loading());
  dataOf(task).then(
    (text) => fill(element, code(pretty(text) || text)),
    (error) => fill(element, failure(error)),
  );
  return element;
}
