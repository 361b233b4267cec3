"""The processes that a mesh file calls for, kept in step with the file."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Self

from cardmesh.cli.local.children import Child, Launch
from cardmesh.config import REPORTER, MeshFile

SUPERVISOR = "(supervisor)"
_FOLLOW_SECONDS = 0.3


class MeshProcesses:
    """Runs `supervisor`, if given, and with `members` every service that has no address.

    Children log to files in `logs`, or else to this process's stderr.
    """

    def __init__(
        self,
        mesh: MeshFile,
        supervisor: Launch | None = None,
        *,
        members: bool = True,
        logs: Path | None = None,
    ) -> None:
        self.children: dict[str, Child] = {}
        self.on_change: Callable[[], None] = lambda: None
        self._mesh = mesh
        self._supervisor = supervisor
        self._members = members
        self._logs = logs

    async def __aenter__(self) -> Self:
        await self._match_file()
        self._publish()
        self._follower = asyncio.create_task(self._follow())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._follower.cancel()
        # The supervisor goes first, or it would record its workers' exits as failed attempts.
        if SUPERVISOR in self.children:
            await self.children[SUPERVISOR].stop()
        await asyncio.gather(*(child.stop() for child in self.children.values()))
        self._mesh.publish_addresses({})

    async def tried(self) -> None:
        """Returns when every service has either started or failed to."""
        while untried := [child for child in self.children.values() if not child.tried.is_set()]:
            await untried[0].tried.wait()

    async def _follow(self) -> None:
        while True:
            await asyncio.sleep(_FOLLOW_SECONDS)
            await self._match_file()

    async def _match_file(self) -> None:
        wanted = self._launches()
        for key, child in list(self.children.items()):
            if wanted.get(key) != child.launch:
                await child.stop()
                del self.children[key]
                self._publish()
        if new := [key for key in wanted if key not in self.children]:
            self.children |= {key: Child(wanted[key], self._logs, self._publish) for key in new}
            self._publish()

    def _launches(self) -> dict[str, Launch]:
        launches = {SUPERVISOR: self._supervisor} if self._supervisor else {}
        if not self._members:
            return launches
        settings, file = self._mesh.settings, f"--mesh={self._mesh.path}"
        if not settings.reporter.address:
            launches[REPORTER] = Launch("reporter", ["reporter", file])
        for name, worker in settings.workers.items():
            if worker.module and not worker.address:
                arguments = ["worker", worker.module, file, f"--name={name}"]
                launches[name] = Launch(name, arguments, worker.env)
            elif (adapter := worker.adapter) and not worker.address:
                launches[name] = Launch(name, ["worker", name, file], worker.env, settings=adapter)
        return launches

    def _publish(self) -> None:
        self._mesh.publish_addresses(
            {
                key: child.address
                for key, child in self.children.items()
                if key != SUPERVISOR and not child.failure
            }
        )
        self.on_change()
