"""Model calls as OpenTelemetry's GenAI conventions describe them, as they are exported."""

import json

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from langchain_openai import AzureChatOpenAI, ChatOpenAI
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from cardmesh import telemetry
from cardmesh import v1 as pb
from cardmesh.models import callbacks
from cardmesh.models.meter import Meter
from cardmesh.schema import redaction
from cardmesh.telemetry import export, spans
from cardmesh.testing import Reply, ScriptedModel

CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
FIRST_CHUNK = "gen_ai.response.time_to_first_chunk"
SENSITIVE = {"x-cardmesh": {"sensitive": True}}


@pytest.fixture
def exported(monkeypatch):
    """Returns the attributes of the spans so far. The process's own provider is left alone."""
    memory, providers = InMemorySpanExporter(), []
    monkeypatch.setattr(export, "_named_exporters", lambda: [memory])
    monkeypatch.setattr(export.trace, "set_tracer_provider", providers.append)
    export.setup("test")
    monkeypatch.setattr(callbacks.telemetry, "tracer", providers[0].get_tracer("test"))

    def exported():
        providers[0].force_flush()
        return [dict(span.attributes) for span in memory.get_finished_spans()]

    with Meter(pb.Budget()).running():
        yield exported
    providers[0].shutdown()


def chat(server, **options):
    return ChatOpenAI(model="scripted", base_url=server.base_url, api_key="none", **options)


def fake(reply):
    return GenericFakeChatModel(messages=iter([reply]))


@pytest.mark.parametrize("streams", [False, True])
def test_messages_have_roles_and_parts(exported, monkeypatch, streams):
    monkeypatch.setenv(CAPTURE, "SPAN_ONLY")
    picture = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
    history = [
        SystemMessage("Be brief."),
        HumanMessage([{"type": "text", "text": "西安的天气？"}, picture]),
        AIMessage("", tool_calls=[{"id": "c1", "name": "weather", "args": {"days": 2}}]),
        ToolMessage("rain", tool_call_id="c1"),
    ]
    with ScriptedModel(Reply("One more.", tool_calls=[("wind", {"at": 1.5})])) as server:
        reply = chat(server, streaming=streams, temperature=0).invoke(history)
    [span] = exported()
    call = {"type": "tool_call", "id": "c1", "name": "weather", "arguments": {"days": 2}}
    assert json.loads(span["gen_ai.input.messages"]) == [
        {"role": "system", "parts": [{"type": "text", "content": "Be brief."}]},
        {"role": "user", "parts": [{"type": "text", "content": "西安的天气？"}, {"type": "image"}]},
        {"role": "assistant", "parts": [call]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "rain"}]},
    ]
    call |= {"id": reply.tool_calls[0]["id"], "name": "wind", "arguments": {"at": 1.5}}
    parts = [{"type": "text", "content": "One more."}, call]
    assert json.loads(span["gen_ai.output.messages"]) == [
        {"role": "assistant", "parts": parts, "finish_reason": "tool_calls"}
    ]
    assert span["gen_ai.response.finish_reasons"] == ("tool_calls",)
    assert (span["gen_ai.response.model"], span["gen_ai.request.temperature"]) == ("scripted", 0)
    assert (FIRST_CHUNK in span) == ("gen_ai.request.stream" in span) == streams


def test_redacted_messages_are_still_json_and_hide_numbers_too(exported, monkeypatch):
    monkeypatch.setenv(CAPTURE, "true")
    given = {"pin": 4821, "word": 'say "洞开"', "password": "hunter2", "count": 3}
    sensitive = {"type": "object", "properties": {"pin": SENSITIVE, "word": SENSITIVE}}
    with redaction.concealing():
        redaction.conceal(given, sensitive)
        reply = AIMessage("", tool_calls=[{"id": "c1", "name": "open", "args": given}])
        fake(reply).invoke('My token: "abcd efgh"\nand 13812345678')
    [span] = exported()
    [asked] = json.loads(span["gen_ai.input.messages"])
    assert asked["parts"][0]["content"] == "My token: [redacted]\nand [redacted]"
    [answered] = json.loads(span["gen_ai.output.messages"])
    assert answered["parts"][0]["arguments"] == dict.fromkeys(given, "[redacted]") | {"count": 3}


@pytest.mark.parametrize(
    ("reply", "has_output"),
    [(Reply("Hello"), True), (Reply(tool_calls=[("wind", {})]), True), (Reply(), False)],
)
async def test_the_first_chunk_is_the_first_with_any_output(exported, reply, has_output):
    with ScriptedModel(reply) as server:
        assert [chunk async for chunk in chat(server).astream("Hi")]
    [span] = exported()
    assert (span.get(FIRST_CHUNK, 0) > 0) == has_output
    assert "gen_ai.input.messages" not in span and "gen_ai.output.messages" not in span


@pytest.mark.parametrize(
    "details",
    [
        {"cache_read": 60, "cache_creation": 30},
        {
            "priority_cache_read": 60,
            "ephemeral_5m_input_tokens": 10,
            "ephemeral_1h_input_tokens": 20,
        },
    ],
)
def test_cached_and_reasoning_tokens_are_parts_of_the_totals(exported, details):
    usage = {"input_tokens": 100, "output_tokens": 9, "total_tokens": 109}
    usage |= {"input_token_details": details, "output_token_details": {"reasoning": 4}}
    fake(AIMessage("Yes.", usage_metadata=usage)).invoke("Well?")
    [span] = exported()
    assert {name: n for name, n in span.items() if name.startswith("gen_ai.usage.")} == {
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.cache_read.input_tokens": 60,
        "gen_ai.usage.cache_write.input_tokens": 30,
        "gen_ai.usage.output_tokens": 9,
        "gen_ai.usage.reasoning.output_tokens": 4,
    }


def test_a_provider_has_the_name_that_the_conventions_give_it(exported):
    """Azure's model is given no name, which must not fail the search for its price."""
    with ScriptedModel(then="Yes.") as server:
        chat(server).invoke("Well?")
        AzureChatOpenAI(azure_endpoint=server.base_url, api_key="none", api_version="1").invoke("?")
    assert [span["gen_ai.provider.name"] for span in exported()] == ["openai", "azure.ai.openai"]


def test_a_tools_span_names_the_call_that_it_answers(exported):
    @tool
    def wind() -> str:
        """Tells the wind."""
        return "calm"

    wind.invoke({"type": "tool_call", "id": "c1", "name": "wind", "args": {}})
    [span] = exported()
    assert (span["gen_ai.tool.name"], span["gen_ai.tool.call.id"]) == ("wind", "c1")


@pytest.mark.parametrize("conversation", ["周报 100%41", ""])
def test_the_conversation_reaches_the_spans_of_the_next_service(exported, conversation):
    with telemetry.request_scope("r1", spans.conversation_context(conversation)):
        sent = dict(telemetry.outgoing_metadata())
    assert str(sent).isascii()
    with telemetry.request_scope("r1", spans.incoming_context(sent)):
        fake("Yes.").invoke("Well?")
    [span] = exported()
    assert span.get("gen_ai.conversation.id") == (conversation or None)
