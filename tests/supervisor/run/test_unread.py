"""With no model, a run says how it read the request, and owns up to what it could not read."""

from typing import Annotated, Literal

import pytest
from pydantic import BaseModel

from cardmesh import Context, Mark, Period, Worker
from cardmesh import v1 as pb
from tests.mesh import state
from tests.supervisor.workers import BOTH, Number, travel


class Query(BaseModel):
    period: Period | None = None
    shelf: Literal["upper", "lower"] | None = None


class Loans(BaseModel):
    loans: Annotated[int, Mark("Books lent", key=True)]


def library():
    worker = Worker("library")

    @worker.skill(
        examples=["how many loans were there in March", "count the loans", "三月借出多少本书"]
    )
    async def loans(query: Query) -> Loans:
        """Counts loans that were returned."""
        return Loans(loans=41)

    @worker.skill(examples=["draw a chart", "make a chart of it"])
    async def chart() -> Number:
        return Number(value=1)

    return worker


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("loans in March without atlases", "“without atlases”"),
        ("loans in March, only over 10 days", "“over 10"),
        ("count the loans in February and in March", "“February”, “March”"),
        ("how many overdue loans were there in March", "“overdue”"),
        ("count the loans before March 2026 if the desk is open", "open"),
        ("count the loans by shelf", "“by shelf”"),
        ("count the loans not returned", "“not returned”"),
        ("count the loans, not upper", "“not upper”"),
        ("三月借出多少本书，不含地图册", "地图册"),
    ],
)
async def test_words_that_nothing_read_are_named_at_the_top(mesh, goal, words):
    async with mesh.team(library()) as client:
        run = await client.run("team", goal, today="2026-05-01")
    assert (state(run), run.error.code) == ("degraded", "NOT_COVERED")
    assert words in run.report.markdown.splitlines()[0]
    assert words in run.error.message
    assert "41" in run.report.markdown


@pytest.mark.parametrize(
    "goal",
    [
        "Hi, could you please tell me how many books were lent in March 2026? Thanks",
        "loans from the upper shelf in March",
        "count the loans in March, but no chart",
        "count the loans in March and draw a chart",
        "请问三月借出多少本书？",
    ],
)
async def test_a_request_that_was_read_whole_succeeds_and_says_how(mesh, goal):
    async with mesh.team(library()) as client:
        run = await client.run("team", goal, today="2026-05-01")
    assert state(run) == "succeeded", run.error.message
    assert "2026-03-31" in run.report.markdown.strip().splitlines()[-1]


async def test_a_word_counts_as_read_if_any_task_read_it(mesh):
    worker = Worker("poet")

    @worker.skill(examples=["write a poem"])
    async def poem(ctx: Context) -> Number:
        return Number(value=len(ctx.goal))

    async with mesh.team(worker, *travel([])) as client:
        assert state(await client.run("team", BOTH)) == "succeeded"
        assert state(await client.run("team", "write a poem on 3 herons")) == "succeeded"


async def test_a_side_effect_waits_for_a_person_if_some_words_were_not_read(mesh):
    class Order(BaseModel):
        copies: int

    worker, calls = Worker("orders"), []

    @worker.skill(examples=["order 2 copies of the catalogue"], side_effects=True)
    async def place(order: Order) -> Number:
        calls.append(order.copies)
        return Number(value=1)

    async with mesh.team(worker) as client:
        plain = await client.run("team", "order 3 copies of the catalogue")
        held = await client.run("team", "order 4 copies of the catalogue on Friday")
    assert (state(plain), calls) == ("succeeded", [3])
    [wait] = held.waits
    assert (wait.kind, wait.input_json) == (pb.WAIT_KIND_TASK_APPROVAL, '{"copies":4}')
    assert "Friday" in wait.question.text
