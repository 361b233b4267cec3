"""What a page needs: who is calling, searches, and a large run in pieces."""

import json
import uuid

import pytest
from pydantic import BaseModel

from cardmesh import CardmeshError, Fail, Worker
from cardmesh import v1 as pb
from cardmesh.testing import ScriptedModel
from tests.desk import Desk
from tests.mesh import state, task


class Number(BaseModel):
    value: int


def sieve(**options):
    worker = Worker("sieve", **options)

    @worker.skill()
    def even(number: Number) -> Number:
        """Lets only even numbers through."""
        if number.value % 2:
            raise Fail("it is odd")
        return number

    @worker.skill(approval=True)
    def guarded(number: Number) -> Number:
        """Lets through what a person approves."""
        return number

    return worker


async def test_the_caller_is_told_its_tenant_name_and_rights(keyed):
    client = await keyed.client("acme", rights=["approve"])
    assert await client.call(pb.GetCallerRequest()) == pb.GetCallerResponse(
        tenant="acme", name=f"ops ({client.key_id})", rights=["approve"]
    )


async def test_runs_are_found_by_words_ids_open_waits_and_failures(mesh):
    await assert_runs_are_found(mesh)


async def assert_runs_are_found(mesh):
    async def found(**conditions):
        page = await client.call(pb.ListRunsRequest(user=user, **conditions))
        return [run.goal for run in page.runs]

    desk, user = Desk(), uuid.uuid4().hex
    even, odd = (task(f"n{n}", "sieve.even", input={"value": n}) for n in (0, 1))
    held = [task("a", "sieve.guarded", input={"value": 0}), task("b", "desk.slow")]
    async with mesh.team(sieve(), desk.worker) as client:
        await client.run("team", "Größe 100% 华东", plan=[even], user=user, request_id=f"r77{user}")
        half = await client.run("team", "half", plan=[even, odd], user=user)
        asking = await client.run("team", "asking", plan=held, user=user, wait=False)
        async for event in client.watch(asking.request_id):
            if event.HasField("wait_opened"):
                break

        for text in ("GRÖSSE", "华东 0%", "r77"):
            assert await found(text=text) == ["Größe 100% 华东"]
        assert await found(text=half.trace_id) == ["half"]
        assert await found(text="h_lf") == await found(text=user[4:]) == []
        assert (state(half), await found(has_failure=True)) == ("needs-human", ["half"])
        assert await found(has_open_wait=True, states=[pb.RUN_STATE_RUNNING]) == ["asking"]
        await client.resume(asking.request_id, approve=True, wait=False)
        assert await found(has_open_wait=True) == []
        desk.open.set()


async def test_an_outline_counts_the_parts_and_they_are_listed_in_pages(mesh):
    each = {"for_each": "$input/all", "input_from": {"value": "$item"}, "skip_failed": True}
    async with mesh.team(sieve()) as client:
        given = {"all": list(range(7))}
        run = await client.run("team", "sift", plan=[task("m", "sieve.even", **each)], input=given)
        read = await client.call(pb.GetRunRequest(request_id=run.request_id, outline=True))
        odd = {"request_id": run.request_id, "part_of": "m", "states": [pb.TASK_STATE_FAILED]}
        first = await client.call(pb.ListTasksRequest(**odd, page_size=2))
        rest = await client.call(pb.ListTasksRequest(**odd, page_token=first.next_page_token))
        with pytest.raises(CardmeshError, match="page_token"):
            await client.call(pb.ListTasksRequest(**odd, page_token="-1"))
    del run.tasks[1:]
    assert (read.run, json.loads(read.outline.input_json)) == (run, given)
    counts = {each.state: each.count for each in read.outline.part_counts}
    assert counts == {pb.TASK_STATE_SUCCEEDED: 4, pb.TASK_STATE_FAILED: 3}
    assert [each.task_id for each in (*first.tasks, *rest.tasks)] == ["m[1]", "m[3]", "m[5]"]
    assert rest.next_page_token == ""


async def test_a_preview_says_when_a_workers_model_read_the_values(mesh):
    with ScriptedModel({"value": 12}) as model:
        async with mesh.team(sieve(model=model.settings)) as client:
            plan = [task("a", "sieve.even")]
            run = await client.run("team", "a dozen", plan=plan, approve_plan=True)
            [shown] = (await client.call(pb.PreviewInputsRequest(request_id=run.request_id))).inputs
            assert await client.get(run.request_id) == run
    assert (json.loads(shown.input_json), shown.complete, shown.by_model) == (
        {"value": 12},
        True,
        True,
    )


async def test_only_an_approvers_preview_goes_to_the_workers(keyed):
    approver, reader = await keyed.client("acme"), await keyed.client("acme", rights=["read"])
    run = await approver.run("desk", "Echo", plan=[task("a", "desk.echo")], approve_plan=True)
    for client, is_complete in ((reader, False), (approver, True)):
        [shown] = (await client.call(pb.PreviewInputsRequest(request_id=run.request_id))).inputs
        assert shown.complete == is_complete


async def test_a_team_is_described_in_the_language_asked_for_or_else_in_english(mesh):
    settings = {
        "description": {"en": "Sifts", "zh": "筛选"},
        "examples": ["4", {"zh": "四", "en": "four"}],
    }
    async with mesh.team(sieve(), **settings) as client:
        for language, said in (("zh", ["筛选", "4", "四"]), ("", ["Sifts", "4", "four"])):
            [team] = (await client.call(pb.ListTeamsRequest(language=language))).teams
            assert [team.description, *team.examples] == said
