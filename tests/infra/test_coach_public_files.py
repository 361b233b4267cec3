"""The coach's readers on real exports, against figures worked out here by other means."""

import csv
import gzip
from datetime import datetime

import pytest

from cardmesh.services.workers.coach.activities import Unreadable, read_activities
from cardmesh.services.workers.coach.data_agent import worker
from cardmesh.services.workers.coach.vdot import vdot
from cardmesh.testing import LocalWorker


@pytest.fixture
def folder(shared_data):
    return shared_data / "running"


def read(path):
    return read_activities(path.read_bytes(), path.name)


def rows(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))[1:]


@pytest.mark.parametrize("name", ["garmin_en_decimal_point.csv", "garmin_nl.csv", "garmin_zh.csv"])
def test_garmin_runs_have_the_pace_that_garmin_printed(folder, name):
    others = {"Indoor Cycling", "Fietsen", "Wandelen", "骑行", "室内骑行"}
    listed = [row for row in rows(folder / name) if row and row[0] not in others]
    runs = read(folder / name).runs
    assert [run.start for run in runs] == [datetime.fromisoformat(row[1]) for row in listed]
    for run, row in zip(runs, listed, strict=True):
        assert run.metres == pytest.approx(8830 if row[4] == "8,830" else float(row[4]) * 1000)
        minutes, seconds = row[11 if name == "garmin_nl.csv" else 12].split(":")
        is_edited = row[1].endswith("12:00:00")  # Two races that were typed over another run.
        pace = 1000 * run.seconds / run.metres
        assert is_edited or pace == pytest.approx(int(minutes) * 60 + int(seconds), rel=0.04)


@pytest.mark.parametrize(("name", "count"), [("strava_en_a.csv", 87), ("strava_en_b.csv", 0)])
def test_strava_runs_are_read_in_metres_and_moving_time(folder, name, count):
    listed = [(float(r[17]), float(r[16])) for r in rows(folder / name) if r[3] == "Run"]
    reading = read(folder / name)
    assert [(run.metres, run.seconds) for run in reading.runs] == [run for run in listed if run[0]]
    assert (len(reading.runs), len(reading.notes)) == (count, len(listed) - count)


@pytest.mark.parametrize(
    ("name", "start", "metres", "seconds"),
    [
        ("run_fenix2.fit", "2015-08-15T16:45:08", 9008, 2832),
        ("run_fenix5.fit", "2017-06-11T07:34:09", 158, 57),
        ("run.tcx", "2012-12-26T21:29:53+00:00", 4689, 1993),
        ("run_no_hr.tcx", "2012-12-26T21:29:53+00:00", 4689, 1993),
    ],
)
def test_recordings_are_read_plain_or_gzipped(folder, name, start, metres, seconds):
    [run] = read(folder / name).runs
    assert (run.start.isoformat(), round(run.metres), round(run.seconds)) == (
        start,
        metres,
        seconds,
    )
    assert read_activities(gzip.compress((folder / name).read_bytes()), "1.gz").runs == [run]


def test_tracks_at_the_pace_of_a_walk_or_a_drive_are_not_runs(folder):
    reading = read(folder / "track.gpx")
    assert (reading.runs, len(reading.activities)) == ([], 6)
    assert "names no sport" in reading.notes[0]["en"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("track_no_times.gpx", "no times"),
        ("garmin_extension.gpx", "only waypoints"),
        ("vdot_points.csv", "no column for sport"),
    ],
)
def test_files_that_hold_no_activity_are_refused_with_the_cause(folder, name, cause):
    with pytest.raises(Unreadable, match=cause):
        read(folder / name)


def test_importing_the_whole_folder_twice_adds_each_run_once(folder):
    agent = LocalWorker(worker)
    first, second = (agent.call("review_runs", files={"activities": folder}) for _ in range(2))
    assert first.data["imported"]["added"] == 9 + 108 + 2 + 87 + 2 + 1
    assert second.data["imported"]["added"] == 0


def test_vdot_matches_daniels_table(folder):
    points = rows(folder / "vdot_points.csv")
    assert points
    for table, metres, _, seconds, formula in points:
        found = vdot(float(metres), float(seconds))
        assert found == pytest.approx(float(formula), abs=0.006)
        assert found == pytest.approx(float(table), abs=0.085)


@pytest.mark.parametrize("name", ["garmin_nl.csv", "garmin_zh.csv", "strava_en_a.csv"])
def test_an_export_is_read_alike_under_headers_in_an_unknown_language(folder, name):
    headers, _, body = (folder / name).read_text("utf-8-sig").partition("\n")
    foreign = ",".join(f"ж{header.encode().hex()[:60]}" for header in next(csv.reader([headers])))
    parsed = read_activities(f"{foreign}\n{body}".encode(), name)
    facts = [
        [(a.start, a.sport, a.metres, a.seconds) for a in each.runs]
        for each in (parsed, read(folder / name))
    ]
    assert facts[0] == facts[1] != []


def test_questions_on_a_real_export_agree_with_its_columns(folder):
    listed = rows(folder / "garmin_nl.csv")
    runs = [row for row in listed if row and row[0] == "Hardlopen"]
    rides = [row for row in listed if row and row[0] == "Fietsen"]
    agent = LocalWorker(worker)
    agent.call("review_runs", files={"activities": folder / "garmin_nl.csv"})

    def ask(**question):
        return agent.call("query_activities", question).data

    assert ask(find="longest")["km"] == max(float(row[4]) for row in runs)
    assert ask(find="distance", sport="ride")["km"] == round(sum(float(r[4]) for r in rides), 2)
    assert ask(find="calories")["calories"] == sum(int(r[5].replace(",", "")) for r in runs)
    highest = ask(find="heart_rate", statistic="highest")["heart_rate"]
    assert highest == max(int(row[7]) for row in runs)
