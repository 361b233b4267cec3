import asyncio
import socket
import struct
from contextlib import AsyncExitStack, closing
from itertools import count

import grpc

from cardmesh import AsyncClient
from cardmesh.transport import rpc
from cardmesh.v1.worker_pb2_grpc import add_WorkerServiceServicer_to_server
from cardmesh.worker.runner import Runner
from cardmesh.worker.server import WorkerService, serve
from tests.desk import Desk, start
from tests.mesh import state, until


class NameServer(asyncio.DatagramProtocol):
    """Answers every question for an IPv4 address with `hosts`."""

    def __init__(self, *hosts):
        self.hosts = list(hosts)

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, query, client):
        question = query[12 : query.index(0, 12) + 5]
        hosts = self.hosts if question[-4:-2] == b"\0\1" else []
        header = query[:2] + struct.pack(">5H", 0x8180, 1, len(hosts), 0, 0)
        answers = [struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(h) for h in hosts]
        self.transport.sendto(header + question + b"".join(answers), client)


async def test_a_replica_added_under_load_gets_traffic_and_a_long_task_is_sent_once(configured):
    mesh, old, new = configured(), Desk(), Desk()
    transport, names = await asyncio.get_running_loop().create_datagram_endpoint(
        lambda: NameServer("127.0.0.1"), local_addr=("127.0.0.1", 0)
    )
    async with AsyncExitStack() as stack:
        stack.enter_context(closing(transport))
        address = await stack.enter_async_context(serve(old.worker, "127.0.0.1:0"))
        port, resolver = address.partition(":")[2], transport.get_extra_info("sockname")[1]
        name = f"dns://127.0.0.1:{resolver}/desk.test:{port}"
        mesh.configure({"desk": {"address": name}}, {"team": {}})
        client = await stack.enter_async_context(AsyncClient(mesh.supervisor.address))
        await start(client, "long", "slow")
        await until(lambda: old.calls)

        await stack.enter_async_context(serve(new.worker, f"127.0.0.2:{port}"))
        names.hosts.append("127.0.0.2")
        for number in count():
            run = await start(client, f"load-{number}", "quick", wait=True)
            assert (state(run), run.tasks[0].attempts) == ("succeeded", 1)
            if new.calls:
                break
            await asyncio.sleep(0.2)

        # By now it has outlived its connection's age, and a round of pings.
        old.open.set()
        run = await client.get("long", wait=True)
        assert (state(run), run.tasks[0].attempts) == ("succeeded", 1)
        assert old.count("long", "slow") + new.count("long", "slow") == 1


async def test_a_replica_that_is_not_serving_gets_no_traffic(configured):
    mesh, sick, well = configured(), Desk(), Desk()
    server, runner = rpc.Server("127.0.0.1:0"), Runner(sick.worker, None, "")
    add_WorkerServiceServicer_to_server(WorkerService(runner, rpc.Channels()), server.grpc)
    async with (
        runner.open(),
        server.serving([]),
        serve(well.worker, "127.0.0.1:0") as address,
        AsyncClient(mesh.supervisor.address) as client,
    ):
        await server.turn_away()
        mesh.configure({"desk": {"address": f"ipv4:{server.address},{address}"}}, {"team": {}})
        for number in range(6):
            await start(client, f"well-{number}", "quick", wait=True)
    assert (len(sick.calls), len(well.calls)) == (0, 6)


async def test_health_checks_do_not_hold_up_a_stopping_service(monkeypatch):
    monkeypatch.setenv("CARDMESH_DRAIN_SECONDS", "600")
    async with asyncio.timeout(60), AsyncExitStack() as callers:
        async with serve(Desk().worker, "127.0.0.1:0") as address:
            channel = await callers.enter_async_context(rpc.channel(address))
            await channel.channel_ready()
        assert channel.get_state() != grpc.ChannelConnectivity.SHUTDOWN  # The caller never left.
