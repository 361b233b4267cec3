"""Retrying a run, however often that is asked for, repeats no side effect."""

import asyncio

import pytest

from cardmesh import Fail
from cardmesh import v1 as pb
from tests.desk import Desk, Note, start
from tests.mesh import state, until


@pytest.fixture
def desk():
    desk = Desk()
    desk.broken = {"fetch", "file"}

    def step(name):
        @desk.worker.skill(name=name, description="Fails until it is fixed.")
        def skill(note: Note) -> Note:
            if name in desk.broken:
                raise Fail("it is broken")
            return note

    step("fetch"), step("file")
    desk.open.set()
    return desk


async def retry(client, request_id, **more):
    return (await client.call(pb.RetryRunRequest(request_id=request_id, wait=True, **more))).run


def posts(desk):
    return sum(skill == "post" for _, skill in desk.calls)


async def test_a_retry_that_is_sent_again_finds_the_first(mesh, desk):
    async with mesh.team(desk.worker) as client:
        await start(client, "twice", "fetch", "post", wait=True)
        desk.broken.clear()
        runs = await asyncio.gather(*(retry(client, "twice") for _ in range(4)))
        runs.append(await retry(client, "twice", new_request_id="later"))
    assert {(run.request_id, state(run)) for run in runs} == {(runs[0].request_id, "succeeded")}
    assert posts(desk) == 1


async def test_a_retry_goes_on_from_an_earlier_one_that_fell_short(mesh, desk):
    async with mesh.team(desk.worker) as client:
        await start(client, "thrice", "fetch", "post", "file", wait=True)
        desk.broken.remove("fetch")
        second = await retry(client, "thrice")
        desk.broken.clear()
        third = await retry(client, "thrice")
    assert (state(third), third.inherits_from) == ("succeeded", second.request_id)
    assert posts(desk) == 1


async def test_a_retry_with_other_input_is_another_run(mesh, desk):
    async with mesh.team(desk.worker) as client:
        await start(client, "varied", "fetch", wait=True)
        desk.broken.clear()
        runs = [await retry(client, "varied", input_json=f'{{"text": "{x}"}}') for x in "ab"]
        assert [await client.data(run.tasks[0]) for run in runs] == [{"text": "a"}, {"text": "b"}]


async def test_a_run_cancelled_with_a_side_effect_out_says_that_its_outcome_is_unknown(mesh):
    desk = Desk()
    async with mesh.team(desk.worker) as client:
        await start(client, "cut-short", "post")
        await until(lambda: desk.calls)
        run = await client.cancel("cut-short")
    assert (state(run), run.tasks[0].result.error.code) == ("cancelled", "OUTCOME_UNKNOWN")
    assert "The outcome of post (desk.post) is unknown" in run.notices[0]
