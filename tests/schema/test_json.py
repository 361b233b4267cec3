"""Reading JSON, and checking it against a schema."""

from datetime import date

import pytest
from pydantic import BaseModel

from cardmesh.schema import payloads
from cardmesh.schema.validation import problems
from cardmesh.schema.walking import schema_at


@pytest.mark.parametrize("text", ["NaN", "[1e999]", "[" * 70 + "]" * 70, "[" * 100_000], ids=len)
def test_json_that_other_languages_cannot_read_is_refused(text):
    with pytest.raises(ValueError, match=r"JSON can hold|nested deeper"):
        payloads.loads(text)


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
