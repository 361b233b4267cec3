// Who is at the console, as the API sees them, and what they may do.

import { get } from "./api.js";
import { forgetDrafts, newId } from "./drafts.js";

const USER = "cardmesh.user";
let known;

export async function identify() {
  const found = await get("v1/caller");
  if (JSON.stringify(found) !== JSON.stringify(known)) forgetDrafts();
  known = found;
}

export const caller = () => known;

export const may = (right) => known.rights.includes(right);

/** A credential that is one person's starts, answers and retries only that person's runs. */
export const mayRunAs = (user) => may("run") && [user, ""].includes(known.user);

/** Whom requests are for. Unless the credential says, each browser is a user of its own. */
export function user() {
  if (!localStorage.getItem(USER)) setUser(`guest-${newId(5)}`);
  return known.user || localStorage.getItem(USER);
}

export const setUser = (name) => localStorage.setItem(USER, name);

/** The supervisor records a credential by itself, and a name that anyone can type adds nothing. */
export const decidedBy = () => (known.name ? "" : user());
