"""Everyday scales, such as mild to severe: whether a passage names a level that the data lacks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cardmesh.checker.evidence.analysis import Analysis
from cardmesh.checker.evidence.index import Evidence
from cardmesh.checker.evidence.quantities import Phrase, contradiction
from cardmesh.checker.findings import Ruling, Support
from cardmesh.checker.parse.words import Phrases, phrase, terms
from cardmesh.schema.facts import Fact

# Spaces part the levels of a scale, and bars the spellings of a level.
_SCALES = (
    "minimal|极轻 mild|轻度 moderate|中度 moderately-severe|中重度 severe|重度",
    "positive|阳性 negative|阴性 neutral",
    "rising|up|上升 falling|down|下降 steady|stable|flat|持平|平稳",
    "low|低 medium|moderate|中 high|高",
)
_LEVELS = [
    {phrase(word): level for level, words in enumerate(scale.split()) for word in words.split("|")}
    for scale in _SCALES
]
_WORDS = Phrases(word for scale in _LEVELS for word in scale)
_TOO_COMMON = {phrase(word) for word in ("up", "down", "low", "high", "低", "中", "高")}
_NAMES_A_SCALE = terms("band range level grade result trend category")
_UNASSERTED = re.compile(
    r"(?i)\b(?:not|no|if|when|unless|than|from|below|above|would|could|may|can|becomes?)\b|n't"
    r"|[不未没无非若于]|如果|可能"
)


class _Held(NamedTuple):
    fact: Fact
    level: int


def other_levels(word: Phrase) -> set[Phrase]:
    """The words that `word` rules out; empty if it is on no scale."""
    scales = [scale for scale in _LEVELS if word in scale]
    return {other for scale in scales for other, level in scale.items() if level != scale[word]}


class Levels:
    """The facts that are the data's only word on a scale."""

    def __init__(self, evidence: Evidence) -> None:
        held: dict[int, list[_Held]] = defaultdict(list)
        for fact in evidence.facts:
            if isinstance(fact.value, str | bool) and (word := _level_of(fact)):
                for index, scale in enumerate(_LEVELS):
                    held[index] += [_Held(fact, scale[word])] if word in scale else []
        self._held = [
            (_LEVELS[index], facts[0])
            for index, facts in held.items()
            if len({each.level for each in facts}) == 1
        ]

    def check(self, analysis: Analysis, ruled: Sequence[Ruling]) -> Iterator[Ruling]:
        """Rules on each level that is said of its field, unless it has a ruling already."""
        if analysis.passage.is_title or not self._held:
            return
        taken = [ruling[:2] for ruling in ruled]
        found = [each for each in _WORDS.find(analysis.text) if each[2] not in _TOO_COMMON]
        for start, end, word in found:
            left, right = analysis.clause(start, end)
            is_quoted = any(
                m.start <= start and end <= m.end and len(m.key) > len(word)
                for m in analysis.mentions
            )
            if is_quoted or _UNASSERTED.search(analysis.text[left:start].replace("属于", "")):
                continue
            if any(a < end and start < b for a, b in taken):
                continue
            near = terms(f"{analysis.text[left:start]} | {analysis.text[end:right]}")
            for scale, (fact, level) in self._held:
                if word not in scale or not _is_said_of(fact, word, near, analysis):
                    continue
                if scale[word] == level:
                    yield start, end, Support((fact,))
                elif all(scale.get(other) != level for *_, other in found):
                    yield (
                        start,
                        end,
                        contradiction(fact),
                    )
                break


def _level_of(fact: Fact) -> Phrase:
    """The fact's word. A flag such as `is_positive` gives one of two poles."""
    if isinstance(fact.value, str):
        return phrase(fact.value) if len(fact.value) < 20 else ()
    is_pole = fact.pointer.lower().endswith("positive")
    return phrase("positive" if fact.value else "negative") if is_pole else ()


def _is_said_of(fact: Fact, word: Phrase, near: frozenset[str], analysis: Analysis) -> bool:
    is_labelled = bool(near & (terms(fact.label) | _NAMES_A_SCALE))
    if word in _LEVELS[2]:  # Anything may rise or fall, and a figure gives its own direction.
        is_dated = analysis.dates or any(figure.direction for figure in analysis.figures)
        return bool(near & terms(fact.label)) and not is_dated
    # The Chinese words have no other use.
    return is_labelled or not "".join(word).isascii()
