"""One run is one trace, as an OTLP receiver sees it."""

import asyncio
import socket

import pytest

from cardmesh import telemetry
from cardmesh.telemetry.spans import incoming_context
from tests.mesh import state

from .collector import Collector, absent_parents
from .demo import SERVICES, run_demo
from .shop import GOAL, REPORT, SUPPLIER, shop

pytestmark = pytest.mark.timeout(400)

TRACE, CALLER = "ab" * 16, "cd" * 8
CONTENT = (GOAL, SUPPLIER, REPORT, "Praise a copper kettle.", "A kettle that lasts.")


def is_whole(spans):
    """Whether each service has sent its last span: two workers, the reporter, the supervisor."""
    names = [span.name for span in spans]
    last = {"invoke_agent copywriter", "invoke_agent reporter", "invoke_workflow shop"}
    return names.count("invoke_agent warehouse") == 5 and last <= set(names)


def test_the_demo_is_one_trace_across_five_services(tmp_path):
    with Collector("grpc") as collector:
        run = run_demo(tmp_path, **collector.env)
    spans = collector.spans
    assert {span.service for span in spans} == SERVICES
    assert {span.trace_id for span in spans} == {run["trace_id"]}
    assert {span.attributes[telemetry.REQUEST_ID] for span in spans} == {run["request_id"]}
    assert absent_parents(spans) == {""}
    assert [span.name for span in spans if not span.parent_id] == ["invoke_workflow variety"]
    assert not [span.name for span in spans if "秦油2026" in span.text]


async def eventful_trace(folder):
    with Collector("http/protobuf") as collector, shop(folder, collector.env) as mesh, mesh:
        caller = incoming_context({"traceparent": f"00-{TRACE}-{CALLER}-01"})
        async with mesh.client() as client:
            with telemetry.request_scope("", caller):
                waiting = await client.run("shop", GOAL, request_id="restock")
        assert state(waiting) == "waiting", waiting
        await mesh.supervisor.crash_and_restart()  # Before its last spans have left it.
        await mesh.answer_and_crash("restock")
        spans = await asyncio.to_thread(collector.wait_for, is_whole)
        return spans, "".join(service.log.read_text() for service in mesh.services)


@pytest.fixture(scope="module")
def eventful(tmp_path_factory):
    """The spans and logs of a run whose supervisor was killed in a wait, and again in a task."""
    return asyncio.run(eventful_trace(tmp_path_factory.mktemp("shop")))


def test_the_callers_trace_goes_on_with_no_orphan_through_a_wait_and_two_crashes(eventful):
    spans, _ = eventful
    assert {span.trace_id for span in spans} == {TRACE}
    assert {span.attributes[telemetry.REQUEST_ID] for span in spans} == {"restock"}
    assert absent_parents(spans) == {CALLER}
    assert [span.name for span in spans if span.parent_id == CALLER] == ["invoke_workflow shop"]


def test_the_trace_tells_what_happened_and_marks_each_failure_where_it_was(eventful):
    spans, _ = eventful
    by_id = {span.span_id: span for span in spans}

    def path(span):
        parent = by_id[span.parent_id]
        return span.name if parent.parent_id == CALLER else f"{path(parent)} > {span.name}"

    told = {path(span): span for span in spans if span.parent_id != CALLER}
    count, reorder = "task t1: warehouse.count", "task t3: warehouse.reorder"
    describe = "task t2: copywriter.describe > attempt 1 > invoke_agent copywriter"
    assert {name for name, span in told.items() if span.failed} == {
        f"{count} > attempt 1",
        f"{count} > attempt 1 > invoke_agent warehouse",
        f"{count} > attempt 1 > invoke_agent warehouse > guard count",
        f"{count} > attempt 1 > invoke_agent warehouse > guard count > execute_tool count",
        f"{describe} > guard describe",
        f"{describe} > guard describe > execute_tool describe",
        f"{reorder} > attempt 2 (interrupted)",
    }
    assert told.keys() >= {
        "decide: add tasks",
        f"{count} > attempt 2",
        f"{reorder} > attempt 1 (needs input)",
        f"{reorder} > wait w1: question",
        "recovered by a supervisor",
        f"{reorder} > attempt 3",
        "decide: finish",
        "invoke_agent reporter > guard report > chat scripted",
    }
    call = told[f"{describe} > guard describe (try 2) > execute_tool describe > chat scripted"]
    assert call.attributes["gen_ai.usage.output_tokens"] > 0


def test_prompts_and_payloads_stay_out_of_spans_and_logs(eventful):
    spans, logs = eventful
    sent = logs + "".join(span.text for span in spans)
    assert [text for text in CONTENT if text in sent] == []


async def test_prompts_and_payloads_go_into_spans_when_switched_on(tmp_path):
    switch = {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true"}
    with Collector("grpc") as collector, shop(tmp_path, collector.env | switch) as mesh, mesh:
        async with mesh.client() as client:
            await client.run("shop", GOAL, input={"supplier": SUPPLIER})

        def has_it_all(spans):
            prompts = "".join(span.text for span in spans)
            tools = "".join(span.text for span in spans if span.service == "warehouse")
            return all(text in prompts for text in CONTENT) and SUPPLIER in tools

        await asyncio.to_thread(collector.wait_for, has_it_all)


async def test_every_span_of_a_run_names_its_conversation(tmp_path):
    with Collector("grpc") as collector, shop(tmp_path, collector.env) as mesh, mesh:
        async with mesh.client() as client:
            await client.run("shop", GOAL, input={"supplier": SUPPLIER}, conversation_id="周报-1")
        last = {"invoke_workflow shop", "invoke_agent reporter", "invoke_agent copywriter"}
        spans = await asyncio.to_thread(collector.wait_for, lambda s: last <= {x.name for x in s})
    assert {span.attributes.get("gen_ai.conversation.id") for span in spans} == {"周报-1"}


def test_a_collector_that_never_answers_costs_only_the_spans(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        endpoint = f"http://127.0.0.1:{silent.getsockname()[1]}"
        # Whatever waited for an export would outlast this test's time limit.
        run = run_demo(
            tmp_path, OTEL_EXPORTER_OTLP_ENDPOINT=endpoint, OTEL_EXPORTER_OTLP_TIMEOUT="3600"
        )
    assert run["state"] == "RUN_STATE_SUCCEEDED"
