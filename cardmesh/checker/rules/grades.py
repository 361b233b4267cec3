"""Grades in words: an everyday scale such as mild to severe, or one that like fields share."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from cardmesh.checker.evidence.analysis import CLAUSE_END, Analysis
from cardmesh.checker.evidence.index import Evidence
from cardmesh.checker.evidence.quantities import Phrase, contradiction
from cardmesh.checker.findings import Ruling, Support
from cardmesh.checker.parse.words import Phrases, normalize, phrase, terms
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
_LINK = re.compile(r"(?i)(?:[\s:|\"(]|[为是呈达]|表现|\b(?:is|was|rated|as|to|against)\b)*")
_DENIAL = re.compile(r"(?i)(?:\bnot |n't |[不非未]是?)$")
_BRACKETS = re.compile(r"[()]")
_MAX_GRADE = 4  # Words, or Chinese characters.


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
                    yield start, end, contradiction(fact)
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


class _Scale:
    """Fields whose labels end alike, and whose grades do too: "fully proof", "partly proof"."""

    def __init__(self, facts: list[Fact]) -> None:
        self._subjects: dict[Phrase, list[Fact]] = defaultdict(list)
        for fact in facts:
            label = phrase(fact.label)
            for name in (label, label[: -len(_ending(label))]):
                self._subjects[name].append(fact)
        self._grades = {grade for fact in facts for grade in _spellings(fact)}
        self._phrases = Phrases([*self._subjects, *self._grades])

    def faults(self, text: str, start: int, end: int) -> list[Ruling]:
        """For the one grade in a clause, if the one subject next to it has another."""
        found = [(start + a, start + b, key) for a, b, key in self._phrases.find(text[start:end])]
        subjects = [each for each in found if each[2] in self._subjects]
        if len(subjects) != 1:
            return []
        facts = self._subjects[subjects[0][2]]
        if any(key in _spellings(fact) for *_, key in found for fact in facts):
            return []
        for first, second in pairwise(found):
            if subjects[0] in (first, second) and _LINK.fullmatch(text, first[1], second[0]):
                left, right, _ = second if first == subjects[0] else first
                if not _DENIAL.search(text[start:left]):
                    return [(left, right, contradiction(facts[0]))]
        return []


class Grades:
    def __init__(self, evidence: Evidence) -> None:
        alike: dict[tuple[Phrase, str], list[Fact]] = defaultdict(list)
        for fact in evidence.facts:
            label = phrase(fact.label)
            if isinstance(fact.value, str) and len(label) > len(_ending(label)):
                for last in {grade[-1] for grade in _spellings(fact)}:
                    alike[_ending(label), last].append(fact)
        self._scales = [
            _Scale(facts)
            for facts in alike.values()
            if len({fact.label for fact in facts}) > 1 and len({fact.value for fact in facts}) > 1
        ]

    def check(self, analysis: Analysis, ruled: Sequence[Ruling]) -> list[Ruling]:
        """The misplaced grades, apart from those that already have a ruling."""
        text = analysis.text
        cuts = [0, *(cut.end() for cut in CLAUSE_END.finditer(text)), len(text)]
        faults = {
            fault[0]: fault
            for scale in self._scales
            for start, end in pairwise(cuts)
            for fault in scale.faults(text, start, end)
            if not any(left < fault[1] and fault[0] < right for left, right, _ in ruled)
        }
        return list(faults.values())


def _ending(label: Phrase) -> Phrase:
    """The label's last word, which in Chinese is most often two characters."""
    return label[-1:] if "".join(label[-1:]).isascii() else label[-2:]


def _spellings(fact: Fact) -> set[Phrase]:
    """A grade has a word for its degree and one for its kind. So has a gloss in brackets."""
    texts = (
        part for text in (fact.text, str(fact.value)) for part in _BRACKETS.split(normalize(text))
    )
    keys = (phrase(text) for text in texts if not re.search(r"\d", text))
    return {key for key in keys if 1 < len(key) <= _MAX_GRADE}
