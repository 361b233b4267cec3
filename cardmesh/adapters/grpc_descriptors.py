"""A gRPC service's descriptors, from its reflection service or from a descriptor set."""

from collections.abc import Collection, Iterable, Iterator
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
from cardmesh.errors import clip

_REFLECTION_SECONDS = 30
_HOW_TO_MAKE = "`protoc --include_imports -o FILE` or `buf build -o FILE`"


class Descriptors:
    def __init__(self, files: Collection[FileDescriptorProto], others: Iterable[str] = ()) -> None:
        """`others` are services that exist too, though the files may not describe them."""
        self.comments = {name: text for file in files for name, text in _comments(file)}
        """By the full name of what they are about."""
        self._homes = {
            f"{file.package}.{service.name}".lstrip("."): file.name
            for file in files
            for service in file.service
        }
        self._others = list(others)
        self._pool = DescriptorPool()
        # Servers often lack an import that only declares options. No call needs what is in it.
        self._absent = {name for f in files for name in f.dependency} - {f.name for f in files}
        self._faults = self._add([*(FileDescriptorProto(name=n) for n in self._absent), *files])

    def _add(self, files: list[FileDescriptorProto]) -> dict[str, str]:
        """Finds their order by trying, because Node.js servers declare no imports."""
        faults = {}
        for file in files:
            try:
                self._pool.AddSerializedFile(file.SerializeToString())
            except TypeError as error:
                faults[file.name] = str(error)
        left = [file for file in files if file.name in faults]
        return self._add(left) if 0 < len(left) < len(files) else faults

    def method(self, name: str) -> MethodDescriptor:
        service, method = split_name(name)
        if service not in self._homes:
            services = suggest(service, dict.fromkeys([*self._homes, *self._others]))
            raise ConfigError(
                f"there is no service for {name!r}, read as PACKAGE.SERVICE/METHOD; {services}"
            )
        if self._homes[service] in self._faults:
            fault = clip("; ".join(f"{file}: {cause}" for file, cause in self._faults.items()), 600)
            lack = f"lack {', '.join(sorted(self._absent))}, and " if self._absent else ""
            raise ConfigError(
                f"the descriptors of {service} {lack}cannot be used ({fault});"
                f" make a `descriptor_set` with {_HOW_TO_MAKE}"
            )
        methods = self._pool.FindServiceByName(service).methods_by_name
        if method not in methods:
            raise ConfigError(f"{service} has no method {method!r}; {suggest(method, methods)}")
        found: MethodDescriptor = methods[method]
        return found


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
