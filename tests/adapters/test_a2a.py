"""The A2A adapter, against an agent on the official SDK."""

import asyncio
import json

import pytest
from google.protobuf.json_format import MessageToDict

from cardmesh import AsyncClient, CardmeshError
from cardmesh import v1 as pb
from cardmesh.adapters import a2a_connection
from tests.adapters.driving import driven
from tests.adapters.travel_desk import travel_desk
from tests.mesh import state, until


@pytest.fixture
async def desk(request):
    async with travel_desk(getattr(request, "param", "JSONRPC")) as running:
        yield running


@pytest.fixture
async def worker(desk, tmp_path):
    async with driven(tmp_path, a2a={"url": desk.url, "headers": {"X-Key": "open"}}) as running:
        yield running


def answer(result, text):
    return pb.Answer(question=result.question, text=text, task_id="t")


async def test_the_cards_skills_are_published_as_having_side_effects(worker):
    assert worker.runner.info.description == "Arranges trips"
    assert [(s.name, s.examples, s.side_effects) for s in worker.skills.values()] == [
        ("fares", ["fares to Oslo"], True),
        ("book", ["book a trip"], True),
    ]


async def test_the_mesh_file_may_choose_skills_and_say_more_of_them(desk, tmp_path):
    url = f"{desk.url}/.well-known/agent-card.json"
    entry = {"url": url, "skills": {"fares": {"side_effects": False}}}
    async with driven(tmp_path, a2a=entry) as worker:
        assert [(s.name, s.side_effects) for s in worker.skills.values()] == [("fares", False)]
    with pytest.raises(CardmeshError, match="no skill 'fare'; did you mean 'fares'"):
        async with driven(tmp_path, a2a={"url": url, "skills": ["fare"]}):
            pass


@pytest.mark.parametrize("desk", ["JSONRPC", "HTTP+JSON"], indirect=True)
async def test_text_and_data_become_the_output_and_files_become_artifacts(worker, desk):
    result = await worker("fares", {"data": {"adults": 2}}, goal="all", instruction="fares to Oslo")
    assert result.data_json == '{"text":"Two fares","data":{"price":99.5,"seats":3}}'
    assert worker.saved(result) == {"fares.csv": b"a,b", "map.txt": b"north"}
    [heard] = map(MessageToDict, desk.heard)
    assert heard["parts"] == [{"text": "fares to Oslo"}, {"data": {"adults": 2}}]
    assert (heard["metadata"]["skill"], desk.headers["x-key"]) == ("fares", "open")


async def test_a_file_on_another_host_stays_a_link(worker, desk):
    async with travel_desk() as other:
        desk.link = f"{other.url}/map"
        assert (await worker.data("fares", goal="fares"))["links"] == [desk.link]


async def test_a_card_cannot_send_the_headers_to_another_host(desk, tmp_path):
    async with travel_desk(advertised=desk.url) as other:
        with pytest.raises(CardmeshError, match=f"would send its `headers` to {desk.url}"):
            async with driven(tmp_path, a2a={"url": other.url, "headers": {"X-Key": "open"}}):
                pass


async def test_a_plain_message_is_a_result(worker):
    assert await worker.data("fares", goal="hello") == {"text": "你好"}


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("failed", pb.RESULT_STATUS_FAILED),
        ("requires_auth", pb.RESULT_STATUS_FAILED),
        ("reject", pb.RESULT_STATUS_DECLINED),
    ],
)
async def test_a_task_that_falls_short_keeps_the_agents_reason(worker, ending, status):
    result = await worker("fares", goal=ending)
    assert (result.status, result.error.retryable) == (status, False)
    assert "not today" in result.error.message


async def test_questions_are_answered_in_the_same_task_and_only_once(worker, desk):
    answers = []
    for question, reply in [("Which city?", "Oslo"), ("Which day?", "Monday")]:
        result = await worker("book", goal="book a trip", answers=answers)
        assert result.question.text == question
        answers.append(answer(result, reply))
    for _ in range(2):  # The second is an attempt after a lost result.
        booked = await worker.data("book", goal="book a trip", answers=answers)
        assert booked == {"text": "Booked Oslo on Monday"}
    assert len(desk.heard) == 3


