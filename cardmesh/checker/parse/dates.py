"""The dates that a report states, each kept only as exact as it was written."""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from cardmesh.checker.parse.words import blank
from cardmesh.text import dates, periods
from cardmesh.text.dates import DAY, MONTH, WEEKDAY
from cardmesh.text.spans import fold

Day = tuple[int, int, int]

_YEAR = r"(?:1[0-9]|2[01])[0-9]{2}(?![0-9])"
_FORMS = [
    re.compile(form)
    for form in (
        *dates.day_forms(_YEAR),
        *periods.month_forms(_YEAR),
        rf"(?![今去前明])(?P<y>{dates.han_year(_YEAR)})",
        rf"(?<=[a-z,][ -])(?P<m>{MONTH})",
        rf"(?P<y>{_YEAR})'?(?P<decade>s)\b",
        r"(?<![\w-])(?P<m>0[1-9])[-/](?P<d>[0-3][0-9])(?![\w/-])(?P<y>)",
        rf"(?<![a-z$£€¥+])(?P<y>{_YEAR})(?![a-z%]|[.,]\d)",
    )
]
_TO = rf"(?:{periods.TO}|\sand\s)"
_END_DAY = re.compile(rf"{_TO}{periods.END_DAY}(?!,\d|[-/]\d|\s(?:of\s)?{MONTH})")
_START_DAY = re.compile(rf"(?<![\w:.,])({DAY}){_TO}$")
_A_DAY = re.compile(r"(?<=[a-z])\s\d\d?\b(?!:)")
_WEEKDAY_BEFORE = re.compile(rf"({WEEKDAY}),? (?:the )?$")
_WEEKDAY_AFTER = re.compile(rf"\s?(?:\(|(?![a-z]))({WEEKDAY})")
_HINT = re.compile(rf"\d{{4}}|[月季年]|q\d|0\d[-/]|\d/\d+/|(?<![a-z]){MONTH}")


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
    candidates: tuple[When, ...]
    """More than one for `03/04/2026`."""
    is_bare: bool = False
    """Digits alone, which may as well be a figure."""


def dates_in(text: str) -> list[DateMention]:
    """The dates in `text`, in order."""
    found: list[DateMention] = []
    rest = fold(text)
    for form in _FORMS:
        if not _HINT.search(rest):
            break
        new: list[DateMention] = []
        for match in form.finditer(rest):
            with suppress(ValueError):  # Numerals that make no number.
                new += [*_mentions(match)] if _is_meant(match, text) else []
        found += new
        rest = blank(rest, (date[:2] for date in new)) if new else rest
    return sorted(found)


def year(number: int) -> When:
    return When((number, 1, 1), (number, 12, 31))


def weekday_beside(text: str, date: DateMention) -> int | None:
    """The day of the week written next to a date, with Monday as 0."""
    text = fold(text)
    before = _WEEKDAY_BEFORE.search(text, max(0, date.start - 16), date.start)
    said = before or _WEEKDAY_AFTER.match(text, date.end)
    return dates.weekday_of(said[1]) if said else None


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


def _is_meant(match: re.Match[str], text: str) -> bool:
    """Whether a match is a date for sure. A report has many figures that only look like one."""
    said = match.groupdict()
    if re.search(r"\d[.,]?$", text[max(match.start() - 2, 0) : match.start()]):
        return False
    if said.get("m") in ("正", "冬", "腊"):  # A lunar month is none of the data's months.
        return False
    if "月" in match[0] and "d" in said:  # 3月12 may be March's figure.
        return bool(match[0].endswith(("日", "号")) or _end_day(match))
    if said.get("y") or said.get("y2"):
        return not re.fullmatch(r"\d{4}[-/]\d", match[0])  # 2026-1 is more often part of a name.
    if "part" in said:  # "The first half" need not be of a year.
        return said["part"] in ("q", "季度")
    if match[0][0].isdigit() and _A_DAY.match(text, match.end()):
        return False  # In "week 2 March 9", the day is the 9th.
    return not text[match.start("m")].islower()  # Not the verbs "may" and "march".


def _mentions(match: re.Match[str]) -> Iterator[DateMention]:
    text, (start, end), said = match.string, match.span(), match.groupdict()
    if "d" not in said and "a" not in said:
        y, month, length = periods.read_months(match)
        years, last = divmod(month + length * (10 if "decade" in said else 1) - 2, 12)
        when = When((y or 0, month, 1), (y + years if y else 0, last + 1, 31))
        yield DateMention(start, end, (when,), match[0].isdigit())
        return
    days = [(day.year or 0, day.month, day.day) for day in dates.read_day(match).values()]
    # In "May 1-15" and "1 to 15 May", one end of the range is only a day.
    if said.get("m", "").isalpha() or "月" in match[0]:
        y, month, day = days[0]
        if match.start("d") == start:
            if other := _START_DAY.search(text, max(start - 16, 0), start):
                yield _days(*other.span(1), [(y, month, dates.day_of(other[1]))])
        elif other := _end_day(match):
            y = y or int(other["y"] or 0)
            days = [(y, month, day)]
            yield _days(other.start("d"), other.end(), [(y, month, dates.day_of(other["d"]))])
    if days:
        yield _days(start, end, days)._replace(is_bare=match[0].isdigit())


def _end_day(day: re.Match[str]) -> re.Match[str] | None:
    other = _END_DAY.match(day.string, day.end())
    return other if other and ("月" in day[0]) == other[0].endswith(("日", "号")) else None


def _days(start: int, end: int, days: list[Day]) -> DateMention:
    return DateMention(start, end, tuple(When(day, day) for day in dict.fromkeys(days)))
