"""LangChain agents as skills."""

from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

from cardmesh import Invalid, Worker
from cardmesh import v1 as pb
from cardmesh.testing import LocalWorker, Reply, ScriptedModel
from cardmesh.worker.runner import Runner


class Stock(BaseModel):
    count: int


def look_up(item: str) -> int:
    """How many of an item are in stock."""
    return len(item)


LOOK_UP = Reply(tool_calls=[("look_up", {"item": "bolts"})])


def answer(count):
    return Reply(tool_calls=[("Stock", {"count": count})])


def build(model):
    return create_agent(model, [look_up], response_format=ToolStrategy(Stock))


def store(agent=build, model=None, **options):
    worker = Worker("store", "Counts stock", model=model)
    worker.agent(agent, **{"output": Stock, **options})
    return worker


def test_an_agent_calls_its_tools_and_every_token_is_counted():
    with ScriptedModel(LOOK_UP, answer(5)) as server:
        outcome = LocalWorker(store(), model=server).call(goal="How many bolts?")
    assert outcome.data == {"count": 5}
    assert server.requests[1]["messages"][-1]["content"] == "5"
    spent = outcome.card.metrics
    assert (spent.model_calls, spent.input_tokens) == (2, server.input_tokens)
    assert spent.output_tokens == server.output_tokens


async def test_an_agent_with_its_own_model_is_held_to_the_budget():
    with ScriptedModel(LOOK_UP, LOOK_UP) as server:
        own = ChatOpenAI(model="own", base_url=server.base_url, api_key="scripted")
        card = pb.TaskCard(goal="How many?", budget=pb.Budget(max_model_calls=2))
        result = await Runner(store(build(own))).run(card, storage=None)
    assert (result.error.code, result.metrics.model_calls) == ("BUDGET_EXHAUSTED", 2)


def test_a_refused_answer_goes_back_to_the_agent_with_the_reason():
    def not_negative(output):
        if output.count < 0:
            raise Invalid("a count cannot be negative")

    with ScriptedModel(answer(-1), answer(1)) as server:
        outcome = LocalWorker(store(validator=not_negative), model=server).call(goal="Count")
    assert outcome.data == {"count": 1}
    assert "cannot be negative" in server.requests[1]["messages"][-1]["content"]


def test_an_agent_without_a_response_format_gives_text_or_repaired_json():
    with ScriptedModel("<think>hm</think>Plenty.", '```json\n{"count": 2}\n```') as server:
        plain = LocalWorker(store(create_agent, output=None), model=server)
        assert plain.call(goal="Count").data == {"text": "Plenty."}
        assert LocalWorker(store(create_agent), model=server).call(goal="Count").data["count"] == 2


def test_the_users_words_reach_the_agent_unchanged():
    goal = 'Count the "M8" bolts'
    with ScriptedModel(answer(1)) as server:
        LocalWorker(store(), model=server).call(goal=goal)
    assert server.requests[0]["messages"] == [{"role": "user", "content": goal}]


def test_an_agents_wrong_key_is_named_without_quoting_the_provider():
    with ScriptedModel(Reply("bad key sk-test-123", status=401)) as server:
        error = LocalWorker(store(), model=server).call(goal="Count").card.error
    assert error.code == "MODEL_REJECTED" and "sk-test" not in error.message


def test_with_no_model_an_agent_degrades_or_says_what_to_set():
    assert "CARDMESH_MODEL" in LocalWorker(store()).call(goal="Count").card.error.message
    assert LocalWorker(store(fallback=lambda: Stock(count=0))).call().status == "degraded"


def test_a_plain_function_takes_the_place_of_an_agent_that_has_no_model_with_tools():
    worker = store(without_model=lambda: Stock(count=7))
    with ScriptedModel() as server:
        for model in (None, server.settings | {"calls_tools": False}):
            outcome = LocalWorker(worker, model=model).call(goal="Count")
            assert (outcome.status, outcome.data) == ("succeeded", {"count": 7})


def test_a_builder_that_takes_the_context_can_give_its_tools_the_users_files(tmp_path):
    def build_with(model, ctx):
        async def read_list() -> str:
            """The stock list."""
            return (await ctx.file("stock")).content.decode()

        return create_agent(model, [read_list])

    (tmp_path / "stock").write_text("9 bolts")
    with ScriptedModel(Reply(tool_calls=[("read_list", {})]), "Nine.") as server:
        local = LocalWorker(store(build_with, output=None), model=server)
        outcome = local.call(goal="Count", files={"stock": tmp_path / "stock"})
    assert [call.result for call in outcome.card.tool_calls] == ["9 bolts"]
