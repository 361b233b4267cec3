"""How each provider's errors are told apart, retried and worded."""

import asyncio
import os
import subprocess
import sys

import pytest
from botocore.exceptions import ClientError

from cardmesh import CardmeshError, Invalid, ModelUnavailable
from cardmesh.models import ModelRejected, classify
from tests.models.providers.standins import (
    HANG,
    KEY,
    Anthropic,
    Azure,
    Bedrock,
    Google,
    Ollama,
    OpenAI,
    Refuse,
    Responses,
    Say,
)


def on(*kinds):
    return pytest.mark.parametrize("server", kinds, indirect=True)


async def failure_of(model):
    with pytest.raises(CardmeshError) as raised:
        await model.ask("hi")
    return raised.value


async def test_a_wrong_setting_is_named_and_no_fallback_hides_it(server, openai):
    script = Refuse(403), Refuse(404), Refuse(400, "that value is not supported")
    model = server.model(*script, temperature=0, fallback=openai.settings())
    for fix in ("`api_key`", "its name", "check its `temperature`"):
        error = await failure_of(model)
        assert error.reason == "MODEL_REJECTED" and fix in str(error)
    assert (len(server.requests), openai.requests) == (3, [])


async def test_the_setting_that_the_provider_blames_is_named_alone(openai):
    model = openai.model(Refuse(400, fields={"param": "top_p"}), temperature=0, top_p=0.5)
    assert str(await failure_of(model)).endswith("check its `top_p`")


@on(OpenAI, Anthropic)
@pytest.mark.filterwarnings("ignore:.*top_q")
async def test_a_setting_that_the_sdk_does_not_know_is_an_error(server):
    error = await failure_of(server.model(top_q=1))
    assert error.reason == "MODEL_REJECTED" and "`top_q`" in str(error)


@on(Azure, Anthropic, Bedrock, Google)
async def test_a_missing_key_is_an_error(server, monkeypatch):
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.setattr("boto3.DEFAULT_SESSION", None)
    assert (await failure_of(server.model(api_key=None))).reason == "MODEL_REJECTED"


@on(Google)
async def test_googles_wrong_key_is_known_though_it_is_a_400(server):
    model = server.model(Refuse(400, fields={"details": [{"reason": "API_KEY_INVALID"}]}))
    assert "refused the API key" in str(await failure_of(model))


@pytest.mark.parametrize(
    ("server", "refusal"),
    [
        (OpenAI, Refuse(400, fields={"code": "context_length_exceeded"})),
        (OpenAI, Refuse(400, fields={"type": "exceed_context_size_error"})),
        (Responses, Refuse(400, "Your input exceeds the context window of this model.")),
        (Anthropic, Refuse(400, "prompt is too long: 210000 tokens > 200000 maximum")),
        (Anthropic, Refuse(413)),
        (Bedrock, Refuse(400, "Input is too long for requested model.")),
        (Google, Refuse(400, "The input token count exceeds the maximum number of tokens allowed")),
    ],
    indirect=["server"],
)
async def test_an_overflow_is_not_a_rejection(server, refusal):
    assert (await failure_of(server.model(refusal))).reason == "CONTEXT_EXCEEDED"


@on(Azure)
async def test_a_filtered_prompt_is_not_blamed_on_a_setting(server):
    error = await failure_of(server.model(Refuse(400, fields={"code": "content_filter"})))
    assert isinstance(error, Invalid)


async def test_a_reply_with_no_choices_is_an_outage(openai):
    assert (await failure_of(openai.model({"choices": None}))).reason == "MODEL_UNAVAILABLE"


DAILY = {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}


@pytest.mark.parametrize(
    ("server", "refusal"),
    [
        (OpenAI, Refuse(429, fields={"code": "insufficient_quota"})),
        (Anthropic, Refuse(402)),
        (Bedrock, Refuse(400, fields={"__type": "ServiceQuotaExceededException"})),
        (Google, Refuse(429, fields={"details": [DAILY, {"retryDelay": "2s"}]})),
    ],
    indirect=["server"],
)
async def test_an_exhausted_quota_is_not_retried(server, refusal):
    with pytest.raises(ModelUnavailable, match="quota"):
        await server.model(refusal).ask("hi")
    assert len(server.requests) == 1


