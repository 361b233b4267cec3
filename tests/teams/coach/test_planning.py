from datetime import date, timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cardmesh.services.workers.coach.planning import plan_week
from cardmesh.services.workers.coach.results import Load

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
    plan = plan_week(STEADY.model_copy(update=changes), care, [], date(2025, 3, 5), "en")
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
    plan = plan_week(load, care, ["Clamshells"], today, "en")
    monday = plan.sessions[0].on
    assert monday.weekday() == 0 and 1 <= (monday - today).days <= 7
    assert [s.on for s in plan.sessions] == [monday + timedelta(days) for days in range(7)]
    assert plan.planned_km <= load.weekly_km * (1.05 if care == "none" else 0.6) + 1e-9
    assert all((s.km or 0) <= 1.1 * max(runs) for s in plan.sessions)
    assert any(s.kind == "rest" for s in plan.sessions)
    if care == "reduce":
        assert not any(one.km and other.km for one, other in pairwise(plan.sessions))
        assert [s.how for s in plan.sessions if s.kind == "strength"] == ["Clamshells"] * 3
