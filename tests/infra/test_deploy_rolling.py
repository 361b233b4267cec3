"""Replacing a pod as its manifest says, with real workers behind a DNS cache at its worst.

Every period is shortened by SCALE: the manifest's two, the cache's, and a connection's age.
"""

import asyncio
import os
import sys
from collections import Counter
from contextlib import AsyncExitStack, closing

import grpc
import pytest
import yaml

from cardmesh import v1 as pb
from cardmesh.transport import rpc
from cardmesh.v1.worker_pb2_grpc import WorkerServiceStub
from tests.mesh import CHECKOUT, clean_environment
from tests.ports import free_port
from tests.transport.test_balancing import NameServer

from .components.pods import named

SCALE = float(os.environ.get("CARDMESH_TEST_TIME_SCALE", "0.2"))
COREDNS_TTL = 30
WORKER = """
import asyncio, sys
from cardmesh import Worker
from cardmesh.transport import rpc
from cardmesh.worker.server import serve

name, listen, scale = sys.argv[1:]
rpc._SERVER_OPTIONS[:] = [
    (key, round(value * float(scale)) if key == "grpc.max_connection_age_ms" else value)
    for key, value in rpc._SERVER_OPTIONS
]

async def main():
    async with serve(Worker(name), listen):
        print("ready", flush=True)
        await rpc.until_signalled()

asyncio.run(main())
"""


async def start(stack, name, listen):
    command = [sys.executable, "-c", WORKER, name, listen, str(SCALE)]
    pod = await asyncio.create_subprocess_exec(*command, env=clean_environment(), stdout=-1)
    stack.push_async_callback(pod.wait)
    stack.callback(lambda: pod.returncode is None and pod.kill())
    assert await pod.stdout.readline() == b"ready\n"
    return pod


async def replace_a_pod(seconds_to_sigterm):
    """Who answered each call that was made meanwhile, or the status that it failed with."""
    loop, port, answers = asyncio.get_running_loop(), free_port(), Counter()
    async with AsyncExitStack() as stack:
        transport, names = await loop.create_datagram_endpoint(
            lambda: NameServer("127.0.0.1"), local_addr=("127.0.0.1", 0)
        )
        stack.enter_context(closing(transport))
        old = await start(stack, "old", f"127.0.0.1:{port}")
        target = f"dns://127.0.0.1:{transport.get_extra_info('sockname')[1]}/desk.test:{port}"
        stub = WorkerServiceStub(await stack.enter_async_context(rpc.channel(target)))

        async def call(is_resent=False):
            try:
                answers[(await stub.Describe(pb.DescribeRequest())).worker.name] += 1
            except grpc.aio.AioRpcError as error:
                # A stopping worker refuses a call that is already on its way. The supervisor sends
                # such a call again, so only a second refusal counts.
                if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED and not is_resent:
                    await asyncio.sleep(0.25)
                    return await call(is_resent=True)
                answers[error.code().name] += 1
            await asyncio.sleep(0.1)

        async def update():
            await start(stack, "new", f"127.0.0.2:{port}")
            # The cache was filled just before the new pod was listed.
            loop.call_later(COREDNS_TTL * SCALE, names.hosts.append, "127.0.0.2")
            await asyncio.sleep(seconds_to_sigterm * SCALE)
            old.terminate()
            await old.wait()

        await call()
        updating = asyncio.create_task(update())
        while not (updating.done() and answers["new"]):
            await call()
        await updating
        await call()
    return answers


@pytest.mark.timeout(300)
async def test_no_call_fails_in_an_update_or_an_eviction_though_some_would_with_no_waits():
    manifest = yaml.safe_load_all((CHECKOUT / "deploy/k8s/base/dus-examiner.yaml").read_text())
    spec = named(list(manifest), "Deployment")["dus-examiner"]["spec"]
    [container] = spec["template"]["spec"]["containers"]
    program, pause = container["lifecycle"]["preStop"]["exec"]["command"]
    assert program == "sleep"
    waits = [spec["minReadySeconds"] + int(pause), int(pause), 0]
    update, eviction, hasty = await asyncio.gather(*map(replace_a_pod, waits))
    print(f"update: {update}\neviction: {eviction}\nwith no waits: {hasty}")
    assert update.keys() == eviction.keys() == {"old", "new"}
    assert hasty["UNAVAILABLE"]
