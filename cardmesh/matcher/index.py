"""Scores a text against each of a team's intents.

A score blends the text's TF-IDF cosine with the intent's centroid and with its nearest example,
the share of the text that the intent has words for, and a linear model that tells it from the rest.
In a large team that model is its worker's, which pools the evidence of all the worker's skills.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from cardmesh.matcher.candidates import Intent
from cardmesh.matcher.embeddings import EmbeddingIndex, Embeddings
from cardmesh.matcher.parts import thing_to_make
from cardmesh.matcher.terms import Kind, Token, Vector, names, subjects, tokenize, weigh
from cardmesh.matcher.vectors import Postings, centroid, separator, unit

_CENTROID_SHARE = 0.25
_NEAREST_SHARE = 0.15
_COVERAGE_SHARE = 0.1
_POOL_SHARE = 0.5
_UNSEEN_WEIGHT = 1.3
_TEAM_SUBJECT_WEIGHT = 0.5

# Pairs are for a team of a few texts and for one of a thousand. With more texts, common words
# become evidence, and an unrelated request scores higher by chance.
_COMMON_WEIGHT = (0.3, 0.8)
_FLOOR = (0.035, 0.185)

_SMALL_TEAM = 24
_SAME_PHRASING = 0.5
_FAMILIAR = 0.3
_SAME_MEANING = 0.25


class Fit(NamedTuple):
    score: float
    nearest: float
    """The cosine with the intent's most similar text."""
    familiar: float
    """The share of the text's words, names and common words aside, that the intent knows."""
    on_topic: bool
    """Whether the text shares more with the intent than grammar or a stock name."""


class Index:
    def __init__(self, intents: Sequence[Intent], embeddings: Embeddings | None) -> None:
        texts = [[tokenize(text) for text in intent.texts] for intent in intents]
        background = [[tokenize(text) for text in intent.background] for intent in intents]
        size = sum(map(len, texts))
        self.is_small = len(intents) <= _SMALL_TEAM
        self.floor = _for_size(_FLOOR, size)
        """The score below which a text is taken to be unrelated."""
        self._common_weight = _for_size(_COMMON_WEIGHT, size)

        self._vocabularies = [
            {term for tokens in own + more for term in weigh(tokens, 1.0)}
            for own, more in zip(texts, background, strict=True)
        ]
        spread = Counter(term for vocabulary in self._vocabularies for term in vocabulary)
        self._rarity = {term: _rarity(count, len(intents)) for term, count in spread.items()}
        # What every intent's examples mention and no description does is a stock name.
        labels = (label for intent in intents for label in intent.labels)
        described = {term for label in labels for term in weigh(tokenize(label), 1.0)}
        everywhere = {term for term, count in spread.items() if count == len(intents) > 2}
        self._stock = everywhere - described
        self._rarity |= dict.fromkeys(everywhere & described, _TEAM_SUBJECT_WEIGHT)
        self._known = Postings([dict.fromkeys(terms, 1.0) for terms in self._vocabularies])

        vectors: list[Vector] = []
        centroids: list[Vector] = []
        self._spans: list[slice] = []
        pools = [intent.members if self.is_small else intent.workers for intent in intents]
        pooled: dict[object, set[int]] = defaultdict(set)
        for pool, own, more in zip(pools, texts, background, strict=True):
            start = len(vectors)
            vectors += map(self._vector, own)
            self._spans.append(slice(start, len(vectors)))
            vectors += (self._vector(tokens) for tokens in more if tokens)
            centroids.append(centroid(vectors[start:]))
            pooled[pool].update(range(start, len(vectors)))
        self._texts = Postings(vectors)
        self._centroids = Postings(centroids)
        self._pools = Postings([separator(own, vectors, self._texts) for own in pooled.values()])
        self._pool_of = [list(pooled).index(pool) for pool in pools]
        self._by_meaning = EmbeddingIndex(intents, embeddings) if embeddings and intents else None

    def fits(self, text: str) -> list[Fit]:
        """How well `text` fits each intent, in order."""
        tokens = tokenize(text)
        query = self._vector(tokens)
        about = tokenize(thing_to_make(text))
        topic = subjects(about) - self._stock
        words = [token for token in about if token.kind is not Kind.COMMON]
        only_names = bool(words) and all(word.stem in self._stock for word in words)
        ignored = self._stock | {name for name in names(text) if name not in self._rarity}
        familiarity = self._familiarity([word for word in words if word.stem not in ignored])
        texts = self._texts.dot(query)
        centroids = self._centroids.dot(query)
        coverage = self._known.dot({term: weight**2 for term, weight in query.items()})
        pools = self._pools.dot(query)

        fits = []
        for place, span in enumerate(self._spans):
            nearest = max(texts[span])
            score = (
                _CENTROID_SHARE * centroids[place]
                + _NEAREST_SHARE * nearest
                + _COVERAGE_SHARE * coverage[place]
                + _POOL_SHARE * max(pools[self._pool_of[place]], 0.0)
            )
            on_topic = (
                only_names
                or nearest >= _SAME_PHRASING
                or familiarity[place] >= _FAMILIAR
                or not topic.isdisjoint(self._vocabularies[place])
            )
            fits.append(Fit(score, nearest, familiarity[place], on_topic))
        if self._by_meaning is None or not tokens:
            return fits
        return [
            fit._replace(
                score=(fit.score + meaning) / 2, on_topic=fit.on_topic or meaning >= _SAME_MEANING
            )
            for fit, meaning in zip(fits, self._by_meaning.similarities(text), strict=True)
        ]

    def unexplained(self, text: str, intents: Iterable[int]) -> list[str]:
        """The runs of words in `text` that none of these intents has in its texts."""
        known = set().union(*(self._vocabularies[intent] for intent in intents))
        runs = groupby(tokenize(text), key=lambda t: None if t.stem in known else t.kind)
        joints = {Kind.WORD: " ", Kind.CHARACTER: ""}
        return [joints[kind].join(t.text for t in run) for kind, run in runs if kind in joints]

    def _familiarity(self, words: list[Token]) -> list[float]:
        """A word counts half by its stem and half by its spelling, so a typo still counts."""
        shares: Vector = defaultdict(float)
        for word in words:
            shares[word.stem] += 0.5 / len(words)
            for gram in (grams := word.spelling or (word.stem,)):
                shares[gram] += 0.5 / len(words) / len(grams)
        return self._known.dot(shares)

    def _vector(self, tokens: list[Token]) -> Vector:
        terms = weigh(tokens, self._common_weight)
        return unit({t: w * self._rarity.get(t, _UNSEEN_WEIGHT) for t, w in terms.items()})


def _rarity(count: int, intents: int) -> float:
    """From 1 for a term of one intent, down towards 0 for a term that all of them use."""
    return math.sqrt(math.log((intents + 1) / (count + 0.5)) / math.log((intents + 1) / 1.5))


def _for_size(ends: tuple[float, float], texts: int) -> float:
    small, large = ends
    return small + (large - small) * min(math.sqrt(texts / 1000), 1.0)
