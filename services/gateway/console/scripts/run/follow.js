// One run, kept live. Stored events only prompt a fresh read, so the console never folds them.

import { readRun, watch } from "../api.js";
import { isFinished, wholeOf } from "../format.js";
import { poll } from "../polling.js";

const POLL_MS = 2000;
const KEPT_CALLS = 200;

/**
 * Calls `show` with `{ run, outline, live, isOffline }` whenever any of that changes, or with
 * `{ error }` if the run cannot be had. Returns a function that has it read at once.
 *
 * A browser has six connections to a host, so only a run that is at work holds a stream.
 */
export function follow(id, pageSignal, show) {
  const over = new AbortController();
  const signal = AbortSignal.any([pageSignal, over.signal]);
  const live = { texts: new Map(), calls: new Map(), said: new Map(), moves: 0 };
  const view = { live, isOffline: false };
  let stream, frame, announced;

  function draw() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => pageSignal.aborted || show(view));
  }

  async function read() {
    if (stream && announced <= view.run.last_event) return;
    const before = standing(view.run);
    try {
      Object.assign(view, await readRun(id), { isOffline: false, error: null });
    } catch (error) {
      if (error.retryable && view.run) view.isOffline = true;
      else view.error = error;
      if (!error.retryable) over.abort();
      return draw();
    }
    if (before && before !== standing(view.run)) dispatchEvent(new Event("moved"));
    if (isFinished(view.run)) over.abort();
    else if (view.run.state === "RUN_STATE_RUNNING") stream ??= listen();
    else stream = stream?.abort();
    draw();
  }

  function listen() {
    const own = new AbortController();
    announced = view.run.last_event;
    watch(id, announced, {
      signal: AbortSignal.any([signal, own.signal]),
      onConnection(is) {
        if (is) live.texts.clear(); // Each connection gets an unfinished text from its beginning.
        view.isOffline = !is;
        draw();
      },
      onEvent(event) {
        takeIn(live, event);
        announced = Math.max(announced, event.number);
        if (event.number) refresh();
        else draw();
      },
    }).catch(() => (announced = Infinity)); // A read will say why.
    return own;
  }

  const refresh = poll(signal, POLL_MS, read);
  return refresh;
}

const standing = (run) => run && `${run.state} ${run.waits.length > 0}`;

/** Keeps what is not stored: texts being written, and each task's messages and tool calls. */
function takeIn(live, { text: piece, progress: news, task_changed: change }) {
  if (piece) {
    const before = piece.discard ? "" : (live.texts.get(piece.task_id) ?? "");
    live.texts.set(piece.task_id, before + piece.text);
  } else if (news) {
    const [id, { message, tool_call: call }] = [wholeOf(news.task_id), news.progress];
    if (message) live.said.set(id, message);
    if (call) {
      const calls = live.calls.get(id) ?? new Map();
      live.calls.set(id, calls.set(`${news.task_id}/${call.call_id}`, call));
      if (calls.size > KEPT_CALLS) calls.delete(calls.keys().next().value);
    }
    live.moves++;
  } else if (change && wholeOf(change.task_id) !== change.task_id)
    live.texts.delete(change.task_id);
}
