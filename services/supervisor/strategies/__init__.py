"""The four strategies. Each looks at a graph in which nothing is running, and makes one move."""

from cardmesh import v1 as pb

from ..graph import CONCLUSIONS
from . import handoff, loop, moves, plan, router
from .choice import choose
from .drafting import Draft
from .situation import Precedent, Situation

__all__ = ["Precedent", "Situation", "next_decision"]

_OTHERWISE = "no skill fits, so the team's `otherwise` skill takes the request"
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
    if decisions and decisions[-1].reason == _OTHERWISE:
        return await _after_otherwise(situation)
    decision = await _STRATEGIES[strategy](situation)
    skill = situation.roster.skills.get(situation.roster.settings.otherwise)
    unfit = not situation.graph.tasks and decision.kind in CONCLUSIONS
    # A model's own answer to small talk is an answer, not a lack of one.
    if (
        skill is not None
        and unfit
        and not (strategy == "handoff" and decision.maker == pb.MAKER_MODEL)
    ):
        decision.kind, decision.reason, decision.text = pb.DECISION_KIND_ADD_TASKS, _OTHERWISE, ""
        decision.tasks.extend(Draft(situation).add_all([skill]).checked())
        decision.ClearField("uncovered")
    return decision


async def _after_otherwise(situation: Situation) -> pb.Decision:
    if not situation.declined():
        return moves.finish("the team's `otherwise` skill has answered")
    reason = "no skill fits, and the team's `otherwise` skill declined"
    if situation.roster.settings.strategy in ("router", "handoff"):
        decision = moves.small_talk(situation, await choose(situation), reason, excuses=False)
    else:
        decision = moves.no_skill(situation, reason)
    decision.replaces.extend(situation.graph.tasks)
    return decision
