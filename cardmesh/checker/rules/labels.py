"""Whether a passage puts a real number under the right label."""

import re

from cardmesh.checker.evidence.quantities import NumericField, Quantity, describe
from cardmesh.checker.findings import Fault
from cardmesh.checker.parse.words import phrase, terms
from cardmesh.checker.rules.claims import Claim, parent_terms
from cardmesh.text.units import NONE, PERCENT, ratio

_RANGE = re.compile(r"[\d.]+ ?[-–~] ?[\d.]+")


def wrong_label(claim: Claim, quantity: Quantity) -> Fault | None:
    own = quantity.field
    about = parent_terms(quantity.fact)
    if any(
        _is_on_the_scale_of(quantity, field)
        for field in claim.named_fields
        if field.terms <= claim.noun
    ):
        return None
    for rival in claim.named_fields:
        if _is_no_rival(claim, rival, quantity):
            continue
        if rival.terms == own.terms or (rival.terms <= about and _explains(claim, own, rival)):
            continue
        if claim.fit(own) == 1 and not own.terms < rival.terms:
            continue
        if own.terms & claim.noun and not rival.terms & claim.noun:
            continue
        if rival.terms < own.terms and (
            (own.terms - rival.terms) & claim.near or claim.figure.direction
        ):
            continue
        if _could_be(claim, rival, own) and not claim.is_for_later(rival):
            return claim.fault(quantity, f'"{rival.label}"', rival)
    if claim.noun and not claim.fit(own) and not claim.noun & (about | terms(quantity.fact.unit)):
        counted = terms(claim.figure.noun.split(" ")[0]) & claim.noun
        if any(term in claim.evidence.by_term for term in counted):
            message = f"{claim.written} counts something else: {describe(quantity.fact)}."
            return Fault("unit", message)
    return None


def _is_on_the_scale_of(quantity: Quantity, column: NumericField) -> bool:
    """Whether a number may count what a column does, as its total or an end of a bare range."""
    if column.wholes:
        return False
    is_range = quantity.quote and _RANGE.fullmatch(quantity.fact.text)
    return bool(is_range) or quantity.value == sum(row.value for row in column.quantities)


def _is_no_rival(claim: Claim, rival: NumericField, quantity: Quantity) -> bool:
    """Whether a label stands by the figure for another reason than to give that field's value."""
    own, analysis = quantity.field, claim.analysis
    if rival.quantities[0].derivation:  # "In the week" does not announce a number of weeks.
        return not (
            rival.terms & claim.noun or _is_adjacent(claim, rival) or analysis.passage.cells
        )
    if not rival.wholes and not quantity.is_row and own.terms & claim.near:
        return not claim.points_into(rival)
    # A label of the whole may introduce the same measure for one row.
    is_alike = own.terms < rival.terms or (not own.terms and own.unit == rival.unit != NONE)
    is_whole = len(rival.wholes) == len(rival.quantities)
    return is_alike and is_whole and quantity.is_row and claim.points_to(quantity)


def _explains(claim: Claim, own: NumericField, parent: NumericField) -> bool:
    """Whether naming a number's parent is a fair way to introduce it."""
    return bool(claim.fit(own)) or own.unit != parent.unit or not parent.quantities[0].derivation


def _could_be(claim: Claim, rival: NumericField, own: NumericField) -> bool:
    """Whether the figure, as it is written, reads as a value of `rival`."""
    unit = claim.figure.unit
    if unit == NONE or (claim.lead.rstrip(" |").endswith(":") and not claim.fit(own)):
        return True
    if claim.analysis.passage.cells and not claim.fit(own):
        return True
    if rival.unit == NONE:
        return own.unit == NONE and (unit != PERCENT or not claim.figure.direction)
    if ratio(rival.unit, unit) is not None:
        return True
    return not claim.fit(own) and not claim.figure.direction and _is_adjacent(claim, rival)


def _is_adjacent(claim: Claim, rival: NumericField) -> bool:
    """Whether nothing but a verb such as `is` stands between a label and the figure."""
    tail = re.sub(r"(?:\s|[:为是达约]|\b(?:is|was|were|are|of|about)\b)+$", "", claim.lead[-60:])
    key = phrase(rival.label)
    return phrase(tail)[-len(key) :] == key
