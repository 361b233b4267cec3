"""Dates as people write them. The order of day and month is decided for a whole column."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from .cells import spelling
from .grid import Cell
from .source import SourceColumn
from .table import TableError

_MONTH_NAMES = (
    "jan january januari januar",
    "feb february februari februar",
    "mar march mrt maart mär märz",
    "apr april",
    "may mei mai",
    "jun june juni",
    "jul july juli",
    "aug august augustus",
    "sep sept september",
    "oct october okt oktober",
    "nov november",
    "dec december dez dezember",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_CHINESE_DIGITS = str.maketrans("〇零一二三四五六七八九", "00123456789")

_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?|\d{8}T\d{4,6}Z?")
_WEEKDAY = re.compile(
    r"\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b|(星期|周)[一二三四五六日天]"
)
_CLOCK = re.compile(
    r"(?:(?<=\d)t|\bat )?(?P<half>[上下中]午|晚上|凌晨|早上)? ?"
    r"(?<!\d)(?P<hour>\d\d?)[:时点](?P<minute>\d\d?)分?"
    r"(?::?(?P<second>\d\d?)秒?(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<suffix>[ap]\.?m\.?|[上下]午)? ?(?:z|utc|gmt)? ?(?:[-+]\d\d(?::?\d\d)?)?$"
)
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th)\b|\bof\b")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_UNIX_EPOCH = datetime(1970, 1, 1)

_ANY = "any"
Readings = dict[str, datetime]
"""A cell's value under each order that it allows ("dmy", "mdy", "ymd"), or under _ANY."""


def read_dates(column: SourceColumn, day_first: bool | None) -> dict[Cell, datetime]:
    """The value of each cell that has one. The clock time is kept as written, without a zone."""
    values: dict[Cell, datetime] = {}
    ordered: dict[Cell, Readings] = {}
    for cell in column.distinct():
        if (text := spelling(cell)) is None:
            continue
        readings = _parse(cell, text)
        if not readings:
            column.reject(cell, "is not a full date, such as 2024-01-31")
        elif _ANY in readings:
            values[cell] = readings[_ANY]
        else:
            ordered[cell] = readings
    if ordered:
        order = _order(column, ordered, day_first)
        for cell, readings in ordered.items():
            if order in readings:
                values[cell] = readings[order]
            else:
                column.reject(cell, f"is not a date in the order {'/'.join(order)}")
    return values


def _order(column: SourceColumn, cells: dict[Cell, Readings], day_first: bool | None) -> str:
    if day_first is not None:
        return "dmy" if day_first else "mdy"
    orders = ["dmy", "mdy", "ymd"]
    for cell, readings in cells.items():
        orders = [order for order in orders if order in readings]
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
    for cell, readings in cells.items():
        days = sorted({str(readings[order].date()) for order in orders})
        if len(days) > 1:
            raise TableError(
                f"{column.describe(cell)} may be {' or '.join(days)}, and no other date settles "
                "it. Say whether the day comes first, or write dates as 2024-01-31.",
                reason="AMBIGUOUS_DATE",
            )
    return orders[0]


def _parse(cell: Cell, text: str) -> Readings:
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
        return _from_words(text)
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


def _from_words(text: str) -> Readings:
    text = _WEEKDAY.sub("", text).replace("()", "").strip()
    clock = time()
    if found := _CLOCK.search(text):
        clock, text = _clock(found), text[: found.start()]
    text = re.sub("([一二三]?)十([一二三四五六七八九]?)", _tens, text).translate(_CHINESE_DIGITS)
    parts = re.findall(r"\d+|[a-zä]+|[^\s,./年月日号-]", _FILLER.sub("", text))
    if len(parts) == 1 and len(parts[0]) == 8:
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    if len(parts) != 3:
        return {}

    if (len(parts[0]) == 4 and parts[0].isdigit()) or "年" in text:
        layouts = {_ANY: "ymd"}
    elif parts[0] in _MONTHS:
        layouts = {_ANY: "mdy"}
    elif parts[1] in _MONTHS:
        layouts = {_ANY: "dmy"}
    else:
        layouts = {order: order for order in ("dmy", "mdy", "ymd")}
    readings = {}
    for order, layout in layouts.items():
        year, month, day = (parts[layout.index(letter)] for letter in "ymd")
        with suppress(ValueError):
            found_day = date(_year(year), _MONTHS.get(month) or int(month), int(day))
            readings[order] = datetime.combine(found_day, clock)
    return readings


def _tens(found: re.Match[str]) -> str:
    return f"{found[1] or '一'}{found[2] or '〇'}"


def _year(digits: str) -> int:
    return datetime.strptime(digits, "%y" if len(digits) == 2 else "%Y").year


def _clock(found: re.Match[str]) -> time:
    hour = int(found["hour"])
    half = found["half"] or found["suffix"] or ""
    if half.startswith(("p", "下", "晚")) or (half == "中午" and hour < 11):
        hour = hour % 12 + 12
    elif half.startswith(("a", "上", "凌")) and hour == 12:
        hour = 0
    microseconds = int((found["fraction"] or "").ljust(6, "0")[:6])
    return time(hour, int(found["minute"]), int(found["second"] or 0), microseconds)
