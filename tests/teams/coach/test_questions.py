from datetime import date

import pytest

from cardmesh.services.workers.coach import data_agent, knowledge_agent
from cardmesh.testing import LocalWorker

LOG = b"""Activity Type,Date,Distance,Time,Avg HR,Total Ascent,Calories
Running,2025-02-03 07:00:00,8.00,00:48:00,140,40,500
Trail Running,2025-02-16 14:00:00,12.00,01:30:00,150,600,"1,100"
Running,2025-03-03 07:00:00,10.00,00:50:00,160,20,700
Treadmill Running,2025-03-04 19:00:00,5.00,00:30:00,--,--,300
Running,2025-03-16 08:00:00,21.00,02:06:00,155,100,"1,400"
Cycling,2025-03-18 12:00:00,30.00,01:00:00,120,200,600
Pool Swim,2025-03-19 12:00:00,"1,500",00:40:00,--,--,300
Yoga,2025-03-20 12:00:00,--,00:45:00,--,--,100
"""
MARCH = {"first_day": "2025-03-01", "last_day": "2025-03-31"}
FEBRUARY = {"versus_first_day": "2025-02-01", "versus_last_day": "2025-02-28"}


def ask(question=None, **options):
    return LocalWorker(data_agent.worker).call(
        "query_activities", question, files={"activities": LOG}, today=date(2025, 4, 2), **options
    )


@pytest.mark.parametrize(
    ("question", "figure"),
    [
        ({"find": "distance"}, "Distance: 56 km"),
        ({"find": "distance", "first_day": "2025-03-04"}, "Distance: 26 km"),
        ({"find": "distance", "last_day": "2025-02-28"}, "Distance: 20 km"),
        ({"find": "distance", "in_miles": True, **MARCH}, "Distance: 22.37 miles"),
        ({"find": "distance", "statistic": "average", **MARCH}, "Distance: 12 km"),
        ({"find": "distance", "sport": "swim"}, "Distance: 1.5 km"),
        ({"find": "distance", "sport": "trail_run"}, "Distance: 12 km"),
        ({"find": "distance", "on_days": ["weekend"]}, "Distance: 33 km"),
        ({"find": "distance", "begun_in": "evening"}, "Distance: 5 km"),
        ({"find": "count", "over_km": 10}, "Activities: 2"),
        ({"find": "count", "at_least_km": 10, "at_most_km": 12}, "Activities: 2"),
        ({"find": "count", "pace_under": 6}, "Activities: 1"),
        ({"find": "count", "over_minutes": 50}, "Activities: 2"),
        ({"find": "count", "sport": "all_sports"}, "Activities: 8"),
        ({"find": "time", "sport": "yoga"}, "Time: 0:45:00"),
        ({"find": "pace", **MARCH}, "Pace: 5:43 min/km"),
        ({"find": "speed", "sport": "ride"}, "Speed: 30 km/h"),
        ({"find": "heart_rate", **MARCH}, "157.5 bpm; Note: 1 of the 3 activities do not record"),
        ({"find": "climb", "statistic": "highest"}, "Climb: 600 m"),
        ({"find": "calories"}, "Calories: 4000 kcal"),
        ({"find": "streak"}, "Days: 2"),
        ({"find": "longest"}, "Date: 2025-03-16; Distance: 21 km; Time: 2:06:00"),
        ({"find": "fastest", "in_miles": True}, "Pace: 8:03 min/mile"),
        ({"find": "earliest"}, "Date: 2025-02-03"),
        ({"find": "latest", "top": 2}, "Together: 26 km; Each: 21 km (2025-03-16), 5 km"),
        ({"find": "distance", **MARCH, **FEBRUARY}, "Difference: +16 km; Together: 56 km"),
        ({"find": "distance", "group_by": "month"}, "Highest: 36 km (2025-03)"),
        ({"find": "longest", "group_by": "month"}, "Each: 12 km (2025-02), 21 km (2025-03)"),
        ({"find": "distance", "group_by": "week", **MARCH}, "Average: 8.13 km a week"),
        ({"find": "count", "group_by": "day_of_week"}, "Highest: 2 (Monday)"),
        ({"find": "longest", "sport": "hike"}, "No activity from"),
    ],
)
def test_the_asked_value_is_a_key_figure(question, figure):
    assert figure in ask(question).card.summary


