"""Plan-and-execute: a whole graph in one move, revised when something goes wrong."""

from collections.abc import Sequence

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.errors import Invalid, clip
from cardmesh.schema import payloads

from ..run.graph import FAILED
from . import asking, moves
from .choice import Choice, choose
from .drafting import Draft
from .menu import Move
from .proposal import Proposal, rename
from .situation import Precedent, Situation

_PRECEDENT_TASKS = 24
# Another plan may get round these. A permanent failure needs a person, and a refusal stands.
_REVISABLE = {"INVALID_RESULT", "INVALID_INPUT", "DECLINED", "DEADLINE_EXCEEDED"}


async def decide(situation: Situation) -> pb.Decision:
    if situation.graph.tasks:
        return await _review(situation)

    async def match() -> pb.Decision:
        choice = await choose(situation)
        if not choice.skills:
            return moves.no_skill(situation, choice.reason)
        return moves.matched(Draft(situation).add_all(choice.skills), choice)

    def validate(move: Move) -> pb.Decision:
        if not move.tasks:
            return moves.spoken(situation, move)
        return moves.proposed(move, Proposal(situation, move).checked())

    learns = situation.roster.settings.learn_plans and situation.model("planner")
    precedents = await situation.precedents() if learns else []
    hints = "\n".join(map(_example, precedents))
    return await asking.decide(situation, "plan", validate, match, hints=hints)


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
    unfinished = [task for task in graph.standing() if task.state not in STATES_WITH_RESULT]

    async def match() -> pb.Decision:
        choice = await choose(situation)
        tasks = None if conflicts else _substitute(situation, choice, unfinished)
        if tasks is None:
            return escalate("no other skill can stand in")
        replaces = [task.task_id for task in unfinished]
        more = {"revision": revision, "follow_up": choice.follow_up}
        return moves.add(tasks, trouble, replaces=replaces, **more)

    def validate(move: Move) -> pb.Decision:
        if move.question and not move.tasks:
            return moves.spoken(situation, move)
        if not move.tasks:
            return escalate(clip(move.text, 200) or "the model found no other way")
        tasks, replaces = Proposal(situation, move).checked_revision(unfinished)
        return moves.proposed(move, tasks, reason=trouble, replaces=replaces, revision=revision)

    closing = f"Trouble: {trouble}\nNumber the new tasks from {Draft(situation).next_id}."
    return await asking.decide(situation, "revise", validate, match, closing=closing)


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


def _example(precedent: Precedent) -> str:
    """Only the shape of the plan is shown: its values were another request's, or another user's."""
    tasks = [
        {"id": t.task_id, "skill": f"{t.assignee}.{t.skill}", "depends_on": list(t.depends_on)}
        for t in precedent.plan[:_PRECEDENT_TASKS]
    ]
    return f"A plan that worked for a similar request: {payloads.dumps(tasks)}"
