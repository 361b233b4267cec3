"""Services as child processes: started side by side, restarted when they die, and stopped."""

import asyncio
import json
import logging
import os
import socket
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from cardmesh.cli.local import parent
from cardmesh.errors import CardmeshError

log = logging.getLogger(__name__)

# -P keeps the working folder off the path, where a user's `calendar.py` would hide Python's.
CARDMESH = (sys.executable, "-P", "-m", "cardmesh")
ANY_PORT = "127.0.0.1:0"
START_SECONDS = 120
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 30.0
_STEADY_SECONDS = 10
_LONGEST_LOG_BYTES = 5 * 2**20


@dataclass(frozen=True)
class Launch:
    """How to start one service."""

    name: str
    arguments: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    listen: str = ANY_PORT
    keeps_port: bool = False
    inherits: Sequence[int] = ()
    settings: object = None
    """What the service reads only as it starts, so that an edit to it makes another launch."""


class Child:
    """Keeps one service running until `stop`. `on_change` is called when `address` changes."""

    def __init__(self, launch: Launch, logs: Path | None, on_change: Callable[[], None]) -> None:
        self.launch = launch
        self.address = ""
        self.failure: CardmeshError | None = None
        self.tried = asyncio.Event()
        """Set once the first start has worked, failed or been called off."""
        self._log = logs / f"{launch.name}.log" if logs else None
        self._on_change = on_change
        self._listen = launch.listen
        self._task = asyncio.create_task(self._keep())

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        self.tried.set()

    async def _keep(self) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            began = time.monotonic()
            try:
                ending = await self._live()
            except CardmeshError as error:
                self.failure, ending = error, f"did not start: {error}"
                pause = max(pause, 1)
            self.tried.set()
            self._on_change()
            if time.monotonic() - began > _STEADY_SECONDS:
                pause = _FIRST_PAUSE_SECONDS
            await asyncio.sleep(0.05)  # Whoever gives up on a first failure says so instead.
            log.warning("%s %s. Starting it again in %.1f s", self.launch.name, ending, pause)
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    async def _live(self) -> str:
        """Runs the service once, and says how it ended."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                process = await self._spawn(theirs)
            try:
                self.address, self.failure = await self._address_from(ours, process), None
                if self.launch.keeps_port:
                    self._listen = self.address
                self.tried.set()
                self._on_change()
                return _ending(await process.wait())
            finally:
                self.address = ""
                await _end(process)

    async def _spawn(self, theirs: socket.socket) -> asyncio.subprocess.Process:
        env = {key: value for key, value in os.environ.items() if key != "OTEL_SERVICE_NAME"}
        env.pop("CARDMESH_HEALTH_LISTEN", None)  # One port cannot serve two processes.
        if self.launch.arguments[0] != "supervisor":
            env.pop("CARDMESH_METRICS_LISTEN", None)
        env |= {**self.launch.env, parent.VARIABLE: str(theirs.fileno())}
        try:
            with ExitStack() as stack:
                output = stack.enter_context(open_log(self._log)) if self._log else None
                return await asyncio.create_subprocess_exec(
                    *CARDMESH,
                    *self.launch.arguments,
                    f"--listen={self._listen}",
                    env=env,
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[theirs.fileno(), *self.launch.inherits],
                    # Ctrl-C must reach only the parent, which stops its children in order.
                    start_new_session=True,
                )
        except (OSError, ValueError) as error:
            raise CardmeshError(str(error)) from None

    async def _address_from(self, ours: socket.socket, process: asyncio.subprocess.Process) -> str:
        ours.setblocking(False)
        line = b""
        try:
            async with asyncio.timeout(START_SECONDS):
                while not line.endswith(b"\n"):
                    if not (part := await asyncio.get_running_loop().sock_recv(ours, 4096)):
                        ending = _ending(await process.wait())
                        raise CardmeshError(f"it {ending}{log_tail(self._log)}")
                    line += part
        except TimeoutError:
            raise CardmeshError(f"it was not ready after {START_SECONDS} s") from None
        news = json.loads(line)
        if "error" in news:
            raise CardmeshError(news["error"], reason=news["reason"])
        return str(news["address"])


def open_log(path: Path) -> BinaryIO:
    path.parent.mkdir(exist_ok=True)
    if path.exists() and path.stat().st_size > _LONGEST_LOG_BYTES:
        path.replace(path.with_suffix(".log.1"))
    return path.open("ab")


def log_tail(path: Path | None) -> str:
    """The end of a message about a process that died: its last line, and where the rest is."""
    lines = path.read_bytes()[-2000:].decode(errors="replace").strip().splitlines() if path else []
    return f": {lines[-1]} (see {path})" if lines else ""


def _ending(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"


async def _end(process: asyncio.subprocess.Process) -> None:
    if process.returncode is not None:
        return
    patience = 5.0
    with suppress(ValueError):  # The service itself refuses to start with such a value.
        patience += float(os.environ.get("CARDMESH_DRAIN_SECONDS") or 20)
    with suppress(ProcessLookupError):
        process.terminate()
        try:
            await asyncio.wait_for(process.wait(), patience)
        except TimeoutError:
            process.kill()
            await process.wait()
