"""From words to skills, regions and periods."""

import json
import re
from datetime import date

import pytest

from cardmesh.matcher import Matcher
from cardmesh.matcher.skills import candidates_of
from cardmesh.services.workers.sales import analyst, data_fetcher, data_processor, deck_builder
from cardmesh.services.workers.sales.examples import EXAMPLES
from cardmesh.services.workers.sales.ledger import Ledger
from cardmesh.services.workers.sales.mentions import WORDS
from cardmesh.services.workers.sales.reading import read_request
from cardmesh.services.workers.sales.roles import find_roles, usual_columns
from cardmesh.services.workers.sales.wording import Wording
from cardmesh.tables import scan_table
from tests.teams.sales.pipeline import DEMO, SHOP, call, fetch, figures, review, succeeded

# Each skill brings in those before it that it needs, so the last one picked decides the plan.
SKILLS = ["query_sales", "query_inventory", "aggregate_weekly", "find_anomalies", "build_deck"]


@pytest.fixture(scope="module")
def matcher():
    modules = (data_fetcher, data_processor, analyst, deck_builder)
    candidates = candidates_of([module.worker._describe() for module in modules])
    return Matcher([each for each in candidates if each.examples])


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


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("Show us sales in February", 380),
        ("March sales without rugs", 135),
        ("Sales in Leeds", 172),
        ("Sales of tea in the North region", 50),
        ("Sales except tea and mugs in the South", 450),
        ("除了Rugs以外2月的销售额", 80),
        ("Sales of order 4", 350),
        ("How many mugs did Bath sell?", 10),
        ("Margin in January", 69),
        ("The two best categories, and their sum", 722),
        ("Sales by city in February", [("Bath", 350), ("York", 30)]),
        ("Sales of rugs or mugs in the North", [("Rugs", 140), ("Mugs", 12)]),
        ("Leeds vs York", [("Leeds", 172), ("York", 45)]),
        ("Which month sold least?", [("2026-01", 182), ("2026-03", 275), ("2026-02", 380)]),
        ("Compare February with January", [("2026-01", 182), ("2026-02", 380)]),
        ("Sales in February and the month before", [("2026-01", 182), ("2026-02", 380)]),
    ],
)
def test_what_the_data_names_is_read_with_no_model(goal, expected):
    data = succeeded(fetch(goal, files=SHOP)).data
    if isinstance(expected, list):
        assert [row[:2] for row in figures(data)] == expected
    else:
        assert (data["total_sales"] or data["value"]) == expected


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("Average sales", "Average"),
        ("Sales over 100", "over 100"),
        ("Sales > 100", "> 100"),
        ("Sales in 2026 except February", "except February"),
        ("Sales before February", "before February"),
        ("Sales of tea or in the North", "or"),
        ("Tea in the North and rugs in the South", "rugs"),
        ("Tea in January and rugs in March", "March"),
        ("Forecast sales", "Forecast"),
        ("Number of sales", "Number"),
        ("How many orders were there?", "How many orders"),
        ("The largest sale", "largest"),
        ("Which cities did not sell?", "not sell"),
        ("Cities with at least 3 units", "3"),
        ("Weekly sales in Atlantis", "Atlantis"),
        ("火星区的销售", "火星区"),
    ],
)
def test_anything_else_is_named_and_does_not_succeed(goal, words):
    outcome = fetch(goal, files=SHOP, earlier_goals=["Sales by region"])
    assert outcome.status == "degraded"
    assert f"“{words}”" in outcome.data["unread"]


