"""Putting each passage of a text to all the rules."""

from collections.abc import Iterator, Sequence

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
from cardmesh.schema.facts import Fact

_MIN_QUOTATION = 5  # Words; a shorter run of them may be in a string by chance.


def examine(text: str, facts: Sequence[Fact], *, given: str = "") -> Examination:
    """Gives each figure, date and name in `text` a citation or a finding.

    `given` is the user's request. The text may repeat its names, dates and periods, but a figure
    that only the request holds does not pass as a result.
    """
    result = Examination([], [], [])
    for part in Examiner(facts, given).examine(text):
        result.findings.extend(part.findings)
        result.citations.extend(part.citations)
        result.sentences.extend(part.sentences)
    return result


class Examiner:
    """Indexes some facts once, for a text that may still be growing."""

    def __init__(self, facts: Sequence[Fact], given: str = "") -> None:
        self._evidence = Evidence(facts)
        self._columns = Columns(self._evidence)
        self._verdicts = Verdicts(self._evidence)
        self._grades = Grades(self._evidence)
        self._levels = Levels(self._evidence)
        self._request = Request(given)
        self._asked = self._request.names(self._evidence)
        self._earlier: list[Quantity] = []

    def examine(self, text: str, since: int = 0) -> Iterator[Examination]:
        """One for each sentence from the offset `since` on. What is before is their context."""
        new = (passage for passage in passages(text) if passage.end > since)
        for passage, expected in self._columns.expect(new):
            rulings, is_cited = self._rule(passage, expected)
            result = Examination([], [], [Sentence(passage.start, passage.end, is_cited)])
            for left, right, ruling in sorted(rulings, key=lambda ruling: ruling[:2]):
                start, end = passage.place(left, right)
                if isinstance(ruling, Fault):
                    result.findings.append(Finding(start, end, text[start:end], *ruling))
                    continue
                citation = Citation(start, end, self._sources(ruling.facts), ruling.derivation)
                if citation not in result.citations[-1:]:
                    result.citations.append(citation)
            yield result

    def _rule(self, passage: Passage, expected: Expected) -> tuple[list[Ruling], bool]:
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

    def _sources(self, facts: tuple[Fact, ...]) -> tuple[Fact, ...]:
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
