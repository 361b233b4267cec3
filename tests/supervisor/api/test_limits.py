import json
import re

import pytest
from pydantic import BaseModel

from cardmesh import CardmeshError
from cardmesh import v1 as pb
from cardmesh.services.supervisor.run.formats import check_format
from cardmesh.services.supervisor.run.inputs import converted
from cardmesh.services.supervisor.run.results import accept
from cardmesh.v1 import storage_pb2, supervisor_pb2
from tests.desk import Desk, start
from tests.fuzz.targets import ROSTER, TODAY
from tests.mesh import state

DOUBLING = {f"n{i}": {"allOf": [{"$ref": f"#/$defs/n{i + 1}"}] * 2} for i in range(25)}


def test_no_request_has_a_field_for_a_path_an_address_or_a_module():
    waiting = [
        method.input_type
        for module in (supervisor_pb2, storage_pb2)
        for service in module.DESCRIPTOR.services_by_name.values()
        for method in service.methods
    ]
    names = set()
    while waiting:
        fields = waiting.pop().fields
        names |= {field.name for field in fields}
        waiting += [field.message_type for field in fields if field.message_type]
    assert "digest" in names
    assert not [name for name in names if re.search("path|address|ur[il]|module|host|dir", name)]


@pytest.mark.parametrize(
    ("schema", "complaint"),
    [
        ({"properties": {"text": {"pattern": "^(a+)+$"}}}, "'pattern' is not allowed"),
        ({"patternProperties": {"^(a+)+$": {}}}, "'patternProperties' is not allowed"),
        ({"$ref": "other.json"}, "must be #/"),
        ({"$ref": "#"}, "must be #/"),
        ({"$ref": "#/const", "const": {"pattern": "a"}}, "must be #/"),
        ({"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/a"}}}, "refers to itself"),
        ({"$ref": "#/$defs/n12", "$defs": {**DOUBLING, "n25": {}}}, "more than 2,000 parts"),
        ({"type": "thing"}, "not valid"),
    ],
)
def test_an_output_format_cannot_reach_out_or_take_for_ever(schema, complaint):
    with pytest.raises(ValueError, match=complaint):
        check_format(json.dumps(schema))


def test_an_output_format_from_a_model_class_is_accepted():
    class Fabric(BaseModel):
        pattern: str = "plain"

    class Order(BaseModel):
        fabrics: list[Fabric] | None

    assert check_format(json.dumps(Order.model_json_schema())) is None
    assert check_format('{"dependentRequired": {"pattern": ["size"]}}') is None


async def test_a_request_past_a_limit_is_refused_and_leaves_no_run(keyed):
    client = await keyed.client("limits")

    def planned(**fields):
        return {"plan": [pb.PlannedTask(task_id="a", assignee="desk", skill="echo", **fields)]}

    for fields, complaint in [
        ({"goal": "a" * 20_001}, "the limit is 20,000"),
        ({"team": "a" * 10**6}, "the limit is 128"),
        ({"user": "a\nb"}, "control character"),
        ({"user": "a\u202eb"}, "control character"),
        ({"deadline_seconds": 1e9}, "to 315,360,000"),
        ({"user": "a" * 129}, "the limit is 128"),
        ({"labels": {str(n): "" for n in range(33)}}, "the limit is 32"),
        ({"input_json": " " * (2**24 + 1)}, "the limit is 16,777,216"),
        ({"input_json": '{"a":' * 10_000 + "1" + "}" * 10_000}, "deeper than 64"),
        ({"files": [pb.Artifact()] * 5001}, "the limit is 5,000"),
        ({"files": [pb.Artifact(name="a", digest="../mesh.yaml")]}, "digest that PutArtifact"),
        ({"plan": planned()["plan"] * 1001}, "max_tasks is 1000"),
        (planned(description="a" * 20_001), "the limit is 20,000"),
        (planned(output_format='{"pattern": "a"}'), "'pattern' is not allowed"),
    ]:
        with pytest.raises(CardmeshError, match=complaint):
            await client.call(pb.CreateRunRequest(**{"team": "desk", "goal": "Echo", **fields}))
    assert not (await client.call(pb.ListRunsRequest())).runs


def test_a_long_text_is_not_searched_for_a_value():
    schema = {"properties": {"kg": {"type": "integer"}}}
    assert converted({"kg": "twelve"}, schema, TODAY) == {"kg": 12}
    long = {"kg": "twelve" + " or so" * 100}
    assert converted(long, schema, TODAY) == long


def test_a_number_too_large_to_check_refuses_the_result():
    form = json.dumps({"properties": {"kg": {"multipleOf": 10**400}}})
    task, skill = pb.PlannedTask(output_format=form), ROSTER.skills["w.weigh"]
    assert "too large" in accept(pb.ResultCard(), {"kg": 2.0}, task, skill, "en")[0]


async def test_a_file_cannot_be_named_or_fetched_by_a_path(keyed):
    client = await keyed.client("acme")
    (stored,) = await client.upload({"notes": b"text"})
    for path in (str(keyed.mesh.file), "../mesh.yaml", "..", "..\\mesh.yaml"):
        stored.filename = path
        with pytest.raises(CardmeshError, match="named by a path"):
            await client.call(pb.CreateRunRequest(team="desk", goal="Echo", files=[stored]))
    with pytest.raises(CardmeshError, match="no file has the digest"):
        await client.download(pb.Artifact(digest=str(keyed.mesh.file)))


async def test_a_name_may_hold_any_kind_of_space(mesh):
    user, shot = "张\u3000三", "Screenshot at 9.41.00\u202fAM"
    async with mesh.team(Desk().worker) as client:
        options = {"user": user, "files": {shot: b"png"}, "labels": {"a": "1\u00a0kg"}}
        await start(client, "spaces", "quick", wait=True, **options)
        found = await client.call(pb.ListRunsRequest(user=user))
    assert [(run.request_id, state(run)) for run in found.runs] == [("spaces", "succeeded")]


@pytest.mark.parametrize("kind", [pb.ListRunsRequest, pb.GetUsageRequest])
async def test_a_time_in_milliseconds_is_refused_by_name(mesh, kind):
    async with mesh.team(Desk().worker) as client:
        with pytest.raises(CardmeshError, match="created_after is not a time"):
            await client.call(kind(created_after={"seconds": 1_798_000_000_000}))
