"""Opening spans, and carrying the trace and the request id from one service to the next."""

import os
from asyncio import CancelledError
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import quote, unquote

from opentelemetry import context, trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from opentelemetry.util.types import AttributeValue

from cardmesh.errors import CardmeshError, clip
from cardmesh.schema import redaction

REQUEST_ID = "cardmesh.request_id"
REQUEST_ID_HEADER = "x-request-id"
CONVERSATION_ID = "gen_ai.conversation.id"
INPUT_MESSAGES, OUTPUT_MESSAGES = "gen_ai.input.messages", "gen_ai.output.messages"
_PRIVATE_HEADER = "x-cardmesh-private"
_CONVERSATION_HEADER = "x-cardmesh-conversation"

tracer = trace.get_tracer("cardmesh")
current_request_id: ContextVar[str] = ContextVar("request_id", default="")
chosen_ids: ContextVar[tuple[int, int] | None] = ContextVar("chosen_ids", default=None)
"""The trace id and span id that the next span must have."""

_propagator = TraceContextTextMapPropagator()


def capturing_content() -> bool:
    """Whether prompts and payloads may go into spans."""
    setting = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "")
    return setting.lower() in ("true", "span_only", "span_and_event") and not is_private()


def is_private() -> bool:
    return redaction.is_private() or bool(context.get_value(_PRIVATE_HEADER))


def conversation_context(conversation: str) -> context.Context:
    """A new context. Spans under it name this conversation, in every service that they reach."""
    return context.set_value(CONVERSATION_ID, conversation, context.Context())


def conversation_id(within: context.Context | None = None) -> str:
    return str(context.get_value(CONVERSATION_ID, within) or "")


def incoming_context(metadata: Mapping[str, str]) -> context.Context:
    conversation = conversation_context(unquote(metadata.get(_CONVERSATION_HEADER, "")))
    caller = _propagator.extract(metadata, conversation)
    return (
        context.set_value(_PRIVATE_HEADER, True, caller) if _PRIVATE_HEADER in metadata else caller
    )


def outgoing_metadata() -> tuple[tuple[str, str], ...]:
    """The gRPC metadata that continues the current trace and request."""
    carrier: dict[str, str] = {}
    _propagator.inject(carrier)
    if request_id := current_request_id.get():
        carrier[REQUEST_ID_HEADER] = request_id
    if conversation := conversation_id():
        carrier[_CONVERSATION_HEADER] = quote(conversation)
    if is_private():
        carrier[_PRIVATE_HEADER] = "1"
    return tuple(carrier.items())


@contextmanager
def request_scope(request_id: str, parent: context.Context | None = None) -> Iterator[None]:
    """Work inside belongs to this request, and its spans go under `parent`.

    Never yield from a generator inside: it may be closed from another context.
    """
    named = current_request_id.set(request_id)
    attached = context.attach(parent) if parent is not None else None
    try:
        yield
    finally:
        if attached is not None:
            context.detach(attached)
        current_request_id.reset(named)


@contextmanager
def span(
    name: str,
    attributes: Mapping[str, AttributeValue] | None = None,
    kind: trace.SpanKind = trace.SpanKind.INTERNAL,
) -> Iterator[trace.Span]:
    """A span that is marked if its work fails. It keeps no stack trace, which may quote data."""
    with tracer.start_as_current_span(
        name,
        kind=kind,
        attributes=attributes,
        record_exception=False,
        set_status_on_exception=False,
    ) as opened:
        try:
            yield opened
        except CancelledError:
            opened.set_attribute("cardmesh.cancelled", True)
            raise
        except CardmeshError as error:
            if error.reason not in ("NEEDS_INPUT", "DECLINED"):
                mark_failed(opened, error.reason, str(error))
            raise
        except Exception as error:
            mark_failed(opened, type(error).__name__, str(error))
            raise


def mark_failed(failed: trace.Span, reason: str, message: str) -> None:
    failed.set_attribute("error.type", reason)
    failed.set_status(trace.StatusCode.ERROR, clip(redaction.redact(message), 300))
