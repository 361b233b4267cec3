"""Where spans go: to the exporters that the OTEL_* variables name, or to a local mesh's files."""

import json
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan, Span, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.util.types import Attributes, AttributeValue

from cardmesh.errors import CardmeshError, whole_characters
from cardmesh.schema.redaction import redact, redact_json
from cardmesh.schema.walking import REDACTED
from cardmesh.telemetry.spans import (
    CONVERSATION_ID,
    INPUT_MESSAGES,
    OUTPUT_MESSAGES,
    REQUEST_ID,
    chosen_ids,
    conversation_id,
    current_request_id,
)

SPANS_FOLDER = "CARDMESH_SPANS"
"""The variable naming the folder for TRACE_ID.jsonl files, used when no collector is set."""

BATCH_DELAY_SECONDS = 0.2
"""Short, because `kill -9` loses whatever has not been sent."""
_FLUSH_SECONDS = 2
_FLUSHER = "cardmesh-flush"


def setup(service: str) -> None:
    exporters = _named_exporters()
    if not exporters and (folder := os.environ.get(SPANS_FOLDER)):
        exporters = [_FileExporter(Path(folder))]
    if not exporters:
        return
    named = {} if os.environ.get("OTEL_SERVICE_NAME") else {"service.name": service}
    provider = TracerProvider(
        resource=Resource.create(named), id_generator=_ChosenIds(), shutdown_on_exit=False
    )
    provider.add_span_processor(_RequestIds())
    delay = None if "OTEL_BSP_SCHEDULE_DELAY" in os.environ else BATCH_DELAY_SECONDS * 1000
    for exporter in exporters:
        provider.add_span_processor(_RedactedBatches(exporter, schedule_delay_millis=delay))
    trace.set_tracer_provider(provider)


def flush() -> None:
    """Sends the spans that are left, without letting a dead collector hold up the exit."""
    provider = trace.get_tracer_provider()
    # If an earlier flush is still waiting, the collector has had its time.
    is_stuck = any(thread.name == _FLUSHER for thread in threading.enumerate())
    if isinstance(provider, TracerProvider) and not is_stuck:
        sender = threading.Thread(target=provider.force_flush, name=_FLUSHER, daemon=True)
        sender.start()
        sender.join(_FLUSH_SECONDS)


def _named_exporters() -> list[SpanExporter]:
    def otlp(key: str) -> str:
        specific = os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{key}")
        return specific or os.environ.get(f"OTEL_EXPORTER_OTLP_{key}", "")

    names = os.environ.get("OTEL_TRACES_EXPORTER") or ("otlp" if otlp("ENDPOINT") else "none")
    exporters = []
    for name in (name.strip() for name in names.split(",")):
        if name == "none":
            continue
        if name == "otlp":
            protocol = otlp("PROTOCOL") or _protocol_of(otlp("ENDPOINT"))
            name = "otlp_proto_http" if protocol.startswith("http") else "otlp_proto_grpc"
        found = entry_points(group="opentelemetry_traces_exporter", name=name)
        if not found:
            raise CardmeshError(
                f"OTEL_TRACES_EXPORTER: no exporter called {name!r} is installed",
                reason="BAD_CONFIGURATION",
            )
        exporters.append(next(iter(found)).load()())
    return exporters


def _protocol_of(endpoint: str) -> str:
    """gRPC has no use for a URL's path, so an endpoint with one is for HTTP."""
    url = urlsplit(endpoint.strip())
    is_http = url.scheme.startswith("http") and (
        url.path.strip("/") or url.netloc.endswith(":4318")
    )
    return "http/protobuf" if is_http else "grpc"


class _ChosenIds(RandomIdGenerator):
    def generate_trace_id(self) -> int:
        return ids[0] if (ids := chosen_ids.get()) else super().generate_trace_id()

    def generate_span_id(self) -> int:
        return ids[1] if (ids := chosen_ids.get()) else super().generate_span_id()


class _RequestIds(SpanProcessor):
    """Puts the request's and the conversation's id on every span, a library's too."""

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        if request_id := current_request_id.get():
            span.set_attribute(REQUEST_ID, request_id)
        if conversation := conversation_id(parent_context):
            span.set_attribute(CONVERSATION_ID, conversation)


class _RedactedBatches(BatchSpanProcessor):
    """Redacts every span, a library's too, as it ends: only then is it known what to conceal."""

    def on_end(self, span: ReadableSpan) -> None:
        cause = span.status.description
        redacted = ReadableSpan(
            name=redact(span.name),
            context=span.context,
            parent=span.parent,
            resource=span.resource,
            attributes=_redacted(span.attributes),
            events=[
                Event(redact(e.name), _redacted(e.attributes), e.timestamp) for e in span.events
            ],
            links=span.links,
            kind=span.kind,
            status=trace.Status(span.status.status_code, cause and redact(cause)),
            start_time=span.start_time,
            end_time=span.end_time,
            instrumentation_scope=span.instrumentation_scope,
        )
        super().on_end(redacted)


def _redacted(attributes: Attributes) -> dict[str, AttributeValue]:
    def clean(name: str, value: Any) -> Any:
        if isinstance(value, tuple | list):
            return tuple(clean(name, each) for each in value)
        if name == REQUEST_ID or not isinstance(value, str):
            return value
        return _redacted_json(value) if name in (INPUT_MESSAGES, OUTPUT_MESSAGES) else redact(value)

    return {name: clean(name, value) for name, value in (attributes or {}).items()}


def _redacted_json(text: str) -> str:
    """Value by value. Redacting the text would break its quotes, and miss what they escape."""

    def number(parse: Callable[[str], float], digits: str) -> float | str:
        return parse(digits) if redact(digits) == digits else REDACTED

    try:
        value = json.loads(text, parse_int=partial(number, int), parse_float=partial(number, float))
    except ValueError:  # It was cut at the SDK's limit on length, or is a library's own form.
        return redact(text)
    return whole_characters(json.dumps(redact_json(value), ensure_ascii=False))


class _FileExporter(SpanExporter):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        lines: dict[int, list[str]] = defaultdict(list)
        for span in spans:
            if span.context is None or REQUEST_ID not in (span.attributes or {}):
                continue
            record = {
                "name": span.name,
                "service": span.resource.attributes.get("service.name"),
                "span_id": f"{span.context.span_id:016x}",
                "parent_id": f"{span.parent.span_id:016x}" if span.parent else "",
                "start_ns": span.start_time,
                "end_ns": span.end_time,
                "error": None if span.status.is_ok else span.status.description or "failed",
                "attributes": dict(span.attributes or {}),
            }
            lines[span.context.trace_id].append(json.dumps(record) + "\n")
        self._folder.mkdir(parents=True, exist_ok=True)
        for trace_id, records in lines.items():
            # One unbuffered append, because every service of the mesh writes to this file.
            with (self._folder / f"{trace_id:032x}.jsonl").open("ab", buffering=0) as file:
                file.write("".join(records).encode())
        return SpanExportResult.SUCCESS
