"""Prometheus metrics, served at CARDMESH_METRICS_LISTEN.

While that is unset, recording does nothing and neither the SDK's metrics nor the exporter is
imported. A label's value must come from code or configuration, never from a request or a reply.
"""

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from cardmesh.errors import CardmeshError

if TYPE_CHECKING:
    from opentelemetry import metrics as otel

LISTEN = "CARDMESH_METRICS_LISTEN"

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600)

_meter: "otel.Meter | None" = None


def setup(service: str) -> None:
    global _meter
    if not (listen := os.environ.get(LISTEN)):
        return
    from opentelemetry.exporter.prometheus import PrometheusMetricReader
    from opentelemetry.metrics import Observation
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.resources import Resource
    from prometheus_client import start_http_server

    host, _, port = listen.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise CardmeshError(f"{LISTEN}: write {listen!r} as HOST:PORT", reason="CANNOT_LISTEN")
    try:
        start_http_server(int(port), host.strip("[]"))
    except OSError as error:
        raise CardmeshError(
            f"cannot listen on {listen}: {str(error.strerror).lower()};"
            f" choose another address with {LISTEN}",
            reason="CANNOT_LISTEN",
        ) from None
    provider = MeterProvider(
        [PrometheusMetricReader(scope_info_enabled=False)],
        Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME") or service}),
        shutdown_on_exit=False,
    )
    _meter = provider.get_meter("cardmesh")
    # Tells a mesh's targets from any others, whatever the scrape calls its job.
    _meter.create_observable_gauge(
        "cardmesh.up", [lambda _: [Observation(1)]], description="1 while the service runs."
    )


def enabled() -> bool:
    return _meter is not None


class Counter:
    """Scraped as cardmesh_NAME_total."""

    def __init__(self, name: str, description: str) -> None:
        self._name, self._description = f"cardmesh.{name}", description

    def add(self, amount: float = 1, /, **labels: str) -> None:
        if enabled():
            self._instrument.add(amount, labels)

    @cached_property
    def _instrument(self) -> "otel.Counter":
        assert _meter is not None
        return _meter.create_counter(self._name, description=self._description)


class Timer:
    """A histogram, scraped as cardmesh_NAME_seconds."""

    def __init__(self, name: str, description: str) -> None:
        self._name, self._description = f"cardmesh.{name}", description

    def record(self, seconds: float, /, **labels: str) -> None:
        if enabled():
            # Two replicas' clocks may disagree about which came first.
            self._instrument.record(max(seconds, 0), labels)

    @cached_property
    def _instrument(self) -> "otel.Histogram":
        assert _meter is not None
        return _meter.create_histogram(
            self._name, "s", self._description, explicit_bucket_boundaries_advisory=_SECONDS
        )


def gauge(name: str, description: str, label: str, read: Callable[[], Mapping[str, int]]) -> None:
    """Scraped as cardmesh_NAME. `read` gives the level by label, on the scraper's thread."""
    if _meter is not None:
        from opentelemetry.metrics import Observation

        _meter.create_observable_gauge(
            f"cardmesh.{name}",
            [lambda _: [Observation(level, {label: key}) for key, level in read().items()]],
            description=description,
        )
