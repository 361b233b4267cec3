"""Traces, logs and metrics. Every span and log line carries the request id."""

from cardmesh.telemetry import export, logs, metrics
from cardmesh.telemetry.export import flush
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
    logs.setup(service)
    export.setup(service)
    metrics.setup(service)
