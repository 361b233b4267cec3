// The list of runs, newest first. It also picks up the runs that other callers start.

import { get } from "./api.js";
import { button, failure, h, loading, region } from "./dom.js";
import { badge, moment } from "./format.js";
import { storedKey } from "./key.js";
import { t } from "./language.js";
import { currentRunId, runLink } from "./places.js";

const PAGE = 30;
const POLL_MS = 4000;
const STATES = [
  "running",
  "waiting",
  "succeeded",
  "degraded",
  "needs_human",
  "failed",
  "cancelled",
];

export function runList(signal) {
  const list = region("div.runs");
  const filter = h(
    "select",
    { "aria-label": t("filter"), onchange: () => refresh() },
    h("option", { value: "" }, t("allStates")),
    STATES.map((state) => h("option", { value: state }, t(`state.${state}`))),
  );
  let pages = 1,
    latest = 0,
    needsKey = false;

  async function refresh() {
    const turn = ++latest;
    try {
      const runs = [];
      let page_token = "";
      do {
        const page = await get("v1/runs", { page_size: PAGE, page_token, states: filter.value });
        runs.push(...page.runs);
        page_token = page.next_page_token;
      } while (page_token && runs.length < pages * PAGE);
      needsKey = false;
      const shown = [runs, page_token, currentRunId(), filter.value];
      if (turn === latest) list.show(shown, () => draw(runs, page_token));
    } catch (error) {
      needsKey = error.reason === "UNAUTHENTICATED";
      if (turn === latest) list.show(error.message, () => failure(error, refresh));
    }
    document.body.classList.toggle("keyed", Boolean(storedKey()));
  }

  function draw(runs, more) {
    if (!runs.length) return h("p.empty", {}, t(filter.value ? "noSuchRuns" : "noRuns"));
    return [runs.map(entry), more && button("quiet", t("older"), () => (pages++, refresh()))];
  }

  // A user who has put the key dialog away is not asked again every few seconds.
  const timer = setInterval(() => document.hidden || needsKey || refresh(), POLL_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  list.show(null, loading);
  const element = h(
    "nav",
    { "aria-label": t("runs") },
    h("header", {}, h("h2", {}, t("runs")), filter),
    list,
  );
  return { element, refresh };
}

function entry(run) {
  const id = run.request_id;
  return h(
    "a",
    { href: runLink(id), "data-key": id, "aria-current": id === currentRunId() && "page" },
    h("span.goal", {}, run.goal),
    h("span.about", {}, badge(run.state), h("span.team", {}, run.team), moment(run.create_time)),
  );
}
