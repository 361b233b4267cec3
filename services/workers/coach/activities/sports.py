"""Telling which sport an activity is, by its name or else by its speed."""

import re
from typing import Literal

Sport = Literal[
    "run", "trail_run", "treadmill_run", "track_run",
    "ride", "walk", "hike", "swim", "strength", "yoga", "other",
]  # fmt: skip
"""Records store a sport as its place here, so a new one goes at the end."""

RUNS: tuple[Sport, ...] = ("run", "trail_run", "treadmill_run", "track_run")

# Strava's older GPX files give the sport as a number, and 9 is a run.
_RUN = (
    r"run(ning)?\b|treadmill|jog|^9$|跑|hardlo|loopband|baanlo|trail ?lo|(?<!lang)(?<!eis)lauf"
    r"|course à pied|carrera|corsa|corrida"
)
_KINDS_OF_RUN: dict[Sport, str] = {
    "track_run": r"track|baan|bahn|piste|pista|操场|场地|跑道|田径",
    "treadmill_run": r"treadmill|loopband|laufband|cinta|tapis|esteira|跑步机",
    "trail_run": r"trail|越野",
}
_OTHER_SPORTS: dict[Sport, str] = {
    "ride": r"ride\b|cycl|(?<!motor)bik|fiets|radfahr|vélo|cicl|骑|单车|自行车",
    "hike": r"hik|wandern|randonn|senderismo|徒步|登山",
    "walk": r"walk|wandel|gehen|marche|camin|步行|健走",
    "swim": r"swim|zwem|schwimm|nata[tcç]|nuoto|游泳",
    "strength": r"strength|weight|kra[cf]h?t|力量",
    "yoga": r"yoga|瑜伽",
}
_RUNNING_SPEEDS = (1.8, 5.0)  # Metres a second: from 9:15 to 3:20 a kilometre.
_SHORTEST_GUESS = 500


def sport_named(name: str) -> Sport | None:
    name = name.strip().replace("_", " ").casefold()
    is_run = re.search(_RUN, name)
    for sport, pattern in (_KINDS_OF_RUN if is_run else _OTHER_SPORTS).items():
        if re.search(pattern, name):
            return sport
    return "run" if is_run else None


def looks_like_a_run(metres: float, seconds: float) -> bool:
    """For an activity of no known sport: too fast for a walk, and too slow for a ride."""
    slowest, fastest = _RUNNING_SPEEDS
    return metres >= _SHORTEST_GUESS and slowest * seconds <= metres <= fastest * seconds
