"""Ranges of days: "last 30 days", "Q3", "since March", "上个月", "2025年3月到5月".

Both ends are included, and:

- "Last 30 days", "the last month" and 最近三个月 end today. "Next 7 days" starts tomorrow.
- "Last week", "last 2 full months" and 明年 are whole calendar units. Weeks start on Monday.
- "Since March", "this year so far" and 今年以来 end today.
- A day, month or quarter with no year is the latest one that has begun. In a range, an end with no
  year takes it from the other end.
- "Before March" and 三月以前 have no start, so they are no period.
"""

import re
from calendar import monthrange
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from cardmesh.text import dates
from cardmesh.text.dates import DAY, HAN_MONTH, MONTH, SHIFTS, YEAR, han_year
from cardmesh.text.numbers import COUNT, HAN_DIGITS, parse_number
from cardmesh.text.spans import LEFT, RIGHT, Found, blank, fold, follows, scan

_DAYS = {"day": 1, "天": 1, "日": 1, "week": 7, "周": 7, "星期": 7, "礼拜": 7, "fortnight": 14}
_MONTHS = {"month": 1, "月": 1, "quarter": 3, "季度": 3, "季": 3, "year": 12, "年": 12}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "上": 1, "下": 2}
_UNIT = r"(?P<unit>day|week|fortnight|month|quarter|year)"
_HAN_UNIT = r"(?P<unit>[天日周月年]|星期|礼拜|季度)"
TO = r"\s?(?:to|through|thru|until|till|到|至|-{1,2}|~|\.\.)\s?(?:the\s)?"
_TO_NOW = re.compile(
    r"\s?(?:以来|至今|迄今|[到至](?:现在|目前)|以后|之后|(?:so\sfar|onwards?|to\sdate"
    r"|(?:to|until|till)\s(?:now|the\spresent))(?![a-z]))"
)
# "3月1日到15日" and "May 1-15, 2025": the second end is only a day.
END_DAY = (
    rf"(?P<d>{DAY}|[{HAN_DIGITS}十]{{1,3}})(?:\s?[日号]|{RIGHT}(?![年月:点时%]|\.[0-9]|\s?[ap]m))"
    rf"(?:,?\s(?P<y>{YEAR}))?"
)


class Days(NamedTuple):
    first: date
    last: date


_Yearless = Callable[[int], Days]
_Term = Days | _Yearless
_Rule = tuple[str, Callable[[re.Match[str]], _Term | None]]


def find_ranges(text: str, *, today: date) -> list[Found[Days | None]]:
    """Every period in `text`, single days too. The value is None if it is unclear or impossible."""
    text = fold(text)
    terms = _terms(text, today)
    periods: list[Found[Days | None]] = []
    while terms:
        term = closing = terms.pop(0)
        if periods and term.start < periods[-1].end:
            continue
        link = rf"{TO}|\sand\s" if follows(r"between\s$", text, term) else TO
        if terms and re.compile(link).fullmatch(text, term.end, terms[0].start):
            closing = terms.pop(0)
        try:
            periods.append(_period(text, term, closing, today))
        except (ValueError, OverflowError):
            periods.append(Found(None, term.start, closing.end))
    return periods


@cache
def month_forms(year: str) -> list[str]:
    """Patterns for a month, quarter or half year in a folded text. `read_months` takes matches.

    `year` is as for `day_forms`. A month's name alone is not among them, since it may be a word.
    """
    of_year = rf"(?:,?\s(?:of\s|in\s)?|[-/])(?P<y>{year}|(?:last|this|next)\syear)"
    year_first = rf"(?:(?P<y2>{han_year(year)}|{LEFT}{year})[\s的-]?)?"
    nth = "(?P<n>first|second|third|fourth|[1-4])(?:st|nd|rd|th)?"
    return [
        rf"{year_first}(?<![a-z])(?P<part>[qh])(?P<n>[1-4]){RIGHT}(?:{of_year})?",
        rf"{LEFT}{nth}\s(?P<part>quarter|half){RIGHT}(?:{of_year})?",
        rf"{year_first}(?<![上下])第?(?P<n>[1-4一二三四])(?P<part>季度)",
        rf"{year_first}(?P<n>[上下])(?P<part>半年)",
        rf"{year_first}(?P<m>{HAN_MONTH})[到至~-](?P<to>{HAN_MONTH})月份?",
        rf"{year_first}(?:(?=[0-9])|(?<![上下]))(?P<m>{HAN_MONTH})\s?月份?",
        rf"{LEFT}(?P<y>{year})[-/](?P<m>0?[1-9]|1[0-2])(?![0-9]|[-/.][0-9])",
        rf"{LEFT}(?P<m>0?[1-9]|1[0-2])/(?P<y>{year})",
        rf"{LEFT}(?P<m>{MONTH})\.?{of_year}",
    ]


