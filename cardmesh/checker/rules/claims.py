"""A figure, and what its passage says it is."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from cardmesh.checker.evidence.analysis import CLAUSE_END, Analysis
from cardmesh.checker.evidence.quantities import NumericField, Phrase, Quantity, describe
from cardmesh.checker.findings import Fault
from cardmesh.checker.parse.words import phrase, terms
from cardmesh.schema.facts import Fact
from cardmesh.text.units import NONE

_BRACKET = re.compile(r"\)")
_COPULA = re.compile(r"(?:\s|[:为是达约]|\b(?:is|was|were|are|of|about)\b)+$")
RESPECTIVELY = re.compile("respectively|分别|依次")


def parent_terms(fact: Fact) -> frozenset[str]:
    """The terms of what `fact` is about. A row's number, such as `Week 3`, is not among them."""
    return terms(" | ".join(name for name in fact.about if not re.search(r" \d+$", name)))


class Claim:
    """A figure, and what its passage says it is."""

    def __init__(
        self, index: int, analysis: Analysis, matches: Sequence[Mapping[NumericField, object]]
    ) -> None:
        self.figure = figure = analysis.figures[index]
        self.analysis = analysis
        self.evidence = analysis.evidence
        self.index = index
        self.matches = matches  # For each of the passage's figures, the fields with its value.
        self.lead = analysis.lead(figure)
        self.before = terms(self.lead)
        self.noun = terms(figure.noun) | terms(figure.noun[1:] if not figure.noun.isascii() else "")
        trail = analysis.trail(figure)
        for label in analysis.within(figure.end + 1, figure.end + len(trail)):
            if label.start == figure.end + 1 and trail.startswith(" "):  # "a 14 km detour"
                self.noun |= terms(analysis.text[label.start : label.end])
        self.words = f"{self.lead} | {analysis.text[figure.start : figure.end]} | {trail}"
        self.near = terms(self.words) | self.noun

    def fit(self, field: NumericField) -> float:
        """How much of the field's label stands by the figure, from 0 to 1."""
        return len(field.terms & self.near) / len(field.terms) if field.terms else 0

    @property
    def written(self) -> str:
        return self.analysis.text[self.figure.start : self.figure.end]

    @cached_property
    def named_fields(self) -> list[NumericField]:
        """The fields whose whole label introduces the figure, or is what it counts."""
        said = self.before | self.noun
        if not any(term in self.evidence.by_term for term in said) and not self.lead.strip():
            said = terms(next(iter(self.analysis.passage.context), "")) if self._is_alone else said
        fields = {
            field: None for term in sorted(said) for field in self.evidence.by_term.get(term, ())
        }
        return [field for field in fields if field.terms <= said]

    @property
    def _is_alone(self) -> bool:
        return len(self.analysis.figures) == 1

    @cached_property
    def expected(self) -> list[Quantity]:
        """What the figure must be, if it is alone in a cell whose row and column are known."""
        cell = self.analysis.passage.cell_at(self.figure.start)
        if not cell or sum(cell.start <= f.start < cell.end for f in self.analysis.figures) > 1:
            return []
        return self.analysis.expected.get(cell.start, [])

    def is_introduced_as(self, field: NumericField) -> bool:
        """Whether nothing but a verb such as `is` stands between a label and the figure."""
        key = phrase(field.label)
        return phrase(_COPULA.sub("", self.lead[-60:]))[-len(key) :] == key

    @cached_property
    def rightful(self) -> list[Quantity]:
        """The number that the data has for what the figure is said to be, if it has just one."""
        for field in self.named_fields:
            rows = field.quantities
            rows = rows if len(rows) == 1 else [row for row in rows if self.points_to(row)]
            words = self.before | terms(self.figure.noun)
            # Any other word may make it another thing: "revenue after refunds".
            others = words - field.terms - terms(" ".join(" ".join(name) for name in self.names))
            is_labelled = self.is_introduced_as(field) or self._counts_all(field)
            if (
                len(rows) == 1
                and is_labelled
                and not any(t in self.evidence.by_term for t in others)
            ):
                return rows
        return self.expected

    def _counts_all(self, field: NumericField) -> bool:
        """As in "two runs". But "two easy runs" are only some, and "six times" is no time."""
        noun = self.figure.noun
        is_a_part = " " in noun and not terms(noun.partition(" ")[0]) <= field.terms
        return field.terms <= self.noun and not is_a_part and not (noun and field.unit != NONE)

    def unfounded(self) -> Fault:
        message = f"{self.written} is not in the data, and does not follow from it."
        for right in self.rightful[:1]:
            message += "" if right.derivation else f" The data has {describe(right.fact)}."
        return Fault("figure", message, contradicted=bool(self.rightful))

    def points_to(self, quantity: Quantity) -> bool:
        """Whether the passage gives the name or the date of the row that `quantity` is in."""
        evidence, fact = self.evidence, quantity.fact
        said, dates = self.analysis.pointers
        names = said & evidence.row_names(fact)
        # The label of the list is no row's name, but `Week 3` is.
        return any(key in evidence.strings or key[-1].isdigit() for key in names) or any(
            when.holds(own) for own in evidence.dates_of(fact) for when in dates
        )

    def points_into(self, field: NumericField) -> bool:
        """Whether the passage gives the name or the date of any of the field's rows."""
        return any(self.analysis.pointers) and any(map(self.points_to, field.quantities))

    def is_stated_elsewhere(self, field: NumericField) -> bool:
        """Whether another figure of the passage has one of the field's values."""
        return any(field in found for at, found in enumerate(self.matches) if at != self.index)

    def is_for_later(self, rival: NumericField) -> bool:
        """As `Height` does in "height across 12 sites was 170" and "rose from 160 to 170"."""
        for index in range(self.index + 1, min(self.index + 4, len(self.matches))):
            if rival in self.matches[index]:
                later = Claim(index, self.analysis, self.matches)
                return not self.analysis.passage.cells and not later.named_fields
        return False

    def stretch(self, field: NumericField) -> tuple[int, int]:
        """The text around the figure that no other value of `field` interrupts."""
        figures, text = self.analysis.figures, self.analysis.text
        if self.analysis.passage.cells or RESPECTIVELY.search(text):
            return 0, len(text)
        peers = [f for f, fields in zip(figures, self.matches, strict=True) if field in fields]
        start = max((f.end for f in peers if f.end <= self.figure.start), default=0)
        end = min((f.start for f in peers if f.start >= self.figure.end), default=len(text))
        is_aside = text.endswith("(", 0, self.figure.start)
        cut = (_BRACKET if is_aside else CLAUSE_END).search(text, self.figure.end, end)
        return start, cut.start() if cut else end

    @cached_property
    def names_above(self) -> list[list[Phrase]]:
        return [self.analysis.names_in(text) for text in self.analysis.above(self.figure)]

    @cached_property
    def names(self) -> set[Phrase]:
        """The names from the data in the passage, or else in what it stands under."""
        scopes = [[m.key for m in self.analysis.subjects], *self.names_above[:1]]
        named = ({key for key in scope if key in self.evidence.strings} for scope in scopes)
        return next(filter(None, named), set())

    def fault(self, quantity: Quantity, wrong: str, rival: NumericField | None = None) -> Fault:
        source = describe(quantity.fact)
        if quantity.derivation:
            source = f'the {quantity.derivation} of "{quantity.field.label}"'
        message = f"{self.written} is not a value of {wrong}; the data has it as {source}."
        if rival is None:
            return Fault("subject", message)
        if len(rival.quantities) == 1 and not rival.quantities[0].derivation:
            right = describe(rival.quantities[0].fact)
            return Fault("subject", f"{message} The right one is {right}.")
        # With no row named, the data has no one number for a column's label.
        return Fault("subject", message, contradicted=self.points_into(rival))