async def test_no_part_of_a_key_is_quoted(openai, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", other := "zyxwvutsrqponmlkjihgfedcba")
    for message in (f"{'x ' * 140}{KEY}", f"bad {KEY[:14]}...", f"bad {other}"):
        said = str(await failure_of(openai.model(Refuse(400, message))))
        assert "[redacted]" in said and KEY[:8] not in said and other[:8] not in said


async def test_a_minutes_rate_limit_is_ridden_out(server, clock):
    model = server.model(lambda _: Refuse(429) if clock.now < 60 else Say("ok"))
    assert await model.ask("hi") == "ok"
    assert len(server.requests) <= 11


async def test_a_rate_limit_that_never_ends_goes_to_the_fallback(openai, clock):
    with OpenAI() as spare:
        endless = Refuse(429, headers={"Retry-After": "0"})
        assert await openai.model(endless, fallback=spare.settings()).ask("hi") == "ok"
    assert 60 < clock.now < 100


@pytest.mark.parametrize(
    ("server", "refusal"),
    [
        (OpenAI, Refuse(429, headers={"Retry-After": "60"})),
        (Azure, Refuse(429, headers={"retry-after-ms": "60000"})),
        (Anthropic, Refuse(429, headers={"retry-after": "60"})),
        (Bedrock, Refuse(429, headers={"Retry-After": "60"})),
        (Google, Refuse(429, fields={"details": [{"retryDelay": "60s"}]})),
    ],
    indirect=["server"],
)
async def test_the_pause_that_a_server_asks_for_is_kept(server, refusal, clock):
    assert await server.model(refusal, Say("ok")).ask("hi") == "ok"
    assert clock.now >= 60


async def test_queued_calls_keep_the_pause_too(openai, clock):
    limited = Refuse(429, headers={"Retry-After": "40"})
    model = openai.model(lambda _: limited if clock.now < 40 else Say("ok"), max_parallel=1)
    model.warm()
    assert await asyncio.gather(*(model.ask("hi") for _ in range(20))) == ["ok"] * 20
    assert len(openai.requests) == 21


async def test_a_deadline_ends_the_wait_and_frees_the_slot(openai, monkeypatch):
    waiting = asyncio.Event()

    async def wait(seconds):
        waiting.set()
        await asyncio.Event().wait()

    monkeypatch.setattr("cardmesh.models.servers.sleep", wait)
    model = openai.model(Refuse(429), max_parallel=1)
    for _ in range(2):
        waiting.clear()
        call = asyncio.create_task(model.ask("hi"))
        await waiting.wait()
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
    assert len(openai.requests) == 1


async def test_an_outage_gets_three_quick_tries(server, clock):
    with pytest.raises(ModelUnavailable, match="not answering"):
        await server.model(Refuse(503)).ask("hi")
    assert len(server.requests) == 3 and clock.now < 1


async def test_a_refused_connection_is_not_waited_for(server, clock):
    model = server.model()
    server.__exit__()
    assert (await failure_of(model)).reason == "MODEL_UNAVAILABLE"
    assert 0 < clock.now < 1


async def test_an_outage_that_asks_for_a_minute_is_neither_waited_for_nor_called(openai, clock):
    model = openai.model(Refuse(503, headers={"Retry-After": "60"}))
    assert [(await failure_of(model)).reason for _ in range(2)] == ["MODEL_UNAVAILABLE"] * 2
    assert (len(openai.requests), clock.now) == (1, 0)


async def test_a_server_that_hangs_is_rested_and_then_tried_by_one_call(openai, clock):
    model = openai.model(HANG)
    await clock.hang(openai, failure_of(model))
    for _ in range(3):
        assert "`timeout_seconds`" in str(await failure_of(model))
    assert (len(openai.requests), clock.now) == (1, 0)

    clock.now += 31
    openai.script = [Say("ok")]
    first, *others = await asyncio.gather(
        *(model.ask("hi") for _ in range(3)), return_exceptions=True
    )
    assert first == "ok" and all(isinstance(other, ModelUnavailable) for other in others)
    assert await asyncio.gather(model.ask("hi"), model.ask("hi")) == ["ok", "ok"]


async def test_one_slow_call_does_not_rest_a_server_that_answers_others(openai, clock):
    model = openai.model(HANG, Say("ok"))
    await clock.hang(openai, failure_of(model), meanwhile=model.ask("hi"))
    assert await model.ask("hi") == "ok"


async def test_a_call_that_hangs_moves_to_another_server(openai, clock):
    with OpenAI() as other:
        model = openai.model(HANG, base_url=[openai.url, other.url])
        assert await clock.hang(openai, model.ask("hi")) == "ok"
        assert [await model.ask("hi") for _ in range(2)] == ["ok", "ok"]
    assert len(openai.requests) == 1


@on(Ollama)
async def test_asking_ollama_about_tools_is_retried_like_any_call(server, clock):
    server.shows.insert(0, Refuse(503))
    assert await server.model().calls_tools()
    assert [each["Authorization"] for each in server.headers] == [f"Bearer {KEY}"] * 2

    server.shows = [HANG]
    model = server.model()
    for asking in (clock.hang(server, model.calls_tools()), model.calls_tools()):
        with pytest.raises(ModelUnavailable, match="no reply"):
            await asking
    assert len(server.headers) == 3


async def test_the_errors_of_a_skills_own_calls_are_known_too(server):
    chat = await server.model(Refuse(403), Refuse(403)).chat()
    [unwrapped] = await asyncio.gather(chat._first.ainvoke("hi"), return_exceptions=True)
    assert isinstance(classify(unwrapped), ModelRejected)
    with pytest.raises(ModelRejected):
        await chat.ainvoke("hi")


def test_a_skills_other_errors_are_not_a_models():
    denied = ClientError({"ResponseMetadata": {"HTTPStatusCode": 403}}, "GetObject")
    assert [classify(error) for error in (denied, TypeError(), ValueError())] == [None] * 3


@pytest.mark.parametrize(
    ("server", "package", "extra"),
    [
        (Anthropic, "langchain_anthropic", "anthropic"),
        (Bedrock, "langchain_aws", "bedrock"),
        (Google, "langchain_google_genai", "google"),
    ],
    indirect=["server"],
)
async def test_a_missing_package_names_its_extra(server, package, extra, monkeypatch):
    from langchain.chat_models.base import _get_chat_model_creator

    _get_chat_model_creator.cache_clear()
    monkeypatch.setitem(sys.modules, package, None)
    assert f"cardmesh[{extra}]" in str(await failure_of(server.model()))


def test_no_provider_is_imported_until_it_is_called():
    code = (
        "import sys; from cardmesh.config import ModelSettings; from cardmesh.models import Model;"
        "Model(ModelSettings(name='anthropic:any')); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"langchain_core", "anthropic", "openai", "botocore", "google.genai"} & set(loaded)
