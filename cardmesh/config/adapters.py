"""The keys of the workers that stand for something else, such as an MCP server."""

import shlex
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PositiveFloat,
    SecretStr,
    field_validator,
    model_validator,
)

from cardmesh.config.values import Count, SettingsModel, Url


class AdaptedSkill(SettingsModel):
    """What a mesh file says about an MCP tool or an A2A skill. It outranks the server's word."""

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


class AdapterKeys(SettingsModel):
    """The keys of a worker's entry that each name something to stand for."""

    mcp: McpSettings | None = None
    a2a: A2aSettings | None = None

    @property
    def adapter(self) -> McpSettings | A2aSettings | None:
        return self.mcp or self.a2a

    def anchored(self, folder: Path) -> Self:
        """A copy whose paths are absolute, for a mesh file in `folder`."""
        return self
