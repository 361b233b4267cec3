"""A worker run in this process, with its files and state in memory."""

import asyncio
import copy
import hashlib
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, TypedDict, Unpack, cast

from cardmesh import v1 as pb
from cardmesh.cards import enum_name
from cardmesh.client.requests import Files, given_options, read_files
from cardmesh.config import ModelSettings
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from cardmesh.schema.conversion import to_json
from cardmesh.testing.scripted import ScriptedModel
from cardmesh.transport.storage import unspill
from cardmesh.worker.definition import Worker
from cardmesh.worker.runner import Runner


class CallOptions(TypedDict, total=False):
    goal: str
    """The request in words, from which the worker reads whatever `input` leaves out."""
    earlier_goals: Sequence[str]
    """What the user said earlier in the conversation, oldest first."""
    files: Files
    constraints: Mapping[str, Any]
    answers: Sequence[str]
    """What the user says to the worker's questions, in order."""
    user: str
    today: date | str


@dataclass(frozen=True)
class Outcome:
    status: str
    """One of "succeeded", "degraded", "failed", "declined" and "needs_input"."""
    data: Any
    """The output as JSON values, or None."""
    files: dict[str, bytes]
    """What the skill saved, by name."""
    card: pb.ResultCard


class LocalWorker:
    """Runs a worker's skills as a mesh would, with its readers, guard and lifespan.

    State lasts from call to call. With no `model`, the worker has the one that it would have in a
    mesh: its own, or CARDMESH_MODEL.
    """

    def __init__(
        self, worker: Worker, *, model: ScriptedModel | Mapping[str, Any] | str | None = None
    ) -> None:
        self._worker = copy.copy(worker)
        if model is not None:
            settings = model.settings if isinstance(model, ScriptedModel) else model
            self._worker._model = ModelSettings.model_validate(settings)
        self._files: dict[str, bytes] = {}
        self._state: dict[str, dict[str, pb.GetStateResponse]] = defaultdict(dict)

    def call(self, skill: str = "", input: Any = None, **options: Unpack[CallOptions]) -> Outcome:
        """Runs one task. `input` is a mapping or the skill's model; with no `skill`, it chooses."""
        return asyncio.run(self.acall(skill, input, **options))

    async def acall(
        self, skill: str = "", input: Any = None, **options: Unpack[CallOptions]
    ) -> Outcome:
        """`call`, for async tests."""
        options = cast(CallOptions, given_options(options, CallOptions))
        storage = _MemoryStorage(self._files, self._state[options.get("user", "")])
        card = pb.TaskCard(
            request_id=uuid.uuid4().hex,
            task_id="t1",
            attempt=1,
            idempotency_key=uuid.uuid4().hex,
            tenant="default",
            skill=skill,
            storage=pb.StorageAccess(address="memory"),
            goal=options.get("goal", ""),
            earlier_goals=options.get("earlier_goals"),
            user=options.get("user", ""),
            today=str(options.get("today", "")),
            input_json=payloads.dumps(to_json(input or {})),
            constraints_json=payloads.dumps(dict(options.get("constraints", {}))),
        )
        for artifact, file in read_files(options.get("files", {})):
            artifact.MergeFrom(await storage.put(file.read()))
            card.files.append(artifact)
        runner = Runner(self._worker)
        timeouts = [s.timeout_seconds for s in runner.info.skills if skill in ("", s.name)]
        if timeouts and all(timeouts):
            card.deadline.FromDatetime(datetime.now(UTC) + timedelta(seconds=max(timeouts)))
        async with runner.open():
            result = await runner.run(card, storage)
            for answer in options.get("answers", ()):
                asked = (pause.question for pause in result.pauses if not pause.HasField("call"))
                question = next(asked, result.question)
                if not question.text:
                    raise AssertionError(f"the worker did not ask for the answer {answer!r}")
                card.answers.add(question=question, text=answer, task_id=card.task_id)
                result = await runner.run(card, storage)
        text = await unspill(storage, result.data_json, result.data_artifact)
        return Outcome(
            status=enum_name(pb.ResultStatus, result.status, "_"),
            data=payloads.loads(text) if text else None,
            files={artifact.name: self._files[artifact.digest] for artifact in result.artifacts},
            card=result,
        )


class _MemoryStorage:
    def __init__(self, files: dict[str, bytes], state: dict[str, pb.GetStateResponse]) -> None:
        self._files = files
        self._state = state
        self._logs: dict[str, list[bytes]] = defaultdict(list)

    async def put(self, content: bytes) -> pb.Artifact:
        digest = hashlib.sha256(content).hexdigest()
        self._files[digest] = content
        return pb.Artifact(digest=digest, size_bytes=len(content))

    async def get(self, digest: str) -> bytes:
        if digest not in self._files:
            raise CardmeshError(f"no file has the digest {digest}", reason="UNKNOWN_ARTIFACT")
        return self._files[digest]

    async def get_state(self, key: str) -> pb.GetStateResponse:
        return self._state.get(key, pb.GetStateResponse())

    async def put_state(self, request: pb.PutStateRequest) -> int:
        version = (await self.get_state(request.key)).version
        if request.HasField("expected_version") and request.expected_version != version:
            raise CardmeshError(f"{request.key!r} has changed", reason="VERSION_CONFLICT")
        stored = pb.GetStateResponse(value_json=request.value_json, version=version + 1)
        self._state[request.key] = stored
        return stored.version

    async def read_log(self, name: pb.LogName) -> list[bytes]:
        return self._logs[name.name][:]

    async def append_log(self, request: pb.AppendLogRequest) -> None:
        self._logs[request.log.name] += request.entries

    async def record(self, calls: Sequence[pb.ModelCall]) -> None:
        """A ScriptedModel's `requests` serve for this."""
