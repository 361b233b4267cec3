"""Garmin's and Strava's lists of activities, one row each."""

import re
from collections.abc import Mapping
from datetime import UTC
from statistics import median
from typing import Any, Literal

from cardmesh.tables import Column, Table, read_table

from ..wording import both
from .activity import MILE, ParsedFile, Unreadable
from .sports import is_on_a_track, is_run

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
}
_TIMES = ("time", "moving", "elapsed")
_METRES_IN = {
    **dict.fromkeys(["m", "米"], 1.0),
    **dict.fromkeys(["km", "公里", "千米"], 1000.0),
    **dict.fromkeys(["mi", "mile", "miles", "英里"], MILE),
}
_AMOUNT = re.compile(r"(\d[\d.,' ]*?(?:[eE][+-]?\d\d?)?)\s*([^\W\d]*)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_SHORTEST_TRACK_RUN = 100

Row = Mapping[str, Any]


def read_export(data: bytes, name: str, units: Units | None) -> ParsedFile:
    table = read_table(data, name, _COLUMNS)
    if not table.matched.keys() & set(_TIMES):
        raise Unreadable(
            f"{name} has no Time or Moving Time column. Export it again with one.",
            f"{name} 没有“时间”或“移动时间”列，请重新导出。",
        )
    # The reader remarks on the repeated headers that every export has, which tells nobody anything.
    parsed = ParsedFile(name)
    for english, chinese in zip(table.notes, table.notes_in("zh"), strict=True):
        if not re.search(r", not .* in column \d+\.$", english):
            parsed.note(english, chinese)
    rows = zip(table.lines, table.rows(), strict=True)
    runs = {line: row for line, row in rows if is_run(row["sport"] or "")}
    parsed.others = len(table) - len(runs)
    unit = _unit(table, [row for row in runs.values() if row["metres"] is None], units, parsed)
    in_utc = table.matched["start"].casefold() in map(str.casefold, _STRAVA_DATES)
    for line, row in runs.items():
        try:
            metres, seconds = _metres(row, unit), _seconds(row, table.units)
        except ValueError as error:
            raise Unreadable(
                f"{name}, line {line}: {error} is no distance or time. Write it like 5.20 or"
                " 00:31:24.",
                f"{name} 第 {line} 行：{error} 不是距离或用时，请写成 5.20 或 00:31:24。",
            ) from None
        start = row["start"].replace(tzinfo=UTC) if in_utc and row["start"] else row["start"]
        parsed.add(start, metres, seconds, f"line {line}")
    return parsed


def _unit(table: Table, runs: list[Row], units: Units | None, parsed: ParsedFile) -> float:
    """The metres in one unit of distance. Garmin does not say whether it wrote km or miles."""
    if stated := _METRES_IN.get(table.units.get("distance", "").lower()):
        return stated
    if units or not runs:
        return MILE if units == "statute" else 1000
    name, unit = parsed.name, 1000.0
    parsed.unit_is_guessed = True
    if not (measured := [each for row in runs if (each := _unit_by_strides(row))]):
        parsed.unit_note = both(
            f"{name} does not say its unit, so I took kilometres. If it is in miles, send it again"
            " with --input export_units=statute.",
            f"{name} 没有注明单位，按公里读取。若是英里，请加 --input export_units=statute 重发。",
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


def _unit_by_strides(row: Row) -> float | None:
    """Cadence times stride length times minutes is the distance in metres, whatever the unit."""
    if is_on_a_track(row["sport"]) or not (row["cadence"] and row["stride"] and row["distance"]):
        return None
    try:
        minutes = (_seconds(row, {}) or 0) / 60
        return _number(row["cadence"]) * _number(row["stride"]) * minutes / _number(row["distance"])
    except (ValueError, ZeroDivisionError):
        return None


def _metres(row: Row, unit: float) -> float | None:
    if row["metres"] is not None:
        # Of the two columns, the one in metres is the larger, wherever a spreadsheet has put it.
        return max(float(row["metres"]), _number(row["distance"] or "0"))
    if not (text := row["distance"]):
        return None
    amount = _AMOUNT.fullmatch(text)
    if not amount or (amount[2] and amount[2].lower() not in _METRES_IN):
        raise ValueError(repr(text[:40]))
    stated, on_track = _METRES_IN.get(amount[2].lower()), is_on_a_track(row["sport"])
    value = _number(amount[1], whole=(stated or (1 if on_track else unit)) == 1)
    return value * (stated or (1 if on_track and value >= _SHORTEST_TRACK_RUN else unit))


def _seconds(row: Row, units: Mapping[str, str]) -> float | None:
    for key in _TIMES:
        if not (text := row[key]):
            continue
        if clock := _CLOCK.fullmatch(text):
            seconds = int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + _number(clock[3])
        elif units.get(key, "").lower().startswith(("min", "分")):
            seconds = 60 * _number(text)
        else:
            seconds = _number(text, whole=True)
        if seconds:
            return seconds
    return None


def _number(text: str, *, whole: bool = False) -> float:
    """With either decimal mark. In a `whole` quantity, such as metres, 8,830 is thousands."""
    digits = re.sub(r"[ ']", "", text)
    if whole and _THOUSANDS.fullmatch(digits):
        return float(re.sub(r"[.,]", "", digits))
    if not re.fullmatch(r"[\d.,]{0,24}\d([eE][+-]?\d\d?)?", digits):
        raise ValueError(repr(text[:40]))
    return float(re.sub(r"[.,](?=.*[.,])", "", digits).replace(",", "."))
