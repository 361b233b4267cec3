"""A team's skills, and the intents that their cards describe."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from cardmesh.matcher.terms import tokenize


@dataclass(frozen=True)
class Candidate:
    """A skill as its worker's card describes it."""

    worker: str
    skill: str
    description: str = ""
    examples: tuple[str, ...] = ()
    worker_description: str = ""
    fields: tuple[str, ...] = ()
    """The names, descriptions, labels and choices of the skill's input."""


@dataclass(frozen=True)
class Intent:
    """One thing that a request can ask for: a skill, or several that list the same examples."""

    members: tuple[int, ...]
    """The places of its skills among the candidates."""
    workers: frozenset[str]
    examples: tuple[str, ...]
    labels: tuple[str, ...] = ()
    """The skill's name and description."""
    background: tuple[str, ...] = ()
    """Texts that give its vocabulary, but that no request resembles."""

    @property
    def texts(self) -> tuple[str, ...]:
        return self.labels + self.examples


def intents_of(candidates: Sequence[Candidate]) -> list[Intent]:
    """An intent for each candidate, in order, then one for each set that shares examples."""
    owners: dict[str, dict[int, str]] = defaultdict(dict)
    for place, candidate in enumerate(candidates):
        for example in candidate.examples:
            if wording := _wording(example):
                owners[wording][place] = example

    examples: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for listed in owners.values():
        examples[tuple(listed)].append(next(iter(listed.values())))

    intents = [
        Intent(
            members=(place,),
            workers=frozenset({candidate.worker}),
            examples=tuple(examples.pop((place,), ())),
            labels=_labels(candidate),
            background=(" ; ".join(candidate.fields), candidate.worker_description),
        )
        for place, candidate in enumerate(candidates)
    ]
    for members, shared in examples.items():
        workers = frozenset(candidates[place].worker for place in members)
        intents.append(Intent(members, workers, tuple(shared)))
    return intents


def _labels(candidate: Candidate) -> tuple[str, ...]:
    if _wording(candidate.description) in ("", _wording(candidate.skill)):
        return (candidate.skill,)
    return (candidate.skill, candidate.description)


def _wording(text: str) -> str:
    """Equal for texts that differ only in case, punctuation, inflection or numbers."""
    return " ".join(token.stem for token in tokenize(text))
