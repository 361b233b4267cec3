"""The router: any number of specialists at once, and another pick if one declines."""

from typing import Any

from cardmesh import v1 as pb
from cardmesh.errors import Invalid

from . import forms, moves
from .briefing import Briefing, shortlist
from .choice import choose
from .drafting import Draft
from .situation import Situation


async def decide(situation: Situation) -> pb.Decision:
    graph, roster = situation.graph, situation.roster
    declined = [task.task_id for task in situation.declined()]
    if graph.tasks and not declined:
        return moves.finish("every specialist has answered")
    if situation.rounds >= roster.settings.max_rounds:
        return moves.finish(f"the limit of {roster.settings.max_rounds} rounds was reached")
    choice = await choose(situation)
    tried = situation.tried()

    def nobody(reason: str) -> pb.Decision:
        if graph.tasks:
            return moves.finish("no other specialist fits")
        decision = moves.small_talk(situation, choice, reason)
        decision.uncovered.extend(choice.uncovered)
        return decision

    def match() -> pb.Decision:
        skills = moves.stand_ins(situation, choice) if declined else choice.skills
        draft = Draft(situation, forgiving=True).add_all(skills)
        if not draft.tasks or any(roster.skill_of(task).key in tried for task in draft.tasks):
            return nobody(choice.reason)
        return moves.matched(draft, choice, replaces=declined)

    model = moves.model_for(situation, "router", choice)
    offered = shortlist(situation, choice, barred=tried)
    if model is None or not offered:
        return moves.by_matcher(match())

    def validate(move: dict[str, Any]) -> pb.Decision:
        draft = Draft(situation, forgiving=True)
        for pick in move["tasks"]:
            skill = moves.offered_skill(pick["skill"], offered)
            values = draft.credible(skill, pick.get("input"))
            if not draft.same_as(skill, values, {}):
                draft.add(skill, values=values)
        tasks = draft.checked()
        if missing := moves.left_out(choice, tried | {roster.skill_of(t).key for t in tasks}):
            raise Invalid("; ".join(missing))
        if not tasks:
            return nobody(move.get("reason") or "")
        return moves.add(tasks, move.get("reason") or "", choice, replaces=declined)

    pick = forms.form(["skill"], skill=forms.one_of(offered), **forms.input_for(roster, offered))
    schema = forms.form(
        ["reason", "tasks"], reason=forms.text(60), tasks=forms.many(pick, len(offered) + 2)
    )
    briefing = await Briefing(situation, choice, offered).load()
    return await moves.by_model(
        situation, model, "router", "router", briefing.prompt(), schema, validate, match
    )
