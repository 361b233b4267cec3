"""Grades in words: whether a passage gives one field's grade to a field like it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from cardmesh.checker.evidence.analysis import CLAUSE_END, Analysis
from cardmesh.checker.evidence.index import Evidence
from cardmesh.checker.evidence.quantities import Phrase, contradiction
from cardmesh.checker.findings import Ruling
from cardmesh.checker.parse.words import Phrases, normalize, phrase
from cardmesh.schema.facts import Fact

_LINK = re.compile(r"(?i)(?:[\s:|\"(]|[为是呈达]|表现|\b(?:is|was|rated|as|to|against)\b)*")
_DENIAL = re.compile(r"(?i)(?:\bnot |n't |[不非未]是?)$")
_BRACKETS = re.compile(r"[()]")
_MAX_GRADE = 4  # Words, or Chinese characters.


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
