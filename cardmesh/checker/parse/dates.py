"""Dates as English and Chinese text spells them, each kept only as exact as it was written."""

import datetime
import re
from collections.abc import Iterator
from typing import NamedTuple

from cardmesh.readers.numbers import parse_number

Day = tuple[int, int, int]

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = (
    r"(?<![A-Za-z])(?P<month>Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?"
    r"|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)(?![A-Za-z])"
)
_YEAR = r"(?P<year>(?:1\d|2[01])\d\d)(?!\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?(?![\d%:]|[.,]\d)"
_TO_DAY = r"(?:\s?(?:[-–~]|to|and)\s?(?P<last>\d\d?)(?:st|nd|rd|th)?(?![\d%:]|[.,]\d))?"
_HAN_YEAR = r"(?P<year>\d{4}|[〇零一二三四五六七八九]{4})\s?年"
_HAN_MONTH = r"(?P<month>\d\d?|十[一二]?|[一二三四五六七八九])\s?月份?"
_HAN_DAY = (
    r"(?P<day>\d\d?|[一二三四五六七八九十]{1,3})\s?"
    r"(?:[日号]?\s?[-–~至到]\s?(?P<last>\d\d?)\s?)?[日号]"
)
_SPELLINGS = [
    re.compile(rf"(?<![\d.])(?<!\d,){pattern}")
    for pattern in (
        rf"{_YEAR}([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?!\d)",
        rf"(?P<day>\d\d?)([-/.])(?P<month>\d\d?)\2{_YEAR}(?P<either>)",
        rf"{_YEAR}[-/](?P<month>0[1-9]|1[0-2])(?![\d/]|\.\d)",
        rf"(?:{_HAN_YEAR}\s?)?{_HAN_MONTH}(?:\s?{_HAN_DAY})?",
        rf"(?<![\w:]){_DAY}{_TO_DAY}\s(?:of\s)?{_MONTH}(?!\s\d\d?\b)(?:\.?,?\s{_YEAR})?",
        rf"{_MONTH}\.?\s{_DAY}{_TO_DAY}(?:,?\s{_YEAR})?",
        rf"{_MONTH}\.?,?\s(?:of\s)?{_YEAR}",
        rf"\bQ(?P<quarter>[1-4])\b(?:\s(?:of\s)?{_YEAR})?",
        rf"(?:{_HAN_YEAR})?第?(?P<quarter>[1-4一二三四])季度",
        _HAN_YEAR,
        rf"(?<=[a-z,][ -]){_MONTH}",
        rf"{_YEAR}'?(?P<decade>s)\b",
        r"(?<![\w-])(?P<month>0[1-9])[-/](?P<day>[0-3]\d)(?![\w/-])",
        rf"(?<![A-Za-z$£€¥+]){_YEAR}(?![A-Za-z%]|[.,]\d)(?P<bare>)",
    )
]
_WEEKDAYS = "Mon|Tue|Wed|Thu|Fri|Sat|Sun"
_WEEKDAY_BEFORE = re.compile(rf"\b({_WEEKDAYS})(?:[a-z]*day)?,? (?:the )?$")
_WEEKDAY_AFTER = re.compile(rf"\s?\(?((?<=\()(?:{_WEEKDAYS})|(?:周|星期)[一二三四五六日天])")
_HINT = re.compile(r"\d{4}|[月季]|Q\d|0\d[-/]|" + _MONTHS.title().replace(" ", "|"))


class When(NamedTuple):
    """A run of days, both ends included. The year is 0 where none was written."""

    first: Day
    last: Day

    def holds(self, other: "When") -> bool:
        """Whether `other` lies within this."""
        if not other.first[0] and (self.first[1:], self.last[1:]) == ((1, 1), (12, 31)):
            return False  # A date with no year is no evidence of any year.
        skip = 0 if self.first[0] and other.first[0] else 1
        return self.first[skip:] <= other.first[skip:] and other.last[skip:] <= self.last[skip:]


class DateMention(NamedTuple):
    start: int
    end: int
    readings: tuple[When, ...]
    """More than one for `03/04/2026`."""
    is_bare: bool = False
    """Four digits alone, which may as well be a figure."""


def dates_in(text: str) -> list[DateMention]:
    """The dates in `text`, in order."""
    if not _HINT.search(text):
        return []
    found: list[DateMention] = []
    for spelling in _SPELLINGS:
        taken = len(found)
        rest = spelling.sub(lambda match: _take(match, found), text)
        if len(found) > taken and not _HINT.search(rest):
            break
        text = rest
    return sorted(found)


def year(number: int) -> When:
    return When((number, 1, 1), (number, 12, 31))


def weekday_beside(text: str, date: DateMention) -> int | None:
    """The day of the week written next to a date, with Monday as 0."""
    before = _WEEKDAY_BEFORE.search(text[max(0, date.start - 16) : date.start])
    said = before or _WEEKDAY_AFTER.match(text, date.end)
    if not said:
        return None
    name = said[1].replace("天", "日")
    return _WEEKDAYS.split("|").index(name) if name.isascii() else "一二三四五六日".index(name[-1])


def falls_on(when: When, weekday: int) -> bool:
    """False only if `when` is one known day, and another day of the week."""
    if when.first != when.last or not when.first[0]:
        return True
    try:
        return datetime.date(*when.first).weekday() == weekday
    except ValueError:
        return True


def days_apart(a: When, b: When) -> int:
    """The days from one to the other; 0 unless each is one known day."""
    try:
        is_exact = a.first == a.last and b.first == b.last
        return abs((datetime.date(*a.first) - datetime.date(*b.first)).days) if is_exact else 0
    except ValueError:
        return 0


def _take(match: re.Match[str], found: list[DateMention]) -> str:
    try:
        found.extend(_mentions(match))
    except ValueError:  # Numerals that make no number.
        return match[0]
    return "§" * len(match[0])


def _mentions(match: re.Match[str]) -> Iterator[DateMention]:
    parts = match.groupdict()
    y, m, d, last, quarter = (
        _number(parts.get(name)) for name in ("year", "month", "day", "last", "quarter")
    )
    if last:
        cut = match.start("last")
        yield DateMention(match.start(), match.end("day"), (When((y, m, d), (y, m, d)),))
        yield DateMention(cut, match.end(), (When((y, m, last), (y, m, last)),))
        return
    if parts.get("day"):
        days = [(y, m, d), (y, d, m)] if "either" in parts else [(y, m, d)]
        readings = [When(day, day) for day in days]
    elif parts.get("month"):
        readings = [When((y, m, 1), (y, m, 31))]
    elif quarter:
        readings = [When((y, 3 * quarter - 2, 1), (y, 3 * quarter, 31))]
    elif "decade" in parts:
        readings = [When((y, 1, 1), (y + 9, 12, 31))]
    else:
        readings = [year(y)]
    yield DateMention(*match.span(), tuple(readings), "bare" in parts)


def _number(text: str | None) -> int:
    if not text:
        return 0
    if text.isdecimal():
        return int(text)
    return _MONTHS.index(text[:3].lower()) // 4 + 1 if text.isascii() else int(parse_number(text))
