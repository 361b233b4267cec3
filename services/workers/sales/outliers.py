"""Finding abnormal values with a Hampel filter: the median and the median absolute deviation."""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

MIN_SLOTS = 5
WINDOW = 13
MIN_SCORE = 3.5
MIN_SPREAD = 0.1
"""As a share of the usual level. Without it, any blip in a flat series would be abnormal."""
MIN_SHARE = 0.01
"""Of a usual week's total: a smaller swing is not worth a manager's time."""

_MAD_TO_SIGMA = 1.4826


class Observation(NamedTuple):
    """One value, against its neighbours."""

    position: int
    actual: float
    usual: float
    spread: float
    """The neighbours' robust standard deviation, as a share of `usual`."""


class Outlier(NamedTuple):
    name: str
    observation: Observation
    score: float
    share: float
    """The size of the swing, as a share of a usual week's total."""


def find_outliers(
    series: Mapping[str, Sequence[float | None]], total: Sequence[float | None]
) -> tuple[list[Outlier], list[str]]:
    """The outliers, and the names of the series that could not be judged. None is no value."""
    observations = {name: _observations(values) for name, values in series.items()}
    unjudged = [name for name, found in observations.items() if not found]
    if len(unjudged) == len(series):
        return [], unjudged
    # A few weeks can lie close together by chance, so no series counts as calmer than most.
    floor = max(MIN_SPREAD, median(r.spread for found in observations.values() for r in found))
    usual_total = abs(median(value for value in total if value is not None))
    outliers = []
    for name, found in observations.items():
        for observation in found:
            swing = observation.actual - observation.usual
            score = swing / (observation.usual * max(observation.spread, floor))
            share = abs(swing) / max(usual_total, observation.usual)
            if abs(score) >= MIN_SCORE and share >= MIN_SHARE:
                outliers.append(Outlier(name, observation, score, share))
    return outliers, unjudged


def _observations(values: Sequence[float | None]) -> list[Observation]:
    known = [(position, value) for position, value in enumerate(values) if value is not None]
    if len(known) < MIN_SLOTS:
        return []
    observations = []
    for index, (position, actual) in enumerate(known):
        first = max(0, min(index - WINDOW // 2, len(known) - WINDOW))
        window = [value for _, value in known[first : first + WINDOW]]
        if (usual := median(window)) > 0:
            spread = _MAD_TO_SIGMA * median(abs(value - usual) for value in window) / usual
            observations.append(Observation(position, actual, usual, spread))
    return observations