def read_months(match: re.Match[str], today: date | None = None) -> tuple[int | None, int, int]:
    """A match's year if it has one, its first month, and how many months it spans."""
    said = match.groupdict()
    year = dates.year_of(said.get("y") or said.get("y2"), today)
    if "part" in said:
        length = 3 if said["part"] in ("q", "quarter", "季度") else 6
        nth = _ORDINALS.get(said["n"]) or int(parse_number(said["n"]))
        return year, (nth - 1) * length + 1, length
    if "m" not in said:
        return year, 1, 12
    first = dates.month_of(said["m"])
    return year, first, (dates.month_of(said.get("to", said["m"])) - first) % 12 + 1


def _period(
    text: str, opening: Found[_Term | None], closing: Found[_Term | None], today: date
) -> Found[Days | None]:
    if opening.value is None or closing.value is None:
        raise ValueError("an end is unclear")
    end = closing.end
    first, last = _join(opening.value, closing.value, today)
    if closing is opening:
        if follows(rf"{LEFT}(?:before|until|after)\s$", text, opening) or re.match(
            "[以之]前", text[end : end + 2]
        ):
            raise ValueError("an end is open")
        if rest := _TO_NOW.match(text, end):
            last, end = today, rest.end()
        elif follows(rf"{LEFT}since\s(?:the\s)?(?:(?:start|beginning)\sof\s)?$", text, opening):
            last = today
        elif first == last and (rest := re.compile(TO + END_DAY).match(text, end)):
            first = first.replace(year=int(rest["y"] or first.year))
            last, end = first.replace(day=dates.day_of(rest["d"])), rest.end()
        elif first == last and (
            lead := re.search(rf"{LEFT}({DAY}){TO}$", text[: opening.start][-16:])
        ):
            first = first.replace(day=dates.day_of(lead[1]))
            opening = replace(opening, start=opening.start - len(lead[0]))
    if last < first:
        raise ValueError("it ends before it starts")
    return Found(Days(first, last), opening.start, end)


def _join(opening: _Term, closing: _Term, today: date) -> Days:
    if not isinstance(opening, Days):
        limit = closing.last if isinstance(closing, Days) else today
        opening = opening(limit.year - (opening(limit.year).first > limit))
    if not isinstance(closing, Days):
        year = opening.first.year
        closing = closing(year + (closing(year).last < opening.first))
    return Days(opening.first, closing.last)


def _terms(text: str, today: date) -> list[Found[_Term | None]]:
    """The days, months, years and so on that are periods alone, or ends of a range."""
    terms = scan(text, _rolling_rules(today))
    for written in dates.find_written(blank(text, terms), today=today):
        terms.append(Found(_written_day(written.value), written.start, written.end))
    for day in dates.find_relative(blank(text, terms), today=today):
        days = None if day.value is None else Days(day.value, day.value)
        terms.append(Found(days, day.start, day.end))
    terms += scan(blank(text, terms), _calendar_rules(today))
    return sorted(terms, key=lambda term: term.start)


def _written_day(written: dates.Written | None) -> _Term | None:
    if written is None:
        return None

    def in_year(year: int) -> Days:
        day = date(year, written.month, written.day)
        return Days(day, day)

    try:
        return in_year if written.year is None else in_year(written.year)
    except ValueError:
        return None


def _rolling_rules(today: date) -> Iterator[_Rule]:
    def read(match: re.Match[str]) -> Days:
        said, unit = match["n"] or "1", match["unit"]
        if said == "半":
            count, unit = {"年": (6, "月"), "月": (15, "天")}.get(unit, (0, unit))
        else:
            count = 2 if said == "couple of" else int(parse_number(said))
        if count < 1:
            raise ValueError("no length")
        if match.groupdict().get("full"):
            return Days(
                _calendar_unit(unit, -count, today).first, _calendar_unit(unit, -1, today).last
            )
        ahead = match["way"] in ("next", "coming", "未来", "接下来", "今后")
        count = count if ahead else -count
        if unit in _DAYS:
            edge = today + timedelta(count * _DAYS[unit])
        else:
            edge = _add_months(today, count * _MONTHS[unit])
        return Days(min(edge, today) + timedelta(1), max(edge, today))

    # "The last week of March" is neither last week nor March.
    yield (
        rf"{LEFT}(?:last|first)\s(?:{COUNT}\s)?(?:day|week|month)s?\sof\s(?:{MONTH}|{YEAR})",
        lambda _: None,
    )
    full = r"(?P<full>full|complete|whole)"
    yield rf"{LEFT}(?P<way>last|past)\s(?:(?P<n>{COUNT})\s)?{full}\s{_UNIT}s?{RIGHT}", read
    way = "last|past|previous|recent|trailing|next|coming"
    yield rf"{LEFT}(?P<way>{way})\s(?P<n>{COUNT}|couple of|few)[\s-]{_UNIT}s?{RIGHT}", read
    yield rf"{LEFT}(?P<way>past|the\slast(?!\squarter))\s(?P<n>){_UNIT}{RIGHT}", read
    way = "最近|过去|(?<![附将接])近|这(?![两几]天)|(?<![年之以目提])前|未来|接下来|今后"
    yield rf"(?P<way>{way})的?这?\s?(?P<n>{COUNT}|半|几)\s?个?{_HAN_UNIT}", read
    yield rf"(?<![0-9])(?P<way>)(?P<n>[0-9]{{1,3}}|[一两三半])(?:个|(?!月)){_HAN_UNIT}以?内", read


