"""Telling runs from other activities."""

import re

# Strava's older GPX files give the sport as a number, and 9 is a run.
_RUN = re.compile(
    r"run(ning)?\b|treadmill|jog|^9$|跑|hardlo|loopband|baanlo|trail ?lo|(?<!lang)(?<!eis)lauf"
    r"|course à pied|carrera|corsa|corrida",
    re.IGNORECASE,
)
_TRACK = re.compile(r"track|baan|bahn|piste|pista|操场|场地|跑道|田径", re.IGNORECASE)
_RUNNING_SPEEDS = (1.8, 5.0)  # Metres a second: from 9:15 to 3:20 a kilometre.
_SHORTEST_GUESS = 500


def is_run(sport: str) -> bool:
    return bool(_RUN.search(sport.strip().replace("_", " ")))


def is_on_a_track(sport: str) -> bool:
    return bool(_TRACK.search(sport))


def looks_like_a_run(metres: float, seconds: float) -> bool:
    """For a recording that names no sport: too fast for a walk, and too slow for a ride."""
    slowest, fastest = _RUNNING_SPEEDS
    return metres >= _SHORTEST_GUESS and slowest * seconds <= metres <= fastest * seconds
