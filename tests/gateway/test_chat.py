"""A team as a model, through the `openai` client."""

import asyncio
import json
import uuid

import openai
import pytest
from pydantic import BaseModel

from cardmesh.config import MeshFile
from cardmesh.services.gateway.server import serve
from cardmesh.testing import Reply, ScriptedModel

from .serving import new_key
from .shop import approve, guarded, linked_run, support, typed

SYSTEM = [{"role": "system", "content": "Be brief."}]
UNHEARD = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Welcome."}]
both_ways = pytest.mark.parametrize("opening", [SYSTEM, UNHEARD], ids=["stored", "history"])


@pytest.fixture
async def client(gateway, keyed_mesh):
    http = openai.DefaultAsyncHttpxClient(trust_env=False)
    url = f"{gateway.url}/v1"
    async with openai.AsyncOpenAI(base_url=url, api_key=keyed_mesh.key, http_client=http) as client:
        yield client


class Chat:
    """Keeps the messages, as a front end does."""

    def __init__(self, client, messages=(), user=None):
        self.client, self.messages = client, list(messages)
        self.user = user or uuid.uuid4().hex

    def send(self, text, **options):
        messages = [*self.messages, {"role": "user", "content": text}]
        create = self.client.chat.completions.create
        return create(model="team", messages=messages, user=self.user, **options)

    async def say(self, text, **options):
        self.last = await self.send(text, **options)
        reply = self.last.choices[0].message
        self.messages += [{"role": "user", "content": text}, reply]
        return reply.content

    def branch(self, length):
        return Chat(self.client, self.messages[:length], self.user)


def heard(ctx):
    return [(message.role, message.text) for message in ctx.history]


async def test_teams_are_listed_as_models(client, shop):
    [model] = [model async for model in client.models.list()]
    assert (model.id, model.description) == ("team", "Takes an order.")
    assert await client.models.retrieve("team") == model


@pytest.mark.parametrize("opening", [[], SYSTEM], ids=["plain", "system"])
async def test_an_agent_keeps_its_tool_results_until_the_chat_branches(
    client, keyed_mesh, monkeypatch, opening
):
    look_up = Reply(tool_calls=[("order_total", {"order": "A7"})])
    with ScriptedModel(look_up, "It cost 42.5.", "By voucher.", "I cannot say.") as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        async with keyed_mesh.team(support()):
            chat = Chat(client, opening)
            assert await chat.say("What did A7 cost?") == "It cost 42.5."
            usage = chat.last.usage
            assert usage.prompt_tokens == model.input_tokens
            assert usage.total_tokens == model.input_tokens + model.output_tokens
            await chat.say("How was it paid?")
            await chat.branch(len(opening) + 2).say("When was it paid?")
    grown, edited = ([m["content"] for m in each["messages"]] for each in model.requests[2:])
    assert "42.5, by voucher" in grown
    assert str(grown).count("Be brief.") == len(opening)
    first = "Be brief.\n\n" * len(opening) + "What did A7 cost?"
    assert edited == [first, "It cost 42.5.", "When was it paid?"]


async def test_a_regenerated_turn_runs_again_and_an_edited_reply_is_what_the_team_hears(
    client, shop
):
    chat = Chat(client)
    await chat.say("one")
    reworded = chat.branch(1)
    reworded.messages.append({"role": "assistant", "content": "Sold out."})
    await reworded.say("two")
    await chat.say("two")
    await chat.branch(2).say("two")
    _, edited, first, again = shop.served
    assert heard(edited) == [("user", "one"), ("assistant", "Sold out.")]
    assert heard(first) == heard(again) == [("user", "one"), ("assistant", "Ordered.")]


async def test_people_with_no_user_id_who_begin_alike_never_hear_each_other(client, shop):
    chats = [Chat(client) for _ in range(3)]
    for chat in chats:
        chat.user = openai.omit
        await chat.say("hello there")
    await asyncio.gather(*(chat.say(f"secret {n}") for n, chat in enumerate(chats)))
    assert [len(ctx.history) for ctx in shop.served] == [0, 0, 0, 2, 2, 2]


