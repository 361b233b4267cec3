// Where a piece of the report came from: the task, the pointer, and the value found there.

import { dataOf } from "../api.js";
import { button, facts, failure, fill, h, loading } from "../dom.js";
import { skillName } from "../format.js";
import { indented, parse, resolve } from "../json.js";
import { t } from "../language.js";

const MARGIN = 8;

/** The call may be of an earlier turn, and its result may have been cut short. */
function valueIn(call, pointer) {
  try {
    const value = resolve(parse(call.result), pointer);
    return typeof value === "string" ? value : indented(value);
  } catch {
    return call?.result ?? "…";
  }
}

export function sourcePopover(openTask) {
  const element = h("div.source", {
    popover: "auto",
    autofocus: true,
    role: "dialog",
    tabindex: -1,
    "aria-label": t("source"),
  });
  const results = new Map();
  let anchor;

  async function valueOf(task, pointer, callId) {
    if (callId)
      return valueIn(
        task.result.tool_calls?.find((call) => call.call_id === callId),
        pointer,
      );
    if (!results.has(task.task_id)) results.set(task.task_id, parse(await dataOf(task)));
    const value = resolve(results.get(task.task_id), pointer);
    return typeof value === "string" ? value : indented(value);
  }

  async function describe({ task_id, pointer, derivation, call_id }, run) {
    const task = run.tasks.find((each) => each.task_id === task_id);
    const open = () => {
      element.hidePopover();
      openTask(task_id);
    };
    return facts([
      [t("value"), task && h("strong.value", {}, await valueOf(task, pointer, call_id))],
      [t("derivation"), derivation],
      [
        t("task"),
        task ? [button("link", task_id, open), " ", h("span.muted", {}, skillName(task))] : task_id,
      ],
      [t("pointer"), h("code", {}, `${call_id ?? ""}${pointer}`)],
    ]);
  }

  function place() {
    const { left, top, bottom } = anchor.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = element;
    const fitsBelow = bottom + height + 2 * MARGIN < innerHeight;
    element.style.left = `${Math.max(MARGIN, Math.min(left, innerWidth - width - MARGIN))}px`;
    element.style.top = `${fitsBelow ? bottom + MARGIN : Math.max(MARGIN, top - height - MARGIN)}px`;
  }

  element.addEventListener("beforetoggle", ({ newState }) => {
    const open = newState === "open";
    anchor.ariaExpanded = String(open);
    if (open) addEventListener("scroll", place, true);
    else removeEventListener("scroll", place, true);
  });

  return {
    element,
    async open(piece, citations, run) {
      element.togglePopover(false);
      anchor = piece;
      fill(element, loading());
      element.showPopover();
      place();
      const sources = await Promise.all(citations.map((each) => describe(each, run))).catch(
        failure,
      );
      if (anchor !== piece) return;
      fill(element, h("h3", {}, t("source")), sources);
      place();
    },
  };
}
