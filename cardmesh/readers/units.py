"""Units, and the amounts that go on past theirs: "2公斤半", "2 kg 500 g".

Units are recognised, never converted.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cardmesh.readers.numbers import Number, find_numbers
from cardmesh.readers.spans import Found, any_of

# Each row spells one unit.
_MASSES = (
    "g|gram|grams|克", "kg|kilo|kilos|kilogram|kilograms|千克|公斤", "mg|毫克", "斤",
    "lb|lbs|pound|pounds|磅", "oz|ounce|ounces", "t|ton|tons|tonne|tonnes|吨",
)  # fmt: skip
_LENGTHS = (
    "mm|毫米", "cm|centimeter|centimeters|centimetre|centimetres|厘米|公分",
    "m|meter|meters|metre|metres|米", "km|kilometer|kilometers|kilometre|kilometres|公里|千米",
    "mi|mile|miles|英里", "ft|foot|feet|英尺", "inch|inches|英寸",
)  # fmt: skip
_VOLUMES = ("ml|毫升", "cup|cups|杯", "l|liter|liters|litre|litres|升", "bowl|bowls|碗")
_TIMES = (
    "sec|second|seconds|秒", "min|mins|minute|minutes|分钟", "h|hr|hrs|hour|hours|小时",
    "day|days|天", "week|weeks|周|星期", "month|months|个月", "year|years|年",
    "age|years old|year old|岁",
)  # fmt: skip
_MONEY = ("usd|dollar|dollars|美元", "cny|rmb|yuan|元|块", "eur|euro|euros|欧元")
_OTHERS = ("kcal|calorie|calories|千卡|大卡|卡路里", "%|percent|pct", "people|person|persons|人")
_MEASURES = (_MASSES, _LENGTHS, _VOLUMES, _TIMES, _MONEY)

UNITS = [row.split("|") for rows in (*_MEASURES, _OTHERS) for row in rows]
BEFORE_UNIT = r"[\s-]?(?:个(?!月))?"
ANY_UNIT = BEFORE_UNIT + any_of(spelling for row in UNITS for spelling in row)

_BY_MEASURE = [BEFORE_UNIT + any_of("|".join(rows).split("|")) for rows in _MEASURES]
# The 半 of 半价 and 半小时 starts a word of its own.
_AND_A_HALF = rf"(?:{'|'.join(_BY_MEASURE)})(?:\sand\sa\shalf|半(?![价程马]|{ANY_UNIT}))"
_JOIN = re.compile(r"\s?(?:and\s|[零又])?")
_WORD_END = re.compile(r"\s?(?:\W|的|$)")


def find_amounts(text: str) -> list[Found[Number]]:
    """The numbers in a folded text, each with any half that follows its unit."""
    found = []
    for span in find_numbers(text):
        if text.startswith("个半", span.end):
            span = Found(span.value + 0.5, span.start, span.end + 2)
        elif ("半" in text or "half" in text) and re.compile(_AND_A_HALF).match(text, span.end):
            span = Found(span.value + 0.5, span.start, span.end)
        found.append(span)
    return found


def compounds(
    text: str, numbers: Sequence[Found[Number]]
) -> Iterator[tuple[Found[Number], Found[Number]]]:
    """The pairs of numbers that make one amount: "1 hour 30 minutes", "1米75"."""
    for first, second in pairwise(numbers):
        for measure in map(re.compile, _BY_MEASURE):
            unit = measure.match(text, first.end)
            if not unit or not _JOIN.fullmatch(text, unit.end(), max(second.start, unit.end())):
                continue
            is_bare = unit.end() == second.start or unit[0].endswith(("ft", "foot", "feet"))
            if measure.match(text, second.end) or (is_bare and _WORD_END.match(text, second.end)):
                yield first, second
