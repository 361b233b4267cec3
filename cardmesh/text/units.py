"""Units of measure and currencies: their spellings, and the ratios between them.

Pint is not used: it takes half a second to load, and has no currencies or Chinese units.
"""

import re
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from cardmesh.text.spans import any_of, fold


class Unit(NamedTuple):
    dimension: str
    factor: float = 1
    per: str = ""
    """The denominator of a rate, as in `min/km`."""
    alternative: "Unit | None" = None
    """What else its spelling may mean: `pounds` are money or weight, and `¥` is yuan or yen."""


NONE = Unit("")
PERCENT = Unit("percent")
SECOND = Unit("time")

SCALES = {
    **{"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12},
    **{"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9},
    **{"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8},
}
"""The words that multiply a number (`3 million`) or a unit (`万元`)."""

# By dimension: each unit's size, and its spellings. The first spelling is its symbol.
_MEASURES: dict[str, list[tuple[float, str]]] = {
    "percent": [(1, "%|percent|per cent|pct"), (1, "pp|percentage point|百分点|个百分点")],
    "length": [
        (0.001, "mm|millimeter|millimetre|毫米"), (0.01, "cm|centimeter|centimetre|厘米|公分"),
        (1, "m|meter|metre|米"), (1000, "km|kms|kilometer|kilometre|公里|千米"),
        (0.0254, "in|inch|inches|英寸"), (0.3048, "ft|foot|feet|英尺"), (1609.344, "mi|mile|英里"),
    ],
    "area": [(10_000 / 15, "亩|mu"), (4046.856, "acre|英亩"), (10_000, "ha|hectare|公顷")],
    "mass": [
        (0.001, "mg|milligram|毫克"), (1, "g|gram|克"), (1000, "kg|kgs|kilogram|kilo|千克|公斤"),
        (1e6, "t|ton|tonne|吨"), (28.3495, "oz|ounce"), (453.592, "lb|lbs|pound|磅"), (500, "斤"),
    ],
    "volume": [(1, "ml|milliliter|millilitre|毫升"), (1000, "l|liter|litre|升")],
    "time": [
        (0.001, "ms|millisecond|毫秒"), (1, "s|sec|second|秒|秒钟"), (60, "min|minute|分钟"),
        (3600, "h|hr|hrs|hour|小时|个小时"), (86_400, "d|day|天"), (604_800, "week|周|星期|个星期"),
    ],
    "month": [(1, "month|个月"), (12, "year|yr|yrs|年"), (12, "岁|age|year old|years old")],
    "energy": [(1, "kcal|calorie|kilocalorie|千卡|大卡|卡路里")],
    "celsius": [(1, "°c|摄氏度|℃|celsius|degrees celsius")],
    "fahrenheit": [(1, "°f|华氏度|℉|fahrenheit|degrees fahrenheit")],
    "bytes": [(1e3, "kb"), (1e6, "mb"), (1e9, "gb"), (1e12, "tb")],
    "pulse": [(1, "bpm|beats per minute|次/分|次/分钟")],
    "pieces": [(1, "pcs|pc|piece|unit|件")],
}  # fmt: skip
_MONEY = {
    **{"dollar": "$|us$|usd|dollar|美元", "pound": "£|gbp|pound|英镑", "euro": "€|eur|euro|欧元"},
    **{"yen": "jpy|yen|日元|¥", "yuan": "¥|cn¥|cny|rmb|yuan|元|块|人民币"},
    **{symbol: symbol for symbol in ("chf", "hk$", "r$", "kr", "zł", "₹", "₩", "₽")},
}
_COUNTED = {"people": "people|person|人", "cup": "cup|杯", "bowl": "bowl|碗", "box": "箱"}
# In running text these may be other words (3块地, 从3升到5), so they do not prove a unit there.
_ALSO_WORDS = {"in", "t", "age", "块", "升"}
# At the end of a label these say when or who, not how much: `last week`, `sales person`.
_NOT_IN_LABELS = {"year", "month", "week", "hour", "minute", "second", "age", "person", "people"}
# After a number that stands alone, as in a table's cell, these are units too.
_ALONE = {"日": "d", **dict.fromkeys("个只台条根枝粒株次人", "pcs")}
_PER = r"\s?/\s?|\s+per\s+|每"

CURRENCIES = frozenset(_MONEY)
_ROWS = _MEASURES | {dimension: [(1.0, names)] for dimension, names in (_MONEY | _COUNTED).items()}
SPELLINGS = [
    (Unit(dimension, factor), [*names, *(f"{n}s" for n in names if re.search("[a-z]{3}$", n))])
    for dimension, rows in _ROWS.items()
    for factor, names in ((factor, names.split("|")) for factor, names in rows)
]
"""Each unit with all its spellings, its symbol first."""
CURRENCY_SIGN = any_of(
    name
    for names in _MONEY.values()
    for name in names.split("|")
    if len(name) <= 3 and not re.search("[\u4e00-\u9fff]", name)
)
"""A pattern for the symbols and codes that may stand before an amount."""


def _key(name: str) -> str:
    return re.sub(r"(?<=[a-z])[\s_-](?=[a-z])", "", fold(name).strip())


_UNITS: dict[str, Unit] = {}
_SYMBOLS: dict[str, str] = {}
for _unit, _names in SPELLINGS:
    for _name in set(map(_key, _names)):
        _SYMBOLS[_name] = _name if _name in _UNITS else _names[0]
        _UNITS[_name] = _unit._replace(alternative=_UNITS.get(_name))


@lru_cache(maxsize=4096)
def unit_of(text: str) -> Unit:
    """The unit that `text` spells. One that is not known is a dimension of its own."""
    if known := _UNITS.get(_key(text)):
        return known
    top, *below = re.split(_PER, fold(text).strip(), maxsplit=1)
    per = unit_of(below[0]) if below else None
    scale = re.match(r"[万亿]|(?:thousand|[mb]illion) |", top)
    multiple = scale[0] if scale else ""
    top = _key(top.removeprefix(multiple))
    # The quotes keep a word such as `length` from passing for the known dimension of that name.
    unit = _UNITS.get(top) or Unit(top and repr(re.sub("(?<=..)(?:ies|e?s|[ey])$", "", top)))
    size = SCALES.get(multiple.strip(), 1)
    other = unit.alternative and unit.alternative._replace(factor=unit.alternative.factor * size)
    return Unit(
        unit.dimension, unit.factor * size, f"{per.dimension} {per.factor}" if per else "", other
    )


@lru_cache(maxsize=4096)
def symbol_of(text: str) -> str | None:
    """The usual symbol for a unit that stands alone: cm for 厘米. None if it is no unit."""
    top, per, bottom = (part.strip() for part in fold(text).partition("/"))
    top_symbol, bottom_symbol = (
        _ALONE.get(part) or _SYMBOLS.get(_key(part)) for part in (top, bottom)
    )
    return top_symbol and f"{top_symbol}{per}{bottom_symbol or bottom}"


def ends_a_label(word: str) -> bool:
    """Whether the last word of a label gives its unit, as in `distance km`."""
    return bool(symbol_of(word)) and word.lower() not in _NOT_IN_LABELS


def is_measure(unit: Unit) -> bool:
    """Whether `unit` is a known measure or currency, rather than a thing that is counted."""
    return unit.dimension in _MEASURES or unit.dimension in CURRENCIES


def ratio(held: Unit, written: Unit) -> float | None:
    """What to multiply a value in `held` by to have it in `written`; None if nothing will do."""
    if held.per and written.per and held.per != written.per:
        return None
    if not held.dimension or not written.dimension:
        return 1
    for a, b in product((held, held.alternative), (written, written.alternative)):
        if a and b and a.dimension == b.dimension:
            return a.factor / b.factor
    return None


@lru_cache(maxsize=64)
def unit_pattern(own: frozenset[str] = frozenset()) -> re.Pattern[str]:
    """Matches the unit after a number in running text: a known measure, or one of `own`."""
    known = {name for unit, names in SPELLINGS if is_measure(unit) for name in names}
    plurals = {f"{name}s" for name in own if re.search("[A-Za-z]{3}$", name)}
    one = any_of((known - _ALSO_WORDS) | own | plurals)
    return re.compile(rf"[ -]?({one}(?:(?:{_PER}){one})?|/{one})", re.IGNORECASE)
