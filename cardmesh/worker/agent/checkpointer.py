"""A LangGraph checkpointer on a log in the mesh's store.

An attempt reads the log once, answers LangGraph from memory, and adds to the log as it goes. The
log's records are part of the stored format.
"""

import asyncio
import builtins
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator, Coroutine, Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import ormsgpack
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.serde.types import INTERRUPT

from cardmesh.transport.logs import Log
from cardmesh.transport.threads import wait_from_thread
from cardmesh.worker.agent.values import Reference, Values

T = TypeVar("T")


class _Saved(NamedTuple):
    parent_id: str | None
    checkpoint: Reference
    metadata: Reference


class _Write(NamedTuple):
    task_path: str
    task_id: str
    position: int
    channel: str
    value: Reference


class _Namespace:
    def __init__(self) -> None:
        self.checkpoints: dict[str, _Saved] = {}
        self.channels: dict[tuple[str, object], Reference] = {}
        self.writes: dict[str, dict[tuple[str, int], _Write]] = defaultdict(dict)


class Checkpointer(BaseCheckpointSaver[str]):
    def __init__(self, log: Log) -> None:
        super().__init__()
        self._log = log
        self._loop = asyncio.get_running_loop()
        self._values = Values(self._record)
        self._threads: dict[str, dict[str, _Namespace]] = defaultdict(
            lambda: defaultdict(_Namespace)
        )
        self._replaced_interrupts: builtins.list[tuple[Reference, Reference]] = []

    @classmethod
    async def open(cls, log: Log) -> Self:
        saver = cls(log)
        for entry in await log.read():
            saver._apply(*ormsgpack.unpackb(entry))
        return saver

    async def save(self) -> None:
        """A step's writes are stored with its checkpoint. Call this for those of the last step."""
        await self._log.save()

    def namespaces(self, thread_id: str) -> builtins.list[str]:
        return [name for name, each in self._threads[thread_id].items() if each.checkpoints]

    def history(self, thread_id: str) -> Iterator[dict[str, Any]]:
        """The metadata of the top graph's checkpoints, oldest first."""
        return (
            self._get(each.metadata) for each in self._threads[thread_id][""].checkpoints.values()
        )

    def answered_interrupts(self) -> set[str]:
        """The ids of those whose task has gone on to another, though its parent may not know."""
        ids = [
            [{each.id for each in self._get(r)} for r in pair] for pair in self._replaced_interrupts
        ]
        return {each for old, new in ids for each in old - new}

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        thread_id, name = _place(config)
        saved = self._threads[thread_id][name].checkpoints
        checkpoint_id = get_checkpoint_id(config) or max(saved, default="")
        return self._tuple(thread_id, name, checkpoint_id) if checkpoint_id in saved else None

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        wanted = config["configurable"] if config else {}
        last_id = get_checkpoint_id(before) if before else None
        found = [
            (checkpoint_id, thread_id, name)
            for thread_id, thread in self._threads.items()
            for name, namespace in thread.items()
            for checkpoint_id, saved in namespace.checkpoints.items()
            if wanted.get("thread_id", thread_id) == thread_id
            and wanted.get("checkpoint_ns", name) == name
            and (wanted.get("checkpoint_id") or checkpoint_id) == checkpoint_id
            and not (last_id and checkpoint_id >= last_id)
            and all(self._get(saved.metadata).get(k) == v for k, v in (filter or {}).items())
        ]
        for checkpoint_id, thread_id, name in sorted(found, reverse=True)[:limit]:
            yield self._tuple(thread_id, name, checkpoint_id)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        rest: dict[str, Any] = dict(checkpoint)
        values = rest.pop("channel_values")
        changed = [[k, v, self._put(values[k])] for k, v in new_versions.items() if k in values]
        metadata = get_checkpoint_metadata(config, metadata)
        saved = get_checkpoint_id(config), self._put(rest), self._put(dict(metadata))
        self._record("checkpoint", *_place(config), checkpoint["id"], saved, changed)
        await self._log.save()
        return _config(*_place(config), checkpoint["id"])

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        rows = [
            [task_path, task_id, WRITES_IDX_MAP.get(channel, at), channel, self._put(value)]
            for at, (channel, value) in enumerate(writes)
        ]
        self._record("writes", *_place(config), get_checkpoint_id(config), rows)

    async def adelete_thread(self, thread_id: str) -> None:
        self._record("delete", thread_id)
        await self._log.save()

    def get_next_version(self, current: str | None, channel: None) -> str:
        # The random part keeps apart the versions of two branches from one checkpoint.
        return f"{int(str(current or 0).partition('.')[0]) + 1:08}.{secrets.token_hex(4)}"

    # A sync tool runs in a thread, and may call a sub-agent from there.

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._wait(self.aget_tuple(config))

    def list(self, config: RunnableConfig | None, **options: Any) -> Iterator[CheckpointTuple]:
        async def collect() -> builtins.list[CheckpointTuple]:
            return [each async for each in self.alist(config, **options)]

        return iter(self._wait(collect()))

    def put(self, *arguments: Any, **options: Any) -> RunnableConfig:
        return self._wait(self.aput(*arguments, **options))

    def put_writes(self, *arguments: Any, **options: Any) -> None:
        self._wait(self.aput_writes(*arguments, **options))

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        return wait_from_thread(work, self._loop)

    def _put(self, value: Any) -> Reference:
        return self._values.put(value, self.serde)

    def _get(self, reference: Reference) -> Any:
        return self._values.get(reference, self.serde)

    def _record(self, *record: Any) -> None:
        self._log.add(ormsgpack.packb(record))
        self._apply(*record)

    def _apply(self, *record: Any) -> None:
        match record:
            case "item", kind, content:
                self._values.add_item(kind, content)
            case "link", before, item:
                self._values.add_link(before, item)
            case "checkpoint", thread_id, name, checkpoint_id, saved, changed:
                namespace = self._threads[thread_id][name]
                namespace.checkpoints[checkpoint_id] = _Saved(*saved)
                namespace.channels |= {(key, version): value for key, version, value in changed}
            case "writes", thread_id, name, checkpoint_id, rows:
                writes = self._threads[thread_id][name].writes[checkpoint_id]
                for write in map(_Write._make, rows):
                    earlier = writes.setdefault((write.task_id, write.position), write)
                    if write.position < 0:  # Errors and interrupts replace those before them.
                        writes[write.task_id, write.position] = write
                    if write.channel == INTERRUPT:
                        self._replaced_interrupts.append((earlier.value, write.value))
            case "delete", thread_id:
                self._threads.pop(thread_id, None)

    def _tuple(self, thread_id: str, name: str, checkpoint_id: str) -> CheckpointTuple:
        namespace = self._threads[thread_id][name]
        saved = namespace.checkpoints[checkpoint_id]
        checkpoint = self._get(saved.checkpoint)
        checkpoint["channel_values"] = {
            key[0]: self._get(namespace.channels[key])
            for key in checkpoint["channel_versions"].items()
            if key in namespace.channels
        }
        writes = sorted(namespace.writes[checkpoint_id].values(), key=lambda write: write[:3])
        return CheckpointTuple(
            _config(thread_id, name, checkpoint_id),
            checkpoint,
            self._get(saved.metadata),
            _config(thread_id, name, saved.parent_id) if saved.parent_id else None,
            [(write.task_id, write.channel, self._get(write.value)) for write in writes],
        )


def _place(config: RunnableConfig) -> tuple[str, str]:
    return config["configurable"]["thread_id"], config["configurable"].get("checkpoint_ns", "")


def _config(thread_id: str, name: str, checkpoint_id: str) -> RunnableConfig:
    place = {"thread_id": thread_id, "checkpoint_ns": name, "checkpoint_id": checkpoint_id}
    return {"configurable": place}
