import asyncio

import pytest
from pydantic import BaseModel

from cardmesh import CardmeshError, Context, ModelUnavailable, Worker
from cardmesh import v1 as pb
from cardmesh.cards import add_usage
from cardmesh.config import ModelSettings
from cardmesh.models import Model
from cardmesh.models.meter import Meter
from cardmesh.testing import LocalWorker, Reply, ScriptedModel


class Pick(BaseModel):
    n: int


def model_of(server, **settings):
    return Model(ModelSettings.model_validate(server.settings | settings))


def picker(server, **options):
    worker = Worker("picker")

    @worker.skill(**options)
    async def pick(ctx: Context) -> Pick:
        return await ctx.model.ask("Pick a number", Pick, feedback=ctx.feedback)

    return LocalWorker(worker, model=server)


@pytest.mark.parametrize(
    "reply",
    [
        'Sure! Here it is: {"n": 7}. Anything else?',
        '```json\n{"n": 7}\n```',
        '{\n  // lucky\n  "n": 7, /* surely */\n}',
        '<think>perhaps {"n": 3}</think>\n{"n": 7}',
        'perhaps {"n": 3}</think>{"n": 7}',
    ],
)
def test_a_wrapped_answer_is_repaired_without_another_call(reply):
    with ScriptedModel(reply) as server:
        assert picker(server).call().data == {"n": 7}


@pytest.mark.parametrize("reply", ["", "Seven.", "<think>hmm", "null", '{"n": "many"}'])
def test_an_unusable_answer_is_retried_with_the_reason_and_then_degraded(reply):
    with ScriptedModel(reply, reply, reply) as server:
        outcome = picker(server, fallback=lambda: Pick(n=0)).call()
    assert (outcome.status, outcome.data) == ("degraded", {"n": 0})
    assert "That answer was refused" in server.requests[1]["messages"][-1]["content"]
    spent = outcome.card.metrics
    assert (spent.model_calls, spent.input_tokens) == (3, server.input_tokens)
    assert spent.output_tokens == server.output_tokens


@pytest.mark.parametrize(("status", "fix"), [(401, "api_key"), (404, "check its name")])
def test_a_wrong_key_or_name_is_an_error_that_no_fallback_hides(status, fix):
    with ScriptedModel(Reply("bad key sk-test-123", status=status)) as server:
        error = picker(server, fallback=lambda: Pick(n=0)).call().card.error
    assert (error.code, error.retryable) == ("MODEL_REJECTED", False)
    assert fix in error.message and "sk-test" not in error.message


async def test_a_long_retry_after_is_not_waited_for_and_is_named():
    with ScriptedModel(Reply("slow down", status=429, headers={"Retry-After": "600"})) as server:
        model = model_of(server)
        for _ in range(2):
            with pytest.raises(ModelUnavailable, match="slow down"):
                await model.ask("hi")


async def test_calls_are_spread_over_endpoints_and_avoid_a_failing_one():
    failing = Reply(status=503, headers={"Retry-After": "20"})
    with ScriptedModel("a", failing) as first, ScriptedModel(then="b") as second:
        model = model_of(first, base_url=[first.base_url, second.base_url])
        assert [await model.ask("hi") for _ in range(5)] == ["a", "b", "b", "b", "b"]


async def test_the_fallback_model_answers_when_the_first_is_down():
    with ScriptedModel(then=Reply(status=500)) as down, ScriptedModel("spare") as spare:
        assert await model_of(down, fallback=spare.settings).ask("hi") == "spare"
    assert len(down.requests) == 3


async def test_a_slow_call_is_dropped_at_its_timeout():
    with ScriptedModel(Reply("late", delay=30)) as server:
        with pytest.raises(ModelUnavailable, match="no reply within 1 s"):
            await model_of(server, timeout_seconds=1).ask("hi")
        assert await asyncio.to_thread(server.hung_up.wait, 10)


async def test_a_prompt_shrinks_to_fit_or_the_error_says_so():
    with ScriptedModel("ok") as server:
        model = model_of(server, context_tokens=1000)
        assert await model.ask(lambda room: "x" * room) == "ok"
        with pytest.raises(ModelUnavailable, match="context_tokens") as raised:
            await model.ask("x" * 12000)
    assert raised.value.reason == "CONTEXT_EXCEEDED"
    assert len(server.requests[0]["messages"][0]["content"]) < 3 * 1000


async def test_an_overflow_that_only_the_server_sees_is_named_too():
    overflow = Reply("This model's maximum context length is 4096 tokens.", status=400)
    with ScriptedModel(overflow) as server, pytest.raises(ModelUnavailable) as raised:
        await model_of(server).ask("hi")
    assert raised.value.reason == "CONTEXT_EXCEEDED" and "context_tokens" in str(raised.value)


async def test_an_unknown_price_is_unknown_and_a_set_or_listed_one_is_charged():
    costs = []
    for settings in ({}, {"price": {"input": 1e6, "output": 0}}, {"name": "openai:gpt-4o-mini"}):
        with ScriptedModel("ok") as server, Meter(pb.Budget()).running() as meter:
            await model_of(server, **settings).ask("hi")
        costs.append(meter.usage.cost_usd if meter.usage.HasField("cost_usd") else None)
    assert costs[:2] == [None, server.input_tokens] and 0 < costs[2] < 0.001


def test_one_unknown_price_makes_the_total_unknown():
    total = pb.Usage()
    for part in (pb.Usage(model_calls=1), pb.Usage(model_calls=1, cost_usd=2)):
        add_usage(total, part)
    assert total == pb.Usage(model_calls=2)


@pytest.mark.parametrize(
    ("budget", "price"),
    [
        ({"max_model_calls": 1}, None),
        ({"max_tokens": 1}, None),
        ({"max_cost_usd": 0.5}, {"input": 1e6, "output": 0}),
    ],
)
async def test_a_spent_budget_stops_the_next_call_and_the_fallback_too(budget, price):
    with ScriptedModel("ok") as server, Meter(pb.Budget(**budget)).running():
        model = model_of(server, price=price, fallback=server.settings)
        await model.ask("hi")
        with pytest.raises(CardmeshError) as raised:
            await model.ask("again")
    assert raised.value.reason == "BUDGET_EXHAUSTED"


async def test_parallel_calls_cannot_outrun_the_call_budget():
    with ScriptedModel("a", "b") as server, Meter(pb.Budget(max_model_calls=2)).running():
        model = model_of(server)
        calls = [model.ask("hi") for _ in range(6)]
        answers = await asyncio.gather(*calls, return_exceptions=True)
    assert sum(isinstance(answer, ModelUnavailable) for answer in answers) == 4


async def test_a_cost_budget_refuses_a_model_with_no_price():
    with ScriptedModel() as server, Meter(pb.Budget(max_cost_usd=1)).running():  # noqa: SIM117
        with pytest.raises(ModelUnavailable, match="set `price`"):
            await model_of(server).ask("hi")


async def test_a_provider_without_its_key_is_named():
    with pytest.raises(CardmeshError, match="cannot use the model openai:any"):
        await Model(ModelSettings(name="openai:any")).chat()


def test_the_scripted_model_complains_of_unused_and_missing_replies():
    with pytest.raises(AssertionError, match="never asked for"), ScriptedModel("unused"):
        pass
    with pytest.raises(AssertionError, match="no reply for"), ScriptedModel() as server:
        picker(server).call()
