"""The sales team through the `cardmesh` command."""

import json
from datetime import datetime

from pptx import Presentation

from cardmesh.testing import Reply, ScriptedModel
from tests.teams.sales.pipeline import run_command
from tests.teams.writer import state_the_key_figures


def tasks_of(run):
    return {task["skill"]: task for task in run["tasks"]}


def test_the_demo_writes_the_deck_and_its_two_fetches_overlap(tmp_path):
    run = run_command(tmp_path, "demo", "sales", "--out", tmp_path / "out")
    tasks = tasks_of(run)
    assert len(tasks) == 5
    fetches = [tasks["query_sales"], tasks["query_inventory"]]
    starts = [datetime.fromisoformat(task["start_time"]) for task in fetches]
    ends = [datetime.fromisoformat(task["finish_time"]) for task in fetches]
    assert max(starts) < min(ends)
    [deck] = (tmp_path / "out").rglob("*.pptx")
    assert "饮料、家电、生鲜" in Presentation(deck).slides[1].shapes.title.text


def test_weekly_totals_of_a_sales_file_make_no_deck_and_say_that_stock_was_left_out(tmp_path):
    (tmp_path / "a.csv").write_text("Date,Amount\n2024-01-15,1234\n2024-01-23,567\n")
    request = ["sales", "Weekly totals, please", "--file", "sales=a.csv", "--out", "out"]
    run = run_command(tmp_path, "run", *request)
    assert set(tasks_of(run)) == {"query_sales", "query_inventory", "aggregate_weekly"}
    [report] = (tmp_path / "out").iterdir()
    assert "567" in report.read_text("utf-8")
    assert "Stock was not analysed" in report.read_text("utf-8")


def test_with_a_model_the_demo_takes_two_calls(tmp_path):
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
    with ScriptedModel(plan, state_the_key_figures) as model:
        run = run_command(tmp_path, "demo", "sales", model=model.env)
    assert run["state"] == "RUN_STATE_SUCCEEDED"
    assert run["usage"]["model_calls"] == 2


def test_a_models_query_with_no_region_is_for_all_of_them_whatever_the_request_names(tmp_path):
    (tmp_path / "a.csv").write_text("Date,Region,Amount\n2024-01-15,North,10\n2024-01-16,South,5\n")
    queries = [("data_fetcher.query_sales", values) for values in ({}, {"region": "North"})]
    request = ["sales", "What share came from the North?", "--file", "sales=a.csv"]
    with ScriptedModel(Reply(tasks=queries), then=state_the_key_figures) as model:
        run = run_command(tmp_path, "run", *request, model=model.env)
    results = [json.loads(task["result"]["data_json"]) for task in run["tasks"]]
    assert [each["total_sales"] for each in results] == [15, 10]
