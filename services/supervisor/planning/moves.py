"""The moves that all strategies share."""

from collections.abc import Sequence
from typing import Any

from cardmesh import v1 as pb
from cardmesh.errors import Invalid, clip
from cardmesh.text.language import localize

from ..run.phrases import say
from ..run.roster import TeamSkill
from .choice import Choice
from .drafting import Draft
from .menu import Move
from .situation import Situation

_ABILITIES = 12
_STAND_IN_SHARE = 0.5


def add(tasks: Sequence[pb.PlannedTask], reason: str, **more: Any) -> pb.Decision:
    return pb.Decision(kind=pb.DECISION_KIND_ADD_TASKS, tasks=tasks, reason=reason, **more)


def proposed(move: Move, tasks: Sequence[pb.PlannedTask], **more: Any) -> pb.Decision:
    """A model's tasks. Any beyond its own are sources that their inputs' types call for."""
    names = [f"{task.assignee}.{task.skill}" for task in tasks]
    reason = f"the model called {', '.join(names[: len(move.tasks)])}"
    if sources := names[len(move.tasks) :]:
        reason += f", whose input needs {', '.join(sources)}"
    more = {"reason": reason, "understanding": clip(move.text), **more}
    return add(tasks, uncovered=[clip(part, 200) for part in move.uncovered], **more)


def spoken(situation: Situation, move: Move) -> pb.Decision:
    """A model's move that adds no task: a question, an answer, or the end of the work."""
    uncovered = [clip(part, 200) for part in move.uncovered]
    if move.question:
        text = "\n\n".join(filter(None, [move.text, move.question]))
        return pb.Decision(
            kind=pb.DECISION_KIND_ASK, reason="the model asks", text=clip(text, 4000)
        )
    if len(situation.declined()) < len(situation.graph.standing()):
        return finish(move.text or "the model called no further skill", uncovered=uncovered)
    if not move.text and not uncovered:
        raise Invalid("call a skill, or answer the user")
    if uncovered and not move.text and not talks(situation):
        return no_skill(situation, "the model found no skill that fits")
    text = move.text or nobody_can(situation)
    reason = "the model answered by itself"
    return pb.Decision(kind=pb.DECISION_KIND_REPLY, reason=reason, text=text, uncovered=uncovered)


def talks(situation: Situation) -> bool:
    """Whether the team replies to a request that no skill fits, where others fail."""
    return situation.roster.settings.strategy in ("router", "handoff")


def finish(reason: str, **more: Any) -> pb.Decision:
    return pb.Decision(kind=pb.DECISION_KIND_FINISH, maker=pb.MAKER_MATCHER, reason=reason, **more)


def matched(draft: Draft, choice: Choice, **more: Any) -> pb.Decision:
    """The matcher's move. If its skills cannot be wired together, the run ends with the cause."""
    decision = add(draft.checked(), choice.reason, uncovered=choice.uncovered, **more)
    decision.follow_up = choice.follow_up
    decision.ruled_out.extend(choice.ruled_out)
    decision.needs_approval = draft.acts_unasked() and not choice.may_act
    return decision


def no_skill(situation: Situation, reason: str) -> pb.Decision:
    text = f"{say(situation.graph, 'no_skill')}\n\n{_abilities(situation)}"
    return finish(reason, text=text)


def small_talk(situation: Situation, choice: Choice, reason: str) -> pb.Decision:
    """What a team says by itself to a message that is for none of its workers."""
    graph = situation.graph
    greeting = localize(situation.roster.settings.greeting, graph.created.language)
    declined = situation.declined()
    if choice.uncovered or declined:
        text = nobody_can(situation)
    else:
        text = greeting or f"{say(graph, 'greeting')} {_abilities(situation)}"
    causes = [f"- {task.assignee}: {task.result.error.message}" for task in declined]
    text = "\n\n".join([text, "\n".join(causes)]).strip()
    return pb.Decision(
        kind=pb.DECISION_KIND_REPLY, maker=pb.MAKER_MATCHER, reason=reason, text=text
    )


def nobody_can(situation: Situation) -> str:
    greeting = localize(situation.roster.settings.greeting, situation.graph.created.language)
    return f"{say(situation.graph, 'no_skill')}\n\n{greeting or _abilities(situation)}"


def _abilities(situation: Situation) -> str:
    roster = situation.roster
    abilities = [each.description or each.skill for each in roster.candidates]
    if len(abilities) > _ABILITIES:
        abilities = [worker.description or worker.name for worker in roster.workers.values()]
    lines = [f"- {clip(ability, 200)}" for ability in abilities[:_ABILITIES]]
    return "\n".join([say(situation.graph, "abilities"), "", *lines])


def stand_ins(
    situation: Situation, choice: Choice, tasks: Sequence[pb.Task] | None = None
) -> list[TeamSkill]:
    """The matcher's next choice for the parts of the request that these tasks did not do."""
    roster, tried = situation.roster, situation.tried()
    found = []
    for task in situation.declined() if tasks is None else tasks:
        part = choice.parts.get(roster.skill_of(task).key, situation.graph.request)
        ranking = roster.matcher.rank(part)
        for match in ranking:
            skill = roster.skills[f"{match.candidate.worker}.{match.candidate.skill}"]
            close = match.score > 0 and match.score >= _STAND_IN_SHARE * ranking[0].score
            if close and skill.key not in tried and not skill.info.side_effects:
                found.append(skill)
                break
    return found
