"""What is sent to a model and what comes back, in one shape for every provider."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from cardmesh.schema import payloads, redaction
from cardmesh.schema.walking import Schema

if TYPE_CHECKING:
    from cardmesh.models.model import Model


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[dict[str, Any]]
    """Each has a `role` and a string `content`. An assistant's may have `tool_calls`, each with an
    `id`, a `name` and `args`; the messages that answer them have a `tool_call_id`."""
    tools: Sequence[dict[str, Any]] = ()
    """Each with a `name`, a `description`, and a JSON Schema of its `parameters`."""
    schema: Schema | None = None
    """The JSON that the reply must be. A server may ignore it, so the caller still checks."""

    def tokens(self) -> int:
        calls = [message["tool_calls"] for message in self.messages if "tool_calls" in message]
        texts = [message["content"] for message in self.messages]
        return sum(map(estimate_tokens, [*texts, *map(payloads.dumps, [*calls, *self.tools])]))

    def redacted(self) -> "Prompt":
        return replace(self, messages=[_redacted(message) for message in self.messages])


class ToolCall(NamedTuple):
    name: str
    arguments: dict[str, Any]


class Completion(NamedTuple):
    text: str
    calls: Sequence[ToolCall] = ()


Writer = Callable[["Model", int], Awaitable[Prompt]]
"""Writes a prompt for this model in about this many characters, saying what it leaves out."""


def estimate_tokens(text: str) -> int:
    """An estimate on the high side: small models spend about two tokens on a Chinese character."""
    wide = (len(text.encode(errors="replace")) - len(text)) // 2
    return (len(text) - wide) // 3 + 2 * wide + 8


def _redacted(message: Mapping[str, Any]) -> dict[str, Any]:
    def walk(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: walk(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [walk(inner) for inner in value]
        return redaction.redact(value) if isinstance(value, str) else value

    clean = {**message, "content": walk(message["content"])}
    if "tool_calls" in message:
        clean["tool_calls"] = [
            call | {"args": walk(call["args"])} for call in message["tool_calls"]
        ]
    return clean
