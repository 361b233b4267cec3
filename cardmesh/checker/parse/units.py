"""Units of measure: reading them, and converting between them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from cardmesh.checker.parse.words import narrow, stem


class Unit(NamedTuple):
    dimension: str
    factor: float = 1
    per: str = ""
    """The denominator of a rate, as in `min/km`."""


NONE = Unit("")
PERCENT = Unit("percent")
SECOND = Unit("time")
CURRENCIES = frozenset({"dollar", "pound", "euro", "yuan", "yen"})

_SPELLINGS: dict[tuple[str, float], str] = {
    ("percent", 1): "%|percent|per cent|pct|pp|percentage point|个百分点|百分点",
    ("length", 0.001): "mm|millimeter|millimetre|毫米",
    ("length", 0.01): "cm|centimeter|centimetre|厘米|公分",
    ("length", 0.0254): "inch|inches|英寸",
    ("length", 0.3048): "ft|foot|feet|英尺",
    ("length", 1): "m|meter|metre|米",
    ("length", 1000): "km|kms|kilometer|kilometre|公里|千米",
    ("length", 1609.344): "mi|mile|英里",
    ("area", 10_000 / 15): "mu|亩",
    ("area", 4046.856): "acre|英亩",
    ("area", 10_000): "ha|hectare|公顷",
    ("mass", 0.001): "mg|milligram|毫克",
    ("mass", 1): "g|gram|克",
    ("mass", 453.592): "lb|lbs",
    ("mass", 500): "斤",
    ("mass", 1000): "kg|kgs|kilogram|kilo|公斤|千克",
    ("mass", 1e6): "ton|tonne|吨",
    ("volume", 1): "ml|milliliter|millilitre|毫升",
    ("volume", 1000): "liter|litre",
    ("time", 0.001): "ms|millisecond|毫秒",
    ("time", 1): "s|sec|second|秒|秒钟",
    ("time", 60): "min|minute|分钟",
    ("time", 3600): "h|hr|hrs|hour|小时|个小时",
    ("time", 86_400): "d|day|天",
    ("time", 604_800): "week|周|星期|个星期",
    ("month", 1): "month|个月",
    ("month", 12): "year|yr|yrs|年|岁",
    ("energy", 1): "kcal|calorie|kilocalorie|千卡|大卡",
    ("celsius", 1): "°c|℃|celsius|degrees celsius|摄氏度",
    ("fahrenheit", 1): "°f|℉|fahrenheit|degrees fahrenheit|华氏度",
    ("bytes", 1e3): "kb",
    ("bytes", 1e6): "mb",
    ("bytes", 1e9): "gb",
    ("bytes", 1e12): "tb",
    ("pulse", 1): "bpm|beats per minute|次/分|次/分钟",
    ("pieces", 1): "unit|piece|pcs|件",
    ("dollar", 1): "$|us$|usd|dollar|美元",
    ("pound", 1): "£|gbp|pound|英镑",
    ("euro", 1): "€|eur|euro|欧元",
    ("yuan", 1): "¥|cny|rmb|yuan|元",
    ("yen", 1): "jpy|yen|日元",
}
_KNOWN = {name: Unit(*unit) for unit, names in _SPELLINGS.items() for name in names.split("|")}
_MULTIPLES = {"万": 1e4, "亿": 1e8, "thousand ": 1e3, "million ": 1e6, "billion ": 1e9}
_PER = r"\s?/\s?|\s+per\s+|每"


def _known(name: str) -> Unit | None:
    return _KNOWN.get(name) or (_KNOWN.get(name.removesuffix("s")) if len(name) > 3 else None)


@lru_cache(maxsize=4096)
def unit_of(text: str) -> Unit:
    """The unit that `text` spells. One that is not known is a dimension of its own."""
    name = narrow(text).strip().lower()
    if known := _known(name):
        return known
    top, *below = re.split(_PER, name, maxsplit=1)
    per = (_known(below[0]) or Unit(stem(below[0]))) if below else None
    multiple = next((word for word in _MULTIPLES if top.startswith(word)), "")
    top = top.removeprefix(multiple)
    # The quotes keep a word such as `length` from passing for the known dimension of that name.
    unit = _known(top) or Unit(top and f"'{stem(top)}'")
    factor = unit.factor * _MULTIPLES.get(multiple, 1)
    return Unit(unit.dimension, factor, f"{per.dimension} {per.factor}" if per else "")


@lru_cache(maxsize=4096)
def unit_in_label(label: str) -> Unit:
    """The known unit that a label ends in, as in `distance km` and `Height (cm)`."""
    words = re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", narrow(label)).lower()
    if bracketed := re.search(r"\(([^()]+)\)\s*$", words):
        unit = unit_of(bracketed[1])
        return unit if is_known(unit) else NONE
    last = re.search(r"(?:^| )([a-z%]+(?: per [a-z]+)?)$", words)
    if not last or words[: last.start(1)].endswith("per "):
        return NONE
    # In `last week` and `day`, the word says when and not how long.
    if re.fullmatch(r"day|week|month|year|hour|minute|second|unit|d|h", last[1]):
        return NONE
    unit = unit_of(last[1])
    return unit if is_known(unit) else NONE


def names_a_share(label: str) -> bool:
    """Whether a field with this label and no unit holds a part of a whole."""
    return bool(re.search(r"(?i)\b(?:share|percentage|proportion)$|占比$|份额$", label))


def is_known(unit: Unit) -> bool:
    return any(dimension == unit.dimension for dimension, _ in _SPELLINGS)


def ratio(held: Unit, written: Unit) -> float | None:
    """What to multiply a value in `held` by to have it in `written`; None if nothing will do."""
    if held.per and written.per and held.per != written.per:
        return None
    if not held.dimension or not written.dimension:
        return 1
    if held.dimension == written.dimension or {held.dimension, written.dimension} == {
        "yuan",
        "yen",
    }:
        return 1 if held.factor == written.factor else held.factor / written.factor
    return None


@lru_cache(maxsize=64)
def unit_pattern(own: frozenset[str] = frozenset()) -> re.Pattern[str]:
    """Matches the unit after a number: a known one, or one of the data's `own`."""
    names = _any_of({*_KNOWN, *(narrow(name).strip().lower() for name in own)} - {""})
    one = rf"(?:{names})(?:(?<=[a-z]{{3}})s)?(?:(?<![a-z])|(?![a-z]))"
    return re.compile(rf"[ -]?({one}(?:(?:{_PER}){one})?|/{one})", re.IGNORECASE)


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=lambda name: (-len(name), name))))