async def test_what_front_ends_send_is_taken(client, shop):
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}
    messages = [
        {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]},
        {"role": "user", "content": [picture]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "a cat"},
        {"role": "user", "content": [{"type": "text", "text": t} for t in ("a", "茶")]},
        {"role": "assistant", "content": ""},
    ]
    tools = [{"type": "function", "function": {"name": "f"}}]
    await client.chat.completions.create(
        model="team", messages=messages, temperature=0, n=1, stop=None, tools=tools
    )
    [ctx] = shop.served
    assert ctx.goal == "a\n茶"
    assert heard(ctx) == [("user", "Be brief.\n\n[image_url]"), ("assistant", "a cat")]


@both_ways
async def test_questions_are_replies_and_answers_continue_the_run(client, shop, http, opening):
    chat = Chat(client, opening)
    assert await chat.say("ask me") == "Which colour?"
    assert await chat.say("red") == "Which size?"
    assert await chat.say("large") == "Ordered red large."
    waiting = await http.get("/v1/runs", params={"user": chat.user, "states": "waiting"})
    assert waiting.json()["runs"] == []


@guarded
@both_ways
async def test_an_approval_is_a_link_and_no_message_grants_it(client, shop, http, opening):
    chat = Chat(client, opening)
    run_id = linked_run(await chat.say("one"))
    for _ in range(2):
        assert run_id in await chat.say("yes, go ahead")
    assert shop.served == []
    await approve(http, run_id)
    reply = await chat.say("another")
    assert reply.startswith("Ordered.\n\n---")
    await approve(http, linked_run(reply))
    assert "Ordered." in shop.served[1].history[-1].text


@guarded
async def test_links_lead_to_the_gateways_url_if_it_has_one(client, shop, keyed_mesh, tmp_path):
    settings = {"workers": {"w": {"address": "127.0.0.1:1"}}, "teams": {"t": {}}}
    settings["gateway"] = {"url": "https://mesh.example/agents/"}
    (tmp_path / "mesh.yaml").write_text(json.dumps(settings))
    mesh = MeshFile(tmp_path / "mesh.yaml")
    async with serve(mesh, "127.0.0.1:0", keyed_mesh.supervisor.address) as address:
        chat = Chat(client.with_options(base_url=f"http://{address}/v1"))
        reply = await chat.say("one")
    assert f"<https://mesh.example/agents/#/runs/{chat.last.id}>" in reply


@guarded
async def test_a_correction_closes_the_approval_that_it_corrects(client, shop, http):
    chat = Chat(client)
    first = linked_run(await chat.say("one"))
    assert linked_run(await chat.say("sorry, two")) != first
    assert (await http.get(f"/v1/runs/{first}")).json()["run"]["error"]["code"] == "SUPERSEDED"


async def test_text_streams_as_it_is_written_and_usage_comes_last(client, shop):
    chunks = []
    options = {"stream": True, "stream_options": {"include_usage": True}}
    async for chunk in await Chat(client).send("slow", **options):
        chunks.append(chunk)
        if chunk.choices and chunk.choices[0].delta.content:
            shop.release.set()
    *pieces, end, usage = chunks
    assert "".join(piece.choices[0].delta.content for piece in pieces) == "Ordered."
    assert end.choices[0].finish_reason == "stop"
    assert (usage.choices, usage.usage.total_tokens) == ([], 0)


async def test_closing_the_stream_cancels_the_run(client, shop):
    async with await Chat(client).send("slow", stream=True):
        await shop.began.wait()
    await shop.stopped.wait()


async def test_a_retry_finds_the_run_of_the_try_that_timed_out(client, shop):
    chat = Chat(client)
    first = asyncio.create_task(chat.send("slow"))
    await shop.began.wait()
    first.cancel()
    shop.release.set()
    assert await chat.say("slow", extra_headers={"x-stainless-retry-count": "1"}) == "Ordered."
    assert len(shop.served) == 1


