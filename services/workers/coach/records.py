"""A user's activities, each kept once, in the worker's state."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from math import isclose
from typing import NamedTuple, get_args
from zoneinfo import ZoneInfo

from cardmesh import Context, Fail

from .activities.activity import MILE, Activity, ParsedFile
from .activities.sports import RUNS, Sport

# One value, so that an import is all or nothing. A row takes 25 to 45 of its bytes.
_KEY = "activities"
_MOST_BYTES = 1_000_000
# Release 0.1.0 kept only runs, as a row's first four numbers. They are the records to begin with.
_RUNS_KEY = "runs"
_EPOCH = datetime(1970, 1, 1)
_SPORTS: tuple[Sport, ...] = get_args(Sport)

_DAY = 24 * 3600
_WIDEST_ZONE = 14 * 3600
_ZONE_STEP = 15 * 60
_START_SLACK = 60
_DISTANCE_SLACK = 0.1


class _Row(NamedTuple):
    start: int
    """Seconds since 1970, on the clock that the file used."""
    in_utc: int
    metres: int
    seconds: int
    sport: int = 0
    heart_rate: int = 0
    climb: int = 0
    calories: int = 0


async def stored_activities(ctx: Context) -> list[Activity]:
    """Oldest first, on the user's clock if the request gave a time zone, else on the worker's."""
    zone = ZoneInfo(ctx.timezone) if ctx.timezone else None
    rows = await ctx.state.get(_KEY) or await ctx.state.get(_RUNS_KEY, [])
    return sorted((_activity(_Row(*row), zone) for row in rows), key=lambda each: each.start)


async def store(files: Sequence[ParsedFile], ctx: Context) -> list[list[Sport]]:
    """Adds the activities that are not on record yet. Gives their sports, for each file."""
    added: list[list[Sport]] = []

    def merged(stored: list[list[int]]) -> list[list[int]]:
        added.clear()
        rows = [_Row(*row) for row in stored]
        days: dict[int, list[int]] = defaultdict(list)
        for place, row in enumerate(rows):
            days[row.start // _DAY].append(place)
        for file in files:
            before = len(rows)
            _merge(file, rows, days)
            added.append([_SPORTS[row.sport] for row in rows[before:]])
        kept = [list(row if any(row[4:]) else row[:4]) for row in sorted(rows)]
        if len(json.dumps(kept, separators=(",", ":"))) > _MOST_BYTES:
            raise Fail(f"{len(rows):,} activities are more than records can hold; send fewer years")
        return kept

    await ctx.state.update(_KEY, merged, await ctx.state.get(_RUNS_KEY, []))
    return added


def _merge(file: ParsedFile, rows: list[_Row], days: dict[int, list[int]]) -> None:
    """One file lists a run once, so each record can stand for only one of that file's rows."""
    taken: set[int] = set()
    for row in dict.fromkeys(map(_row, file.activities)):
        day = row.start // _DAY
        near = [place for other in (day - 1, day, day + 1) for place in days[other]]
        twins = [place for place in near if place not in taken and _is_same(row, rows[place])]
        if twins:
            place = min(twins, key=lambda place: _difference(row, rows[place]))
            # A file comes again with every turn of a conversation, but its stated unit does not.
            if _in_other_unit(row, rows[place]) and not file.unit_is_guessed:
                rows[place] = row
            else:
                rows[place] = _completed(rows[place], row)
        else:
            place = len(rows)
            rows.append(row)
            days[day].append(place)
        taken.add(place)


def _completed(kept: _Row, again: _Row) -> _Row:
    """The record, with what only the new row says."""
    is_vague = _SPORTS[kept.sport] in ("run", "other") and _SPORTS[again.sport] != "other"
    details = (old or new for old, new in zip(kept[5:], again[5:], strict=True))
    return _Row(*kept[:4], again.sport if is_vague else kept.sport, *details)


def _is_same(one: _Row, other: _Row) -> bool:
    sports = {"run" if (sport := _SPORTS[r.sport]) in RUNS else sport for r in (one, other)}
    if len(sports - {"other"}) > 1:
        return False
    gap = abs(one.start - other.start)
    if one.in_utc != other.in_utc and gap <= _WIDEST_ZONE + _START_SLACK:
        # The runner's zone is unknown, but every zone is whole quarter hours from UTC.
        gap = min(gap % _ZONE_STEP, -gap % _ZONE_STEP)
    as_long = isclose(one.metres, other.metres, rel_tol=_DISTANCE_SLACK, abs_tol=10)
    return (gap <= _START_SLACK and as_long) or _in_other_unit(one, other)


def _in_other_unit(one: _Row, other: _Row) -> bool:
    """Whether an export was sent again, to correct kilometres to miles or the reverse."""
    shorter, longer = sorted((one.metres, other.metres))
    same_times = (one.start, one.seconds) == (other.start, other.seconds)
    return same_times and isclose(longer, shorter * MILE / 1000, rel_tol=0.01)


def _difference(one: _Row, other: _Row) -> tuple[int, int]:
    return abs(one.start - other.start), abs(one.metres - other.metres)


def _row(activity: Activity) -> _Row:
    start = (activity.start.replace(tzinfo=None) - _EPOCH).total_seconds()
    clock = (start, bool(activity.start.tzinfo), activity.metres, activity.seconds)
    details = (activity.heart_rate, activity.climb, activity.calories)
    return _Row(*map(round, (*clock, _SPORTS.index(activity.sport), *details)))


def _activity(row: _Row, zone: ZoneInfo | None) -> Activity:
    start = _EPOCH + timedelta(seconds=row.start)
    if row.in_utc:
        start = start.replace(tzinfo=UTC).astimezone(zone).replace(tzinfo=None)
    return Activity(start, row.metres, row.seconds, _SPORTS[row.sport], *row[5:])
