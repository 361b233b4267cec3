// The language of the interface. A report is in the language of its request.

import en from "./words/en.js";
import zh from "./words/zh.js";

const WORDS = { en, zh };
let current = localStorage.getItem("cardmesh.language") ?? navigator.language.slice(0, 2);
if (!(current in WORDS)) current = "en";

export const language = () => current;

/** A text, or one for each language, as mesh files and marks give them. */
export const localized = (text = "") =>
  typeof text === "string" ? text : (text[current] ?? text.en ?? Object.values(text)[0] ?? "");

export const locale = () => (current === "zh" ? "zh-CN" : "en");

export function switchLanguage() {
  current = current === "en" ? "zh" : "en";
  localStorage.setItem("cardmesh.language", current);
}

/** The words for `key`, with `value` in place of "{}". A key from a newer server stands as it is. */
export const t = (key, value) => (WORDS[current][key] ?? key).replace("{}", () => value);
