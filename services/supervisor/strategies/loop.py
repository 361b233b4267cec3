"""The supervisor loop: one task a round, each chosen with the results so far in view."""

from typing import Any

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.errors import Invalid, clip

from ..roster import Skill
from . import forms, moves
from .briefing import Briefing, shortlist
from .choice import Choice, choose
from .drafting import Draft, in_order, required_types
from .situation import Situation

FINISH = "FINISH"
ASK = "ASK"


async def decide(situation: Situation) -> pb.Decision:
    graph, roster = situation.graph, situation.roster
    choice = await choose(situation)
    limit = roster.settings.max_rounds
    if situation.rounds >= limit:
        made_by_model = graph.run.decisions[-1].maker == pb.MAKER_MODEL
        wanted = choice.binding if made_by_model else choice.skills
        missed = [choice.parts[skill.key] for skill in wanted if skill.key not in situation.tried()]
        return moves.finish(f"the limit of {limit} rounds was reached", uncovered=missed)
    model = moves.model_for(situation, "router", choice)
    if model is None:
        return moves.by_matcher(_match(situation, choice))

    # While a part of the request is surely still open, neither finishing nor repeating is legal.
    due = _runnable(situation, in_order(situation, choice.binding))
    offered = shortlist(situation, choice, barred=situation.tried() if due else ())
    offered = [skill for skill in offered if _has_sources(situation, skill)]
    if len(due) >= limit - situation.rounds:
        offered = due
    others = [] if due or (choice.skills and not graph.tasks) else [FINISH]
    if not choice.skills and not graph.run.decisions:
        others.append(ASK)
    if not offered:
        return moves.by_matcher(_match(situation, choice))
    briefing = await Briefing(situation, choice, offered).load()
    legal = [skill.key for skill in offered] + others

    def validate(move: dict[str, Any]) -> pb.Decision:
        reason, instruction = move.get("reason") or "", move.get("instruction") or ""
        if move["next"] == ASK and ASK in legal:
            if not instruction.strip():
                raise Invalid("put the question in `instruction`")
            return pb.Decision(kind=pb.DECISION_KIND_ASK, reason=reason, text=clip(instruction))
        if move["next"] == FINISH and FINISH in legal:
            return moves.finish(reason) if graph.tasks else moves.no_skill(situation, reason)
        skill, draft = roster.skills.get(move["next"]), Draft(situation)
        if skill is not None:
            values = draft.credible(skill, move.get("input"), briefing.results())
            if twin := draft.same_as(skill, values, {}, failed_too=True):
                raise Invalid(f"{skill.key} has already run with that input, as {twin}")
        if skill is None or skill.key not in legal:
            raise Invalid(f"{move['next']!r} is not a choice now; choose from: {', '.join(legal)}")
        draft.add(skill, instruction, values)
        return moves.add(draft.checked(), reason, choice)

    schema = forms.form(
        ["reason", "next", "instruction"],
        reason=forms.text(160),
        next=forms.one_of(offered, *others),
        instruction=forms.text(200),
        **forms.input_for(roster, offered),
    )
    return await moves.by_model(
        situation,
        model,
        "router",
        "loop",
        briefing.prompt(f"You may also choose: {', '.join(others)}" if others else ""),
        schema,
        validate,
        lambda: _match(situation, choice),
    )


def _match(situation: Situation, choice: Choice) -> pb.Decision:
    if runnable := _runnable(situation, in_order(situation, choice.skills)):
        draft = Draft(situation)
        draft.add(runnable[0])
        return moves.matched(draft, choice)
    if not situation.graph.tasks:
        return moves.no_skill(situation, choice.reason)
    return moves.finish("every skill that the request needs has had its turn")


def _runnable(situation: Situation, skills: list[Skill]) -> list[Skill]:
    tried = situation.tried()
    return [s for s in skills if s.key not in tried and _has_sources(situation, s)]


def _has_sources(situation: Situation, skill: Skill) -> bool:
    done = [task for task in situation.graph.standing() if task.state in STATES_WITH_RESULT]
    needed = required_types(situation, pb.PlannedTask(assignee=skill.worker, skill=skill.name))
    return set(needed) <= {situation.roster.skill_of(task).output_type for task in done}
