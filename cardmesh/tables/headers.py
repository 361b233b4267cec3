"""Find the grid and the row that hold the headers asked for."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from cardmesh.errors import clip
from cardmesh.text.units import ends_a_label

from .grid import Grid, as_text
from .kinds import kind_of
from .table import Column, TableError

SEARCHED_ROWS = 100

_BRACKETS = re.compile(r"[(\[【]([^()\[\]【】]*)[)\]】]")
_TRAILING_WORD = re.compile(r"(.+?)(?:[\s_/,]+(?:in )?|(?<=[\u4e00-\u9fff]))([A-Za-z%$€£¥/]+)")


@dataclass(frozen=True)
class Header:
    """A row taken as the header row, and the position that each key has in it."""

    grid: Grid
    line: int
    cells: Sequence[str]
    positions: Mapping[str, int]


def find_header(
    grids: Sequence[Grid], columns: Mapping[str, Column], name: str, *, by_shape: bool
) -> Header:
    """The row that names the most columns. It has every required one, or TableError is raised.

    With `by_shape` it need name none, but must look like a header.
    """

    def merit(header: Header) -> tuple[int, bool, int]:
        required = sum(columns[key].required for key in header.positions)
        return required, not header.grid.hidden, len(header.positions)

    def merit_then_width(header: Header) -> tuple[int, ...]:
        # With no match at all, the widest row is the one to show in the message.
        return *merit(header), 0 if header.positions else sum(map(bool, header.cells))

    candidates, faults = [], []
    for grid in grids:
        rows: list[Header] = []
        try:
            rows.extend(_candidates(grid, columns))
        except TableError as fault:  # Under the wrong delimiter, quotes seem unbalanced.
            faults.append(fault)
        if rows:
            candidates.append(max(_shapely(rows) if by_shape else rows, key=merit_then_width))
    if not candidates:
        raise faults[0] if faults else TableError(f"{name} is empty. Give a file with rows.")

    best = max(candidates, key=lambda header: (merit(header), sum(map(bool, header.cells))))
    missing = [key for key in columns if columns[key].required and key not in best.positions]
    if missing or not (best.positions or by_shape):
        raise _missing(best, {key: columns[key] for key in missing or columns})
    rivals = [h.grid.sheet for h in candidates if merit_then_width(h) == merit_then_width(best)]
    if len(rivals) > 1 and all(rivals):
        raise TableError(
            f"{name}: the sheets {clip(', '.join(map(repr, rivals)), 200)} all have the columns "
            "needed. Say which sheet to read, or put all the rows on one.",
            reason="AMBIGUOUS_SHEET",
        )
    return best


def header_unit(header: str) -> str:
    """The unit in "Height (cm)", "Height/cm" or "height_cm"; empty if there is none."""
    text = unicodedata.normalize("NFKC", header)
    if brackets := _BRACKETS.findall(text):
        return str(re.sub(r"^(单位|unit)\s*:", "", brackets[-1]).strip())
    return _split_unit(text)[1]


def lookalikes(header: Header, position: int) -> list[int]:
    """The other columns with the same header, but for case, punctuation or what is in brackets."""
    forms = _forms(header.cells[position])
    return [
        other
        for other, cell in enumerate(header.cells)
        if other != position and any(form[0] < 2 for form in forms & _forms(cell))
    ]


def _candidates(grid: Grid, columns: Mapping[str, Column]) -> Iterator[Header]:
    above: list[str] = []
    with closing(grid.rows()) as rows:
        filled = ((line, cells) for line, cells in rows if any(cells))
        for line, row in islice(filled, SEARCHED_ROWS):
            cells = [as_text(cell) for cell in row]
            yield Header(grid, line, cells, _positions(cells, columns))
            if len(above) == len(cells) and not all(cells):
                # A header on two rows: groups above, and gaps below the columns that have none.
                joined = [lower or upper for lower, upper in zip(cells, above, strict=True)]
                yield Header(grid, line, joined, _positions(joined, columns))
            above = cells
            if line == 0:  # Records have field names: no later row can be the header.
                return


def _shapely(rows: Sequence[Header]) -> Sequence[Header]:
    """The rows that name several columns, or else the first that are wide and hold only words."""
    filled = [[cell for cell in row.cells if cell] for row in rows]
    width = max(map(len, filled))
    wide = [(row, cells) for row, cells in zip(rows, filled, strict=True) if 2 * len(cells) > width]
    named = [row for row in rows if len(row.positions) > 1]
    worded = (row for row, cells in wide if all(kind_of([cell]) == "text" for cell in cells))
    return named or list(islice(worded, 3)) or [row for row, _ in wide[:1]] or rows


def _positions(cells: Sequence[str], columns: Mapping[str, Column]) -> dict[str, int]:
    found: dict[tuple[int, str], list[int]] = {}
    for position, cell in enumerate(cells):
        if 0 < len(cell) <= 200:
            for looseness, form in _forms(cell):
                found.setdefault((looseness, form), []).append(position)
    positions = {}
    for key, column in columns.items():
        wanted = (
            form
            for name in column.names
            for form in ((0, _whole(name)), (1, _fold(name)), (2, _fold(name)))
        )
        matches = next((found[form] for form in wanted if form in found), [])
        if not any("%" in name for name in column.names):
            # Beside "Sales", "Sales %" is another quantity.
            matches = sorted(matches, key=lambda at: "%" in cells[at])
        if len(matches) >= column.occurrence:
            positions[key] = matches[column.occurrence - 1]
    return positions


def _forms(header: str) -> set[tuple[int, str]]:
    """What a header may be matched as: whole, without its unit, or by one of its two languages."""
    text = unicodedata.normalize("NFKC", header)
    bare = _split_unit(_BRACKETS.sub("", text).strip())[0]
    forms = {(0, _whole(text)), (1, _fold(bare))}
    halves = re.findall(r"[\u4e00-\u9fff]+|[^\u4e00-\u9fff]+", _fold(bare))
    if len(halves) == 2 and re.search(r"[\s/]", bare):
        forms |= {(2, half) for half in halves}
    return {(looseness, form) for looseness, form in forms if form}


def _split_unit(text: str) -> tuple[str, str]:
    if (trailing := _TRAILING_WORD.fullmatch(text)) and ends_a_label(trailing[2]):
        return trailing[1], trailing[2]
    label, _, unit = text.partition("/")
    return (label, unit.strip()) if ends_a_label(unit.strip()) else (text, "")


def _whole(text: str) -> str:
    return _fold(text) + ("%" if "%" in text else "")


@lru_cache(maxsize=4096)
def _fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(filter(str.isalnum, letters)) or text.strip()


def _missing(header: Header, columns: Mapping[str, Column]) -> TableError:
    wanted = "; ".join(
        f"{key} (headed {' or '.join(map(repr, column.names[:4]))})"
        for key, column in columns.items()
    )
    present = clip(", ".join(repr(cell) for cell in header.cells if cell), 300)
    return TableError(
        f"{header.grid.title} has no column for {wanted}. Its headers are {present}. "
        "Rename the header, or say which column to use.",
        reason="MISSING_COLUMN",
    )
