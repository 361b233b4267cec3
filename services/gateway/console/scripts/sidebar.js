// The ways to the console's pages, and the user's past conversations.

import { list } from "./api.js";
import { button, failure, h, region } from "./dom.js";
import { badge, moment, stateOf, titleOf } from "./format.js";
import { switchLanguage, t } from "./language.js";
import { ACCOUNT, HOME, INBOX, currentPlace, searchLink, threadLink } from "./places.js";
import { poll } from "./polling.js";
import { caller, may, user } from "./session.js";

const PAGE = 60;
const POLL_MS = 4000;

export function sidebar(signal, restart, isSignedIn) {
  const pages = region("nav.pages");
  const past = region("nav.conversations");
  past.ariaLabel = t("conversations");
  const menu = button("quiet.menu", t("menu"), () => unfold(menu.ariaExpanded !== "true"));
  const unfold = (is) => (menu.ariaExpanded = String(is));
  let most = PAGE,
    isWanted = false;

  function drawPages() {
    pages.show([currentPlace(), isWanted], () => pageLinks(isWanted));
  }

  async function read() {
    try {
      const [own, waiting] = await Promise.all([
        list("v1/runs", "runs", { user: user() }, most),
        list("v1/runs", "runs", { has_open_wait: true }, 1),
      ]);
      isWanted = waiting.items.length > 0;
      drawPages();
      past.show([own, location.hash], () => [
        h("h2", {}, t("conversations")),
        conversations(own.items),
        own.more && button("quiet", t("older"), () => ((most += PAGE), readSoon())),
      ]);
    } catch (error) {
      past.show(error.message, () => failure(error));
    }
  }

  const readSoon = isSignedIn && may("read") ? poll(signal, POLL_MS, read) : () => {};
  const element = h(
    "div.sidebar",
    {},
    h("a.brand", { href: HOME }, h("img", { src: "console/icon.svg", alt: "" }), "cardmesh"),
    menu,
    pages,
    past,
    h(
      "footer",
      {},
      isSignedIn && h("a.quiet.account", { href: ACCOUNT, "aria-label": t("account") }, who()),
      button("quiet", t("otherLanguage"), () => (switchLanguage(), restart())),
      button("quiet", t("theme"), switchTheme),
    ),
  );
  unfold(false);
  addEventListener("moved", readSoon, { signal });
  return { element, refresh: () => (unfold(false), drawPages(), readSoon()) };
}

function pageLinks(isWanted) {
  const { section } = currentPlace();
  const link = (href, key, ...label) =>
    h(
      "a",
      { href, "data-key": href, "aria-current": href === `#/${section}` && "page" },
      label,
      h("kbd", { "aria-hidden": "true" }, key),
    );
  const dot = isWanted && h("span.dot", { role: "img", "aria-label": t("somethingWaits") });
  return [
    may("run") && link(HOME, "N", t("newConversation")),
    may("read") && [link(INBOX, "I", t("inbox"), dot), link(searchLink(), "/", t("runs"))],
  ];
}

/** `runs` are newest first. A conversation is named by its first request, and dated by its last. */
function conversations(runs) {
  const turns = runs.filter((run) => run.conversation_id && !run.parent_request_id);
  const grouped = [...Map.groupBy(turns, threadLink)];
  if (!grouped.length) return h("p.empty", {}, t("noConversations"));
  return grouped.map(([href, [last, ...earlier]]) =>
    h(
      "a",
      { href, "data-key": href, "aria-current": href === location.hash && "page" },
      h("span.goal", {}, titleOf(earlier.at(-1) ?? last)),
      h(
        "span.about",
        {},
        stateOf(last) !== "succeeded" && badge(last),
        h("span.team", {}, last.team),
        moment(last.create_time),
      ),
    ),
  );
}

const who = () =>
  caller().name ? `${caller().tenant} · ${caller().user || caller().name}` : user();

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("cardmesh.theme", dataset.theme);
}
