"""A worker that writes each call down, in the file that PRINTER_CALLS names.

While PRINTER_JAMS is set, a run whose id ends with a skill's name never returns from that skill.
"""

import asyncio
import json
import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel

import cardmesh
from cardmesh import Ask, Context, Fail, Mark, Worker

printer = Worker("printer", "Prints, binds and mails booklets")


class Order(BaseModel):
    ink: Literal["red", "blue"] = "blue"
    copies: int = 1


class Choice(BaseModel):
    ink: Literal["red", "blue"] | None = None


class Tally(BaseModel):
    ink: str
    total: Annotated[int, Mark("Copies so far", key=True)]


class Stack(BaseModel):
    sheets: Annotated[int, Mark("Sheets", key=True)]


class Binding(BaseModel):
    stack: Stack


class Booklet(BaseModel):
    pages: Annotated[int, Mark("Pages", key=True)]


class Text(BaseModel):
    text: Annotated[str, Mark(hidden=True)]


class Receipt(BaseModel):
    note: str


async def record(skill: str, ctx: Context) -> None:
    call = {
        "run": ctx.request_id,
        "skill": skill,
        "idempotency_key": ctx.idempotency_key,
        "earlier_goals": list(ctx.earlier_goals),
        "library": cardmesh.__file__,
    }
    with Path(os.environ["PRINTER_CALLS"]).open("a") as calls:
        calls.write(json.dumps(call) + "\n")
    if os.environ.get("PRINTER_JAMS") and ctx.request_id.endswith(skill):
        while True:
            ctx.progress("jammed", 0.5)
            await asyncio.sleep(0.1)


@printer.skill(examples=["tally 3 copies in red ink"])
async def tally(order: Order, ctx: Context) -> Tally:
    """Adds copies to the user's tally."""
    await record("tally", ctx)
    total = await ctx.state.update("copies", lambda old: old + order.copies, default=0)
    return Tally(ink=order.ink, total=total)


@printer.skill(examples=["gather the loose sheets"])
async def gather(ctx: Context) -> Stack:
    """Gathers loose sheets."""
    await record("gather", ctx)
    return Stack(sheets=617)


@printer.skill(examples=["bind a booklet"])
async def bind(binding: Binding, ctx: Context) -> Booklet:
    """Binds a booklet."""
    await record("bind", ctx)
    return Booklet(pages=binding.stack.sheets + 100)


@printer.skill()
async def enlarge(ctx: Context) -> Text:
    """Returns the manuscript in capitals, as data and as a file."""
    await record("enlarge", ctx)
    capitals = (await ctx.file("manuscript")).content.upper()
    await ctx.save("capitals.txt", capitals)
    return Text(text=capitals.decode())


@printer.skill()
async def choose(choice: Choice, ctx: Context) -> Receipt:
    """Has the user choose an ink."""
    await record("choose", ctx)
    if choice.ink is None:
        raise Ask("Which ink?", field="ink", choices=["red", "blue"])
    return Receipt(note=choice.ink)


@printer.skill(side_effects=True, approval=True)
async def charge(order: Order, ctx: Context) -> Receipt:
    """Charges the customer."""
    await record("charge", ctx)
    return Receipt(note=f"{order.copies} {order.ink}")


@printer.skill(side_effects=True)
async def mail(ctx: Context) -> Receipt:
    """Mails a parcel."""
    await record("mail", ctx)
    return Receipt(note="mailed")


@printer.skill(side_effects=True, timeout=1)
async def fax(ctx: Context) -> Receipt:
    """Sends a fax, and soon gives up waiting for the other end."""
    await record("fax", ctx)
    return Receipt(note="faxed")


@printer.skill()
async def staple(order: Order, ctx: Context) -> Receipt:
    """Staples a few copies."""
    await record("staple", ctx)
    if order.copies > 9:
        raise Fail("too thick to staple", reason="TOO_THICK")
    return Receipt(note="stapled")
