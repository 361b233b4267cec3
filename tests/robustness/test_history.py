"""The checker must find each fault that it is there to find."""

import pytest

from cardmesh import v1 as pb

from .history import History, violations


def sound():
    states = (pb.TASK_STATE_RUNNING, pb.TASK_STATE_SUCCEEDED)
    events = [
        pb.RunEvent(number=n, task_changed=pb.TaskChanged(task_id="pay", state=state, attempt=1))
        for n, state in enumerate(states, 1)
    ]
    paid = pb.Task(task_id="pay", state=states[1], result=pb.ResultCard(data_json="1"))
    return History(
        "run",
        expected={"pay": "1"},
        accepted=pb.Run(trace_id="t"),
        watched=list(events),
        stored=list(events),
        run=pb.Run(state=pb.RUN_STATE_SUCCEEDED, trace_id="t", last_event=2, tasks=[paid]),
        executions=[{"task_id": "pay", "attempt": 1, "key": "k", "trace_id": "t"}],
        announced=["succeeded"],
    )


def again(**changed):
    return lambda history: history.executions.append(history.executions[0] | changed)


def test_a_sound_history_passes():
    assert violations(sound()) == []


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("lost", lambda history: setattr(history.run, "state", pb.RUN_STATE_RUNNING)),
        ("outcome", lambda history: setattr(history.run, "state", pb.RUN_STATE_CANCELLED)),
        ("outcome", lambda history: history.expected.update(pay="2")),
        ("gap", lambda history: history.stored.pop(0)),
        ("gap", lambda history: history.watched.append(history.watched[-1])),
        ("rerun", again()),
        ("rerun", again(attempt=2)),
        ("side effect", again(attempt=2)),
        ("key", again(key="other")),
        ("invented", lambda history: history.executions.clear()),
        ("trace", lambda history: history.executions[0].update(trace_id="other")),
        ("webhook", lambda history: history.announced.clear()),
    ],
)
def test_a_spoilt_history_fails(kind, spoil):
    spoil(history := sound())
    assert kind in [fault.partition(":")[0] for fault in violations(history)]
