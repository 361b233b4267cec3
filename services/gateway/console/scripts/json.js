// The JSON text that cards carry. Numbers keep their digits, which a double would round.

import { t } from "./language.js";

export function parse(text) {
  return JSON.parse(text, (_, value, context) =>
    typeof value === "number" ? JSON.rawJSON(context.source) : value,
  );
}

export const parseObject = (text) => parse(text || "{}");

export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);

export const indented = (value) => JSON.stringify(value, null, 2);

/** JSON text laid out for reading, or "" if it holds nothing. */
export const pretty = (text) => (text && text !== "{}" ? indented(parse(text)) : "");

/** What the user typed, once it is known to be JSON. */
export function checked(text, label) {
  try {
    if (text.trim()) JSON.parse(text);
  } catch (error) {
    throw new Error(`${t("notJson", label)} ${error.message}`);
  }
  return text.trim();
}

/** The value at a JSON Pointer, or undefined. */
export function resolve(value, pointer) {
  const keys = pointer.split("/").slice(1);
  return keys.reduce((at, key) => at?.[key.replaceAll("~1", "/").replaceAll("~0", "~")], value);
}
