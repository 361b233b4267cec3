// Every open wait, of every run that the caller can see.

import { list, readRun, unlessUnknown } from "../api.js";
import { button, failure, h, loading, region } from "../dom.js";
import { t } from "../language.js";
import { poll } from "../polling.js";
import { waitList } from "./wait-list.js";

const PAGE = 20;
const POLL_MS = 3000;

export function inboxPage(signal) {
  const foot = region();
  let most = PAGE;

  async function read() {
    try {
      const { items, more } = await list("v1/runs", "runs", { has_open_wait: true }, most);
      // A run that has left the list is read once more, to say what became of its waits.
      const runs = await outermost([...items.map((run) => run.request_id), ...waits.openRuns()]);
      waits.show(runs);
      const isEmpty = !runs.some((run) => run.waits.length);
      foot.show([more, isEmpty], () => [
        isEmpty && h("p.empty", {}, t("inboxEmpty")),
        more && button("quiet", t("older"), () => ((most += PAGE), refresh())),
      ]);
    } catch (error) {
      foot.show(error.message, () => failure(error));
    }
  }

  const refresh = poll(signal, POLL_MS, read);
  const waits = waitList({ onSettled: refresh, isInbox: true });
  foot.show(null, loading);
  document.title = `${t("inbox")} · cardmesh`;
  return h(
    "div.page.inbox",
    {},
    h("header", {}, h("h1", {}, t("inbox")), h("p.muted", {}, t("inboxHelp"))),
    waits.element,
    foot,
  );
}

/** A parent has a copy of each of its child's waits, so it stands for the child if it can be read. */
async function outermost(ids) {
  const reads = new Map();
  async function find(id) {
    if (!reads.has(id)) reads.set(id, readRun(id).catch(unlessUnknown));
    const run = (await reads.get(id))?.run;
    return (run?.parent_request_id && (await find(run.parent_request_id))) || run;
  }
  return [...new Set(await Promise.all(ids.map(find)))].filter(Boolean);
}
