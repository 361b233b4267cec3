"""Figures as English and Chinese text writes them: value, precision, unit and direction."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from cardmesh.checker.parse.directions import direction_at
from cardmesh.checker.parse.units import NONE, PERCENT, SECOND, Unit, unit_of, unit_pattern
from cardmesh.checker.parse.words import HAN
from cardmesh.readers.numbers import parse_number

Hedge = Literal["", "about", "over", "under"]

_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen"
    "|sixteen|seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_SCALES = {
    **{"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12},
    **{"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9},
    **{"千": 10**3, "万": 10**4, "百万": 10**6, "千万": 10**7, "亿": 10**8, "万亿": 10**12},
}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_HAN_NUMBER = (
    r"[零一二两三四五六七八九十](?:[零一二两三四五六七八九十百万亿]|千(?![克米卡]))*"
    r"(?:点[零一二三四五六七八九]+[万亿]?)?"
)
_BIG = "hundred|thousand|million|billion"
_BELOW_100 = rf"(?:(?:{_TENS})(?:[ -](?:{_SMALL}))?|{_SMALL})\b"
_FIGURE = re.compile(
    rf"""
    (?<!\d)(?<!\d:)(?P<clock>\d{{1,3}}(?::[0-5]\d){{1,2}})(?!\d)(?:\.\d+(?=Z|\+))?(?:\s?(?P<noon>[ap])\.?m\b)?
    |(?<![\d.])(?P<hour>\d\d?)\s?(?P<hour_noon>[ap])\.?m\b
    |(?<![\d.])(?=\d)(?P<lapse>
        (?:(?P<h>\d{{1,3}})\s?(?:hours?|hrs?|h|个?小时|[时点]),?\s?(?:and\s)?)?
        (?P<m>\d{{1,3}})\s?(?:minutes?|mins?|m|分钟?|')(?![a-z])
        (?(h)|(?=\s?(?:and\s)?\d\d?\s?(?:sec|s\b|秒|")))
        (?:\s?(?:and\s)?(?P<s>\d\d?)\s?(?:seconds?|secs?|s\b|秒|"))?)
    |(?P<sign>(?<![A-Za-z\d.%§)-])(?<![\d%]\s)[-+]|负)?
     (?P<currency>(?:US)?[$£€¥]\s?|(?:USD|GBP|EUR|CNY|RMB)\s?)?(?P<late_sign>(?<=[$£€¥])-)?
     (?P<percent>百分之)?
     (?:(?P<digits>(?:\d{{1,3}}(?:,\d{{3}}){{1,30}}(?!\d)|\d{{1,90}}|(?<![\w.§)%])(?=\.\d))
            (?:\.\d{{1,90}})?(?:e(?:-[1-3]?|\+?1?)\d\d?(?!\d))?)
        (?P<ordinal>(?:st|nd|rd|th)\b)?
        (?:\s?(?P<scale>(?:{_BIG}|trillion|bn|mn)\b|[多余]?(?:万亿|千万|百万|[万亿]|千(?![克米卡瓦])))
          |(?P<letter>(?:k|(?-i:M|B)|(?(currency)m|(?!)))(?![a-z])))?
      |\b(?:(?P<top>a|one|two|three|four)[ -](?P<part>third|quarter|fifth|tenth)s?(?=\sof\b)
           |(?<!first\s)(?<!second\s)(?<!latter\s)(?P<half>half)(?=\sof\b))
      |(?P<han_part>{_HAN_NUMBER})分之(?P<han_top>{_HAN_NUMBER})
      |\b(?P<words>(?:{_BELOW_100}|a(?=\s(?:{_BIG})))
            (?:\s(?:{_BIG})\b(?:\s(?:and\s)?{_BELOW_100})?){{0,6}})
      |(?P<han>{_HAN_NUMBER}))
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


def _spelled(words: str) -> Decimal:
    return Decimal(str(parse_number(words)))


def _read(match: re.Match[str]) -> Figure:
    start, end = match.span()
    is_afternoon = match.string.endswith(("下午", "晚上"), 0, start)
    if match["clock"] or match["hour"]:
        parts = [int(part) for part in (match["clock"] or f"{match['hour']}:0").split(":")]
        if noon := match["noon"] or match["hour_noon"]:
            parts[0] = parts[0] % 12 + (12 if noon.lower() == "p" else 0)
        elif is_afternoon:
            parts[0] = parts[0] % 12 + 12
        seconds = sum(part * 60**place for place, part in enumerate(reversed(parts)))
        return Figure(start, end, seconds, 1, unit=SECOND, is_clock=len(parts) == 2)
    if match["lapse"]:
        hours = int(match["h"] or 0)
        hours += 12 if is_afternoon and hours < 12 else 0
        seconds = 3600 * hours + 60 * int(match["m"]) + int(match["s"] or 0)
        return Figure(start, end, seconds, 1 if match["s"] else 60, unit=SECOND)
    if match["part"] or match["half"] or match["han_part"]:
        if match["han_part"]:
            share = _spelled(match["han_top"]) / (_spelled(match["han_part"]) or 1)
        else:
            top = Decimal(1) if (match["top"] or "a").lower() == "a" else _spelled(match["top"])
            share = top / _PARTS.get((match["part"] or "half").lower(), 1)
        return Figure(start, end, float(100 * share), 4, unit=PERCENT)
    if match["digits"]:
        number = Decimal(match["digits"].replace(",", ""))
    else:
        number = _spelled(match["han"] or match["words"])
    scale = _scale(match)
    step = 10.0 ** int(number.as_tuple().exponent) * scale
    is_whole = number == number.to_integral_value()
    size = int(number) * scale if is_whole else float(number * scale)
    sign = {"-": -1, "负": -1, "+": 1}.get(match["sign"] or match["late_sign"], 0)
    unit = PERCENT if match["percent"] else unit_of(match["currency"] or "")
    hedge: Hedge = "over" if (match["scale"] or "").startswith(("多", "余")) else ""
    return Figure(start, end, size, step, sign, unit, hedge, is_rank=bool(match["ordinal"]))


def _scale(match: re.Match[str]) -> int:
    return _SCALES.get((match["scale"] or match["letter"] or "").lower().lstrip("多余"), 1)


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
    if low.size * _scale(match) <= high.size:
        low.size, low.step = low.size * _scale(match), low.step * _scale(match)
