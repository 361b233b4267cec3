"""A column of dates. The order of day and month is decided for the whole column."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from cardmesh.text.dates import WEEKDAY, parse_day
from cardmesh.text.periods import month_forms, read_months
from cardmesh.text.times import split_timestamp

from .grid import Cell, spelling
from .source import SourceColumn
from .table import TableError

_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?|\d{8}T\d{4,6}Z?")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_UNIX_EPOCH = datetime(1970, 1, 1)

_ANY = ""
Candidates = dict[str, datetime]
"""A cell's value under each order that it allows ("dmy", "mdy", "ymd"), or under _ANY."""


def read_dates(column: SourceColumn, day_first: bool | None) -> dict[Cell, datetime]:
    """The value of each cell that has one. The clock time is kept as written, without a zone."""
    values: dict[Cell, datetime] = {}
    ordered: dict[Cell, Candidates] = {}
    for cell in column.distinct():
        if (text := spelling(cell)) is None:
            continue
        candidates = _parse(cell, text.lower())
        if not candidates:
            column.reject(cell, "is not a full date, such as 2024-01-31")
        elif _ANY in candidates:
            values[cell] = candidates[_ANY]
        else:
            ordered[cell] = candidates
    if ordered:
        order = _order(column, ordered, day_first)
        for cell, candidates in ordered.items():
            if order in candidates:
                values[cell] = candidates[order]
            else:
                column.reject(cell, f"is not a date in the order {'/'.join(order)}")
    return values


def read_month_starts(column: SourceColumn) -> dict[Cell, date]:
    """The first day of the month, quarter or half year that each cell names."""
    values = {}
    for cell in column.distinct():
        if (text := spelling(cell)) is None:
            continue
        if start := month_in(text):
            values[cell] = start
        else:
            column.reject(cell, "is not a month, such as 2024-01")
    return values


def month_in(text: str) -> date | None:
    for form in month_forms("[0-9]{4}"):
        if match := re.fullmatch(form, text.lower()):
            with suppress(ValueError):
                year, month, _ = read_months(match)
                return date(year, month, 1) if year else None
    return None


def is_date(cell: Cell, text: str) -> bool:
    """Whether a cell is a date on its own evidence. An Excel serial looks like any other number."""
    is_bare = re.fullmatch(r"[\d.,]+", text) and not re.fullmatch(r"\d{8}|(\d+\.){2}\d+\.?", text)
    return not is_bare and bool(_parse(cell, text.lower()))


def _order(column: SourceColumn, cells: dict[Cell, Candidates], day_first: bool | None) -> str:
    if day_first is not None:
        return "dmy" if day_first else "mdy"
    orders = ["dmy", "mdy", "ymd"]
    for cell, candidates in cells.items():
        orders = [order for order in orders if order in candidates]
        if not orders:
            raise TableError(
                f"{column.describe(cell)} has day and month in another order than the dates "
                "above it. Write all dates one way, such as 2024-01-31."
            )
    # 24/01/31 is usual only in Chinese, and nobody writes the month first with dots.
    if len(orders) > 1 and not re.search("[\u4e00-\u9fff]", column.header):
        orders = [order for order in orders if order != "ymd"]
    if "dmy" in orders and all(re.match(r"\d+\.", str(cell).strip()) for cell in cells):
        orders = [order for order in orders if order != "mdy"]
    for cell, candidates in cells.items():
        days = sorted({str(candidates[order].date()) for order in orders})
        if len(days) > 1:
            raise TableError(
                f"{column.describe(cell)} may be {' or '.join(days)}, and no other date settles "
                "it. Say whether the day comes first, or write dates as 2024-01-31.",
                reason="AMBIGUOUS_DATE",
            )
    return orders[0]


def _parse(cell: Cell, text: str) -> Candidates:
    if isinstance(cell, datetime):
        return {_ANY: cell}
    if isinstance(cell, date):
        return {_ANY: datetime.combine(cell, time())}
    if len(text) > 80:
        return {}
    if _ISO.fullmatch(text.upper()):
        with suppress(ValueError):
            return {_ANY: datetime.fromisoformat(text.upper()).replace(tzinfo=None)}
    try:
        if re.fullmatch(r"\d+([.,]\d+)?", text):
            return {_ANY: _from_number(text)}
        day, clock = split_timestamp(re.sub(rf" ?\(?{WEEKDAY}\)?$", "", text))
        return {order: datetime.combine(each, clock) for order, each in parse_day(day).items()}
    except (ValueError, OverflowError):
        return {}


def _from_number(text: str) -> datetime:
    """20240131, 20240131083000, an Excel serial or Unix time. Their ranges do not overlap."""
    number = float(text.replace(",", "."))
    if 10_000 <= number < 80_000:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    if len(text) in (8, 12, 14) and text.startswith(("19", "20")):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    for per_second in (1, 1000):
        if 1e9 <= number / per_second < 4e9:
            return _UNIX_EPOCH + timedelta(seconds=number / per_second)
    raise ValueError(text)
