"""Which transport an endpoint gets."""

import os

import pytest

from cardmesh.telemetry import export
from tests.supervisor.observability.collector import Collector

ENDPOINT, PROTOCOL = "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_PROTOCOL"


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("endpoint", "protocol"),
    [
        ("https://traces.example.com/api/public/otel", "http/protobuf"),
        ("http://jaeger:4318/", "http/protobuf"),
        ("http://jaeger:4317/", "grpc"),
        ("https://traces.example.com", "grpc"),
        ("jaeger:4317", "grpc"),
        ("unix:///run/collector.sock", "grpc"),
    ],
)
def test_an_endpoint_implies_its_protocol(endpoint, protocol):
    assert export._protocol_of(endpoint) == protocol


@pytest.mark.parametrize(
    ("protocol", "settings"),
    [
        ("http/protobuf", {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "{url}/v1/traces"}),
        ("grpc", {ENDPOINT: "{url}"}),
        ("grpc", {ENDPOINT: "{url}/ignored", PROTOCOL: "grpc"}),
    ],
)
def test_spans_arrive_by_the_protocol_that_is_named_or_implied(monkeypatch, protocol, settings):
    providers = []
    monkeypatch.setattr(export.trace, "set_tracer_provider", providers.append)
    with Collector(protocol) as collector:
        for name, value in settings.items():
            monkeypatch.setenv(name, value.format(url=collector.env[ENDPOINT]))
        export.setup("test")
        providers[0].get_tracer("test").start_span("work").end()
        providers[0].shutdown()
    assert [span.name for span in collector.spans] == ["work"]
