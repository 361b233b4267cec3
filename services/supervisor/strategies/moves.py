"""The moves that all strategies share, and the way in which a model is asked for one."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

from cardmesh import v1 as pb
from cardmesh.errors import Invalid, clip
from cardmesh.language import localize
from cardmesh.models import Model
from cardmesh.schemas import Schema

from ..phrases import say
from ..roster import Skill
from . import forms
from .choice import Choice
from .drafting import Draft
from .situation import Situation

Role = Literal["planner", "router"]

_ABILITIES = 12
_STAND_IN_SHARE = 0.5


def add(tasks: Sequence[pb.PlannedTask], reason: str, choice: Choice, **more: Any) -> pb.Decision:
    kind = pb.DECISION_KIND_ADD_TASKS
    return pb.Decision(kind=kind, tasks=tasks, reason=reason, follow_up=choice.follow_up, **more)


def finish(reason: str, **more: Any) -> pb.Decision:
    return pb.Decision(kind=pb.DECISION_KIND_FINISH, maker=pb.MAKER_MATCHER, reason=reason, **more)


def matched(draft: Draft, choice: Choice, **more: Any) -> pb.Decision:
    """The matcher's move. If its skills cannot be wired together, the run ends with the cause."""
    decision = add(draft.checked(), choice.reason, choice, uncovered=choice.uncovered, **more)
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
        text = f"{say(graph, 'no_skill')}\n\n{greeting or _abilities(situation)}"
    else:
        text = greeting or f"{say(graph, 'greeting')} {_abilities(situation)}"
    causes = [f"- {task.assignee}: {task.result.error.message}" for task in declined]
    text = "\n\n".join([text, "\n".join(causes)]).strip()
    return pb.Decision(
        kind=pb.DECISION_KIND_REPLY, maker=pb.MAKER_MATCHER, reason=reason, text=text
    )


def _abilities(situation: Situation) -> str:
    roster = situation.roster
    abilities = [each.description or each.skill for each in roster.candidates]
    if len(abilities) > _ABILITIES:
        abilities = [worker.description or worker.name for worker in roster.workers.values()]
    lines = [f"- {clip(ability, 200)}" for ability in abilities[:_ABILITIES]]
    return "\n".join([say(situation.graph, "abilities"), "", *lines])


def left_out(choice: Choice, covered: set[str]) -> list[str]:
    """A problem for each part of the request that the matcher is sure of and no task covers."""
    return [
        f"no task covers {clip(choice.parts[skill.key], 120)!r}, which needs {skill.key}"
        for skill in choice.binding
        if skill.key not in covered
    ]


def offered_skill(key: str, offered: Sequence[Skill]) -> Skill:
    for skill in offered:
        if skill.key == key:
            return skill
    raise Invalid(f"{key!r} is not a choice; choose from: {', '.join(s.key for s in offered)}")


def stand_ins(
    situation: Situation, choice: Choice, tasks: Sequence[pb.Task] | None = None
) -> list[Skill]:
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


def model_for(situation: Situation, role: Role, choice: Choice) -> Model | None:
    trusted = situation.roster.settings.trust_matcher and choice.confident
    return None if trusted else situation.model(role)


def by_matcher(decision: pb.Decision) -> pb.Decision:
    decision.maker = pb.MAKER_MATCHER
    return decision


async def by_model(
    situation: Situation,
    model: Model,
    role: Role,
    prompt_name: str,
    prompt: Callable[[int], str],
    schema: Schema,
    validate: Callable[[dict[str, Any]], pb.Decision],
    otherwise: Callable[[], pb.Decision],
) -> pb.Decision:
    """The model's move if it makes a legal one in three tries, and else the matcher's."""
    settings = situation.roster.settings
    system = f"{settings.prompts.get(role) or _prompt(prompt_name)}\n{settings.instructions}"
    outcome = await model.propose(
        role,
        system.strip(),
        prompt,
        schema,
        validate,
        otherwise,
        accepts=forms.accepted(schema),
        shown=forms.shown(schema),
    )
    decision = outcome.value
    decision.rejections.extend(outcome.rejections)
    decision.maker = pb.MAKER_MATCHER if outcome.degraded else pb.MAKER_MODEL
    decision.reason = clip(decision.reason, 500)
    if isinstance(outcome.degraded, Invalid):
        decision.fallback = "The matcher decided, because the model kept making illegal moves."
        decision.reason += f" (the model's last move was refused: {outcome.rejections[-1]})"
    elif outcome.degraded:
        decision.fallback = f"The matcher decided, because {outcome.degraded}."
    return decision


@cache
def _prompt(name: str) -> str:
    return (Path(__file__).parent / "prompts" / f"{name}.md").read_text("utf-8")
