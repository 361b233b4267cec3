"""Lists of activities, one row each: Garmin's, Strava's, or a runner's own."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC
from statistics import median
from typing import Any, Literal

from cardmesh.tables import Column, Table, TableError, read_table

from ..wording import both
from . import cells
from .activity import MILE, ParsedFile, Unreadable
from .columns import ROLES, find_columns
from .sports import RUNS, Sport, looks_like_a_run, sport_named

Units = Literal["metric", "statute"]

_STRAVA_DATES = ["Activity Date", "Datum van activiteit", "Aktivitätsdatum", "活动日期"]
_DISTANCES = ["Distance", "Afstand", "Distanz", "距离"]
_COLUMNS = {
    "sport": Column(["Activity Type", "Activiteittype", "Aktivitätstyp", "活动类型", "Sport"]),
    "start": Column([*_STRAVA_DATES, "Date", "Datum", "日期"], "datetime"),
    # Text, because Garmin writes "8,830" (metres, on a track) above "16.01" (kilometres).
    "distance": Column(_DISTANCES),
    # Strava's first Distance is in the account's unit, and its second always in metres.
    "metres": Column(_DISTANCES, "number", required=False, occurrence=2),
    "time": Column(["Time", "Tijd", "Zeit", "时间", "Duration"], required=False),
    "moving": Column(["Moving Time", "Beweegtijd", "Bewegungszeit", "移动时间"], required=False),
    "elapsed": Column(["Elapsed Time", "Verstreken tijd", "全程耗时"], required=False),
    "cadence": Column(["Avg Run Cadence", "Gem. loopcadans", "平均步频"], required=False),
    "stride": Column(["Avg Stride Length", "Gem. staplengte", "平均步长"], required=False),
    "heart_rate": Column(["Avg HR", "Average Heart Rate", "Gem. HS", "平均心率"], required=False),
    "climb": Column(
        ["Total Ascent", "Elevation Gain", "Elev Gain", "Totale stijging", "累计爬升"],
        required=False,
    ),
    "calories": Column(["Calories", "Calorieën", "热量消耗"], required=False),
}
_TIMES = ("time", "moving", "elapsed")
_FOOT = 0.3048

Row = Mapping[str, Any]


@dataclass
class Glossary:
    """What a model or the user has said of headers and sports in an unknown language."""

    roles: dict[str, str] = field(default_factory=dict)
    """By header."""
    sports: dict[str, Sport] = field(default_factory=dict)
    """By the export's name for each."""


def read_export(data: bytes, name: str, units: Units | None, glossary: Glossary) -> ParsedFile:
    parsed = ParsedFile(name)
    table, is_usual = _table(data, name, glossary)
    if not is_usual:
        _note_columns(table, parsed)
    # The reader remarks on the repeated headers that every export has, which tells nobody anything.
    for english, chinese in zip(table.notes, table.notes_in("zh"), strict=True):
        if not re.search(r", not .* in column \d+\.$", english):
            parsed.note(english, chinese)
    rows: list[dict[str, Any]] = [
        row | {"is": glossary.sports.get(row["sport"]) or sport_named(row["sport"] or "")}
        for row in table.rows()
    ]
    unit = _unit(table, [row for row in rows if row["metres"] is None], units, parsed)
    if not is_usual:
        _tell_by_speed([row for row in rows if not row["is"]], rows, table, unit, parsed)
    is_strava = table.matched["start"].casefold() in map(str.casefold, _STRAVA_DATES)
    in_utc = is_strava or (not is_usual and "metres" in table.matched)
    for line, row in zip(table.lines, rows, strict=True):
        try:
            metres, seconds = _metres(row, unit), _seconds(row, table)
        except ValueError as error:
            if row["is"] in RUNS:
                raise Unreadable(
                    f"{name}, line {line}: {error} is no distance or time. Write it like 5.20 or"
                    " 00:31:24.",
                    f"{name} 第 {line} 行：{error} 不是距离或用时，请写成 5.20 或 00:31:24。",
                ) from None
            metres = seconds = None
        start = row["start"].replace(tzinfo=UTC) if in_utc and row["start"] else row["start"]
        parsed.add(
            row["is"] or "other",
            start,
            metres,
            seconds,
            f"line {line}",
            heart_rate=_detail(row["heart_rate"]),
            climb=_detail(row["climb"]) * (_FOOT if unit == MILE and not in_utc else 1),
            calories=_detail(row["calories"]),
        )
    return parsed


