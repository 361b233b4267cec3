"""From a file's bytes to typed columns: format, header, rows, values."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from cardmesh.text.language import Text

from .body import Body, read_body
from .dates import read_dates, read_month_starts
from .formats import open_grids
from .grid import Cell, Grid, read_text
from .headers import Header, find_header, header_unit, lookalikes
from .numbers import read_numbers
from .source import SourceColumn
from .table import Column, Table, TableError, quote


def read_table(
    data: bytes,
    name: str,
    columns: Mapping[str, Column],
    *,
    headers: Mapping[str, str] | None = None,
    sheet: str | None = None,
    day_first: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
) -> Table:
    """Read `columns` from a CSV, Excel, JSON or Parquet file. `name` is used only in messages.

    Every row that is not empty is in the table or in its notes. Whatever is wrong with the file
    raises TableError. The options pass on what the user knows: `headers` maps keys to the file's
    own headers, and the others settle what the file leaves ambiguous.
    """
    header, columns, notes = open_header(data, name, columns, headers, sheet, decimal, encoding)
    body = read_body(header, columns)
    notes += body.notes + passed_over(header)
    return read_columns(header, body, columns, notes, day_first, decimal)


def open_header(
    data: bytes,
    name: str,
    columns: Mapping[str, Column],
    headers: Mapping[str, str] | None,
    sheet: str | None,
    decimal: str | None,
    encoding: str | None,
    *,
    by_shape: bool = False,
) -> tuple[Header, dict[str, Column], list[Text]]:
    """The header row, the columns under the user's own `headers`, and the notes so far."""
    if decimal not in (None, ".", ","):
        raise TableError(f"The decimal mark must be '.' or ',', not {quote(decimal)}.")
    columns = _with_headers(columns, headers or {})
    grids, notes = open_grids(data, name, encoding)
    header = find_header(_on_sheet(grids, sheet, name), columns, name, by_shape=by_shape)
    return header, columns, notes


def read_columns(
    header: Header,
    body: Body,
    columns: Mapping[str, Column],
    notes: list[Text],
    day_first: bool | None,
    decimal: str | None,
) -> Table:
    matched, units = {}, {}
    values: dict[str, list[Any]] = {}
    for key, column in columns.items():
        if key not in header.positions:
            values[key] = [None] * len(body.lines)
            continue
        position = header.positions[key]
        matched[key] = header.cells[position]
        source = SourceColumn(
            header.grid, matched[key], body.cells[position], body.lines, column, notes
        )
        unit = body.units.get(position) or header_unit(matched[key])
        parsed: Mapping[Cell, Any]
        if column.kind == "text":
            parsed = {cell: read_text(cell) for cell in source.distinct()}
        elif column.kind == "number":
            parsed, unit = read_numbers(source, unit, decimal, body.sample)
        elif column.kind == "date":
            parsed = {cell: at.date() for cell, at in read_dates(source, day_first).items()}
        elif column.kind == "month":
            parsed = read_month_starts(source)
        else:
            parsed = read_dates(source, day_first)
        values[key] = list(map(parsed.get, source.cells))
        if unit:
            units[key] = unit
    return Table(header.cells, matched, units, notes, body.lines, values)


def _with_headers(columns: Mapping[str, Column], headers: Mapping[str, str]) -> dict[str, Column]:
    result = dict(columns)
    for key, header in headers.items():
        if key not in columns:
            raise TableError(f"No column is called {quote(key)}. Use one of {', '.join(columns)}.")
        result[key] = replace(columns[key], names=[header], required=True)
    return result


def _on_sheet(grids: list[Grid], sheet: str | None, name: str) -> list[Grid]:
    sheets = [grid for grid in grids if grid.sheet]
    if not sheet or not sheets:
        return grids
    chosen = [grid for grid in sheets if grid.sheet.strip().lower() == sheet.strip().lower()]
    if not chosen:
        names = ", ".join(quote(grid.sheet) for grid in sheets)
        raise TableError(f"{name} has no sheet {quote(sheet)}. Choose one of {names}.")
    return chosen


def passed_over(header: Header) -> list[Text]:
    """A note for each unread column that could have been meant instead of one that was read."""
    used = dict.fromkeys(header.positions.values())
    return [
        header.grid.note(
            f": read {quote(header.cells[position])} in column {position + 1}, "
            f"not {quote(header.cells[other])} in column {other + 1}",
            f"读取的是第 {position + 1} 列 {quote(header.cells[position])}，"
            f"而不是第 {other + 1} 列 {quote(header.cells[other])}",
        )
        for position in used
        for other in lookalikes(header, position)[:3]
        if other not in used
    ]
