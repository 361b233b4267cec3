// One run, kept live. Events only prompt a fresh read, so the console never folds them itself.

import { get, runPath, watch } from "./api.js";
import { earlierTurns, followUp } from "./conversation.js";
import { failure, fill, h, loading, region } from "./dom.js";
import { taskDrawer } from "./drawer.js";
import { feedback } from "./feedback.js";
import { isFinished } from "./format.js";
import { taskGraph } from "./graph.js";
import { t } from "./language.js";
import { reportView } from "./report.js";
import { decisions, files, heading, notices } from "./run-parts.js";
import { waitCard } from "./waits.js";

const READ_GAP_MS = 80;

export function runPage(id, signal, onChange) {
  const page = h("div.page");
  async function load() {
    fill(page, loading());
    try {
      const [{ run }, settings] = await Promise.all([get(runPath(id)), get("console/settings")]);
      if (signal.aborted) return;
      const view = runView(settings, onChange);
      fill(page, view.parts);
      view.show(run);
      document.title = `${run.goal.slice(0, 60)} · cardmesh`;
      if (!isFinished(run)) await follow(run, view, signal);
    } catch (error) {
      fill(page, failure(error, load));
    }
  }
  load();
  return page;
}

async function follow(run, view, signal) {
  let wanted = run.last_event,
    reading = false;

  async function catchUp() {
    if (reading) return;
    reading = true;
    while (run.last_event < wanted && !signal.aborted) {
      const read = await get(runPath(run.request_id)).catch((error) => ({ error }));
      view.connected(!read.error);
      if (read.error?.retryable === false) break;
      if (read.run) view.show((run = read.run));
      await new Promise((resume) => setTimeout(resume, read.run ? READ_GAP_MS : 1000));
    }
    reading = false;
  }

  await watch(run.request_id, run.last_event, {
    signal,
    onConnection: view.connected,
    onEvent(event) {
      if (event.progress) view.progress(event.progress);
      if (event.text) view.text(event.text);
      wanted = Math.max(wanted, event.number);
      catchUp();
    },
  });
}

function runView(settings, onChange) {
  const turns = region(),
    head = region(),
    alerts = region(),
    made = region();
  const answer = region(),
    ending = region(),
    history = region();
  const offline = h("p.notice.warn", { role: "status", hidden: true }, t("reconnecting"));
  const waits = h("div.region", { "aria-live": "polite" });
  const drawer = taskDrawer();
  const graph = taskGraph(drawer.open);
  const report = reportView(drawer.open);
  let state;

  function show(run) {
    const finished = isFinished(run);
    turns.show(null, () => earlierTurns(run));
    head.show([run.state, run.usage], () => heading(run, settings));
    alerts.show([run.state, run.error, run.notices], () => notices(run));
    showWaits(waits, run);
    graph.show(run);
    drawer.show(run);
    report.show(run);
    const working = !run.report?.markdown && run.state === "RUN_STATE_RUNNING";
    answer.show(
      [working, run.tasks.length > 0],
      () =>
        working && h("p.loading", { role: "status" }, t(run.tasks.length ? "working" : "planning")),
    );
    const artifacts = run.tasks.flatMap((task) =>
      task.replaced ? [] : (task.result?.artifacts ?? []),
    );
    made.show(artifacts, () => files(artifacts));
    history.show([run.decisions, run.closed_waits], () => decisions(run));
    ending.show(finished, () => finished && [followUp(run), run.report?.markdown && feedback(run)]);
    // In a conversation of short replies, the next message can be typed at once.
    if (finished && !run.tasks.length && document.activeElement.matches("body, main")) {
      ending.querySelector("textarea")?.focus();
    }
    if (state && state !== run.state) onChange();
    state = run.state;
  }

  return {
    parts: [
      turns,
      head,
      offline,
      alerts,
      waits,
      graph.element,
      made,
      report.element,
      answer,
      ending,
      history,
      drawer.element,
    ],
    show,
    progress: graph.progress,
    text: report.preview,
    connected(is) {
      if (is && !offline.hidden) report.forgetPreviews();
      offline.hidden = is;
    },
  };
}

/** Each wait keeps its card while it is open, so that one being settled spoils no other's answer. */
function showWaits(element, run) {
  const open = new Map(run.waits.map((wait) => [wait.wait_id, wait]));
  for (const card of [...element.children]) if (!open.delete(card.dataset.wait)) card.remove();
  for (const wait of open.values()) element.append(waitCard(run, wait));
  if (open.size && document.activeElement.matches("body, main")) {
    element.querySelector("input.answer")?.focus();
  }
}
