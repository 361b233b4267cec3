// What every view of a run says about a task: how far it is, its parts, and its tool calls.

import { get, runPath } from "../api.js";
import { attempt, button, code, facts, h } from "../dom.js";
import { duration, number, stateName } from "../format.js";
import { pretty } from "../json.js";
import { t } from "../language.js";

const UNFINISHED = ["pending", "running", "retrying", "waiting"];

export const hasParts = ({ plan }) => Boolean(plan.for_each || plan.repeat);

export const countsOf = (task, outline) =>
  outline.part_counts.filter(({ task_id }) => task_id === task.task_id);

/** The few words that go beside a task's state. */
export function noteOn(task, { outline, live }) {
  const counts = countsOf(task, outline);
  const total = (some) => number(some.reduce((sum, { count }) => sum + count, 0));
  const ended = counts.filter(({ state }) => !UNFINISHED.includes(stateName(state)));
  if (task.replaced) return t("replaced");
  if (task.inherited) return t("inherited");
  if (ended.length < counts.length) return `${total(ended)} / ${total(counts)}`;
  if (counts.length) return `× ${total(counts)}`;
  if (stateName(task.state) === "running") return live.said.get(task.task_id);
  return duration(task.start_time, task.finish_time);
}

/** The terms and values of a plan's entry that decide whether and how often it runs. */
export const flowOf = (plan) =>
  [
    ["when", plan.when],
    ["for_each", plan.for_each],
    ["skip_failed", plan.skip_failed && "true"],
    ["repeat.until", plan.repeat?.until],
    ["repeat.max", plan.repeat && String(plan.repeat.max)],
  ].map(([term, text]) => [term, text && h("code", {}, text)]);

/** The parts of a map or a repeat, a page at a time. `row` draws one. */
export function partList(runId, taskId, row, states = "") {
  const more = button("quiet", t("showMore"), () => attempt(element, load), { hidden: true });
  const element = h("div.parts", {}, more);
  let page_token = "";
  async function load() {
    const page = await get(`${runPath(runId)}/tasks`, { part_of: taskId, states, page_token });
    more.before(...page.tasks.map(row));
    page_token = page.next_page_token;
    more.hidden = !page_token;
  }
  attempt(element, load);
  return element;
}

/** The stored calls, and those that have been heard of since. */
export function toolCalls(task, live) {
  const stored = task.result?.tool_calls ?? [];
  const calls = new Map(stored.map((call) => [`${task.task_id}/${call.call_id}`, call]));
  for (const [key, call] of live.calls.get(task.task_id) ?? [])
    if (!calls.get(key)?.done) calls.set(key, call);
  const unended = stateName(task.state) === "succeeded" ? "pending" : stateName(task.state);
  return [...calls].map(([key, call]) => {
    const state = call.failed ? "failed" : call.done ? "succeeded" : unended;
    return h(
      "details.call",
      {},
      h(
        "summary",
        { "data-key": key },
        h("span.badge", { "data-state": state, role: "img", "aria-label": t(`state.${state}`) }),
        h("code", {}, call.name),
        h("code.muted", {}, call.arguments_json.slice(0, 200)),
      ),
      facts([
        [t("arguments"), code(pretty(call.arguments_json))],
        [t("result"), code(call.result)],
      ]),
    );
  });
}
