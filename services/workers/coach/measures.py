"""What can be measured of some activities, and how each measure is written."""

from collections.abc import Sequence
from datetime import date, timedelta
from statistics import fmean
from typing import Any

from .activities.activity import MILE, Activity
from .query import Measure
from .vdot import pace_text

SUMS: tuple[Measure, ...] = ("distance", "count", "time", "climb", "calories", "active_days")
"""The measures that add up, and so are 0 of no activities."""

_UNITS = {
    "count": "",
    "days": "",
    "time": "",
    "pace_per_km": "min/km",
    "pace_per_mile": "min/mile",
    "kmh": "km/h",
    "heart_rate": "bpm",
    "climb": "m",
    "calories": "kcal",
}


def measured(measure: Measure, activities: Sequence[Activity]) -> float | None:
    """In metres and seconds. None if the activities do not record it."""
    match measure:
        case "count":
            return len(activities)
        case "distance":
            return sum(each.metres for each in activities)
        case "time":
            return sum(each.seconds for each in activities)
        case "active_days":
            return len({each.day for each in activities})
        case "streak":
            return _longest_streak(activities)
        case "pace" | "speed":
            metres = sum(each.metres for each in activities)
            seconds = sum(each.seconds for each in activities if each.metres)
            return (seconds / metres if measure == "pace" else metres / seconds) if metres else None
    values = [value for each in activities if (value := getattr(each, measure))]
    if measure == "heart_rate":
        return fmean(values) if values else None
    return sum(values) if values or not activities else None


def amounts(measure: Measure, value: float | None, in_miles: bool) -> dict[str, Any]:
    """The value under its fields of `Amounts`. The first says it best."""
    if value is None:
        return {}
    unit = MILE if in_miles else 1000
    match measure:
        case "distance":
            return {"miles" if in_miles else "km": round(value / unit, 2)}
        case "time":
            minutes, seconds = divmod(round(value), 60)
            clock = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
            return {"time": clock, "minutes": round(value / 60, 1)}
        case "pace":
            return {"pace_per_mile" if in_miles else "pace_per_km": pace_text(value * unit)}
        case "speed":
            return {"mph" if in_miles else "kmh": round(value * 3600 / unit, 2)}
        case "active_days" | "streak":
            return {"days": round(value, 1)}
    return {measure: round(value, 1)}


def written(measure: Measure, value: float | None, in_miles: bool) -> str:
    """The value with its unit, as in "18.33 km"."""
    if value is None:
        return "–"
    name, amount = next(iter(amounts(measure, value, in_miles).items()))
    digits = amount if isinstance(amount, str) else f"{amount:.12g}"
    return f"{digits} {_UNITS.get(name, name)}".strip()


def _longest_streak(activities: Sequence[Activity]) -> int:
    lengths: dict[date, int] = {}
    for day in sorted({each.day for each in activities}):
        lengths[day] = lengths.get(day - timedelta(days=1), 0) + 1
    return max(lengths.values(), default=0)
