"""Walk the rows under the header: keep the records, and say what else was there."""

import re
from array import array
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache

from cardmesh.text.language import Text
from cardmesh.text.units import symbol_of

from .grid import Cell, Grid, as_text, read_text
from .headers import Header
from .table import Column, TableError, quote

_SAMPLE_ROWS = 200
_SHOWN_ROWS = 5

_TOTAL = re.compile(
    r"((grand |sub[ -]?)?totals?|sum|totaal|summe|gesamt|[合总小共累]\s*计|[合總小]計|汇总|总和)"
    r"\s*([(（].*[)）])?\s*[:：]?",
    re.IGNORECASE,
)
_GROUP_TOTAL = re.compile(
    r".*(\b(sub)?total|[合总小]计|汇总)[:：]?|((sub)?total\b|[合总小]计).*", re.IGNORECASE
)
_REMARK = re.compile(
    r"#\s|\*|[-=_]{3}|[^\d:：]{1,30}[:：]|(generated|exported|printed|created|end of|page \d)\b"
    r"|\(?\d+ (rows?|records?)\b|共\s*\d+\s*[条行]|第\s*\d+\s*页",
    re.IGNORECASE,
)
_IN_CHINESE = {
    "skipped above the header": "在表头上方，已跳过",
    "skipped as a repeated header": "是重复的表头，已跳过",
    "skipped as a rule": "是分隔线，已跳过",
    "skipped as a total": "是合计，已跳过",
    "skipped as a remark": "是备注，已跳过",
    "read as units": "已读作单位",
    "read with cells missing at the end": "末尾缺少单元格，仍已读取",
    "read without the cells beyond the last header": "已读取，但略去了表头之外的单元格",
}


@dataclass
class Body:
    """The records' cells, by position in the row."""

    cells: dict[int, list[Cell]]
    lines: "array[int]" = field(default_factory=lambda: array("L"))
    sample: list[Cell] = field(default_factory=list)
    """All cells of the first records, as evidence of how the file writes numbers."""
    units: dict[int, str] = field(default_factory=dict)
    """What a row of units under the header says, by position."""
    notes: list[Text] = field(default_factory=list)


@dataclass
class _Tally:
    count: int = 0
    examples: list[tuple[int, str]] = field(default_factory=list)


def read_body(header: Header, columns: Mapping[str, Column]) -> Body:
    grid, width = header.grid, len(header.cells)
    body = Body({position: [] for position in header.positions.values()})
    # Equal cells share one object, which is most of the memory saved on a large file.
    keepers = [(position, cells.append, _Pool()) for position, cells in body.cells.items()]
    sorter = _RowSorter(header, columns)
    tallies: dict[str, _Tally] = {}

    def note(what: str, line: int, row: Sequence[Cell]) -> None:
        tally = tallies.setdefault(what, _Tally())
        tally.count += 1
        if tally.count <= _SHOWN_ROWS:
            tally.examples.append((line, quote(_first_filled(row))))

    with closing(grid.rows()) as rows:
        for line, row in rows:
            if line == header.line or not _first_filled(row):
                continue
            if line < header.line:
                note("skipped above the header", line, row)
                continue
            is_short = len(row) < width
            if is_short:
                row = [*row, *[""] * (width - len(row))]
            if not body.lines and (units := sorter.units(row)):
                body.units = units
                note("read as units", line, row)
                continue
            if other := sorter.other_than_record(row):
                note(f"skipped as {other}", line, row)
                continue
            if is_short:
                note("read with cells missing at the end", line, row)
            elif len(row) > width and (surplus := _first_filled(row[width:])):
                if grid.delimiter and not grid.quoted:
                    raise TableError(
                        f"{grid.place(line)}: {len(row)} cells under {width} headers, so "
                        f"{quote(surplus)} has no column. Put quotation marks round any value "
                        f"that contains {grid.delimiter!r}."
                    )
                note("read without the cells beyond the last header", line, row)
            if len(body.lines) < _SAMPLE_ROWS:
                body.sample += row
            body.lines.append(line)
            for position, keep, pool in keepers:
                keep(pool[row[position]])

    body.notes += [_told(grid, what, tally) for what, tally in tallies.items()]
    return body


def _told(grid: Grid, what: str, tally: _Tally) -> Text:
    english = ", ".join(f"{grid.row_word} {line} ({first})" for line, first in tally.examples)
    chinese = "、".join(f"第 {line} 行（{first}）" for line, first in tally.examples)
    if (more := tally.count - _SHOWN_ROWS) > 0:
        english, chinese = f"{english} and {more:,} more", f"{chinese}及另外 {more:,} 行"
    return grid.note(f": {what}: {english}", chinese + _IN_CHINESE[what])


class _Pool(dict[Cell, Cell]):
    def __missing__(self, cell: Cell) -> Cell:
        self[cell] = cell
        return cell


class _RowSorter:
    """Tells records from the totals, remarks and repeated headers among them."""

    def __init__(self, header: Header, columns: Mapping[str, Column]) -> None:
        found = [(columns[key], position) for key, position in header.positions.items()]
        self._header = header
        self._first_header = _first_filled(header.cells)
        self._required = [position for column, position in found if column.required]
        self._typed = [position for column, position in found if column.kind != "text"]
        self._labels = [
            position for column, position in found if column.required and column.kind != "number"
        ]
        self._mentions_total = lru_cache(maxsize=4096)(_mentions_total)

    def units(self, row: Sequence[Cell]) -> dict[int, str]:
        """The row's cells if it is a row of units: it has no digit, and a unit for some column."""
        texts = [as_text(cell).strip("()[]（）") for cell in row]
        if any(char.isdecimal() for text in texts for char in text):
            return {}
        if any(
            read_text(row[position]) for position in self._labels if position not in self._typed
        ):
            return {}
        if not any(symbol_of(texts[position]) for position in self._typed):
            return {}
        return {position: text for position, text in enumerate(texts) if read_text(text)}

    def other_than_record(self, row: Sequence[Cell]) -> str | None:
        first = _first_filled(row)
        if first == self._first_header and all(
            as_text(row[position]) == self._header.cells[position]
            for position in self._header.positions.values()
        ):
            return "a repeated header"
        if first[0] in "-:" and not any(as_text(cell).strip("-:") for cell in row):
            return "a rule"
        if self._mentions_total(first) and self._is_total(first, row):
            return "a total"
        for position in self._labels:
            if self._mentions_total(row[position]) and self._is_total(row[position], row):
                return "a total"
        if len(row) > 1 and row.count("") == len(row) - 1 and self._is_remark(first, row):
            return "a remark"
        return None

    def _is_total(self, label: Cell, row: Sequence[Cell]) -> bool:
        # "East total" sums a group and leaves cells empty; "Total Care" in a full row is a name.
        if _TOTAL.fullmatch(as_text(label)):
            return True
        return bool(self._typed) and not all(as_text(row[position]) for position in self._required)

    def _is_remark(self, cell: Cell, row: Sequence[Cell]) -> bool:
        text = as_text(cell)
        in_typed_column = any(row[position] != "" for position in self._typed)
        return bool(_REMARK.match(text)) or (in_typed_column and not re.search(r"\d", text))


def _mentions_total(cell: Cell) -> bool:
    if not isinstance(cell, str) or len(cell) > 60:
        return False
    text = as_text(cell)
    return bool(_TOTAL.fullmatch(text) or _GROUP_TOTAL.fullmatch(text))


def _first_filled(row: Sequence[Cell]) -> str:
    for cell in row:
        if text := cell.strip("\ufeff \t\n\u00a0\u3000") if isinstance(cell, str) else str(cell):
            return text
    return ""
