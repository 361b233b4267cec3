from typing import Annotated, Literal

from pydantic import BaseModel

from cardmesh.schema.facts import facts_of
from cardmesh.schema.marks import Mark


class Reading(BaseModel):
    station: str
    year: int
    depth: Annotated[float, Mark({"en": "Depth", "zh": "水深"}, unit={"en": "m", "zh": "米"})]


class Survey(BaseModel):
    name: str
    readings: Annotated[list[Reading], Mark("Readings", key=True, section="water")]
    flow: Annotated[dict[str, float], Mark("Flow", unit="l/s")]
    grade: Annotated[Literal["a", "b"], Mark(values={"a": {"en": "good", "zh": "良好"}})]
    raw: Annotated[list[int], Mark(hidden=True)]


SURVEY = {
    "name": "Lake",
    "readings": [{"station": "North", "year": 2024, "depth": 0.1 + 0.2}],
    "flow": {"in/out": 4.0},
    "grade": "a",
    "raw": [1, 2],
}


def survey(language="en"):
    facts = facts_of(SURVEY, Survey.model_json_schema(), task_id="t", language=language)
    return {fact.pointer: fact for fact in facts}


def test_each_scalar_is_a_fact_in_order_and_hidden_fields_are_left_out():
    assert list(survey()) == [
        "/name",
        "/readings/0/station",
        "/readings/0/year",
        "/readings/0/depth",
        "/flow/in~1out",
        "/grade",
    ]


def test_a_fact_knows_its_row_and_inherits_its_parents_marks():
    depth = survey()["/readings/0/depth"]
    assert (depth.task_id, depth.label, depth.text, depth.unit) == ("t", "Depth", "0.3", "m")
    assert depth.about == ("Lake", "Readings", "North", "Year 2024")
    assert (depth.mark.key, depth.mark.section) == (True, "water")


def test_the_entries_of_a_map_are_labelled_by_key_and_share_its_unit():
    flow = survey()["/flow/in~1out"]
    assert (flow.label, flow.text, flow.unit) == ("in/out", "4", "l/s")


def test_labels_units_and_choices_come_in_the_wanted_language():
    facts = survey("zh")
    assert (facts["/readings/0/depth"].label, facts["/readings/0/depth"].unit) == ("水深", "米")
    assert facts["/grade"].text == "良好"


def test_a_long_integer_is_shown_exactly():
    assert facts_of(1234567890123456789)[0].text == "1234567890123456789"


def test_data_may_nest_deeper_than_python_recurses():
    data = 1
    for _ in range(3000):
        data = [data]
    assert [fact.value for fact in facts_of(data)] == [1]
