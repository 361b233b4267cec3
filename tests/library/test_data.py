"""Payloads, plans, schemas and excerpts."""

from datetime import date

import pytest
from pydantic import BaseModel

from cardmesh import CardmeshError
from cardmesh.client.plans import plan_from, tasks_from
from cardmesh.models.prompting import excerpt
from cardmesh.schema import payloads
from cardmesh.schema.validation import problems
from cardmesh.schema.walking import schema_at


@pytest.mark.parametrize("text", ["NaN", "[1e999]", "[" * 70 + "]" * 70, "[" * 100_000], ids=len)
def test_json_that_other_languages_cannot_read_is_refused(text):
    with pytest.raises(ValueError, match=r"JSON can hold|nested deeper"):
        payloads.loads(text)


def test_a_plan_survives_being_saved():
    plan = {
        "plan": [
            {"task_id": "a", "assignee": "x", "input": {"id": 9223372036854775807}},
            {"task_id": "b", "assignee": "y", "input_from": {"k": "a/k"}, "deadline_seconds": 2},
        ]
    }
    assert plan_from(tasks_from(plan)) == plan


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"tasks": []}, "no tasks"),
        ([{"task_id": "a"}], "task a: assignee"),
        ([{"task_id": "a", "assignee": "x", "depends": []}], "task a: depends"),
        (["a"], "task 1"),
        ([{"task_id": "a", "assignee": "x", "input": {"n": float("nan")}}], "task a"),
        ([{"task_id": "a", "assignee": "x", "input": {"n": object()}}], "task a"),
    ],
)
def test_a_bad_plan_names_the_task(plan, message):
    with pytest.raises(CardmeshError, match=message):
        tasks_from(plan)


def test_a_plan_written_in_python_may_hold_dates():
    [task] = tasks_from([{"task_id": "a", "assignee": "x", "input": {"day": date(2026, 1, 2)}}])
    assert task.input_json == '{"day":"2026-01-02"}'


class Node(BaseModel):
    day: date
    children: list["Node"] | None = None


def test_pointers_follow_references_and_stop_at_unknown_fields():
    schema = Node.model_json_schema()
    assert schema_at(schema, "/children/0/day")["format"] == "date"
    assert schema_at(schema, "/children/0/week") is None


def test_problems_say_where_and_stay_short():
    schema = Node.model_json_schema()
    [problem] = problems({"day": "2026-01-01", "children": [{"day": "x" * 9000}]}, schema)
    assert problem.startswith("children/0/day: ") and len(problem) < 400


def test_a_partial_value_may_lack_only_its_own_fields():
    schema = Node.model_json_schema()
    assert problems({}, schema, partial=True) == []
    assert problems({"children": [{}]}, schema, partial=True)


@pytest.mark.parametrize("data", [{"rows": list(range(5000))}, {str(n): n for n in range(300)}])
def test_an_excerpt_is_whole_if_it_fits_and_else_shows_that_it_was_cut(data):
    assert payloads.loads(excerpt(data, {}, 100_000)) == data
    for room in (50, 1000):
        text = excerpt(data, {}, room)
        assert len(text) <= room + 7 and "…" in text
