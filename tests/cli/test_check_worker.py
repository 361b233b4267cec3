"""`cardmesh check-worker`: a sound worker passes, each check can fail, and nothing is harmed."""

import asyncio
import json
import sys
import time
from contextlib import asynccontextmanager

import grpc
import pytest
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from pydantic import BaseModel

from cardmesh import Context, Worker
from cardmesh import v1 as pb
from cardmesh.cli.conformance import check_worker, checks
from cardmesh.transport import rpc
from cardmesh.v1.worker_pb2_grpc import add_WorkerServiceServicer_to_server
from cardmesh.worker.server import serve

NUMBER = {"type": "object", "properties": {"n": {"type": "integer"}}, "examples": [{"n": 1}]}


class Flawed:
    """A worker written from the contract, with at most one flaw."""

    def __init__(self, flaw):
        self.flaw = flaw
        self.asked = []
        self.stuck = False

    async def Describe(self, request, call):
        schema = {
            "not a schema": {"type": "whole"},
            "dangling reference": {"properties": {"n": {"$ref": "#/$defs/gone"}}},
            "takes a list": {"type": "array"},
        }.get(self.flaw, NUMBER)
        schemas = {
            "input_schema_json": json.dumps(schema),
            "output_schema_json": json.dumps(NUMBER),
        }
        skills = [pb.SkillInfo(name="echo", **schemas)] * (2 if self.flaw == "twins" else 1)
        if self.flaw == "dangerous":
            skills.append(pb.SkillInfo(name="pay", side_effects=True, **schemas))
            skills.append(pb.SkillInfo(name="sign", approval=True, **schemas))
        return pb.DescribeResponse(worker=pb.WorkerInfo(name="flawed", skills=skills))

    async def Prepare(self, request, call):
        self.asked.append(request.card.skill)
        data = "{}" if self.flaw == "runs in prepare" else ""
        result = pb.ResultCard(status=pb.RESULT_STATUS_SUCCEEDED, data_json=data)
        return pb.PrepareResponse(result=result)

    async def Execute(self, request, call):
        self.asked.append(request.card.skill)
        if code := await self._refusal(request.card, call):
            message = "no" * (600 if self.flaw == "long error" else 1)
            error = pb.Error(code=code, message=message, retryable=self.flaw == "retries")
            result = pb.ResultCard(status=pb.RESULT_STATUS_FAILED, error=error)
            return await call.write(pb.ExecuteResponse(result=result))
        self.stuck = self.flaw == "keeps its lock"
        fraction = 50 if self.flaw == "percent" else 0.5
        await call.write(pb.ExecuteResponse(progress=pb.Progress(fraction=fraction)))
        if self.stuck and self.asked.count("echo") > 5:
            await asyncio.Future()  # The call that is to be cancelled.
        await asyncio.sleep(0.02)
        self.stuck = False
        data = '{"n": "one"}' if self.flaw == "wrong output" else '{"n": 1}'
        result = pb.ResultCard(status=pb.RESULT_STATUS_SUCCEEDED, data_json=data)
        for _ in range({"no result": 0, "two results": 2}.get(self.flaw, 1)):
            await call.write(pb.ExecuteResponse(result=result))

    async def _refusal(self, card, call):
        if self.stuck:
            return "BUSY"
        if card.skill != "echo" and self.flaw != "any skill":
            return "UNKNOWN_SKILL"
        if card.deadline.seconds < time.time() and self.flaw != "no clock":
            return "DEADLINE_EXCEEDED"
        try:
            n = json.loads(card.input_json).get("n", 0)
        except ValueError:
            if self.flaw == "raises":
                await call.abort(grpc.StatusCode.INTERNAL, "not JSON")
            return "INVALID_INPUT"
        return "" if isinstance(n, int) or self.flaw == "any input" else "INVALID_INPUT"


@asynccontextmanager
async def serving(worker):
    server, status = grpc.aio.server(), health.aio.HealthServicer()
    add_WorkerServiceServicer_to_server(worker, server)
    if worker.flaw != "no health":
        health_pb2_grpc.add_HealthServicer_to_server(status, server)
    if worker.flaw == "unwell":
        await status.set("", health_pb2.HealthCheckResponse.NOT_SERVING)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    try:
        yield address
    finally:
        await server.stop(None)


async def verdicts(address, **samples):
    async with rpc.channel(address, healthy_only=False) as channel:
        return {each.check: each.verdict async for each in check_worker(channel, samples, 60)}


def those(found, verdict):
    return {check for check in found if found[check] == verdict}


FLAWS = {
    "no health": "health",
    "unwell": "health",
    "twins": "description",
    "not a schema": "schemas of echo",
    "dangling reference": "schemas of echo",
    "takes a list": "schemas of echo",
    "wrong output": "output of echo",
    "no result": "output of echo",
    "two results": "output of echo",
    "percent": "output of echo",
    "raises": "malformed input",
    "any input": "wrong input",
    "any skill": "unknown skill",
    "runs in prepare": "prepare",
    "no clock": "deadline",
    "keeps its lock": "cancellation",
}


@pytest.mark.parametrize(("flaw", "check"), FLAWS.items())
async def test_each_flaw_fails_its_own_check(flaw, check, monkeypatch):
    monkeypatch.setattr(checks, "_PROMPT_SECONDS", 0)
    monkeypatch.setattr(checks, "_ARRIVAL_SECONDS", 60)
    async with serving(Flawed(flaw)) as address:
        assert those(await verdicts(address), "failed") == {check}


async def test_a_worker_with_no_flaw_passes_checks_that_all_can_fail():
    async with serving(Flawed(None)) as address:
        assert await verdicts(address) == dict.fromkeys(FLAWS.values(), "passed")


@pytest.mark.parametrize("flaw", ["long error", "retries"])
async def test_errors_must_be_short_and_final(flaw):
    async with serving(Flawed(flaw)) as address:
        failed = those(await verdicts(address), "failed")
    assert failed >= {"malformed input", "wrong input", "unknown skill"}


async def test_a_skill_with_side_effects_or_approval_is_never_run_even_with_a_sample():
    async with serving(worker := Flawed("dangerous")) as address:
        found = await verdicts(address, pay='{"n": 1}')
    assert set(worker.asked) == {"echo"}
    assert those(found, "untested") == {"output of pay", "output of sign", "unknown skill"}


class Amount(BaseModel):
    amount: int


async def command(*arguments):
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "cardmesh", "check-worker", *arguments, stdout=asyncio.subprocess.PIPE
    )
    output, _ = await process.communicate()
    return process.returncode, output.decode()


async def test_a_python_worker_passes():
    worker = Worker("doubler")

    @worker.skill(examples=["double the amount 21"])
    async def double(given: Amount, ctx: Context) -> Amount:
        ctx.progress("doubling")
        await asyncio.sleep(0.05)
        return Amount(amount=given.amount * 2)

    async with serve(worker, "127.0.0.1:0") as address:
        status, output = await command(address, "--json")
    assert (status, {each["verdict"] for each in json.loads(output)}) == (0, {"passed"}), output


async def test_the_command_fails_and_says_what_it_could_not_check():
    async with serving(Flawed("twins")) as address:
        status, output = await command(address)
    assert status == 1
    assert "untested  deadline: it needs the worker's description" in output
    assert output.endswith("1 passed, 1 failed, 8 untested\n")
