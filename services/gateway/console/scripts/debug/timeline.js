// A run against the clock: its decisions, tasks and waits. A map or a repeat opens into its parts.

import { button, fill, h, region } from "../dom.js";
import { cost, duration, skillName, stateOf, wholeOf } from "../format.js";
import { t } from "../language.js";
import { hasParts, noteOn, partList } from "../run/tasks.js";

export function timeline(openTask) {
  const element = region("section.card.timeline");
  element.ariaLabel = t("tab.timeline");
  const unfolded = new Map();
  let run;

  /** The bar is placed by CSS, so rows that are not drawn again follow as the run grows longer. */
  function row({ label, state, start, finish, usage, notes = [] }) {
    const since = (time) => new Date(time) - new Date(run.create_time);
    const bar = h("span.bar", { "data-state": state, title: state && t(`state.${state}`) });
    bar.style.setProperty("--start", since(start ?? finish));
    bar.style.setProperty("--finish", finish ? since(finish) : "var(--length)");
    const spent = [duration(start, finish), usage?.model_calls && cost(usage)].filter(Boolean);
    return h(
      "div.moment",
      {},
      h("span.label", {}, label),
      h("span.track", {}, (start ?? finish) && bar),
      h("span.muted.spent", {}, spent.join(" · ") || (state && t(`state.${state}`))),
      notes.filter(Boolean).map((text) => h("p.muted", {}, text)),
    );
  }

  function ofTask(task) {
    const open = () => openTask(task.part_of ? task : task.task_id);
    const name = task.part_of ? task.task_id : `${task.task_id} · ${skillName(task)}`;
    return {
      label: button("name", name, open, { "data-key": task.task_id }),
      state: stateOf(task),
      start: task.start_time,
      finish: task.finish_time,
      usage: task.usage,
      notes: [task.result?.error?.message],
    };
  }

  /** It is kept between drawings, and reads the parts afresh each time that it is opened. */
  function fold(task, view) {
    if (!unfolded.has(task.task_id)) {
      const [summary, body] = [h("summary", { "data-key": `parts/${task.task_id}` }), h("div")];
      const parts = () => partList(run.request_id, task.task_id, (part) => row(ofTask(part)));
      const ontoggle = ({ newState }) => fill(body, newState === "open" && parts());
      unfolded.set(task.task_id, h("details", { ontoggle }, summary, body));
    }
    const details = unfolded.get(task.task_id);
    fill(details.firstChild, t(task.plan.for_each ? "items" : "rounds"), " ", noteOn(task, view));
    return details;
  }

  function show(view) {
    run = view.run;
    const length = new Date(run.finish_time ?? Date.now()) - new Date(run.create_time);
    element.show(run.last_event, () => {
      element.style.setProperty("--length", Math.max(length, 1));
      const tasks = run.tasks.map((task) => ({
        ...ofTask(task),
        parts: hasParts(task) && fold(task, view),
      }));
      const entries = [
        ...run.decisions.map(ofDecision),
        ...tasks,
        ...waitsOf(run),
        ...writingOf(run),
      ];
      const time = ({ start, finish }) => new Date(start ?? finish ?? 8e15);
      return entries.sort((a, b) => time(a) - time(b)).map((entry) => [row(entry), entry.parts]);
    });
  }

  return { element, show };
}

const ofDecision = ({ kind, maker, time, usage, reason, fallback, rejections }) => ({
  label: [t(kind), " ", h("span.tag", {}, t(maker))],
  start: new Date(new Date(time) - (usage?.latency_ms ?? 0)),
  finish: time,
  usage,
  notes: [reason, fallback, ...rejections],
});

const waitsOf = (run) =>
  [...run.closed_waits, ...run.waits]
    .filter(({ task_id }) => wholeOf(task_id) === task_id)
    .map(({ question, open_time, resolution }) => ({
      label: t(resolution?.verdict ?? "state.waiting"),
      state: "waiting",
      start: open_time,
      finish: resolution?.time,
      notes: [
        [question?.text, resolution?.text, resolution?.decided_by].filter(Boolean).join(" · "),
      ],
    }));

function writingOf({ decisions, report, finish_time }) {
  const last = decisions.at(-1);
  const isWritten = report && finish_time && last?.kind === "DECISION_KIND_FINISH";
  return isWritten ? [{ label: t("report"), start: last.time, finish: finish_time }] : [];
}
