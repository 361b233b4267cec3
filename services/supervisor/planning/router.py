"""The router: any number of specialists at once, and another pick if one declines."""

from cardmesh import v1 as pb

from . import asking, moves
from .choice import choose
from .drafting import Draft
from .menu import Move
from .proposal import Proposal
from .situation import Situation


async def decide(situation: Situation) -> pb.Decision:
    graph, roster = situation.graph, situation.roster
    declined = [task.task_id for task in situation.declined()]
    if graph.tasks and not declined:
        return moves.finish("every specialist has answered")
    if situation.rounds >= roster.settings.max_rounds:
        return moves.finish(f"the limit of {roster.settings.max_rounds} rounds was reached")

    async def match() -> pb.Decision:
        choice, tried = await choose(situation), situation.tried()
        skills = moves.stand_ins(situation, choice) if declined else choice.skills
        draft = Draft(situation, forgiving=True).add_all(skills)
        if draft.tasks and not any(roster.skill_of(task).key in tried for task in draft.tasks):
            return moves.matched(draft, choice, replaces=declined)
        if graph.tasks:
            return moves.finish("no other specialist fits")
        decision = moves.small_talk(situation, choice, choice.reason)
        decision.uncovered.extend(choice.uncovered)
        return decision

    def validate(move: Move) -> pb.Decision:
        if not move.tasks:
            return moves.spoken(situation, move)
        tasks = Proposal(situation, move, forgiving=True).checked(not_again=graph.tasks.values())
        return moves.proposed(move, tasks, replaces=declined)

    return await asking.decide(situation, "router", validate, match)
