// The console's addresses.

export const HOME = "#/";
export const INBOX = "#/inbox";
export const ACCOUNT = "#/account";

export const runLink = (id) => `#/runs/${encodeURIComponent(id)}`;

export const threadLink = ({ conversation_id, user }) =>
  `#/talk/${encodeURIComponent(conversation_id)}?${new URLSearchParams({ user })}`;

export function searchLink(filter = {}) {
  const query = new URLSearchParams(Object.entries(filter).filter(([, value]) => value));
  return query.size ? `#/runs?${query}` : "#/runs";
}

export function go(link) {
  location.hash = link;
}

/** The parts of the address: "#/section/id?query". */
export function currentPlace() {
  const [, section, id, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)/);
  return { section, id: decoded(id), query: Object.fromEntries(new URLSearchParams(query)) };
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
