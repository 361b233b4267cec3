import gzip
from datetime import date, datetime, timedelta

import pytest

from cardmesh import Context, Worker
from cardmesh.services.workers.coach.activities import Unreadable, read_activities
from cardmesh.services.workers.coach.data_agent import review_runs, worker
from cardmesh.testing import LocalWorker

TODAY = date(2025, 3, 31)
GARMIN = b"""Activity Type,Date,Distance,Time
Running,2025-03-29 07:00:00,10.00,00:50:00
Track Running,2025-03-20 18:00:00,"2,000",00:14:00
Walking,2025-03-19 12:00:00,3.00,00:40:00
Cycling,2025-03-18 12:00:00,30.00,01:10:00
Running,2025-02-10 07:00:00,5.00,00:30:00
"""
# The first run above, by a runner five and a half hours east of Greenwich.
STRAVA = b"""Activity Date,Activity Type,Elapsed Time,Distance,Moving Time,Distance
"Mar 29, 2025, 1:30:00 AM",Run,3100,6.22,2980.0,10012.4
"""
TCX = b"""   <?xml version="1.0"?>
<TrainingCenterDatabase xmlns="http://www.garmin.com/xmlschemas/TrainingCenterDatabase/v2">
<Activities><Activity Sport="Running"><Lap StartTime="2025-03-29T01:30:02Z">
<TotalTimeSeconds>3000</TotalTimeSeconds><DistanceMeters>10003</DistanceMeters>
</Lap></Activity></Activities></TrainingCenterDatabase>"""


def gpx(sport, seconds_apart):
    """Ten steps north, of a thousandth of a degree each: 1,113 m."""
    start = datetime(2025, 3, 1, 12)
    points = "".join(
        f'<trkpt lat="{step / 1000}" lon="0">'
        f"<time>{(start + timedelta(seconds=step * seconds_apart)).isoformat()}Z</time></trkpt>"
        for step in range(11)
    )
    return f"<gpx version='1.1'><trk><type>{sport}</type><trkseg>{points}</trkseg></trk></gpx>"


@pytest.fixture
def ask():
    agent = LocalWorker(worker)

    def call(goal="my last 30 days", *files, user="ann", **input):
        sent = {"activities": list(files)} if files else {}
        return agent.call("review_runs", input, goal=goal, files=sent, user=user, today=TODAY)

    return call


def test_pace_is_weighted_by_distance_and_only_runs_count(ask):
    review = ask("my last 30 days", GARMIN).data
    assert (review["runs"], review["distance_km"], review["pace"]) == (2, 12, "5:20")
    assert review["imported"] == {"added": 3, "known": 0, "others": 2}
    assert [week["km"] for week in review["weeks"]] == [0, 0, 0, 2, 10, 0]
    assert review["vo2max"] == 40.0


@pytest.mark.parametrize("again", [GARMIN, STRAVA, TCX, gzip.compress(TCX)], ids=range(4))
def test_a_run_on_record_is_not_added_again_from_any_format(ask, again):
    ask("import", GARMIN)
    review = ask("my last 30 days", again).data
    assert (review["imported"]["added"], review["distance_km"]) == (0, 12)


def test_two_like_runs_on_one_day_are_both_kept(ask):
    both = STRAVA + b'"Mar 29, 2025, 11:30:00 AM",Run,3100,6.22,2980.0,10012.4\n'
    assert ask("import", GARMIN, both).data["imported"]["added"] == 4
    assert ask("import", both, GARMIN).data["imported"]["added"] == 0


@pytest.mark.parametrize(
    ("goal", "start", "runs"),
    [
        ("how far did I run last month", "2025-02-01", 1),
        ("我上个月跑了多少", "2025-02-01", 1),
        ("look at last month and plan next week", "2025-02-01", 1),
        ("plan next week", "2025-03-02", 2),
        ("how many runs have I done in total", "2025-02-10", 3),
    ],
)
def test_the_period_is_the_past_one_that_was_asked_about(ask, goal, start, runs):
    review = ask(goal, GARMIN).data
    assert (review["start"], review["runs"]) == (start, runs)


def test_a_period_with_no_runs_is_said_to_be_empty(ask):
    review = ask("my runs in January 2025", GARMIN).data
    assert "No activity from" in review["empty"]
    assert (review["runs"], review["pace"], review["vo2max"]) == (0, None, None)


def test_samples_are_marked_and_never_join_a_users_records(ask):
    sample = ask().data
    assert sample["source"] == "sample" and "not to you" in sample["sample_notice"]
    assert sample["vo2max_trend"] == "rising"
    assert ask("import", GARMIN).data["runs"] == 2
    assert ask(sample_runs=True).data == sample
    own = ask("show my runs").data
    assert (own["source"], own["sample_notice"], own["runs"]) == ("own", None, 2)
    assert ask(user="bob").data == sample


def test_a_file_with_no_runs_brings_no_samples(ask):
    review = ask("import", gpx("cycling", 30).encode()).data
    assert (review["source"], review["runs"]) == ("own", 0)


def test_one_bad_file_is_named_and_the_others_are_imported(ask):
    review = ask("import", GARMIN, TCX[:200]).data
    assert review["imported"]["added"] == 3 and "damaged" in review["refused"]
    assert ask("import", TCX[:200]).card.error.code == "UNREADABLE_FILE"


def test_sending_an_export_again_in_miles_corrects_it(ask):
    assert "kilometres" in ask("how many miles did I run", GARMIN).data["notes"][0]
    review = ask("my last 30 days", GARMIN, export_units="statute").data
    assert (review["runs"], review["distance_km"]) == (2, 18.09)


