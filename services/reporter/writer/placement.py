"""Checks that the checker cannot make, because they need to know which fact each id meant."""

import re
from collections.abc import Sequence

from cardmesh.checker.evidence.index import CURRENCY_KEY
from cardmesh.checker.parse.words import blank, terms
from cardmesh.schema.facts import Fact
from cardmesh.text.units import CURRENCIES, ratio, unit_of, unit_pattern

from ..facts.results import is_amount
from ..template.page import Page
from .prompt import FactEntry
from .prose import Refusal

_CLAUSE_END = re.compile(r"[,.;，。；、\n]|\b(?:and|but|while)\b|\Z")


def check_words(page: Page, entries: Sequence[FactEntry]) -> None:
    """Refuses a word, such as a grade, that stands by the label of a like field and not its own."""
    words = [e for e in entries if len(e.leaf.facts) == 1 and not is_amount(e.leaf.fact)]
    text, start = blank(page.text, [(cite.start, cite.end) for cite in page.cites]), 0
    for stop in _CLAUSE_END.finditer(text):
        said = terms(text[start : stop.start()])
        here = {id(cite.fact) for cite in page.cites if start <= cite.start < stop.start()}
        start = stop.end()
        for entry in (e for e in words if id(e.leaf.fact) in here):
            for other in (e for e in words if id(e.leaf.fact) not in here):
                if _is_taken_for(entry.leaf.fact, other.leaf.fact, said):
                    raise Refusal("support", f"{{{entry.id}}} stands where {{{other.id}}} belongs")


def check_currencies(page: Page, facts: Sequence[Fact]) -> set[int]:
    """Where the amounts start that are in their result's own currency. Refuses any other.

    A currency that varies cannot be a mark's unit, so a result gives it in a field of its own.
    """
    held = {fact.task_id: unit_of(fact.text) for fact in facts if CURRENCY_KEY.search(fact.pointer)}
    right = set()
    for cite in page.cites:
        own = held.get(cite.fact.task_id)
        if own is None or cite.fact.unit or not is_amount(cite.fact):
            continue
        after = unit_pattern().match(page.text, cite.end)
        written = unit_of(after[1] if after else page.text[: cite.start][-1:])
        if written.dimension not in CURRENCIES:
            continue
        if ratio(own, written) != 1:
            raise Refusal("support", "an amount is given in the wrong currency")
        right.add(cite.start)
    return right


def _is_taken_for(fact: Fact, other: Fact, said: frozenset[str]) -> bool:
    ours, theirs = terms(fact.label), terms(other.label)
    are_alike = bool(ours & theirs) or bool(fact.mark.values.keys() & other.mark.values.keys())
    if not are_alike or fact.value == other.value or said & (ours - theirs) or ours <= theirs:
        return False
    return 2 * len(said & (theirs - ours)) >= len(theirs - ours) > 0
