"""Drives the core with no process, clock or database: a test says what happens, and when."""

from cardmesh import v1 as pb
from cardmesh.config import TeamSettings
from cardmesh.services.supervisor.run import core
from cardmesh.services.supervisor.run import messages as m
from cardmesh.services.supervisor.run.graph import Graph, timestamp
from cardmesh.services.supervisor.run.roster import Roster
from cardmesh.services.supervisor.run.transitions import failure

SKILLS = {"read": {}, "pay": {"side_effects": True}, "sign": {"approval": True}}
TEAM = {"team": "inner", "resumes": True}
START = 1_000_000


def done():
    return pb.ResultCard(status=pb.RESULT_STATUS_SUCCEEDED, data_json="{}")


def task(task_id, skill="read", **more):
    return pb.PlannedTask(task_id=task_id, assignee="desk", skill=skill, **more)


def flaky():
    return failure("TRY_AGAIN", "not now", retryable=True)


class Simulation:
    def __init__(self, *plan, deadline=None, budget=None, **settings):
        skills = [
            pb.SkillInfo(name=name, **options)
            for name, options in (SKILLS | {"inner": TEAM}).items()
        ]
        worker = pb.WorkerInfo(name="desk", skills=skills)
        self.roster = Roster("team", TeamSettings(skip_report=True, **settings), [worker], {})
        self.graph, self.now, self.jobs, self.events = Graph("run", "tenant"), START, {}, []
        created = pb.RunCreated(language="en", today="2026-01-01", budget=budget)
        if deadline:
            created.deadline.CopyFrom(timestamp(START + deadline))
        kind, maker = pb.DECISION_KIND_ADD_TASKS, pb.MAKER_CALLER
        self.step(m.Created(created), m.Decided(pb.Decision(kind=kind, maker=maker, tasks=plan)))

    def step(self, *happenings, draining=False):
        for happening in happenings:
            if job := getattr(happening, "job", None):
                del self.jobs[job.key]
            elif isinstance(happening, m.Decided):
                self.jobs.pop(m.Decide.key, None)
        self.last = core.step(
            self.graph, self.roster, happenings, self.now, self.jobs, draining=draining
        )
        self.events += self.last.events
        if m.CancelJobs() in self.last.commands:
            self.jobs = {}
            return self.step(m.JobsCancelled({}), draining=draining)
        assert not self.jobs.keys() & {job.key for job in self.last.commands}
        self.jobs |= {job.key: job for job in self.last.commands}
        return self.last

    def returns(self, task_id, result=None, as_=m.Returned):
        return self.step(as_(self.jobs[task_id], result or done()))

    def sleep(self):
        self.now = max(self.now, self.last.wake_at)
        return self.step()

    def crash(self):
        self.graph, self.jobs = Graph("run", "tenant", self.events), {}
        return self.step(m.Recovered("another"))

    def respond(self, **response):
        wait_id = self.graph.run.waits[0].wait_id
        return self.step(m.Resumed(pb.ResumeRunRequest(wait_id=wait_id, **response), "someone"))
