"""The keys of the workers that stand for something else, such as an MCP server."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PositiveFloat,
    SecretStr,
    TypeAdapter,
    field_validator,
    model_validator,
)

from cardmesh.config.values import Count, SettingsModel, Url


class AdaptedSkill(SettingsModel):
    """What a mesh file says about one of a server's skills. It outranks the server's word."""

    description: str | None = None
    examples: list[str] | None = None
    side_effects: bool | None = None
    approval: bool | None = None
    timeout: PositiveFloat | None = None
    retries: Count | None = None


def _with_options(skills: Any) -> Any:
    """A list of names, or a name with nothing after it, takes the defaults."""
    if isinstance(skills, list) and all(isinstance(name, str) for name in skills):
        skills = dict.fromkeys(skills)
    if skills in (None, {}):
        raise ValueError("name at least one")
    if isinstance(skills, dict):
        return {name: {} if options is None else options for name, options in skills.items()}
    return skills


def _check_header(value: SecretStr) -> SecretStr:
    # A token read from a file ends in a newline, and the HTTP client's complaint would quote it.
    text = value.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("a header must be one line of ASCII")
    return SecretStr(text)


AdaptedSkills = Annotated[dict[str, AdaptedSkill], BeforeValidator(_with_options)]
Headers = dict[str, Annotated[SecretStr, AfterValidator(_check_header)]]


class McpSettings(SettingsModel):
    command: list[str] = []
    url: Url | None = None
    headers: Headers = {}
    description: str = ""
    tools: AdaptedSkills

    @field_validator("command", mode="before")
    @classmethod
    def _words_or_a_line(cls, value: Any) -> Any:
        return shlex.split(value) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command` to start the server, or its `url`")
        if self.command and self.headers:
            raise ValueError("`headers` go with `url`; give a `command` the worker's `env`")
        return self


class A2aSettings(SettingsModel):
    url: Url
    headers: Headers = {}
    description: str = ""
    skills: AdaptedSkills = {}


class TlsSettings(SettingsModel):
    """PEM files. With none, the public authorities are trusted."""

    ca: str = ""
    cert: str = ""
    key: str = ""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.cert or self.key) and not (self.ca and self.cert and self.key):
            raise ValueError("give `ca` alone, or `ca`, `cert` and `key`")
        return self


class GrpcSettings(SettingsModel):
    address: str
    descriptor_set: str | None = None
    tls: TlsSettings | None = None
    headers: Headers = {}
    description: str = ""
    methods: AdaptedSkills

    @field_validator("address")
    @classmethod
    def _is_a_target(cls, address: str) -> str:
        if not address or address.startswith(("http://", "https://", "grpc://", "grpcs://")):
            raise ValueError("write it as HOST:PORT, and add `tls: true` if the service has TLS")
        return address

    @field_validator("tls", mode="before")
    @classmethod
    def _on_or_off(cls, value: Any) -> Any:
        if isinstance(value, bool | str):
            try:
                return {} if TypeAdapter(bool).validate_python(value) else None
            except ValueError:
                raise ValueError("write true, false or {ca: FILE}") from None
        return value

    @field_validator("headers")
    @classmethod
    def _are_metadata(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        if any(not re.fullmatch(r"[\w.-]+(?<!-bin)", name.lower(), re.ASCII) for name in headers):
            raise ValueError("a name may hold letters, digits, '_', '.' and '-', and no final -bin")
        return headers

    def anchored(self, folder: Path) -> Self:
        tls = self.tls and TlsSettings(**{key: _under(folder, file) for key, file in self.tls})
        descriptor_set = _under(folder, self.descriptor_set or "") or None
        return self.model_copy(update={"descriptor_set": descriptor_set, "tls": tls})


class OpenApiSettings(SettingsModel):
    url: Url
    spec: str | None = None
    headers: Headers = {}
    description: str = ""
    operations: AdaptedSkills

    @property
    def spec_file(self) -> str | None:
        return None if (self.spec or "").startswith(("http://", "https://")) else self.spec

    def anchored(self, folder: Path) -> Self:
        file = self.spec_file
        return self.model_copy(update={"spec": _under(folder, file)}) if file else self


def _under(folder: Path, file: str) -> str:
    return file and str(folder / file)


class AdapterKeys(SettingsModel):
    """The keys of a worker's entry that each name something to stand for."""

    mcp: McpSettings | None = None
    a2a: A2aSettings | None = None
    grpc: GrpcSettings | None = None
    openapi: OpenApiSettings | None = None

    @property
    def adapter(self) -> McpSettings | A2aSettings | GrpcSettings | OpenApiSettings | None:
        return self.mcp or self.a2a or self.grpc or self.openapi

    def anchored(self, folder: Path) -> Self:
        """A copy whose paths are absolute, for a mesh file in `folder`."""
        grpc, openapi = (each and each.anchored(folder) for each in (self.grpc, self.openapi))
        return self.model_copy(update={"grpc": grpc, "openapi": openapi})
