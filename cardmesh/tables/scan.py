"""A table whose columns are not known beforehand."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal

from cardmesh.text.language import Text, localize

from .body import Body, read_body
from .grid import as_text
from .headers import Header
from .kinds import kind_of
from .reader import open_header, passed_over, read_columns
from .table import Column, Kind, Table, TableError, quote

_FIRST_ROWS = 50


@dataclass(frozen=True)
class Scan:
    """Every column of a file. A column's cells are parsed, and can be refused, only by `read`."""

    kinds: Mapping[str, Kind]
    """What each column seems to hold, by header. A second "Sales" is called "Sales (2)"."""
    matched: Mapping[str, str]
    """The header that each key matched. An optional column that was not found is absent."""
    lines: Sequence[int] = field(repr=False)
    """Where each row is in the file, as in a Table."""
    _notes: Sequence[Text] = field(repr=False)
    _header: Header = field(repr=False)
    _body: Body = field(repr=False)
    _day_first: bool | None = field(repr=False)
    _decimal: str | None = field(repr=False)

    def notes_in(self, language: str) -> list[str]:
        """What was skipped or assumed about the file as a whole."""
        return [localize(note, language) for note in self._notes]

    def read(self, header: str, kind: Kind | None = None, *, strict: bool = True) -> Table:
        """A table of that one column, with its header as the key, and with its own notes."""
        if header not in self.kinds:
            names = ", ".join(map(quote, self.kinds))
            message = f"{self._header.grid.title} has no column {quote(header)}. It has {names}."
            raise TableError(message, reason="MISSING_COLUMN")
        columns = {header: Column([header], kind or self.kinds[header], strict=strict)}
        return read_columns(self._header, self._body, columns, [], self._day_first, self._decimal)


def scan_table(
    data: bytes,
    name: str,
    columns: Mapping[str, Column] | None = None,
    *,
    headers: Mapping[str, str] | None = None,
    sheet: str | None = None,
    day_first: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
) -> Scan:
    """Find all the columns of a file, and tell their kinds by their values.

    The arguments are those of `read_table`, but the file need have none of the optional `columns`.
    """
    found, columns, notes = open_header(
        data, name, columns or {}, headers, sheet, decimal, encoding, by_shape=True
    )
    names = _names(found.cells)
    header = replace(found, positions={name: at for at, name in enumerate(names)})
    expected = {names[at]: columns[key] for key, at in found.positions.items()}
    body = read_body(header, _first_impression(header, expected))
    kinds = {
        name: kind_of(body.cells[at])
        for at, name in enumerate(names)
        if found.cells[at] or any(cell != "" for cell in body.cells[at])
    }
    matched = {key: names[at] for key, at in found.positions.items()}
    notes += body.notes + passed_over(found)
    return Scan(kinds, matched, body.lines, notes, header, body, day_first, decimal)


def _names(cells: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for at, cell in enumerate(cells, 1):
        name = stem = " ".join(cell.split()) or f"Column {at}"
        number = 1
        while name in names:
            name = f"{stem} ({(number := number + 1)})"
        names[name] = None
    return list(names)


def _first_impression(header: Header, expected: Mapping[str, Column]) -> dict[str, Column]:
    """The columns as the first rows show them, which is how totals are told from records."""
    with closing(header.grid.rows()) as rows:
        below = (row for line, row in rows if line > header.line)
        first = [row for row in islice(below, _FIRST_ROWS) if sum(map(bool, map(as_text, row))) > 1]
    kinds = {
        name: kind_of(row[at] for row in first if at < len(row))
        for name, at in header.positions.items()
    }
    dates = [name for name, column in expected.items() if column.kind not in ("text", "number")]
    dates += [name for name, kind in kinds.items() if kind in ("date", "month")]
    return {
        name: Column(
            [name],
            expected[name].kind if name in expected else kind,
            required=name in dates[:1] or (name in expected and expected[name].required),
        )
        for name, kind in kinds.items()
    }
