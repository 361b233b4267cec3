// States, times, sizes and costs as people read them.

import { h } from "./dom.js";
import { locale, t } from "./language.js";

/** "needs_human" from RUN_STATE_NEEDS_HUMAN. */
export const stateName = (state) => state.replace(/^(RUN|TASK)_STATE_/, "").toLowerCase();

export const isFinished = (run) => !["running", "waiting"].includes(stateName(run.state));

/** A task that its condition ruled out, or a run that the next message took up, did no wrong. */
export function stateOf({ state, result, error }) {
  if (result?.error?.code === "CONDITION_FALSE") return "unneeded";
  return ["CONTINUED", "SUPERSEDED"].includes(error?.code) ? "continued" : stateName(state);
}

export const badge = (subject) =>
  h("span.badge", { "data-state": stateOf(subject) }, t(`state.${stateOf(subject)}`));

/** A team with a fixed plan needs no goal. */
export const titleOf = (run) => run.goal || run.team;

/** The id of the map or repeat that "rate[0]" or "note@1" is a part of. Any other id is itself. */
export const wholeOf = (taskId) => taskId.split(/[[@]/)[0];

export const skillName = (task) => [task.assignee, task.skill].filter(Boolean).join(".");

export const number = (value, options) => new Intl.NumberFormat(locale(), options).format(value);
const measure = (value, unit) => number(value, { style: "unit", unit, maximumFractionDigits: 1 });

export function duration(start, finish) {
  if (!start || !finish) return "";
  const milliseconds = new Date(finish) - new Date(start);
  if (milliseconds < 1000) return measure(milliseconds, "millisecond");
  if (milliseconds < 120e3) return measure(milliseconds / 1000, "second");
  if (milliseconds < 7200e3) return measure(milliseconds / 60e3, "minute");
  return measure(milliseconds / 3600e3, "hour");
}

export function moment(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  const text = date.toLocaleString(locale(), {
    timeStyle: "short",
    dateStyle: today ? undefined : "medium",
  });
  return h("time", { datetime: time, title: date.toLocaleString(locale()) }, text);
}

export function size(bytes) {
  if (bytes < 1e3) return measure(bytes, "byte");
  return bytes < 1e6 ? measure(bytes / 1e3, "kilobyte") : measure(bytes / 1e6, "megabyte");
}

/** An unknown price is never shown as zero. */
export function cost(usage = {}) {
  const dollars = { style: "currency", currency: "USD", maximumFractionDigits: 4 };
  const isUnknown = usage.model_calls && usage.cost_usd === undefined;
  return isUnknown ? t("unknown") : number(usage.cost_usd ?? 0, dollars);
}

/** Terms and values for what some work spent. */
export function spending(usage = {}) {
  const calls = usage.model_calls ?? 0;
  return [
    [t("modelCalls"), number(calls)],
    [t("tokens"), calls && number(usage.input_tokens + usage.output_tokens)],
    [t("cost"), cost(usage)],
  ];
}
