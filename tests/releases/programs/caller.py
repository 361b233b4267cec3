"""Uses the printer through the client, and asserts what the documentation promises.

    python caller.py ADDRESS

It prints where its cardmesh is installed.
"""

import asyncio
import sys

import cardmesh
from cardmesh import AsyncClient, CardmeshError, Client, v1


def plan(skill, **values):
    return [{"task_id": skill, "assignee": "printer", "skill": skill, "input": values}]


def output(client, run):
    assert run.state == v1.RUN_STATE_SUCCEEDED, run
    return client.data(run.tasks[-1])


def only_wait(run, kind):
    assert (run.state, [wait.kind for wait in run.waits]) == (v1.RUN_STATE_WAITING, [kind]), run
    return run.waits[0]


def a_request_is_planned_and_reported(client):
    for team in ("team", "looping"):
        run = client.run(team, "bind a booklet", request_id=team)
        assert output(client, run) == {"pages": 717}, run
        cited = {
            (each.task_id, each.pointer): run.report.markdown[each.start : each.end]
            for each in run.report.citations
        }
        assert cited[run.tasks[-1].task_id, "/pages"] == "717", run
        assert client.run(team, "bind a booklet", request_id=team) == client.get(team) == run


def a_question_is_answered(client):
    run = client.run("team", plan=plan("choose"))
    question = only_wait(run, v1.WAIT_KIND_QUESTION).question
    assert (question.text, list(question.choices)) == ("Which ink?", ["red", "blue"]), run
    assert output(client, client.resume(run.request_id, answer="red")) == {"note": "red"}


def a_plan_and_its_task_are_approved(client):
    run = client.run("team", plan=plan("charge", ink="red", copies=4), approve_plan=True)
    only_wait(run, v1.WAIT_KIND_PLAN_APPROVAL)
    wait = only_wait(client.resume(run.request_id, approve=True), v1.WAIT_KIND_TASK_APPROVAL)
    run = client.resume(run.request_id, approve=True, wait_id=wait.wait_id, decided_by="ada")
    assert output(client, run) == {"note": "4 red"}, run
    assert run.closed_waits[-1].resolution.decided_by == "ada", run


def large_files_and_results_go_both_ways(client):
    manuscript = b"page\n" * 300_000
    run = client.run("team", plan=plan("enlarge"), files={"manuscript": manuscript})
    assert output(client, run) == {"text": manuscript.upper().decode()}
    [saved] = run.tasks[0].result.artifacts
    assert (saved.name, client.download(saved)) == ("capitals.txt", manuscript.upper())


def state_is_kept_for_each_user(client):
    for user, total in [("bo", 2), ("bo", 4), ("cy", 2)]:
        run = client.run("team", plan=plan("tally", copies=2), user=user)
        assert output(client, run)["total"] == total, run


def a_follow_up_builds_on_the_turn_before(client):
    conversation = {"user": "ada", "conversation_id": "orders"}
    run = client.run("team", "tally 3 copies in red ink", **conversation)
    assert output(client, run) == {"ink": "red", "total": 3}, run
    run = client.run("team", "And 5 copies?", request_id="follow-up", **conversation)
    assert output(client, run) == {"ink": "red", "total": 8}, run


def a_run_is_watched_and_cancelled(client):
    client.run("team", plan=plan("gather"), request_id="jammed-in-gather", wait=False)
    events, run = [], None
    for event in client.watch("jammed-in-gather"):
        if event.number:
            events.append(event)
        elif run is None:
            assert event.progress.progress.message == "jammed", event
            run = client.cancel("jammed-in-gather")
    assert run.state == events[-1].finished.state == v1.RUN_STATE_CANCELLED, run
    assert [event.number for event in events] == list(range(1, run.last_event + 1)), events
    assert list(client.watch("jammed-in-gather", after=2)) == events[2:]


def failures_keep_their_codes(client):
    run = client.run("team", plan=plan("staple", copies=50))
    assert run.tasks[0].result.error.code == "TOO_THICK", run
    try:
        client.get("no-such-run")
    except CardmeshError as error:
        assert (error.reason, error.retryable) == ("UNKNOWN_RUN", False), error
    else:
        raise AssertionError("an unknown run was found")


async def the_async_client_runs_and_watches(address):
    async with AsyncClient(address) as client:
        files = {"manuscript": b"hi"}
        run = await client.run("team", plan=plan("enlarge"), files=files, wait=False)
        *_, last = [event async for event in client.watch(run.request_id)]
        assert last.state == v1.RUN_STATE_SUCCEEDED, last
        assert await client.data((await client.get(run.request_id)).tasks[0]) == {"text": "HI"}


def main(address):
    with Client(address) as client:
        a_request_is_planned_and_reported(client)
        a_question_is_answered(client)
        a_plan_and_its_task_are_approved(client)
        large_files_and_results_go_both_ways(client)
        state_is_kept_for_each_user(client)
        a_follow_up_builds_on_the_turn_before(client)
        a_run_is_watched_and_cancelled(client)
        failures_keep_their_codes(client)
    asyncio.run(the_async_client_runs_and_watches(address))
    print(cardmesh.__file__)


if __name__ == "__main__":
    main(*sys.argv[1:])
