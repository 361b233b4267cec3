// The report. Each cited piece is a button that shows its source,
// and commentary and findings are marked.

import { code, h, region } from "../dom.js";
import { pretty } from "../json.js";
import { t } from "../language.js";
import { render } from "./markdown.js";
import { sourcePopover } from "./source.js";

const STEPS = { ArrowRight: 1, ArrowLeft: -1 };

export function reportView(openTask) {
  const body = region();
  const popover = sourcePopover(openTask);
  let run;

  function article({ markdown, citations = [], commentary = [], findings = [], maker }) {
    const write = annotator({ citations, commentary, findings }, (piece, sources) =>
      popover.open(piece, sources, run),
    );
    const text = h(
      "div.prose",
      { lang: run.language, onkeydown: moveFocus },
      render(markdown, write),
    );
    text.querySelector(".cite")?.setAttribute("tabindex", 0);
    return h(
      "article.card.report",
      { "aria-label": t("report") },
      text,
      findings.length > 0 &&
        h("ul.findings", { "aria-label": t("findings") }, findings.map(finding)),
      (citations.length > 0 || commentary.length > 0) &&
        h(
          "footer.muted",
          {},
          citations.length > 0 && h("span", {}, t("citeHelp")),
          commentary.length > 0 && h("span.commentary", {}, t("commentary")),
          h("span", {}, t("writtenBy", t(maker))),
        ),
    );
  }

  function show({ run: latest, live: { texts } }) {
    run = latest;
    // The stored report takes over once it has caught up with what was streamed.
    const stored = run.report?.markdown ?? "";
    const ahead = texts.get("") ?? (stored ? "" : [...texts.values()].join("\n\n"));
    const isAhead = run.state === "RUN_STATE_RUNNING" && ahead.length > stored.length;
    const report = isAhead ? { markdown: ahead } : run.report;
    body.show([report?.markdown, isAhead, run.output_json], () => [
      report?.markdown && article(report),
      run.output_json &&
        h("section.card.stack", {}, h("h2", {}, t("output")), code(pretty(run.output_json))),
    ]);
  }

  return { element: [body, popover.element], show };
}

const doubt = ({ contradicted }) => (contradicted ? "contradicted" : "unsupported");

const finding = (found) =>
  h(
    "li",
    {},
    h(`mark.${doubt(found)}`, {}, found.text),
    " ",
    h("strong", {}, t(doubt(found))),
    " ",
    found.message,
  );

/** Makes the `write` of `render`: it cuts a stretch wherever an annotation begins or ends. */
function annotator({ citations, commentary, findings }, open) {
  const [cited, remarks, doubts] = [citations, commentary, findings].map(byPlace);

  function piece({ text, at }) {
    const inner = cited[at] ? citation(text, at) : text;
    const found = findings[doubts[at]?.[0]];
    if (found) return h(`mark.${doubt(found)}`, { title: found.message }, inner);
    return remarks[at] && !cited[at]
      ? h("span.commentary", { title: t("commentary") }, text)
      : inner;
  }

  function citation(text, at) {
    const show = () =>
      open(
        element,
        cited[at].map((number) => citations[number]),
      );
    const onkeydown = (event) =>
      ["Enter", " "].includes(event.key) && (event.preventDefault(), show());
    // A <button> would not wrap with the line, and a cited piece may be a whole sentence.
    const element = h(
      "span.cite",
      {
        role: "button",
        tabindex: -1,
        "aria-haspopup": "dialog",
        "data-key": at,
        onclick: show,
        onkeydown,
      },
      text,
    );
    return element;
  }

  return (glyphs) => {
    const pieces = [];
    for (const { character, at } of glyphs) {
      const kind = `${cited[at]} ${remarks[at]} ${doubts[at]}`;
      if (pieces.at(-1)?.kind !== kind) pieces.push({ kind, at, text: "" });
      pieces.at(-1).text += character;
    }
    return pieces.map(piece);
  };
}

/** For each place in the text, the numbers of the ranges that cover it. */
function byPlace(ranges) {
  const places = [];
  ranges.forEach(({ start, end }, number) => {
    for (let at = start; at < end; at++) (places[at] ??= []).push(number);
  });
  return places;
}

/** A report may have hundreds of citations, so Tab stops at one, and the arrows move among them. */
function moveFocus(event) {
  const pieces = [...event.currentTarget.querySelectorAll(".cite")];
  const next =
    pieces.includes(event.target) && pieces[pieces.indexOf(event.target) + STEPS[event.key]];
  if (!next) return;
  event.preventDefault();
  for (const piece of pieces) piece.tabIndex = piece === next ? 0 : -1;
  next.focus();
}
