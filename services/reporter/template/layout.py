"""The template: a result as labelled lists, bullets and tables, with no model."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from cardmesh.text.markdown import escape

from ..facts.outline import Node
from ..facts.results import is_amount, is_wordy
from ..wording import say
from .detail import Detail
from .page import Page, has_unit, join, leaf_page, may_be_a_year, prose_page, quoted

_ROWS = {Detail.BRIEF: 10, Detail.EVIDENCE: 15, Detail.NORMAL: 40, Detail.FULL: 200}
_MAX_COLUMNS = 10
_MAX_CELL = 200
_MAX_INLINE = 60
_PROSE_WORDS = 4

Row = dict[tuple[str, ...], Node]
"""A table row's cells, by the labels that lead to each."""


def table(header: Sequence[str], rules: Sequence[str], rows: Iterable[Sequence[Page]]) -> Page:
    lines: list[Sequence[Page | str]] = [header, rules, *rows]
    return join("\n", ["| " + join(" | ", [c or " " for c in line]) + " |" for line in lines])


@dataclass(frozen=True)
class Template:
    language: str
    detail: Detail
    cell_texts: Collection[str] = ()
    """Sentences from tables. They may be anyone's, so elsewhere they are quoted."""

    def render(self, node: Node) -> Page:
        return join("\n\n", self._blocks(node, ()))

    def _blocks(self, node: Node, path: tuple[str, ...]) -> Iterator[Page | str]:
        """The blocks for a node, under a caption made of the labels that lead to it."""
        caption = f"**{' · '.join(escape(label) for label in path)}**" if path else ""
        if node.kind == "leaf":
            yield caption
            yield self._text(node)
        elif grid := self._table(node):
            yield from (caption, grid)
        elif node.kind == "list":
            yield from (caption, join("\n", self._bullets(node, "")))
        else:
            # Single values go first: after a list, they would read as more of its items.
            children = sorted(node.children, key=lambda n: n.kind != "leaf" and not _fits_a_line(n))
            for is_line, run in groupby(children, _fits_a_line):
                if is_line:
                    yield from (caption, join("\n", ["- " + self.labelled(n) for n in run]))
                    continue
                for child in run:
                    yield from self._blocks(child, (*path, child.label) if child.label else path)
            if node.more:
                yield f"*{say('more', self.language, node.more)}*"

    def _bullets(self, node: Node, indent: str) -> Iterator[Page | str]:
        shown = self._rows(node) if node.kind == "list" else node.children
        for child in shown:
            if child.kind == "leaf" or _fits_a_line(child):
                yield f"{indent}- " + self.labelled(child, f"{indent}  ")
                continue
            lead: Page | str = escape(child.label)
            if not lead and child.kind == "object" and child.children[0].kind == "leaf":
                lead = "**" + self.labelled(child.children[0]) + "**"
                child = Node("object", "", child.children[1:], more=child.more)
            yield join(" ", [f"{indent}-", lead])
            yield from self._bullets(child, f"{indent}  ")
        if more := node.more + len(node.children) - len(shown):
            yield f"{indent}- *{say('more', self.language, more)}*"

    def labelled(self, node: Node, indent: str = "  ") -> Page:
        value = self._text(node, indent)
        if not node.label:
            return value
        if node.kind == "leaf" and node.fact.mark.key and not node.is_prose:
            value = "**" + value + "**"
        return escape(node.label) + say("colon", self.language) + value

    def _text(self, node: Node, indent: str = "") -> Page:
        """A value outside a table. A worker's prose keeps its Markdown."""
        if node.kind != "leaf" or node.fact.value != node.fact.text:
            return self._inline(node)
        if node.fact.text in self.cell_texts:
            return quoted(self._inline(node))
        is_prose = node.is_prose or is_wordy(node.fact.text, _PROSE_WORDS)
        return prose_page(node.fact, indent) if is_prose else self._inline(node)

    def _rows(self, node: Node) -> tuple[Node, ...]:
        return tuple(node.children[at] for at in node.best(_ROWS[self.detail]))

    def _inline(self, node: Node, *, unit: bool = True, years: bool = True) -> Page:
        if node.kind == "leaf":
            return leaf_page(
                node, self.language, unit=unit, years=years, exact=self.detail is Detail.FULL
            )
        values = [self._inline(child) for child in node.children]
        gap = "semicolon" if any("," in value.text for value in values) else "comma"
        more = say("more", self.language, node.more) if node.more else ""
        return join(say(gap, self.language), [*values, more])

    def _table(self, node: Node) -> Page | None:
        """A list of like objects, or a map of them, as a table if it fits in one."""
        if any(child.kind != "object" for child in node.children):
            return None
        shown = self._rows(node)
        rows = [dict(cells_of(child, ())) for child in shown]
        columns = columns_of(rows, _MAX_COLUMNS)
        if len(columns) > _MAX_COLUMNS or not all(
            _fits_a_cell(c) for r in rows for c in r.values()
        ):
            return None
        if any(len(row) != len([*cells_of(c, ())]) for row, c in zip(rows, shown, strict=True)):
            return None  # Two fields share a label, and one column cannot hold both.
        is_map = node.kind == "object"
        if is_map and (len(rows) < 2 or any(row.keys() != rows[0].keys() for row in rows)):
            return None
        header, rules = [""] * is_map, ["---"] * is_map
        lines = [[Page(escape(child.label))] * is_map for child in shown]
        for column in columns:
            cells = [row[column] for row in rows if column in row]
            units = {c.fact.unit if c.facts and has_unit(c.fact) else "" for c in cells}
            unit = units.pop() if len(units) == 1 else ""
            bracketed = say("brackets", self.language, unit)
            header.append(escape(" · ".join(column) + (bracketed if unit else "")))
            rules.append("---:" if all(c.facts and is_amount(c.fact) for c in cells) else "---")
            years = all(c.facts and may_be_a_year(c.fact) for c in cells)
            for line, row in zip(lines, rows, strict=True):
                cell = row.get(column)
                line.append(self._inline(cell, unit=not unit, years=years) if cell else Page())
        grid = table(header, rules, lines)
        if more := node.more + len(node.children) - len(shown):
            phrase = "more rows" if more > 1 else "one more row"
            return grid + f"\n\n*{say(phrase, self.language, more)}*"
        return grid


