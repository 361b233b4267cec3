"""Amounts in a request, which may go on past their unit: "2公斤半", "2 kg 500 g".

Readers recognise units, but never convert them.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from cardmesh.text.numbers import Number, find_numbers
from cardmesh.text.spans import Found, any_of
from cardmesh.text.units import CURRENCIES, SPELLINGS


def _spellings(dimensions: Collection[str]) -> list[list[str]]:
    # The symbol goes last, so that a row's first Chinese spelling is its first that is not ASCII.
    rows = ([*names[1:], names[0]] for unit, names in SPELLINGS if unit.dimension in dimensions)
    return [[name for name in row if name != "in"] for row in rows]


def _after_a_number(rows: list[list[str]]) -> str:
    return BEFORE_UNIT + any_of(name for row in rows for name in row)


# "3 pieces" is a plain count, and may fill a field that has no unit.
UNITS = _spellings({unit.dimension for unit, _ in SPELLINGS} - {"pieces", "box"})
BEFORE_UNIT = r"[\s-]?(?:个(?!月))?"
ANY_UNIT = _after_a_number(UNITS)

_MEASURES = (["mass"], ["length"], ["volume", "cup", "bowl"], ["time", "month"], CURRENCIES)
_BY_MEASURE = [_after_a_number(_spellings(dimensions)) for dimensions in _MEASURES]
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
