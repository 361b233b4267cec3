// A form for an object's values, made from its schema.
//
// Only what the user has typed is read back. Every other value is passed on as it came.

import { field as labelled, h } from "../dom.js";
import { bound } from "../drafts.js";
import { checked, indented, isObject, parse } from "../json.js";
import { t } from "../language.js";
import { asText, fieldsOf } from "./schema.js";

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const LONGEST_LINE = 80;

/** `typed` is a draft. `read()` gives the values as they stand, or throws to say what is wrong. */
export function valueForm(schema, values, typed, except = []) {
  const fields = fieldsOf(schema, values).filter(({ name }) => !except.includes(name));
  const { controls, read } = group(fields, values, typed, []);
  return { element: controls.length > 0 && h("div.fields", {}, controls), read };
}

function group(fields, values, typed, path) {
  const entries = fields.map((field) => entry(field, typed, [...path, field.name]));
  function read() {
    const edited = {
      ...values,
      ...Object.fromEntries(entries.map((each) => [each.name, each.read()])),
    };
    return Object.fromEntries(Object.entries(edited).filter(([, value]) => value !== undefined));
  }
  return { controls: entries.map((each) => each.element), read };
}

function entry(field, typed, path) {
  const { name, value, schema } = field;
  const label = field.unit ? `${field.label} (${field.unit})` : field.label;
  // A schema may contain itself, so below the top only what is there is opened.
  if (schema.properties && (isObject(value) || (value == null && path.length === 1))) {
    const inner = group(fieldsOf(schema, value ?? {}, field.root), value ?? {}, typed, path);
    const element = h("fieldset.fields", {}, h("legend", {}, label), inner.controls);
    return {
      name,
      element,
      read: () => (value || Object.keys(inner.read()).length ? inner.read() : value),
    };
  }
  const { control, toText, fromText } = editorFor(field);
  const [key, text] = [JSON.stringify(path), value == null ? "" : toText(value)];
  control.value = text;
  control.title = schema.description ?? "";
  control.ariaRequired = String(field.required);
  if (schema.default != null) control.placeholder = asText(schema.default);
  return {
    name,
    element: labelled(label, bound(typed, key, control)),
    read() {
      if ((typed[key] ?? text) === text) return value;
      if (typed[key] || typeof value === "string") return fromText(typed[key]);
      // An emptied value says so, or else a worker might read it from the request again.
      return schema.type === "array" ? [] : schema.default;
    },
  };
}

function editorFor({ value, schema, label, wordFor }) {
  const type = schema.type ?? (JSON.isRawJSON(value) ? "number" : typeof value);
  const choices = schema.enum ?? (type === "boolean" && [true, false]);
  if (choices) {
    const option = (each) =>
      h("option", { value: JSON.stringify(each) }, wordFor(each) || asText(each));
    const control = h("select", {}, h("option"), choices.map(option));
    return {
      control,
      toText: JSON.stringify,
      fromText: (text) => (text ? parse(text) : undefined),
    };
  }
  if (type === "number" || type === "integer") {
    function fromText(text) {
      if (!NUMBER.test(text.trim())) throw new Error(t("notNumber", label));
      return parse(text);
    }
    return { control: h("input", { autocomplete: "off" }), toText: asText, fromText };
  }
  if (type === "string") {
    const isLong = value?.length > LONGEST_LINE || /[\r\n]/.test(value ?? "");
    const control = isLong
      ? h("textarea")
      : h("input", { type: schema.format === "date" && "date" });
    return { control, toText: asText, fromText: String };
  }
  const control = h("textarea.code", { spellcheck: "false", placeholder: "JSON" });
  return {
    control,
    toText: indented,
    fromText: (text) => (text.trim() ? parse(checked(text, label)) : undefined),
  };
}
