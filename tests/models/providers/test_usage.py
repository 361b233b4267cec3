"""Tokens, prices and embeddings."""

import pytest

from cardmesh import v1 as pb
from cardmesh.models.embeddings import embeddings_for
from cardmesh.models.failures import FailureKind, diagnose
from cardmesh.models.meter import Meter
from tests.models.providers.standins import (
    HANG,
    Anthropic,
    Azure,
    Bedrock,
    Google,
    Ollama,
    OpenAI,
    Say,
)

EMBEDDERS = [
    (OpenAI, {"name": "openai:embedder", "max_retries": 0}),
    (Azure, {"name": "azure_openai:embedder", "max_retries": 0}),
    (Bedrock, {"name": "bedrock:amazon.titan-embed-text-v2:0"}),
    (Google, {"name": "google_genai:gemini-embedding-001"}),
    (Ollama, {"name": "ollama:embedder"}),
]
CACHED = {"cache_read_input_tokens": 100, "cache_creation_input_tokens": 1000}
BY_LIFE = {"cache_creation": {"ephemeral_5m_input_tokens": 600, "ephemeral_1h_input_tokens": 400}}
PRICE = {"input": 1, "output": 2}


async def test_tokens_are_counted(server):
    with Meter(pb.Budget()).running() as meter:
        await server.model().ask("hi")
    assert (meter.usage.model_calls, meter.usage.input_tokens, meter.usage.output_tokens) == (
        1,
        10,
        5,
    )


@pytest.mark.parametrize(
    ("usage", "price", "millionths"),
    [
        (CACHED, None, 10 * 3 + 5 * 15 + 100 * 0.3 + 1000 * 3.75),
        (CACHED | BY_LIFE, None, 10 * 3 + 5 * 15 + 100 * 0.3 + 600 * 3.75 + 400 * 6),
        (CACHED | BY_LIFE, PRICE, 1110 + 5 * 2),
        (CACHED | BY_LIFE, PRICE | {"cache_read": 0, "cache_write": 4}, 10 + 5 * 2 + 1000 * 4),
    ],
)
async def test_cached_tokens_have_their_own_prices(usage, price, millionths):
    with Anthropic() as server, Meter(pb.Budget()).running() as meter:
        await server.model(Say("ok", usage=usage), price=price).ask("hi")
    assert meter.usage.cost_usd == pytest.approx(millionths / 1e6)


@pytest.mark.parametrize(("server", "given"), EMBEDDERS, indirect=["server"])
def test_embeddings_are_sent_text_and_have_a_timeout(server, given):
    embeddings = embeddings_for(server.settings(**given))
    assert embeddings.embed_documents(["kettles"]) == [[1.0, 0.0]]
    assert "kettles" in str(server.requests[0])

    server.script = [HANG]
    settings = server.settings(**given, timeout_seconds=0.1)
    with pytest.raises(Exception) as raised:
        embeddings_for(settings).embed_query("kettles")
    assert diagnose(raised.value, settings).kind is FailureKind.HANG
