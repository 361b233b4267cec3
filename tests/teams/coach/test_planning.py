from datetime import date, timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cardmesh.services.workers.coach import coach_agent, data_agent
from cardmesh.services.workers.coach.aims import Aims
from cardmesh.services.workers.coach.planning import plan_week
from cardmesh.services.workers.coach.results import Load
from cardmesh.testing import LocalWorker

STEADY = Load(
    weekly_km=40, weekly_runs=4, last_week_km=40, longest_km=16, seconds_per_km=330, vo2max=45
)


@pytest.mark.parametrize(
    ("changes", "care", "rule", "distances"),
    [
        ({}, "none", "build", [9, 9, 9, 15]),
        ({"last_week_km": 60}, "none", "hold", [8.5, 8.5, 8.5, 14.5]),
        ({"last_week_km": 0}, "none", "return", [9, 9, 9]),
        ({"weekly_km": 0, "weekly_runs": 0}, "none", "start", [2, 2, 2]),
        ({}, "reduce", "reduce", [8, 8, 8]),
        ({"weekly_km": 0, "weekly_runs": 0}, "reduce", "strengthen", []),
        ({}, "rest", "rest", []),
        ({}, "stop", "stop", []),
    ],
)
def test_each_documented_rule_gives_its_week(changes, care, rule, distances):
    plan = plan_week(STEADY.model_copy(update=changes), care, [], Aims(), date(2025, 3, 5), "en")
    assert (plan.rule, [s.km for s in plan.sessions if s.km]) == (rule, distances)
    assert ("tempo" in [s.kind for s in plan.sessions]) == (rule == "build")


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.floats(3, 30), min_size=8, max_size=40),
    st.sampled_from(["none", "reduce"]),
    st.dates(date(2020, 1, 1), date(2040, 1, 1)),
)
def test_a_week_keeps_within_the_runners_recent_load(runs, care, today):
    load = STEADY.model_copy(
        update={"weekly_km": sum(runs) / 4, "weekly_runs": len(runs) / 4, "longest_km": max(runs)}
    )
    plan = plan_week(load, care, ["Clamshells"], Aims(), today, "en")
    monday = plan.sessions[0].on
    assert monday.weekday() == 0 and 1 <= (monday - today).days <= 7
    assert [s.on for s in plan.sessions] == [monday + timedelta(days) for days in range(7)]
    assert plan.planned_km <= load.weekly_km * (1.05 if care == "none" else 0.6) + 1e-9
    assert all((s.km or 0) <= 1.1 * max(runs) for s in plan.sessions)
    assert any(s.kind == "rest" for s in plan.sessions)
    if care == "reduce":
        assert not any(one.km and other.km for one, other in pairwise(plan.sessions))
        assert [s.how for s in plan.sessions if s.kind == "strength"] == ["Clamshells"] * 3


WEDNESDAY = date(2025, 3, 5)


@settings(derandomize=True, deadline=None)
@given(
    st.sets(st.integers(0, 6)),
    st.none() | st.integers(1, 6),
    st.sampled_from(["none", "reduce"]),
)
def test_a_week_uses_only_free_days_and_stays_within_its_limits(days, count, care):
    plan = plan_week(STEADY, care, [], Aims(days=sorted(days), runs_a_week=count), WEDNESDAY, "en")
    assert {s.on.weekday() for s in plan.sessions if s.kind != "rest"} <= days
    runs = [s.km for s in plan.sessions if s.km]
    assert bool(runs) == bool(days) and len(runs) <= (count or 4)
    assert plan.planned_km <= (42 if care == "none" else 24) and max(runs, default=0) <= 17.6
    if care == "reduce":
        assert not any(one.km and other.km for one, other in pairwise(plan.sessions))


@pytest.mark.parametrize(
    ("day", "care", "rule", "distances"),
    [
        (9, "none", "recover", [6.5, 6.5, 6.5]),
        (16, "none", "race", [6, 6, 21.1]),
        (23, "none", "taper", [5.5, 5.5, 5.5, 11.5]),
        (30, "none", "build", [8.5, 8.5, 8.5, 16.5]),
        (16, "reduce", "reduce", [8, 8, 8]),
        (16, "stop", "stop", []),
    ],
)
def test_the_race_date_shapes_the_week_and_pain_outranks_it(day, care, rule, distances):
    aims = Aims(race="half_marathon_race", race_date=date(2025, 3, day), target_seconds=6330)
    plan = plan_week(STEADY, care, [], aims, WEDNESDAY, "en")
    assert (plan.rule, [s.km for s in plan.sessions if s.km]) == (rule, distances)
    races = [(s.on, s.pace) for s in plan.sessions if s.kind == "race"]
    assert races == [(aims.race_date, "5:00")] * (rule == "race")
    assert any("left out" in line for line in plan.heeds) == (care != "none")


@pytest.fixture
def plan():
    coach = LocalWorker(coach_agent.worker)
    review = LocalWorker(data_agent.worker).call("review_runs", today=WEDNESDAY).data

    def call(goal="", answers=(), user="", **wishes):
        wishes["review"] = review
        return coach.call(input=wishes, goal=goal, answers=answers, user=user, today=WEDNESDAY)

    return call


def test_an_easy_week_is_shorter_has_no_hard_run_and_is_not_remembered(plan):
    easy, usual = plan(easy_week=True).data, plan().data
    assert {each["kind"] for each in easy["sessions"] if each["km"]} == {"easy"}
    assert easy["planned_km"] <= 0.7 * easy["recent_km"] < usual["planned_km"]


def test_aims_are_remembered_for_each_user_until_they_are_changed(plan):
    plan(race="10k_race", race_date="2025-06-01", free_days=["tuesday", "friday", "sunday"])
    race = ["Goal: 10K", "Race on 2025-06-01, in 88 days"]
    once = plan(busy_days=["friday"], just_this_once=True)
    assert once.data["heeds"] == [*race, "Free days: Tuesday, Sunday"]
    assert plan("plan next week").data["heeds"] == [*race, "Free days: Tuesday, Friday, Sunday"]
    assert plan(user="another").data["heeds"] == []
    assert plan(race="no_race").data["heeds"] == ["Free days: Tuesday, Friday, Sunday"]


@pytest.mark.parametrize(
    "goal", ["I can't run on Tuesday or Thursday", "my free days are Monday and Friday"]
)
def test_with_no_model_days_that_are_named_are_asked_about(plan, goal):
    assert plan(goal).status == "needs_input"
    assert plan(goal, ["Monday and Friday"]).data["heeds"] == ["Free days: Monday, Friday"]


def test_with_no_model_only_a_race_that_is_trained_for_is_a_goal(plan):
    assert plan("I ran a 10K in 50 minutes on 2 March, plan next week").data["heeds"] == []
    heeds = plan("I am training for a marathon on 1 February", ["1 February 2026"]).data["heeds"]
    assert heeds == ["Goal: marathon", "Race on 2026-02-01, in 333 days"]
    heeds = plan("I am training for a 10K", ["no date yet"]).data["heeds"]
    assert heeds == ["Goal: 10K"]
