"""Tasks whose worker is a team. Each attempt at one is a child run.

The child's record is the truth, and the parent keeps a copy of its waits. The copy is brought up to
date by whoever reads the child, and a reading that is older than the last is ignored.
"""

import hashlib
from typing import Any

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT, run_state_name
from cardmesh.plans import plan_from
from cardmesh.schema import payloads
from cardmesh.schema.marks import KEYWORD

from .graph import CANCELLED, FAILED, PENDING, RUNNING, WAITING, Graph
from .roster import Roster
from .transitions import OUTCOME_UNKNOWN, close_wait, decisive_code, failure, open_wait, settle

_GOAL = {"type": "string", "description": "What the team is to do, in words."}
_REPLY = {"type": "string", KEYWORD: {"reply": True}}


def as_worker(name: str, team: Roster) -> pb.WorkerInfo:
    """A team as a worker with one skill."""
    settings = team.settings
    is_open = settings.plan is not None
    words = {"type": "object", "properties": {"goal": _GOAL}, "additionalProperties": is_open}
    reply = {"type": "object", "properties": {"reply": _REPLY}, "required": ["reply"]}
    skill = pb.SkillInfo(
        name=team.name,
        team=team.name,
        description=team.description,
        input_schema_json=payloads.dumps(settings.input_schema or words),
        output_schema_json=payloads.dumps(settings.output_schema or reply),
        examples=[example for each in team.choices for example in each.info.examples],
        side_effects=any(each.info.side_effects for each in team.skills.values()),
        resumes=True,
    )
    return pb.WorkerInfo(name=name, description=team.description, skills=[skill])


def start(graph: Graph, task_id: str, budget: pb.Budget) -> None:
    """Names the child before it exists, so that whoever goes on with the run finds the same one."""
    task = graph.tasks[task_id]
    own = hashlib.sha256(f"{graph.run_id}/{task_id}/{task.attempts}".encode()).hexdigest()[:12]
    request_id = f"{graph.run.request_id[:100]}.{own}"
    child = pb.ChildRun(request_id=request_id, budget=budget, inherits_from=task.child_request_id)
    graph.move(task_id, RUNNING, child=child)


def copied_waits(graph: Graph, task_id: str) -> dict[str, pb.Wait]:
    """The open waits of the task's child that the parent knows of, by their ids in the child."""
    waits = graph.run.waits
    return {w.child_wait_id: w for w in waits if w.child_wait_id and w.task_id == task_id}


def take_in(graph: Graph, roster: Roster, task_id: str, child: pb.Run) -> None:
    known = graph.children.get(task_id)
    if graph.stopping or known is None or known.request_id != child.request_id:
        return
    if child.last_event <= known.last_event:
        return
    copied = copied_waits(graph, task_id)
    for wait in (wait for wait in child.closed_waits if wait.wait_id in copied):
        ended = wait.resolution
        close_wait(
            graph,
            copied[wait.wait_id],
            ended.verdict,
            ended.text,
            ended.decided_by,
            input_json=ended.input_json,
        )
    for wait in (wait for wait in child.waits if wait.wait_id not in copied):
        pending = (t.plan for t in child.tasks if t.state == PENDING and not t.part_of)
        is_its_plan = wait.kind == pb.WAIT_KIND_PLAN_APPROVAL and not wait.task_id
        shown = payloads.dumps(plan_from(pending)) if is_its_plan else wait.input_json
        about = pb.Wait(child_wait_id=wait.wait_id, tool=wait.tool, responses=wait.responses)
        about.expire_time.CopyFrom(wait.expire_time)
        open_wait(graph, roster, wait.kind, wait.question, task_id, shown, about)
    seen = pb.ChildRun()
    seen.CopyFrom(known)
    seen.last_event = child.last_event
    state = WAITING if child.state == pb.RUN_STATE_WAITING else RUNNING
    graph.move(task_id, state, attempt=0, child=seen)


def end(graph: Graph, roster: Roster, task_id: str, result: pb.ResultCard, *, began: bool) -> None:
    """The child has ended, or unless it `began`, could not be started."""
    known = graph.children[task_id]
    if graph.tasks[task_id].state == WAITING:  # Only a running task's attempt can end.
        graph.move(task_id, RUNNING, attempt=0, child=known)
    if not began:  # A retry must still find what the child before it has done.
        graph.move(
            task_id, FAILED, result=result, child=pb.ChildRun(request_id=known.inherits_from)
        )
    elif result.status == pb.RESULT_STATUS_FAILED and graph.stopping:
        graph.move(task_id, CANCELLED, result=result)
    elif result.status == pb.RESULT_STATUS_FAILED and result.error.code == OUTCOME_UNKNOWN:
        graph.move(task_id, FAILED, result=result)  # The child has asked already.
    else:
        settle(graph, roster, task_id, result)


def result_of(child: Graph, team: Roster) -> tuple[pb.ResultCard, Any]:
    """What a finished child comes to as its task's result, and the result's data."""
    run = child.run
    data = {"reply": run.report.markdown}
    if team.settings.output_schema:
        data = payloads.load_object(run.output_json)
    codes = {run.error.code, *(task.result.error.code for task in child.standing())}
    code = decisive_code(codes) or "TEAM_FELL_SHORT"
    message = f"its run {run.request_id} is {run_state_name(run.state)}: {run.error.message}"
    result = failure(code, message)
    if run.state == pb.RUN_STATE_SUCCEEDED:
        result = pb.ResultCard(status=pb.RESULT_STATUS_SUCCEEDED)
    elif (
        run.state == pb.RUN_STATE_DEGRADED and code != "BUDGET_EXHAUSTED" and _is_whole(child, team)
    ):
        result.status = pb.RESULT_STATUS_DEGRADED
    result.metrics.CopyFrom(run.usage)
    result.annotations_json = "{}"  # The child has checked its report against its own results.
    given = (task for task in child.standing() if task.state in STATES_WITH_RESULT)
    result.artifacts.extend(file for task in given for file in task.result.artifacts)
    return result, data


def _is_whole(child: Graph, team: Roster) -> bool:
    """Whether every step of a fixed plan gave a result, but for those that it can do without."""
    tasks = child.standing() if team.fixed_plan else []
    optional = {each for task in tasks for each in task.plan.after}
    return all(task.state in STATES_WITH_RESULT or task.task_id in optional for task in tasks)
