"""A team as an agent, through the `a2a-sdk` client."""

import uuid

import pytest
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.helpers import get_artifact_text, get_data_parts, get_message_text, new_data_part
from a2a.types import a2a_pb2 as wire
from a2a.utils import errors

from .shop import approve, guarded, linked_run, typed


@pytest.fixture
async def card(gateway, http, shop):
    return await A2ACardResolver(http, f"{gateway.url}/a2a/team").get_agent_card()


@pytest.fixture
def connect(card, http):
    return lambda **options: ClientFactory(ClientConfig(httpx_client=http, **options)).create(card)


@pytest.fixture
def client(connect):
    return connect(streaming=False)


def message(text, *parts, **fields):
    parts = [wire.Part(text=text), *parts]
    sent = wire.Message(message_id=uuid.uuid4().hex, role=wire.ROLE_USER, parts=parts, **fields)
    return wire.SendMessageRequest(message=sent)


async def send(client, request):
    [response] = [each async for each in client.send_message(request)]
    return response.task


def status(task):
    name = wire.TaskState.Name(task.status.state).removeprefix("TASK_STATE_")
    return name, get_message_text(task.status.message)


async def test_the_card_describes_the_team_at_the_address_that_was_called(card, http):
    assert [(skill.id, skill.description) for skill in card.skills] == [("team", "Takes an order.")]
    assert card.security_schemes["bearer"].http_auth_security_scheme.scheme == "Bearer"
    proxied = {"host": "mesh.example", "x-forwarded-proto": "https"}
    served = await http.get("/a2a/team/.well-known/agent-card.json", headers=proxied)
    assert served.json()["supportedInterfaces"][0]["url"] == "https://mesh.example/a2a/team"


async def test_a_context_is_a_conversation_and_a_message_counts_once(client, shop):
    request = message("one")
    task = await send(client, request)
    assert (status(task)[0], get_artifact_text(task.artifacts[0])) == ("COMPLETED", "Ordered.")
    assert await send(client, request) == task
    assert await client.get_task(wire.GetTaskRequest(id=task.id)) == task
    await send(client, message("two", context_id=task.context_id))
    assert [[said.text for said in ctx.history] for ctx in shop.served] == [[], ["one", "Ordered."]]


async def test_a_stream_has_progress_and_text_and_ends_with_the_stored_report(connect, shop):
    updates = []
    async for update in connect().send_message(message("slow")):
        updates.append(update)
        if update.HasField("artifact_update"):
            shop.release.set()
    *pieces, whole = (u.artifact_update for u in updates if u.HasField("artifact_update"))
    assert "".join(get_artifact_text(piece.artifact) for piece in pieces) == "Ordered."
    assert [piece.append for piece in pieces] == [False] + [True] * (len(pieces) - 1)
    assert get_artifact_text(whole.artifact) == "Ordered." and whole.last_chunk and not whole.append
    *working, end = (status(u.status_update) for u in updates if u.HasField("status_update"))
    assert working[-1][1].endswith("succeeded") and end[0] == "COMPLETED"


async def test_an_answer_continues_its_task_once_however_often_it_is_sent(client):
    task = await send(client, message("ask me"))
    assert status(task) == ("INPUT_REQUIRED", "Which colour?")
    red = message("red", task_id=task.id)
    for _ in range(2):
        assert status(await send(client, red)) == ("INPUT_REQUIRED", "Which size?")
    done = await send(client, message("large", task_id=task.id))
    assert (done.id, get_artifact_text(done.artifacts[0])) == (task.id, "Ordered red large.")


@guarded
async def test_no_message_grants_an_approval_and_a_subscriber_hears_of_it(
    client, connect, shop, http
):
    task = await send(client, message("one"))
    state, text = status(await send(client, message("yes", task_id=task.id)))
    assert (state, linked_run(text), shop.served) == ("AUTH_REQUIRED", task.id, [])
    async for update in connect().subscribe(wire.SubscribeToTaskRequest(id=task.id)):
        if update.HasField("task"):
            await approve(http, task.id)
    assert status(update.status_update)[0] == "COMPLETED"


async def test_a_task_can_be_left_running_and_cancelled(connect, shop):
    client = connect(streaming=False, polling=True)
    task = await send(client, message("slow"))
    assert status(task)[0] == "WORKING"
    await shop.began.wait()
    assert status(await client.cancel_task(wire.CancelTaskRequest(id=task.id)))[0] == "CANCELED"
    await shop.stopped.wait()


@typed
async def test_data_and_files_go_in_and_come_out(client, http):
    letter = wire.Part(raw="华东".encode(), filename="letter.txt")
    task = await send(client, message("copy it", new_data_part({"count": 3}), letter))
    _, output, file = task.artifacts
    assert get_data_parts(output.parts) == [{"count": 3}]
    assert (await http.get(file.parts[0].url)).content.decode() == "华东"


async def test_a_client_of_the_earlier_protocol_is_served(http, shop):
    parts = [{"kind": "text", "text": "one"}]
    params = {"message": {"messageId": "m", "role": "user", "parts": parts}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": params}
    task = (await http.post("/a2a/team", json=body)).json()["result"]
    assert task["artifacts"][0]["parts"][0]["text"] == "Ordered."


async def test_a_request_that_no_skill_takes_is_rejected(client, worker):
    assert status(await send(client, message("sing a song about cats")))[0] == "REJECTED"


async def test_errors_are_the_protocols_own(client, http):
    failed = await send(client, message("fail"))
    assert status(failed)[0] == "FAILED" and "the shelf is empty" in status(failed)[1]
    for call, error in [
        (send(client, message(" ")), errors.InvalidParamsError),
        (send(client, message("one", new_data_part([1]))), errors.InvalidParamsError),
        (send(client, message("one", wire.Part(url="a.txt"))), errors.ContentTypeNotSupportedError),
        (send(client, message("one", task_id=failed.id)), errors.UnsupportedOperationError),
        (client.get_task(wire.GetTaskRequest(id="none")), errors.TaskNotFoundError),
        (client.cancel_task(wire.CancelTaskRequest(id=failed.id)), errors.TaskNotCancelableError),
    ]:
        with pytest.raises(error):
            await call
    assert (await http.post("/a2a/teem", json={})).status_code == 404
    wrong = {"authorization": "Bearer wrong"}
    assert (await http.post("/a2a/team", json={}, headers=wrong)).status_code == 401
