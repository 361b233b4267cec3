"""Similarity in meaning, from an embedding model that the team may configure."""

import math
from collections.abc import Iterable, Sequence
from operator import mul
from statistics import fmean
from typing import Protocol

from cardmesh.matcher.candidates import Intent

# Models differ in the cosine that they give to unrelated texts, from 0 to 0.8. These find it.
_UNRELATED = [
    "The lid of the jar was left on the windowsill.",
    "Who painted the ceiling of that old chapel?",
    "Describe how glaciers carve valleys.",
    "屋檐下的燕子飞走了吗？",
]


class Embeddings(Protocol):
    """The part of LangChain's `Embeddings` that the matcher uses."""

    def embed_documents(self, texts: list[str]) -> list[list[float]]: ...

    def embed_query(self, text: str) -> list[float]: ...


class EmbeddingIndex:
    def __init__(self, intents: Sequence[Intent], embeddings: Embeddings) -> None:
        self._embeddings = embeddings
        texts = [text for intent in intents for text in intent.texts] + _UNRELATED
        vectors = dict(zip(texts, map(_unit, embeddings.embed_documents(texts)), strict=True))
        self._centres = [_centre(vectors[text] for text in intent.texts) for intent in intents]
        self._chance = fmean(
            _dot(centre, vectors[text]) for centre in self._centres for text in _UNRELATED
        )

    def similarities(self, text: str) -> list[float]:
        """For each intent, from 0 for an unrelated text to 1 for one that means the same."""
        query = _unit(self._embeddings.embed_query(text))
        room = max(1 - self._chance, 1e-6)
        return [max(0.0, _dot(query, centre) - self._chance) / room for centre in self._centres]


def _dot(first: list[float], second: list[float]) -> float:
    return float(sum(map(mul, first, second)))


def _unit(vector: list[float]) -> list[float]:
    length = math.hypot(*vector) or 1.0
    return [value / length for value in vector]


def _centre(vectors: Iterable[list[float]]) -> list[float]:
    return _unit([sum(values) for values in zip(*vectors, strict=True)])
