"""Teams to call in other protocols. Their workers need no model, but for the agent."""

import asyncio
import re
from typing import Annotated

import pytest
from langchain.agents import create_agent
from pydantic import BaseModel

from cardmesh import Ask, Context, Fail, Mark, Worker


class Order(BaseModel):
    words: str = ""
    count: int = 1


class Reply(BaseModel):
    text: Annotated[str, Mark(reply=True)]
    count: int = 1


TYPED = {
    "input_schema": {
        "type": "object",
        "properties": {"count": {"$ref": "#/$defs/count"}},
        "required": ["count"],
        "$defs": {"count": {"type": "integer", "minimum": 1}},
    },
    "output_schema": {
        "type": "object",
        "properties": {"count": {"type": "integer"}},
        "required": ["count"],
    },
}
typed = pytest.mark.parametrize("shop", [({}, TYPED)], indirect=True, ids=["typed"])
guarded = pytest.mark.parametrize(
    "shop", [({"approval": True}, {})], indirect=True, ids=["guarded"]
)


def _read(given, ctx):
    return {"words": ctx.goal} | given


class Shop:
    """One skill, whose conduct the first word of the goal chooses."""

    def __init__(self, **options):
        self.worker = Worker("shop", "Takes orders")
        self.served = []
        """The context of each call that got to its end."""
        self.began, self.release, self.stopped = (asyncio.Event() for _ in range(3))

        @self.worker.skill(agent=True, reader=_read, **options)
        async def order(given: Order, ctx: Context) -> Reply:
            """Takes an order."""
            return Reply(text=await self._serve(ctx), count=given.count)

    async def _serve(self, ctx):
        text, answers = "Ordered.", [answer for _, answer in ctx.answers]
        match ctx.goal.split()[0]:
            case "ask":
                if len(answers) < 2:
                    raise Ask(["Which colour?", "Which size?"][len(answers)])
                text = f"Ordered {' '.join(answers)}."
            case "fail":
                raise Fail("the shelf is empty")
            case "copy":
                await ctx.save("copy.txt", (await ctx.file("letter")).content)
            case "slow":
                ctx.progress("packing")
                ctx.stream("Order")
                self.began.set()
                try:
                    await self.release.wait()
                except asyncio.CancelledError:
                    self.stopped.set()
                    raise
                ctx.stream("ed.")
        self.served.append(ctx)
        return text


def support():
    def order_total(order: str) -> str:
        """What was paid for an order."""
        return "42.5, by voucher"

    worker = Worker("support", "Answers questions about orders")
    worker.agent(lambda model: create_agent(model, [order_total]))
    return worker


def linked_run(text):
    return re.search(r"<http://[^>]+/#/runs/([^>]+)>", text)[1]


async def approve(http, request_id):
    body = {"approve": True, "wait": True}
    (await http.post(f"/v1/runs/{request_id}/resume", json=body)).raise_for_status()
