"""The pieces of a task that run once however often it is tried: steps, and an agent's tool calls.

A piece's result is stored before anything uses it. If the skill has side effects, its start is
stored too, so that a later attempt can tell that it may have run, and have a person decide.
"""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError, clip
from cardmesh.schema.redaction import without_concealed
from cardmesh.transport.logs import Log

_SHOWN_LENGTH = 20_000
_SHOWN_CALLS = 200


class Paused(CardmeshError):
    """The task cannot go on until a person has settled each of these."""

    reason = "NEEDS_INPUT"

    def __init__(self, pauses: Sequence[pb.Pause]) -> None:
        super().__init__("the task waits for a person")
        self.pauses = pauses


@dataclass(frozen=True)
class Step:
    key: str
    name: str
    arguments_json: str = ""
    call_id: str = ""
    state: Literal["due", "open", "done", "failed", "supplied", "declined"] = "due"
    """The last two are a person's word on a step that was left open."""
    starts: int = 0
    text: str = ""
    """The result as people and models read it."""
    value: str = ""
    """What else the caller needs to make the result again."""

    @property
    def has_result(self) -> bool:
        return self.state not in ("due", "open")

    def as_call(self) -> pb.ToolCall:
        return pb.ToolCall(
            call_id=self.call_id or self.key,
            name=self.name,
            arguments_json=without_concealed(self.arguments_json),
            result=without_concealed(clip(self.text, _SHOWN_LENGTH)),
            done=self.has_result,
            failed=self.state in ("failed", "declined"),
        )


class Steps:
    def __init__(
        self, log: Log, settlements: Sequence[pb.Settlement], on_call: Callable[[pb.ToolCall], None]
    ) -> None:
        self.has_side_effects = False
        self.is_container: Callable[[Step], bool] = lambda _: False
        """Whether a step only runs others, which keep records of their own."""
        self.all: dict[str, Step] = {}
        self._log = log
        self._settlements = {each.pause_id: each for each in settlements}
        self._on_call = on_call
        self._loading: asyncio.Future[None] | None = None

    async def load(self) -> None:
        self._loading = self._loading or asyncio.ensure_future(self._load())
        await self._loading

    async def begin(self, step: Step) -> Step:
        """The step with its result if it has one. Otherwise the caller runs it, and calls `end`."""
        await self.load()
        step = self.all.get(step.key, step)
        if pauses := self._pauses([step]):
            raise Paused(pauses)
        if not step.has_result:
            step = replace(step, state="open", starts=step.starts + 1)
            await self._record(step, is_stored=self.has_side_effects)
        self._on_call(step.as_call())
        return step

    async def end(self, step: Step, text: str, value: str = "", *, failed: bool = False) -> None:
        step = replace(step, state="failed" if failed else "done", text=text, value=value)
        await self._record(step, is_stored=True)
        self._on_call(step.as_call())

    async def abandon(self, step: Step) -> None:
        """For a step that stopped, and is known to be safe to run again."""
        await self._record(replace(step, state="due"), is_stored=self.has_side_effects)

    def unclear(self) -> list[pb.Pause]:
        """A pause for each step that may or may not have had its side effect."""
        return self._pauses(list(self.all.values()))

    def calls(self) -> list[pb.ToolCall]:
        return [step.as_call() for step in self.all.values() if step.state != "due"][-_SHOWN_CALLS:]

    def _pauses(self, steps: Sequence[Step]) -> list[pb.Pause]:
        return [
            pb.Pause(pause_id=_pause_id(step), call=step.as_call(), unclear=True)
            for step in steps
            if step.state == "open" and self.has_side_effects and not self.is_container(step)
        ]

    async def _load(self) -> None:
        for entry in await self._log.read():
            step = Step(**json.loads(entry))
            self.all[step.key] = step
        for step in [step for step in self.all.values() if step.state == "open"]:
            settlement = self._settlements.get(_pause_id(step), pb.Settlement())
            match settlement.WhichOneof("response"):
                case "approve":
                    step = replace(step, state="due")
                case "result_json":
                    step = replace(step, state="supplied", text=settlement.result_json)
                case "reject":
                    step = replace(step, state="declined", text=settlement.reject)
                case _:
                    continue
            await self._record(step, is_stored=True)

    async def _record(self, step: Step, *, is_stored: bool) -> None:
        self.all[step.key] = step
        if is_stored:
            self._log.add(json.dumps(asdict(step)).encode())
            await self._log.save()


def _pause_id(step: Step) -> str:
    return f"{step.key}#{step.starts}"
