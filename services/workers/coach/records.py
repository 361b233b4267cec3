"""A user's runs, each kept once, in the worker's state."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from math import isclose
from typing import NamedTuple

from cardmesh import Context, Fail

from .activities.activity import MILE, ParsedFile, Run

# One value, so that an import is all or nothing. A row takes under 30 of its 2**20 bytes.
_KEY = "runs"
_MOST_RUNS = 30_000
_EPOCH = datetime(1970, 1, 1)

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


async def stored_runs(ctx: Context) -> list[Run]:
    return [_run(_Row(*row)) for row in await ctx.state.get(_KEY, [])]


async def store(files: Sequence[ParsedFile], ctx: Context) -> list[int]:
    """Adds the runs that are not on record yet, and says how many those were in each file."""
    added: list[int] = []

    def merged(stored: list[list[int]]) -> list[list[int]]:
        added.clear()
        rows = [_Row(*row) for row in stored]
        days: dict[int, list[int]] = defaultdict(list)
        for place, row in enumerate(rows):
            days[row.start // _DAY].append(place)
        for file in files:
            before = len(rows)
            _merge(file, rows, days)
            added.append(len(rows) - before)
        if len(rows) > _MOST_RUNS:
            raise Fail(f"a user's records hold at most {_MOST_RUNS:,} runs; send fewer years")
        return [list(row) for row in sorted(rows)]

    await ctx.state.update(_KEY, merged, [])
    return added


def _merge(file: ParsedFile, rows: list[_Row], days: dict[int, list[int]]) -> None:
    """One file lists a run once, so each record can stand for only one of that file's rows."""
    taken: set[int] = set()
    for row in dict.fromkeys(map(_row, file.runs)):
        day = row.start // _DAY
        near = [place for other in (day - 1, day, day + 1) for place in days[other]]
        twins = [place for place in near if place not in taken and _same_run(row, rows[place])]
        if twins:
            place = min(twins, key=lambda place: _difference(row, rows[place]))
            # A file comes again with every turn of a conversation, but its stated unit does not.
            if _in_other_unit(row, rows[place]) and not file.unit_is_guessed:
                rows[place] = row
        else:
            place = len(rows)
            rows.append(row)
            days[day].append(place)
        taken.add(place)


def _same_run(one: _Row, other: _Row) -> bool:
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


def _row(run: Run) -> _Row:
    start = (run.start.replace(tzinfo=None) - _EPOCH).total_seconds()
    return _Row(round(start), int(bool(run.start.tzinfo)), round(run.metres), round(run.seconds))


def _run(row: _Row) -> Run:
    start = _EPOCH + timedelta(seconds=row.start)
    return Run(start.replace(tzinfo=UTC if row.in_utc else None), row.metres, row.seconds)
