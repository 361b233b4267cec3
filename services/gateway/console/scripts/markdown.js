// The Markdown that the reporter writes: headings, paragraphs, quotes, bullets, tables, bold and
// italics. It escapes all else, so there are no links, images or HTML to render.
//
// A line is a list of glyphs, each of which knows its place in the source. That is how citations,
// whose offsets count code points, survive the removal of markup.

import { h } from "./dom.js";

const PUNCTUATION = /[!-/:-@[-`{-~]/;
const HEADING = /^#{1,6} /,
  QUOTE = /^> ?/,
  BULLET = /^ *-(?: |$)/,
  ROW = /^\|/;

const asText = (glyphs) => glyphs.map((glyph) => glyph.character).join("");

/** The nodes for `markdown`. `write` makes the nodes for a stretch of glyphs with no markup. */
export function render(markdown, write = asText) {
  return blocks(linesOf(markdown), write);
}

function linesOf(markdown) {
  const characters = Array.from(markdown);
  const lines = [[]];
  for (let at = 0; at < characters.length; at++) {
    const escaped = characters[at] === "\\" && PUNCTUATION.test(characters[at + 1] ?? "");
    if (escaped) at++;
    if (characters[at] === "\n") lines.push([]);
    else lines.at(-1).push({ character: characters[at], at, escaped });
  }
  return lines;
}

const is = (glyph, character) => glyph?.character === character && !glyph.escaped;

/** How many glyphs at the start of the line are this marker. Zero if it has none. */
function marker(line, pattern) {
  const start = line.slice(0, 80).map((glyph) => (glyph.escaped ? "\\" : glyph.character));
  return start.join("").match(pattern)?.[0].length ?? 0;
}

function blocks(lines, write) {
  const nodes = [];
  let next = 0;
  function take(belongs) {
    const start = next;
    while (next < lines.length && belongs(lines[next])) next++;
    return lines.slice(start, next);
  }
  const marked = (pattern) => take((line) => marker(line, pattern));
  while (next < lines.length) {
    const line = lines[next];
    if (!line.length) next++;
    else if (marker(line, HEADING)) {
      // The page has its own h1, so "#" is an h2.
      const length = marker(lines[next++], HEADING);
      nodes.push(h(`h${Math.min(length, 6)}`, {}, inline(line.slice(length), write)));
    } else if (marker(line, QUOTE)) {
      const inner = marked(QUOTE).map((each) => each.slice(marker(each, QUOTE)));
      nodes.push(h("blockquote", {}, blocks(inner, write)));
    } else if (marker(line, BULLET)) nodes.push(list(marked(BULLET), write));
    else if (marker(line, ROW)) nodes.push(table(marked(ROW), write));
    else {
      const prose = take(
        (each) => each.length && ![HEADING, QUOTE, BULLET].some((p) => marker(each, p)),
      );
      nodes.push(
        h(
          "p",
          {},
          prose.map((each, number) => [number > 0 && " ", inline(each, write)]),
        ),
      );
    }
  }
  return nodes;
}

function list(lines, write) {
  const open = [h("ul")];
  for (const line of lines) {
    const depth = Math.floor(marker(line, /^ */) / 2);
    open.length = Math.min(open.length, depth + 1);
    const parent = open.at(-1).lastElementChild;
    if (depth >= open.length && parent) open.push(parent.appendChild(h("ul")));
    open.at(-1).append(h("li", {}, inline(line.slice(marker(line, BULLET)), write)));
  }
  return open[0];
}

function table(lines, write) {
  const [header, rules = [], ...rows] = lines.map(cells);
  const row = (tag, contents) =>
    h(
      "tr",
      {},
      contents.map((cell, column) => {
        const amounts = asText(rules[column] ?? [])
          .trim()
          .endsWith(":");
        return h(amounts ? `${tag}.amount` : tag, {}, inline(cell, write));
      }),
    );
  return h(
    "div.scrolls",
    {},
    h(
      "table",
      {},
      h("thead", {}, row("th", header)),
      h(
        "tbody",
        {},
        rows.map((each) => row("td", each)),
      ),
    ),
  );
}

function cells(line) {
  const found = [];
  for (const glyph of line) {
    if (is(glyph, "|")) found.push([]);
    else found.at(-1).push(glyph);
  }
  return found.slice(0, -1);
}

/** An asterisk that is not escaped always opens or closes emphasis. */
function inline(glyphs, write) {
  const nodes = [];
  let bold = false,
    italic = false,
    start = 0;
  for (let at = 0; at <= glyphs.length; at++) {
    if (at < glyphs.length && !is(glyphs[at], "*")) continue;
    let stretch = at > start && write(glyphs.slice(start, at));
    if (stretch && italic) stretch = h("em", {}, stretch);
    nodes.push(stretch && bold ? h("strong", {}, stretch) : stretch);
    if (is(glyphs[at + 1], "*")) [bold, at] = [!bold, at + 1];
    else italic = !italic;
    start = at + 1;
  }
  return nodes;
}
