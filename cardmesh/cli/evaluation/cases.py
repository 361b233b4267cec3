"""A file of cases: requests, each with what its team should do."""

import json
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, to_jsonable_python

from cardmesh.config import suggest
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from cardmesh.schema.validation import message_of
from cardmesh.text.encoding import decode
from cardmesh.text.yaml_files import parse_yaml

_EXPECTATIONS = ("workers", "skills", "edges", "facts")


class BadCases(CardmeshError):
    reason = "INVALID_CASES"


def _listed(value: Any) -> Any:
    return [] if value in (None, "") else [value] if isinstance(value, str) else value


def _as_json(value: Any) -> Any:
    """Raises ValueError for what YAML can hold and JSON cannot, such as `.nan`."""
    return payloads.loads(json.dumps(to_jsonable_python(value)))


_Names = Annotated[list[str] | None, BeforeValidator(_listed)]
_Values = Annotated[dict[str, Any], BeforeValidator(_as_json)]


class Case(BaseModel):
    """An expectation that is None was not stated. A task is named by its skill or its worker."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str
    goal: str = Field(min_length=1, validation_alias=AliasChoices("goal", "request", "text"))
    input: _Values = {}
    files: dict[str, Path] = {}
    today: date | None = None
    workers: _Names = Field(None, validation_alias=AliasChoices("workers", "worker"))
    skills: _Names = Field(None, validation_alias=AliasChoices("skills", "skill"))
    edges: list[tuple[str, str]] | None = None
    facts: _Values = {}
    """Values by a task's name and a JSON Pointer into its result, as "double/amount"."""

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if self.workers is None and self.skills is None and self.edges is None and not self.facts:
            raise ValueError(f"it expects nothing; give one of {', '.join(_EXPECTATIONS)}")
        return self


def read_cases(path: Path) -> list[Case]:
    """The cases of a YAML, JSON or JSON Lines file. Raises BadCases at the first mistake."""
    try:
        cases = [_case(where, entry, path.parent) for where, entry in _entries(path)]
    except OSError as error:
        raise BadCases(f"{path}: cannot be read ({error.strerror})") from None
    except CardmeshError as error:
        raise BadCases(f"{path}: {error}") from None
    if not cases:
        raise BadCases(f"{path} has no cases; write one like {{goal: ..., workers: [...]}}")
    return cases


def _entries(path: Path) -> Iterator[tuple[str, Any]]:
    text = decode(path.read_bytes(), "it")
    if text.lstrip().startswith("```"):  # Pasted from a chat. The line numbers stay as they are.
        text = re.sub(r"(?m)^```\w*", "", text)
    try:
        whole = payloads.loads(text)
    except ValueError as error:
        if path.suffix.lower() in (".jsonl", ".ndjson") or text.lstrip().startswith('{"'):
            yield from _lines(text)
            return
        whole = _loose_json(text, error) if path.suffix.lower() == ".json" else parse_yaml(text)
    if isinstance(whole, dict):
        whole = whole["cases"] if whole.keys() == {"cases"} else [whole]
    if not isinstance(whole, list | None):
        raise BadCases("expected a list of cases, or one JSON object on each line")
    yield from ((f"case {number}", entry) for number, entry in enumerate(whole or (), 1))


def _loose_json(text: str, error: ValueError) -> Any:
    """YAML takes JSON with a trailing comma, but would take NaN for a word."""
    if not isinstance(error, json.JSONDecodeError):
        raise BadCases(str(error))
    try:
        return parse_yaml(text)
    except CardmeshError:
        raise BadCases(f"line {error.lineno} is not JSON ({error.msg}); correct it") from None


def _lines(text: str) -> Iterator[tuple[str, Any]]:
    # Not `splitlines`, which also cuts at characters that a JSON string may hold.
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        try:
            line = line.strip().lstrip("\ufeff")
            if line and not line.startswith(("#", "//")):
                yield f"line {number}", payloads.loads(line)
        except ValueError as error:
            cause = getattr(error, "msg", error)
            raise BadCases(f"line {number} is not JSON ({cause}); write one case a line") from None


def _case(where: str, entry: Any, folder: Path) -> Case:
    if not isinstance(entry, dict):
        raise BadCases(f"{where}: expected an object with a `goal`")
    try:
        case = Case.model_validate({"id": where} | entry)
    except ValidationError as error:
        raise BadCases(f"{where}: {'; '.join(map(_explain, error.errors()[:3]))}") from None
    case.files = {name: folder / file.expanduser() for name, file in case.files.items()}
    for name, file in case.files.items():
        if not file.exists():
            raise BadCases(f"{where}: files.{name}: there is no file or folder {file}")
    return case


def _explain(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return f"{key!r} is not a key; {suggest(key, Case.model_fields)}"
    if key == "today":
        return f"today: {error['input']!r} is not a date; write it like 2026-03-31"
    message = message_of(error)
    return f"{key}: {message}" if key else message
