"""The teams that the console is tried on. Their workers run in the tests' own process."""

import asyncio
import itertools
from datetime import date
from typing import Annotated, Literal

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from pydantic import BaseModel

from cardmesh import Ask, Context, Fail, Mark, Worker
from cardmesh.testing import Reply
from tests.mesh import task


class Payment(BaseModel):
    payee: str
    amount: Annotated[int, Mark({"en": "Amount", "zh": "金额"}, unit="USD")]
    memo: str = ""


class Order(BaseModel):
    colour: Literal["red", "blue"] = "blue"
    weight: Annotated[int, Mark("Weight", unit="kg")] = 1


class Parcel(BaseModel):
    weight: int


class Shipping(BaseModel):
    parcel: Parcel
    speed: Literal["express", "slow"] = "slow"
    distance: Annotated[int, Mark("Distance", unit="km")] = 1


class Note(BaseModel):
    text: str = ""


class Said(BaseModel):
    text: Annotated[str, Mark(reply=True)]


class Count(BaseModel):
    count: int


class Numbers(BaseModel):
    numbers: list[int]


class Office:
    """`ran` has the name and the input of each skill or tool that has run."""

    def __init__(self, model):
        self.ran = []
        self.release = asyncio.Event()
        self.workers = [
            self._bank(),
            self._post(),
            self._diary(),
            self._mill(),
            self._help(model),
            self._guesser(model),
        ]

    def _bank(self):
        worker = Worker("bank", "Pays")

        @worker.skill(approval=True, side_effects=True)
        async def pay(payment: Payment) -> Payment:
            """Pays someone."""
            self.ran.append(("pay", payment.model_dump()))
            return payment

        @worker.skill(side_effects=True, timeout=0.5)
        async def wire(payment: Payment) -> Payment:
            """Wires money, and never hears back."""
            await asyncio.Future()

        @worker.skill()
        async def quote(payment: Payment) -> Payment:
            """Repeats a payment."""
            return payment

        @worker.skill(side_effects=True)
        async def enclose(note: Note, ctx: Context) -> Note:
            """Sends the letter."""
            if not (letter := await ctx.file("letter")):
                raise Fail("there is no letter")
            self.ran.append(("enclose", letter.content.decode()))
            return Note(text=letter.content.decode())

        @worker.skill()
        async def hold(note: Note) -> Note:
            """Takes its time."""
            await self.release.wait()
            return note

        return worker

    def _post(self):
        worker = Worker("post", "Packs and ships")

        @worker.skill()
        async def pack(order: Order) -> Parcel:
            """Packs goods."""
            self.ran.append(("pack", order.model_dump()))
            return Parcel(weight=order.weight)

        @worker.skill(examples=["ship 5 kg in red by express over 20 km"])
        async def ship(shipping: Shipping) -> Parcel:
            """Ships a parcel."""
            self.ran.append(("ship", shipping.model_dump(exclude={"parcel"})))
            return shipping.parcel

        return worker

    def _diary(self):
        worker = Worker("diary", "Keeps a diary")

        @worker.skill(agent=True)
        async def write(ctx: Context) -> Said:
            """Does what the request's first word says."""
            match ctx.goal.split()[0]:
                case "read":
                    return Said(text=(await ctx.file("runs")).content.decode())
                case "today":
                    return Said(text=f"It is {date.isoformat(ctx.today)}.")
                case "slowly":
                    await ctx.step("look_up", lambda: "found")
                    ctx.stream("Once upon")
                    await self.release.wait()
                    ctx.stream(" a time.")
                    return Said(text="Once upon a time.")
                case "问":
                    if not ctx.answers:
                        raise Ask("哪一天？")
                    return Said(text=f"记在{ctx.answers[0][1]}。")
            return Said(
                text=await ctx.state.update("notes", lambda old: f"{old} {ctx.goal}", "Noted:")
            )

        return worker

    def _mill(self):
        worker = Worker("mill", "Counts")

        @worker.skill()
        async def count(given: Count) -> Numbers:
            """Counts from zero."""
            return Numbers(numbers=list(range(given.count)))

        @worker.skill()
        async def grind(given: Count) -> Count:
            """Adds one, to any number but seven."""
            if given.count == 7:
                raise Fail("seven is too hard")
            return Count(count=given.count + 1)

        return worker

    def _guesser(self, model):
        worker = Worker("guesser", "Guesses", model=model.settings)

        @worker.skill()
        async def guess(given: Count) -> Count:
            """Takes the number that the request means."""
            self.ran.append(("guess", given.count))
            return given

        return worker

    def _help(self, model):
        def order_total(order: str) -> float:
            """What was paid for an order."""
            return 42.5

        def refund(order: str, amount: float) -> str:
            """Refunds a part of an order."""
            self.ran.append(("refund", {"order": order, "amount": amount}))
            return "refunded"

        def build(chat):
            approvals = HumanInTheLoopMiddleware({"refund": True})
            return create_agent(chat, [order_total, refund], middleware=[approvals])

        worker = Worker("help", "Refunds orders", model=model.settings)
        worker.agent(build, side_effects=True)
        return worker


GUESSES = itertools.count(100)


def script(request):
    """A new number for the guesser each time, the planner's plan, and the agent's three moves."""
    if "some number" in str(request["messages"]):
        return {"count": next(GUESSES)}
    if "refund" not in [tool["function"]["name"] for tool in request.get("tools", [])]:
        return Reply(tasks=[("post.pack", {"colour": "red", "weight": 12})])
    return [
        Reply(tool_calls=[("order_total", {"order": "A7"})]),
        Reply(tool_calls=[("refund", {"order": "A7", "amount": 40})]),
        "You paid 42.5, and 977 will come back.",
    ][sum(message["role"] == "tool" for message in request["messages"])]


BATCH = [
    task("list", "mill.count", input_from={"count": "$input/size"}),
    task(
        "each",
        "mill.grind",
        for_each="list/numbers",
        input_from={"count": "$item"},
        skip_failed=True,
    ),
    task("never", "mill.grind", input={"count": 0}, when="size(tasks.list.numbers) == 0"),
    task(
        "again",
        "mill.grind",
        input={"count": 10},
        input_from={"count": "$previous/count"},
        repeat={"until": "result.count == 12", "max": 3},
    ),
    task("last", "mill.grind", input={"count": 20}),
]


def teams(model):
    size = {"type": "integer", "x-cardmesh": {"label": "Batch size"}}
    return {
        "diary": {
            "workers": ["diary"],
            "description": {"en": "Keeps a diary", "zh": "帮您记日记"},
            "examples": [{"en": "today is what day?", "zh": "问 记一笔"}],
            "files": {"runs": {"description": "Your runs", "suffixes": [".csv"]}},
        },
        "bank": {"workers": ["bank"]},
        "guesser": {"workers": ["guesser"]},
        "post": {"workers": ["post"]},
        "planned": {
            "workers": ["post"],
            "models": {"planner": model.settings},
            "record_prompts": True,
        },
        "help": {"workers": ["help"], "record_prompts": True},
        "payroll": {
            "workers": ["bank"],
            "plan": [task("pay", "bank.pay", input={"payee": "staff", "amount": 900})],
        },
        "firm": {"workers": ["wages"], "plan": [task("wages", "wages.payroll")]},
        "batch": {
            "workers": ["mill"],
            "plan": BATCH,
            "input_schema": {"type": "object", "properties": {"size": size}, "required": ["size"]},
        },
    }
