"""The rules of a run, one at a time."""

import pytest

from cardmesh import CardmeshError
from cardmesh import v1 as pb
from cardmesh.services.supervisor.run import messages as m
from cardmesh.services.supervisor.run.roster import TeamSkill
from cardmesh.services.supervisor.run.transitions import MAX_CRASHES, failure
from tests.mesh import state, states

from .simulation import START, Simulation, done, flaky, task

DOWN = failure("WORKER_UNREACHABLE", "the worker desk is unreachable", retryable=True)
LOST = failure("UNAVAILABLE", "the connection closed", retryable=True)
FULL = failure("OVERLOADED", "the worker desk is full", retryable=True)
CANCEL = m.Stopped(pb.RUN_STATE_CANCELLED, "CANCELLED", "cancelled")


def test_a_result_and_the_start_of_what_it_frees_are_one_step():
    run = Simulation(task("a"), task("b", depends_on=["a"]))
    step = run.returns("a")
    changes = [(e.task_changed.task_id, e.task_changed.state) for e in step.events]
    assert changes == [("a", pb.TASK_STATE_SUCCEEDED), ("b", pb.TASK_STATE_RUNNING)]
    assert [command.key for command in step.commands] == ["b"]
    assert not run.returns("b").commands
    assert state(run.graph.run) == "succeeded"


def test_no_more_tasks_are_out_than_the_team_allows():
    run = Simulation(*map(task, "abcde"), max_parallel=2)
    assert list(run.jobs) == ["a", "b"]
    run.returns("b")
    assert list(run.jobs) == ["a", "c"]


def test_tasks_that_are_out_together_share_the_budget():
    run = Simulation(task("a"), task("b"), budget=pb.Budget(max_model_calls=5))
    assert [job.budget.max_model_calls for job in run.jobs.values()] == [3, 2]


def test_retries_back_off_and_run_out():
    run, pauses = Simulation(task("a"), task("b", depends_on=["a"]), retries=2), []
    for _ in range(2):
        pauses.append(run.returns("a", flaky()).wake_at - run.now)
        run.sleep()
    run.returns("a", flaky())
    assert 0 < pauses[0] < pauses[1]
    assert states(run.graph.run) == {"a": "failed", "b": "skipped"}


def test_a_run_leaves_its_replica_for_a_long_back_off_but_not_for_a_short_one():
    run, idle = Simulation(task("a"), retries=9), []
    for _ in range(6):
        idle.append(run.returns("a", flaky()).idle)
        run.sleep()
    assert (idle[0], idle[-1]) == (False, True)


def test_a_waiting_run_needs_no_replica_until_its_wait_expires():
    run = Simulation(task("a", "sign"), wait_seconds=60)
    step = run.step(m.Prepared(run.jobs["a"], done(), "{}"))
    assert (state(run.graph.run), step.idle, step.wake_at) == ("waiting", True, START + 60)
    run.sleep()
    assert run.graph.tasks["a"].result.error.code == "WAIT_EXPIRED"


def test_a_late_approval_is_refused_though_nothing_has_noticed_the_time():
    run = Simulation(task("a", "sign"), wait_seconds=60)
    run.step(m.Prepared(run.jobs["a"], done(), "{}"))
    run.now += 61
    with pytest.raises(CardmeshError, match="expired"):
        run.respond(approve=True)


@pytest.mark.parametrize("skill", ["read", "pay"])
def test_waiting_for_a_worker_is_visible_and_costs_no_attempt(skill):
    run = Simulation(task("a", skill), task("b"), retries=0, max_parallel=1)
    run.returns("a", DOWN, m.Unsent)
    waiting = run.graph.tasks["a"]
    assert waiting.worker_wait_deadline.seconds == START + 300
    assert (states(run.graph.run), waiting.attempts) == ({"a": "retrying", "b": "running"}, 0)
    run.returns("b")
    run.crash()
    run.step(m.WorkerBack(run.jobs["a"]))
    run.returns("a")
    assert (state(run.graph.run), run.graph.tasks["a"].attempts) == ("succeeded", 1)


def test_the_wait_for_a_worker_ends_at_its_limit():
    run = Simulation(task("a"), worker_wait_seconds=120)
    run.returns("a", DOWN, m.Unsent)
    run.sleep()
    assert (run.now, run.graph.tasks["a"].result.error.code) == (START + 120, DOWN.error.code)
    assert list(run.jobs) == [m.Decide.key]


