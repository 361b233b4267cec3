"""Getting the answer out of what a model sent back."""

import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from cardmesh.errors import Invalid
from cardmesh.models.prompts import Completion, ToolCall
from cardmesh.schema import payloads

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage

# LangChain normalizes the ending for some providers. For the others, their own word is read.
_ENDINGS = ("normalized_finish_reason", "finish_reason", "done_reason", "stop_reason")
_CUT_OFF = {"length", "max_tokens", "model_length", "context_exceeded"}
_WITHHELD = {"refusal", "content_filter"}
_UNFINISHED = {"error", "incomplete", "cancelled", "pause_turn", "OTHER", "UNEXPECTED_TOOL_CALL"}

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_THINK_TAG = re.compile(rf"[\[{{:,]\s*{_STRING}|(?P<tag></?think>)")
_FENCE = re.compile(r"^ *```\w*\s*(?=\{)", re.MULTILINE)
# Not the "{name}" of a sentence about the answer.
_OBJECT = re.compile(r"""\{\s*(?:["'“/#}]|\w+\s*:)""")
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*[\s\S]*?\*/")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")


def completion_of(reply: "AIMessage") -> Completion:
    """The text and tool calls of a reply. Raises Invalid for one that is not a whole answer."""
    about = reply.response_metadata
    endings = {str(about.get(key)) for key in _ENDINGS}
    if (
        endings & _WITHHELD
        or reply.additional_kwargs.get("refusal")
        or (about.get("prompt_feedback") or {}).get("block_reason")
    ):
        raise Invalid("the answer was refused or filtered by the model's provider")
    if endings & _CUT_OFF:
        raise Invalid("the answer was cut off at the length limit; answer more briefly")
    if endings & _UNFINISHED:
        raise Invalid("the answer was malformed or left unfinished")
    if reply.invalid_tool_calls:
        raise Invalid("the arguments of a tool call were not a JSON object")
    calls = [ToolCall(call["name"], call["args"]) for call in reply.tool_calls]
    if not (text := without_thinking(reply.text)) and not calls:
        raise Invalid("the answer was empty")
    return Completion(text, calls)


def without_thinking(reply: str) -> str:
    """The reply after any <think> block. Some templates open the block in the prompt."""
    if reply.lstrip().startswith("<think>"):
        reply = reply.partition("</think>")[2]
    # A tag inside a JSON string is part of the answer.
    tags = [found for found in _THINK_TAG.finditer(reply) if found["tag"]]
    start = max((tag.end() for tag in tags if tag["tag"] == "</think>"), default=0)
    end = next((tag.start() for tag in tags if tag.start() >= start), len(reply))
    return reply[start:end].strip()


def said_so_far(reply: str) -> str:
    """A reply that is still growing, without a <think> block that opens it."""
    if "<think>".startswith(start := reply.lstrip()[:7]) and start:
        return reply.partition("</think>")[2].lstrip()
    return reply


def parse_object(reply: str) -> dict[str, Any]:
    """The JSON object in a reply, also if it is fenced, commented or set in prose."""
    try:
        value = payloads.loads(reply)
    except ValueError:
        value = _repaired(reply)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict):
        raise Invalid("the reply holds no JSON object; answer with one JSON object only")
    return value


def _repaired(reply: str) -> Any:
    fence = _FENCE.search(reply)
    opening = _OBJECT.search(reply, fence.end() if fence else 0)
    if opening is None:
        return None
    text = reply[opening.start() :]
    try:
        return payloads.loads(payloads.dumps(_first_object(text)))
    except (ValueError, RecursionError):
        return None


def _first_object(text: str) -> Any:
    # json_repair guesses, and can alter a sound value on the way, so it is the last resort.
    with suppress(ValueError):
        tidy = _TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))
        return json.JSONDecoder().raw_decode(tidy)[0]

    import json_repair

    repaired = json_repair.loads(text.partition("\n```")[0])
    if isinstance(repaired, list):  # Prose after the object was read as more values.
        repaired = next((item for item in repaired if isinstance(item, dict)), None)
    return repaired or None
