"""Sparse vectors of terms: comparing them, and learning what tells one group from the rest.

This is not scikit-learn because its import costs over a second of CPU and 100 MB. `cardmesh demo`
took 40% longer with it, and has about 20% to spare. A worker that chooses its own skill grew to
153 MB, and its target is 70. The targets are in docs/benchmarks.md.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import mul

from cardmesh.matcher.terms import Vector

_RIVALS_PER_TEXT = 5
_PASSES = 4
_SOFTNESS = 0.5


def unit(vector: Vector) -> Vector:
    length = math.hypot(*vector.values())
    return {term: weight / length for term, weight in vector.items()} if length else {}


def centroid(vectors: Iterable[Vector]) -> Vector:
    total: Vector = defaultdict(float)
    for vector in vectors:
        for term, weight in vector.items():
            total[term] += weight
    return unit(total)


class Postings:
    """Many vectors, arranged so that a query touches only those that share a term with it."""

    def __init__(self, vectors: Sequence[Vector]) -> None:
        self._size = len(vectors)
        self._postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for place, vector in enumerate(vectors):
            for term, weight in vector.items():
                self._postings[term].append((place, weight))

    def dot(self, query: Vector) -> list[float]:
        """The query's dot product with each vector, in order."""
        products = [0.0] * self._size
        for term, weight in query.items():
            for place, other in self._postings.get(term, ()):
                products[place] += weight * other
        return products


def separator(own: set[int], vectors: Sequence[Vector], postings: Postings) -> Vector:
    """Weights whose dot product is near 1 with the `own` unit vectors, and 0 or less with others.

    A linear support vector machine, fitted by dual coordinate descent. Only the nearest of the
    other vectors take part, so that the cost for a whole team grows with its texts alone.
    """
    nearness = postings.dot(centroid(vectors[place] for place in sorted(own)))
    others = sorted(set(range(len(vectors))) - own, key=nearness.__getitem__, reverse=True)
    order = sorted(own) + others[: _RIVALS_PER_TEXT * len(own)]
    random.Random(0).shuffle(order)

    weights: Vector = defaultdict(float)
    pulls = dict.fromkeys(order, 0.0)
    for place in order * _PASSES:
        vector, pull = vectors[place], pulls[place]
        output = sum(map(mul, map(weights.__getitem__, vector), vector.values()))
        wanted = pull + ((place in own) - output - _SOFTNESS * pull) / (1 + _SOFTNESS)
        pulls[place] = max(wanted, 0.0) if place in own else min(wanted, 0.0)
        if step := pulls[place] - pull:
            for term, weight in vector.items():
                weights[term] += step * weight
    return {term: weight for term, weight in weights.items() if weight}
