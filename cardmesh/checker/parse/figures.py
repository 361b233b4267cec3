"""Figures as English and Chinese text writes them: value, precision, unit and direction."""

import re
from dataclasses import dataclass
from typing import Literal

from cardmesh.checker.parse.directions import direction_at
from cardmesh.checker.parse.words import HAN
from cardmesh.text.numbers import HAN_NUMBER, NUMBER, parse_number, read_number
from cardmesh.text.times import HAN_PART, hour_of
from cardmesh.text.units import NONE, PERCENT, SECOND, Unit, unit_of, unit_pattern

Hedge = Literal["", "about", "over", "under"]

_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
# Durations and shares come before plain numbers. In `3 -5` and after a date, a dash is no sign.
_FIGURE = re.compile(
    rf"""
    (?<!\d)(?<!\d:)(?P<clock>\d{{1,3}}(?::[0-5]\d){{1,2}})(?!\d)(?:\.\d+(?=Z|\+))?(?:\s?(?P<noon>[ap]\.?m)\b)?
    |(?<![\d.])(?P<hour>\d\d?)\s?(?P<hour_noon>[ap]\.?m)\b
    |(?<![\d.])(?=\d)(?P<lapse>
        (?:(?P<h>\d{{1,3}})\s?(?:hours?|hrs?|h|个?小时|[时点]),?\s?(?:and\s)?)?
        (?P<m>\d{{1,3}})\s?(?:minutes?|mins?|m|分钟?|')(?![a-z])
        (?(h)|(?=\s?(?:and\s)?\d\d?\s?(?:sec|s\b|秒|")))
        (?:\s?(?:and\s)?(?P<s>\d\d?)\s?(?:seconds?|secs?|s\b|秒|"))?)
    |\b(?:(?P<top>a|one|two|three|four)[ -](?P<part>third|quarter|fifth|tenth)s?(?=\sof\b)
         |(?<!first\s)(?<!second\s)(?<!latter\s)(?P<half>half)(?=\sof\b))
    |(?P<han_part>{HAN_NUMBER})分之(?P<han_top>{HAN_NUMBER})
    |(?!(?:(?<=[\d%]\s)|(?<=§))[-+]){NUMBER}(?P<ordinal>(?<=\d)(?:st|nd|rd|th)\b)?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_HEDGES: dict[Hedge, re.Pattern[str]] = {
    "about": re.compile(
        r"(?i)(?:\b(?:about|around|approx\w*\.?|roughly|near(?:ly)?|almost|close to|some)"
        r"|(?:大?约|接?近)[为有]?|(?<![\d%])[~≈])\s?$"
    ),
    "over": re.compile(
        r"(?i)(?:\b(?:over|above|more than|at least|exceed\w*)|超过?|逾|高于|至少|[>≥])\s?$"
    ),
    "under": re.compile(
        r"(?i)(?:\b(?:under|below|(?:less|fewer) than|at most)|不到|不足|低于|[<≤])\s?$"
    ),
}
_LOOSE = re.compile(r"[多余+]|左右|上下")
_RANK = re.compile(r"(?:第|前|#|\btop[ -]|\bno\.\s?)\s?$", re.IGNORECASE)
_COUNTER = "个项条次名位家种笔款份张人场组台只处篇"
_NOUN = re.compile(rf"[ -]?(?:[{_COUNTER}]?([{HAN}]{{1,4}})|([A-Za-z]+(?: [a-z]+)?))")
_ALIAS = re.compile(r"(?:[,，]? ?(?:or|即)|\s?\()\s?(?:about |约)?")  # "up 40, or 6%"
_NAMES_A_PLACE = re.compile(r"(?:星期|[周第初])$")
_RANGE = re.compile(r"\s?(?:[-–~至到]|to|and)\s?")


@dataclass
class Figure:
    start: int
    end: int
    size: float
    """The value without its sign."""
    step: float
    """The place of the last digit written: 0.01 for `3.14`, and 1000 for `12k`."""
    sign: int = 0
    """The sign as written, or 0."""
    unit: Unit = NONE
    hedge: Hedge = ""
    direction: int = 0
    """1 or -1 where the words around it call it a rise or a fall of that size."""
    noun: str = ""
    """The words that follow a figure without a unit, which may be what it counts."""
    is_rank: bool = False
    is_clock: bool = False
    """Written as `5:30`, which may be minutes and seconds or hours and minutes."""

    def bounds(self) -> tuple[float, float]:
        """The least and greatest values that this is an honest rounding of."""
        if self.size > 1e15 and self.step <= 1:  # A float cannot tell such neighbours apart.
            return self.size, self.size
        if not self.size:
            return 0, self.step / 2 if self.hedge or self.step < 1 else 0
        place = self.step
        while 1 <= place < self.size and round(self.size / place) % 10 == 0:
            place *= 10
        slack = min(self.step / 2, self.size / 5)
        if self.hedge:
            slack = max(min(place / 2, self.size / 8), slack, self.size / 100)
        elif self.size >= 1000 and self.size / place >= 10:
            slack = place / 2
        reach = max(min(place, self.size / 2), 2 * slack)
        below = {"over": 0, "under": reach}.get(self.hedge, slack)
        above = {"over": reach, "under": 0}.get(self.hedge, slack)
        noise = self.size * 1e-15
        return self.size - below - noise, self.size + above + noise


def figures_in(text: str, own_units: frozenset[str] = frozenset()) -> list[Figure]:
    """The figures in `text`, in order. Its dates and names must have been blanked."""
    found: list[Figure] = []
    at = 0
    while match := _FIGURE.search(text, at):
        try:
            figure = _read(match)
        except ValueError:  # Number words that make no one number, such as 三四.
            at = match.end()
            continue
        _read_surroundings(figure, text, own_units)
        at = max(figure.end, match.start() + 1)
        if _is_idiom(match, figure):
            continue
        if found and _RANGE.fullmatch(text, found[-1].end, figure.start):
            _share_unit(found[-1], figure, match)
        elif found and _ALIAS.fullmatch(text, found[-1].end, figure.start):
            is_same_move = figure.unit == PERCENT != found[-1].unit
            figure.direction = figure.direction or found[-1].direction * is_same_move
        found.append(figure)
    return found


def _read(match: re.Match[str]) -> Figure:
    start, end = match.span()
    said = re.compile(f"(?:{HAN_PART})$").search(match.string, max(start - 2, 0), start)
    part_of_day = (match["noon"] or match["hour_noon"] or (said[0] if said else "")).lower()
    if match["clock"] or match["hour"]:
        parts = [int(part) for part in (match["clock"] or f"{match['hour']}:0").split(":")]
        parts[0] = hour_of(parts[0], part_of_day)
        seconds = sum(part * 60**place for place, part in enumerate(reversed(parts)))
        return Figure(start, end, seconds, 1, unit=SECOND, is_clock=len(parts) == 2)
    if match["lapse"]:
        hours = hour_of(int(match["h"]), part_of_day) if match["h"] else 0
        seconds = 3600 * hours + 60 * int(match["m"]) + int(match["s"] or 0)
        return Figure(start, end, seconds, 1 if match["s"] else 60, unit=SECOND)
    if match["part"] or match["half"] or match["han_part"]:
        top = match["han_top"] or match["top"] or "a"
        bottom = _PARTS.get((match["part"] or match["half"] or "").lower())
        share = 100 * (1 if top in "aA" else parse_number(top))
        return Figure(
            start, end, share / (bottom or parse_number(match["han_part"]) or 1), 4, unit=PERCENT
        )
    number = read_number(match)
    unit = PERCENT if match["percent"] else unit_of(match["currency"] or "")
    hedge: Hedge = "over" if match["more"] else ""
    size, is_rank = abs(number.value), bool(match["ordinal"])
    return Figure(start, end, size, number.step, number.sign, unit, hedge, is_rank=is_rank)


def _read_surroundings(figure: Figure, text: str, own_units: frozenset[str]) -> None:
    if text.startswith(("多", "余"), figure.end):
        figure.hedge, figure.end = "over", figure.end + 1
    if text.startswith("成", figure.end) and figure.size < 10 and figure.unit == NONE:
        figure.size, figure.step, figure.unit = figure.size * 10, 10, PERCENT
        figure.end += 1
    elif written := unit_pattern(own_units).match(text, figure.end):
        unit = unit_of(written[1])
        figure.unit = unit if figure.unit == NONE else figure.unit._replace(per=unit.per)
        figure.end = written.end()
    if figure.unit == NONE and (noun := _NOUN.match(text, figure.end)):
        figure.noun = noun[0].strip(" -")
    before = text[max(0, figure.start - 60) : figure.start]
    for hedge, pattern in _HEDGES.items():
        if said := pattern.search(before):
            figure.hedge, before = hedge, before[: said.start()]
            break
    if _LOOSE.match(text, figure.end):
        figure.hedge = figure.hedge or "about"
    figure.is_rank = figure.is_rank or bool(_RANK.search(before))
    figure.direction = direction_at(before, text[figure.end : figure.end + 30])


def _is_idiom(match: re.Match[str], figure: Figure) -> bool:
    """Whether a number word is only a manner of speaking, as in `one of` and `十分`."""
    if words := match["words"]:
        return words.lower() in ("one", "zero") and figure.unit == NONE
    word = match["han"]
    if not word or match["percent"] or match["sign"]:
        return False
    before = match.string[max(0, match.start() - 2) : match.start()]
    after = match.string[match.end() : match.end() + 2]
    if word == "一" or (len(word) == 1 and _NAMES_A_PLACE.search(before)):
        return True
    if after in ("成熟", "成本", "成员", "次性", "个方"):
        return True
    is_compound = len(word) > 1 and any(c in "十百千万亿点" for c in word)
    is_counting = figure.unit != NONE or bool(after and after[0] in _COUNTER + "倍")
    return not (is_compound or (is_counting and len(word) == 1))


def _share_unit(low: Figure, high: Figure, match: re.Match[str]) -> None:
    """In `7 to 10 days` and `3-5万`, what follows the second figure holds for both."""
    if low.unit != NONE or (low.noun.startswith("and") and low.size > high.size):
        return
    low.unit, low.noun = high.unit, high.noun
    low.direction = high.direction = low.direction or high.direction
    scale = read_number(match).scale if match["digits"] else 1
    if low.size * scale <= high.size:
        low.size, low.step = low.size * scale, low.step * scale
