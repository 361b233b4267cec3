"""Plan files as people paste them are read, and no value in them is ever changed."""

import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cardmesh import CardmeshError
from cardmesh.plans import plan_from, read_plan, tasks_from

WORDS = "see http://x/*y*/ #1, ] ```"
PLAN = {"plan": [{"task_id": "a", "assignee": "x", "description": WORDS, "input": {"n": [1]}}]}
TEXT = json.dumps(PLAN, indent=2)
COMMENTED = f"""// The user's "plan"
{{"plan": [ /* one
  task */ {{"task_id": "a", "assignee": "x", # who
  "description": "{WORDS}", "input": {{"n": [1,], // last
  }},}},
],}}"""


@pytest.mark.parametrize(
    "text",
    [
        COMMENTED,
        COMMENTED.replace("\n", "\r"),
        f"```json\n{TEXT}\n```\n",
        f"~~~\n{TEXT}\n~~~",
        f"\ufeff```jsonc\n{COMMENTED}\n```".replace("\n", "\r\n"),
        f'Here is "it" [1]:\n\n```\n{TEXT}\n```\n\nThen:\n```sh\ncardmesh run\n```',
        TEXT.replace("  ", "\xa0\xa0"),
    ],
    ids=["comments", "cr", "fence", "tildes", "windows", "chat", "no-break spaces"],
)
def test_a_pasted_plan_is_read(text):
    assert plan_from(tasks_from(text)) == PLAN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('Here:\n```json\n/* a\nb */ [{"a": 1 "b": 2}]\n```', "line 4 column 15"),
        (TEXT[:-8], "Expecting"),
        (r'[{"pattern": "\d+"}]', r"Invalid \\escape"),
        ("[1/**/2]", "column 7"),
        ("[,]", "column 2"),
        ("[1,,]", "column 4"),
        (f"{TEXT} /* open", "Extra data"),
        ('[{"n": NaN}]', "NaN is not a number"),
        ('[{"n": 1, "n": 2}]', "'n' has two values"),
        ("```\n[]\n```\nor\n```\n[]\n```", "lines 1 and 5"),
        ('```\n{"steps": []}\n```', "no tasks"),
        ("plan.json", "not its path"),
    ],
)
def test_what_is_no_plan_is_refused_with_the_cause(text, cause):
    with pytest.raises(CardmeshError, match=cause):
        tasks_from(text)


@given(st.lists(st.text('/*#,]}"\\`~\n\r\xa0\u2028 a')), st.booleans())
def test_no_string_is_changed(strings, fenced):
    text = json.dumps(strings, indent=1, ensure_ascii=False)
    assert read_plan(f"```\n{text}\n```" if fenced else text) == strings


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


YAML = """# Two steps.
plan:
  - {task_id: a, assignee: x, input: {day: 2026-01-02}}
  - task_id: b
    assignee: y
    description: |
      Keep this:
      ```json
      [1]
      ```
    when: tasks.a.ok
    repeat: {max: 2}
"""


@pytest.mark.parametrize("wrap", ["%s", "\ufeff%s", "Here it is:\n````yaml\n%s````\n"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_plan_may_be_yaml(wrap, ending):
    first, second = tasks_from((wrap % YAML).replace("\n", ending))
    assert first.input_json == '{"day":"2026-01-02"}'
    assert (second.when, second.repeat.max, "[1]" in second.description) == ("tasks.a.ok", 2, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [("when: ! has(input.x)", "would drop"), ("when:", "empty"), ("foreach: a", "mean 'for_each'")],
)
def test_yaml_never_changes_a_condition_in_silence(line, cause):
    with pytest.raises(CardmeshError, match=cause):
        tasks_from(f"- task_id: a\n  assignee: x\n  {line}\n")
