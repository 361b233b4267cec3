"""Plan-and-execute: a whole graph in one move, revised when something goes wrong."""

from collections.abc import Sequence
from typing import Any

from cardmesh import payloads
from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.errors import Invalid, clip
from cardmesh.models import Model
from cardmesh.schemas import Schema

from ..graph import FAILED
from ..roster import Skill
from . import forms, moves
from .briefing import Briefing, shortlist
from .choice import Choice, choose
from .drafting import Draft
from .reading import Reading, rename
from .situation import Precedent, Situation

_MAX_PLANNED = 24
_TOKENS_FOR_A_TASK = 64
# Another plan may get round these. A permanent failure needs a person, and a refusal stands.
_REVISABLE = {"INVALID_RESULT", "INVALID_INPUT", "DECLINED", "DEADLINE_EXCEEDED"}


async def decide(situation: Situation) -> pb.Decision:
    if situation.graph.tasks:
        return await _review(situation)
    choice = await choose(situation)

    def match() -> pb.Decision:
        if not choice.skills:
            return moves.no_skill(situation, choice.reason)
        return moves.matched(Draft(situation).add_all(choice.skills), choice)

    if (model := moves.model_for(situation, "planner", choice)) is None:
        return moves.by_matcher(match())
    offered = shortlist(situation, choice)

    def validate(move: dict[str, Any]) -> pb.Decision:
        reading = Reading(situation, move["tasks"], offered)
        tasks = reading.checked(choice)
        if not tasks:
            return moves.no_skill(situation, move["understanding"])
        # The model says what it left undone, and is believed where the matcher found nothing too.
        said = " ".join(part for part in move.get("uncovered") or () if isinstance(part, str))
        return moves.add(
            tasks,
            "planned from the request",
            choice,
            understanding=clip(move["understanding"]),
            uncovered=choice.uncovered if said.strip() else [],
        )

    precedents = await situation.precedents() if situation.roster.settings.learn_plans else []
    prompt = Briefing(situation, choice, offered).prompt(*map(_example, precedents), outputs=True)
    schema = _schema(model, offered, revising=False)
    return await moves.by_model(
        situation, model, "planner", "plan", prompt, schema, validate, match
    )


async def _review(situation: Situation) -> pb.Decision:
    graph, settings = situation.graph, situation.roster.settings
    failed = [task for task in graph.standing() if task.state == FAILED]
    causes = [task for task in failed if task.result.error.code != "REJECTED"]
    conflicts = [] if causes else await situation.conflicts()
    if not causes and not conflicts:
        return moves.finish("a person rejected a task" if failed else "every task is done")
    trouble = "; ".join(
        [f"{task.task_id} failed: {clip(task.result.error.message, 200)}" for task in causes[:5]]
        + [clip(conflict.message, 300) for conflict in conflicts[:5]]
    )

    def escalate(why: str) -> pb.Decision:
        kind, maker = pb.DECISION_KIND_ESCALATE, pb.MAKER_MATCHER
        return pb.Decision(kind=kind, maker=maker, reason=f"{why}: {trouble}")

    revision = max(decision.revision for decision in graph.run.decisions) + 1
    if revision > settings.max_revisions:
        return escalate(f"the limit of {settings.max_revisions} revisions was reached")
    if not all(t.result.error.retryable or t.result.error.code in _REVISABLE for t in failed):
        return escalate("no other plan can mend this")
    choice = await choose(situation)
    unfinished = [task for task in graph.standing() if task.state not in STATES_WITH_RESULT]

    def revised(tasks: Sequence[pb.PlannedTask], replaces: Sequence[str]) -> pb.Decision:
        return moves.add(tasks, trouble, choice, replaces=replaces, revision=revision)

    def match() -> pb.Decision:
        tasks = None if conflicts else _substitute(situation, choice, unfinished)
        if tasks is None:
            return escalate("no other skill can stand in")
        return revised(tasks, [task.task_id for task in unfinished])

    if (model := situation.model("planner")) is None:
        return match()
    offered = shortlist(situation, choice)
    again = [situation.roster.skill_of(task) for task in unfinished[:_MAX_PLANNED]]
    offered = list(dict.fromkeys([*offered, *again]))

    def validate(move: dict[str, Any]) -> pb.Decision:
        if not move["tasks"]:
            return escalate(clip(move["understanding"], 200))
        reading = Reading(situation, move["tasks"], offered)
        return revised(*reading.checked_revision(unfinished))

    briefing = await Briefing(situation, choice, offered).load()
    closing = f"Trouble: {trouble}\nNumber the new tasks from {Draft(situation).next_id}."
    prompt, schema = briefing.prompt(closing, outputs=True), _schema(model, offered, revising=True)
    return await moves.by_model(
        situation, model, "planner", "revise", prompt, schema, validate, match
    )


def _substitute(
    situation: Situation, choice: Choice, unfinished: Sequence[pb.Task]
) -> list[pb.PlannedTask] | None:
    """The unfinished tasks again, with a like skill in place of each that failed."""
    roster, draft, renamed = situation.roster, Draft(situation), {}
    for task in unfinished:
        skill = roster.skill_of(task)
        if task.state == FAILED:
            if situation.graph.decision_of(task).maker == pb.MAKER_CALLER:
                return None  # The caller named that skill, and the matcher knows no better.
            alike = moves.stand_ins(situation, choice, [task])
            if not (alike := [each for each in alike if each.output_type == skill.output_type]):
                return None
            skill = alike[0]
        new = draft.add(skill)
        renamed[task.task_id] = new.task_id
        new.CopyFrom(task.plan)
        new.task_id, new.assignee, new.skill = renamed[task.task_id], skill.worker, skill.name
    for new in draft.tasks:
        rename(new, renamed)
    try:
        return draft.checked()
    except Invalid:
        return None


def _schema(model: Model, offered: Sequence[Skill], *, revising: bool) -> Schema:
    # A small model may repeat a task until it is cut off. Repeats are merged, but a cut is fatal.
    fitting = model.reply_tokens // _TOKENS_FOR_A_TASK if model.reply_tokens else _MAX_PLANNED
    task = forms.form(
        ["id", "skill"],
        id=forms.text(16),
        skill=forms.one_of(offered),
        instruction=forms.text(200),
        input={"type": "object"},
        depends_on=forms.many(forms.text(16), _MAX_PLANNED),
        input_from={"type": "object", "additionalProperties": {"type": "string"}},
        **({"replaces": forms.text(64)} if revising else {}),
    )
    return forms.form(
        ["understanding", "tasks"],
        understanding=forms.text(240),
        tasks=forms.many(task, max(1, min(fitting, _MAX_PLANNED))),
        uncovered=forms.many(forms.text(120), 3),
    )


def _example(precedent: Precedent) -> str:
    """Only the shape of the plan is shown: its values were another request's, or another user's."""
    tasks = [
        {"id": t.task_id, "skill": f"{t.assignee}.{t.skill}", "depends_on": list(t.depends_on)}
        for t in precedent.plan[:_MAX_PLANNED]
    ]
    return f"A plan that worked for a similar request: {payloads.dumps(tasks)}"
