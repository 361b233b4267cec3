// The waits of some runs. A card is only ever added at the end, and one that is settled keeps its
// room while another is open below it, so that no button moves under the pointer.

import { button, fill, h, pause } from "../dom.js";
import { moment } from "../format.js";
import { valueList } from "../forms/value-list.js";
import { parseObject } from "../json.js";
import { t } from "../language.js";
import { waitCard } from "./wait-card.js";

const PAGE = 20;

/** In the inbox, each card says which run it is of, and waits that were already over are left out. */
export function waitList({ onSettled, isInbox = false }) {
  const cards = new Map();
  const open = new Map();
  const list = h("div.region");
  const more = button("quiet", t("showMore"), () => ((most += PAGE), show(shown)), {
    hidden: true,
  });
  let most = PAGE,
    shown;

  // A card that grows, as one does when its values arrive, moves those below it.
  new ResizeObserver(() => pause()).observe(list);

  function add(key, card) {
    cards.set(key, list.appendChild(card));
  }

  function close(key, wait) {
    const card = cards.get(key);
    const hadFocus = card.contains(document.activeElement);
    if (card.matches(":has(~ .open)"))
      card.style.height = `${card.getBoundingClientRect().height}px`;
    card.classList.remove("open");
    fill(card, card.querySelector(".origin"), record(wait));
    pause();
    const next = document.querySelector("main [data-first]") ?? card;
    if (hadFocus) next.focus({ preventScroll: true });
  }

  function show(runs) {
    shown = runs;
    more.hidden = true;
    for (const run of runs) {
      const keyOf = (wait) => `${run.request_id}/${wait.wait_id}`;
      for (const wait of run.closed_waits) if (open.delete(keyOf(wait))) close(keyOf(wait), wait);
      for (const wait of isInbox ? [] : run.closed_waits.slice(-PAGE))
        if (!cards.has(keyOf(wait)))
          add(keyOf(wait), h("section.card.stack.wait", {}, record(wait)));
      for (const wait of run.waits.filter((each) => !cards.has(keyOf(each)))) {
        if (open.size >= most) more.hidden = false;
        else {
          open.set(keyOf(wait), run.request_id);
          add(keyOf(wait), waitCard(run, wait, { onSettled, isInbox }));
        }
      }
    }
  }

  return { element: [list, more], show, openRuns: () => open.values() };
}

/** What was asked, what was decided, and by whom. */
function record({ question, input_json, kind, resolution }) {
  const { verdict, decided_by, time, text } = resolution;
  return [
    h("p.question", {}, question?.text),
    kind !== "WAIT_KIND_PLAN_APPROVAL" &&
      valueList({}, parseObject(resolution.input_json || input_json)),
    h(
      "p.verdict",
      { role: "status", "data-verdict": verdict },
      h("strong", {}, t(verdict)),
      text && h("q", {}, text),
      decided_by && h("span.muted", {}, decided_by),
      h("span.muted", {}, moment(time)),
    ),
  ];
}
