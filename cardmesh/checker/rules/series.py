"""What a passage says of a whole series: its highest or lowest value, and its trend."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate
from statistics import fmean

from cardmesh.checker.evidence.analysis import LONG_SERIES, Analysis
from cardmesh.checker.evidence.quantities import NumericField, Quantity, describe, list_of
from cardmesh.checker.findings import Fault, Ruling, Support
from cardmesh.checker.parse.directions import movements
from cardmesh.checker.parse.words import phrase, terms
from cardmesh.checker.rules.claims import Claim

_SUPERLATIVE = re.compile(
    r"(?i)(?P<high>\b(?:highest|largest|biggest|maximum|peak(?:ed|ing)?|high(?= of\b))\b"
    r"|最[高大多]|峰值)"
    r"|\b(?:lowest|smallest|minimum|low(?= of\b))\b|最[低小少]"
)
# What makes it one extreme among several, or that of something worked out from the values.
_QUALIFIED = re.compile(
    r"(?i)\b(?:second|third|next|another|again|local|among|one of|not|since|from (?:a|the|its)"
    r"|(?:largest|highest|smallest) (?:\w+ )?(?:increase|rise|drop|fall|change|gap|jump))\b"
    r"|第[二三]|之一|其次|不是|以来|[增降涨跌]幅"
)
_APPOSITION = re.compile(r"[,，] ?(?:(?:at|with) (?:\w+ of )?(?:about )?|[达为有仅约到]+)")
_ONE_OF_SEVERAL = re.compile(r"\ba (?:\w+ )?$")  # "A peak" need only top its neighbours.
_STEADY = re.compile(r"(?i)\b(?:steady|steadily|consistently|continuously)\b|稳步|持续|连续|一直")
# What makes it the trend of some other stretch, or no assertion at all.
_OTHER_STRETCH = re.compile(
    r"(?i)\b(?:then|followed|after\w*|before|until|initially|first|subsequent\w*|again|began"
    r"|started|recent\w*|last|not|no|if|should|will|may|could|would)\b|n't"
    r"|[后前不未没若应可将]|最近|建议"
)


def check_extremes(analysis: Analysis, stated: Mapping[Claim, Quantity]) -> Iterator[Ruling]:
    """Rules on each superlative whose field and subject are both clear."""
    for word in _SUPERLATIVE.finditer(analysis.text):
        start, end = analysis.clause(*word.span())
        clause = analysis.text[start:end]
        if _QUALIFIED.search(clause) or any(
            m.start <= word.start() < m.end for m in analysis.mentions
        ):
            continue
        own = [held for claim, held in stated.items() if word.end() <= claim.figure.start < end]
        if not own and (link := _APPOSITION.match(analysis.text, end)):
            own = [held for claim, held in stated.items() if claim.figure.start == link.end()]
        field = own[0].field if own else analysis.column_meant(clause)
        if not field or len(field.quantities) < 3 or field.terms & terms(word[0]):
            continue
        if field.quantities[0].quote or field.quantities[0].derivation:
            continue
        meant = own[:1] or _rows_named(analysis, field, start, end)
        if not meant:
            continue
        sign = 1 if word["high"] else -1
        said = max(meant, key=lambda quantity: sign * quantity.value)
        rivals = _rivals(analysis, said, field)
        if _ONE_OF_SEVERAL.search(analysis.text, start, word.start()) and said in rivals:
            at, reach = rivals.index(said), max(1, len(rivals) // 4)
            rivals = rivals[max(0, at - reach) : at + reach + 1]
        best = max([said, *rivals], key=lambda quantity: sign * quantity.value)
        # In a long series, a peak need only come near the top.
        is_long = len(field.quantities) > LONG_SERIES
        values = [quantity.value for quantity in field.quantities]
        spread = max(values) - min(values)
        if abs(best.value - said.value) <= (spread / 10 if is_long else 0):
            yield *word.span(), Support(said.facts, "maximum" if sign > 0 else "minimum")
        else:
            extreme = "highest" if sign > 0 else "lowest"
            yield *word.span(), Fault("subject", f"The {extreme} is {describe(best.fact)}.")


def _rows_named(analysis: Analysis, field: NumericField, start: int, end: int) -> list[Quantity]:
    dates = [when for d in analysis.dates if start <= d.start < end for when in d.candidates]
    if dates:
        return analysis.during(field.quantities, dates)
    names = {m.key for m in analysis.subjects if start <= m.start < end}
    return [q for q in field.quantities if names.intersection(map(phrase, q.fact.about[-1:]))]


def _rivals(analysis: Analysis, said: Quantity, field: NumericField) -> list[Quantity]:
    """The values that `said` must beat: those of its own list, in the period spoken of."""
    rows = [q for q in field.quantities if list_of(q.fact) == list_of(said.fact)]
    periods = [analysis.period(*ends) for ends in analysis.ranges]
    periods = [period for period in periods if analysis.during([said], [period])]
    return analysis.during(rows, periods) if periods else rows


def check_trends(analysis: Analysis) -> Iterator[Ruling]:
    """Finds the rises and falls, given with no figure, that the series clearly did not make."""
    for start, end, way in movements(analysis.text):
        left, right = analysis.clause(start, end)
        clause = analysis.text[left:right]
        if _OTHER_STRETCH.search(clause) or any(left <= f.start < right for f in analysis.figures):
            continue
        is_particle = analysis.text[start:end] in ("up", "down") or end - start == 1
        if is_particle or any(m.start <= start < m.end for m in analysis.mentions):
            continue
        rows = _series(analysis, clause)
        values = [way * row.value for row in rows]
        ranges = [ends for ends in analysis.ranges if left <= ends[0].start < right]
        if len(rows) < 3:
            continue
        if len(ranges) == 1:
            first, last = (analysis.during(rows, date.candidates) for date in ranges[0])
            is_wrong = first and last and way * (_level(last) - _level(first)) < 0
        elif _STEADY.search(clause) and not analysis.dates:
            # The periods at either end may be incomplete.
            is_wrong = _turns_back(values) and _turns_back(values[1:-1])
        else:
            is_wrong = len(set(values)) == 1
        if is_wrong:
            verb = "rise" if way > 0 else "fall"
            yield start, end, Fault("direction", f'"{rows[0].field.label}" does not {verb} so.')


def _series(analysis: Analysis, clause: str) -> list[Quantity]:
    """The one dated list that the clause can mean, oldest first."""
    field = analysis.column_meant(clause)
    dates_of = analysis.evidence.dates_of
    rows = [row for row in field.quantities if dates_of(row.fact)] if field else []
    dates = {min(dates_of(row.fact)) for row in rows}
    if len({list_of(row.fact) for row in rows}) > 1 or len(dates) < len(rows):
        return []
    return sorted(rows, key=lambda row: min(dates_of(row.fact)))


def _level(rows: list[Quantity]) -> float:
    return fmean(row.value for row in rows)


def _turns_back(values: list[float]) -> bool:
    """Whether values that should rise give up half of their range at some point."""
    setback = max(top - value for top, value in zip(accumulate(values, max), values, strict=True))
    return 2 * setback >= max(values) - min(values)
