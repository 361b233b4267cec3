"""The data's numbers, grouped into fields, and where in the data each one stands."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from cardmesh.checker.findings import Fault
from cardmesh.checker.parse.figures import Figure
from cardmesh.checker.parse.words import phrase
from cardmesh.schema.facts import Fact
from cardmesh.text.units import Unit

Phrase = tuple[str, ...]

INDEX = re.compile(r"/\d+(?=/|$)")


@dataclass(eq=False)
class NumericField:
    """The numbers that share a label and a unit, and differ in what they are about."""

    label: str
    unit: Unit
    terms: frozenset[str]
    quantities: list["Quantity"] = field(default_factory=list)
    blanks: list[Fact] = field(default_factory=list)
    """The rows in which the field is null."""

    @cached_property
    def wholes(self) -> list["Quantity"]:
        """The numbers that are not a row's."""
        return [quantity for quantity in self.quantities if not quantity.is_row]

    @cached_property
    def rows(self) -> dict[Phrase, set[int]]:
        """Each name that the field's numbers are about, and its places in their `about`."""
        rows = defaultdict(set)
        for about in {q.about for q in self.quantities} | {fact.about for fact in self.blanks}:
            for place, name in enumerate(about):
                rows[phrase(name)].add(place)
        return dict(rows)


@dataclass(eq=False, slots=True)
class Quantity:
    """A number that a text may state."""

    value: float
    field: NumericField
    facts: tuple[Fact, ...]
    derivation: str = ""
    quote: Figure | None = None
    """How it is written, if it is one of the figures within a longer string."""

    @property
    def fact(self) -> Fact:
        return self.facts[0]

    @property
    def about(self) -> tuple[str, ...]:
        """What all of its facts are about."""
        pairs = zip(self.facts[0].about, self.facts[-1].about, strict=False)
        return tuple(first for first, last in takewhile(lambda pair: pair[0] == pair[1], pairs))

    @property
    def is_row(self) -> bool:
        """Whether it is one of a list's values, rather than a figure for the whole."""
        is_listed = len(self.field.quantities) > 2 and INDEX.search(self.fact.pointer)
        return bool(is_listed) and not self.derivation and not self.quote


def row_of(fact: Fact) -> tuple[str, str]:
    return fact.task_id, fact.pointer.rpartition("/")[0]


def path_of(fact: Fact) -> str:
    """The pointer that the fact shares with the rest of its column."""
    return INDEX.sub("/*", fact.pointer)


def list_of(fact: Fact) -> tuple[str, str]:
    """The list that holds the fact, or its row."""
    places = [index.start() for index in INDEX.finditer(fact.pointer)]
    return fact.task_id, fact.pointer[: places[-1]] if places else fact.pointer.rsplit("/", 2)[0]


def describe(fact: Fact) -> str:
    """A fact in a few words, for a message."""
    name = " / ".join(filter(None, (*fact.about[-2:], fact.label)))[:160] or "the value"
    return f"{name} = {(fact.text or str(fact.value))[:80]} {fact.unit}".strip()


def contradiction(fact: Fact) -> Fault:
    return Fault("verdict", f"The data says otherwise: {describe(fact)}.")
