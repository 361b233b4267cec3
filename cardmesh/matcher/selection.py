"""Ranks skills against a request, and picks the ones that it needs."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from cardmesh.matcher.terms import Vector, terms, tokenize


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
class Match:
    candidate: Candidate
    score: float
    text: str
    """The part of the request that the skill answers."""


@dataclass(frozen=True)
class Selection:
    matches: tuple[Match, ...]
    uncovered: tuple[str, ...]
    confident: bool


class Embeddings(Protocol):
    def embed_documents(self, texts: list[str]) -> list[list[float]]: ...

    def embed_query(self, text: str) -> list[float]: ...


class Matcher:
    def __init__(self, candidates: Sequence[Candidate], embeddings: Embeddings | None = None):
        self._candidates = tuple(candidates)
        texts = [
            [terms(tokenize(t)) for t in (f"{c.skill} {c.description}", *c.examples)]
            for c in candidates
        ]
        spread = Counter(term for own in texts for term in set().union(*own))
        self._rarity = {term: math.log(1 + len(texts) / n) for term, n in spread.items()}
        self._texts = [[self._unit(vector) for vector in own] for own in texts]

    def _unit(self, vector: Vector) -> Vector:
        weighed = {t: w * self._rarity.get(t, 1.0) for t, w in vector.items()}
        length = math.hypot(*weighed.values())
        return {t: w / length for t, w in weighed.items()}

    def rank(self, request: str) -> list[Match]:
        query = self._unit(terms(tokenize(request)))
        scores = [
            max(sum(w * text.get(t, 0) for t, w in query.items()) for text in own)
            for own in self._texts
        ]
        matches = [Match(c, s, request) for c, s in zip(self._candidates, scores, strict=True)]
        return sorted(matches, key=lambda match: -match.score)

    def select(self, request: str) -> Selection:
        chosen: dict[Candidate, Match] = {}
        for part in (request, *re.split(r"[;,；，]| and ", request)):
            ranked = self.rank(part)
            for match in ranked:
                if match.score >= max(0.15, ranked[0].score):
                    chosen.setdefault(match.candidate, match)
        return Selection(tuple(chosen.values()), (), False)
