"""The four strategies. Each looks at a graph in which nothing is running, and makes one move."""

from cardmesh import v1 as pb

from . import handoff, loop, plan, router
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
    return await _STRATEGIES[strategy](situation)
