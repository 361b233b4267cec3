"""A gRPC service's methods as a worker's skills."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.protobuf.descriptor import Descriptor, MethodDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message import DecodeError

from cardmesh.adapters import grpc_descriptors, grpc_messages
from cardmesh.adapters.grpc_connection import GrpcConnection
from cardmesh.adapters.publishing import publish
from cardmesh.adapters.remote import Unusable, making_request, seconds_left
from cardmesh.config import ConfigError
from cardmesh.config.adapters import AdaptedSkill, GrpcSettings
from cardmesh.worker.context import Context
from cardmesh.worker.definition import Worker


def grpc_worker(name: str, settings: GrpcSettings) -> Worker:
    @asynccontextmanager
    async def lifespan() -> AsyncIterator[GrpcConnection]:
        async with aclosing(GrpcConnection(settings)) as connection:
            try:
                if settings.descriptor_set:
                    known = grpc_descriptors.from_file(Path(settings.descriptor_set))
                else:
                    known = await grpc_descriptors.by_reflection(connection, settings.methods)
                methods = [known.method(key) for key in settings.methods]
                skills = _skill_names(methods)
            except ConfigError as error:
                raise ConfigError(f"workers.{name}.grpc: {error}") from None
            for skill, method, said in zip(skills, methods, settings.methods.values(), strict=True):
                _publish(worker, skill, method, said, known.comments)
            yield connection

    worker = Worker(name, settings.description, lifespan=lifespan)
    return worker


def _skill_names(methods: list[MethodDescriptor]) -> list[str]:
    counts = Counter(method.name for method in methods)
    names = [m.name if counts[m.name] == 1 else m.full_name.replace(".", "_") for m in methods]
    if twice := [m.full_name for m, n in zip(methods, names, strict=True) if names.count(n) > 1]:
        raise ConfigError(f"{twice[0]} is listed twice; remove one")
    return names


@dataclass(frozen=True)
class _Side:
    """What a method takes or gives, as one object: a message's fields, `value` or `messages`."""

    kind: Descriptor
    is_stream: bool

    def schema(self, comments: Mapping[str, str], *, is_input: bool) -> dict[str, Any]:
        schemas = grpc_messages.Schemas(comments, is_input=is_input)
        if self.is_stream:
            schema = _holding("messages", {"type": "array", "items": schemas.of_message(self.kind)})
        elif grpc_messages.has_own_form(self.kind):
            schema = _holding("value", schemas.of_message(self.kind))
        else:
            schema = schemas.of_fields(self.kind)
        return schema | {"$defs": schemas.definitions} if schemas.definitions else schema

    def write(self, given: dict[str, Any]) -> list[bytes]:
        if self.is_stream:
            values = given["messages"]
        else:
            values = [given["value"] if grpc_messages.has_own_form(self.kind) else given]
        return [grpc_messages.to_bytes(value, self.kind) for value in values]

    def read(self, replies: list[bytes]) -> Any:
        values = [grpc_messages.from_bytes(reply, self.kind) for reply in replies]
        if self.is_stream:
            return {"messages": values}
        if len(values) != 1:
            raise ValueError(f"it has {len(values)} messages")
        return {"value": values[0]} if grpc_messages.has_own_form(self.kind) else values[0]


def _holding(key: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": {key: schema}, "required": [key]}


def _publish(
    worker: Worker,
    skill: str,
    method: MethodDescriptor,
    said: AdaptedSkill,
    comments: Mapping[str, str],
) -> None:
    service = method.containing_service.full_name
    path = f"{service}/{method.name}"
    takes = _Side(method.input_type, method.client_streaming)
    gives = _Side(method.output_type, method.server_streaming)

    async def call(given: dict[str, Any], ctx: Context) -> Any:
        with making_request(skill):
            requests = takes.write(given)
        connection: GrpcConnection = ctx.resources
        replies = await connection.call(path, requests, seconds_left(ctx))
        try:
            return await asyncio.to_thread(gives.read, replies)
        except (DecodeError, ValueError) as error:
            raise Unusable(f"the reply of {path} does not fit its descriptor: {error}") from None

    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", method.name)
    publish(
        worker,
        call,
        takes.schema(comments, is_input=True),
        gives.schema(comments, is_input=False),
        said,
        name=skill,
        description=comments.get(method.full_name) or f"{words} ({service})",
        side_effects=method.GetOptions().idempotency_level != MethodOptions.NO_SIDE_EFFECTS,
    )
