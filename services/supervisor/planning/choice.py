"""The matcher's reading of a request: what to do with no model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cardmesh import v1 as pb
from cardmesh.matcher import Match, is_plain_order
from cardmesh.readers import read_input
from cardmesh.schema.marks import Mark

from ..run.inputs import today_of
from ..run.roster import TeamSkill
from .situation import Situation

_ELLIPSIS = re.compile(
    r"^\W*(and|what about|how about|same for|now for|also for)\b|^\W*(那|换成|再看)|呢\W*$",
    re.IGNORECASE,
)
_ELLIPSIS_LENGTH = 60
# Little more than a value, as in "the last 60 days": a few words with no pause, and no farewell.
_BARE = re.compile(
    r"(?!.*(thank|see you|bye|谢|见))[^\s,，]{1,12}(\s+[^\s,，]+){0,4}", re.IGNORECASE
)
_RIVAL_SHARE = 0.7
_FAINT_SCORE = 0.3


@dataclass(frozen=True)
class Choice:
    skills: list[TeamSkill]
    """What the request needs. Empty if nothing fits."""
    parts: dict[str, str]
    """For each of those skills, the part of the request that asks for it."""
    uncovered: list[str]
    follow_up: bool
    reason: str
    may_act: bool = False
    """Whether the request is so plain that a skill with side effects may run on its wording."""
    ruled_out: Sequence[str] = ()


async def choose(situation: Situation) -> Choice:
    request, skills = situation.graph.request, situation.roster.skills
    selection, ranking = await situation.matches()

    def skill_of(match: Match) -> TeamSkill:
        return skills[f"{match.candidate.worker}.{match.candidate.skill}"]

    ranked = [skill_of(match) for match in ranking]
    elliptical = len(request) <= _ELLIPSIS_LENGTH and bool(_ELLIPSIS.search(request))

    def instead(chosen: list[TeamSkill], reason: str, follow_up: bool) -> Choice:
        parts = {skill.key: request for skill in chosen}
        return Choice(chosen, parts, [], follow_up, reason)

    last = situation.history[-1] if situation.history else pb.Turn()
    held = [s for s in _skills_of(last.withdrawn, situation) if stated_input(situation, s)]
    if len(held) == 1 and not selection.confident:  # It will need approval again.
        return replace(instead(held, "the request corrects the previous one", True), may_act=True)
    previous = _previous_skills(situation)
    replaced = {file.name for file in last.files if file not in situation.graph.created.files}
    if replaced and previous and not selection.confident:
        return instead(previous, "the request replaces a file of the previous one", True)
    bare = not (selection.matches or selection.uncovered) and _BARE.fullmatch(request.strip())
    unsure = bare or (elliptical and not selection.confident)
    if unsure and any(stated_input(situation, skill) for skill in previous):
        return instead(previous, "the request varies the previous one", True)
    # "And Oslo?" may give a name that only the worker knows, and that fits other skills as well.
    takes_names = any(Mark.of(f).verbatim for skill in previous for f in skill.fields.values())
    near = [skill_of(m) for m in ranking if m.score >= _RIVAL_SHARE * ranking[0].score]
    is_faint = all(match.score < _FAINT_SCORE for match in selection.matches)
    if elliptical and takes_names and (is_faint or set(near) & set(previous)):
        return instead(previous, "the request varies the previous one", True)
    if selection.matches:
        scores = ", ".join(f"{skill_of(m).key} {m.score:.2f}" for m in selection.matches[:8])
        return Choice(
            skills=[skill_of(match) for match in selection.matches],
            parts={skill_of(match).key: match.text for match in selection.matches},
            uncovered=list(selection.uncovered),
            follow_up=elliptical and bool(previous),
            reason=f"the request matches {scores}",
            may_act=selection.confident and is_plain_order(request),
            ruled_out=selection.ruled_out,
        )
    fitting = [skill for skill in ranked if _has_its_input(situation, skill)]
    if len(fitting) == 1:
        return instead(fitting, f"only {fitting[0].key} takes the values given", False)
    return Choice([], {}, list(selection.uncovered), False, "no skill fits")


def stated_input(situation: Situation, skill: TeamSkill) -> set[str]:
    """The inputs for which the request itself gives a value."""
    graph = situation.graph
    read = read_input(skill.input_schema, graph.request, today=today_of(graph))
    return {name for name in read if not Mark.of(skill.fields[name]).request}


def _previous_skills(situation: Situation) -> list[TeamSkill]:
    """Those of the conversation's last turn with results. A side effect is never implied."""
    turn = next((turn for turn in reversed(situation.history) if turn.tasks), None)
    skills = _skills_of(turn.tasks if turn else (), situation)
    return [skill for skill in skills if not skill.info.side_effects]


def _skills_of(tasks: Sequence[pb.TurnTask], situation: Situation) -> list[TeamSkill]:
    keys = dict.fromkeys(f"{task.assignee}.{task.skill}" for task in tasks)
    return [situation.roster.skills[key] for key in keys if key in situation.roster.skills]


def _has_its_input(situation: Situation, skill: TeamSkill) -> bool:
    given = situation.graph.inputs.keys()
    takes_all = bool(given) and given <= skill.fields.keys()
    return takes_all and not skill.info.side_effects and given >= set(skill.required)
