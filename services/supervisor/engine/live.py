"""The text and tool calls of running tasks and of the report, for watchers at any replica.

The replica that drives a run holds each text whole, and a watcher is sent the difference from what
it has had. So one that joins late or reads slowly misses nothing, and one whose text is no longer
true is told to discard it.
"""

import asyncio
import base64
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT, piece_between, text_after, text_ended_by
from cardmesh.errors import Retry, clip

from ..run.graph import Graph, timestamp
from ..store.output import SharedOutput

EXCHANGE_SECONDS = 0.1

_LINGER_SECONDS = 2
_RESULT_LENGTH = 1000
_MAX_TEXT = 1_000_000


class Output(NamedTuple):
    since: int
    """The run's last event when the job began. A later event that ends the job ends its output."""
    text: str = ""
    calls: Mapping[str, str] = {}
    """The start and the end of each tool call, serialized."""


Outputs = Mapping[str, Output]
"""By task, and under "" the report's."""


class LiveOutput:
    def __init__(self, shared: SharedOutput | None) -> None:
        """With nothing `shared`, there is no other replica."""
        self._shared = shared
        self._own: dict[str, dict[str, Output]] = {}
        self._unshared: set[str] = set()
        self._sharing = asyncio.Lock()
        self._left_at: dict[str, float] = {}
        self._followers: dict[str, list[Follower]] = defaultdict(list)

    @contextmanager
    def writing(self, run_id: str) -> Iterator[None]:
        """The output stays a moment longer, for watchers that are a little behind."""
        self._left_at.pop(run_id, None)
        try:
            yield
        finally:
            if run_id in self._own:
                self._left_at[run_id] = time.monotonic()

    def add(self, run_id: str, since: int, news: pb.TaskProgress) -> None:
        outputs = self._own.setdefault(run_id, {})
        output = outputs.get(news.task_id)
        output = output if output and output.since == since else Output(since)
        if news.progress.HasField("tool_call"):
            call = news.progress.tool_call
            call.result = clip(call.result, _RESULT_LENGTH)
            packed = base64.b64encode(call.SerializeToString()).decode()
            output = output._replace(calls={**output.calls, f"{call.call_id}/{call.done}": packed})
        text = text_after(news.progress, output.text)[:_MAX_TEXT]
        outputs[news.task_id] = output._replace(text=text)
        self._unshared.add(run_id)
        self._tell(run_id, outputs)

    async def share_before_commit(self, run_id: str) -> None:
        """So that whoever reads of a job's end can also read the end of its text."""
        if run_id in self._own:
            with suppress(Retry):
                await self._share()

    async def exchange(self) -> None:
        """Shares this replica's output, and fetches that of the other runs which are watched."""
        await self._share()
        long_ago = time.monotonic() - _LINGER_SECONDS
        over = [run_id for run_id, left_at in self._left_at.items() if left_at < long_ago]
        for run_id in over:
            del self._own[run_id], self._left_at[run_id]
        if self._shared and over:
            await self._shared.delete(over)
        await self.fetch([key for key, each in self._followers.items() if each[0].is_running])

    async def fetch(self, run_ids: Sequence[str]) -> None:
        elsewhere = [key for key in run_ids if key not in self._own or key in self._left_at]
        if self._shared and elsewhere:
            for run_id, content in (await self._shared.get(elsewhere)).items():
                self._tell(run_id, {k: Output(*each) for k, each in json.loads(content).items()})

    @contextmanager
    def following(self, run: Graph, on_news: Callable[[], None]) -> Iterator["Follower"]:
        follower = Follower(self, run, on_news)
        follower.outputs = self._own.get(run.run_id, {})
        self._followers[run.run_id].append(follower)
        try:
            yield follower
        finally:
            self._followers[run.run_id].remove(follower)
            if not self._followers[run.run_id]:
                del self._followers[run.run_id]

    def _tell(self, run_id: str, outputs: Outputs) -> None:
        for follower in self._followers.get(run_id, ()):
            follower.outputs = outputs
            follower.on_news()

    async def _share(self) -> None:
        async with self._sharing:
            run_ids, self._unshared = self._unshared & self._own.keys(), set()
            if self._shared and run_ids:
                await self._shared.put({k: json.dumps(self._own[k]).encode() for k in run_ids})


class Follower:
    """What one watcher has had of a run's output."""

    def __init__(self, live: LiveOutput, run: Graph, on_news: Callable[[], None]) -> None:
        self.outputs: Outputs = {}
        self.on_news = on_news
        self.is_running = run.run.state == pb.RUN_STATE_RUNNING
        self._live = live
        self._run_id = run.run_id
        self._joined_at = self._seen = run.run.last_event
        self._sent: dict[str, Output] = {}
        over = [*(run.tasks.keys() - run.running), *([""] if "answer" in run.sections else [])]
        self._ended = dict.fromkeys(over, self._joined_at)
        """The number of the last event that ended each task's output."""

    async def among(self, events: Sequence[pb.RunEvent]) -> list[pb.RunEvent]:
        """The run's next events, with the new output in its places among them."""
        if self._sent and any(text_ended_by(event) is not None for event in events):
            await self._live.fetch([self._run_id])
        merged = []
        for event in events:
            if event.number > self._joined_at:
                self._seen, self.is_running = event.number, event.state == pb.RUN_STATE_RUNNING
                if (source := text_ended_by(event)) is not None:
                    merged += self._end(source, event)
            merged.append(event)
        return merged + [each for source in self.outputs for each in self._news(source)]

    def _end(self, source: str, event: pb.RunEvent) -> list[pb.RunEvent]:
        stands = event.HasField("section_written") or event.task_changed.state in STATES_WITH_RESULT
        last = self._news(source) + ([] if stands else self._send(source, Output(0)))
        self._ended[source] = event.number
        self._sent.pop(source, None)
        return last

    def _news(self, source: str) -> list[pb.RunEvent]:
        output = self.outputs.get(source)
        is_current = output and self._ended.get(source, 0) <= output.since <= self._seen
        return self._send(source, output) if output and is_current else []

    def _send(self, source: str, output: Output) -> list[pb.RunEvent]:
        sent, self._sent[source] = self._sent.get(source, Output(0)), output
        event = partial(pb.RunEvent, time=timestamp(time.time()), state=pb.RUN_STATE_RUNNING)
        events = [
            event(progress=pb.TaskProgress(task_id=source, progress=_about(packed)))
            for key, packed in output.calls.items()
            if sent.calls.get(key) != packed
        ]
        piece = piece_between(sent.text, output.text, source)
        return [*events, event(text=piece)] if piece else events


def _about(packed: str) -> pb.Progress:
    call = pb.ToolCall.FromString(base64.b64decode(packed))
    state = "failed" if call.failed else "done" if call.done else "started"
    return pb.Progress(tool_call=call, message=f"{call.name} {state}")
