"""Evaluating conditions, in a process of their own that starts with the first."""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from cardmesh.errors import Invalid

from . import cel_process

_LONGEST_ANSWER = 2**28


class Conditions:
    def __init__(self) -> None:
        self._process: Process | None = None
        self._turn = asyncio.Lock()

    async def aclose(self) -> None:
        if (process := self._process) is not None:
            self._process = None
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def hold(
        self, expression: str, variables: Mapping[str, Any], items: Sequence[Any]
    ) -> list[bool]:
        """Whether the expression is true with each of `items` as `item`. Raises Invalid."""
        request = json.dumps([expression, variables, items]).encode() + b"\n"
        # A cancelled exchange would leave its answer for the next one to read.
        answer = await asyncio.shield(self._exchange(request))
        if isinstance(answer, str):
            raise Invalid(answer)
        return answer

    async def _exchange(self, request: bytes) -> list[bool] | str:
        async with self._turn:
            if self._process is None or self._process.returncode is not None:
                command = sys.executable, "-P", cel_process.__file__
                self._process = await asyncio.create_subprocess_exec(
                    *command, stdin=PIPE, stdout=PIPE, limit=_LONGEST_ANSWER
                )
            assert self._process.stdin and self._process.stdout
            self._process.stdin.write(request)
            if line := await self._process.stdout.readline():
                answer: list[bool] | str = json.loads(line)
                return answer
            await self.aclose()
            return f"it needs more than {cel_process.CPU_SECONDS} s of CPU, or too much memory"
