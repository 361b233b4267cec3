"""Spans and logs. A process has one tracer provider, so the worker runs in one of its own."""

import json
import os
import subprocess
import sys

import pytest

from cardmesh import CardmeshError
from cardmesh.telemetry import export

TRACE, PARENT = "ab" * 16, "cd" * 8
PROGRAM = f"""
import asyncio, logging
from cardmesh import Context, Worker, telemetry, v1 as pb
from cardmesh.testing import Reply, ScriptedModel
from cardmesh.transport import rpc
from cardmesh.v1.worker_pb2_grpc import WorkerServiceStub
from cardmesh.worker.server import serve

async def main(model):
    worker = Worker("poet", model=model.settings)

    @worker.skill
    async def write(ctx: Context) -> str:
        logging.getLogger("poet").info("Writing")
        await ctx.model.ask("private prompt")
        model.called.clear()
        ctx.progress("second")
        return await ctx.model.ask("private prompt")

    async with serve(worker, "127.0.0.1:0") as address, rpc.channel(address) as channel:
        call = WorkerServiceStub(channel).Execute(
            pb.ExecuteRequest(card=pb.TaskCard(request_id="r1")),
            metadata=[("traceparent", "00-{TRACE}-{PARENT}-01")],
        )
        while (await call.read()).progress.message != "second":
            pass
        await asyncio.to_thread(model.called.wait)
        call.cancel()
        assert await asyncio.to_thread(model.hung_up.wait, 30)

telemetry.setup("poet")
with ScriptedModel("private reply", Reply(delay=60)) as model:
    asyncio.run(main(model))
telemetry.flush()
"""


def test_a_cancelled_task_leaves_one_whole_trace_and_clean_logs(tmp_path):
    env = {**os.environ, export.SPANS_FOLDER: str(tmp_path)}
    ran = subprocess.run([sys.executable, "-c", PROGRAM], env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert all(line.startswith("{") for line in ran.stderr.splitlines()), ran.stderr
    logs = [json.loads(line) for line in ran.stderr.splitlines()]
    assert {entry["level"] for entry in logs} == {"INFO"}
    [own] = [entry for entry in logs if entry["message"] == "Writing"]
    assert (own["cardmesh.request_id"], own["trace_id"]) == ("r1", TRACE)

    text = (tmp_path / f"{TRACE}.jsonl").read_text()
    spans = [json.loads(line) for line in text.splitlines()]
    assert "private" not in text + ran.stderr
    assert {s["parent_id"] for s in spans} - {s["span_id"] for s in spans} == {PARENT}
    assert {"invoke_agent poet", "execute_tool write"} <= {span["name"] for span in spans}
    answered, dropped = (span["attributes"] for span in spans if span["name"] == "chat scripted")
    assert answered["gen_ai.usage.input_tokens"] > 0 and dropped["cardmesh.cancelled"]


def test_an_unknown_exporter_is_named(monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "pigeon")
    with pytest.raises(CardmeshError, match="no exporter called 'pigeon'"):
        export.setup("test")
