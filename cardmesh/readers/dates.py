"""Days: "1990-05-17", "May 17th, 1990", "17/05/1990", "一九九〇年腊月廿三", "yesterday".

"03/04/1990" could be two days, so it is neither. A lunar date is read as it is written, and not
converted: 一九九〇年(闰)五月初五 gives 1990, 5, 5. A skill that takes one needs a field for the
calendar, and another for the leap month.
"""

import re
from datetime import date, timedelta
from typing import NamedTuple

from cardmesh.readers.numbers import COUNT, parse_number
from cardmesh.readers.spans import LEFT, RIGHT, Found, any_of, fold, scan

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
YEAR = r"(?:1[89]|2[01])[0-9]{2}(?![0-9])"
HAN_YEAR = rf"(?:(?<![0-9]){YEAR}\s?|[一二][〇零一二三四五六七八九]{{3}}|今|去|前|明)年"
HAN_MONTH = r"(?:(?<![0-9])[0-9]{1,2}|十[一二]?|[一二三四五六七八九正冬腊元])"
DAY = r"[0-9]{1,2}(?:st|nd|rd|th)?"
_HAN_DAY = (
    r"(?:[0-9]{1,2}(?![0-9])|初[一二三四五六七八九十]|(?:二十|十|廿)[一二三四五六七八九]?|三十一?|卅"
    r"|[一二三四五六七八九](?=[日号]))"
)
_YEARS_AWAY = {"前": -2, "去": -1, "last": -1, "今": 0, "this": 0, "明": 1, "next": 1}
_DAYS_AWAY = {
    **{"大前天": -3, "day before yesterday": -2, "前天": -2, "yesterday": -1, "昨天": -1},
    **{"昨日": -1, "today": 0, "今天": 0, "今日": 0, "tomorrow": 1, "明天": 1, "明日": 1},
    **{"day after tomorrow": 2, "后天": 2, "大后天": 3},
}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
SHIFTS = {
    **{"上上": -2, "last": -1, "previous": -1, "prior": -1, "上": -1, "this": 0, "current": 0},
    **{"本": 0, "这": 0, "当": 0, "next": 1, "coming": 1, "下": 1, "下下": 2},
}


class Written(NamedTuple):
    """A day as it was written, which no calendar need have: 二月三十 is a good lunar date."""

    year: int | None
    month: int
    day: int


def find_dates(text: str, *, today: date) -> list[Found[date | None]]:
    """Every day in `text`. The value is None if it is ambiguous, impossible or has no year."""
    days = [Found(_as_date(s.value), s.start, s.end) for s in find_written(text, today=today)]
    return sorted(days + find_relative(text, today=today), key=lambda span: span.start)


def find_written(text: str, *, today: date) -> list[Found[Written | None]]:
    """The days that `text` gives by month and day. The value is None for an ambiguous one."""

    def read(match: re.Match[str]) -> Written:
        year = match.groupdict().get("y")
        return Written(
            year_of(year, today) if year else None, month_of(match["m"]), day_of(match["d"])
        )

    year = rf"(?:(?:,\s?|\s|-|\sof\s)(?P<y>{YEAR}|(?:last|this|next)\syear))?"
    alone = r"(?<![0-9a-z])(?<![0-9][./])"
    return scan(
        fold(text),
        [
            (
                rf"{alone}(?P<y>{YEAR})([-/.])(?P<m>[0-9]{{1,2}})\2(?P<d>[0-9]{{1,2}})(?![0-9])",
                read,
            ),
            (rf"{alone}([0-9]{{1,2}})([-/.])([0-9]{{1,2}})\2({YEAR})", _either_order),
            # A year of two digits could be in either century.
            (rf"{alone}[0-9]{{2}}年{HAN_MONTH}月(?:{_HAN_DAY}[日号]?)?", lambda _: None),
            (rf"{alone}[0-9]{{1,2}}/[0-9]{{1,2}}/[0-9]{{2}}(?![0-9/])", lambda _: None),
            (
                rf"{alone}(?P<y>(?:19|20)[0-9]{{2}})(?P<m>0[1-9]|1[0-2])(?P<d>[0-3][0-9]){RIGHT}",
                read,
            ),
            (
                rf"(?:(?P<y>{HAN_YEAR})\s?的?(?:[农阴公阳新旧]历)?\s?)?闰?(?P<m>{HAN_MONTH})\s?月\s?"
                rf"(?P<d>{_HAN_DAY})(?![个点次周天月])(?:\s?[日号])?",
                read,
            ),
            (
                rf"{alone}(?P<d>{DAY})(?:\sof\s|[\s-])?(?P<m>{MONTH})(?!\.?\s{DAY},?\s{YEAR})"
                rf"(?:\.(?=\s{YEAR}))?{year}",
                read,
            ),
            (rf"{LEFT}(?P<m>{MONTH})\.?\s(?:the\s)?(?P<d>{DAY}){RIGHT}(?!:[0-9]){year}", read),
        ],
    )


def find_relative(text: str, *, today: date) -> list[Found[date | None]]:
    """The days that `text` gives from today. "Last Friday" is the latest; 上周五 is last week's."""

    def weekday(match: re.Match[str]) -> date:
        days = _WEEKDAYS.index(match[2]) - today.weekday()
        away = {"last": -(-days % 7 or 7), "this": days, "next": days % 7 or 7}
        return today + timedelta(away[match[1]])

    def han_weekday(match: re.Match[str]) -> date:
        day = min("一二三四五六日天".index(match[2]), 6)
        return today + timedelta(7 * SHIFTS[match[1]] + day - today.weekday())

    def named(match: re.Match[str]) -> date:
        days = {word.replace(" ", ""): away for word, away in _DAYS_AWAY.items()}
        return today + timedelta(days[re.sub(r"[\s_-]", "", match[0])])

    return scan(
        fold(text),
        [
            (any_of(_DAYS_AWAY), named),
            (
                rf"{LEFT}({COUNT})\s?(?:days?\sago|天前)",
                lambda match: today - timedelta(parse_number(match[1])),
            ),
            (rf"{LEFT}(last|this|next)\s({'|'.join(_WEEKDAYS)}){RIGHT}", weekday),
            (
                r"(上上|下下|[上本这下])个?(?:周|星期|礼拜)([一二三四五六日天])(?![共直起些次般均气])",
                han_weekday,
            ),
        ],
    )


def year_of(text: str, today: date) -> int:
    """The year that "1990", "一九九〇年", "去年" or "last year" stands for."""
    text = text.removesuffix("年").removesuffix("year").strip()
    return today.year + _YEARS_AWAY[text] if text in _YEARS_AWAY else int(parse_number(text))


def month_of(text: str) -> int:
    """The month that "May", "05", "五" or "腊" stands for."""
    if text.isascii() and text.isalpha():
        return _MONTHS.split("|").index(text[:3]) + 1
    return {"正": 1, "元": 1, "冬": 11, "腊": 12}.get(text) or int(parse_number(text))


def day_of(text: str) -> int:
    """The day that "3rd", "初三" or "廿三" stands for."""
    text = re.sub(r"[a-z初]", "", text).replace("廿", "二十").replace("卅", "三十")
    return int(parse_number(text))


def _either_order(match: re.Match[str]) -> Written | None:
    low, high = sorted((int(match[1]), int(match[3])))
    return Written(int(match[4]), low, high) if high > 12 or low == high else None


def _as_date(written: Written | None) -> date | None:
    if written is None or written.year is None:
        return None
    try:
        return date(written.year, written.month, written.day)
    except ValueError:
        return None
