"""Drives runs through three supervisors while things break, then checks what was recorded.

The full size is `pytest tests/robustness --runs 10000 --faults 45 -s`. A seed fixes the runs and
the order of the faults, but not their timing.
"""

import asyncio
import json
import random
import time
from collections import Counter
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from cardmesh import AsyncClient
from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from tests.mesh import Mesh, task, until
from tests.receiver import Receiver

from .faults import Cable, Faults
from .history import History, violations

WITNESS = f"{Path(__file__).with_name('witness.py')}:witness"
RUNS_FOR_EACH_FAULT = 50
BACKLOG = 800
"""Enough runs to fill the workers. With no bound, half of the work would follow the last fault."""


async def insisting(call):
    """As a careful caller does: whatever may pass is tried again."""
    while True:
        try:
            return await call()
        except CardmeshError as error:
            if not error.retryable:
                raise
        await asyncio.sleep(0.3)


def plan_for(chance, history):
    start = chance.randrange(10**6)
    steps = [("first", "add", None), ("note", "note", "first"), ("pay", "pay", "first")]
    plan, values = [], {None: start}
    for task_id, skill, source in [*steps, ("last", "add", "pay")]:
        given = {"seconds": chance.uniform(0, 1.5)} | ({} if source else {"value": start})
        bound = {"value": f"{source}/value"} if source else {}
        plan.append(task(task_id, f"witness.{skill}", input=given, input_from=bound))
        values[task_id] = values[source] + 1
        history.expected[task_id] = payloads.dumps({"value": values[task_id]})
    return plan


async def see_through(client, history, chance):
    request_id, plan = history.request_id, plan_for(chance, history)
    history.cancelled = chance.random() < 0.1
    options = {"approve_plan": chance.random() < 0.2, "skip_report": chance.random() < 0.8}
    await asyncio.sleep(chance.uniform(0, 2))
    history.accepted = await insisting(
        lambda: client.run("team", "Add", plan=plan, request_id=request_id, wait=False, **options)
    )

    async def respond(wait):
        # The person never has a payment repeated, so any repeat is the supervisor's.
        unclear = wait.kind == pb.WAIT_KIND_UNCLEAR_OUTCOME
        said = {"result": json.loads(history.expected["pay"])} if unclear else {"approve": True}
        try:
            await insisting(
                lambda: client.resume(request_id, wait_id=wait.wait_id, wait=False, **said)
            )
        except CardmeshError as error:  # The first try was heard, or the run was cancelled.
            assert error.reason in ("WRONG_STATE", "UNKNOWN_WAIT"), error

    async def watch():
        async for event in client.watch(request_id, after=len(history.watched)):
            if event.number:
                history.watched.append(event)
            if event.HasField("wait_opened"):
                await respond(event.wait_opened)

    async def cancel():
        if history.cancelled:
            await asyncio.sleep(chance.uniform(0, 3))
            await insisting(lambda: client.cancel(request_id))

    await asyncio.gather(insisting(watch), cancel())


async def read_back(client, history):
    history.run = await client.get(history.request_id)
    async for event in client.watch(history.request_id):
        history.stored.append(event)
        if event.number == history.run.last_event:
            break


async def until_busy(testimony, tasks):
    """Lets this many more tasks begin, so that a fault finds runs at every stage."""
    before = testimony.read_bytes().count(b"\n")
    with suppress(TimeoutError):  # The check at the end says which runs are stuck.
        await until(lambda: testimony.read_bytes().count(b"\n") >= before + tasks, 30)


async def until_fewer(callers):
    with suppress(TimeoutError):
        await until(lambda: sum(not each.done() for each in callers) <= BACKLOG)


async def until_announced(receiver, count):
    def finished():
        return {m["data"]["request_id"] for m in receiver.accepted if m["type"] == "run.finished"}

    with suppress(TimeoutError):
        await until(lambda: len(finished()) >= count)


def behind_one_name(services):
    return "ipv4:" + ",".join(service.address for service in services)


@pytest.mark.timeout(3600)
async def test_no_promise_is_broken_by_faults(own_postgres, tmp_path, pytestconfig):
    count, seed = pytestconfig.getoption("runs", 60), pytestconfig.getoption("seed", 1)
    histories = {f"run-{n}": History(f"run-{n}") for n in range(count)}
    url, testimony = own_postgres.new_database(), tmp_path / "witness.jsonl"
    testimony.touch()
    async with AsyncExitStack() as stack:
        receiver = stack.enter_context(Receiver())
        direct = urlsplit(url).netloc.partition("@")[2]
        database = await stack.enter_async_context(Cable(direct))
        env = {"WITNESS_FILE": str(testimony), "CARDMESH_DRAIN_SECONDS": "2"}
        mesh = Mesh(tmp_path, env, database=url.replace(direct, database.address))
        supervisors = [mesh.supervisor, mesh.service("supervisor"), mesh.service("supervisor")]
        workers = [mesh.service("worker", WITNESS) for _ in range(2)]
        reporters = [mesh.reporter, mesh.service("reporter")]
        mesh.settings["reporter"] = {"address": behind_one_name(reporters)}
        cables = [await stack.enter_async_context(Cable(each.address)) for each in workers]
        entrance = behind_one_name(supervisors)
        mesh.settings["supervisor"] = {"advertise": entrance, "webhooks": [receiver.settings]}
        mesh.configure({"witness": {"address": behind_one_name(cables)}}, {"team": {"retries": 30}})
        stack.callback(mesh.__exit__)
        await asyncio.to_thread(mesh.__enter__)
        client = await stack.enter_async_context(AsyncClient(entrance))

        started = time.monotonic()
        faults = Faults(
            random.Random(seed), supervisors, workers, reporters, own_postgres, [database, *cables]
        )
        asked = pytestconfig.getoption("faults", None) or count // RUNS_FOR_EACH_FAULT
        rounds = max(len(faults.kinds), asked)
        callers = []
        for number, fault in zip(range(rounds), faults.schedule(), strict=False):
            await until_fewer(callers)
            for history in list(histories.values())[number::rounds]:
                chance = random.Random(f"{seed}/{history.request_id}")
                callers.append(asyncio.create_task(see_through(client, history, chance)))
            await until_busy(testimony, tasks=2 * count // rounds)
            await fault()
        ended, stuck = await asyncio.wait(callers, timeout=120 + count / 5)
        for caller in stuck:
            caller.cancel()
        for caller in ended:
            caller.result()
        await until_announced(receiver, len(ended))
        for message in list(receiver.accepted):
            histories[message["data"]["request_id"]].announced.append(message["data"]["state"])
        accepted = [history for history in histories.values() if history.accepted]
        for at in range(0, len(accepted), 32):
            await asyncio.gather(*(read_back(client, each) for each in accepted[at : at + 32]))
        assert all(each.process.poll() is None for each in mesh.services)

    for entry in map(json.loads, testimony.read_text().splitlines()):
        histories[entry["request_id"]].executions.append(entry)
    events = [event for history in histories.values() for event in history.stored]
    seen = Counter(
        takeovers=sum(event.HasField("recovered") for event in events),
        retries=sum(event.task_changed.state == pb.TASK_STATE_RETRYING for event in events),
        unclear=sum(event.wait_opened.kind == pb.WAIT_KIND_UNCLEAR_OUTCOME for event in events),
    )
    print(f"{count} runs in {time.monotonic() - started:.0f} s; {faults.inflicted}; {seen}")
    broken = {name: found for name, each in histories.items() if (found := violations(each))}
    assert broken == {}, f"with --seed {seed}; the logs are in {tmp_path}"
    assert seen.total(), "no fault touched any run"
