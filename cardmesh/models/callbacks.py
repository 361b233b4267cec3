"""Hooks into LangChain, so that every model call in this process is traced and counted.

Importing this module installs the hook. It covers a skill's own models and agents too.
"""

import json
import time
from asyncio import CancelledError
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import LLMResult
from langchain_core.tracers.context import register_configure_hook
from opentelemetry.trace import SpanKind

from cardmesh import telemetry
from cardmesh import v1 as pb
from cardmesh.models import conventions, recording
from cardmesh.models.failures import status_of
from cardmesh.models.meter import current_meter
from cardmesh.telemetry.metrics import Counter, Timer

PRICE = "cardmesh_price"
"""The key in a chat model's metadata for its configured prices."""

_CALLS = Counter("model.calls", "Model calls that were answered or failed.")
_CALL_TIME = Timer("model.call.duration", "The time that a model took to answer.")
_TOKENS = Counter("model.tokens", "Tokens sent to models and received from them.")
_COST = Counter("model.cost_usd", "What the calls with a known price have cost, in US dollars.")


def _cost(metadata: dict[str, Any], tokens: dict[str, Any]) -> float | None:
    read, written, for_an_hour = conventions.cached_tokens(tokens.get("input_token_details", {}))
    if price := metadata.get(PRICE):
        counts = {
            "input": tokens["input_tokens"] - read - written,
            "output": tokens["output_tokens"],
            "cache_read": read,
            "cache_write": written,
        }
        return float(sum(n * price.get(kind, price["input"]) for kind, n in counts.items())) / 1e6
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=tokens["input_tokens"],
        output_tokens=tokens["output_tokens"],
        cache_read_tokens=read or None,
        cache_write_tokens=written or None,
        cache_write_1h_tokens=for_an_hour or None,
    )
    try:
        found = genai_prices.calc_price(
            usage, metadata.get("ls_model_name") or "", provider_id=metadata.get("ls_provider")
        )
    except (LookupError, ValueError):
        return None
    return float(found.total_price)


def _count(about: dict[str, Any], call: pb.Usage) -> None:
    model = about["model"]
    _CALLS.add(call.model_calls, model=model, outcome="answered")
    if "started" in about:
        _CALL_TIME.record(time.monotonic() - about["started"], model=model)
    _TOKENS.add(call.input_tokens, model=model, direction="input")
    _TOKENS.add(call.output_tokens, model=model, direction="output")
    if call.HasField("cost_usd"):
        _COST.add(call.cost_usd, model=model)


def count_call(model: str, input_tokens: int, output_tokens: int, calls: int) -> None:
    """Counts what another library has spent, as the hook counts LangChain's calls."""
    usage = pb.Usage(model_calls=calls, input_tokens=input_tokens, output_tokens=output_tokens)
    provider, _, name = model.rpartition(":")
    tokens = {"input_tokens": input_tokens, "output_tokens": output_tokens}
    if (
        cost := _cost({"ls_model_name": name, "ls_provider": provider or None}, tokens)
    ) is not None:
        usage.cost_usd = cost
    if meter := current_meter.get():
        meter.add(usage)
    _count({"model": name or "model"}, usage)


def _has_output(chunk: Any) -> bool:
    """Whether a chunk with no text has reasoning or a part of a tool call."""
    return bool(chunk and chunk.message.content_blocks)


class _MeteringHandler(BaseCallbackHandler):
    raise_error = True  # So that a spent budget stops the call.
    run_inline = True  # So that the meter and the current span are the caller's.

    def on_chat_model_start(
        self,
        serialized: dict[str, Any],
        messages: list[list[BaseMessage]],
        *,
        run_id: UUID,
        metadata: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if (meter := current_meter.get()) is None:
            return
        about = metadata or {}
        model = about.get("ls_model_name") or "model"
        nothing = {"input_tokens": 0, "output_tokens": 0}
        meter.check(model, priced=lambda: _cost(about, nothing) is not None)
        span = telemetry.tracer.start_span(
            f"chat {model}",
            kind=SpanKind.CLIENT,
            attributes=conventions.of_request(model, about, messages[0]),
        )
        meter.system_prompts.update(each.text for each in messages[0] if each.type == "system")
        about = about | {"model": model, "started": time.monotonic()}
        if meter.recorded is not None:
            tools = (kwargs.get("invocation_params") or {}).get("tools")
            meter.recorded.append(record := recording.sent(model, messages[0], tools))
            about["record"] = record
        meter.open_calls[run_id] = span, about

    def on_llm_new_token(
        self, token: Any, *, chunk: Any = None, run_id: UUID, **kwargs: Any
    ) -> None:
        meter = current_meter.get()
        if meter is None or run_id not in meter.open_calls:
            return
        span, about = meter.open_calls[run_id]
        # A stream may open with chunks that hold only a role or a count.
        if "has_begun" not in about and (token or _has_output(chunk)):
            about["has_begun"] = True
            waited = time.monotonic() - about["started"]
            span.set_attribute("gen_ai.request.stream", True)
            span.set_attribute("gen_ai.response.time_to_first_chunk", waited)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        meter = current_meter.get()
        if meter is None or run_id not in meter.open_calls:
            return
        span, about = meter.open_calls.pop(run_id)
        reply = next((found for batch in response.generations for found in batch), None)
        message, call = getattr(reply, "message", ""), pb.Usage(model_calls=1)
        if isinstance(message, AIMessage):
            span.set_attributes(conventions.of_reply(message))
        if tokens := getattr(message, "usage_metadata", None):
            call.input_tokens, call.output_tokens = tokens["input_tokens"], tokens["output_tokens"]
            if (cost := _cost(about, tokens)) is not None:
                call.cost_usd = cost
                span.set_attribute("cardmesh.cost_usd", cost)
        if "record" in about:
            about["record"].reply_json = recording.as_json(message)
        span.end()
        meter.add(call)
        _count(about, call)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        meter = current_meter.get()
        if meter is not None and run_id in meter.open_calls:
            span, about = meter.open_calls.pop(run_id)
            # A provider's own words may quote the key or the prompt.
            status = status_of(error)
            if "record" in about:
                about["record"].reply_json = json.dumps(
                    {"error": type(error).__name__, "status": status}
                )
            if isinstance(error, CancelledError):
                span.set_attribute("cardmesh.cancelled", True)
            else:
                _CALLS.add(model=about["model"], outcome="failed")
                telemetry.mark_failed(
                    span, type(error).__name__, f"HTTP {status}" if status else ""
                )
            span.end()

    def on_tool_start(
        self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **kwargs: Any
    ) -> None:
        if (meter := current_meter.get()) is not None:
            name = serialized.get("name") or "tool"
            meter.open_tools[run_id] = telemetry.tracer.start_span(
                f"execute_tool {name}",
                attributes=conventions.of_tool(name, kwargs.get("tool_call_id")),
            )

    def on_tool_end(self, output: Any, *, run_id: UUID, **kwargs: Any) -> None:
        if (meter := current_meter.get()) and (span := meter.open_tools.pop(run_id, None)):
            span.end()

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        if (meter := current_meter.get()) and (span := meter.open_tools.pop(run_id, None)):
            if type(error).__name__ != "GraphInterrupt":  # Stopping for a person is no failure.
                telemetry.mark_failed(span, type(error).__name__, str(error))
            span.end()


_always: ContextVar[BaseCallbackHandler | None] = ContextVar("cardmesh", default=_MeteringHandler())  # noqa: B039
register_configure_hook(_always, inheritable=True)
