"""A gRPC service's descriptors, from its reflection service or from a descriptor set."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from cardmesh.adapters.grpc_connection import GrpcConnection, Refused
from cardmesh.config import ConfigError, suggest

_REFLECTION_SECONDS = 30
_HOW_TO_MAKE = "`protoc --include_imports -o FILE` or `buf build -o FILE`"


class Descriptors:
    def __init__(self, files: Iterable[FileDescriptorProto], others: Iterable[str] = ()) -> None:
        """`others` are services that exist too, though the files may not describe them."""
        self._files = {file.name: file for file in files}
        self._others = list(others)
        self._pool = DescriptorPool()
        self._added: set[str] = set()
        self.comments: dict[str, str] = {}
        """By full name, for the methods found so far and the types that they use."""

    def method(self, name: str) -> MethodDescriptor:
        service, method = split_name(name)
        homes = {
            f"{file.package}.{each.name}".lstrip("."): file
            for file in self._files.values()
            for each in file.service
        }
        if service not in homes:
            services = suggest(service, dict.fromkeys([*homes, *self._others]))
            raise ConfigError(
                f"there is no service for {name!r}, read as PACKAGE.SERVICE/METHOD; {services}"
            )
        try:
            self._add(homes[service].name)
        except TypeError as error:
            absent = ", ".join(sorted(self._added - self._files.keys())) or "no file"
            raise ConfigError(
                f"the descriptors of {service} lack {absent}, and cannot be used ({error});"
                f" make a `descriptor_set` with {_HOW_TO_MAKE}"
            ) from None
        methods = self._pool.FindServiceByName(service).methods_by_name
        if method not in methods:
            raise ConfigError(f"{service} has no method {method!r}; {suggest(method, methods)}")
        found: MethodDescriptor = methods[method]
        return found

    def _add(self, name: str) -> None:
        if name in self._added:
            return
        self._added.add(name)
        # Servers often lack an import that only declares options. No call needs what is in it.
        file = self._files.get(name) or FileDescriptorProto(name=name)
        for dependency in file.dependency:
            self._add(dependency)
        self._pool.AddSerializedFile(file.SerializeToString())
        self.comments.update(_comments(file))


def split_name(name: str) -> tuple[str, str]:
    """The service and the method in `package.Service/Method`, or in `package.Service.Method`."""
    service, _, method = name.lstrip("/").replace("/", ".").rpartition(".")
    return service, method


def from_file(path: Path) -> Descriptors:
    try:
        files = FileDescriptorSet.FromString(path.read_bytes()).file
    except OSError as error:
        raise ConfigError(f"{path} cannot be read ({error.strerror})") from None
    except DecodeError:
        raise ConfigError(f"{path} is no descriptor set; make one with {_HOW_TO_MAKE}") from None
    return Descriptors(files)


async def by_reflection(connection: GrpcConnection, methods: Iterable[str]) -> Descriptors:
    """grpcio's own client for this sends no credentials, has no deadline, and lacks version 1."""

    async def ask(version: str, **question: Any) -> ServerReflectionResponse:
        # The two versions have the same messages.
        method = f"grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
        request = ServerReflectionRequest(**question).SerializeToString()
        replies = await connection.call(method, [request], _REFLECTION_SECONDS)
        return ServerReflectionResponse.FromString(b"".join(replies))

    for version in ("v1", "v1alpha"):
        try:
            listed = (await ask(version, list_services="*")).list_services_response.service
            break
        except Refused as error:
            if error.code != grpc.StatusCode.UNIMPLEMENTED:
                raise ConfigError(f"{error}; check the `headers` for {connection.peer}") from None
    else:
        raise ConfigError(
            f"{connection.peer} has no reflection; make a `descriptor_set` with {_HOW_TO_MAKE}"
        )

    files: dict[str, FileDescriptorProto] = {}

    async def fetch(**question: str) -> None:
        with suppress(Refused):  # Some servers end the call in place of answering "not found".
            reply = await ask(version, **question)
            found = reply.file_descriptor_response.file_descriptor_proto
            files.update({file.name: file for file in map(FileDescriptorProto.FromString, found)})

    for service in {split_name(method)[0] for method in methods}:
        await fetch(file_containing_symbol=service)
    asked: set[str] = set()
    while lacking := {name for f in files.values() for name in f.dependency} - files.keys() - asked:
        asked.add(name := min(lacking))
        await fetch(file_by_filename=name)
    return Descriptors(files.values(), [service.name for service in listed])


def _comments(file: FileDescriptorProto) -> Iterator[tuple[str, str]]:
    for location in file.source_code_info.location:
        text = " ".join((location.leading_comments or location.trailing_comments).split())
        if not text or len(location.path) % 2:
            continue
        # A declaration's path is pairs of a field's number and an index in that field.
        part: Any = file
        name = file.package
        with suppress(AttributeError, LookupError, TypeError):  # It is an option or an import.
            for number, index in zip(location.path[::2], location.path[1::2], strict=True):
                part = getattr(part, part.DESCRIPTOR.fields_by_number[number].name)[index]
                name += f".{part.name}"
            yield name.lstrip("."), text