def _calendar_rules(today: date) -> Iterator[_Rule]:
    def months(match: re.Match[str]) -> _Term:
        year, first, length = read_months(match, today)
        return _months(year, first, length) if year else lambda year: _months(year, first, length)

    def shifted_month(match: re.Match[str]) -> Days:
        month, shift = dates.month_of(match["m"]), SHIFTS[match["way"]]
        already = (month - today.month) * shift > 0
        return _months(today.year + (0 if already else shift), month, 1)

    def shifted(match: re.Match[str]) -> Days:
        return _calendar_unit(match["unit"], SHIFTS[match["way"]], today)

    def ago(match: re.Match[str]) -> Days:
        return _calendar_unit(match["unit"], -int(parse_number(match["n"])), today)

    def to_date(match: re.Match[str]) -> Days:
        unit = {"y": "year", "q": "quarter", "m": "month", "w": "week"}[match[0][0]]
        return Days(_calendar_unit(unit, 0, today).first, today)

    yield rf"{LEFT}(?:(?:year|quarter|month|week)[\s-]to[\s-]date|[yqm]td){RIGHT}", to_date
    yield from ((form, months) for form in month_forms(YEAR))
    yield rf"{LEFT}(?P<way>last|this|next)\s(?P<m>{MONTH})", shifted_month
    # "May" and "march" are also verbs, and "Jan" and "April" are people.
    leads = ("in", "for", "of", "from", "to", "since", "during", "between", "and", "through")
    led = "|".join(
        rf"(?<=\b{word}\s)" for word in (*leads, "until", "before", "after", "about", "was")
    )
    verb = r"(?!may\s(?:i|we|you|be|have|not|need)\b)"
    plain = r"(?=[a-z]{4})(?!march\b)"
    alone = rf"^(?=[a-z]+\W?$)|(?<=-)|(?=[a-z]+{TO}(?:{MONTH}|\0))"
    yield rf"{LEFT}(?:{led}|{plain}|{alone}){verb}(?P<m>{MONTH})", months
    yield rf"{LEFT}(?P<way>last|previous|prior|this|current|next|coming)\s{_UNIT}{RIGHT}", shifted
    yield rf"{LEFT}(?P<n>{COUNT})\s{_UNIT}s?\sago{RIGHT}", ago
    # Not the 下 of 看一下周报, nor the 上 of 线上月度.
    yield (
        r"(?<![一线以马])(?P<way>上上|下下|[上本这当下])一?个?(?P<unit>[周月年]|星期|礼拜|季度?)(?![期末报])(?<!下月(?=度))",
        shifted,
    )
    yield rf"(?<![之以目提])(?P<y>{han_year(YEAR)})(?:年?初(?=以来|至今|到))?", months
    # Four digits alone are a year if it is near, or if a word before them says so.
    near = "|".join(str(year) for year in range(today.year - 24, today.year + 2))
    led = "|".join(rf"(?<=\b{word}\s)" for word in ("in", "since", "during", "year"))
    measure = r"\s?(?:%|[克米元个]|(?:k?[gm]|ml|k?cal|grams?|calories|met(?:er|re)s?|steps)\b)"
    free = r"(?:(?<![^\s(~])|(?<=[0-9]{4}[-到至]))"
    yield rf"(?:{led}|{free}(?={near}))(?P<y>{YEAR}){RIGHT}(?![.,][0-9]|{measure})", months


def _calendar_unit(unit: str, shift: int, today: date) -> Days:
    if unit in _DAYS:
        length = _DAYS[unit]
        first = today + timedelta(shift * length - (today.weekday() if length > 1 else 0))
        return Days(first, first + timedelta(length - 1))
    length = _MONTHS[unit]
    first = _add_months(today.replace(day=1), shift * length - (today.month - 1) % length)
    return _months(first.year, first.month, length)


def _months(year: int, month: int, length: int) -> Days:
    first = date(year, month, 1)
    return Days(first, _add_months(first, length) - timedelta(1))


def _add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