@pytest.mark.parametrize(
    ("goals", "km"),
    [
        (["How far did I cycle in March?"], 30),
        (["二月最长的一次是多远？"], 12),
        (["How far did I run in March on runs over 10 km?"], 21),
        (["How far did I run in March?", "how far the month before?"], 20),
        (["How far in April?", "and the month before?", "and how far the month before?"], 20),
        (["三月跑了多远", "再上个月跑了多远"], 20),
        (["How far did I run in February?", "and what was the longest?"], 12),
        (["How far did I run in February?", "what was my longest run?"], 12),
        (["How far did I run in February?", "what was my longest run ever?"], 21),
        (["How far did I cycle in March?", "What was the longest?"], 30),
        (["How far did I cycle in March?", "我跑得最快的一次"], 10),
        (["How many runs under 11 km in March?", "What was the longest?"], 10),
        (["How many runs under 11 km in March?", "How far did I run in February?"], 20),
        (["My knee hurt yesterday", "What was my longest run?"], 21),
    ],
)
def test_with_no_model_plain_questions_and_follow_ups_are_read_whole(goals, km):
    outcome = ask(goal=goals[-1], earlier_goals=goals[:-1])
    assert (outcome.data["km"], list(outcome.card.reading.unread)) == (km, [])


@pytest.mark.parametrize(
    "goal",
    [
        "What was my second longest run?",
        "What was my longest week?",
        "What was my fastest 10k?",
        "What is my median distance?",
        "What is my average cadence?",
        "How many runs over 10k did I do?",
        "How many miles did I run in runs over 6 miles?",
        "How many weeks did I run over 40 km?",
        "How far did I run on Sunday?",
        "How far did I run the week before March 10?",
        "How far did I run and cycle in March?",
        "How far did I run in March excluding Sundays?",
        "How far did I run in the rain?",
    ],
)
def test_with_no_model_a_question_that_is_read_in_part_does_not_pass_as_answered(goal):
    outcome = ask(goal=goal)
    assert outcome.status == "needs_input" or outcome.card.reading.unread


def test_a_kept_scope_is_said():
    earlier = ["How far did I cycle in March?"]
    assert "keeps the scope" in ask(goal="How many hours?", earlier_goals=earlier).data["caveat"]
    assert ask(goal="How far did I run in March?", earlier_goals=earlier).data["caveat"] is None


@pytest.mark.parametrize(
    ("goal", "answer"),
    [
        ("How many weeks did I run over 40 km?", "count"),
        ("How many rest days did I have in March?", "active days"),
    ],
)
def test_a_figure_picked_from_the_choices_does_not_pass_as_the_answer(goal, answer):
    assert answer in ask(goal=goal).card.question.choices
    outcome = ask(goal=goal, answers=[answer])
    assert outcome.status == "degraded" and goal in outcome.data["caveat"]


def test_the_highest_average_is_not_passed_off_as_a_peak():
    outcome = ask(goal="What was my highest heart rate in March?")
    assert outcome.status == "degraded" and "no peak" in outcome.data["caveat"]


def test_calories_are_of_every_sport_unless_one_is_named():
    assert ask(goal="How many calories did I burn in March?").data["calories"] == 3400
    assert ask(goal="How many calories did I burn running in March?").data["calories"] == 2400


def test_a_best_time_is_not_the_longest():
    assert ask(goal="What is my best 5k time?").data["pace_per_km"] == "5:00"


@pytest.mark.parametrize(
    ("goal", "status"),
    [
        ("How many long runs did I do?", "declined"),
        ("What is my cadence?", "declined"),
        ("Am I getting faster?", "declined"),
        ("我的步频是多少", "declined"),
        ("How can I improve my cadence?", "succeeded"),
        ("I am new to this. What is a tempo run?", "succeeded"),
        ("What is a negative split?", "degraded"),
    ],
)
def test_with_no_model_the_library_succeeds_only_on_theory_that_it_has(goal, status):
    outcome = LocalWorker(knowledge_agent.worker).call(goal=goal)
    assert outcome.status == status
