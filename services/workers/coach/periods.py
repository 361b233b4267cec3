"""The days that a request is about, as a model, a caller or the words themselves give them."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from cardmesh import Ask, Context, Fail, Mark, Period, localize
from cardmesh.readers import find_periods

from .wording import both

GOES_ON = re.compile(r"^\W*(and|what about|how about|same for|only)\b|^\W*[那只]|呢\W*$", re.I)
_ONE_BACK = re.compile(r"\b(day|week|month|year) before\b|再[上前]一?个?([天周月年])", re.I)
_UNITS = {"天": "day", "周": "week", "月": "month", "年": "year"}
WHICH_PERIOD = both("Which period do you mean?", "请问是哪个时间段？")


class GivenPeriod(Period):
    # Without its format, so that no reader fills it and it can only be the caller's.
    model_config = ConfigDict(json_schema_extra={})


class Days(BaseModel):
    # A model sees only the two plain dates, because small ones get a nested period wrong.
    first_day: Annotated[date | None, Mark(fresh=True)] = Field(
        None, description="The first day to look at, as YYYY-MM-DD."
    )
    last_day: Annotated[date | None, Mark(fresh=True)] = Field(
        None, description="The last day to look at, itself included, as YYYY-MM-DD."
    )
    # `period` is a caller's. The readers fill the others, and so count those words as understood.
    period: Annotated[GivenPeriod | None, Mark(hidden=True, fresh=True)] = None
    periods: Annotated[list[Period], Mark(hidden=True, fresh=True)] = []
    back: Annotated[
        Literal["day before", "week before", "month before", "year before"] | None,
        Mark(hidden=True, fresh=True),
    ] = None

    @property
    def names_days(self) -> bool:
        return bool(self.first_day or self.last_day or self.period or self.periods or self.back)


def asked_periods(
    days: Days, earliest: date, ctx: Context, kept_from: Sequence[str] | None = None
) -> list[Period]:
    """Empty if none was asked for. The last period that the goals in `kept_from` name still holds.

    Without those, only a request that opens as a follow-up keeps the conversation's period.
    """
    if days.period:
        return [Period(start=days.period.start, end=days.period.end)]
    if days.first_day or days.last_day:
        return [between(days.first_day, days.last_day, earliest, ctx.today)]
    if not ctx.read_by_code:
        return []
    steps_back = _ONE_BACK.search(ctx.goal)
    if days.periods and (ctx.answers or not steps_back):
        return _begun(days.periods, ctx.today) or days.periods
    periods: list[Period] = []
    for goal in [*(ctx.earlier_goals if kept_from is None else kept_from), ctx.goal]:
        found = find_periods(_ONE_BACK.sub("…", goal), today=ctx.today)
        named = _begun([span.value for span in found if span.value], ctx.today)
        if step := _ONE_BACK.search(goal):
            unit = _UNITS.get(step[2]) or step[1].lower()
            periods = [] if named else [_before(period, unit) for period in periods[:1]]
        elif named or (kept_from is None and not GOES_ON.search(goal)):
            periods = named
    if steps_back and not periods:
        raise Ask(localize(WHICH_PERIOD, ctx.language), field="periods")
    return periods


def between(first: date | None, last: date | None, earliest: date, today: date) -> Period:
    """An open end reaches to the first record, or to today."""
    start = first or min(earliest, last or today)
    end = last or max(today, start)
    if end < start:
        raise Fail(f"the period ends ({end}) before it starts ({start})", reason="INVALID_INPUT")
    return Period(start=start, end=end)


def so_far(period: Period, today: date) -> Period:
    return Period(start=period.start, end=today) if period.start <= today < period.end else period


def _begun(periods: Sequence[Period], today: date) -> list[Period]:
    """In "look at last month and plan next week", only the first has records."""
    return [period for period in periods if period.start <= today]


def _before(period: Period, unit: str) -> Period:
    """The whole day, week or month before the one in which the period starts."""
    day = period.start
    if unit == "year":
        # After a question on March, "the year before" is that year's March.
        after = period.end + timedelta(days=1)
        return Period(start=_a_year_back(day), end=_a_year_back(after) - timedelta(days=1))
    end = first_day_of(unit, day) - timedelta(days=1)
    return Period(start=first_day_of(unit, end), end=end)


def _a_year_back(day: date) -> date:
    return day.replace(year=day.year - 1, day=1) + timedelta(days=day.day - 1)


def first_day_of(unit: str, day: date) -> date:
    return {
        "day": day,
        "week": day - timedelta(days=day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }[unit]
