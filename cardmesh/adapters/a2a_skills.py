"""The skills on an A2A agent's card as a worker's skills."""

import uuid
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import Any

from a2a.helpers import new_data_part
from a2a.types import a2a_pb2 as wire
from google.protobuf.json_format import MessageToDict, ParseDict

from cardmesh.adapters.a2a_connection import A2aConnection
from cardmesh.adapters.publishing import publish
from cardmesh.adapters.remote import save_file
from cardmesh.config import ConfigError, suggest
from cardmesh.config.adapters import A2aSettings, AdaptedSkill
from cardmesh.errors import Ask, Decline, Fail
from cardmesh.schema import redaction
from cardmesh.worker.context import Context
from cardmesh.worker.definition import Worker

_INPUT = {
    "type": "object",
    "properties": {
        "message": {"type": "string", "description": "This agent's part of the request."},
        "data": {"description": "JSON to send with it, such as another task's result."},
    },
    "additionalProperties": False,
}
_OUTPUT = {
    "type": "object",
    "properties": {
        "text": {"type": "string"},
        "data": {},
        "links": {"type": "array", "items": {"type": "string"}},
    },
}


def a2a_worker(name: str, settings: A2aSettings) -> Worker:
    @asynccontextmanager
    async def lifespan() -> AsyncIterator[A2aConnection]:
        async with aclosing(A2aConnection(settings)) as connection:
            await connection.read_card()
            worker.description = settings.description or connection.card.description
            offered = {skill.id: skill for skill in connection.card.skills}
            if not offered:
                raise ConfigError(f"the card of {connection.peer} lists no skills; add one there")
            for key, said in (settings.skills or dict.fromkeys(offered, AdaptedSkill())).items():
                if key not in offered:
                    raise ConfigError(
                        f"workers.{name}.a2a.skills: {connection.peer} has no skill {key!r};"
                        f" {suggest(key, offered)}"
                    )
                publish(
                    worker,
                    partial(_perform, key),
                    _INPUT,
                    _OUTPUT,
                    said,
                    name=key,
                    description=offered[key].description or offered[key].name or key,
                    examples=list(offered[key].examples),
                    reader=_read,
                    side_effects=True,  # A card has no way to say that a skill only reads.
                )
            yield connection

    worker = Worker(name, lifespan=lifespan)
    return worker


async def _read(given: dict[str, Any], ctx: Context) -> dict[str, Any]:
    """Puts the words in the input, where a person who must approve them sees them."""
    return {"message": ctx.instruction} | given


async def _perform(skill: str, given: dict[str, Any], ctx: Context) -> dict[str, Any]:
    task = await _continued(ctx) or await _started(skill, given, ctx)
    said, peer = _text(task.status.message.parts), ctx.resources.peer
    match task.status.state:
        case wire.TASK_STATE_COMPLETED:
            return await _output(task, ctx)
        case wire.TASK_STATE_INPUT_REQUIRED:
            # The answer may come days later, and to another replica.
            asking = {"task": task.id, "status": MessageToDict(_without_words(task.status))}
            await ctx.state.set(_state_key(ctx), asking)
            raise Ask(said or "The agent needs to know more. What can you add?")
        case wire.TASK_STATE_REJECTED:
            raise Decline(said or f"{peer} rejected the task")
        case wire.TASK_STATE_AUTH_REQUIRED:
            message = f"{peer} needs credentials; give them in its `headers`. {said}"
            raise Fail(message.strip(), reason="AGENT_ERROR")
        case wire.TASK_STATE_CANCELED:
            raise Fail(said or f"{peer} cancelled the task", reason="AGENT_ERROR")
    raise Fail(said or f"{peer} failed, and gave no reason", reason="AGENT_ERROR")


async def _started(skill: str, given: dict[str, Any], ctx: Context) -> wire.Task:
    words = [given.get("message") or ctx.instruction, *map(" ".join, ctx.answers)]
    message = _message(redaction.without_concealed("\n\n".join(words)))
    message.metadata.update({"skill": skill, "idempotency_key": ctx.idempotency_key})
    if "data" in given:
        message.parts.append(new_data_part(given["data"]))
    connection: A2aConnection = ctx.resources
    return await connection.send(message, partial(_tell, ctx))


async def _continued(ctx: Context) -> wire.Task | None:
    """The task that asked the last question, now given its answer. None if there is none left."""
    connection: A2aConnection = ctx.resources
    asking = await ctx.state.get(_state_key(ctx)) if ctx.answers else None
    task = await connection.find(asking["task"]) if asking else None
    if not asking or task is None or task.status.state == wire.TASK_STATE_CANCELED:
        return None
    asked = ParseDict(asking["status"], wire.TaskStatus())
    waits = task.status.state == wire.TASK_STATE_INPUT_REQUIRED
    if not waits or task.status.message.message_id != asked.message.message_id:
        # An earlier attempt answered.
        return await connection.follow(task, partial(_tell, ctx), answered=asked)
    answer = _message(ctx.answers[-1][1])
    answer.task_id, answer.context_id = task.id, task.context_id
    return await connection.send(answer, partial(_tell, ctx), answered=task.status)


def _without_words(status: wire.TaskStatus) -> wire.TaskStatus:
    message = wire.Message(message_id=status.message.message_id)
    return wire.TaskStatus(state=status.state, timestamp=status.timestamp, message=message)


async def _output(task: wire.Task, ctx: Context) -> dict[str, Any]:
    connection: A2aConnection = ctx.resources
    texts, data, links = [], [], []
    last_words = task.status.message
    if not last_words.parts and not task.artifacts:
        spoken = [each for each in task.history if each.role == wire.ROLE_AGENT]
        last_words = spoken[-1] if spoken else last_words
    for artifact in task.artifacts:
        texts.append(_text(artifact.parts, ""))  # A streamed text is stored as its pieces.
    for name, parts in [*((a.name, a.parts) for a in task.artifacts), ("", last_words.parts)]:
        for part in parts:
            if part.HasField("data"):
                data.append(_settled(MessageToDict(part.data)))
            elif part.HasField("raw"):
                await save_file(ctx, part.filename or name, part.raw, part.media_type)
            elif part.HasField("url"):
                if (content := await connection.download(part.url)) is None:
                    links.append(part.url)
                else:
                    await save_file(ctx, part.filename or name, content, part.media_type)
    text = "\n\n".join(filter(None, [*texts, _text(last_words.parts)]))
    output: dict[str, Any] = {"text": text} if text else {}
    if data:
        output["data"] = data[0] if len(data) == 1 else data
    return output | ({"links": links} if links else {})


def _settled(value: Any) -> Any:
    """A2A's data has floats for counts, and keys in an order that changes from run to run."""
    if isinstance(value, dict):
        return {key: _settled(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [_settled(inner) for inner in value]
    whole = isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
    return int(value) if whole else value


def _message(text: str) -> wire.Message:
    parts = [wire.Part(text=text)]
    return wire.Message(message_id=uuid.uuid4().hex, role=wire.ROLE_USER, parts=parts)


def _text(parts: Iterable[wire.Part], separator: str = "\n") -> str:
    return separator.join(part.text for part in parts if part.text)


def _tell(ctx: Context, status: wire.TaskStatus) -> None:
    if said := _text(status.message.parts):
        ctx.progress(said)


def _state_key(ctx: Context) -> str:
    return f"a2a-{ctx.idempotency_key}"
