"""The concierge against published charts and questionnaires."""

import json

import pytest

from cardmesh import localize
from cardmesh.services.workers.concierge import chart
from cardmesh.services.workers.concierge.questionnaire import catalogue
from cardmesh.testing import LocalWorker


@pytest.fixture(scope="module")
def cases(shared_data):
    return json.loads((shared_data / "charts" / "cases.json").read_text("utf-8"))


def cast(skill, goal, **settings):
    outcome = LocalWorker(chart.worker).call(skill, settings, goal=goal)
    assert outcome.status == "succeeded", outcome.card
    return outcome.data


def test_four_pillars_match(cases):
    for case in cases["four_pillars"]:
        for change in [case["day_changes_at"]] if case["day_changes_at"] else ["00:00", "23:00"]:
            data = cast("four_pillars", case["time"], day_changes_at=change)
            assert (data["four_pillars"], data["day_changes_at"]) == (case["pillars"], change)


def test_year_and_month_pillars_match(cases):
    for case in cases["year_month"]:
        pillars = cast("four_pillars", case["time"])["four_pillars"].split()
        assert pillars[:2] == [case["year"], case["month"]], case


def test_leap_months_match(cases):
    for case in cases["leap_month"]:
        year, month, day = case["lunar"]
        goal = f"农历{year}年{'闰' * case['leap']}{month}月{day}日 12:00"
        assert cast("four_pillars", goal)["solar_date"] == case["solar"]


def test_zi_wei_charts_match(cases):
    for case in cases["ziwei"]:
        options = case["options"]
        data = cast(
            "zi_wei",
            f"{case['solar']} {min(2 * case['time_index'], 23):02}:30，性别是女的",
            year_starts_at="li_chun" if options.get("yearDivide") == "exact" else "new_year",
            day_changes_at="00:00" if options.get("dayDivide") == "current" else "23:00",
            split_leap_month=options.get("fixLeap", True),
        )
        ours = ("life_palace", "life_ruler", "body_ruler", "five_elements_class")
        theirs = ("soul_palace", "soul", "body", "five_elements")
        assert [data[name] for name in ours] == [case[name] for name in theirs]
        assert data["body_palace"][0] == case["body_palace"]


@pytest.mark.parametrize(("name", "key"), [("PHQ-9", "phq9"), ("GAD-7", "gad7")])
def test_items_and_bands_match(shared_data, name, key):
    source = json.loads((shared_data / "questionnaires" / "phq9_gad7.json").read_text("utf-8"))
    form = catalogue()[name]
    assert [localize(item, "en") for item in form.items] == source[key]["items"]
    assert form.positive_from == source[key]["screen_positive_from"]
    for low, high, band in source[key]["bands"]:
        assert {form.band(total)[0].name["en"] for total in range(low, high + 1)} == {band}
