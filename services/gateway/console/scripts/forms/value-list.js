// An object's values, each under its label.

import { code, h } from "../dom.js";
import { indented, isObject } from "../json.js";
import { t } from "../language.js";
import { asText, fieldsOf } from "./schema.js";

const LISTED = 50;

/** `sources` names the task that each bound field takes its value from. */
export function valueList(schema, values, sources = {}, root = schema) {
  const rows = fieldsOf(schema, { ...nothingFor(sources), ...values }, root).map((field) => {
    const source = Object.hasOwn(sources, field.name) && h("code", {}, `← ${sources[field.name]}`);
    const isDefault = field.value === undefined && !source && !isEmpty(field.schema.default);
    const value = isDefault ? field.schema.default : field.value;
    const note = source || (isDefault && t("byDefault"));
    if (value === undefined && !note) return null;
    return h(
      "div",
      {},
      h("dt", { title: field.name }, field.label),
      h(
        "dd",
        {},
        value !== undefined && shown(field, value),
        note && [" ", h("small.muted", {}, note)],
      ),
    );
  });
  return rows.some(Boolean) && h("dl.values", {}, rows);
}

const isEmpty = (value) => ["null", '""', "[]", "{}"].includes(JSON.stringify(value ?? null));

const nothingFor = (sources) =>
  Object.fromEntries(Object.keys(sources).map((name) => [name, undefined]));

function shown(field, value) {
  if (isObject(value)) return valueList(field.schema, value, {}, field.root) || "{}";
  if (Array.isArray(value) && value.some(isObject)) {
    if (value.length > LISTED) return code(indented(value));
    const item = { schema: field.schema.items ?? {}, root: field.root, wordFor: () => "" };
    return h(
      "ol.items",
      {},
      value.map((each) => h("li", {}, shown(item, each))),
    );
  }
  const text = field.wordFor(value) || asText(value) || '""';
  return [h("bdi", {}, text), field.unit && ` ${field.unit}`];
}
