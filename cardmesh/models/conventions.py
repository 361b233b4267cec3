"""A LangChain call as span attributes, in the terms of OpenTelemetry's GenAI conventions."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from opentelemetry.util.types import AttributeValue

from cardmesh.errors import whole_characters
from cardmesh.models.recording import role_of
from cardmesh.telemetry.spans import INPUT_MESSAGES, OUTPUT_MESSAGES, capturing_content

Attributes = dict[str, AttributeValue]

# LangChain's names for the providers that the conventions call something else.
_PROVIDERS = {
    "amazon_bedrock": "aws.bedrock",
    "anthropic-bedrock": "aws.bedrock",
    "anthropic-mantle": "aws.bedrock",
    "azure": "azure.ai.openai",
    "google_genai": "gcp.gen_ai",
    "google_vertexai": "gcp.vertex_ai",
    "ibm": "ibm.watsonx.ai",
    "openai-mantle": "aws.bedrock",
    "xai": "x_ai",
}
_FINISH_REASONS = ("finish_reason", "done_reason", "stop_reason", "stopReason")


def of_request(model: str, about: Mapping[str, Any], messages: Sequence[BaseMessage]) -> Attributes:
    """`about` is the metadata that LangChain gives a callback."""
    provider = about.get("ls_provider") or "unknown"
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
        "gen_ai.request.model": model,
        "gen_ai.request.temperature": about.get("ls_temperature"),
        "gen_ai.request.max_tokens": about.get("ls_max_tokens"),
    }
    if capturing_content():
        attributes[INPUT_MESSAGES] = _dumps([_message(each) for each in messages])
    return _known(attributes)


def of_reply(reply: AIMessage) -> Attributes:
    about = reply.response_metadata
    reason = next((str(about[key]) for key in _FINISH_REASONS if about.get(key)), None)
    attributes = {
        "gen_ai.response.id": about.get("id"),
        "gen_ai.response.model": about.get("model_name"),
        "gen_ai.response.finish_reasons": [reason] if reason else None,
    }
    if tokens := reply.usage_metadata:
        sent = tokens.get("input_token_details", {})
        reasoning = _total(tokens.get("output_token_details", {}), "reasoning")
        read, written, _ = cached_tokens(sent)
        attributes |= {
            "gen_ai.usage.input_tokens": tokens["input_tokens"],
            "gen_ai.usage.output_tokens": tokens["output_tokens"],
            "gen_ai.usage.cache_read.input_tokens": read or None,
            "gen_ai.usage.cache_write.input_tokens": written or None,
            "gen_ai.usage.reasoning.output_tokens": reasoning or None,
        }
    if capturing_content():
        attributes[OUTPUT_MESSAGES] = _dumps([_message(reply) | _known({"finish_reason": reason})])
    return _known(attributes)


def of_tool(name: str, call_id: str | None) -> Attributes:
    return _known(
        {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.type": "function",
            "gen_ai.tool.call.id": call_id,
        }
    )


def cached_tokens(details: Mapping[str, Any]) -> tuple[int, int, int]:
    """The input tokens read from a cache, those written to it, and of those the ones kept 1 h."""
    for_an_hour = _total(details, "ephemeral_1h_input_tokens")
    # LangChain gives the writes either in all or by how long they are kept.
    by_duration = _total(details, "ephemeral_5m_input_tokens") + for_an_hour
    written = max(_total(details, "cache_creation"), by_duration)
    return _total(details, "cache_read"), written, for_an_hour


def _total(details: Mapping[str, Any], kind: str) -> int:
    # OpenAI's service tiers put their name in front.
    return sum(number or 0 for name, number in details.items() if name.endswith(kind))


def _message(message: BaseMessage) -> dict[str, Any]:
    return {"role": role_of(message), "parts": list(_parts(message))}


def _parts(message: BaseMessage) -> Iterator[dict[str, Any]]:
    if isinstance(message, ToolMessage):
        yield {"type": "tool_call_response", "id": message.tool_call_id, "response": message.text}
        return
    blocks: Sequence[Mapping[str, Any]] = message.content_blocks
    for block in blocks:
        match block["type"]:
            case "text" | "reasoning" as kind:
                if content := block.get(kind):
                    yield {"type": kind, "content": content}
            case "tool_call" | "tool_call_chunk" | "invalid_tool_call":
                pass  # A streamed reply has them whole only in the lists below.
            case kind:  # An image or a file would swamp the span, and cannot be redacted.
                yield {"type": kind}
    if isinstance(message, AIMessage):
        calls: list[Mapping[str, Any]] = [*message.tool_calls, *message.invalid_tool_calls]
        for call in calls:
            named = {"type": "tool_call", "id": call["id"], "name": call["name"]}
            yield named | {"arguments": call["args"]}


def _dumps(messages: list[dict[str, Any]]) -> str:
    return whole_characters(json.dumps(messages, ensure_ascii=False, default=str))


def _known(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if value is not None}
