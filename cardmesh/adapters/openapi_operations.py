"""An OpenAPI service's operations as a worker's skills."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from email.message import Message
from pathlib import Path
from typing import Any

from cardmesh.adapters.openapi_connection import OpenApiConnection, Reply
from cardmesh.adapters.openapi_document import Document, Operation
from cardmesh.adapters.openapi_requests import Requests, is_json
from cardmesh.adapters.openapi_schemas import Schemas
from cardmesh.adapters.publishing import publish
from cardmesh.adapters.remote import Unusable, cause_of, making_request, save_file, seconds_left
from cardmesh.config import ConfigError
from cardmesh.config.adapters import AdaptedSkill, OpenApiSettings
from cardmesh.errors import clip
from cardmesh.schema import payloads
from cardmesh.schema.walking import resolve
from cardmesh.worker.context import Context
from cardmesh.worker.definition import Worker

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE")
_TEXT = {"type": "object", "properties": {"text": {"type": "string"}}}


def openapi_worker(name: str, settings: OpenApiSettings) -> Worker:
    @asynccontextmanager
    async def lifespan() -> AsyncIterator[OpenApiConnection]:
        async with aclosing(OpenApiConnection(settings)) as connection:
            try:
                content = await _fetch(settings, connection)
                _learn(worker, content, settings, connection)
            except ConfigError as error:
                raise ConfigError(f"workers.{name}.openapi: {error}") from None
            yield connection

    worker = Worker(name, lifespan=lifespan)
    return worker


async def _fetch(settings: OpenApiSettings, connection: OpenApiConnection) -> bytes:
    if not (file := settings.spec_file):
        return await connection.document(settings.spec)
    try:
        return Path(file).read_bytes()
    except OSError as error:
        raise ConfigError(f"{file} cannot be read ({error.strerror})") from None


def _learn(
    worker: Worker, content: bytes, settings: OpenApiSettings, connection: OpenApiConnection
) -> None:
    where, keys = "", dict[str, str]()
    try:
        document = Document(content)
        worker.description = settings.description or document.title
        for key, said in settings.operations.items():
            where, operation = f" at {key}", document.operation(key)
            skill = re.sub(r"[^\w-]+", "_", key.lower() if key == str(operation) else key).strip(
                "_"
            )
            if keys.setdefault(skill, key) != key:
                raise ConfigError(f"{keys[skill]!r} and {key!r} would both be the skill {skill}")
            _publish(worker, skill, document, operation, said, connection)
    # Few documents pass the official schema, so one is refused only for what cannot be read.
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"{type(error).__name__}: {cause_of(error)}"
        raise ConfigError(f"`spec` is not valid OpenAPI{where} ({cause}); correct it") from None


def _publish(
    worker: Worker,
    skill: str,
    document: Document,
    operation: Operation,
    said: AdaptedSkill,
    connection: OpenApiConnection,
) -> None:
    requests = Requests(document, operation, connection.url, connection.headers)
    is_safe = operation.method in _SAFE_METHODS
    side_effects = not is_safe if said.side_effects is None else said.side_effects
    replies = _successes(document, operation)
    bodies = [(kind, schema) for kind, schema in replies if kind]
    promises_json = bool(bodies) and all(is_json(kind) and schema for kind, schema in bodies)
    accepted = ", ".join(dict.fromkeys(kind for kind, _ in bodies)) or "*/*"

    async def call(given: dict[str, Any], ctx: Context) -> Any:
        with making_request(skill):
            request = requests.make(given)
        request.headers["accept"] = accepted
        service: OpenApiConnection = ctx.resources
        reply = await service.call(request, seconds_left(ctx), side_effects=side_effects)
        return await _output(skill, reply, ctx, promises_json=promises_json)

    about = (operation.keys.get(key) for key in ("summary", "description"))
    sentences = dict.fromkeys(" ".join(str(text).split()).rstrip(".") for text in about if text)
    publish(
        worker,
        call,
        requests.schema,
        _output_schema(document, replies),
        said,
        name=skill,
        description=clip(". ".join(sentences) or str(operation)),
        side_effects=side_effects,
    )


def _successes(document: Document, operation: Operation) -> list[tuple[str, Any]]:
    """The media type and schema of each successful reply, in JSON if that is on offer."""
    found = []
    for status, response in (operation.keys.get("responses") or {}).items():
        if status.startswith("2"):
            content = document.follow(response).get("content") or {"": {}}
            for kind in list(filter(is_json, content))[:1] or content:
                found.append((kind, (content[kind] or {}).get("schema", {})))
    return found


def _output_schema(document: Document, replies: list[tuple[str, Any]]) -> dict[str, Any]:
    schemas, options = Schemas(document, is_input=False), list[Any]()
    for kind, schema in replies:
        option = _TEXT if kind.startswith("text/") and not is_json(kind) else {}
        option = schemas.convert(schema) if is_json(kind) else option
        options += [option] if kind and option not in options else []
    if not options or not all(option and isinstance(option, dict) for option in options):
        return {}
    whole = schemas.whole(options[0] if len(options) == 1 else {"anyOf": options})
    may_be_empty = any(not kind for kind, _ in replies)
    return {} if may_be_empty and resolve(whole, whole).get("type") != "object" else whole


async def _output(skill: str, reply: Reply, ctx: Context, *, promises_json: bool) -> Any:
    kind = reply.media_type
    if not reply.content:
        return {}
    if promises_json or is_json(kind):
        try:
            return await asyncio.to_thread(payloads.load_result, reply.text)
        except ValueError as error:
            raise Unusable(f"the reply to {skill} ({kind}) is not JSON: {error}") from None
    disposition = Message()
    disposition["content-disposition"] = reply.response.headers.get("content-disposition", "")
    name = disposition.get_filename()
    if not name and (kind.startswith("text/") or kind.endswith(("xml", "yaml"))):
        return {"text": reply.text}
    await save_file(ctx, name or skill, reply.content, kind)
    return {}
