// The console's addresses.

export const HOME = "#/";

export const runLink = (id) => `#/runs/${encodeURIComponent(id)}`;

export function go(link) {
  location.hash = link;
}

/** The id of the run that the address names, or null on the page for a new run. */
export function currentRunId() {
  const id = location.hash.match(/^#\/runs\/(.+)/)?.[1] ?? null;
  try {
    return id && decodeURIComponent(id);
  } catch {
    return id;
  }
}
