// The Markdown that models and the reporter write: headings, paragraphs, quotes, lists, tables,
// code, links, bold and italics. HTML and images stay text.
//
// A line is a list of glyphs, each of which knows its place in the source. That is how citations,
// whose offsets count code points, survive the removal of markup.

import { h } from "../dom.js";

const PUNCTUATION = /[!-/:-@[-`{-~]/;
const HEADING = /^#{1,6} /,
  QUOTE = /^> ?/,
  BULLET = /^ *(?:[-*+]|\d{1,9}[.)])(?: |$)/,
  FENCE = /^ *(?:```|~~~)/,
  ROW = /^\|/;

const SPAN = /(`+)(.+?)\1|(?<!!)\[([^\]]+)\]\(((?:https?:\/\/|mailto:)[^\s)]+)\)/;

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

/** One UTF-16 unit for each glyph, in which only markup that is not escaped can match. */
const syntax = (glyphs) =>
  glyphs.map(({ character, escaped }) => (escaped ? "\\" : character[0])).join("");

/** In code, a backslash is no escape. */
const literal = (glyphs) =>
  glyphs.flatMap((glyph) =>
    glyph.escaped ? [{ character: "\\", at: glyph.at - 1 }, glyph] : glyph,
  );

/** How many glyphs at the start of the line are this marker. Zero if it has none. */
function marker(line, pattern) {
  return syntax(line.slice(0, 80)).match(pattern)?.[0].length ?? 0;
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
    else if (marker(line, FENCE)) {
      next++;
      const code = take((each) => !marker(each, FENCE)).map((each) => asText(literal(each)));
      nodes.push(h("pre", { tabindex: 0 }, code.join("\n")));
      next++;
    } else if (marker(line, HEADING)) {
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
        (each) => each.length && ![HEADING, QUOTE, BULLET, FENCE, ROW].some((p) => marker(each, p)),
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
  const made = (line) => {
    const start = parseInt(asText(line.slice(0, 40)));
    return start >= 0 ? h("ol", { start }) : h("ul");
  };
  const open = [{ indent: marker(lines[0], /^ */), element: made(lines[0]) }];
  for (const line of lines) {
    const indent = marker(line, /^ */);
    while (open.length > 1 && indent < open.at(-1).indent) open.pop();
    const parent = open.at(-1).element.lastElementChild;
    if (indent > open.at(-1).indent && parent)
      open.push({ indent, element: parent.appendChild(made(line)) });
    open.at(-1).element.append(h("li", {}, inline(line.slice(marker(line, BULLET)), write)));
  }
  return open[0].element;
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

/** The nodes for code spans, links and emphasis. An asterisk between spaces is only itself. */
function inline(glyphs, write) {
  const nodes = [],
    text = syntax(glyphs),
    marks = new RegExp(`${SPAN.source}|\\*\\*|(?<! )\\*|\\*(?! )|$`, "g");
  let bold = false,
    italic = false,
    start = 0;
  function add(node) {
    if (node && italic) node = h("em", {}, node);
    nodes.push(node && bold ? h("strong", {}, node) : node);
  }
  for (const { 0: mark, 1: ticks, 3: label, index } of text.matchAll(marks)) {
    add(index > start && write(glyphs.slice(start, index)));
    const inside = glyphs.slice(index, (start = index + mark.length));
    if (ticks) add(h("code", {}, write(literal(inside.slice(ticks.length, -ticks.length)))));
    else if (label) {
      const href = asText(inside.slice(label.length + 3, -1));
      const words = inline(inside.slice(1, label.length + 1), asText);
      add(h("a", { href, rel: "noopener noreferrer", target: "_blank" }, words));
    } else if (mark === "**") bold = !bold;
    else italic = !italic;
  }
  return nodes;
}
