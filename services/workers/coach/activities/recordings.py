"""What a watch or a phone records: GPX, TCX and FIT."""

import re
from datetime import UTC, datetime, timedelta
from io import BytesIO
from statistics import fmean
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import fitdecode
import gpxpy
from defusedxml import DefusedXmlException, ElementTree
from gpxpy.gpx import GPXException, GPXTrack

from cardmesh.tables import decode_text

from .activity import ParsedFile, Unreadable
from .sports import looks_like_a_run, sport_named

_NO_SPORT = ("", "other", "generic")
_MOST_UNTIMED = 0.1
_WIDEST_ZONE = timedelta(hours=14)


def read_xml(data: bytes, name: str) -> ParsedFile:
    # Strava pads its TCX files before the declaration, and the text is decoded already.
    text = re.sub(r"^\s*<\?xml[^>]*>", "", decode_text(data, name))
    try:
        # gpxpy's parser would expand entities, so it sees only what has passed this one.
        root = ElementTree.fromstring(text, forbid_dtd=True)
        kind = root.tag.rpartition("}")[2]
        if kind == "gpx":
            return _read_gpx(text, name)
        if kind == "TrainingCenterDatabase":
            return _read_tcx(root, name)
    except DefusedXmlException:
        raise Unreadable(
            f"{name} declares a DOCTYPE, which is unsafe and no part of GPX or TCX. Remove it.",
            f"{name} 含有 DOCTYPE 声明，不安全，也不属于 GPX 或 TCX，请删除。",
        ) from None
    except (ParseError, GPXException, ValueError, OverflowError) as error:
        raise damaged(name, error) from None
    raise Unreadable(
        f"{name} is XML, but neither GPX nor TCX. Export the activity as one of those.",
        f"{name} 是 XML，但不是 GPX 或 TCX，请按这两种格式导出。",
    )


def read_fit(data: bytes, name: str) -> ParsedFile:
    messages: dict[str, list[dict[str, Any]]] = {"session": [], "activity": []}
    try:
        with fitdecode.FitReader(
            BytesIO(data),
            check_crc=fitdecode.CrcCheck.RAISE,
            error_handling=fitdecode.ErrorHandling.IGNORE,
        ) as frames:
            for frame in frames:
                if isinstance(frame, fitdecode.FitDataMessage) and frame.name in messages:
                    messages[frame.name].append({each.name: each.value for each in frame.fields})
    except Exception as error:  # On damaged bytes the decoder raises more than its own errors.
        raise damaged(name, error) from None
    if not messages["session"]:
        raise _no_activity(name)
    parsed, zone = ParsedFile(name), _zone(messages["activity"])
    for session in messages["session"]:
        start = session.get("start_time")
        if not isinstance(start, datetime):
            start = None
        elif zone is not None:
            start = (start + zone).replace(tzinfo=None)
        seconds = session.get("total_timer_time") or session.get("total_elapsed_time")
        sport = str(session.get("sport") or "")
        _add(
            parsed,
            f"{session.get('sub_sport')} {sport}" if sport == "running" else sport,
            start,
            session.get("total_distance"),
            seconds,
            heart_rate=session.get("avg_heart_rate"),
            climb=session.get("total_ascent"),
            calories=session.get("total_calories"),
        )
    return parsed


def damaged(name: str, error: Exception) -> Unreadable:
    cause = str(error)[:120] or type(error).__name__
    return Unreadable(
        f"{name} is damaged or cut short ({cause}). Export it again.",
        f"{name} 已损坏或不完整（{cause}），请重新导出。",
    )


def _zone(activities: list[dict[str, Any]]) -> timedelta | None:
    """How far the watch's clock was from UTC."""
    for activity in activities:
        local, utc = activity.get("local_timestamp"), activity.get("timestamp")
        if isinstance(local, datetime) and isinstance(utc, datetime):
            return local - utc if abs(local - utc) <= _WIDEST_ZONE else None
    return None


def _read_gpx(text: str, name: str) -> ParsedFile:
    tracks = [track for track in gpxpy.parse(text).tracks if track.get_points_no()]
    if not tracks:
        raise _no_activity(name)
    if not any(map(_is_timed, tracks)):
        raise Unreadable(
            f"{name} has no times on most of its points, so it gives no pace. Export the"
            " recorded activity, not its route.",
            f"{name} 的轨迹没有时间，无法得出配速。请导出活动记录，而不是路线。",
        )
    parsed = ParsedFile(name)
    for number, track in enumerate(tracks, 1):
        if not _is_timed(track):
            parsed.add("run", None, None, None, f"track {number}")
            continue
        for point in track.walk(only_points=True):
            if point.time and not point.time.tzinfo:  # GPX's times are in UTC, marked or not.
                point.time = point.time.replace(tzinfo=UTC)
        start, seconds = track.get_time_bounds().start_time, track.get_moving_data().moving_time
        _add(parsed, track.type or "", start, track.length_2d(), seconds)
    return parsed


def _is_timed(track: GPXTrack) -> bool:
    times = [point.time for segment in track.segments for point in segment.points]
    return times.count(None) <= _MOST_UNTIMED * len(times)


def _read_tcx(root: Element, name: str) -> ParsedFile:
    activities = root.findall(".//{*}Activity")
    if not activities:
        raise _no_activity(name)
    parsed = ParsedFile(name)
    for activity in activities:
        laps = activity.findall("{*}Lap")
        began = (laps[0].get("StartTime") if laps else None) or activity.findtext("{*}Id")
        times, beats = _of_laps(laps, "TotalTimeSeconds"), _of_laps(laps, "AverageHeartRateBpm/*")
        _add(
            parsed,
            activity.get("Sport", ""),
            datetime.fromisoformat(began.strip()) if began else None,
            sum(_of_laps(laps, "DistanceMeters")),
            sum(times),
            heart_rate=fmean(beats, times) if all(beats) and any(times) else None,
            calories=sum(_of_laps(laps, "Calories")),
        )
    return parsed


def _of_laps(laps: list[Element], path: str) -> list[float]:
    return [float(lap.findtext(f"{{*}}{path}") or 0) for lap in laps]


def _add(
    parsed: ParsedFile,
    sport: str,
    start: datetime | None,
    metres: float | None,
    seconds: float | None,
    **details: float | None,
) -> None:
    known = sport_named(sport)
    if sport.strip().lower() in _NO_SPORT:
        known = "run" if looks_like_a_run(metres or 0, seconds or 0) else None
        parsed.note_no_sport()
    start = start.astimezone(UTC) if start and start.tzinfo else start
    parsed.add(known or "other", start, metres, seconds, "", **details)


def _no_activity(name: str) -> Unreadable:
    return Unreadable(
        f"{name} holds no recorded track, only waypoints, a route or settings. Export an activity.",
        f"{name} 没有活动轨迹，只有航点、路线或设置。请导出活动记录。",
    )
