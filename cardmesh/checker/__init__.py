"""The checker: traces the figures, dates, names and verdicts in a text to data, with no model."""

from collections.abc import Iterator, Sequence
from typing import Any

from cardmesh.checker.amounts import check_figures
from cardmesh.checker.evidence import Evidence, Quantity
from cardmesh.checker.findings import (
    Citation,
    Examination,
    Fault,
    Finding,
    Ruling,
    Sentence,
)
from cardmesh.checker.names import Request, check_dates, check_names, quotation
from cardmesh.checker.prose import Passage, passages
from cardmesh.checker.reading import Reading
from cardmesh.checker.verdicts import Verdicts
from cardmesh.checker.words import phrase
from cardmesh.facts import Fact, facts_of

__all__ = ["Citation", "Examination", "Finding", "Sentence", "check", "examine"]

_MIN_QUOTATION = 5  # Words; a shorter run of them may be in a string by chance.


def check(text: str, data: Any) -> list[Finding]:
    """What `text` says that the JSON value `data` does not bear out; empty if there is nothing.

    The text is English or Chinese, plain or Markdown. Strings in `data` may hold JSON, CSV or prose.
    """
    return examine(text, facts_of(data)).findings


def examine(text: str, facts: Sequence[Fact], *, given: str = "") -> Examination:
    """Gives each figure, date and name in `text` a citation or a finding.

    `given` is the user's request. The text may repeat its names, dates and periods, but a figure
    that only the request holds does not pass as a result.
    """
    examiner = _Examiner(facts, given)
    result = Examination([], [], [])
    for passage in passages(text):
        is_cited = False
        for left, right, ruling in sorted(examiner.rule(passage), key=lambda r: r[:2]):
            start, end = passage.place(left, right)
            if isinstance(ruling, Fault):
                result.findings.append(Finding(start, end, text[start:end], *ruling))
                continue
            sources = examiner.sources(ruling.facts)
            citation = Citation(start, end, sources, ruling.derivation)
            if not result.citations or citation != result.citations[-1]:
                result.citations.append(citation)
            is_cited = is_cited or bool(sources)
        result.sentences.append(Sentence(passage.start, passage.end, is_cited))
    return result


class _Examiner:
    def __init__(self, facts: Sequence[Fact], given: str) -> None:
        self._evidence = Evidence(facts)
        self._verdicts = Verdicts(self._evidence)
        self._request = Request(given)
        self._asked = self._request.names(self._evidence)
        self._earlier: list[Quantity] = []

    def rule(self, passage: Passage) -> Iterator[Ruling]:
        words = phrase(passage.text)
        if len(words) >= _MIN_QUOTATION and (quoted := quotation(words, self._evidence)):
            yield 0, len(passage.text), quoted
            return
        reading = Reading(passage, self._evidence, self._asked)
        verdicts = [*self._verdicts.check(reading)]
        yield from verdicts
        yield from check_figures(reading, self._request.figures, self._earlier)
        yield from check_dates(reading, self._request)
        for start, end, ruling in check_names(reading, self._request):
            if not any(left < end and start < right for left, right, _ in verdicts):
                yield start, end, ruling

    def sources(self, facts: tuple[Fact, ...]) -> tuple[Fact, ...]:
        """The caller's own facts: a cell of an embedded table is cited to the string that holds it."""
        given = (self._evidence.sources[id(fact)] for fact in facts)
        return tuple({id(fact): fact for fact in given}.values())
