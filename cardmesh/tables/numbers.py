"""Numbers as people write them. The decimal mark is decided for a whole column."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from .cells import spelling
from .grid import Cell
from .source import SourceColumn
from .table import TableError
from .units import known_unit

_NUMBER = re.compile(
    r"(?P<sign>[-+]?) ?(?P<before>[^\d\s.,+-]*) ?(?P<inner_sign>[-+]?) ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?:e(?P<exponent>[-+]?\d{1,3}))? ?"
    r"(?P<scale>万|亿|k\b)?(?P<last_sign>-?) ?(?P<after>[^\d-]*)"
)
_SCALES = {"万": 4, "亿": 8, "k": 3}
_SIGNS = str.maketrans("−–’", "--'")
_ACCOUNTING = re.compile(r"([^\d()]*)\(([^()]+)\)([^\d()]*)")


def _digits_pattern(decimal: str, group: str) -> re.Pattern[str]:
    # Groups of two before the last are Indian: 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    return re.compile(rf"(?:{grouped}|\d*)(?:[{decimal}]\d*)?")


_DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}


class _Number(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma."""

    point: float | None
    comma: float | None
    unit: str

    @property
    def proves(self) -> str | None:
        return "." if self.comma is None else "," if self.point is None else None


def read_numbers(
    column: SourceColumn, header_unit: str, decimal: str | None, sample: Sequence[Cell]
) -> tuple[dict[Cell, float], str]:
    """The value of each cell that has one, and the column's unit."""
    numbers: dict[Cell, _Number] = {}
    for cell in column.distinct():
        if (text := spelling(cell)) is None or re.fullmatch(r"[$€£¥] ?-", text):
            continue
        if number := _parse(cell, text, header_unit):
            numbers[cell] = number
        else:
            column.reject(cell, "is not a number")

    mark = decimal or _decimal_mark(column, numbers, sample)
    unit = known_unit(header_unit)
    values = {}
    for cell, number in numbers.items():
        # Where no cell is in doubt, each can be read in the only way that it allows.
        value = number.comma if (mark or number.proves) == "," else number.point
        unit = unit or number.unit
        if value is None:
            column.reject(cell, f"is not a number with {mark!r} as the decimal mark")
        elif number.unit and number.unit != unit:
            column.reject(cell, f"is in {number.unit} while the column is in {unit}")
        else:
            values[cell] = value
    if unit and not header_unit and any(not number.unit for number in numbers.values()):
        column.note(
            f"numbers without a unit were taken to be in {unit}, like the others",
            f"没有单位的数字与其余数字一样按 {unit} 处理",
        )
    return values, header_unit or unit or ""


def _parse(cell: Cell, text: str, header_unit: str = "") -> _Number | None:
    if isinstance(cell, date) or len(text) > 60:
        return None
    if not isinstance(cell, str):
        return _Number(float(cell), float(cell), "") if math.isfinite(cell) else None
    text = " ".join(text.translate(_SIGNS).split())
    if bracketed := _ACCOUNTING.fullmatch(text):
        text = "-" + "".join(bracketed.groups())
    if not (parts := _NUMBER.fullmatch(text)):
        return None
    sign = parts["sign"] + parts["inner_sign"] + parts["last_sign"]
    words = {parts["before"], parts["after"].strip()} - {"", header_unit.lower()}
    units = {known_unit(word) for word in words}
    if len(sign) > 1 or len(units) > 1 or None in units:
        return None
    exponent = int(parts["exponent"] or 0)
    if parts["scale"] and not header_unit.lower().startswith(parts["scale"]):
        exponent += _SCALES[parts["scale"]]

    def reading(mark: str) -> float | None:
        if not _DIGITS[mark].fullmatch(parts["digits"]):
            return None
        digits = re.sub(rf"[^\d{mark}]", "", parts["digits"])
        if digits.count(mark) > 1:
            return None
        value = float(f"{sign}{digits.replace(mark, '.')}e{exponent}")
        return value if math.isfinite(value) else None

    number = _Number(reading("."), reading(","), next(iter(units), None) or "")
    return None if number.point is None and number.comma is None else number


def _decimal_mark(
    column: SourceColumn, numbers: dict[Cell, _Number], sample: Sequence[Cell]
) -> str | None:
    """The mark that settles cells such as 1,234. None if the column has no such cell."""
    doubtful = (cell for cell, n in numbers.items() if not n.proves and n.point != n.comma)
    if (cell := next(doubtful, None)) is None:
        return None
    marks = _proven(numbers.values()) or _proven(_parse(c, spelling(c) or "") for c in sample)
    if len(marks) == 1:
        return marks.pop()
    number = numbers[cell]
    if not marks and _points_are_usual(column, str(cell), number.unit):
        column.note_cell(cell, f"was read as {number.point:.15g}", f"已读作 {number.point:.15g}")
        return "."
    raise TableError(
        f"{column.describe(cell)} may be {number.point:.15g} or {number.comma:.15g}. Say whether "
        "the decimal mark is '.' or ',', or write the numbers without thousands separators.",
        reason="AMBIGUOUS_NUMBER",
    )


def _proven(numbers: Iterable[_Number | None]) -> set[str]:
    return {number.proves for number in numbers if number and number.proves}


def _points_are_usual(column: SourceColumn, text: str, unit: str) -> bool:
    """Whether the setting speaks for a decimal point: 1.234 in a plain CSV, $1,234, or Chinese."""
    if column.grid.delimiter == ";":
        return False
    is_plain = column.grid.delimiter == "," and "." in text
    return is_plain or unit in ("$", "£", "¥") or bool(re.search("[\u4e00-\u9fff]", column.header))
