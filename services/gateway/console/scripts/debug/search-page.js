// Finding runs. The filter is in the address, so a search can be sent to someone.

import { list } from "../api.js";
import { button, failure, field, h, loading, region } from "../dom.js";
import { bound } from "../drafts.js";
import { badge, cost, duration, moment, titleOf } from "../format.js";
import { t } from "../language.js";
import { runLink, searchLink } from "../places.js";
import { poll } from "../polling.js";
import { teams } from "../teams.js";

const PAGE = 50;
const POLL_MS = 4000;
const STATES = [
  "running",
  "waiting",
  "failed",
  "succeeded",
  "degraded",
  "needs_human",
  "cancelled",
];
// A run that is still at work may need someone, and one that ended otherwise may hold a failure.
const WIDER = { waiting: { has_open_wait: true }, failed: { has_failure: true } };

export function searchPage(filter, signal) {
  const results = region("div.results");
  let most = PAGE;

  async function read() {
    const link = searchLink(filter);
    try {
      const { items, more } = await list("v1/runs", "runs", queryFor(filter), most);
      if (link !== searchLink(filter)) return;
      results.show([items, more], () => [
        items.length ? items.map(row) : h("p.empty", {}, t("noSuchRuns")),
        more && button("quiet", t("older"), () => ((most += PAGE), refresh())),
      ]);
    } catch (error) {
      results.show(error.message, () => failure(error));
    }
  }

  function oninput() {
    history.replaceState(null, "", searchLink(filter));
    most = PAGE;
    refresh();
  }

  const refresh = poll(signal, POLL_MS, read);
  results.show(null, loading);
  document.title = `${t("runs")} · cardmesh`;
  return h(
    "div.page",
    {},
    h("h1", {}, t("runs")),
    h("search.filter", { oninput }, controls(filter)),
    results,
  );
}

function controls(filter) {
  const option = (value, label = value) => h("option", { value }, label);
  const states = STATES.map((state) =>
    option(state, state === "waiting" ? t("waiting") : t(`state.${state}`)),
  );
  const team = h("select", {}, option("", t("any")), filter.team && option(filter.team));
  teams().then(
    (found) =>
      team.append(
        ...found.filter(({ name }) => name !== filter.team).map(({ name }) => option(name)),
      ),
    () => {}, // The list of runs says what is wrong.
  );
  const text = h("input", { type: "search", placeholder: t("searchHint"), "data-first": true });
  return [
    ["text", t("search"), text],
    ["team", t("team"), team],
    ["user", t("user"), h("input")],
    ["state", t("state"), h("select", {}, option("", t("any")), states)],
    ["from", t("from"), h("input", { type: "date" })],
    ["to", t("to"), h("input", { type: "date" })],
  ].map(([name, label, control]) => field(label, bound(filter, name, control)));
}

function queryFor({ text, team, user, state, from, to }) {
  const period = {
    created_after: from && midnight(from, 0),
    created_before: to && midnight(to, 1),
  };
  return { text, team, user, ...period, ...(WIDER[state] ?? { states: state }) };
}

/** The start of a day, or of one some days later, where the user is. */
function midnight(day, daysLater) {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date.toJSON();
}

function row(run) {
  const about = [run.team, run.user, run.parent_request_id && t("childRun")].filter(Boolean);
  const spent = [
    duration(run.create_time, run.finish_time),
    run.usage?.model_calls && cost(run.usage),
  ];
  return h(
    "a",
    { href: runLink(run.request_id), "data-key": run.request_id },
    h("span.goal", {}, titleOf(run)),
    badge(run),
    moment(run.create_time),
    h("span.about", {}, about.join(" · "), " · ", h("code", {}, run.request_id)),
    h("span.spent", {}, spent.filter(Boolean).join(" · ")),
  );
}
