"""A worker with one skill for each way in which a run can go."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel

from cardmesh import Context, Fail, Mark, Worker

desk = Worker("desk", "Does small jobs")


class Amount(BaseModel):
    amount: Annotated[int, Mark("Amount", key=True)]


class Place(BaseModel):
    path: str


class Note(BaseModel):
    text: Annotated[str, Mark("Text", key=True)]


class Numbers(BaseModel):
    numbers: Annotated[list[int], Mark(hidden=True)]


@desk.skill(examples=["double 4", "double the amount"])
def double(given: Amount) -> Amount:
    """Doubles an amount."""
    return Amount(amount=given.amount * 2)


@desk.skill(approval=True)
def pay(given: Amount) -> Amount:
    """Pays an invoice."""
    return given


@desk.skill
def check(given: Amount) -> Amount:
    """Refuses what is negative."""
    if given.amount < 0:
        raise Fail("[bold]negative[/bold] \x1b[2J")
    return given


@desk.skill
async def hold(place: Place) -> Note:
    """Holds on until a file exists."""
    Path(f"{place.path}.started").touch()
    while not Path(place.path).exists():
        await asyncio.sleep(0.02)
    return Note(text=os.environ["DESK_WORD"])


@desk.skill
async def write(note: Note, ctx: Context) -> Numbers:
    """Writes a file, and returns a large result."""
    await ctx.save("report.md", note.text.encode())
    await ctx.save("notes: 笔记.txt", note.text.encode())
    return Numbers(numbers=list(range(60_000)))
