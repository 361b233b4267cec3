"""The figures for a period of running."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from cardmesh import Period

from .activities.activity import Activity
from .results import Load, Review, Source, Trend, Week
from .vdot import pace_text, vdot
from .wording import Words, both

MOST_WEEKS = 54
_SHORTEST_TEST = 1500  # Metres. The formula is for races of this length and more.
_VDOTS = (15, 86)  # Below is a walk, and above is a fault of the GPS.
_STEADY = 0.5


def review(runs: Sequence[Activity], period: Period, today: date, source: Source) -> Review:
    chosen = within(runs, period)
    change = _vdot_change(chosen) if chosen else None
    pace = _pace(chosen)
    return Review(
        source=source,
        start=period.start,
        end=period.end,
        runs=len(chosen),
        distance_km=_km(chosen),
        longest_km=max((_km([run]) for run in chosen), default=None),
        pace=pace_text(pace) if pace else None,
        vo2max=_best_vdot(chosen),
        vo2max_trend=None if change is None else _trend(change),
        vo2max_change=change,
        weeks=list(_weeks(chosen, period)) if chosen else [],
        load=_load(runs, today),
    )


def last_days(count: int, end: date) -> Period:
    return Period(start=end - timedelta(days=count - 1), end=end)


def within(runs: Sequence[Activity], period: Period) -> list[Activity]:
    return [run for run in runs if period.start <= run.day <= period.end]


def nothing_in(period: Period, records: Sequence[Activity]) -> Words:
    english = f"No activity from {period.start} to {period.end} matches."
    chinese = f"{period.start} 至 {period.end} 没有符合条件的记录。"
    if days := [activity.day for activity in records]:
        english += f" The records go from {min(days)} to {max(days)}."
        chinese += f"现有记录从 {min(days)} 到 {max(days)}。"
    return both(english, chinese)


def _weeks(runs: Sequence[Activity], period: Period) -> Iterator[Week]:
    """The latest weeks from Monday to Sunday, cut to the period."""
    last_monday = period.end - timedelta(days=period.end.weekday())
    for weeks_ago in reversed(range(MOST_WEEKS)):
        monday = last_monday - timedelta(weeks=weeks_ago)
        start, end = max(monday, period.start), min(monday + timedelta(days=6), period.end)
        if start <= end:
            own = within(runs, Period(start=start, end=end))
            minutes = round(sum(run.seconds for run in own) / 60)
            best = _best_vdot(own)
            yield Week(
                start=start, end=end, runs=len(own), km=_km(own), minutes=minutes, vo2max=best
            )


def _load(runs: Sequence[Activity], today: date) -> Load:
    recent = within(runs, last_days(28, today))
    return Load(
        weekly_km=round(_km(recent) / 4, 1),
        weekly_runs=len(recent) / 4,
        last_week_km=_km(within(recent, last_days(7, today))),
        longest_km=max((_km([run]) for run in recent), default=0),
        seconds_per_km=_pace(recent),
        vo2max=_best_vdot(recent),
    )


def _km(runs: Sequence[Activity]) -> float:
    return round(sum(run.metres for run in runs) / 1000, 2)


def _pace(runs: Sequence[Activity]) -> float | None:
    """All the time over all the distance, so that each run weighs as much as it is long."""
    metres = sum(run.metres for run in runs)
    return 1000 * sum(run.seconds for run in runs) / metres if metres else None


def _best_vdot(runs: Sequence[Activity]) -> float | None:
    """The best, because an easy run says only that the runner can do at least that much."""
    found = (vdot(run.metres, run.seconds) for run in runs if run.metres >= _SHORTEST_TEST)
    return max((round(each, 1) for each in found if _VDOTS[0] <= each <= _VDOTS[1]), default=None)


def _vdot_change(runs: Sequence[Activity]) -> float | None:
    first, last = min(run.day for run in runs), max(run.day for run in runs)
    middle = first + (last - first) // 2
    early = _best_vdot([run for run in runs if run.day <= middle])
    late = _best_vdot([run for run in runs if run.day > middle])
    return round(late - early, 1) if early and late else None


def _trend(change: float) -> Trend:
    if abs(change) < _STEADY:
        return "steady"
    return "rising" if change > 0 else "falling"
