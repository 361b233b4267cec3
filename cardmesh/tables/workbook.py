"""Excel and OpenDocument workbooks, read by calamine."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from functools import cache, partial
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from .grid import Cell, Grid, Rows
from .table import TableError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_UNPACKED_BYTES = 600_000_000
MAX_SHEET_CELLS = 30_000_000

_ADDRESS = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_BUILT_IN_PERCENT_FORMATS = {"9", "10"}

Position = tuple[int, int]


def workbook_grids(data: bytes, name: str) -> list[Grid]:
    """One grid a sheet."""
    from python_calamine import (
        CalamineWorkbook,
        MergedCellsNotSupported,
        SheetTypeEnum,
        SheetVisibleEnum,
    )

    with _refusing_damage(name):
        percents = _inspect(data, name) if data.startswith(b"PK") else {}
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    @cache
    def load(sheet: str) -> "CalamineSheet":
        try:
            return book.get_sheet_by_name(sheet, load_merged_cells=True)
        except MergedCellsNotSupported:  # OpenDocument
            return book.get_sheet_by_name(sheet, load_merged_cells=False)

    def rows(sheet: str) -> Rows:
        with _refusing_damage(name):
            loaded = load(sheet)
        yield from _sheet_rows(loaded, percents.get(sheet, set()), name)

    return [
        Grid(
            name,
            partial(rows, sheet.name),
            "row",
            sheet=sheet.name,
            hidden=sheet.visible != SheetVisibleEnum.Visible,
        )
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (TableError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # A panic in calamine is not an Exception.
        raise TableError(
            f"{name} is not a workbook that can be opened: it may be damaged, locked by a "
            "password, or another kind of archive. Save it again as XLSX or CSV."
        ) from error


def _sheet_rows(sheet: "CalamineSheet", percents: set[Position], name: str) -> Rows:
    if sheet.start is None or sheet.end is None:
        return
    # A cell merged downwards holds its value for each of its rows.
    merged_until = {top: bottom[0] for top, bottom in sheet.merged_cell_ranges or ()}
    carried: dict[int, tuple[int, Cell]] = {}
    with _refusing_damage(name):
        for row, values in enumerate(sheet.iter_rows()):
            # calamine leaves out empty columns on the left, but not empty rows on top.
            cells: list[Cell] = [""] * (sheet.end[1] + 1 - len(values))
            cells += map(_cell, values)
            if percents or merged_until:
                for column, cell in enumerate(cells):
                    if (row, column) in percents and isinstance(cell, int | float):
                        cells[column] = f"{cell * 100:.10f}%"
                    if (row, column) in merged_until:
                        carried[column] = merged_until[row, column], cells[column]
                    elif column in carried and row <= carried[column][0]:
                        cells[column] = carried[column][1]
            yield row + 1, cells


def _cell(value: str | int | float | date | time | timedelta) -> Cell:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, time):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
        sign = "-" if value.days < 0 else ""
        return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return value


def _inspect(data: bytes, name: str) -> dict[str, set[Position]]:
    """Refuse what would exhaust memory, and find each sheet's cells that show as percentages.

    calamine gives 0.028 for a cell that shows 2.8%, and does not tell its format.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise TableError(
                f"{name} unpacks to {size / 1e6:.0f} MB, over the limit of "
                f"{MAX_UNPACKED_BYTES / 1e6:.0f} MB. Save it as CSV or Parquet."
            )
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        styles = _percent_styles(archive)
        return {
            sheet: _scan_sheet(archive.read(path), styles, f"{name}, sheet {sheet!r}")
            for sheet, path in _sheet_paths(archive)
        }


def _sheet_paths(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if target := targets.get(link):
            yield sheet.get("name", ""), target[1:] if target[0] == "/" else f"xl/{target}"


def _percent_styles(archive: zipfile.ZipFile) -> set[bytes]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT_FORMATS | {
        custom.get("numFmtId")
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        # A quoted or escaped percent sign is decoration and does not scale the value.
        if "%" in re.sub(r'"[^"]*"|\\.', "", custom.get("formatCode", ""))
    }
    return {
        b' s="%d"' % index
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in formats
    }


def _scan_sheet(xml: bytes, percent_styles: set[bytes], title: str) -> set[Position]:
    percents = set()
    height = width = 0
    for cell in _ADDRESS.finditer(xml):
        row, column = int(cell[2]), _column_number(cell[1])
        height, width = max(height, row), max(width, column)
        if percent_styles and any(style in cell[0] for style in percent_styles):
            percents.add((row - 1, column - 1))
    # calamine allocates the whole rectangle, so one stray cell far out would end the process.
    if height * width > MAX_SHEET_CELLS:
        raise TableError(
            f"{title} spans {height:,} rows and {width:,} columns, over the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV or Parquet."
        )
    return percents


@cache
def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number
