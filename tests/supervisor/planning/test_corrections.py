"""Follow-ups that correct a value or a file, with no model."""

import json

from pydantic import BaseModel

from cardmesh import Context, Worker
from tests.mesh import state


class Refund(BaseModel):
    customer: str
    amount: float


class Search(BaseModel):
    word: str


def shop(paid):
    worker = Worker("shop", "Refunds customers and searches notes")
    options = {"approval": True, "side_effects": True, "names": {"customer": ["Ann", "Bob"]}}

    @worker.skill(examples=["refund 20 to Bob"], **options)
    def refund(given: Refund) -> Refund:
        """Refunds a customer."""
        paid.append(given.amount)
        return given

    @worker.skill(examples=["count pears in my notes"], names={"word": ["apples", "pears"]})
    async def count(given: Search, ctx: Context) -> int:
        """Counts a word."""
        return (await ctx.file("notes")).content.decode().count(given.word)

    return worker


async def test_a_corrected_value_takes_the_place_of_the_open_approval(mesh):
    paid = []
    async with mesh.team(shop(paid)) as client:
        old = await client.run("team", "refund 50 to Ann", conversation_id="value")
        new = await client.run("team", "sorry, make that 30", conversation_id="value")
        assert json.loads(new.waits[0].input_json) == {"customer": "Ann", "amount": 30}
        await client.resume(new.request_id, approve=True)
        assert (state(await client.get(old.request_id)), paid) == ("cancelled", [30])


async def test_a_corrected_file_repeats_the_last_request(mesh):
    async with mesh.team(shop([])) as client:
        for goal, notes in (("count apples", b"apples"), ("wrong file, use this", b"apples" * 3)):
            run = await client.run("team", goal, files={"notes": notes}, conversation_id="file")
        assert await client.data(run.tasks[0]) == 3
