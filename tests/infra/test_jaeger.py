"""The demo's trace in a real Jaeger."""

import json
import time

import httpx

from cardmesh.telemetry import REQUEST_ID
from tests.supervisor.observability.collector import Collector
from tests.supervisor.observability.demo import SERVICES, run_demo


def test_a_search_by_request_id_finds_the_trace_that_otlp_delivered(jaeger, tmp_path):
    with Collector("http/protobuf") as collector:
        run = run_demo(
            tmp_path,
            **collector.env,
            OTEL_TRACES_EXPORTER="otlp,zipkin_json",
            OTEL_EXPORTER_ZIPKIN_ENDPOINT=jaeger.zipkin_url,
        )
    sent = {(s.service, s.name, s.span_id, s.parent_id) for s in collector.spans}
    assert {service for service, *_ in sent} == SERVICES

    def search(request_id):
        query = {"service": "supervisor", "tags": json.dumps({REQUEST_ID: request_id})}
        reply = httpx.get(f"{jaeger.query_url}/api/traces", params=query, trust_env=False)
        return reply.raise_for_status().json()["data"]

    give_up = time.monotonic() + 60
    while sum(len(trace["spans"]) for trace in search(run["request_id"])) < len(sent):
        assert time.monotonic() < give_up, "Jaeger did not get every span"
        time.sleep(0.1)
    [trace] = search(run["request_id"])
    assert trace["traceID"].zfill(32) == run["trace_id"]
    assert sent == {
        (
            trace["processes"][span["processID"]]["serviceName"],
            span["operationName"],
            span["spanID"],
            "".join(parent["spanID"] for parent in span["references"]),
        )
        for span in trace["spans"]
    }
    assert search("another-request") == []
