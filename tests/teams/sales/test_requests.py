"""From words to skills, regions and periods."""

import pytest

from cardmesh.matcher import Matcher
from cardmesh.matcher.skills import candidates_of
from cardmesh.services.workers.sales import analyst, data_fetcher, data_processor, deck_builder
from tests.teams.sales.pipeline import DEMO, call, fetch, review

# Each skill brings in those before it that it needs, so the last one picked decides the plan.
SKILLS = ["query_sales", "query_inventory", "aggregate_weekly", "find_anomalies", "build_deck"]


@pytest.fixture(scope="module")
def matcher():
    modules = (data_fetcher, data_processor, analyst, deck_builder)
    return Matcher(candidates_of([module.worker._describe() for module in modules]))


def test_the_demo_request_is_matched_with_confidence(matcher):
    selection = matcher.select(DEMO)
    assert selection.confident
    assert {match.candidate.skill for match in selection.matches} >= set(SKILLS[2:])


@pytest.mark.parametrize(
    ("request_", "last"),
    [
        ("华东区上个月卖了多少钱", "query_sales"),
        ("total revenue in France", "query_sales"),
        ("how much inventory is left in North China", "query_inventory"),
        ("weekly totals for Germany", "aggregate_weekly"),
        ("华东区每周销售额", "aggregate_weekly"),
        ("按周汇总销售，不要 PPT", "aggregate_weekly"),
        ("weekly sales totals only, no slides", "aggregate_weekly"),
        ("which categories spiked?", "find_anomalies"),
        ("按周汇总并找出异常", "find_anomalies"),
        ("slides for France please", "build_deck"),
        ("帮我做个华北区的PPT", "build_deck"),
        ("What's the weather in Paris?", None),
        ("帮我订一张机票", None),
    ],
)
def test_a_request_goes_no_further_than_it_asks(matcher, request_, last):
    picked = [match.candidate.skill for match in matcher.select(request_).matches]
    assert max(picked, key=SKILLS.index, default=None) == last


def test_every_spelling_of_a_region_gives_the_same_sales():
    goals = ["华东的销售", "华东区的销售", "华东地区的销售", "East China's sales", "Sales in 华东"]
    totals = {fetch(goal).data["total_sales"] for goal in goals}
    totals.add(fetch("Sales", {"region": "eastern china"}).data["total_sales"])
    assert len(totals) == 1
    assert totals != {fetch("Sales").data["total_sales"]}


@pytest.mark.parametrize(
    ("goal", "regions"),
    [
        ("华东和华北的销售", {"华东区", "华北区"}),
        ("除了华东以外的销售", {"华北区", "华南区", "西南区"}),
        ("All regions except East China", {"North China", "South China", "Southwest China"}),
        ("全国销售", set()),
    ],
)
def test_several_regions_and_exceptions_are_read(goal, regions):
    data = fetch(goal).data
    assert set(data["regions"]) == regions
    assert len(data["notices"]) == 1


@pytest.mark.parametrize("goal", ["Show us sales in March", "按区域和品类汇总", "Sales for Drinks"])
def test_a_request_with_no_region_covers_them_all_and_says_so(goal):
    data = fetch(goal).data
    assert data["regions"] == []
    assert any("4" in notice for notice in data["notices"])


@pytest.mark.parametrize("skill", SKILLS[:2])
@pytest.mark.parametrize(
    ("goal", "name", "offered"),
    [
        ("东北区的销售", "东北", "华东区"),
        ("把火星区的销售按周汇总", "火星", "华东区"),
        ("brazil sales", "Brazil", "East China"),
        ("Weekly sales in Atlantis", "Atlantis", "East China"),
    ],
)
def test_a_region_that_the_data_lacks_gets_a_question(skill, goal, name, offered):
    question = fetch(goal, skill=skill).card.question
    assert name in question.text
    assert offered in question.text
    assert question.field == "region"


@pytest.mark.parametrize(
    ("answer", "regions"),
    [("华南", ["South China"]), ("all", []), ("华东和华北", ["East China", "North China"])],
)
def test_the_answer_settles_the_region(answer, regions):
    assert fetch("Sales in Brazil", answers=[answer]).data["regions"] == regions


def test_a_missing_region_beside_a_known_one_is_named():
    assert any("西北" in notice for notice in fetch("华东和西北的销售").data["notices"])


def test_a_period_with_no_rows_gets_a_question_whose_choice_can_be_given_back():
    question = fetch("Sales in 2019").card.question
    assert "2025-09-15 to 2026-03-18" in question.text
    assert fetch("Sales in 2019", answers=question.choices).data["start"] == "2025-09-15"


def test_a_period_longer_than_the_data_is_cut_and_says_so():
    data = fetch("East China sales in 2025").data
    assert (data["start"], data["end"]) == ("2025-09-15", "2025-12-31")
    assert "covers only 2025-09-15 to 2025-12-31" in data["notices"][-1]


def test_only_the_fields_asked_for_are_totalled():
    assert fetch("Sales").data["units_sold"] > 0
    assert fetch("Sales", {"fields": ["amount"]}).data["units_sold"] is None


@pytest.mark.parametrize(
    ("constraints", "problem"),
    [
        ({"region": "华东", "granularity": "weekly"}, ""),
        ({"region": "North China"}, "the result is for East China"),
        ({"granularity": "day"}, "gives weekly rows"),
    ],
)
def test_results_are_checked_against_the_tasks_constraints(constraints, problem):
    done = review("East China sales")
    both = {"sales": done.sales, "inventory": done.inventory}
    for outcome in (
        call(data_processor, "aggregate_weekly", both, constraints=constraints),
        call(analyst, "find_anomalies", {"weekly": done.weekly}, constraints=constraints),
    ):
        assert outcome.status == ("failed" if problem else "succeeded")
        assert problem in outcome.card.error.message


def test_a_fetch_for_another_region_than_its_constraint_is_refused():
    outcome = fetch("Sales", {"region": "华北"}, constraints={"region": "华东"})
    assert "the result is for North China" in outcome.card.error.message
