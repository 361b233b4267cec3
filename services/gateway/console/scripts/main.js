// The shell: the run list beside the page that the address names.

import { button, fill, h } from "./dom.js";
import { forgetKey } from "./key.js";
import { locale, switchLanguage, t } from "./language.js";
import { newRunPage } from "./new-run.js";
import { HOME, currentRunId, go } from "./places.js";
import { runList } from "./run-list.js";
import { runPage } from "./run-page.js";

const root = document.documentElement;
const main = h("main", { tabindex: -1 });
let shell, page, runs;

function drawShell() {
  shell?.abort();
  shell = new AbortController();
  root.lang = locale();
  runs = runList(shell.signal);
  fill(
    document.body,
    button("skip", t("skip"), () => main.focus()),
    h(
      "div.sidebar",
      {},
      h("a.brand", { href: HOME }, h("img", { src: "console/icon.svg", alt: "" }), "cardmesh"),
      h("a.plain.new", { href: HOME }, t("newRun"), h("kbd", { "aria-hidden": "true" }, "N")),
      runs.element,
      h(
        "footer",
        {},
        button("quiet", t("otherLanguage"), () => (switchLanguage(), drawShell())),
        button("quiet", t("theme"), switchTheme),
        button("quiet.sign-out", t("forgetKey"), () => (forgetKey(), location.reload())),
      ),
    ),
    main,
  );
  drawPage();
}

function drawPage() {
  page?.abort();
  page = new AbortController();
  const id = currentRunId();
  document.title = "cardmesh";
  fill(main, id ? runPage(id, page.signal, runs.refresh) : newRunPage());
  main.scrollTop = 0;
  runs.refresh();
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("cardmesh.theme", root.dataset.theme);
}

addEventListener("hashchange", () => {
  drawPage();
  main.focus();
});
addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select, dialog");
  if (event.key === "n" && !typing && !(event.ctrlKey || event.metaKey || event.altKey)) go(HOME);
});
root.dataset.theme = localStorage.getItem("cardmesh.theme") ?? "";
drawShell();
