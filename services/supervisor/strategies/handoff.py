"""Handoff: the entry agent answers small talk itself, and passes the rest to one specialist."""

import re
from typing import Any

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.errors import Invalid, clip

from . import forms, moves
from .briefing import Briefing, shortlist
from .choice import Choice, choose
from .drafting import Draft
from .situation import Situation

ANSWER = "ANSWER"

_ANSWER_LENGTH = 1200
_PERSONAL = re.compile(r"\b(i|me|my|you|your|that|it|again)\b|[我你您]|刚才", re.IGNORECASE)


async def decide(situation: Situation) -> pb.Decision:
    graph, roster = situation.graph, situation.roster
    if graph.tasks and not situation.declined():
        return moves.finish("the specialist has answered")
    choice = await choose(situation)
    if situation.rounds >= roster.settings.max_hops:
        reason = f"the limit of {roster.settings.max_hops} hops was reached"
        return moves.small_talk(situation, choice, reason)
    tried = situation.tried()
    earlier = [task.task_id for task in graph.standing() if task.state not in STATES_WITH_RESULT]

    def match() -> pb.Decision:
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

    model = moves.model_for(situation, "router", choice)
    offered = shortlist(situation, choice, barred=tried)
    if model is None or not offered:
        return moves.by_matcher(match())
    may_answer = not any(skill.key not in tried for skill in choice.binding)

    def validate(move: dict[str, Any]) -> pb.Decision:
        reason = move.get("reason") or ""
        if move["next"] == ANSWER and may_answer:
            text = _checked_answer(situation, choice, move.get("answer") or "")
            return pb.Decision(kind=pb.DECISION_KIND_REPLY, reason=reason, text=text)
        skill, draft = moves.offered_skill(move["next"], offered), Draft(situation)
        draft.add(skill, values=draft.credible(skill, move.get("input")))
        tasks = draft.checked()
        missing = moves.left_out(choice, tried | {roster.skill_of(task).key for task in tasks})
        if missing and len(missing) == len(choice.binding):
            raise Invalid(missing[0])
        return moves.add(tasks, reason, choice, replaces=earlier)

    schema = forms.form(
        ["reason", "next"],
        reason=forms.text(160),
        next=forms.one_of(offered, *([ANSWER] if may_answer else [])),
        **forms.input_for(roster, offered),
        answer=forms.text(_ANSWER_LENGTH),
    )
    briefing = await Briefing(situation, choice, offered).load()
    prompt = briefing.prompt("" if may_answer else f"This request needs a skill, not {ANSWER}.")
    return await moves.by_model(
        situation, model, "router", "handoff", prompt, schema, validate, match
    )


def _checked_answer(situation: Situation, choice: Choice, text: str) -> str:
    """General knowledge cannot be checked. What touches the specialists' ground can."""
    if not text.strip():
        raise Invalid("put what you say to the user in `answer`")
    graph = situation.graph
    results = [task.summary for turn in situation.history for task in turn.tasks]
    general = choice.uncovered and not _PERSONAL.search(f"{graph.request}\n{text}")
    if choice.skills or graph.tasks or (results and not general):
        from cardmesh.checker import check  # Slow to import, and most supervisors never need it.

        skills = [skill.info.description for skill in situation.roster.skills.values()]
        if findings := check(text, [graph.request, *results, *skills]):
            raise Invalid(f"only a specialist may state that: {findings[0].message}")
    return clip(text, 4 * _ANSWER_LENGTH)
