"""Handoff: the entry agent answers small talk itself, and passes the rest to one specialist."""

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT

from . import asking, moves
from .choice import choose
from .drafting import Draft
from .menu import Move
from .proposal import Proposal
from .situation import Situation


async def decide(situation: Situation) -> pb.Decision:
    graph, roster = situation.graph, situation.roster
    if graph.tasks and not situation.declined():
        return moves.finish("the specialist has answered")
    if situation.rounds >= roster.settings.max_hops:
        reason = f"the limit of {roster.settings.max_hops} hops was reached"
        return moves.small_talk(situation, await choose(situation), reason)
    earlier = [task.task_id for task in graph.standing() if task.state not in STATES_WITH_RESULT]

    async def match() -> pb.Decision:
        choice, tried = await choose(situation), situation.tried()
        skills = moves.stand_ins(situation, choice) if graph.tasks else choice.skills
        # One specialist takes the request, with as many of its own skills as that calls for.
        own = [skill for skill in skills if skill.worker == skills[0].worker]
        draft = Draft(situation).add_all(own)
        if not draft.tasks or any(roster.skill_of(task).key in tried for task in draft.tasks):
            return moves.small_talk(situation, choice, "no specialist fits")
        taken = {roster.skill_of(task).key for task in draft.tasks}
        # A skill that takes the specialist's result is how that result is meant to be shown.
        outputs = {roster.skills[key].output_type for key in taken}
        draft.add_all(s for s in skills if outputs & {*roster.needs(s).values(), s.input_type})
        decision = moves.matched(draft, choice, replaces=earlier)
        taken = {roster.skill_of(task).key for task in decision.tasks}
        parts = {
            choice.parts.get(skill.key, graph.request) for skill in skills if skill.key not in taken
        }
        decision.uncovered.extend(sorted(parts - {graph.request}))
        return decision

    def validate(move: Move) -> pb.Decision:
        if not move.tasks:
            return moves.spoken(situation, move)
        tasks = Proposal(situation, move).checked(not_again=graph.tasks.values())
        return moves.proposed(move, tasks, replaces=earlier)

    return await asking.decide(situation, "handoff", validate, match)
