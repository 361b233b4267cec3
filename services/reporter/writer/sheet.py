"""The results as the writer sees them: a spreadsheet, in which every value has a cell."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, product
from string import ascii_uppercase, digits

from cardmesh.errors import clip
from cardmesh.text.markdown import plain

from ..facts.outline import Node
from ..facts.results import Result, encodable, is_amount
from ..template.layout import Row, cells_of, columns_of
from ..template.page import has_unit, may_be_a_year, unit_after
from ..template.sections import Section

# Each step shows fewer rows of a table and fewer characters of a text.
_STEPS = ((1000, 20_000), (300, 6000), (120, 3000), (50, 1500), (20, 600), (8, 300), (3, 100))
MOST_NOTICES = 10


@dataclass
class _Table:
    title: str
    node: Node
    columns: dict[str, tuple[str, ...]]
    """The labels of each column, by its letters."""

    @property
    def length(self) -> int:
        return len(self.node.children) + self.node.more


@dataclass
class Column:
    leaves: list[Node] = field(default_factory=list)
    is_whole: bool = True
    """False if the list has rows that were not read."""


class Sheet:
    """Single values are in column A. Each table has columns of its own, and rows from 1."""

    def __init__(self, sections: Sequence[Section], results: Sequence[Result]) -> None:
        facts = (fact for result in results for fact in result.notices)
        movable = {f.text: f for f in facts if not (f.mark.key or f.mark.sensitive)}
        texts = [f for f in movable.values() if isinstance(f.value, str)][:MOST_NOTICES]
        self.notices = [fact for fact in texts if not fact.mark.reword]
        """Those that the writer may place in its answer, by their numbers from 1."""
        self.caveats = [fact for fact in texts if fact.mark.reword]
        """The notices that it may give in its own words, likewise."""
        self.cells: dict[str, Node] = {}
        self.columns: dict[str, Column] = {}
        self.cut: list[tuple[str, int, int]] = []
        """The title, rows shown and length of each table that the latest `text` shortened."""
        self.is_whole = True
        """Whether the latest `text` showed all but those rows."""
        self._letters = ("".join(s) for n in count(1) for s in product(ascii_uppercase, repeat=n))
        next(self._letters)
        self._singles = count(1)
        self._entries: list[str | tuple[str, str] | _Table] = []
        for number, section in enumerate(sections, 1):
            self._entries.append(f"# Part {number}: {section.title}")
            for result, node in section.parts:
                self._entries.append(_source(result))
                self._enter(node, ())
        if files := [f.name for result in results for f in result.task.result.artifacts]:
            self._entries.append(f"The user gets these files: {clip(', '.join(files), 500)}")

    def may_hold_years(self, cell: str) -> bool:
        column = self.columns.get(cell.rstrip(digits))
        return not column or all(may_be_a_year(leaf.fact) for leaf in column.leaves)

    def decimals(self, cell: str) -> int:
        """How many the numbers in the cell's column have, if that is at most two."""
        column = self.columns.get(cell.rstrip(digits), Column())
        amounts = (leaf.fact.text for leaf in column.leaves if is_amount(leaf.fact))
        most = max((len(text.partition(".")[2]) for text in amounts), default=0)
        return most if most <= 2 else 0

    def text(self, room: int) -> str:
        """As much as fits in `room` characters. It says what it leaves out."""
        for rows, length in _STEPS:
            self.cut, self.is_whole = [], True
            text = "\n".join(map(as_data, self._lines(rows, length)))
            if len(text) <= room:
                return text
        self.is_whole = False
        return text[:room].rpartition("\n")[0] + "\n(The rest of the data did not fit.)"

    def _enter(self, node: Node, path: tuple[str, ...]) -> None:
        path = (*path, node.label) if node.label else path
        if node.kind == "leaf":
            self.cells[cell := f"A{next(self._singles)}"] = node
            self._entries.append((cell, " / ".join(path)))
        elif node.sensitive:  # Its keys are sensitive too, so no cell of it could be told apart.
            self._entries.append(f"{' / '.join(path)} = (private; shown only as evidence)")
        elif node.kind == "list":
            self._enter_table(node, path)
        else:
            for child in node.children:
                self._enter(child, path)

    def _enter_table(self, node: Node, path: tuple[str, ...]) -> None:
        rows: list[Row] = [
            dict(cells_of(row, ())) if row.kind == "object" else {(): row} for row in node.children
        ]
        flat = [{k: cell for k, cell in row.items() if cell.kind == "leaf"} for row in rows]
        columns = {next(self._letters): labels for labels in columns_of(flat, most=60)}
        for letters, labels in columns.items():
            column = self.columns[letters] = Column(is_whole=not node.more)
            for number, row in enumerate(flat, 1):
                if labels in row:
                    self.cells[f"{letters}{number}"] = row[labels]
                    column.leaves.append(row[labels])
        self._entries.append(_Table(" / ".join(path), node, columns))
        for number, row in enumerate(rows, 1):
            for inner in (cell for cell in row.values() if cell.kind != "leaf"):
                self._enter(inner, (*path, f"row {number}"))

    def _lines(self, rows: int, length: int) -> Iterator[str]:
        for entry in self._entries:
            if isinstance(entry, str):
                yield entry
            elif isinstance(entry, _Table):
                yield from self._table_lines(entry, rows, length)
            else:
                leaf = self.cells[entry[0]]
                unit = f" {unit_after(leaf.fact)}" if has_unit(leaf.fact) else ""
                yield f"{entry[0]} {clip(entry[1], 200)} = {self._value(leaf, length)}{unit}"

    def _table_lines(self, table: _Table, rows: int, length: int) -> Iterator[str]:
        shown = table.node.best(rows)
        yield f"Table {table.title}: {table.length} rows"
        if len(shown) < table.length:
            self.cut.append((table.title, len(shown), table.length))
            reach = "" if table.node.more else ", but by a formula over a whole column"
            yield f"(Only {len(shown)} are shown, so conclude nothing about them all{reach}.)"
        yield " | ".join(["row", *(self._header(*each) for each in table.columns.items())])
        for number in (at + 1 for at in shown):
            cells = (self.cells.get(f"{letters}{number}") for letters in table.columns)
            yield " | ".join([str(number), *(self._value(c, length) if c else "" for c in cells)])

    def _header(self, letters: str, labels: tuple[str, ...]) -> str:
        fact = self.columns[letters].leaves[0].fact
        # Below a sensitive field, a label may be the key of a sensitive map.
        label = " / ".join(labels[:1] if fact.mark.sensitive else labels)
        return f"{letters}: {clip(label, 100)}" + (f" ({fact.unit})" if fact.unit else "")

    def _value(self, leaf: Node, length: int) -> str:
        if leaf.fact.mark.sensitive:
            return "(private)"
        text = " to ".join(end.text for end in leaf.facts)
        if is_amount(leaf.fact) or leaf.is_date:
            return text
        self.is_whole &= len(text) <= length
        return json.dumps(clip(text, length), ensure_ascii=False)


def _source(result: Result) -> str:
    given = f", given {result.shown_input}" if result.shown_input not in ("", "{}") else ""
    return f"From {'.'.join(result.skill)}{given}:"


def as_data(text: str) -> str:
    """One line that cannot close the block of data."""
    return encodable(plain(text).replace("</", "＜/"))