def cells_of(node: Node, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Node]]:
    for child in node.children:
        if child.kind == "object" and not child.more:
            yield from cells_of(child, (*path, child.label))
        else:
            yield (*path, child.label), child


def columns_of(rows: Sequence[Row], most: int) -> list[tuple[str, ...]]:
    """The rows' columns, each after the one that it follows in its row, until past `most`."""
    columns: list[tuple[str, ...]] = []
    for row in rows:
        at = 0
        for column in row:
            if column not in columns:
                columns.insert(at, column)
            at = columns.index(column) + 1
        if len(columns) > most:
            break
    return columns


def _length(node: Node) -> float:
    """The length of a value or of a list of values. Anything deeper fits on no line."""
    if node.kind == "leaf":
        return len(node.fact.text)
    if node.kind == "list" and all(child.kind == "leaf" for child in node.children):
        return sum(len(child.fact.text) + 2 for child in node.children)
    return float("inf")


def _fits_a_cell(node: Node) -> bool:
    return _length(node) <= _MAX_CELL


def _fits_a_line(node: Node) -> bool:
    if node.kind == "leaf":
        return not node.is_prose
    # A Chinese character says about as much as three letters, which is also its size in UTF-8.
    sizes = (len(leaf.fact.text.encode(errors="replace")) for leaf in node.leaves())
    return _length(node) <= _MAX_INLINE and max(sizes) <= 16 and not node.more
