"""The sales team through the `cardmesh` command."""

import json
import re
from datetime import datetime

import pytest
from pptx import Presentation

from cardmesh.testing import Reply
from tests.teams.running import ModelledTeam, Team
from tests.teams.sales.pipeline import SHOP
from tests.teams.writer import state_the_first_values


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with Team(tmp_path_factory.mktemp("sales")).up("sales") as running:
        yield running


@pytest.fixture(scope="module")
def modelled(tmp_path_factory):
    with ModelledTeam(tmp_path_factory.mktemp("sales")).up("sales") as running:
        yield running


def tasks_of(run):
    assert run["state"] == "RUN_STATE_SUCCEEDED"
    return {task["skill"]: task for task in run["tasks"]}


def test_the_demo_writes_the_deck_and_its_two_fetches_overlap(team, tmp_path):
    run = team("demo", "sales", "--out", tmp_path / "out")
    tasks = tasks_of(run)
    assert len(tasks) == 5
    fetches = [tasks["query_sales"], tasks["query_inventory"]]
    starts = [datetime.fromisoformat(task["start_time"]) for task in fetches]
    ends = [datetime.fromisoformat(task["finish_time"]) for task in fetches]
    assert max(starts) < min(ends)
    [deck] = (tmp_path / "out").rglob("*.pptx")
    assert "饮料、家电、生鲜" in Presentation(deck).slides[1].shapes.title.text


def test_weekly_totals_of_a_sales_file_make_no_deck_and_say_that_stock_was_left_out(team):
    (team.folder / "a.csv").write_text("Date,Amount\n2024-01-15,1234\n2024-01-23,567\n")
    request = ["sales", "Weekly totals, please", "--file", "sales=a.csv", "--out", "out"]
    run = team("run", *request)
    assert set(tasks_of(run)) == {"query_sales", "query_inventory", "aggregate_weekly"}
    [report] = (team.folder / "out").iterdir()
    assert "567" in report.read_text("utf-8")
    assert "Stock was not analysed" in report.read_text("utf-8")


def test_follow_ups_keep_their_scope_and_each_report_opens_with_the_figure(team):
    (team.folder / "shop.csv").write_bytes(SHOP["sales"])
    turns = {
        "February sales without rugs": "**80**",
        "only the North": "**30**",
        "and the month before?": "**32**",
    }
    for goal, figure in turns.items():
        run = team("run", "sales", goal, "--file", "sales=shop.csv", "--conversation", "shop")
        assert run["state"] == "RUN_STATE_SUCCEEDED"
        assert figure in run["report"]["markdown"].partition("\n## ")[0]


def test_with_a_model_a_question_takes_two_calls_and_the_report_is_only_the_answer(modelled):
    (modelled.folder / "shop.csv").write_bytes(SHOP["sales"])
    query = {"filters": [{"values": ["mug"]}], "measures": [{"column": "quantity"}]}

    def write(request):
        cell = re.search(r"(A\d+) Result = ", request["messages"][-1]["content"])[1]
        return f"You sold {{{cell}}} mugs.\n{{evidence: none}}"

    with modelled.script(Reply(tasks=[("data_fetcher.query_sales", query)]), write):
        run = modelled("run", "sales", "How many mugs went?", "--file", "sales=shop.csv")
    assert run["report"]["markdown"].strip() == "You sold 11 mugs."
    assert run["usage"]["model_calls"] == 2


def test_a_models_own_reply_stands_and_costs_one_call(modelled):
    with modelled.script(Reply("Hello! Ask me about sales.", tasks=[])):
        run = modelled("run", "sales", "Hello, can you do sales?")
    assert run["report"]["markdown"].strip() == "Hello! Ask me about sales."
    assert run["usage"]["model_calls"] == 1


def test_with_a_model_the_demo_takes_two_calls(modelled):
    skills = [
        "data_fetcher.query_sales",
        "data_fetcher.query_inventory",
        "data_processor.aggregate_weekly",
        "analyst.find_anomalies",
        "deck_builder.build_deck",
    ]
    plan = Reply(
        tasks=[(skill, {"region": "华东区"} if "query" in skill else {}) for skill in skills]
    )
    with modelled.script(plan, state_the_first_values):
        run = modelled("demo", "sales")
    assert run["state"] == "RUN_STATE_SUCCEEDED"
    assert run["usage"]["model_calls"] == 2


def test_a_models_query_with_no_region_is_for_all_of_them_whatever_the_request_names(modelled):
    (modelled.folder / "a.csv").write_text(
        "Date,Region,Amount\n2024-01-15,North,10\n2024-01-16,South,5\n"
    )
    queries = [("data_fetcher.query_sales", values) for values in ({}, {"region": "North"})]
    request = ["sales", "What share came from the North?", "--file", "sales=a.csv"]
    with modelled.script(Reply(tasks=queries), then=state_the_first_values):
        run = modelled("run", *request)
    assert run["state"] == "RUN_STATE_SUCCEEDED"
    results = [json.loads(task["result"]["data_json"]) for task in run["tasks"]]
    assert [each["total_sales"] for each in results] == [15, 10]
