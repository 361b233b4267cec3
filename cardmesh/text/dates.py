"""Days: "1990-05-17", "May 17th, 1990", "17/05/1990", "一九九〇年腊月廿三", "yesterday".

"03/04/1990" could be two days, so it is neither. A lunar date is read as it is written, and not
converted: 一九九〇年(闰)五月初五 gives 1990, 5, 5. A skill that takes one needs a field for the
calendar, and another for the leap month.

dateparser is not used: it takes half a second to load, picks an order for "03/04/1990", and finds
a date in "we may".
"""

import re
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

from cardmesh.text.numbers import COUNT, HAN_DIGITS, parse_number
from cardmesh.text.spans import LEFT, RIGHT, Found, any_of, fold, scan

# After the bar come Dutch and German, which are read only where a text is known to be a date.
_MONTHS = (
    "jan january|januari januar", "feb february|februari februar", "mar march|mrt maart mär märz",
    "apr april|", "may|mei mai", "jun june|juni", "jul july|juli", "aug august|augustus",
    "sep sept september|", "oct october|okt oktober", "nov november|", "dec december|dez dezember",
)  # fmt: skip
_MONTH_OF = {name: n for n, names in enumerate(_MONTHS, 1) for name in re.findall(r"\w+", names)}
_ENGLISH = [name for names in _MONTHS for name in names.partition("|")[0].split()]
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_HAN_WEEKDAYS = "一二三四五六日天"

MONTH = rf"(?:{'|'.join(_ENGLISH)})(?![a-z])"
WEEKDAY = (
    rf"(?:{LEFT}(?:{'|'.join(f'{day}|{day[:3]}' for day in _WEEKDAYS)}|tues|thurs?){RIGHT}"
    rf"|(?:周|星期|礼拜)[{_HAN_WEEKDAYS}])"
)
YEAR = r"(?:1[89]|2[01])[0-9]{2}(?![0-9])"
HAN_MONTH = rf"(?:(?<![0-9])[0-9]{{1,2}}|十[一二]?|[{HAN_DIGITS[2:]}正冬腊]|(?<![0-9百千万])元)"
DAY = r"[0-9]{1,2}(?:st|nd|rd|th)?"
_HAN_DAY = (
    r"(?:[0-9]{1,2}(?![0-9%万]|\.[0-9])|初[一二三四五六七八九十]|(?:二十|十|廿)[一二三四五六七八九]?"
    r"|三十一?|卅|[一二三四五六七八九](?=[日号]))"
)
_YEARS_AWAY = {"前": -2, "去": -1, "last": -1, "今": 0, "this": 0, "明": 1, "next": 1}
_DAYS_AWAY = {
    **{"大前天": -3, "day before yesterday": -2, "前天": -2, "yesterday": -1, "昨天": -1},
    **{"昨日": -1, "today": 0, "今天": 0, "今日": 0, "tomorrow": 1, "明天": 1, "明日": 1},
    **{"day after tomorrow": 2, "后天": 2, "大后天": 3},
}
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
    days = [Found(as_date(s.value), s.start, s.end) for s in find_written(text, today=today)]
    return sorted(days + find_relative(text, today=today), key=lambda span: span.start)


def find_written(text: str, *, today: date) -> list[Found[Written | None]]:
    """The days that `text` gives by month and day. The value is None for an ambiguous one."""

    def read(match: re.Match[str]) -> Written | None:
        days = set(read_day(match, today).values())
        # A year of two digits could be in either century.
        is_short = re.fullmatch("[0-9]{2}年?", match["y"] or "")
        return days.pop() if len(days) == 1 and not is_short else None

    short_month = rf"{LEFT}[0-9]{{2}}年{HAN_MONTH}月"
    return scan(
        fold(text), [*((form, read) for form in day_forms(YEAR)), (short_month, lambda _: None)]
    )


def han_year(year: str) -> str:
    """A pattern for a year in Chinese, given the pattern for its digits."""
    return rf"(?:(?<![0-9]){year}\s?|[一二][{HAN_DIGITS}]{{3}}|今|去|前|明)年"


