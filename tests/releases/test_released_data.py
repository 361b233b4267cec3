"""What today's code must do with a database that a release filled.

Wording is only ever compared with the record: what was stored must read the same, but what is
written today may be worded in any way.
"""

import pytest

from cardmesh import CardmeshError, Client, v1
from tests.infra.components.releases import RELEASES
from tests.mesh import state
from tests.releases.print_shop import PrintShop
from tests.releases.programs import writer
from tests.releases.stored_format import restore

WAITS = {
    "question": v1.WAIT_KIND_QUESTION,
    "plan-approval": v1.WAIT_KIND_PLAN_APPROVAL,
    "task-approval": v1.WAIT_KIND_TASK_APPROVAL,
    "unclear-fax": v1.WAIT_KIND_UNCLEAR_OUTCOME,
}
# For each stored run, the calls that it still needs. No other may be made.
CALLS_LEFT = {
    "question": ["choose"],
    "plan-approval": ["gather", "enlarge"],
    "task-approval": ["charge"],
    "plan-killed-in-bind": ["bind", "mail"],
    "plan-killed-in-mail": ["mail"],
    "loop-killed-in-gather": ["gather", "bind"],
    "loop-killed-in-bind": ["bind"],
    "young-killed-in-bind": ["bind"],
}


@pytest.mark.parametrize("version", RELEASES)
def test_a_releases_sqlite_sample_opens_whole_and_its_runs_finish(tmp_path, version):
    url = f"sqlite:///{tmp_path / 'runs.sqlite'}"
    assert_opens_whole_and_finishes(tmp_path, url, restore(version, url))


def assert_opens_whole_and_finishes(folder, url, record):
    with (
        PrintShop(folder, database=url) as shop,
        Client(shop.supervisor.address) as client,
        Client(shop.supervisor.address, api_key=record["api_key"]) as other_tenant,
    ):
        _assert_reads_the_same(client, other_tenant, record)
        _assert_unfinished_runs_finish(client)
        _assert_history_is_kept(client, record)
        _assert_only_unfinished_tasks_ran(shop.calls(), record)
        _assert_new_runs_build_on_stored_ones(client, shop)
        _assert_the_key_keeps_its_scope(other_tenant)


def _assert_same(found, recorded, where):
    """Later versions may add fields, but every recorded one must be as it was."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert key in found, f"{where}/{key} is gone"
            _assert_same(found[key], value, f"{where}/{key}")
    elif isinstance(recorded, list):
        assert len(found) == len(recorded), f"{where} was {recorded}, and is {found}"
        for at, value in enumerate(recorded):
            _assert_same(found[at], value, f"{where}/{at}")
    else:
        assert found == recorded, f"{where} was {recorded!r}, and is {found!r}"


def _output(client, run):
    assert state(run) == "succeeded", run
    return client.data(run.tasks[-1])


def _assert_reads_the_same(client, other_tenant, record):
    _assert_same(writer.read_lists(client, other_tenant), record["lists"], "lists")
    for name, stored in record["runs"].items():
        if name not in writer.KILLED:
            recorded = dict(stored["run"])
            if name in WAITS:
                del recorded["last_event"]  # Taking a run up may be an event.
            _assert_same(writer.as_json(client.get(name)), recorded, name)
    [task] = client.get("files").tasks
    capitals = writer.MANUSCRIPT.upper()
    same = [
        client.download(next(client.watch("files")).created.files[0]) == writer.MANUSCRIPT,
        client.download(task.result.artifacts[0]) == capitals,
        client.data(task) == {"text": capitals.decode()},
    ]
    assert same == [True] * 3  # Compared first, since pytest would take minutes to show a diff.


def _assert_unfinished_runs_finish(client):
    for name, kind in {**WAITS, "plan-killed-in-mail": v1.WAIT_KIND_UNCLEAR_OUTCOME}.items():
        assert [wait.kind for wait in client.get(name, wait=True).waits] == [kind], name
    for name, response, output in [
        ("question", {"answer": "red"}, {"note": "red"}),
        ("plan-approval", {"approve": True}, {"text": "DRAFT"}),
        ("task-approval", {"approve": True}, {"note": "4 red"}),
        ("unclear-fax", {"result": {"note": "by hand"}}, {"note": "by hand"}),
        ("plan-killed-in-mail", {"approve": True}, {"note": "mailed"}),
    ]:
        assert _output(client, client.resume(name, **response)) == output
    assert _output(client, client.get("plan-killed-in-bind", wait=True)) == {"note": "mailed"}
    for name in ("loop-killed-in-gather", "loop-killed-in-bind", "young-killed-in-bind"):
        run = client.get(name, wait=True)
        assert _output(client, run) == {"pages": 717}
        assert "717" in run.report.markdown


def _assert_history_is_kept(client, record):
    for name, stored in record["runs"].items():
        events = [writer.as_json(event) for event in client.watch(name)]
        assert [event["number"] for event in events] == list(range(1, len(events) + 1)), name
        _assert_same(events[: len(stored["events"])], stored["events"], f"{name}/events")

        run = writer.as_json(writer.send(client, name))  # The same request finds the same run.
        assert run["trace_id"] == stored["run"]["trace_id"], name
        for at, task in enumerate(stored["run"]["tasks"]):
            if task["state"] == "TASK_STATE_SUCCEEDED":
                _assert_same(run["tasks"][at], task, f"{name}/tasks/{at}")


def _assert_only_unfinished_tasks_ran(calls, record):
    keys = {(call["run"], call["skill"]): call["idempotency_key"] for call in record["calls"]}
    made = {}
    for call in calls:
        made.setdefault(call["run"], []).append(call["skill"])
        if earlier_key := keys.get((call["run"], call["skill"])):
            assert call["idempotency_key"] == earlier_key, call
    assert made == CALLS_LEFT


def _assert_new_runs_build_on_stored_ones(client, shop):
    # The ink and the manuscript come from the stored turn, and 3 of the total from stored state.
    run = client.run("team", "And 5 copies?", **writer.CONVERSATION)
    assert _output(client, run) == {"ink": "red", "total": 8}
    assert shop.calls()[-1]["earlier_goals"] == [writer.REQUESTS["turn"]["goal"]]
    run = client.run("team", plan=writer.plan("enlarge"), **writer.CONVERSATION)
    assert _output(client, run) == {"text": "HI"}

    retry = v1.RetryRunRequest(request_id="failed", input_json='{"copies": 2}', wait=True)
    run = client.call(retry).run
    assert _output(client, run) == {"note": "stapled"}
    assert [call["skill"] for call in shop.calls() if call["run"] == run.request_id] == ["staple"]

    replayed = client.call(v1.ReplayRunRequest(request_id="looped")).run
    assert _output(client, replayed) == {"pages": 717}


def _assert_the_key_keeps_its_scope(other_tenant):
    run = other_tenant.run("team", plan=writer.plan("tally", copies=2), user="ada")
    assert _output(other_tenant, run)["total"] == 42
    assert [team.name for team in other_tenant.call(v1.ListTeamsRequest()).teams] == ["team"]
    with pytest.raises(CardmeshError) as refused:
        other_tenant.call(v1.DeleteRunRequest(request_id="acme"))
    assert refused.value.reason == "PERMISSION_DENIED"
