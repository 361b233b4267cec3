"""Whether the words round a cell ask for another cell.

A number that code put in is right, and the checker only guesses what a sentence says of it. So it
is refused only for a better one, which the sentence asks for by name and does not give.
"""

from collections.abc import Collection, Sequence

from cardmesh.checker.evidence.analysis import CLAUSE_END
from cardmesh.checker.evidence.quantities import INDEX, path_of, row_of
from cardmesh.checker.parse.dates import When, dates_in
from cardmesh.checker.parse.prose import Passage, passages
from cardmesh.checker.parse.words import Phrases, blank, label_terms, phrase, terms
from cardmesh.schema.facts import Fact

from ..facts.results import is_amount


def asks_for_another(
    text: str, span: tuple[int, int], own: Fact, facts: Sequence[Fact], given: Collection[Fact]
) -> bool:
    """`own` stands at `span` of the Markdown `text`. `given` are its sentence's sound cells."""
    passage = next(each for each in passages(text) if each.end > span[0])
    inside = [at for at, (start, _) in enumerate(passage.spans) if span[0] <= start < span[1]]
    cell = passage.cell_at(inside[0]) if inside else None
    # A sentence may open with "it", and a table's row or a list's item goes on from its heading.
    words = " | ".join([passage.text, cell.header if cell else "", *passage.context])
    others = [fact for fact in facts if is_amount(fact) and fact != own and fact not in given]
    scope = passage.text if _names(passage.text, own.about[-1:]) else words
    column = (fact for fact in others if path_of(fact) == path_of(own))
    rows = {name for fact in column for name in fact.about} - {*own.about}
    return _names(scope, rows) or _names_another_label(
        words if cell or not inside else _clause(passage, inside), own, others
    )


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