@cache
def day_forms(year: str) -> list[str]:
    """Patterns for a day in a folded text, surest first. `read_day` takes their matches.

    `year` is a pattern for the four-digit years that are plausible in the text.
    """
    alone, two = r"(?<![0-9a-z])(?<![0-9][./])", "[0-9]{1,2}"
    y, m, d = f"(?P<y>{year})", f"(?P<m>{MONTH})", f"(?P<d>{DAY})"
    short = r"(?P<y>[0-9]{2})(?![0-9/])"
    in_year = rf"(?:(?:\.?,\s?|\.?\s|[-/]|\sof\s|)(?P<y>{year}|(?:last|this|next)\syear))?"
    return [
        rf"(?<![0-9a-z])(?<![0-9]\.){y}([-/.])(?P<m>{two}|{MONTH})\2(?P<d>{two})(?![0-9])",
        rf"{alone}(?P<a>{two})([-/.])(?P<b>{two})\2{y}",
        rf"{alone}(?P<a>{two})/(?P<b>{two})/{short}",
        rf"{alone}(?=19|20)(?P<y>[0-9]{{4}})(?P<m>0[1-9]|1[0-2])(?P<d>[0-3][0-9]){RIGHT}",
        rf"(?:(?P<y>{han_year(year)}|{alone}[0-9]{{2}}年)\s?的?(?:[农阴公阳新旧]历)?\s?)?"
        rf"闰?(?P<m>{HAN_MONTH})\s?月\s?(?P<d>{_HAN_DAY})(?![个点次周天月])(?:\s?[日号])?",
        rf"{alone}{d}([-/]?){m}\2{short}",
        rf"{LEFT}{m}([-/]){d}\2(?P<y>{year}|[0-9]{{2}}(?![0-9]))",
        rf"{alone}(?<![0-9]:){d}(?:\sof\s|[\s/-])?{m}(?!\.?\s{DAY},?\s{year}){in_year}",
        rf"{LEFT}{m}\.?\s(?:the\s)?{d}{RIGHT}(?!%|[.:][0-9]|,[0-9]{{3}}(?![0-9])){in_year}",
    ]


def read_day(match: re.Match[str], today: date | None = None) -> dict[str, Written]:
    """The days that a match may mean: one under "", or one for each order that it allows.

    The orders are "dmy", "mdy" and "ymd". Without `today`, "last year" counts as no year.
    """
    if "a" not in match.re.groupindex:
        return {"": Written(year_of(match["y"], today), month_of(match["m"]), day_of(match["d"]))}
    a, b, year = int(match["a"]), int(match["b"]), year_of(match["y"], today)
    days = {"dmy": Written(year, b, a), "mdy": Written(year, a, b)}
    if len(match["a"]) == len(match["y"]):
        days["ymd"] = Written(year_of(match["a"], today), b, int(match["y"]))
    return {order: day for order, day in days.items() if 1 <= day.month <= 12}


@lru_cache(maxsize=4096)
def parse_day(text: str) -> dict[str, date]:
    """The days that the whole of a folded text may mean, keyed as by `read_day`.

    Since the text is known to be a date, it may have a weekday, and anything between its parts.
    A lunar date gives none, since its day in the usual calendar is another.
    """
    if re.search("[农阴旧闰初廿卅正冬腊]", text):
        return {}
    text = re.sub(rf"\(?{WEEKDAY}\)?|(?<=[0-9])(?:st|nd|rd|th)\b|\bof\b", " ", text)
    parts = re.findall(r"[0-9]+|[a-zä]+|[^\s,./-]", text)
    parts = [_MONTHS[_MONTH_OF[part] - 1][:3] if part in _MONTH_OF else part for part in parts]
    text = ("" if "月" in text else "/").join(parts)
    for form in day_forms("[0-9]{4}"):
        if match := re.fullmatch(form, text):
            return {order: d for order, day in read_day(match).items() if (d := as_date(day))}
    return {}


def find_relative(text: str, *, today: date) -> list[Found[date | None]]:
    """The days that `text` gives from today. "Last Friday" is the latest; 上周五 is last week's."""

    def weekday(match: re.Match[str]) -> date:
        days = weekday_of(match[2]) - today.weekday()
        away = {"last": -(-days % 7 or 7), "this": days, "next": days % 7 or 7}
        return today + timedelta(away[match[1]])

    def han_weekday(match: re.Match[str]) -> date:
        return today + timedelta(7 * SHIFTS[match[1]] + weekday_of(match[2]) - today.weekday())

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
                rf"(上上|下下|[上本这下])个?(?=[周星礼])({WEEKDAY})(?![共直起些次般均气])",
                han_weekday,
            ),
        ],
    )


def year_of(text: str | None, today: date | None) -> int | None:
    """The year that "1990", "90", "一九九〇年", "去年" or "last year" stands for."""
    text = (text or "").removesuffix("年").removesuffix("year").strip()
    if text in _YEARS_AWAY:
        return today.year + _YEARS_AWAY[text] if today else None
    if len(text) == 2:
        return datetime.strptime(text, "%y").year
    return int(parse_number(text)) if text else None


def month_of(text: str) -> int:
    """The month that "may", "05", "五" or "腊" stands for."""
    lunar = {"正": 1, "元": 1, "冬": 11, "腊": 12}
    return _MONTH_OF.get(text) or lunar.get(text) or int(parse_number(text))


def weekday_of(text: str) -> int:
    """The day of the week that "fri" or "周五" stands for, with Monday as 0."""
    if text.isascii():
        return [day[:3] for day in _WEEKDAYS].index(text[:3])
    return min(_HAN_WEEKDAYS.index(text[-1]), 6)


def day_of(text: str) -> int:
    """The day that "3rd", "初三" or "廿三" stands for."""
    text = re.sub(r"[a-z初]", "", text).replace("廿", "二十").replace("卅", "三十")
    return int(parse_number(text))


def as_date(written: Written | None) -> date | None:
    """The day itself, if it has a year and the calendar has it."""
    if written is None or written.year is None:
        return None
    try:
        return date(written.year, written.month, written.day)
    except ValueError:
        return None
