"""Whether a number may be written in a unit, above all where the data gives it none."""

import re

from cardmesh.checker.evidence.quantities import Quantity, describe
from cardmesh.checker.findings import Fault
from cardmesh.checker.parse.figures import Figure
from cardmesh.checker.parse.labels import names_a_share
from cardmesh.checker.parse.words import terms
from cardmesh.checker.rules.claims import Claim, parent_terms
from cardmesh.text.units import CURRENCIES, NONE, PERCENT, SECOND, is_measure, ratio

COUNTS = ("count", "tally")

_COUNT = re.compile(r"(?i)\b(?:count|number|num)\b|数$|数量")
_PIECES = re.compile(r"(?i)\b(?:units|pieces|quantity|qty|volume|rows)\b|量$")
_MONEY = re.compile(r"(?i)revenue|sales|amount|price|cost|value|profit|[额价费]|收入|成本|利润")
_SHARE = re.compile(r"(?i)rate|ratio|share|percent|pct|change|growth|margin|[率比%幅]")
_PLURAL = re.compile(r"s(?: per \w+)?$")
_COUNTED = ("time", "month", "pieces")
_DAY = 86_400


def takes_unit(quantity: Quantity, figure: Figure) -> bool:
    """Whether a number may be written in the figure's unit, when one of the two has none."""
    held, written = quantity.field.unit, figure.unit
    if held == PERCENT and written == NONE:
        return not figure.noun or figure.step < 1
    if held != NONE or written == NONE:
        return True
    if written == PERCENT and _SHARE.search(quantity.field.label):
        return True
    if quantity.quote or _is_count(quantity):
        return written.dimension in _COUNTED
    # An author who labels a field would have given it its unit too.
    is_marked = quantity.fact.mark.label and is_measure(written) and written != PERCENT
    return not is_marked or written.dimension in _COUNTED


def wrong_unit(claim: Claim, quantity: Quantity, fits: bool) -> Fault | None:
    """`fits` is whether the two units agree, before any label is read."""
    field, unit = quantity.field, claim.figure.unit
    if field.unit == NONE and unit not in (NONE, PERCENT):
        currencies = claim.evidence.currencies_of(quantity.fact)
        is_pieces = _is_count(quantity) or _PIECES.search(field.label)
        is_money = _MONEY.search(field.label) and not is_pieces
        if (currencies or is_money) and unit.dimension in CURRENCIES:
            if currencies and not any(ratio(currency, unit) for currency in currencies):
                message = f"{claim.written} has the wrong currency; the data's is the "
                return Fault("unit", f"{message}{currencies[0].dimension}.")
            if is_money:
                return None
            fits = fits and not is_pieces and not names_a_share(field.label)
        elif currencies and is_money:
            fits = False
        fits = fits and _label_allows(claim, quantity)
    if fits:
        return None
    source = f'a count of "{field.label}"' if quantity.derivation else describe(quantity.fact)
    return Fault("unit", f"{claim.written} has the wrong unit; the data has {source}.")


def _label_allows(claim: Claim, quantity: Quantity) -> bool:
    """Whether a field that has no unit, going by its label, may have the figure's."""
    field, fact, unit = quantity.field, quantity.fact, claim.figure.unit
    word = terms(re.sub(r"[\d.,]+", " ", claim.written))
    if unit == SECOND or quantity.quote or word & (terms(fact.label) | parent_terms(fact)):
        return True
    is_period = unit.dimension == "month" or (unit.dimension == "time" and unit.factor >= _DAY)
    if quantity.derivation == "count" and is_period and claim.evidence.dates_of(fact):
        return True
    if unit.dimension != "pieces" and (fact.mark.label or _is_count(quantity)):
        return False
    counts = _is_count(quantity) or (isinstance(fact.value, int) and _PLURAL.search(field.label))
    is_unnamed = not field.terms & claim.analysis.terms and unit.dimension not in CURRENCIES
    is_another_label = any(len(term) > 1 and term in claim.evidence.by_term for term in word)
    if unit.dimension == "pieces" and not counts:
        return True
    # Any two of these make it a count of something else.
    return bool(counts) + is_unnamed + is_another_label < 2


def _is_count(quantity: Quantity) -> bool:
    return quantity.derivation in COUNTS or bool(_COUNT.search(quantity.field.label))
