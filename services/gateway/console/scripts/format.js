// States, times, sizes and costs as people read them.

import { h } from "./dom.js";
import { locale, t } from "./language.js";

/** "needs_human" from RUN_STATE_NEEDS_HUMAN. */
export const stateName = (state) => state.replace(/^(RUN|TASK)_STATE_/, "").toLowerCase();

export const isFinished = (run) => !["running", "waiting"].includes(stateName(run.state));

export const badge = (state) =>
  h("span.badge", { "data-state": stateName(state) }, t(`state.${stateName(state)}`));

export const skillName = (task) => [task.assignee, task.skill].filter(Boolean).join(".");

const number = (value, options) => new Intl.NumberFormat(locale(), options).format(value);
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

/** Terms and values for what some work spent. An unknown price is never shown as zero. */
export function spending(usage = {}) {
  const calls = usage.model_calls ?? 0;
  const dollars = { style: "currency", currency: "USD", maximumFractionDigits: 4 };
  const cost = usage.cost_usd ?? (calls ? null : 0);
  return [
    [t("modelCalls"), number(calls)],
    [t("tokens"), calls && number(usage.input_tokens + usage.output_tokens)],
    [t("cost"), cost === null ? t("unknown") : number(cost, dollars)],
  ];
}
