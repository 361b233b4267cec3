// The shell: the sidebar, beside the page that the address names.

import { accountPage, signInPage } from "./account-page.js";
import { runPage } from "./debug/run-page.js";
import { searchPage } from "./debug/search-page.js";
import { inboxPage } from "./decide/inbox-page.js";
import { button, failure, fill, h, offerFocus } from "./dom.js";
import { locale, t } from "./language.js";
import { HOME, INBOX, currentPlace, go, searchLink } from "./places.js";
import { identify } from "./session.js";
import { sidebar } from "./sidebar.js";
import { startPage } from "./talk/start-page.js";
import { threadPage } from "./talk/thread-page.js";
import { forgetTeams } from "./teams.js";

const SHORTCUTS = { n: HOME, i: INBOX, "/": searchLink() };

const main = h("main", { tabindex: -1 });
let shell, page, side;

/** Builds everything afresh, so that nothing of an earlier caller or language is left. */
async function start() {
  shell?.abort();
  const { signal } = (shell = new AbortController());
  document.documentElement.lang = locale();
  document.title = "cardmesh";
  fill(document.body, fill(main));
  const error = await identify().catch((cause) => cause);
  if (signal.aborted) return;
  side = sidebar(signal, start, !error);
  main.before(
    button("skip", t("skip"), () => main.focus()),
    side.element,
  );
  if (!error) {
    addEventListener("refused", start, { signal });
    addEventListener("hashchange", () => (main.focus(), drawPage()), { signal });
    drawPage();
  } else if (error.retryable) fill(main, h("div.page", {}, failure(error, start)));
  else fill(main, signInPage(error, start));
  offerFocus(main.querySelector("[data-first]"));
}

function drawPage() {
  page?.abort();
  page = new AbortController();
  document.title = "cardmesh";
  forgetTeams();
  fill(main, pageAt(currentPlace(), AbortSignal.any([page.signal, shell.signal])));
  main.scrollTop = 0;
  offerFocus(main.querySelector("[data-first]"));
  side.refresh();
}

function pageAt({ section, id, query }, signal) {
  if (section === "talk" && id) return threadPage(id, query.user ?? "", signal);
  if (section === "inbox") return inboxPage(signal);
  if (section === "runs") return id ? runPage(id, signal) : searchPage(query, signal);
  return section === "account" ? accountPage(start) : startPage();
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !SHORTCUTS[event.key]) return;
  event.preventDefault();
  go(SHORTCUTS[event.key]);
});
document.documentElement.dataset.theme = localStorage.getItem("cardmesh.theme") ?? "";
start();
