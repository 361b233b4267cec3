"""A worker for workflows to drive, and a mesh with more than one team."""

import asyncio
import json
from contextlib import asynccontextmanager
from typing import Literal

from pydantic import BaseModel

from cardmesh import Ask, AsyncClient, Context, Fail, Plan, Worker
from cardmesh import v1 as pb
from cardmesh.config import MeshFile
from cardmesh.worker.server import serve
from tests.mesh import task


class Number(BaseModel):
    n: int


class Order(BaseModel):
    n: int
    note: str | None = None
    status: Literal["open", "paid"] = "open"


class Orders(BaseModel):
    orders: list[Order]
    least: float = 1.5


class Shop:
    def __init__(self):
        self.calls, self.broken, self.most, self._now = [], set(), 0, 0
        self.held, self.release = asyncio.Event(), asyncio.Event()
        self.worker = worker = Worker("shop")

        @worker.skill
        async def orders(given: Number) -> Orders:
            return Orders(orders=[Order(n=n) for n in range(given.n)])

        @worker.skill(retries=0)
        async def double(given: Number) -> Number:
            self._now += 1
            self.most = max(self.most, self._now)
            await asyncio.sleep(0.02 * (given.n % 2 == 0))
            self._now -= 1
            return Number(n=2 * self._did("double", given.n))

        @worker.skill(side_effects=True)
        async def ship(given: Order) -> Number:
            return Number(n=self._did("ship", given.n))

        @worker.skill(side_effects=True, approval=True)
        async def refund(given: Number) -> Number:
            return Number(n=self._did("refund", given.n))

        @worker.skill(side_effects=True)
        async def hold(ctx: Context) -> Number:
            ctx.add_usage(10, 5)
            self.held.set()
            await self.release.wait()
            return Number(n=0)

        @worker.skill
        async def think(ctx: Context) -> Number:
            await ctx.model.ask("Think.")
            return Number(n=1)

        @worker.skill
        async def ask(ctx: Context) -> Number:
            if not ctx.answers:
                raise Ask("How many?")
            return Number(n=int(ctx.answers[-1][1]))

        @worker.skill
        async def count_down(given: Number, ctx: Context) -> Plan:
            self.calls.append(("plan", ctx.feedback))
            n, skill = given.n, "shop.double" if ctx.feedback or given.n > 0 else "shop.dubble"
            again = task(f"p{n}", "shop.count_down", input={"n": n - 1}, depends_on=[f"d{n}"])
            return Plan([task(f"d{n}", skill, input={"n": n}), *([again] if n > 0 else [])])

    def _did(self, name, n):
        if n in self.broken:
            raise Fail(f"{n} is broken")
        self.calls.append((name, n))
        return n


@asynccontextmanager
async def teams(mesh, shop, **settings):
    """Each team is also a worker of its name. A team has only the shop, unless it lists others."""
    async with serve(shop.worker, "127.0.0.1:0", MeshFile(mesh.file)) as address:
        workers = {"shop": {"address": address}} | {name: {"team": name} for name in settings}
        mesh.configure(workers, {k: {"workers": ["shop"]} | v for k, v in settings.items()})
        async with AsyncClient(mesh.supervisor.address) as client:
            yield client


async def retry(client, run, **values):
    request = pb.RetryRunRequest(
        request_id=run.request_id, input_json=json.dumps(values), wait=True
    )
    return (await client.call(request)).run


async def data(client, run, task_id):
    return await client.data(next(each for each in run.tasks if each.task_id == task_id))
