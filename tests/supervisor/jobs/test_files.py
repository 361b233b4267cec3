"""The names under which a team takes files, and files that nothing read."""

import pytest
from pydantic import BaseModel

from cardmesh import CardmeshError, Context, Worker
from cardmesh import v1 as pb
from tests.mesh import state

FILES = {
    "orders": {"description": {"en": "The orders", "zh": "订单"}, "suffixes": ["CSV", ".txt"]},
    "notes": {"description": "Any notes", "suffixes": [".txt"]},
    "stock": {},
}


class Read(BaseModel):
    names: list[str]


reader = Worker("reader")


@reader.skill(examples=["count the orders"])
async def count(ctx: Context) -> Read:
    return Read(names=[file.name for file in await ctx.files("orders")])


async def test_a_file_goes_to_the_one_name_that_fits_and_an_unread_one_is_named(mesh):
    files = {"export.CSV": b"a", "stock.csv": b"b", "photo.png": b"c"}
    async with mesh.team(reader, files=FILES) as client:
        run = await client.run("team", "count the orders", files=files, conversation_id="files")
        assert await client.data(run.tasks[0]) == {"names": ["export.CSV"]}
        later = await client.run("team", "count the orders", conversation_id="files")
        [team] = (await client.call(pb.ListTeamsRequest())).teams
    said = "Nothing read stock.csv, photo.png. This team takes files under these names: orders,"
    assert said in run.notices[0]
    assert "Nothing read stock.csv" in run.report.markdown
    assert not later.notices
    assert (team.files[0].description["zh"], team.files[0].suffixes[0]) == ("订单", ".csv")


@pytest.mark.parametrize("by_message", [False, True])
async def test_a_file_that_fits_two_names_is_asked_about(mesh, by_message):
    options = {"conversation_id": f"which-{by_message}"}
    async with mesh.team(reader, files=FILES) as client:
        run = await client.run("team", "count the orders", files={"a.txt": b"a"}, **options)
        assert (list(run.waits[0].question.choices), list(run.tasks)) == (["orders", "notes"], [])
        with pytest.raises(CardmeshError, match="answer with one of: orders, notes"):
            await client.resume(run.request_id, answer="yes")
        if by_message:
            run = await client.run("team", "orders", **options)
        else:
            run = await client.resume(run.request_id, answer="orders")
        assert (state(run), await client.data(run.tasks[0])) == ("succeeded", {"names": ["a.txt"]})
