"""What holds for any graph with conditions, maps, repeats and child runs, and for its retry."""

import math
import random
from collections import Counter

import pytest

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.services.supervisor.run import messages as m
from cardmesh.services.supervisor.run import unfolding
from cardmesh.services.supervisor.run.graph import PENDING, TASK_TRANSITIONS, Graph, seconds
from cardmesh.services.supervisor.run.transitions import failure

from .simulation import Simulation, done
from .test_properties import outcome_of, random_plan


def random_workflow(chance):
    plan = random_plan(chance)
    for task in plan:
        task.skill = "inner" if chance.random() < 0.2 else task.skill
        task.when = "maybe" * (chance.random() < 0.25)
        if chance.random() < 0.3 and task.depends_on:
            task.for_each, task.skip_failed = task.depends_on[0], chance.random() < 0.5
        if chance.random() < 0.2:
            task.repeat.max = 3
    return plan


def unfolded(job, graph, chance):
    task = graph.tasks[job.key]
    parts = graph.parts_of(task)
    if task.state == PENDING and task.plan.when and chance.random() < 0.3:
        return m.Folded(job, unfolding.skipped(graph, "maybe"))
    if task.state == PENDING:
        rounds = [1] if task.plan.HasField("repeat") else []
        return m.Unfolded(job, range(chance.randint(0, 4)) if task.plan.for_each else rounds)
    if not task.plan.for_each and parts[-1].state in STATES_WITH_RESULT and len(parts) < 3:
        return m.Unfolded(job, [len(parts) + 1])
    return m.Folded(job, unfolding.shortfall(graph, task))


def next_of_child(graph, task_id, state):
    """The child one event later, with its earlier waits closed, and a new one if it waits."""
    known = graph.children[task_id]
    child = pb.Run(request_id=known.request_id, last_event=known.last_event + 1, state=state)
    for wait in (wait for wait in graph.run.waits if wait.task_id == task_id):
        child.closed_waits.add(wait_id=wait.child_wait_id)
    if state == pb.RUN_STATE_WAITING:
        child.waits.add(wait_id=f"w{child.last_event}", kind=pb.WAIT_KIND_TASK_APPROVAL)
    return child


def outcome(job, run, chance):
    if isinstance(job, m.Unfold):
        return unfolded(job, run.graph, chance)
    if not isinstance(job, m.Follow):
        return outcome_of(job, run, chance)
    if not job.stops and chance.random() < 0.4:
        return m.ChildMoved(job.key, next_of_child(run.graph, job.key, pb.RUN_STATE_WAITING), job)
    result = chance.choice([done(), done(), failure("TEAM_FELL_SHORT", "no")])
    return m.ChildEnded(job, next_of_child(run.graph, job.key, pb.RUN_STATE_FAILED), result)


def play(run, chance):
    for _ in range(3000):
        graph = run.graph
        if graph.finished:
            return run
        assert run.jobs or run.last.wake_at < math.inf, "the run is stuck"
        assert len(graph.running) <= run.roster.settings.max_parallel
        run.now += chance.random()
        waits = [w for w in graph.run.waits if w.child_wait_id or seconds(w.expire_time) > run.now]
        if (roll := chance.random()) < 0.004:
            run.step(m.Stopped(pb.RUN_STATE_FAILED, "DEADLINE_EXCEEDED", "late"))
        elif roll < 0.04:
            run.crash()
        elif roll < 0.5 and waits and waits[0].child_wait_id and not graph.stopping:
            task_id = waits[0].task_id
            run.step(m.ChildMoved(task_id, next_of_child(graph, task_id, pb.RUN_STATE_RUNNING)))
        elif roll < 0.5 and waits and not graph.stopping:
            agree = {"answer": "x"} if waits[0].kind == pb.WAIT_KIND_QUESTION else {"approve": True}
            response = chance.choice([agree, agree, agree, {"reject": "no"}])
            run.step(m.Resumed(pb.ResumeRunRequest(wait_id=waits[0].wait_id, **response), ""))
        elif run.jobs:
            run.step(outcome(chance.choice(list(run.jobs.values())), run, chance))
        elif not waits:
            run.sleep()
    raise AssertionError("the run never ended")


def retried(earlier):
    run = Simulation.__new__(Simulation)
    run.roster, run.now, run.jobs, run.events = earlier.roster, earlier.now, {}, []
    run.graph = Graph("run", "tenant")
    run.step(m.Created(earlier.graph.created), m.Inherited(earlier.graph, keep_degraded=False))
    return run


@pytest.fixture(scope="module")
def lineages():
    found = []
    for chance in map(random.Random, range(250)):
        runs = [play(Simulation(*random_workflow(chance), max_parallel=3), chance)]
        while len(runs) < 3 and runs[-1].graph.run.state != pb.RUN_STATE_SUCCEEDED:
            runs.append(play(retried(runs[-1]), chance))
        found.append(runs)
    return found


def test_every_run_ends_with_nothing_open_and_is_rebuilt_from_its_events(lineages):
    for run in (run for runs in lineages for run in runs):
        assert not run.graph.run.waits and not run.graph.children
        assert not any(task.state in TASK_TRANSITIONS for task in run.graph.tasks.values())
        assert Graph("run", "tenant", run.events).run == run.graph.run


def test_no_retry_repeats_a_side_effect_that_succeeded(lineages):
    paid_in_parts = 0
    for runs in lineages:
        tasks = [task for run in runs for task in run.graph.tasks.values() if task.attempts]
        paid = Counter(
            t.task_id for t in tasks if t.skill == "pay" and t.state == pb.TASK_STATE_SUCCEEDED
        )
        assert set(paid.values()) <= {1}
        paid_in_parts += len(runs) > 1 and any("[" in task_id for task_id in paid)
    assert paid_in_parts > 5
