"""The ways in which a mesh's services and its database are made to fail."""

import asyncio
import signal
from collections import Counter
from contextlib import suppress
from itertools import cycle


class Cable:
    """Forwards a loopback port, and can be cut."""

    def __init__(self, address):
        self._far_end = address.split(":")
        self._writers = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._carry, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()

    def cut(self):
        for writer in list(self._writers):
            writer.transport.abort()

    async def _carry(self, reader, writer):
        try:
            far_reader, far_writer = await asyncio.open_connection(*self._far_end)
        except OSError:
            writer.transport.abort()
            return
        with suppress(asyncio.CancelledError):  # Else asyncio logs each one at the end of the test.
            await asyncio.gather(self._pump(reader, far_writer), self._pump(far_reader, writer))

    async def _pump(self, reader, writer):
        self._writers.add(writer)
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
                await writer.drain()
        self._writers.discard(writer)
        writer.close()


class Faults:
    def __init__(self, chance, supervisors, workers, reporters, postgres, cables):
        self.inflicted = Counter()
        self._chance = chance
        self._postgres = postgres
        self._cables = cables
        self.kinds = {
            "kill a supervisor": lambda: chance.choice(supervisors).crash_and_restart(),
            "pause a supervisor": lambda: self._pause(chance.choice(supervisors)),
            "kill a worker": lambda: chance.choice(workers).crash_and_restart(),
            "pause a worker": lambda: self._pause(chance.choice(workers)),
            "roll the supervisors": lambda: self._roll(supervisors),
            "roll the workers": lambda: self._roll(workers),
            "roll the reporters": lambda: self._roll(reporters),
            "restart the database": self._restart_database,
            "cut connections": self._cut,
        }

    def schedule(self):
        """Every kind in turn, for ever. Each ends with what it broke mended."""
        for kind in cycle(self._chance.sample(list(self.kinds), len(self.kinds))):
            self.inflicted[kind] += 1
            yield self.kinds[kind]

    async def _pause(self, service):
        service.process.send_signal(signal.SIGSTOP)
        try:
            await asyncio.sleep(self._chance.uniform(4, 6))  # Longer than a lease.
        finally:
            service.process.send_signal(signal.SIGCONT)

    async def _roll(self, replicas):
        for each in replicas:
            each.process.terminate()
            assert await asyncio.to_thread(each.process.wait, 90) == 0, each.log.read_text()
            await each.crash_and_restart()

    async def _restart_database(self):
        await asyncio.to_thread(self._postgres.stop)
        await asyncio.sleep(self._chance.uniform(0, 4))
        await asyncio.to_thread(self._postgres.start)

    async def _cut(self):
        for _ in range(8):
            for cable in self._cables:
                cable.cut()
            await asyncio.sleep(self._chance.uniform(0.05, 0.4))
