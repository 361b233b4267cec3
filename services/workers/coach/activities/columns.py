"""Finding an export's columns by their values, when its headers are in no known language."""

import csv
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from io import StringIO
from itertools import islice
from statistics import median

from cardmesh.tables import Column, decode_text, read_table

from ..wording import both
from . import cells
from .activity import Unreadable
from .sports import sport_named

ROLES = {
    "sport": both("sport", "运动类型"),
    "start": both("date", "日期"),
    "distance": both("distance", "距离"),
    "time": both("duration", "用时"),
    "moving": both("moving time", "移动时间"),
    "heart_rate": both("average heart rate", "平均心率"),
    "climb": both("climb", "爬升"),
    "calories": both("calories", "热量"),
}
# In digits, with a month's name, or as a spreadsheet's count of days.
_DATE = re.compile(
    r"\d{1,4}[./-] ?\d\d?[./-] ?\d+|(?=.*[^\W\d]).*(?<!\d)(19|20)\d\d(?!\d)|4\d{4}([.,]\d+)?$"
)
_SPEEDS = (0.8, 14)  # Metres a second, from a stroll to a fast ride.
_ROWS = 100
_MOST_COLUMNS = 200

Samples = Mapping[str, list[str]]
"""The first cells under each header."""


class OpenColumn(Unreadable):
    """The values do not settle which of the `choices`, if any, holds the `role`."""

    def __init__(self, name: str, role: str, choices: list[str], samples: Samples) -> None:
        english, chinese = ROLES[role].values()
        super().__init__(
            f"Which column of {name} holds the {english}: {', '.join(choices)}?",
            f"{name} 的哪一列是{chinese}：{'、'.join(choices)}？",
        )
        self.role, self.choices, self.samples = role, choices, samples


def find_columns(data: bytes, name: str, known: Mapping[str, str]) -> dict[str, str] | None:
    """The header for each role, beginning with those `known`. None if this is no export.

    Raises OpenColumn.
    """
    headers = _headers(decode_text(data, name))
    if not any(headers):
        return None
    table = read_table(data, name, {h: Column([h], required=False) for h in headers if h})
    samples = {h: [cell or "" for cell in table.column(h)[:_ROWS]] for h in table.matched}
    dates, clocks = _holding(_DATE.match, samples), _holding(cells.CLOCK.fullmatch, samples)
    amounts = [h for h in _holding(_metres, samples) if h not in dates]
    if layout := _usual_layout(headers, samples, dates, clocks, amounts):
        return layout | dict(known)

    timed = [known[role] for role in ("time", "moving", "elapsed") if role in known]
    times = timed[:1] or [*clocks, *filter(cells.is_minutes, amounts)]
    distances = [known["distance"]] if "distance" in known else amounts
    pairs = [(d, t) for d in distances for t in times if d != t and _could_move(d, t, samples)]
    options = {
        "start": [known["start"]] if "start" in known else dates,
        "distance": list(dict.fromkeys(d for d, _ in pairs)) or distances,
        "time": list(dict.fromkeys(t for _, t in pairs)) or times,
    }
    if not all(options.values()) or not (pairs or timed or "distance" in known):
        return None
    for role, choices in options.items():
        if len(choices) > 1:
            raise OpenColumn(name, role, choices, samples)
    found = {role: choices[0] for role, choices in options.items() if role != "time" or not timed}
    # Titles name sports too, but vary more.
    if sports := [h for h in _holding(sport_named, samples) if h not in amounts]:
        found["sport"] = min(sports, key=lambda header: len(set(samples[header])))
    # A log of one's weight has a date, a time and a number too, and records cannot be deleted.
    has_unit = cells.METRES_IN.keys() & re.findall(r"\w+", found["distance"].lower())
    if "distance" not in known and not (pairs and (sports or has_unit)):
        raise OpenColumn(name, "distance", options["distance"], samples)
    return found | dict(known)


def _headers(text: str) -> list[str]:
    """The first row of three names or more, under the delimiter that gives the most."""
    found: list[list[str]] = [[]]
    for delimiter in ",;\t|":
        with suppress(csv.Error):
            for row in islice(csv.reader(StringIO(text, newline=""), delimiter=delimiter), _ROWS):
                if sum(bool(re.search(r"[^\W\d]", cell)) for cell in row) >= 3:
                    found.append([cell.strip() for cell in row[:_MOST_COLUMNS]])
                    break
    return max(found, key=len)


def _usual_layout(
    headers: list[str], samples: Samples, dates: list[str], clocks: list[str], amounts: list[str]
) -> dict[str, str]:
    """Garmin and Strava translate their headers, but keep the order."""
    at = dict(enumerate(headers))
    if at.get(1) not in dates or at.get(6) not in samples:
        return {}
    if at[6] in amounts and at[6] in headers[7:]:  # Strava repeats the distance, in metres.
        moving = at[headers.index(at[6], 7) - 1]
        return {"start": at[1], "sport": at[3], "distance": at[6], "moving": moving}
    is_favourite = {cell.lower() for cell in samples.get(at[2], [""])} <= {"true", "false"}
    if not (is_favourite and at[4] in amounts and at[6] in clocks):
        return {}
    found = {"sport": at[0], "start": at[1], "distance": at[4], "time": at[6], "calories": at[5]}
    beats = _holding(lambda cell: cell.isdecimal() and 60 <= int(cell) <= 220, samples)
    return found | ({"heart_rate": at[7]} if at.get(7) in beats and at.get(8) in beats else {})


def _holding(fits: Callable[[str], object], samples: Samples) -> list[str]:
    """The headers of the columns in which most filled cells fit."""
    filled = {header: [cell[:80] for cell in column if cell] for header, column in samples.items()}
    return [
        h for h, column in filled.items() if 2 * sum(map(bool, map(fits, column))) > len(column)
    ]


def _metres(text: str, unit: float = 1000) -> float | None:
    try:
        return cells.metres(text, unit)
    except ValueError:
        return None


def _could_move(distance: str, time: str, samples: Samples) -> bool:
    unit, speeds = cells.METRES_IN.get(distance.lower(), 1000), []
    for far, long in zip(samples.get(distance, ()), samples.get(time, ()), strict=False):
        with suppress(ValueError, ZeroDivisionError):
            speeds.append(cells.metres(far, unit) / cells.seconds(long, time))
    return bool(speeds) and _SPEEDS[0] <= median(speeds) <= _SPEEDS[1]
