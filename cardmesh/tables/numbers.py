"""A column of numbers. The decimal mark and the unit are decided for the whole column."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from cardmesh.text.numbers import NUMBER, read_number, with_decimal_point
from cardmesh.text.units import CURRENCIES, CURRENCY_SIGN, ratio, symbol_of, unit_of

from .grid import Cell, spelling
from .source import SourceColumn
from .table import TableError

# Only the layout of a cell: ledgers put signs and units on either side of the digits.
_CELL = re.compile(
    r"(?P<sign>[-+]?) ?(?P<before>[^\d\s.,+-]*) ?(?P<inner_sign>[-+]?) ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<rest>.*)"
)
_ACCOUNTING = re.compile(r"([^\d()]*)\(([^()]+)\)([^\d()]*)")
_NUMBER = re.compile(NUMBER, re.IGNORECASE)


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
        if (text := spelling(cell)) is None or re.fullmatch(rf"{CURRENCY_SIGN} ?-", text):
            continue
        if number := _parse(cell, text, header_unit):
            numbers[cell] = number
        else:
            column.reject(cell, "is not a number")

    mark = decimal or _decimal_mark(column, numbers, sample)
    unit = header_unit if symbol_of(header_unit) else ""
    values = {}
    for cell, number in numbers.items():
        # Where no cell is in doubt, each can be read in the only way that it allows.
        value = number.comma if (mark or number.proves) == "," else number.point
        unit = unit or number.unit
        if value is None:
            column.reject(cell, f"is not a number with {mark!r} as the decimal mark")
        elif unit and number.unit and not _is_same(number.unit, unit):
            own, usual = symbol_of(number.unit), symbol_of(unit)
            column.reject(cell, f"is in {own} while the column is in {usual}")
        else:
            values[cell] = value
    if unit and not header_unit and any(not number.unit for number in numbers.values()):
        column.note(
            f"numbers without a unit were taken to be in {symbol_of(unit)}, like the others",
            f"没有单位的数字与其余数字一样按 {symbol_of(unit)} 处理",
        )
    return values, header_unit or symbol_of(unit) or ""


def is_number(cell: Cell, text: str) -> bool:
    return _parse(cell, text) is not None


def _parse(cell: Cell, text: str, header_unit: str = "") -> _Number | None:
    if isinstance(cell, date) or len(text) > 60:
        return None
    if not isinstance(cell, str):
        return _Number(float(cell), float(cell), "") if math.isfinite(cell) else None
    text = " ".join(text.split())
    if bracketed := _ACCOUNTING.fullmatch(text):
        text = "-" + "".join(bracketed.groups())
    if not (parts := _CELL.fullmatch(text)):
        return None
    point, comma = (_read(parts, mark, header_unit.lower()) for mark in ".,")
    either = point or comma
    return either and _Number(point and point[0], comma and comma[0], either[1])


def _read(parts: re.Match[str], mark: str, header_unit: str) -> tuple[float, str] | None:
    """A cell's value and unit, if `mark` is the decimal mark."""
    if not (digits := with_decimal_point(parts["digits"], mark)):
        return None
    before, rest = parts["before"].lower(), re.sub(r"^ (?=[kK]\b)", "", parts["rest"])
    # Under 万元, 1.2万元 is 1.2, and under m, 100M is in metres: the header has the scale.
    if (said := rest.strip().lower()) == header_unit or (
        said == header_unit[:1] and not symbol_of(said)
    ):
        rest = ""
    is_money = unit_of(before).dimension in CURRENCIES
    number = _NUMBER.match("$" * is_money + digits + rest)  # In money, a small m is a million too.
    # Other letters before digits make a code, such as GB18030.
    if not number or number["more"] or not (is_money or before in ("", "%", header_unit)):
        return None
    last_sign, after = re.findall(r"^ ?(-?)(.*)", number.string[number.end() :])[0]
    sign = parts["sign"] + parts["inner_sign"] + last_sign
    words = sorted({before, after.strip().lower()} - {"", header_unit})
    symbols = set(map(symbol_of, words))
    if len(sign) > 1 or len(symbols) > 1 or None in symbols or re.search(r"[\d-]", after):
        return None
    size = float(read_number(number).size)
    return -size if sign == "-" else size, words[-1] if words else ""


def _is_same(*units: str) -> bool:
    # Money goes by its spelling, since the symbol of 元 is also the yen's.
    a, b = (
        unit_of(unit if unit_of(unit).dimension in CURRENCIES else symbol_of(unit) or "")
        for unit in units
    )
    return a.per == b.per and ratio(a, b) == 1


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
    if not marks and _points_are_usual(column, str(cell), symbol_of(number.unit) or ""):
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
