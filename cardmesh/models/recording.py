"""Model calls as `record_prompts` keeps them."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from cardmesh import v1 as pb
from cardmesh.errors import whole_characters
from cardmesh.schema import redaction
from cardmesh.schema.walking import REDACTED
from cardmesh.telemetry.spans import is_private

_ROLES = {"human": "user", "ai": "assistant", "AIMessageChunk": "assistant"}


def sent(model: str, messages: Sequence[BaseMessage], tools: Any) -> pb.ModelCall:
    call = pb.ModelCall(model=model, messages_json=map(as_json, messages))
    call.tools_json = _dumps(tools) if tools else ""
    call.time.GetCurrentTime()
    return call


def as_json(message: Any) -> str:
    """In a team that takes sensitive input, only the system prompt is known to hold none."""
    role = role_of(message)
    shown: dict[str, Any] = {"content": getattr(message, "text", "")}
    if calls := getattr(message, "tool_calls", None):
        shown["tool_calls"] = [{"name": call["name"], "args": call["args"]} for call in calls]
    if is_private() and role != "system":
        shown = {"content": REDACTED}
    return _dumps({"role": role} | redaction.redact_json(shown))


def role_of(message: Any) -> str:
    kind: str = getattr(message, "type", "ai")
    return _ROLES.get(kind, kind)


def _dumps(value: Any) -> str:
    return whole_characters(json.dumps(value, ensure_ascii=False, default=str))
