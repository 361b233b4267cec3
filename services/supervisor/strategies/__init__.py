"""The four strategies. Each looks at a graph in which nothing is running, and makes one move."""

from cardmesh import v1 as pb

from ..graph import CONCLUSIONS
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
    if strategy != "plan" and decisions and decisions[0].maker == pb.MAKER_CALLER:
        reason = "the caller's plan has run"
        return pb.Decision(kind=pb.DECISION_KIND_FINISH, maker=pb.MAKER_CALLER, reason=reason)
    if decisions and decisions[-1].catch_all:
        return _after_otherwise(situation)
    decision = await _STRATEGIES[strategy](situation)
    skill = situation.roster.skills.get(situation.roster.settings.otherwise)
    if skill is not None and not situation.graph.tasks and decision.kind in CONCLUSIONS:
        decision.kind, decision.catch_all = pb.DECISION_KIND_ADD_TASKS, True
        decision.reason = "no skill fits, so the team's `otherwise` skill takes the request"
        decision.tasks.extend(Draft(situation).add_all([skill]).checked())
    return decision


def _after_otherwise(situation: Situation) -> pb.Decision:
    if not situation.declined():
        return moves.finish("the team's `otherwise` skill has answered")
    first = situation.graph.run.decisions[-1]
    talks = situation.roster.settings.strategy in ("router", "handoff")
    return pb.Decision(
        kind=pb.DECISION_KIND_REPLY if talks else pb.DECISION_KIND_FINISH,
        maker=first.maker,
        reason="no skill fits, and the team's `otherwise` skill declined",
        text=first.text,
        uncovered=first.uncovered,
        replaces=situation.graph.tasks,
    )
