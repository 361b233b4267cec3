"""Whether the words round a cell ask for another cell.

A number that code put in is right, and the checker only guesses what a sentence says of it. So it
is refused only for a better one, which the sentence asks for by name and does not give.
"""

from collections.abc import Collection, Sequence
from functools import cached_property

from cardmesh.checker.evidence.analysis import CLAUSE_END
from cardmesh.checker.evidence.quantities import INDEX, path_of, row_of
from cardmesh.checker.parse.dates import When, dates_in
from cardmesh.checker.parse.prose import Passage
from cardmesh.checker.parse.words import Phrases, blank, label_terms, phrase, terms
from cardmesh.schema.facts import Fact

from ..facts.results import is_amount


class Place:
    """Where the number `own` stands: at `span` of the Markdown that `passage` is from."""

    def __init__(
        self,
        passage: Passage,
        span: tuple[int, int],
        own: Fact,
        facts: Sequence[Fact],
        given: Collection[Fact],
    ) -> None:
        """`given` are the other cells that its sentence rightly gives."""
        self._passage = passage
        self._own = own
        self._facts = facts
        self._given = given
        inside = [at for at, (start, _) in enumerate(passage.spans) if span[0] <= start < span[1]]
        cell = passage.cell_at(inside[0]) if inside else None
        # A sentence may open with "it", and a row or a list's item goes on from its heading.
        self._words = " | ".join([passage.text, cell.header if cell else "", *passage.context])
        self._clause = _clause(passage, inside) if inside and not cell else ""

    def has_another_subject(self) -> bool:
        """Whether its clause opens with another row's name, and its own row goes unnamed."""
        if not (opening := phrase(self._clause)) or self._names_its_row():
            return False
        return any(name and opening[: len(name)] == name for name in map(phrase, self._rows()))

    def asks_for_another(self) -> bool:
        scope = self._passage.text if self._names_its_row() else self._words
        return _names(scope, self._rows()) or _names_another_label(
            self._clause or self._words, self._own, self._others
        )

    @cached_property
    def _others(self) -> list[Fact]:
        return [f for f in self._facts if is_amount(f) and f != self._own and f not in self._given]

    def _rows(self) -> set[str]:
        """The names of the other rows in its column."""
        path = path_of(self._own)
        column = (fact for fact in self._others if path_of(fact) == path)
        return {name for fact in column for name in fact.about} - {*self._own.about}

    def _names_its_row(self) -> bool:
        return _names(self._passage.text, self._own.about[-1:])


def _names(words: str, names: Collection[str]) -> bool:
    days = _dates(words)
    return any(Phrases(map(phrase, names)).find(words)) or any(
        day.holds(when) for name in names for when in _dates(name) for day in days
    )


def _names_another_label(words: str, own: Fact, others: Sequence[Fact]) -> bool:
    said = terms(words)
    near = (f for f in others if row_of(f) == row_of(own) or not INDEX.search(f.pointer))
    return any(
        label and label <= said and not label <= label_terms(own.label)
        for label in {label_terms(fact.label) for fact in near}
    )


def _clause(passage: Passage, figure: Sequence[int]) -> str:
    text = blank(passage.text, [(figure[0], figure[-1] + 1)])
    return next(clause for clause in CLAUSE_END.split(text) if "§" in clause)


def _dates(text: str) -> list[When]:
    return [when for date in dates_in(text) if not date.is_bare for when in date.candidates]
