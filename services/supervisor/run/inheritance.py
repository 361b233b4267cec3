"""A new run that takes over from an earlier one: a retry, or a message that answers a question."""

import re

from cardmesh import v1 as pb
from cardmesh.readers.inputs import read_answer
from cardmesh.schema import payloads

from . import transitions
from .graph import PENDING, Graph
from .heir import Heir
from .inputs import today_of
from .resuming import is_an_answer, same_question
from .roster import Roster

_NEVER_MIND = re.compile(
    r"\W*(never ?mind|cancel( that| it)?|forget (it|that)|no,? thanks|stop"
    r"|算了|取消|不用了|不要了)[吧\W]*",
    re.IGNORECASE,
)


def answers_in(
    earlier: Graph, roster: Roster, message: str, *, just_asked: bool
) -> list[pb.Answer]:
    """The message as an answer to the earlier run's question. Empty if it starts something new.

    Unless the question was `just_asked`, only the very value that it asks for answers it.
    """
    waits = earlier.run.waits
    question = next((wait for wait in waits if wait.kind == pb.WAIT_KIND_QUESTION), None)
    if question is None or any(wait.kind == pb.WAIT_KIND_UNCLEAR_OUTCOME for wait in waits):
        return []
    if not is_an_answer(question, message):
        return []
    gives_value = message.strip() in question.question.choices
    if question.pause_id and roster.lone_agent:  # What is no answer, the agent hears as a message.
        choices = [choice.casefold() for choice in question.question.choices]
        if choices and not any(choice in message.casefold() for choice in choices):
            return []
    elif question.task_id:
        skill, field = roster.skill_of(earlier.tasks[question.task_id]), question.question.field
        schema = skill.fields.get(field, {"type": "string"})
        # Any words at all would fill a plain string, so they prove nothing.
        if schema.get("type") != "string" or {"format", "enum"} & schema.keys():
            read = read_answer(skill.input_schema, field, message, today=today_of(earlier))
            gives_value |= field in read
        selection = roster.matcher.select(message)
        asked_for = {f"{m.candidate.worker}.{m.candidate.skill}" for m in selection.matches}
        under_way = {roster.skill_of(task).key for task in earlier.standing()}
        elsewhere = (
            asked_for or (selection.uncovered and not question.pause_id)
        ) and not asked_for & under_way
        if elsewhere and (selection.confident or not gives_value):
            return []
    if not gives_value and (not just_asked or _NEVER_MIND.fullmatch(message)):
        return []
    return [
        pb.Answer(question=wait.question, text=message, task_id=wait.task_id)
        for wait in same_question(earlier, question)
    ]


def inherit(graph: Graph, roster: Roster, earlier: Graph, *, keep_degraded: bool) -> None:
    """Copies the earlier run's graph and the results that stand, but no approval of a task."""
    heir = Heir(graph, roster, earlier, keep_degraded)
    for decision in earlier.run.decisions:
        tasks = [
            t for t in earlier.tasks.values() if t.decision == decision.number and not t.part_of
        ]
        if not tasks:
            continue
        copy = pb.Decision(
            kind=pb.DECISION_KIND_ADD_TASKS,
            maker=decision.maker,
            reason=f"inherited from {earlier.run.request_id}",
            understanding=decision.understanding,
            tasks=[task.plan for task in tasks],
            uncovered=[] if decision.otherwise else decision.uncovered,
            follow_up=decision.follow_up,
            needs_approval=decision.needs_approval,
            edited=decision.edited,
            still_read=decision.still_read,
            ruled_out=decision.ruled_out,
            planned_by=decision.planned_by,
            inherited=True,
            replaces=[
                key
                for key, task in graph.tasks.items()
                if earlier.tasks[key].replaced and not task.replaced
            ],
        )
        for planned in copy.tasks if copy.edited else ():
            # Input that comes with the new run is a later word than the edit.
            values = payloads.load_object(planned.input_json)
            if newer := {k for k in values if graph.inputs.get(k) != earlier.inputs.get(k)}:
                planned.input_json = payloads.dumps({k: values[k] for k in values.keys() - newer})
        transitions.add_decision(graph, copy)
        for task in tasks:
            heir.take_over(task)
    own = (wait for wait in earlier.run.closed_waits if not wait.child_wait_id)
    plans = [wait for wait in own if wait.kind == pb.WAIT_KIND_PLAN_APPROVAL]
    agreed = plans and plans[-1].resolution.verdict in (pb.VERDICT_APPROVED, pb.VERDICT_EDITED)
    pending = any(task.state == PENDING for task in graph.tasks.values())
    due = graph.created.approve_plan or any(each.needs_approval for each in graph.run.decisions)
    if due and pending and not (agreed and keep_degraded):
        transitions.ask_about_plan(graph, roster)
