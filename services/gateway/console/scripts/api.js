// The gateway's HTTP API. Paths are relative, so the console also works under a proxy's prefix.

import { h } from "./dom.js";
import { storedKey } from "./key.js";
import { t } from "./language.js";
import { sleep } from "./polling.js";

const RECONNECT_MS = 1000;

class ApiError extends Error {
  constructor({ message, reason, retryable }) {
    super(message);
    Object.assign(this, { reason, retryable });
  }
}

async function send(path, options = {}) {
  const key = storedKey();
  const headers = { ...options.headers, ...(key && { authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...options, headers }).catch(() => null);
  if (response?.ok) return response;
  if (response?.status === 401) dispatchEvent(new Event("refused"));
  const body = await response?.json().catch(() => null); // A proxy's own error is not JSON.
  const unreachable = { message: t("unreachable"), reason: "UNAVAILABLE", retryable: true };
  throw new ApiError(body?.error ?? unreachable);
}

export const runPath = (id) => `v1/runs/${encodeURIComponent(id)}`;

export async function get(path, query = {}) {
  const given = Object.entries(query).flatMap(([name, values]) =>
    [values]
      .flat()
      .filter(Boolean)
      .map((value) => [name, value]),
  );
  return (await send(`${path}?${new URLSearchParams(given)}`)).json();
}

export async function post(path, body = {}) {
  const headers = { "content-type": "application/json" };
  return (await send(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

export const remove = (path) => send(path, { method: "DELETE" });

/** The items of every page of a list, or of enough pages for `most`. */
export async function list(path, name, query = {}, most = Infinity) {
  const items = [];
  let page_token = "";
  do {
    const page = await get(path, { ...query, page_size: Math.min(most, 200), page_token });
    items.push(...page[name]);
    page_token = page.next_page_token;
  } while (page_token && items.length < most);
  return { items, more: Boolean(page_token) };
}

/** A run and its outline. The parts of its maps and repeats are only counted. */
export const readRun = (id) => get(runPath(id), { outline: true });

/** For `catch`: a run may have been deleted, or be of a team that the caller may not use. */
export function unlessUnknown(error) {
  if (error.reason !== "UNKNOWN_RUN") throw error;
}

export const previewInputs = async (run, { wait_id }) =>
  (await post(`${runPath(run.request_id)}/preview`, { wait_id })).inputs;

export async function upload(name, file) {
  const path = `v1/files?${new URLSearchParams({ name, filename: file.name })}`;
  const headers = { "content-type": "application/octet-stream" };
  return (await (await send(path, { method: "POST", headers, body: file })).json()).artifact;
}

/** Saves an artifact. A plain link could not carry the API key. */
export async function download(artifact) {
  const href = URL.createObjectURL(await (await send(`v1/files/${artifact.digest}`)).blob());
  h("a", { href, download: artifact.filename || artifact.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60e3);
}

/** A task's result as JSON text, fetched if it was too large for its card. */
export async function dataOf(task) {
  const digest = task.result?.data_artifact?.digest;
  return digest ? (await send(`v1/files/${digest}`)).text() : (task.result?.data_json ?? "");
}

/**
 * Calls `onEvent` for each event after the number `after`, until the run ends or `signal` aborts.
 * It reconnects by itself, and tells `onConnection` whether it is connected.
 */
export async function watch(id, after, { signal, onEvent, onConnection }) {
  while (!signal.aborted) {
    try {
      const headers = { "last-event-id": after };
      const response = await send(`${runPath(id)}/events`, { headers, signal });
      if (response.status === 204) return;
      onConnection(true);
      for await (const event of messages(response)) {
        if (event.error) break;
        after = Math.max(after, event.number);
        onEvent(event);
        if (event.finished) return;
      }
    } catch (error) {
      if (error.retryable === false) throw error;
    }
    if (!signal.aborted) onConnection(false);
    await sleep(RECONNECT_MS);
  }
}

// EventSource cannot send an Authorization header.
async function* messages(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done;) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}
