"""Scores a text against each of a team's intents.

A score blends the text's TF-IDF cosine with the intent's centroid and with its nearest example,
the share of the text that the intent has words for, and a linear model of the intent's worker,
which pools the evidence of all that worker's skills.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cardmesh.matcher.candidates import Intent
from cardmesh.matcher.meaning import Embeddings, Meanings
from cardmesh.matcher.terms import Token, Vector, subjects, tokenize, weigh
from cardmesh.matcher.vectors import Postings, centroid, separator, unit

_CENTROID_SHARE = 0.25
_NEAREST_SHARE = 0.15
_COVERAGE_SHARE = 0.1
_WORKER_SHARE = 0.5
_UNSEEN_WEIGHT = 1.3

# Pairs are for a team of a few texts and for one of a thousand. With more texts, common words
# become evidence, and an unrelated request scores higher by chance.
_COMMON_WEIGHT = (0.3, 0.8)
_FLOOR = (0.04, 0.2)

_SAME_PHRASING = 0.5
_SAME_MEANING = 0.25


class Fit(NamedTuple):
    score: float
    nearest: float
    """The cosine with the intent's most similar text."""
    on_topic: bool
    """Whether the text shares more with the intent than grammar or a name."""


class Index:
    def __init__(self, intents: Sequence[Intent], embeddings: Embeddings | None) -> None:
        texts = [[tokenize(text) for text in intent.texts] for intent in intents]
        background = [[tokenize(text) for text in intent.background] for intent in intents]
        size = sum(map(len, texts))
        self.floor = _for_size(_FLOOR, size)
        """The score below which a text is taken to be unrelated."""
        self._common_weight = _for_size(_COMMON_WEIGHT, size)

        self._vocabularies = [
            {term for tokens in own + more for term in weigh(tokens, 1.0)}
            for own, more in zip(texts, background, strict=True)
        ]
        spread = Counter(term for vocabulary in self._vocabularies for term in vocabulary)
        self._rarity = {term: _rarity(count, len(intents)) for term, count in spread.items()}
        self._everywhere = {term for term, count in spread.items() if count == len(intents) > 2}
        self._known = Postings([dict.fromkeys(terms, 1.0) for terms in self._vocabularies])

        vectors: list[Vector] = []
        centroids: list[Vector] = []
        self._spans: list[slice] = []
        by_worker: dict[frozenset[str], set[int]] = {}
        for intent, own, more in zip(intents, texts, background, strict=True):
            start = len(vectors)
            vectors += map(self._vector, own)
            self._spans.append(slice(start, len(vectors)))
            vectors += (self._vector(tokens) for tokens in more if tokens)
            centroids.append(centroid(vectors[start:]))
            by_worker.setdefault(intent.workers, set()).update(range(start, len(vectors)))
        self._texts = Postings(vectors)
        self._centroids = Postings(centroids)
        self._workers = Postings(
            [separator(own, vectors, self._texts) for own in by_worker.values()]
        )
        self._worker_of = [list(by_worker).index(intent.workers) for intent in intents]
        self._meanings = Meanings(intents, embeddings) if embeddings and intents else None

    def fits(self, text: str) -> list[Fit]:
        """How well `text` fits each intent, in order."""
        tokens = tokenize(text)
        query = self._vector(tokens)
        topic = subjects(tokens) - self._everywhere
        texts = self._texts.dot(query)
        centroids = self._centroids.dot(query)
        coverage = self._known.dot({term: weight**2 for term, weight in query.items()})
        workers = self._workers.dot(query)

        fits = []
        for place, span in enumerate(self._spans):
            nearest = max(texts[span])
            score = (
                _CENTROID_SHARE * centroids[place]
                + _NEAREST_SHARE * nearest
                + _COVERAGE_SHARE * coverage[place]
                + _WORKER_SHARE * max(workers[self._worker_of[place]], 0.0)
            )
            on_topic = nearest >= _SAME_PHRASING or not topic.isdisjoint(self._vocabularies[place])
            fits.append(Fit(score, nearest, on_topic))
        if self._meanings is None or not tokens:
            return fits
        return [
            Fit((fit.score + meaning) / 2, fit.nearest, fit.on_topic or meaning >= _SAME_MEANING)
            for fit, meaning in zip(fits, self._meanings.similarities(text), strict=True)
        ]

    def _vector(self, tokens: list[Token]) -> Vector:
        terms = weigh(tokens, self._common_weight)
        return unit({t: w * self._rarity.get(t, _UNSEEN_WEIGHT) for t, w in terms.items()})


def _rarity(count: int, intents: int) -> float:
    """From 1 for a term of one intent, down towards 0 for a term that all of them use."""
    return math.sqrt(math.log((intents + 1) / (count + 0.5)) / math.log((intents + 1) / 1.5))


def _for_size(ends: tuple[float, float], texts: int) -> float:
    small, large = ends
    return small + (large - small) * min(math.sqrt(texts / 1000), 1.0)
