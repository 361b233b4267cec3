"""Schemas and results that were not made by Pydantic: MCP tools and workers in other languages."""

import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import grpc
import pytest

from cardmesh import AsyncClient, CardmeshError
from cardmesh import v1 as pb
from cardmesh.adapters import adapted_worker
from cardmesh.config.settings import WorkerSettings
from cardmesh.schema.validation import problems
from cardmesh.testing import LocalWorker
from cardmesh.v1.worker_pb2_grpc import WorkerServiceServicer, add_WorkerServiceServicer_to_server
from tests.mesh import state, task

DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}


@asynccontextmanager
async def foreign(mesh, **skills):
    """A worker that has only the protos. A skill is two schemas and a result, or None to echo."""

    class Service(WorkerServiceServicer):
        async def Describe(self, request, call):
            described = [
                pb.SkillInfo(
                    name=name, input_schema_json=json.dumps(i), output_schema_json=json.dumps(o)
                )
                for name, (i, o, _) in skills.items()
            ]
            return pb.DescribeResponse(worker=pb.WorkerInfo(skills=described))

        async def Execute(self, request, call):
            text = skills[request.card.skill][2] or request.card.input_json
            result = pb.ResultCard(status=pb.RESULT_STATUS_SUCCEEDED, data_json=text)
            yield pb.ExecuteResponse(result=result)

    server = grpc.aio.server()
    add_WorkerServiceServicer_to_server(Service(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    mesh.configure({"w": {"address": f"127.0.0.1:{port}"}}, {"team": {"max_revisions": 0}})
    try:
        async with AsyncClient(mesh.supervisor.address) as client:
            yield client
    finally:
        await server.stop(None)


def fields(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize("dialect", [DRAFT_4, {}], ids=["declared", "undeclared"])
async def test_an_old_dialect_is_read_in_plans_bindings_and_reports(mesh, dialect):
    weight = {
        "type": "number",
        "minimum": 0,
        "exclusiveMinimum": True,
        "x-cardmesh": {"unit": "kg"},
    }
    hidden = {"type": "string", "x-cardmesh": {"hidden": True}}
    pair = {"type": "array", "items": [weight, hidden], "additionalItems": False}
    schema = fields(pair={"allOf": [{"$ref": "#/definitions/pair"}]})
    schema |= dialect | {"definitions": {"pair": pair}}
    number = fields(n={"type": "number"})
    async with foreign(mesh, echo=(schema, schema, None), take=(number, number, None)) as client:

        async def run(pair, binding="a/pair/0"):
            first = task("a", "w.echo", input={"pair": pair})
            plan = [first, task("b", "w.take", input_from={"n": binding})]
            return await client.run("team", "go", plan=plan)

        done = await run([0.5, "backstage"])
        assert await client.data(done.tasks[1]) == {"n": 0.5}
        assert "0.5 kg" in done.report.markdown
        assert "backstage" not in done.report.markdown
        for pair, binding, cause in [
            ([0, "x"], "a/pair/0", "pair/0: 0 is less than or equal"),
            ([1, "x", 2], "a/pair/0", "Additional items"),
            ([1, "x"], "a/pair/1", "is a string"),
            ([1, "x"], "a/pair/2", "nothing at /pair/2"),
        ]:
            with pytest.raises(CardmeshError, match=cause):
                await run(pair, binding)


LETTERS = {"patternProperties": {r"^\p{L}+$": {"type": "integer"}}}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (DRAFT_7 | {"dependencies": {"a": ["b"]}}, {"a": 1, "b": 2}, {"a": 1}),
        (DRAFT_4 | {"exclusiveMinimum": 1}, 2, 1),
        (DRAFT_7 | {"pattern": r"^\p{L}$", "items": [{"$ref": "#"}]}, ["é"], ["1"]),
        ({"pattern": r"^(?=\p{Lu})(?<rest>\p{L}+)$"}, "Élan", "élan"),
        (LETTERS | {"additionalProperties": False}, {"é": 1}, {"1": 1}),
        (LETTERS | {"unevaluatedProperties": False}, {"é": 1}, {"1": 1}),
        (LETTERS, {"é": 1}, {"é": "x"}),
        (fields(a={"$ref": "#/$defs/gone"}), {}, {"a": 1}),
    ],
)
def test_a_schema_is_enforced_as_its_author_meant(schema, good, bad):
    assert problems(good, schema) == []
    assert len(problems(bad, schema)) == 1


@pytest.mark.parametrize(
    "broken",
    [
        fields(a={"type": "text"}),
        fields(a={"pattern": "("}),
        [],
        fields(a={"x-cardmesh": {"label": 5}}),
        DRAFT_7 | {"$defs": {"a": {"type": "text"}}},
    ],
    ids=["type", "pattern", "array", "mark", "definition"],
)
async def test_a_skill_with_an_unusable_schema_leaves_the_others_working(mesh, broken):
    async with foreign(mesh, bad=(broken, {}, "{}"), good=({}, {}, '{"n":1}')) as client:
        assert state(await client.run("team", "go", plan=[task("a", "w.good")])) == "succeeded"
        with pytest.raises(CardmeshError, match=r"input schema of w\.bad cannot be used: \S+"):
            await client.run("team", "go", plan=[task("a", "w.bad")])
        [team] = (await client.call(pb.ListTeamsRequest())).teams
    assert [skill.name for skill in team.workers[0].skills] == ["good"]
    assert list(team.absent_workers) == ["w.bad"]


async def test_another_languages_nan_and_half_surrogates_are_stored_as_plain_json(mesh):
    text = r'{"mean": NaN, "js": null, "ends": [-Infinity, 1e999], "note": "NaN \ud83d"}'
    schema = fields(mean={"type": "number"}, js={"type": "number"})
    async with foreign(mesh, stats=({}, schema, text)) as client:
        run = await client.run("team", "go", plan=[task("a", "w.stats")])
    stored = '{"mean":null,"js":null,"ends":[null,null],"note":"NaN �"}'
    assert run.tasks[0].result.data_json == stored
    assert "NaN �" in run.report.markdown


async def test_an_mcp_servers_dialect_nan_and_broken_tool(mesh, tmp_path):
    command = [sys.executable, str(Path(__file__).with_name("raw_mcp.py"))]
    tools = {name: {"timeout": 20} for name in ("locate", "measure", "print", "broken")}
    entry = WorkerSettings.model_validate({"mcp": {"command": command, "tools": tools}})
    plan = [task("at", "raw.locate", input={"at": [1, "km"]})]
    plan += [task(name, f"raw.{name}") for name in ("measure", "print")]
    worker = adapted_worker("raw", entry, tmp_path)
    async with mesh.team(worker) as client:
        run = await client.run("team", "go", plan=plan)
        data = [await client.data(each) for each in run.tasks]
        assert data == [{"at": [1, "km"]}, {"mean": None}, {"mean": None}]
        with pytest.raises(CardmeshError, match="at/1: 2 is not of type 'string'"):
            await client.run("team", "go", plan=[task("a", "raw.locate", input={"at": [1, 2]})])
        with pytest.raises(CardmeshError, match=r"raw\.broken cannot be used"):
            await client.run("team", "go", plan=[task("a", "raw.broken")])
    outcome = await LocalWorker(worker).acall("broken")
    assert "cannot be used: properties/a/type" in outcome.card.error.message
