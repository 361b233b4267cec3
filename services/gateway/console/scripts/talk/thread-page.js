// A conversation: its turns from the first to the last, and the box for the next.

import { list, remove } from "../api.js";
import { attempt, button, failure, h, loaded, loading, region } from "../dom.js";
import { titleOf } from "../format.js";
import { t } from "../language.js";
import { HOME, go } from "../places.js";
import { poll } from "../polling.js";
import { may, mayRunAs, user as ownUser } from "../session.js";
import { teamNamed } from "../teams.js";
import { composer } from "./composer.js";
import { turn } from "./turn.js";

const PAGE = 20;
const POLL_MS = 4000;

export function threadPage(conversation_id, user, signal) {
  const thread = { conversation_id, user };
  const [head, foot] = [region(), region("div.next")];
  const turns = h("div.turns");
  const shown = new Map();
  const showLast = keepLastInView(turns, signal);
  let most = PAGE;

  async function read() {
    try {
      const { items, more } = await list("v1/runs", "runs", thread, most);
      // An empty user is no filter to the API.
      const runs = items.filter((run) => run.user === user && !run.parent_request_id);
      if (!signal.aborted) draw(runs, more);
    } catch (error) {
      if (!shown.size) head.show(error.message, () => failure(error));
    }
  }

  /** `runs` are newest first. Turns that are there already are not moved. */
  function draw(runs, more) {
    let next = null;
    for (const run of runs) {
      if (!shown.has(run.request_id))
        shown.set(run.request_id, turns.insertBefore(turn(run, signal, onSent), next));
      next = shown.get(run.request_id);
    }
    if (!runs.length) return head.show("empty", () => h("p.empty", {}, t("noSuchConversation")));
    const { team } = runs[0];
    document.title = `${titleOf(runs.at(-1)).slice(0, 60)} · cardmesh`;
    head.show([team, more], () => [
      heading(team, thread),
      more && button("quiet", t("earlier"), () => ((most += PAGE), refresh())),
    ]);
    foot.show(team, () => mayRunAs(user) && loaded(() => nextMessage(team, thread, onSent)));
  }

  function onSent() {
    showLast();
    refresh();
  }

  const refresh = poll(signal, POLL_MS, read);
  head.show(null, loading);
  return h("div.page.thread", {}, head, turns, foot);
}

async function nextMessage(teamName, thread, onSent) {
  const team = await teamNamed(teamName);
  if (!team) return h("p.notice", {}, t("teamGone", teamName));
  return [
    thread.user !== ownUser() && h("p.notice.warn", {}, t("writingAs", `"${thread.user}"`)),
    composer(team, thread, t("message"), onSent).element,
  ];
}

function heading(team, { conversation_id, user }) {
  async function erase() {
    const query = new URLSearchParams({ user });
    await remove(`v1/conversations/${encodeURIComponent(conversation_id)}?${query}`);
    go(HOME);
  }
  const ask = () => confirm(t("deleteConversationSure")) && attempt(element, erase);
  const element = h(
    "header.title",
    {},
    h("h1", {}, team),
    may("admin") && button("quiet.danger", t("delete"), ask),
  );
  return element;
}

/** Scrolls to the last turn as it grows, until the user takes over. Returns what starts it again. */
function keepLastInView(turns, signal) {
  let isOn = true;
  const observer = new ResizeObserver(() => isOn && turns.lastChild?.scrollIntoView());
  observer.observe(turns);
  signal.addEventListener("abort", () => observer.disconnect());
  for (const name of ["wheel", "pointerdown", "keydown"])
    addEventListener(name, () => (isOn = false), { signal, passive: true });
  return () => (isOn = true);
}
