"""Traces, logs and metrics. Every span and log line carries the request id."""

from cardmesh.telemetry import logs, metrics
from cardmesh.telemetry.spans import (
    REQUEST_ID,
    capturing_content,
    mark_failed,
    outgoing_metadata,
    request_scope,
    span,
    tracer,
)

__all__ = [
    "REQUEST_ID",
    "capturing_content",
    "flush",
    "mark_failed",
    "outgoing_metadata",
    "request_scope",
    "setup",
    "span",
    "tracer",
]


def setup(service: str) -> None:
    """Sets up this process's logs, span export and metrics, as the service called `service`."""
    from cardmesh.telemetry import export  # A client has no use for the SDK that it imports.

    logs.setup(service)
    export.setup(service)
    metrics.setup(service)


def flush() -> None:
    """Sends the spans that are left."""
    from cardmesh.telemetry import export

    export.flush()
