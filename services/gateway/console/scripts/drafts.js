// What the user has begun to write. It outlasts a change of page or of language, but not of caller.

const drafts = new Map();

/** The object that is kept under this name. */
export function draft(name, initial = {}) {
  if (!drafts.has(name)) drafts.set(name, initial);
  return drafts.get(name);
}

export const forgetDraft = (name) => drafts.delete(name);

export const forgetDrafts = () => drafts.clear();

/** Makes a control show `state[name]`, and write to it. */
export function bound(state, name, control) {
  const property = control.type === "checkbox" ? "checked" : "value";
  if (name in state) control[property] = state[name];
  control.addEventListener("input", () => (state[name] = control[property]));
  return control;
}

// crypto.randomUUID exists only on HTTPS and localhost.
export const newId = (bytes = 12) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");