def _table(data: bytes, name: str, glossary: Glossary) -> tuple[Table, bool]:
    """The export's columns, and whether they had their usual headers."""
    refusal: Exception
    try:
        table = read_table(data, name, _COLUMNS)
        if table.matched.keys() & set(_TIMES):
            return table, True
        refusal = Unreadable(
            f"{name} has no Time or Moving Time column. Export it again with one.",
            f"{name} 没有“时间”或“移动时间”列，请重新导出。",
        )
    except TableError as error:
        if error.reason != "MISSING_COLUMN":
            raise
        refusal = error
    known: Mapping[str, str] = {}
    found = None
    with suppress(TableError):
        wanted = {
            role: Column(
                [*(h for h, its in glossary.roles.items() if its == role), *column.names],
                required=False,
            )
            for role, column in _COLUMNS.items()
            if role != "metres"
        }
        known = read_table(data, name, wanted).matched
    with suppress(TableError):
        found = find_columns(data, name, known)
    if not found:
        raise refusal
    found["metres"] = found["distance"]
    columns = {
        role: replace(
            column,
            names=[found[role]] if found.get(role) else column.names,
            required=role in ("start", "distance"),
        )
        for role, column in _COLUMNS.items()
    }
    return read_table(data, name, columns), False


def _note_columns(table: Table, parsed: ParsedFile) -> None:
    taken = [(table.matched[role], words) for role, words in ROLES.items() if role in table.matched]
    english = ", ".join(f"“{header}” as the {words['en']}" for header, words in taken)
    chinese = "，".join(f"“{header}”是{words['zh']}" for header, words in taken)
    parsed.note(f"In {parsed.name} I took {english}.", f"{parsed.name} 按此读取：{chinese}。")


def _tell_by_speed(
    unknown: list[dict[str, Any]],
    rows: Sequence[Row],
    table: Table,
    unit: float,
    parsed: ParsedFile,
) -> None:
    """Marks the runs among rows of no known sport. Rows with one name are judged together."""
    votes = defaultdict(list)
    for row in unknown:
        with suppress(ValueError):
            if looks_like_a_run(_metres(row, unit) or 0, _seconds(row, table) or 0):
                row["is"] = "run"
        votes[row["sport"]].append(row["is"] == "run")
    parsed.unknown_sports = [name for name in votes if name]
    # Where the export's word for a run is known, another sport at that speed is rowing or skiing.
    has_runs = any(row["is"] in RUNS and row["sport"] not in votes for row in rows)
    runs = [n for n in parsed.unknown_sports if not has_runs and median(votes[n]) > 0.5]
    for row in unknown:
        if row["sport"]:
            row["is"] = "run" if row["sport"] in runs else "other"
    if runs:
        names = ", ".join(f"“{name[:40]}”" for name in runs[:5])
        parsed.note(
            f"{parsed.name}: I took {names} for running, judging by the pace.",
            f"{parsed.name}：根据配速，把 {names} 算作跑步。",
        )
    if None in votes:
        parsed.note_no_sport()


def _unit(table: Table, rows: Sequence[Row], units: Units | None, parsed: ParsedFile) -> float:
    """The metres in one unit of distance. Garmin does not say whether it wrote km or miles."""
    if stated := cells.METRES_IN.get(_unit_of("distance", table)):
        return stated
    if units or not rows:
        return MILE if units == "statute" else 1000
    name, unit = parsed.name, 1000.0
    parsed.unit_is_guessed = True
    if not (measured := [each for row in rows if (each := _unit_by_strides(row, table))]):
        parsed.unit_note = both(
            f"{name} does not say its unit, so I took kilometres. If it is in miles, send it again"
            " with the input export_units=statute.",
            f"{name} 没有注明单位，按公里读取。若是英里，请附上输入 export_units=statute 重发。",
        )
    elif median(measured) > (1000 + MILE) / 2:
        parsed.unit_note = both(
            f"{name} is in miles, judging by cadence and stride length; I converted it.",
            f"根据步频和步长判断，{name} 的单位是英里，已换算。",
        )
        unit = MILE
    if parsed.unit_note:
        parsed.notes.append(parsed.unit_note)
    return unit


def _unit_of(role: str, table: Table) -> str:
    """A header may be nothing but its unit, as "Miles" is."""
    return (table.units.get(role) or table.matched[role]).lower()


def _unit_by_strides(row: Row, table: Table) -> float | None:
    """Cadence times stride length times minutes is the distance in metres, whatever the unit."""
    if row["is"] not in RUNS or row["is"] == "track_run":
        return None
    try:
        cadence, stride, far = (
            cells.number(row[k] or "") for k in ("cadence", "stride", "distance")
        )
        return cadence * stride * (_seconds(row, table) or 0) / 60 / far
    except (ValueError, ZeroDivisionError):
        return None


def _metres(row: Row, unit: float) -> float | None:
    if row["metres"] is not None:
        # Of the two columns, the one in metres is the larger, wherever a spreadsheet has put it.
        first = cells.number(row["distance"] or "0", whole=row["is"] == "swim")
        return max(float(row["metres"]), first)
    in_laps = row["is"] in ("track_run", "swim")
    return cells.metres(row["distance"], unit, in_laps=in_laps) if row["distance"] else None


def _seconds(row: Row, table: Table) -> float | None:
    times = (cells.seconds(row[role], _unit_of(role, table)) for role in _TIMES if row[role])
    return next(filter(None, times), None)


def _detail(text: str | None) -> float:
    """A figure that an activity can do without, so a bad one refuses nothing."""
    try:
        return cells.number(text or "", whole=True)
    except ValueError:
        return 0
