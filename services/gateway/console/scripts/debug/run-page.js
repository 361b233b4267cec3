// One run in full: its graph, answer, timeline, model calls and tool calls.

import { get, remove, runPath } from "../api.js";
import { waitList } from "../decide/wait-list.js";
import { attempt, button, facts, fill, h, loading, region } from "../dom.js";
import { draft } from "../drafts.js";
import { badge, duration, isFinished, moment, skillName, spending, titleOf } from "../format.js";
import { valueList } from "../forms/value-list.js";
import { parseObject } from "../json.js";
import { t } from "../language.js";
import { go, runLink, searchLink, threadLink } from "../places.js";
import { taskDrawer } from "../run/drawer.js";
import { follow } from "../run/follow.js";
import { artifactsOf, cancelButton, files, notices, retryForm, trouble } from "../run/outcome.js";
import { reportView } from "../run/report.js";
import { toolCalls } from "../run/tasks.js";
import { may } from "../session.js";
import { taskGraph } from "./graph.js";
import { modelCalls } from "./model-calls.js";
import { timeline } from "./timeline.js";

export function runPage(id, signal) {
  const [head, alerts, retry, made, given, tools] = Array.from({ length: 6 }, () => region());
  const drawer = taskDrawer();
  const views = [taskGraph, reportView, timeline].map((view) => view(drawer.open));
  const [graph, report, times] = views;
  const refresh = follow(id, signal, show);
  const waits = waitList({ onSettled: refresh });
  const panels = tabs(id, {
    answer: () => [made, report.element],
    timeline: () => times.element,
    modelCalls: () => modelCalls(id),
    toolCalls: () => tools,
    request: () => given,
  });

  function show(view) {
    const { run, outline, live } = view;
    alerts.show([view.error, view.isOffline, run?.error, run?.notices], () => [
      trouble(view),
      run && notices(run),
    ]);
    if (!run) return head.show("none", () => null);
    document.title = `${titleOf(run).slice(0, 60)} · cardmesh`;
    head.show([run.state, isFinished(run) || spending(run.usage)], () => heading(run, refresh));
    retry.show(run.state, () => retryForm(run, (next) => go(runLink(next.request_id))));
    waits.show([run]);
    for (const each of [drawer, ...views]) each.show(view);
    made.show(artifactsOf(run), () => files(artifactsOf(run)));
    given.show(null, () => request(run, outline));
    tools.show([run.last_event, live.moves], () => callsByTask(run, live));
    panels.hidden = false;
  }

  head.show(null, loading);
  return h(
    "div.page",
    {},
    head,
    alerts,
    retry,
    waits.element,
    graph.element,
    panels,
    drawer.element,
  );
}

function tabs(id, builders) {
  const state = draft(`tabs/${id}`, { chosen: "answer" });
  const panel = h("div.stack");
  const buttons = Object.keys(builders).map((name) =>
    button("tab", t(`tab.${name}`), () => choose(name), { name }),
  );
  function choose(name) {
    state.chosen = name;
    for (const each of buttons) each.ariaPressed = String(each.name === name);
    fill(panel, builders[name]());
  }
  choose(state.chosen);
  return h("div.stack", { hidden: true }, h("div.tabs", {}, buttons), panel);
}

function heading(run, refresh) {
  const header = h("header.run");
  async function erase() {
    await remove(runPath(run.request_id));
    go(searchLink());
  }
  const ask = () => confirm(t("deleteSure")) && attempt(header, erase);
  const linkTo = (other) => other && h("a", { href: runLink(other) }, h("code", {}, other));
  const inThread = run.conversation_id && !run.parent_request_id;
  return fill(
    header,
    h(
      "div.title",
      {},
      h("h1", {}, titleOf(run)),
      h(
        "div.actions",
        {},
        inThread && h("a.plain", { href: threadLink(run) }, t("conversation")),
        traceLink(run),
        isFinished(run)
          ? may("admin") && button("plain.danger", t("delete"), ask)
          : cancelButton(run, header, refresh),
      ),
    ),
    facts([
      [t("state"), h("span", { role: "status" }, badge(run))],
      [t("team"), run.team],
      [t("user"), run.user],
      [t("started"), moment(run.create_time)],
      [t("time"), duration(run.create_time, run.finish_time)],
      ...spending(run.usage),
      [t("runId"), h("code", {}, run.request_id)],
      [t("parentRun"), linkTo(run.parent_request_id)],
      [t("continues"), linkTo(run.inherits_from)],
    ]),
  );
}

function traceLink({ trace_id }) {
  const link = h("a.plain", { hidden: true, target: "_blank", rel: "noreferrer" }, t("trace"));
  get("console/settings").then(
    ({ trace_url }) => {
      link.href = trace_url.replaceAll("{trace_id}", trace_id);
      link.hidden = !(trace_url && trace_id);
    },
    () => {}, // The page says when the gateway is away.
  );
  return link;
}

const request = (run, outline) =>
  h(
    "section.card.rows",
    {},
    facts([
      [t("request"), run.goal],
      [t("inputValues"), valueList({}, parseObject(outline.input_json))],
      [t("files"), files(outline.files)],
      [t("labels"), valueList({}, run.labels)],
      [t("traceId"), h("code", {}, run.trace_id)],
    ]),
  );

function callsByTask(run, live) {
  const sections = run.tasks.flatMap((task) => {
    const calls = toolCalls(task, live);
    const title = h("h3", {}, `${task.task_id} · ${skillName(task)}`);
    return calls.length ? h("section.card.stack", {}, title, calls) : [];
  });
  return sections.length ? sections : h("p.empty", {}, t("noToolCalls"));
}
