"""What holds for any graph, and for any order in which things happen to it."""

import math
import random
from collections import Counter

import pytest

from cardmesh import v1 as pb
from cardmesh.services.supervisor.run import messages as m
from cardmesh.services.supervisor.run.graph import TASK_TRANSITIONS, Graph, seconds
from cardmesh.services.supervisor.run.transitions import OUTCOME_UNKNOWN, failure

from .simulation import SKILLS, Simulation, done, flaky, task

ASKS = pb.ResultCard(status=pb.RESULT_STATUS_NEEDS_INPUT, question=pb.Question(text="Which?"))


def random_plan(chance):
    plan = []
    for number in range(chance.randint(1, 9)):
        earlier = [each.task_id for each in plan if chance.random() < 0.3]
        cut = chance.randint(0, len(earlier))
        skill = chance.choice([*SKILLS, "read"])
        plan.append(task(f"t{number}", skill, depends_on=earlier[:cut], after=earlier[cut:]))
    chance.shuffle(plan)
    return plan


def outcome_of(job, run, chance):
    if isinstance(job, m.Decide):
        return m.Decided(pb.Decision(kind=pb.DECISION_KIND_FINISH))
    if isinstance(job, m.Report):
        return m.Reported(job, pb.RunEnding())
    if isinstance(job, m.AwaitWorker):
        return m.WorkerBack(job)
    is_prepare, acts = isinstance(job, m.Prepare), run.graph.tasks[job.key].skill == "pay"
    lost = m.Returned(job, failure(OUTCOME_UNKNOWN, "lost")) if acts else m.WorkerLost(job, flaky())
    bad = [m.Returned(job, each) for each in (ASKS, failure("TASK_FAILED", "no"), flaky())]
    good = m.Prepared(job, done(), "{}") if is_prepare else m.Returned(job, done())
    return chance.choice([*[good] * 6, *bad[: 2 if acts else 3], lost, m.Unsent(job, flaky())])


def play(seed):
    chance = random.Random(seed)
    settings = {"max_parallel": chance.randint(1, 4), "deadline": chance.choice([None, None, 400])}
    run = Simulation(*random_plan(chance), wait_seconds=500, **settings)
    for _ in range(1000):
        if run.graph.finished:
            return run
        assert run.jobs or run.last.wake_at < math.inf, "the run is stuck"
        assert len(run.graph.running) <= settings["max_parallel"]
        assert Graph("run", "tenant", run.events).run == run.graph.run
        run.now += chance.random()
        waits = [w for w in run.graph.run.waits[:1] if seconds(w.expire_time) > run.now]
        if (roll := chance.random()) < 0.01:
            run.step(m.Stopped(pb.RUN_STATE_CANCELLED, "CANCELLED", "cancelled"))
        elif roll < 0.06:
            run.crash()
        elif roll < 0.09:
            run.jobs = {}
            assert run.step(m.JobsCancelled({}), draining=True).idle or run.graph.finished
        elif roll < 0.4 and waits and not run.graph.stopping:
            agree = (
                {"answer": "this"} if waits[0].kind == pb.WAIT_KIND_QUESTION else {"approve": True}
            )
            run.respond(**chance.choice([agree, agree, {"reject": "no"}]))
        elif run.jobs and (roll < 0.97 or run.last.wake_at == math.inf):
            jobs = chance.sample(list(run.jobs.values()), chance.randint(1, len(run.jobs)))
            run.step(*(outcome_of(job, run, chance) for job in jobs))
        elif not waits or roll > 0.9:
            run.sleep()
    raise AssertionError("the run never ended")


@pytest.fixture(scope="module")
def runs():
    return [play(seed) for seed in range(400)]


def changes(run):
    return [event.task_changed for event in run.events if event.HasField("task_changed")]


def test_the_runs_reach_every_state(runs):
    assert {c.state for run in runs for c in changes(run)} == set(pb.TaskState.values()) - {
        pb.TASK_STATE_UNSPECIFIED,
        pb.TASK_STATE_DEGRADED,
    }
    assert len({run.graph.run.state for run in runs}) == 5


def test_no_task_starts_before_its_dependencies(runs):
    for run in runs:
        ended = {}
        for change in changes(run):
            plan = run.graph.tasks[change.task_id].plan
            if change.state == pb.TASK_STATE_RUNNING:
                assert all(ended.get(each) == pb.TASK_STATE_SUCCEEDED for each in plan.depends_on)
                assert ended.keys() >= set(plan.after)
            elif change.state not in TASK_TRANSITIONS:
                ended[change.task_id] = change.state


def test_every_task_ends_exactly_once(runs):
    for run in runs:
        ends = Counter(c.task_id for c in changes(run) if c.state not in TASK_TRANSITIONS)
        assert ends == Counter(run.graph.tasks.keys())
        assert not run.graph.run.waits


def test_folding_the_events_gives_the_same_run(runs):
    for run in runs:
        stored = [pb.RunEvent.FromString(event.SerializeToString()) for event in run.events]
        assert Graph("run", "tenant", stored).run == run.graph.run


def test_a_side_effect_is_sent_again_only_on_a_persons_word(runs):
    for run in runs:
        may_start = {key for key, each in run.graph.tasks.items() if each.skill == "pay"}
        for event in run.events:
            change = event.task_changed
            if (
                change.state == pb.TASK_STATE_RUNNING
                and run.graph.tasks[change.task_id].skill == "pay"
            ):
                may_start.remove(change.task_id)
            elif change.HasField("worker_wait_deadline"):
                may_start.add(change.task_id)  # It was never sent.
            elif event.wait_closed.resolution.decided_by:
                may_start.add(event.wait_closed.task_id)


def test_the_same_happenings_give_the_same_events(runs):
    assert all(play(seed).events == runs[seed].events for seed in range(20))
