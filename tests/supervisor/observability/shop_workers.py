"""Workers to which things happen: a retry, a refused draft, a question and a task that hangs."""

import asyncio
import os
from pathlib import Path

from pydantic import BaseModel

from cardmesh import Ask, Context, Decline, Fail, Invalid, Retry, Worker

warehouse = Worker("warehouse")
copywriter = Worker("copywriter")


class Stock(BaseModel):
    kettles_in_stock: int


class Order(BaseModel):
    supplier: str = ""


@warehouse.skill
async def count(ctx: Context) -> Stock:
    """Count the kettles in stock."""
    if ctx.attempt == 1:
        raise Retry("the stock database is busy")
    return Stock(kettles_in_stock=12)


@warehouse.skill
async def reorder(ctx: Context, order: Order) -> Order:
    """Reorder kettles from a supplier."""
    if not order.supplier:
        raise Ask("From which supplier?", field="supplier")
    if (hang := Path(os.environ["SHOP_HANG"])).exists():
        hang.unlink()
        await asyncio.Event().wait()
    return order


@warehouse.skill
async def estimate() -> Stock:
    """Guess from last year's sales."""
    raise Decline("there are no earlier sales")


@warehouse.skill
async def audit() -> Stock:
    """Audit the ledger."""
    raise Fail("the ledger is locked")


@copywriter.skill
async def describe(ctx: Context) -> str:
    """Describe the kettles for the catalogue."""
    text = await ctx.model.ask("Praise a copper kettle.", feedback=ctx.feedback)
    if "!" in text:
        raise Invalid("leave out exclamation marks")
    return text