def test_a_task_stands_in_line_until_its_own_deadline():
    run = Simulation(task("a", deadline_seconds=900), worker_wait_seconds=120)
    run.returns("a", FULL, m.Unsent)
    run.sleep()
    assert (run.now, run.graph.tasks["a"].result.error.code) == (START + 900, "DEADLINE_EXCEEDED")


def test_why_a_result_was_refused_outlasts_a_wait_in_line_but_not_the_next_attempt():
    run = Simulation(task("a"))
    run.returns("a", failure("INVALID_RESULT", "too long", retryable=True))
    run.sleep()
    run.returns("a", FULL, m.Unsent)
    run.step(m.WorkerBack(run.jobs["a"]))
    assert run.graph.refusals == {"a": "too long"}
    run.returns("a", flaky())
    assert not run.graph.refusals


def test_losing_the_worker_spends_no_retry_unless_it_keeps_happening():
    run = Simulation(task("a"), retries=0)
    while "a" in run.jobs:
        run.returns("a", LOST, m.WorkerLost)
        if "a" in run.graph.retrying:
            run.sleep()
    assert (states(run.graph.run), run.graph.tasks["a"].attempts) == ({"a": "failed"}, 6)


def test_after_a_crash_a_read_is_sent_again_and_a_payment_goes_to_a_person():
    run = Simulation(task("a"), task("b", "pay"), retries=0)
    run.crash()
    assert states(run.graph.run) == {"a": "running", "b": "waiting"}
    assert run.graph.run.waits[0].kind == pb.WAIT_KIND_UNCLEAR_OUTCOME


def test_a_run_that_keeps_killing_replicas_is_set_aside():
    run = Simulation(task("a"))
    for _ in range(MAX_CRASHES):
        assert not run.graph.finished
        if not run.jobs:
            run.sleep()
        run.crash()
    assert (state(run.graph.run), run.graph.run.error.code) == ("needs-human", "REPEATED_CRASHES")


def test_a_run_is_not_blamed_for_crashes_while_it_waits_or_between_whole_attempts():
    run = Simulation(task("a"), retries=2 * MAX_CRASHES)
    for _ in range(MAX_CRASHES):
        run.crash()
        run.returns("a", failure("BUSY", "the store is busy", retryable=True))
        for _ in range(MAX_CRASHES):
            run.crash()
        run.sleep()
    run.returns("a")
    assert state(run.graph.run) == "succeeded"


def test_a_run_that_gets_on_between_crashes_is_not_set_aside():
    names = [f"t{n}" for n in range(2 * MAX_CRASHES)]
    run = Simulation(*map(task, names), max_parallel=1)
    while run.jobs:
        run.crash()
        run.returns(*run.jobs)
    assert state(run.graph.run) == "succeeded"


def test_a_draining_replica_starts_nothing_and_hands_the_run_on_at_once():
    run = Simulation(task("a"), task("b", depends_on=["a"]))
    assert not run.step(draining=True).idle
    step = run.step(m.Returned(run.jobs["a"], done()), draining=True)
    assert (step.commands, step.idle, step.wake_at) == ([], True, run.now)


def test_cancelling_names_the_side_effect_that_was_out():
    run = Simulation(task("a"), task("b", "pay"), task("c", "pay", depends_on=["b"]))
    run.step(CANCEL)
    [notice] = run.graph.run.notices
    assert (state(run.graph.run), run.graph.run.error.code) == ("cancelled", "CANCELLED")
    assert notice.startswith("The outcome of b (desk.pay) is unknown")
    assert notice in run.graph.run.error.message


def test_a_run_that_is_out_of_time_still_gets_its_report():
    run = Simulation(task("a"), deadline=10)
    run.sleep()
    run.step(m.Reported(run.jobs[m.Report.key], pb.RunEnding()))
    assert (state(run.graph.run), run.graph.run.error.code) == ("failed", "DEADLINE_EXCEEDED")


@pytest.mark.parametrize(("field", "waits"), [('{"type": "integer"}', 1), ('{"default": 1}', 0)])
def test_a_side_effect_for_which_code_read_no_value_is_put_to_a_person(field, waits):
    run = Simulation(task("a", "read"))
    schema = f'{{"properties": {{"id": {field}}}}}'
    run.roster.skills["desk.pay"] = TeamSkill(
        "desk", pb.SkillInfo(name="pay", side_effects=True, input_schema_json=schema)
    )
    matched = pb.Decision(maker=pb.MAKER_MATCHER, tasks=[task("b", "pay")])
    run.step(m.Decided(matched))
    run.step(m.Prepared(run.jobs["b"], done(), "{}"))
    assert len(run.graph.run.waits) == waits
