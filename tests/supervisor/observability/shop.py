"""A mesh of processes with scripted models, and an eventful run to send through it."""

from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path

from cardmesh import AsyncClient
from cardmesh.testing import Reply, ScriptedModel
from tests.mesh import Mesh, free_address, state, until

GOAL = "Count the kettles in stock, describe them for the catalogue and reorder them"
SUPPLIER = "Tinworks"
REPORT = "There are 12 kettles in stock."

_WORKERS = Path(__file__).with_name("shop_workers.py")
_PLAN = [
    {"id": "t1", "skill": "warehouse.count"},
    {"id": "t2", "skill": "copywriter.describe"},
    {"id": "t3", "skill": "warehouse.reorder", "depends_on": ["t1", "t2"]},
]


def _plan(request):
    revising = "Trouble:" in str(request["messages"])
    tasks = [{"id": "t2", "skill": "warehouse.count", "replaces": "t1"}] if revising else _PLAN
    return Reply("Restock", tool_calls=[("plan", {"tasks": tasks})], delay=0.2)


class Shop(Mesh):
    """A supervisor, a reporter and two workers, as the team "shop"."""

    def __init__(self, folder, env, models):
        self._hang = folder / "hang"
        super().__init__(folder, env | {"SHOP_HANG": str(self._hang)}, models=models)
        self.workers = {
            name: self.service("worker", f"{_WORKERS}:{name}")
            for name in ("warehouse", "copywriter")
        }
        section = {"id": "restock", "title": "Restocking", "workers": list(self.workers)}
        self.configure(
            {name: {"address": worker.address} for name, worker in self.workers.items()},
            {"shop": {"strategy": "plan", "sections": [section]}},
        )

    def serve_metrics(self):
        """Gives each service a metrics address, and returns them. Call it before they start."""
        for service in self.services:
            service.env = service.env | {"CARDMESH_METRICS_LISTEN": free_address()}
        return [service.env["CARDMESH_METRICS_LISTEN"] for service in self.services]

    def client(self):
        return AsyncClient(self.supervisor.address)

    async def answer_and_crash(self, request_id):
        """Answers the run's question, and kills the supervisor while the task is out."""
        self._hang.touch()
        async with self.client() as client:
            await client.resume(request_id, answer=SUPPLIER, wait=False)
        await until(lambda: not self._hang.exists())
        await self.supervisor.crash_and_restart()
        async with self.client() as client:
            run = await client.get(request_id, wait=True)
        assert state(run) == "succeeded", run
        return run


@contextmanager
def shop(folder, env, reports=("There are 999 kettles in stock.", REPORT)):
    """A Shop that is not yet started. Its reporter's model says `reports`, round and round."""
    drafts = cycle(["Buy it now!", "A kettle that lasts."])
    reports = cycle(reports)

    def report(_):
        return reply if isinstance(reply := next(reports), Reply) else Reply(reply, delay=0.2)

    scripts = {
        "planner": _plan,
        "worker": lambda _: Reply(next(drafts), delay=0.2),
        "reporter": report,
    }
    with ExitStack() as stack:
        models = {
            role: stack.enter_context(ScriptedModel(then=script)).settings
            | {"price": {"input": 1, "output": 4}}
            for role, script in scripts.items()
        }
        yield Shop(folder, env, models)