async def test_an_agent_still_working_on_an_answer_is_not_taken_to_ask_again(worker, desk):
    """Until its next status, the SDK leaves a task as needing input, with the question gone."""
    answers = []
    for reply in ("Oslo", "Monday"):
        answers.append(answer(await worker("book", goal="book", answers=answers), reply))
    desk.may_finish.clear()
    first = asyncio.create_task(worker.data("book", goal="book", answers=answers))
    async with asyncio.timeout(60):
        while not (await worker.runner._resources.find(desk.heard[1].task_id)).artifacts:
            await asyncio.sleep(0.02)
    polled = len(desk.callers) + 3
    second = asyncio.create_task(worker.data("book", goal="book", answers=answers))
    await until(lambda: len(desk.callers) >= polled or second.done())
    desk.may_finish.set()
    assert await asyncio.gather(first, second) == [{"text": "Booked Oslo on Monday"}] * 2


async def test_no_message_is_sent_on_a_connection_that_the_agent_may_be_closing(worker, desk):
    await worker.data("fares", goal="hello")
    card, message = desk.callers
    assert card != message


async def test_an_agent_that_forgot_the_task_is_told_everything_again(worker, desk, tmp_path):
    asked = await worker("book", goal="book a trip")
    async with travel_desk() as restarted, driven(tmp_path, a2a={"url": restarted.url}) as replica:
        replica._storage = worker._storage
        await replica("book", goal="book a trip", answers=[answer(asked, "Oslo")])
    assert restarted.heard[0].parts[0].text == "book a trip\n\nWhich city? Oslo"


async def test_cancellation_is_passed_on(worker, desk):
    attempt = asyncio.create_task(worker("fares", goal="search"))
    await until(lambda: pb.Progress(message="searching") in worker.progress)
    attempt.cancel()
    await until(desk.cancelled.is_set)


async def test_a_task_cancelled_before_it_has_an_id_is_cancelled_too(worker, desk):
    desk.may_begin.clear()
    attempt = asyncio.create_task(worker("fares", goal="search"))
    await until(lambda: desk.heard)
    attempt.cancel()
    await asyncio.wait([attempt])
    desk.may_begin.set()
    await until(desk.cancelled.is_set)


async def test_a_lost_agent_is_retried_only_if_it_was_sent_nothing(worker, desk, monkeypatch):
    monkeypatch.setattr(a2a_connection, "_FAILED_POLLS", 1)
    attempt = asyncio.create_task(worker("book", goal="search"))
    await until(lambda: worker.progress)
    await desk.stop()
    assert (await attempt).error.code == "OUTCOME_UNKNOWN"
    error = (await worker("book", goal="book")).error
    assert (error.code, error.retryable) == ("UNAVAILABLE", True)


async def test_a_worker_started_by_its_name_takes_a_run_through_its_questions(mesh, desk):
    service = mesh.service("worker", "trips")
    entry = {"a2a": {"url": desk.url}, "address": service.address}
    mesh.configure({"trips": entry}, {"team": {}})
    try:
        await asyncio.to_thread(service.start().wait_until_ready)
        async with AsyncClient(mesh.supervisor.address) as client:
            async with asyncio.timeout(60):
                while (await client.call(pb.ListTeamsRequest())).teams[0].absent_workers:
                    await asyncio.sleep(0.05)
            run = await client.run("team", "Book a trip")
            for question, reply in [("Which city?", "Oslo"), ("Which day?", "Monday")]:
                assert run.waits[0].question.text == question
                run = await client.resume(run.request_id, answer=reply)
    finally:
        service.kill()
    assert state(run) == "succeeded"
    assert json.loads(run.tasks[0].result.data_json) == {"text": "Booked Oslo on Monday"}
    assert desk.headers["traceparent"].split("-")[1] == run.trace_id
