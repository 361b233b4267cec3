// One turn of a conversation: what was asked, the work as it happens, and the answer.

import { waitList } from "../decide/wait-list.js";
import { button, h, region } from "../dom.js";
import { badge, cost, duration, isFinished, moment } from "../format.js";
import { valueList } from "../forms/value-list.js";
import { parseObject } from "../json.js";
import { t } from "../language.js";
import { runLink } from "../places.js";
import { taskDrawer } from "../run/drawer.js";
import { follow } from "../run/follow.js";
import { artifactsOf, cancelButton, files, notices, retryForm, trouble } from "../run/outcome.js";
import { reportView } from "../run/report.js";
import { noteOn, toolCalls } from "../run/tasks.js";
import { mayRunAs } from "../session.js";
import { feedback } from "./feedback.js";

export function turn(summary, signal, onRetried) {
  const [asked, work, alerts, made] = [region("div.asked"), region("div.work"), region(), region()];
  const [status, after] = [region("footer.status"), region("div.after")];
  const drawer = taskDrawer();
  const report = reportView(drawer.open);
  const refresh = follow(summary.request_id, signal, show);
  const waits = waitList({ onSettled: refresh });

  function show(view) {
    const { run, outline, live } = view;
    alerts.show([view.error, view.isOffline, run?.error, run?.notices], () => [
      trouble(view),
      run && notices(run),
    ]);
    if (!run) return;
    asked.show(outline.input_json, () => request(run, outline));
    work.show([run.last_event, live.moves], () =>
      run.tasks.map((task) => step(task, view, drawer.open)),
    );
    waits.show([run]);
    drawer.show(view);
    report.show(view);
    made.show(artifactsOf(run), () => files(artifactsOf(run)));
    status.show(run.state, () => [
      h("span", { role: "status" }, badge(run)),
      moment(run.create_time),
      isFinished(run) && h("span", {}, duration(run.create_time, run.finish_time)),
      isFinished(run) &&
        run.usage.model_calls > 0 &&
        h("span", {}, `${t("cost")} ${cost(run.usage)}`),
      h("a", { href: runLink(run.request_id), "data-key": "inspect" }, t("inspect")),
      !isFinished(run) && cancelButton(run, status, refresh),
    ]);
    after.show(isFinished(run), () => [
      retryForm(run, onRetried),
      isFinished(run) && run.report?.markdown && mayRunAs(run.user) && feedback(run),
    ]);
  }

  asked.show(null, () => summary.goal && h("p.said", {}, summary.goal));
  return h(
    "section.turn",
    {},
    asked,
    work,
    waits.element,
    alerts,
    made,
    report.element,
    status,
    after,
    drawer.element,
  );
}

function request(run, outline) {
  const values = valueList({}, parseObject(outline.input_json));
  const said = run.goal || (!values && t("ranPlan"));
  return [h("div.said", {}, said && h("p", {}, said), values), files(outline.files)];
}

function step(task, view, openTask) {
  const { task_id, child_request_id: child } = task;
  return [
    h(
      "div.step",
      {},
      badge(task),
      button("name", task.skill || task.assignee, () => openTask(task_id), { "data-key": task_id }),
      view.run.tasks.length > 1 && h("code.muted", {}, task_id),
      h("span.muted", {}, noteOn(task, view)),
      child && h("a", { href: runLink(child) }, t("childRun")),
    ),
    toolCalls(task, view.live),
  ];
}
