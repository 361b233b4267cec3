"""Days, weeks, months, quarters and years: the slots into which dates are grouped."""

from collections.abc import Collection, Sequence
from datetime import date, timedelta
from typing import Literal, get_args

from cardmesh import Period

Grain = Literal["day", "week", "month", "quarter", "year"]
GRAINS: tuple[Grain, ...] = get_args(Grain)
"""From the finest to the coarsest."""

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_ENOUGH_DAYS = 3


def start_of(day: date, grain: Grain, later: int = 0) -> date:
    """The first day of the slot that holds `day`, or of one so many slots later."""
    if grain == "day":
        return day + timedelta(later)
    if grain == "week":
        return day + timedelta(7 * later - day.weekday())
    size = _MONTHS[grain]
    year, month = divmod(((12 * day.year + day.month - 1) // size + later) * size, 12)
    return date(year, month + 1, 1)


def slot_of(day: date, grain: Grain, later: int = 0) -> Period:
    end = start_of(day, grain, later + 1) - timedelta(1)
    return Period(start=start_of(day, grain, later), end=end)


def name_of(day: date, grain: Grain) -> str:
    """2026-03, 2026-Q1 or 2026. A week goes by its Monday."""
    names = {"month": f"{day:%Y-%m}", "quarter": f"{day.year}-Q{(day.month + 2) // 3}"}
    return str(day.year) if grain == "year" else names.get(grain, str(start_of(day, grain)))


def whole_slot(period: Period) -> Grain | None:
    """The grain of which `period` is exactly one slot."""
    return next((grain for grain in GRAINS if slot_of(period.start, grain) == period), None)


def is_partial(slot: Period, covered: Collection[Period], trading_days: Collection[int]) -> bool:
    """Whether the slot has a day, of those on which the business sells, that is not covered."""
    days = map(date.fromordinal, range(slot.start.toordinal(), slot.end.toordinal() + 1))
    open_days = (day for day in days if day.weekday() in trading_days)
    return not all(any(p.start <= day <= p.end for p in covered) for day in open_days)


def coarsest(*grains: Grain) -> Grain:
    return max(grains, key=GRAINS.index)


def grain_of(days: Sequence[date]) -> Grain:
    """What one row stands for, given the distinct days that have rows."""
    same_day = len({day.day for day in days}) == 1 or all((d + timedelta(1)).day == 1 for d in days)
    if len(days) < _ENOUGH_DAYS or not same_day:
        return "day"
    if len({day.month for day in days}) == 1:
        return "year"
    return "quarter" if len({day.month % 3 for day in days}) == 1 else "month"
