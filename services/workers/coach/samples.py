"""The runs of a made-up runner, which stand in for a user who has none. They are never stored."""

from datetime import date, datetime, time, timedelta

from .activities.activity import Activity

_WEEKS = 10
# Days before the week's end, kilometres, and seconds a kilometre.
_WEEK = ((6, 6.0, 362), (4, 8.0, 298), (3, 5.0, 370), (1, 14.0, 356))


def sample_runs(today: date) -> list[Activity]:
    """Ten weeks up to `today`, each a little longer and quicker than the one before."""
    runs = []
    for weeks_ago in reversed(range(_WEEKS)):
        for days_ago, full_km, pace in _WEEK:
            day = today - timedelta(weeks=weeks_ago, days=days_ago)
            km = round(full_km * (1 - 0.03 * weeks_ago), 1)
            runs.append(
                Activity(datetime.combine(day, time(7)), km * 1000, km * (pace + 2 * weeks_ago))
            )
    return runs
