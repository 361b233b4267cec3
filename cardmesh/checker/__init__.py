"""The checker: traces the figures, dates, names and verdicts in a text to data, with no model."""

from collections.abc import Iterator, Sequence
from typing import Any

from cardmesh.checker.evidence.analysis import Analysis
from cardmesh.checker.evidence.columns import Columns, Expected
from cardmesh.checker.evidence.index import Evidence
from cardmesh.checker.evidence.quantities import Quantity
from cardmesh.checker.findings import (
    Citation,
    Examination,
    Fault,
    Finding,
    Ruling,
    Sentence,
    Support,
)
from cardmesh.checker.parse.prose import Passage, passages
from cardmesh.checker.parse.words import phrase, terms
from cardmesh.checker.rules.amounts import check_figures
from cardmesh.checker.rules.grades import Grades, Levels
from cardmesh.checker.rules.hearsay import check_hearsay
from cardmesh.checker.rules.names import Request, check_dates, check_names, quotation
from cardmesh.checker.rules.series import check_trends
from cardmesh.checker.rules.verdicts import Verdicts
from cardmesh.schema.facts import Fact, facts_of

__all__ = ["Citation", "Examination", "Finding", "Sentence", "check", "examine"]

_MIN_QUOTATION = 5  # Words; a shorter run of them may be in a string by chance.


def check(text: str, data: Any) -> list[Finding]:
    """What `text` says that the JSON value `data` does not bear out; empty if there is nothing.

    The text is English or Chinese, plain or Markdown. A string in `data` may hold JSON or CSV.
    """
    return examine(text, facts_of(data)).findings


def examine(text: str, facts: Sequence[Fact], *, given: str = "") -> Examination:
    """Gives each figure, date and name in `text` a citation or a finding.

    `given` is the user's request. The text may repeat its names, dates and periods, but a figure
    that only the request holds does not pass as a result.
    """
    result = Examination([], [], [])
    for part in examine_each(text, facts, given=given):
        result.findings.extend(part.findings)
        result.citations.extend(part.citations)
        result.sentences.extend(part.sentences)
    return result


def examine_each(text: str, facts: Sequence[Fact], *, given: str = "") -> Iterator[Examination]:
    """Examines one sentence at a time, so that the caller can stop between any two."""
    examiner = _Examiner(facts, given)
    for passage, expected in examiner.columns.expect(passages(text)):
        result = Examination([], [], [])
        rulings, is_cited = examiner.rule(passage, expected)
        for left, right, ruling in sorted(rulings, key=lambda ruling: ruling[:2]):
            start, end = passage.place(left, right)
            if isinstance(ruling, Fault):
                result.findings.append(Finding(start, end, text[start:end], *ruling))
                continue
            citation = Citation(start, end, examiner.sources(ruling.facts), ruling.derivation)
            if not result.citations or citation != result.citations[-1]:
                result.citations.append(citation)
        result.sentences.append(Sentence(passage.start, passage.end, is_cited))
        yield result


class _Examiner:
    def __init__(self, facts: Sequence[Fact], given: str) -> None:
        self._evidence = Evidence(facts)
        self.columns = Columns(self._evidence)
        self._verdicts = Verdicts(self._evidence)
        self._grades = Grades(self._evidence)
        self._levels = Levels(self._evidence)
        self._request = Request(given)
        self._asked = self._request.names(self._evidence)
        self._earlier: list[Quantity] = []

    def rule(self, passage: Passage, expected: Expected) -> tuple[list[Ruling], bool]:
        """The rulings on a passage, and whether it states anything that the data says."""
        words = phrase(passage.text)
        quoted = quotation(words, self._evidence) if len(words) >= _MIN_QUOTATION else None
        if quoted and not quoted.derivation:
            return [(0, len(passage.text), quoted)], True
        analysis = Analysis(passage, self._evidence, self._asked, expected)
        verdicts = [*self._verdicts.check(analysis)]
        verdicts += self._grades.check(analysis, verdicts)
        verdicts += self._levels.check(analysis, tuple(verdicts))
        statements = [
            *verdicts,
            *check_figures(analysis, self._request.figures, self._earlier),
            *check_dates(analysis, self._request),
            *check_trends(analysis),
            *check_hearsay(analysis),
        ]
        names = [
            (start, end, ruling)
            for start, end, ruling in check_names(analysis, self._request)
            if not any(left < end and start < right for left, right, _ in verdicts)
        ]
        is_cited = any(isinstance(ruling, Support) and ruling.facts for *_, ruling in statements)
        return [*statements, *names], is_cited or _restates(analysis, names)

    def sources(self, facts: tuple[Fact, ...]) -> tuple[Fact, ...]:
        """The caller's own facts: a cell of a table in a string is cited to that string."""
        given = (self._evidence.sources[id(fact)] for fact in facts)
        return tuple({id(fact): fact for fact in given}.values())


def _restates(analysis: Analysis, names: list[Ruling]) -> bool:
    """Whether a passage is made of the data's strings. To name a thing says nothing of it."""
    cited = [
        (end - start, ruling.facts[0])
        for start, end, ruling in names
        if isinstance(ruling, Support) and ruling.facts and not ruling.derivation
    ]
    if len({fact.pointer for _, fact in cited}) > 1:
        return True
    if any(fact.label and terms(fact.label) <= analysis.terms for _, fact in cited):
        return True
    return sum(length for length, _ in cited) > 0.7 * len(analysis.text)
