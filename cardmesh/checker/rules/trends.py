"""Trends in words: whether a dated series really rose or fell as a passage says."""

import re
from collections.abc import Iterator
from itertools import accumulate
from statistics import fmean

from cardmesh.checker.evidence.analysis import Analysis
from cardmesh.checker.evidence.quantities import Quantity, list_of
from cardmesh.checker.findings import Fault, Ruling
from cardmesh.checker.parse.directions import movements

_STEADY = re.compile(r"(?i)\b(?:steady|steadily|consistently|continuously)\b|稳步|持续|连续|一直")
# What makes it the trend of some other stretch, or no assertion at all.
_QUALIFIED = re.compile(
    r"(?i)\b(?:then|followed|after\w*|before|until|initially|first|subsequent\w*|again|began"
    r"|started|recent\w*|last|not|no|if|should|will|may|could|would)\b|n't"
    r"|[后前不未没若应可将]|最近|建议"
)


def check_trends(analysis: Analysis) -> Iterator[Ruling]:
    """Finds the rises and falls, given with no figure, that the series clearly did not make."""
    for start, end, way in movements(analysis.text):
        left, right = analysis.clause(start, end)
        clause = analysis.text[left:right]
        if _QUALIFIED.search(clause) or any(left <= f.start < right for f in analysis.figures):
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
