"""Which day, time or period in a text belongs to which field."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from cardmesh.readers.fields import Field
from cardmesh.readers.phrases import split_negated
from cardmesh.schema.marks import Period
from cardmesh.text.dates import find_dates, find_relative
from cardmesh.text.periods import find_ranges
from cardmesh.text.spans import Found, blank
from cardmesh.text.times import find_times

KINDS = ("date", "date-time", "time", "date-range")

_ENDS = {"start": "start", "from": "start", "since": "start", "end": "end", "to": "end"}
_ZONE = re.compile(r"(?:\.[0-9]+)?(z(?![a-z])|[+-][01][0-9]:[0-5][0-9])")


def find_periods(text: str, *, today: date) -> list[Found[Period | None]]:
    """Every period in `text`, single days too. The value is None if it is unclear or impossible.

    The docstring of `cardmesh.text.periods` says which days "last week" and its like stand for.
    """
    return [
        Found(
            days.value and Period(start=days.value.first, end=days.value.last), days.start, days.end
        )
        for days in find_ranges(text, today=today)
    ]


def find_moments(kind: str, text: str, today: date) -> list[Found[Any]]:
    """Each value of one kind in a folded text, as JSON; None where it is unclear."""
    if kind == "date-range":
        return [
            Found(span.value and span.value.model_dump(mode="json"), span.start, span.end)
            for span in find_periods(text, today=today)
        ]
    days = find_dates(text, today=today)
    found: Sequence[Found[Any]] = days
    if kind != "date":
        found = times = find_times(blank(text, days))
        if kind == "date-time":
            found = _pair(text, days, times)
    return [Found(s.value and s.value.isoformat(), s.start, s.end) for s in found]


def read_moments(fields: Sequence[Field], text: str, today: date) -> dict[str, Any]:
    """The date, time and period fields that a folded text settles."""
    values: dict[str, Any] = {}
    relative = {span.start for span in find_relative(text, today=today)}
    used: list[Found[Any]] = []
    for kind in KINDS:
        group = [field for field in fields if field.kind == kind]
        if not group:
            continue
        # A day that a field has taken is not also the period asked about.
        source = blank(text, used) if kind == "date-range" else text
        found, _ = split_negated(text, find_moments(kind, source, today))
        if kind == "date" and (ends := _read_ends(group, text, today)):
            values |= ends
            group = [field for field in group if field.name not in ends]
        cued = {field: field.introduced(text, found, *field.name_words[:-1]) for field in group}
        taken = {span.start for spans in cued.values() for span in spans}
        waiting = [field for field in group if not cued[field]]
        if asked := [field for field in waiting if field.asked] or (len(group) == 1 and waiting):
            spare = [span for span in found if span.start not in taken]
            cued[asked[0]] = _likeliest(asked[0], spare, relative, today)
        for field, spans in cued.items():
            values[field.name] = field.settle([span.value for span in spans])
            used += spans
    return values


def _likeliest(
    field: Field, found: list[Found[Any]], relative: set[int], today: date
) -> list[Found[Any]]:
    """Those of the values that can be meant for a field that no word ties them to."""
    if field.many or field.kind == "time":
        return found
    # "Today" is often said in passing, so it yields to anything more exact, and does not go to a
    # field that is about one day in particular, such as `expiry_date`.
    exact = [span for span in found if span.start not in relative]
    if field.kind != "date-range":
        general = len(field.name_words) == 1 and field.name in ("date", "day", "when", "at", "on")
        return exact or (found if field.asked or (general and not field.mark.words) else [])
    found = exact or found
    # "Look at last month and plan next week": there are records only of what has begun.
    begun = [s for s in found if s.value is None or s.value["start"] <= today.isoformat()]
    return begun or found


def _read_ends(fields: Sequence[Field], text: str, today: date) -> dict[str, str]:
    """Fills a pair such as `start_date` and `end_date` from one period."""
    ends = {_ENDS[word]: f.name for f in fields for word in f.name_words if word in _ENDS}
    if len(ends) != 2 or any(field.many for field in fields):
        return {}
    periods = [span.value for span in find_periods(text, today=today)]
    period = periods[0] if len(periods) == 1 else None
    if not isinstance(period, Period) or period.start == period.end:
        return {}
    return {name: getattr(period, end).isoformat() for end, name in ends.items()}


def _pair(
    text: str, days: Sequence[Found[Any]], times: Sequence[Found[Any]]
) -> list[Found[datetime | None]]:
    """Each day with its time, if there are as many of one as of the other."""
    if len(days) != len(times):
        return []
    pairs = []
    for day, clock in zip(days, times, strict=True):
        moment = datetime.combine(day.value, clock.value) if day.value and clock.value else None
        if moment and "t" in text[day.end : clock.start] and (zone := _ZONE.match(text, clock.end)):
            moment = datetime.fromisoformat(moment.isoformat() + zone[1].upper())
        pairs.append(Found(moment, min(day.start, clock.start), max(day.end, clock.end)))
    return pairs
