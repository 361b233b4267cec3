"""Writing the TaskCard that a worker gets."""

import hashlib
from typing import Any

from cardmesh import v1 as pb
from cardmesh.schema import payloads
from cardmesh.schema.marks import Mark
from cardmesh.transport.storage import spill

from ..run.graph import Graph
from ..run.memory import latest_names, messages_in, remembered
from ..run.roster import TeamSkill
from .context import RunContext


async def card_for(run: RunContext, task: pb.Task, values: dict[str, Any]) -> pb.TaskCard:
    """The card, but for its budget, deadline and storage."""
    graph, plan, created = run.graph, task.plan, run.graph.created
    skill, decision = run.roster.skill_of(task), graph.decision_of(task)
    input_json, input_artifact = await spill(run.files, payloads.dumps(values))
    memory = remembered(run.history, task.assignee) | latest_names(run.history, skill)
    key = hashlib.sha256(f"{created.lineage}/{task.task_id}".encode()).hexdigest()[:32]
    is_stated = decision.edited and task.task_id not in decision.still_read
    by_person_or_model = is_stated or decision.maker == pb.MAKER_MODEL
    return pb.TaskCard(
        request_id=created.request_id,
        task_id=task.task_id,
        attempt=max(task.attempts, 1),
        idempotency_key=key,
        skill=task.skill,
        instruction=plan.description or graph.request,
        input_json=input_json,
        input_artifact=input_artifact,
        input_final=task.task_id in graph.approved or _typed_by_caller(run, task, skill, values),
        input_decided=bool(plan.input_json) and by_person_or_model,
        constraints_json=plan.constraints_json,
        output_format=plan.output_format,
        feedback=graph.refusals.get(task.task_id, ""),
        user=created.user,
        tenant=graph.tenant,
        team=created.team,
        goal=graph.request,
        language=created.language,
        today=created.today,
        files=created.files,
        maker=decision.maker,
        answers=[answer for answer in graph.answers if _may_use(graph, task, skill, answer)],
        remembered_json=payloads.dumps(memory) if memory else "",
        follow_up=decision.follow_up,
        earlier_goals=[turn.goal for turn in run.history],
        history=messages_in(run.history, run.roster),
        timezone=created.timezone,
        settlements=[
            _settlement(wait)
            for wait in graph.run.closed_waits
            if wait.task_id == task.task_id and wait.tool
        ],
        in_conversation=bool(created.conversation_id) and _is_first_of_its_skill(decision, task),
        record_prompts=created.record_prompts,
        team_instructions=run.roster.settings.instructions,
    )


def _settlement(wait: pb.Wait) -> pb.Settlement:
    resolution, settlement = wait.resolution, pb.Settlement(pause_id=wait.pause_id)
    if resolution.result_json:
        settlement.result_json = resolution.result_json
    elif resolution.verdict in (pb.VERDICT_APPROVED, pb.VERDICT_EDITED):
        settlement.approve, settlement.input_json = True, resolution.input_json
    else:
        settlement.reject = resolution.text
    return settlement


def _is_first_of_its_skill(decision: pb.Decision, task: pb.Task) -> bool:
    """Tasks of one decision may run at once, and a thread can take only one of them."""
    alike = (t for t in decision.tasks if (t.assignee, t.skill) == (task.assignee, task.skill))
    return next(alike).task_id == task.task_id


def _typed_by_caller(
    run: RunContext, task: pb.Task, skill: TeamSkill, values: dict[str, Any]
) -> bool:
    """Whether the caller gave the whole input, so that the worker has nothing to read."""
    graph, is_fixed = run.graph, bool(run.roster.fixed_plan)
    plan, decision = task.plan, graph.decision_of(task)
    is_wired = plan.input_from and (
        not graph.request or task.part_of or decision.planned_by or is_fixed
    )
    open_fields = (field for name, field in skill.fields.items() if name not in values)
    return (
        decision.maker == pb.MAKER_CALLER
        and task.task_id not in decision.still_read
        and bool(plan.input_json or is_wired)
        and (decision.edited or not plan.description)
        and values.keys() >= set(skill.required)
        and values.keys() >= payloads.load_object(plan.constraints_json).keys() & skill.fields
        and not any(answer.task_id == task.task_id for answer in graph.answers)
        and not (decision.edited and any(Mark.of(field).request for field in open_fields))
    )


def _may_use(graph: Graph, task: pb.Task, skill: TeamSkill, answer: pb.Answer) -> bool:
    """A task gets its own answers, and other skills' for an input of the same name."""
    asker = graph.tasks.get(answer.task_id)
    if asker is None or asker.task_id == task.task_id:
        return asker is not None
    other = asker.replaced or (asker.assignee, asker.skill) != (task.assignee, task.skill)
    return other and answer.question.field in skill.fields
