"""The four strategies. Each looks at a graph in which nothing is running, and makes one move.

A strategy is asked only when `run.ending.obvious_finish` has not already ended the run.
"""

from cardmesh import v1 as pb

from . import handoff, loop, moves, plan, router
from .drafting import Draft
from .situation import Precedent, Situation

__all__ = ["Precedent", "Situation", "next_decision"]

_STRATEGIES = {
    "loop": loop.decide,
    "router": router.decide,
    "plan": plan.decide,
    "handoff": handoff.decide,
}


async def next_decision(situation: Situation) -> pb.Decision:
    strategy = situation.roster.settings.strategy
    decisions = situation.graph.run.decisions
    if decisions and decisions[-1].otherwise:
        return _after_otherwise(situation)
    if not decisions and (agent := situation.roster.lone_agent):
        tasks = Draft(situation).add_all([agent]).checked()
        return moves.add(tasks, "the team's one agent takes every request", maker=pb.MAKER_MATCHER)
    decision = await _STRATEGIES[strategy](situation)
    skill = situation.roster.skills.get(situation.roster.settings.otherwise)
    if skill is not None and not situation.graph.tasks and not decision.tasks:
        decision.if_declined = decision.kind
        decision.kind, decision.otherwise = pb.DECISION_KIND_ADD_TASKS, True
        decision.reason = "no skill fits, so the team's `otherwise` skill takes the request"
        decision.tasks.extend(Draft(situation).add_all([skill]).checked())
    return decision


def _after_otherwise(situation: Situation) -> pb.Decision:
    if not situation.declined():
        return moves.finish("the team's `otherwise` skill has answered")
    first = situation.graph.run.decisions[-1]
    usual = pb.DECISION_KIND_REPLY if moves.talks(situation) else pb.DECISION_KIND_FINISH
    return pb.Decision(
        kind=first.if_declined or usual,
        maker=first.maker,
        reason="no skill fits, and the team's `otherwise` skill declined",
        text=first.text,
        uncovered=first.uncovered,
        replaces=situation.graph.tasks,
    )
