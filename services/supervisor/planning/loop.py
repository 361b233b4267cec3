"""The supervisor loop: round after round, each decided with the results so far in view."""

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.errors import Invalid

from ..run.roster import TeamSkill
from . import asking, moves
from .choice import choose
from .drafting import Draft, in_order, required_types
from .menu import Move
from .proposal import Proposal
from .situation import Situation


async def decide(situation: Situation) -> pb.Decision:
    graph, limit = situation.graph, situation.roster.settings.max_rounds
    is_over, too_many = situation.rounds >= limit, f"the limit of {limit} rounds was reached"

    async def match() -> pb.Decision:
        choice = await choose(situation)
        if is_over:
            missed = [choice.parts[s.key] for s in choice.skills if s.key not in situation.tried()]
            return moves.finish(too_many, uncovered=missed)
        if runnable := _runnable(situation, in_order(situation, choice.skills)):
            draft = Draft(situation)
            draft.add(runnable[0])
            return moves.matched(draft, choice)
        if not graph.tasks:
            if situation.roster.settings.greeting and not choice.uncovered:
                return moves.small_talk(situation, choice, choice.reason)
            return moves.no_skill(situation, choice.reason)
        return moves.finish("every skill that the request needs has had its turn")

    def validate(move: Move) -> pb.Decision:
        if not move.tasks:
            return moves.spoken(situation, move)
        proposal = Proposal(situation, move)
        tasks = proposal.checked()
        # A call may be made again once anything else has happened: another task, or an answer.
        latest = [
            task for task in graph.tasks.values() if task.decision == len(graph.run.decisions)
        ]
        if len(repeats := proposal.repeats(tasks, latest)) >= len(latest) > 0:
            raise Invalid("; ".join([*repeats, "call nothing if the results cover the request"]))
        if is_over:
            wanted = [f"{task.assignee}.{task.skill}" for task in tasks]
            return moves.finish(too_many, uncovered=[*move.uncovered, *wanted])
        return moves.proposed(move, tasks)

    return await asking.decide(situation, "loop", validate, match)


def _runnable(situation: Situation, skills: list[TeamSkill]) -> list[TeamSkill]:
    tried = situation.tried()
    return [s for s in skills if s.key not in tried and _has_sources(situation, s)]


def _has_sources(situation: Situation, skill: TeamSkill) -> bool:
    done = [task for task in situation.graph.standing() if task.state in STATES_WITH_RESULT]
    needed = required_types(situation, pb.PlannedTask(assignee=skill.worker, skill=skill.name))
    return set(needed) <= {situation.roster.skill_of(task).output_type for task in done}
