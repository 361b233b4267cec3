// What a JSON Schema says about an object's fields, as far as a person needs it.

import { isObject, resolve } from "../json.js";
import { localized } from "../language.js";

/** The schema's fields, then any other that `values` has. `root` is what references lead into. */
export function fieldsOf(schema, values, root = schema) {
  const { properties = {}, required = [] } = resolved(schema, root);
  const names = new Set([...Object.keys(properties), ...Object.keys(values)]);
  return [...names].map((name) => {
    const own = resolved(properties[name], root);
    const mark = own["x-cardmesh"] ?? {};
    return {
      name,
      value: Object.hasOwn(values, name) ? values[name] : undefined,
      label: localized(mark.label) || properties[name]?.title || name,
      unit: localized(mark.unit),
      wordFor: (choice) => localized(mark.values?.[asText(choice)]),
      required: required.includes(name),
      schema: own,
      root,
    };
  });
}

export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** Follows references, and takes "this or null" as this. */
function resolved(schema, root, depth = 8) {
  if (!isObject(schema) || !depth) return {};
  const { $ref, anyOf, oneOf, allOf, ...own } = schema;
  const options = (anyOf ?? oneOf ?? allOf ?? []).filter((option) => option.type !== "null");
  const inner = $ref ? resolve(root, $ref.slice(1)) : options.length === 1 && options[0];
  const types = [own.type ?? []].flat().filter((type) => type !== "null");
  if (types.length === 1) own.type = types[0];
  return { ...resolved(inner, root, depth - 1), ...own };
}