@pytest.mark.parametrize(
    ("header", "row", "metres"),
    [
        ("Distance,Time", 'Running,"10,50",00:50:00', 10500),
        ("Distance,Time", "Track Running,8.830,00:50:00", 8830),
        ("Distance,Time", "Track Running,8.83,50:00", 8830),
        ("Distance,Time", "Running,1.05E+01,00:50:00", 10500),
        ("Distance,Moving Time,Distance", "Run,10500.2,3000,10.5", 10500),
        ("Distance (mi),Time", "Running,5,00:50:00", 8047),
        ("Distance,Time,Avg Run Cadence,Avg Stride Length", "Running,5.00,00:50:00,160,1.01", 8047),
        ("Distance,Time,Avg Run Cadence,Avg Stride Length", "Running,8.05,00:50:00,160,1.01", 8050),
    ],
)
def test_distances_are_read_in_the_unit_that_the_file_means(header, row, metres):
    text = f"Date,Activity Type,{header}\n2025-03-01 07:00:00,{row}\n"
    [run] = read_activities(text.encode(), "a.csv").runs
    assert (round(run.metres), run.seconds) == (metres, 3000)


@pytest.mark.parametrize(
    ("sport", "seconds_apart", "is_run"),
    [("running", 80, True), ("", 35, True), ("", 80, False), ("", 15, False), ("ride", 35, False)],
)
def test_a_track_is_a_run_by_its_sport_or_else_by_its_pace(sport, seconds_apart, is_run):
    runs = read_activities(gpx(sport, seconds_apart).encode(), "a.gpx").runs
    assert [(round(r.metres), r.seconds) for r in runs] == [(1113, 10 * seconds_apart)] * is_run


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'<!DOCTYPE gpx [<!ENTITY a "b">]><gpx>&a;</gpx>', "DOCTYPE"),
        ('<!DOCTYPE gpx [<!ENTITY a "b">]><gpx>&a;</gpx>'.encode("utf-16"), "DOCTYPE"),
        (b"<html></html>", "neither GPX nor TCX"),
        (gzip.compress(TCX)[:-9], "damaged"),
        (gzip.compress(bytes(65 * 2**20), 1), "unpacks to more"),
        (b"\x0e\x10\x00\x00\xff\x00\x00\x00.FIT\x00\x00\x40", "damaged"),
        (GARMIN.replace(b"10.00", b"far"), "line 2: 'far'"),
        (b"", "sent.fit is empty. Export it again"),
        (gzip.compress(b""), "is empty. Export it again"),
        (b"\x0e\x10\x00\x00\xff", "cut short"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(content, cause):
    with pytest.raises(Unreadable, match=cause):
        read_activities(content, "sent.fit")


@pytest.mark.parametrize("unmarked", [3, 11])
def test_a_tracks_times_are_in_utc_even_if_they_do_not_say_so(unmarked):
    clean = gpx("running", 35).encode()
    runs = read_activities(clean.replace(b"Z<", b"<", unmarked), "a.gpx").runs
    assert runs and runs == read_activities(clean, "a.gpx").runs


def test_a_blank_sport_is_no_sport():
    assert len(read_activities(gpx("\n  ", 35).encode(), "a.gpx").runs) == 1


def test_a_run_of_endless_time_is_left_out_with_a_note(ask):
    review = ask("import", TCX.replace(b">3000<", b">INF<")).data
    assert review["runs"] == 0 and "left out a run" in review["notes"][0]


def test_a_corrected_unit_holds_until_another_is_stated(ask):
    ask("import", GARMIN)
    ask("import", GARMIN, export_units="statute")
    review = ask("my last 30 days", GARMIN).data
    assert (review["distance_km"], review["notes"]) == (18.09, [])
    assert ask("my last 30 days", GARMIN, export_units="metric").data["distance_km"] == 12


@pytest.mark.parametrize("skill", ["review_runs", "query_activities"])
def test_samples_never_stand_in_for_a_file_that_was_sent(skill):
    agent = LocalWorker(worker)
    given = {"sample_runs": True} | ({"find": "count"} if skill == "query_activities" else {})
    assert agent.call(skill, given, files={"export": GARMIN}).card.error.code == "UNREADABLE_FILE"
    assert agent.call(skill, given, files={"documents": b"Notes"}).data["source"] == "own"


def test_a_callers_period_outranks_a_models_days_and_the_words(ask):
    february = {"start": "2025-02-01", "end": "2025-02-28"}
    review = ask("my last 7 days", GARMIN, period=february, first_day="2025-03-01").data
    assert (review["start"], review["runs"]) == ("2025-02-01", 1)


def test_the_runs_that_the_first_release_stored_are_still_on_record():
    keeper = Worker("data_agent", "Keeps records")
    keeper.skill(review_runs)

    @keeper.skill
    async def store_as_released(ctx: Context) -> None:
        """The first run of GARMIN, and an older one."""
        await ctx.state.set("runs", [[1742000000, 1, 7000, 2400], [1743231600, 0, 10000, 3000]])

    agent = LocalWorker(keeper)
    agent.call("store_as_released")
    assert agent.call("review_runs", today=TODAY).data["distance_km"] == 17
    review = agent.call("review_runs", files={"activities": GARMIN}, today=TODAY).data
    assert (review["imported"]["known"], review["distance_km"]) == (1, 19)
