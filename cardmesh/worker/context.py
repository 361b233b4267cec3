"""What a skill can know and do while it runs."""

import asyncio
import hashlib
import inspect
import mimetypes
import random
import threading
from collections import Counter
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from cardmesh import v1 as pb
from cardmesh.errors import Ask, CardmeshError, Decline, Fail, Retry, clip, whole_characters
from cardmesh.models import Model
from cardmesh.schema import payloads
from cardmesh.schema.conversion import Converter
from cardmesh.schema.redaction import without_concealed
from cardmesh.text.language import language_of
from cardmesh.transport.logs import Log
from cardmesh.transport.storage import Storage
from cardmesh.worker.steps import Step, Steps

T = TypeVar("T")

_UPDATE_TRIES = 30


@dataclass(frozen=True)
class File:
    """A file that the caller sent."""

    name: str
    """What the caller's file was called, such as `report.csv`."""
    content: bytes

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


class State:
    """JSON values that last, kept apart for each tenant, user and worker."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    async def get(self, key: str, default: Any = None) -> Any:
        stored = await self._storage.get_state(key)
        return payloads.loads(stored.value_json) if stored.version else default

    async def set(self, key: str, value: Any) -> None:
        await self._storage.put_state(pb.PutStateRequest(key=key, value_json=payloads.dumps(value)))

    async def update(self, key: str, change: Callable[[Any], T], default: Any = None) -> T:
        """Stores and returns `change(value)`, by compare-and-set: `change` may be called again."""
        for number in range(_UPDATE_TRIES):
            stored = await self._storage.get_state(key)
            value = change(
                payloads.loads(stored.value_json if stored.version else payloads.dumps(default))
            )
            request = pb.PutStateRequest(
                key=key, value_json=payloads.dumps(value), expected_version=stored.version
            )
            try:
                await self._storage.put_state(request)
                return value
            except CardmeshError as error:
                if error.reason != "VERSION_CONFLICT":
                    raise
            await asyncio.sleep(random.uniform(0, 0.01 * number))
        raise Retry(f"the state {key!r} kept changing while it was being updated")


class Context:
    """One attempt at one task. A skill gets it by taking an argument of this type."""

    def __init__(
        self,
        card: pb.TaskCard,
        storage: Storage,
        model: Model | None,
        resources: Any,
        on_progress: Callable[[pb.Progress], None],
    ) -> None:
        self.request_id = card.request_id
        self.task_id = card.task_id
        self.attempt = card.attempt
        self.idempotency_key = card.idempotency_key
        """The same for every attempt at this task."""
        self.tenant = card.tenant
        self.user = card.user
        self.earlier_goals = list(card.earlier_goals)
        """What the user said earlier in the conversation, oldest first."""
        self.history = list(card.history)
        """The conversation before this request, oldest first. Each has a `role` and `text`."""
        self.language = card.language or language_of(card.goal or card.instruction)
        self.timezone = card.timezone
        """The user's time zone, as an IANA name; empty if it is not known."""
        self.today = date.fromisoformat(card.today) if card.today else date.today()
        self.deadline: datetime | None = (
            card.deadline.ToDatetime(UTC) if card.HasField("deadline") else None
        )
        self.constraints = payloads.load_object(card.constraints_json)
        self.output_format = card.output_format
        self.read_by_code = False
        """True if code alone read the input from the request, and so may have missed some of it."""
        self.feedback = card.feedback
        """Why this skill's previous result was refused; empty the first time."""
        self.answers = [
            (answer.question.text, answer.text)
            for answer in card.answers
            if answer.task_id == card.task_id
        ]
        """The questions that this task has asked, each with the user's answer, oldest first."""
        self.file_names = list(dict.fromkeys(artifact.name for artifact in card.files))
        """The names under which the caller sent files."""
        self.model = model
        """The worker's model, or None if none is set."""
        self.resources = resources
        """What the worker's `lifespan` yielded."""
        self.state = State(storage)

        self._card = card
        self._storage = storage
        self._on_progress = on_progress
        self._loop = asyncio.get_running_loop()
        self._has_streamed = False
        self._annotations = ""
        # A caller that offers no storage, such as `check-worker`, gets no memory.
        self._logs = storage if card.storage.address else None
        self._steps = Steps(
            Log(self._logs, pb.LogName(name=f"steps/{card.idempotency_key}")),
            card.settlements,
            lambda call: self._send(pb.Progress(tool_call=call)),
        )
        self._step_names: Counter[str] = Counter()
        self._read: dict[str, bytes] = {}
        self._saved: dict[str, pb.Artifact] = {}
        self._threads: list[Future[Any]] = []
        self._awaited: set[asyncio.Future[Any]] = set()

    @cached_property
    def goal(self) -> str:
        """The whole request, in the user's own words."""
        return self._card.goal or self._card.instruction

    @cached_property
    def instruction(self) -> str:
        """This task's part of the request, which a model may have worded."""
        return self._card.instruction or self._card.goal

    @property
    def _words_were_read(self) -> bool:
        """Whether the skill's own code has looked at the request."""
        return bool({"goal", "instruction"} & vars(self).keys())

    def progress(self, message: str, fraction: float | None = None) -> None:
        """Tells whoever is watching what the task is doing. Safe from any thread."""
        self._send(pb.Progress(message=clip(without_concealed(message), 200), fraction=fraction))

    def stream(self, text: str) -> None:
        """Sends the next piece of a text for the user to whoever is watching, from any thread."""
        if text:
            self._has_streamed = True
            self._send(pb.Progress(text=whole_characters(text)))

    async def step(self, name: str, function: Callable[[], Any]) -> Any:
        """Runs `function` once for this task. Later attempts get its result from the record.

        It may be sync or async. Its result comes back as JSON values, or as the type that it is
        annotated to return.
        """
        self._step_names[name] += 1
        key = f"{name} {self._step_names[name]}"
        hints = get_type_hints(function) if inspect.isroutine(function) else {}
        converter: Converter[Any] = Converter(hints.get("return", Any))
        step = await self._steps.begin(Step(key, name))
        if step.has_result:
            return converter.from_json(step.text)
        try:
            text = payloads.dump_result(converter.to_json(await self._call(function)))
        except (Ask, Decline, Fail, Retry):  # By these a skill says that nothing happened.
            await self._steps.abandon(step)
            raise
        await self._steps.end(step, text)
        return converter.from_json(text)

    def add_usage(
        self, input_tokens: int, output_tokens: int, *, model_calls: int = 1, model: str = ""
    ) -> None:
        """Counts calls that were made without LangChain. `model` gives their price."""
        from cardmesh.models.callbacks import count_call

        count_call(model, input_tokens, output_tokens, model_calls)

    def _thread(self) -> Log:
        """Where an agent keeps its checkpoints."""
        card = self._card
        name = card.skill if card.in_conversation else card.idempotency_key
        return Log(
            self._logs, pb.LogName(name=f"thread/{name}", of_conversation=card.in_conversation)
        )

    def _begin_again(self) -> None:
        """Forgets what a refused try has left."""
        self._saved.clear()
        self._step_names.clear()
        self._annotations = ""
        self._discard_text()

    def _discard_text(self) -> None:
        if self._has_streamed:
            self._has_streamed = False
            self._send(pb.Progress(discard=True))

    def _send(self, update: pb.Progress) -> None:
        self._loop.call_soon_threadsafe(self._on_progress, update)

    async def files(self, name: str) -> list[File]:
        """The caller's files that were sent under `name`, as in `--file NAME=PATH`."""
        return [
            File(artifact.filename or name, await self.load(artifact.digest))
            for artifact in self._card.files
            if artifact.name == name
        ]

    async def file(self, name: str) -> File | None:
        """The caller's one file that was sent under `name`, if there is one."""
        found = await self.files(name)
        if len(found) > 1:
            raise Fail(f"{len(found)} files were sent as {name!r}; send one")
        return found[0] if found else None

    async def save(self, name: str, content: bytes, media_type: str = "") -> str:
        """Hands a file to the caller, with the result. Returns the digest that `load` takes."""
        artifact = await self._storage.put(content)
        artifact.name = whole_characters(name)
        artifact.media_type = media_type or mimetypes.guess_type(name)[0] or ""
        self._saved[name] = artifact
        return artifact.digest

    async def load(self, digest: str) -> bytes:
        """The content of a file that a task of this run saved."""
        if digest not in self._read:
            self._read[digest] = await self._storage.get(digest)
        return self._read[digest]

    def sync(self, awaitable: Awaitable[T]) -> T:
        """Lets a sync skill use the async methods: `ctx.sync(ctx.file("orders"))`."""

        async def wait() -> T:
            task = asyncio.ensure_future(awaitable)
            self._awaited.add(task)
            task.add_done_callback(self._awaited.discard)
            return await task

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return asyncio.run_coroutine_threadsafe(wait(), self._loop).result()
        raise RuntimeError("ctx.sync is for sync skills; use await here")

    async def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Calls the user's code, which runs off the event loop unless it is async."""
        if inspect.iscoroutinefunction(function):
            return await function(*arguments)
        done: Future[Any] = Future()
        done.set_running_or_notify_cancel()

        def run() -> None:
            try:
                done.set_result(function(*arguments))
            except Exception as error:
                stops = isinstance(error, StopIteration)  # An asyncio future cannot hold one.
                done.set_exception(RuntimeError("raised StopIteration") if stops else error)
            except BaseException as error:
                done.set_exception(RuntimeError(f"raised {error!r}"))

        # A daemon thread, because nothing can stop it and it must not hold up a shutdown.
        threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
        self._threads.append(done)
        try:
            value = await asyncio.wrap_future(done)
        except asyncio.CancelledError:
            # The thread cannot be stopped, but the call that it waits on in `sync` can.
            for task in self._awaited:
                task.cancel()
            raise
        return await value if inspect.isawaitable(value) else value