@both_ways
async def test_an_idempotency_key_makes_each_message_count_once(client, shop, opening):
    chat = Chat(client, opening)
    for text in ("ask me", "red", "large"):
        key = {"extra_headers": {"idempotency-key": text}}
        first = await chat.send(text, **key)
        assert await chat.say(text, **key) == first.choices[0].message.content
        assert chat.last.id == first.id
    assert len(shop.served) == 1


@typed
async def test_a_typed_team_takes_input_and_gives_its_output(client, shop):
    class Output(BaseModel):
        count: int

    options = {"model": "team", "messages": [{"role": "user", "content": "some"}]}
    parse = client.chat.completions.parse
    done = await parse(response_format=Output, extra_body={"input": {"count": 3}}, **options)
    assert done.choices[0].message.parsed == Output(count=3)
    with pytest.raises(openai.BadRequestError, match="count"):
        await parse(response_format=Output, **options)


async def test_a_failed_run_is_an_error_that_is_not_retried(client, shop, http):
    chat = Chat(client)
    with pytest.raises(openai.UnprocessableEntityError, match="the shelf is empty") as raised:
        await chat.send("fail")
    [run] = (await http.get("/v1/runs", params={"user": chat.user})).json()["runs"]
    assert (raised.value.code, raised.value.request_id) == ("TASK_FAILED", run["request_id"])
    with pytest.raises(openai.APIError, match="the shelf is empty"):
        async for _ in await chat.send("fail", stream=True):
            pass


async def test_refusals_have_openais_shape_and_name_their_cause(client, shop):
    said = [{"role": "user", "content": "one"}]
    for fields, status, cause in [
        ({"model": "teem"}, 404, "team"),
        ({"messages": []}, 400, "messages"),
        ({"messages": SYSTEM}, 400, "the user's"),
        ({"messages": [{"role": "user", "content": " "}]}, 400, "empty"),
        ({"messages": [{"role": "user", "content": [{"type": "file"}]}]}, 400, "only text"),
        ({"n": 2}, 400, "n: "),
        ({"tool_choice": "required"}, 400, "tool_choice"),
        ({"response_format": {"type": "json_object"}}, 400, "output_schema"),
        ({"extra_headers": {"Authorization": "Bearer wrong"}}, 401, "API key"),
    ]:
        with pytest.raises(openai.APIStatusError) as raised:
            await client.chat.completions.create(**{"model": "team", "messages": said} | fields)
        error = raised.value
        assert (error.status_code, error.type) == (status, "invalid_request_error")
        assert cause in error.body["message"]
    assert shop.served == []


async def test_a_key_that_could_not_read_the_answer_starts_no_run(client, shop, keyed_mesh, http):
    chat = Chat(client.with_options(api_key=new_key(keyed_mesh, ["run"])))
    with pytest.raises(openai.PermissionDeniedError, match="read"):
        await chat.send("one")
    assert (await http.get("/v1/runs", params={"user": chat.user})).json()["runs"] == []


async def test_a_request_that_no_skill_takes_is_told_what_the_team_does(client, worker):
    assert "Repeats a note" in await Chat(client).say("sing a song about cats")


async def test_any_replica_takes_the_answer_and_one_that_stops_cancels_nothing(
    client, shop, keyed_mesh, http, monkeypatch
):
    monkeypatch.setenv("CARDMESH_DRAIN_SECONDS", "0")
    chat = Chat(client)
    await chat.say("ask me")
    async with serve(None, "127.0.0.1:0", keyed_mesh.supervisor.address) as address:
        chat.client = client.with_options(base_url=f"http://{address}/v1")
        assert await chat.say("red") == "Which size?"
        stream = await Chat(chat.client).send("slow", stream=True)
        await shop.began.wait()
    await stream.close()
    shop.release.set()
    run = await http.get(f"/v1/runs/{stream.response.headers['x-request-id']}?wait=true")
    assert run.json()["run"]["state"] == "RUN_STATE_SUCCEEDED"
