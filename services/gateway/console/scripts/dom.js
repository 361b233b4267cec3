// Building the page. A string is always a text node, so data can never become markup.

import { t } from "./language.js";

const PAUSE_MS = 600;
const LONGEST_SHOWN = 100_000;

/** An element from "tag.class.class", its attributes and `on...` listeners, and its children. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(assign(element, attributes), ...children);
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(assign(element, attributes), ...children);
}

/** Replaces an element's children. Arrays are flattened, and false, null and "" are left out. */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

function assign(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return element;
}

/**
 * A part of a live page that is rebuilt only when its data changes, so that it keeps what the user
 * has typed or opened. An element with a `data-key` also keeps its focus, and stays open.
 */
export function region(selector = "div.region") {
  const element = h(selector);
  let shown;
  element.show = (data, build) => {
    const wanted = JSON.stringify(data);
    if (wanted === shown) return;
    shown = wanted;
    const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
    const find = (name) => element.querySelector(`[data-key="${CSS.escape(name)}"]`);
    const opened = [...element.querySelectorAll("[open] > summary[data-key]")];
    fill(element, build());
    for (const { dataset } of opened) find(dataset.key)?.parentNode.setAttribute("open", "");
    if (key) find(key)?.focus({ preventScroll: true });
  };
  return element;
}

export const button = (kind, label, onclick, attributes = {}) =>
  h(`button.${kind}`, { type: "button", onclick, ...attributes }, label);

/**
 * A button whose work cannot be undone. It takes no click for a moment after it appears, or after
 * any other has acted, so that the rest of a double click cannot land on it.
 */
export function decisive(kind, label, act) {
  const element = button(`${kind}.decisive`, label, () => {
    if (element.ariaDisabled === "true") return;
    pause();
    act();
  });
  pause([element]);
  return element;
}

export function pause(buttons = document.querySelectorAll(".decisive")) {
  for (const each of buttons) {
    each.ariaDisabled = "true";
    clearTimeout(each.timer);
    each.timer = setTimeout(() => (each.ariaDisabled = "false"), PAUSE_MS);
  }
}

/** Moves the focus, unless the user has put it somewhere. An empty composer does not count. */
export function offerFocus(element) {
  const isFree = document.activeElement.matches("body, main, .composer > :placeholder-shown");
  if (isFree) element?.focus({ preventScroll: true });
}

export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

export const loading = () => h("p.loading", { role: "status" }, t("loading"));

export function failure(error, retry) {
  return h(
    "div.notice.bad",
    { role: "alert" },
    h("span", {}, error.message, " ", error.reason && h("code", {}, error.reason)),
    retry && button("plain", t("tryAgain"), retry),
  );
}

/** A part of the page that shows what `load` comes to, or why it could not. */
export function loaded(load, selector = "div.stack") {
  const element = h(selector);
  async function run() {
    fill(element, loading());
    fill(element, await load().catch((error) => failure(error, run)));
    offerFocus(element.querySelector("[data-first]"));
  }
  run();
  return element;
}

export function code(text) {
  const cut = text.length > LONGEST_SHOWN && h("p.muted", {}, t("cut"));
  return text && [h("pre", { tabindex: 0 }, text.slice(0, LONGEST_SHOWN)), cut];
}

/** Runs `work` once at a time for a part of the page, and shows any failure in that part. */
export async function attempt(part, work) {
  if (part.ariaBusy === "true") return;
  part.querySelector(":scope > [role=alert]")?.remove();
  part.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    part.append(failure(error));
  } finally {
    part.ariaBusy = "false";
  }
}

export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(element, submit);
  };
  const element = h(selector, { onsubmit }, children);
  return element;
}

/** A list of terms and values, less those that have no value. */
export function facts(pairs) {
  const rows = pairs.filter(([, value]) => value);
  return h(
    "dl.facts",
    {},
    rows.map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value))),
  );
}