@pytest.mark.parametrize(
    ("goals", "total"),
    [
        (["February sales without rugs", "and the month before?"], 32),
        (["February sales without rugs", "only the North"], 30),
        (["Sales in the North", "only tea", "what about the South?", "in February"], 50),
        (["Sales in the North", "all regions"], 837),
        (["Tea and mugs in January", "without tea"], 12),
        (["Sales of tea in February", "now make slides"], 80),
        (["2月South的销售额", "那前一个月呢"], 150),
        (["Sales in Brazil\nNorth", "and February?"], 30),
        (["Sales of tea in February", "Sales in January"], 182),
        (["Sales in March", "Which category sold the most?"], 275),
        (["Sales in March", "Which month sold the most?"], 837),
        (["Tea in February", "Which category sold the most?"], 380),
        (["Tea in February", "Sales overall"], 837),
        (["Sales by city in March", "Sales of mugs"], 120),
        (["March sales without rugs", "and with rugs?"], 275),
        (["March sales without rugs", "only rugs"], 140),
        (["Tea in January", "and with mugs?"], 32),
        (["Sales in the North in March", "all regions, cheers", "now make slides"], 275),
    ],
)
def test_a_follow_up_keeps_the_rest_of_the_scope_and_a_new_question_does_not(goals, total):
    outcome = fetch(goals[-1], earlier_goals=goals[:-1], files=SHOP)
    assert succeeded(outcome).data["total_sales"] == total


def test_a_kept_scope_is_said_and_a_count_is_named():
    data = fetch("How many units?", earlier_goals=["March sales without rugs"], files=SHOP).data
    assert data["answer"] == "Quantity: **11**."
    assert "2026-03-01 to 2026-03-31; Category is not Rugs" in data["notices"][0]


def test_varying_a_question_that_was_read_in_part_does_not_make_it_whole():
    outcome = fetch("and February?", earlier_goals=["Average sales in March"], files=SHOP)
    assert outcome.status == "degraded" and "“Average”" in outcome.data["unread"]


def test_closing_stock_is_not_passed_off_as_stock_by_month():
    assert "“month”" in fetch("Stock by month", skill="query_inventory").data["unread"]


def test_every_example_is_wholly_read():
    skills = [name for name in EXAMPLES if name != "describe_sales"]
    scan = scan_table(SHOP["sales"], "shop", usual_columns("sales"))
    ledger = Ledger(scan, "shop", "sales", find_roles(scan, "sales", (), ()), Wording("en"))
    goals = [goal for skill in skills for goal in EXAMPLES[skill]]
    assert {g: r.unread for g in goals if (r := read_request(g, ledger, date.today())).unread} == {}


def test_the_query_does_not_speak_of_other_skills_work():
    """The mesh takes a word in a chosen skill's texts as understood."""
    info = data_fetcher.worker._describe()
    [skill] = [skill for skill in info.skills if skill.name == "query_sales"]
    schemas = [json.loads(skill.input_schema_json), json.loads(skill.output_schema_json)]
    text = json.dumps([info.description, skill.description, *skill.examples, schemas]).lower()
    words = WORDS["cues"]["stock"] + WORDS["cues"]["review"]
    assert [word for word in words if re.search(rf"\b{word}s?\b", text)] == []


def test_the_catch_all_takes_only_what_names_the_data_and_heeds_the_callers_input():
    def caught(goal, input=None, **options):
        return fetch(goal, input, "query_by_names", files=SHOP, **options)

    assert caught("Tea in February", {"region": "North"}).data["total_sales"] == 30
    assert caught("Book me a flight").status == "declined"
    assert caught("only the North", earlier_goals=["Stock in March"]).status == "declined"


@pytest.mark.parametrize("skill", SKILLS[:2])
@pytest.mark.parametrize(
    ("goal", "name", "offered"),
    [
        ("东北区的销售", "东北", "华东区"),
        ("华东和西北的销售", "西北", "华东区"),
        ("brazil sales", "brazil", "East China"),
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


def test_a_period_with_no_rows_gets_a_question_whose_choice_can_be_given_back():
    question = fetch("Sales in 2019").card.question
    assert "2025-09-15 to 2026-03-18" in question.text
    assert fetch("Sales in 2019", answers=question.choices).data["start"] == "2025-09-15"


def test_a_period_longer_than_the_data_is_cut_and_says_so():
    data = fetch("East China sales in 2025").data
    assert (data["start"], data["end"]) == ("2025-09-15", "2025-12-31")
    assert "covers only 2025-09-15 to 2025-12-31" in data["remarks"][-1]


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
