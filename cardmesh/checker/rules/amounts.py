"""Tracing each figure of a passage to a number in the data."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cardmesh.checker.evidence.analysis import Analysis
from cardmesh.checker.evidence.index import Evidence
from cardmesh.checker.evidence.quantities import NumericField, Quantity, describe
from cardmesh.checker.findings import Fault, Ruling, Support
from cardmesh.checker.parse.figures import Figure
from cardmesh.checker.parse.words import HAN, terms
from cardmesh.checker.rules.claims import Claim
from cardmesh.checker.rules.derivations import calculate, derive, wrong_way
from cardmesh.checker.rules.measures import COUNTS, takes_unit, wrong_unit
from cardmesh.checker.rules.series import check_extremes
from cardmesh.checker.rules.subjects import misquoted, wrong_label, wrong_row
from cardmesh.text.units import NONE, PERCENT, SECOND, ratio

_CUES = {
    "tally": re.compile(
        r"(?i)\w+ (?:out )?of (?:the )?\w+ \w|other|pass|fail|其[中余]|另|中有|通过"
    ),
    "sum": re.compile(r"(?i)total|\bsum|combined|together|overall|\ball\b|[共总]|[合累]计"),
    "mean": re.compile(r"(?i)averag|\bmean\b|\bavg\b|均"),
}
_FRACTION = re.compile(r"(?<![\d/.])([1-9])/([2-9]|10)(?![\d/])")
_RECALLED = 6
_PROSE = re.compile("[，。：:为是]")


class _Match(NamedTuple):
    quantity: Quantity
    derivation: str
    unit_fits: bool


def check_figures(
    analysis: Analysis, request: Sequence[Figure], earlier: list[Quantity]
) -> Iterator[Ruling]:
    """Rules on each figure, and keeps `earlier` up to date with the numbers last cited."""
    matches = [_matches(figure, analysis.evidence) for figure in analysis.figures]
    claims = [Claim(index, analysis, matches) for index in range(len(matches))]
    outcomes = [_trace(claim, found) for claim, found in zip(claims, matches, strict=True)]
    stated = {
        claim: outcome.quantity
        for claim, outcome in zip(claims, outcomes, strict=True)
        if isinstance(outcome, _Match)
    }
    worked_out: list[Quantity] = []
    for claim, outcome in zip(claims, outcomes, strict=True):
        ruling: Fault | Support | None
        if isinstance(outcome, _Match):
            ruling = wrong_way(claim, stated) or Support(outcome.quantity.facts, outcome.derivation)
        elif claim.expected or (outcome and outcome.kind == "direction" and claim.named_fields):
            ruling = outcome
        else:
            derived = derive(claim, stated, earlier) or _fraction(claim)
            if not outcome or (outcome.kind == "subject" and not claim.rightful):
                derived = derived or calculate(claim, [*earlier, *stated.values(), *worked_out])
            ruling = derived if isinstance(derived, Support) else _echo(claim, request)
            ruling = ruling or outcome or derived
            if isinstance(ruling, Support) and ruling.facts:
                field = NumericField("", claim.figure.unit, frozenset())
                worked_out.append(
                    Quantity(claim.figure.size, field, ruling.facts, ruling.derivation)
                )
        yield claim.figure.start, claim.figure.end, ruling or claim.unfounded()
    yield from check_extremes(analysis, stated)
    earlier[:] = [*earlier, *stated.values(), *worked_out][-max(_RECALLED, len(stated)) :]


def _matches(figure: Figure, evidence: Evidence) -> dict[NumericField, list[_Match]]:
    """The quantities that have the figure's value, however the passage describes it."""
    low, high = figure.bounds()
    found: dict[NumericField, list[_Match]] = {}
    for unit in evidence.units:
        factor = ratio(unit, figure.unit)
        factors: list[float] = [factor, 1] if factor and factor != 1 else [1]
        if figure.unit == PERCENT and unit == NONE:
            factors.append(100)
        elif figure.unit == NONE and unit == PERCENT and figure.size < 1:
            factors.append(0.01)
        elif figure.unit.dimension == SECOND.dimension and not unit.dimension:
            factors += [60] if figure.unit.factor == 1 else []
        if figure.is_clock and factor and not figure.unit.per:
            factors.append(factor / 60)  # Hours and minutes, where the data has seconds.
        for scale in factors:
            bounds = (low, high) if scale == 1 else (low / scale, high / scale)
            for quantity in evidence.between(unit, *bounds):
                size = abs(quantity.value) * scale
                is_exact = size == figure.size or math.isclose(size, figure.size, rel_tol=1e-14)
                how = "rounded" if not is_exact else "" if scale == 1 else "converted"
                is_loose = figure.step < 1 or (figure.hedge and scale == 1)
                if quantity.quote and not is_exact and not is_loose:
                    continue
                fits = factor is not None and (
                    scale != 1 or (factor == 1 and takes_unit(quantity, figure))
                )
                match = _Match(quantity, quantity.derivation or how, fits)
                found.setdefault(quantity.field, []).append(match)
    return found


def _trace(claim: Claim, found: dict[NumericField, list[_Match]]) -> _Match | Fault | None:
    """The best match that the passage does not contradict, else what is wrong with the best."""
    ranked = sorted(
        (match for matches in found.values() for match in matches if _is_meant(claim, match)),
        key=lambda match: (
            -claim.fit(match.quantity.field),
            not match.unit_fits,
            bool(match.derivation),
            bool(match.quantity.quote),
        ),
    )
    first: Fault | None = None
    for match in ranked:
        quantity = match.quantity
        fault = (
            wrong_unit(claim, quantity, match.unit_fits)
            or _misplaced(claim, quantity)
            or _wrong_sign(claim, quantity)
        )
        if not fault:
            # A number that the passage names, and misstates, is not excused by an unnamed twin.
            is_twin = claim.fit(quantity.field) < claim.fit(ranked[0].quantity.field) == 1
            is_twin = is_twin or quantity.derivation in ("sum", "mean")
            return first if is_twin and first and first.kind in ("unit", "direction") else match
        # In a table, the right row with the wrong sign says more than any other row does.
        is_own_row = fault.kind == "direction" and bool(claim.analysis.passage.cells)
        first = fault if is_own_row else first or fault
    return first


def _misplaced(claim: Claim, quantity: Quantity) -> Fault | None:
    """Why the figure cannot be `quantity`, though their values agree."""
    own = quantity.field.terms
    is_named_by_row = own and own <= terms(claim.analysis.text)
    if claim.expected and quantity not in claim.expected and not is_named_by_row:
        right = describe(claim.expected[0].fact)
        return Fault("subject", f"{claim.written} is not of this row and column: {right}.")
    is_headed = claim.analysis.passage.cells and claim.named_fields
    is_retold = terms(quantity.fact.text) & (claim.near - terms(claim.written))
    if quantity.quote and is_retold and not is_headed:
        return misquoted(claim, quantity)
    return wrong_label(claim, quantity) or wrong_row(claim, quantity)


def _is_meant(claim: Claim, match: _Match) -> bool:
    """Whether the passage gives any sign of meaning a number that the data does not state."""
    how = match.quantity.derivation
    if how == "span":
        return claim.figure.unit != NONE and match.unit_fits and not claim.named_fields
    if how == "tally" and not _CUES[how].search(claim.analysis.text):
        return False
    if how in COUNTS:
        is_exact = match.quantity.value == claim.figure.size or bool(claim.figure.hedge)
        is_named = claim.figure.noun or claim.figure.unit != NONE or claim.fit(match.quantity.field)
        return is_exact and match.unit_fits and bool(is_named)
    if name := _name_before(match.quantity):
        before = claim.analysis.text[: claim.figure.start].lower()
        return re.sub(r"(?: of| is| was|:)?\s*$", "", before[-40:]).endswith(name)
    if (quote := match.quantity.quote) and quote.noun and quote.unit == NONE:
        # Among words, a number counts what follows it. It cannot be made to count something else.
        said = terms(match.quantity.fact.text) | terms(match.quantity.fact.label)
        is_counting = claim.figure.noun or claim.figure.unit != NONE
        if is_counting and not any(not term.isdigit() for term in said & claim.near):
            return False
    if how:
        return bool(_CUES[how].search(claim.analysis.text[: claim.figure.start] + claim.words))
    if match.derivation and claim.figure.noun and match.quantity.field.unit != NONE:
        # A rounded measure is not what "31 times" counts.
        return bool(claim.fit(match.quantity.field)) or claim.figure.step < 1
    return match.unit_fits or not match.derivation or claim.fit(match.quantity.field) == 1


def _name_before(quantity: Quantity) -> str:
    """What a number ends the name of: in `Zone 2`, it is no figure without `zone`."""
    quote, text = quantity.quote, quantity.fact.text
    if not quote or quote.unit != NONE or len(text) > 20 or _PROSE.search(text):
        return ""
    is_last = quote.noun in ("", "号") or (quote.noun.isascii() and not text.isascii())
    word = re.search(rf"(?:[{HAN}]|[a-z]+) ?$", text[: quote.start].lower())
    return word[0].strip() if word and is_last else ""


def _wrong_sign(claim: Claim, quantity: Quantity) -> Fault | None:
    figure = claim.figure
    if not quantity.value:
        return None
    held = claim.evidence.direction_of(quantity)
    if figure.sign:
        is_wrong = (figure.sign < 0) != (quantity.value < 0) and figure.sign != held
    elif figure.direction:
        # A bare percentage that something "fell by" is a change, and a positive one is a rise.
        is_wrong = figure.direction != (held or (figure.unit == PERCENT) or figure.direction)
    else:
        is_wrong = quantity.value < 0 and not re.search(r"(?i)minus|negative|零下", claim.lead)
    if not is_wrong:
        return None
    way = "negative, or a fall" if held < 0 else "positive, or a rise"
    return Fault(
        "direction", f"{claim.written} goes the wrong way: {describe(quantity.fact)} is {way}."
    )


def _fraction(claim: Claim) -> Support | None:
    """The share that `3/4` states, for either of its two figures."""
    for written in _FRACTION.finditer(claim.analysis.text):
        if written.start() <= claim.figure.start < written.end():
            share = Figure(0, 0, 100 * int(written[1]) / int(written[2]), 1, unit=PERCENT)
            for matches in _matches(share, claim.evidence).values():
                if matches[0].unit_fits and not matches[0].quantity.derivation:
                    return Support(matches[0].quantity.facts, "converted")
    return None


def _echo(claim: Claim, request: Sequence[Figure]) -> Support | None:
    """A period or rank that the request set, a day of the month, or a place in a list."""
    figure = claim.figure
    for asked in request:
        is_period = asked.unit.dimension in ("time", "month") and asked.unit == figure.unit
        is_result = any(
            ratio(field.unit, figure.unit) and field.unit != NONE for field in claim.named_fields
        )
        if asked.size == figure.size and (
            (is_period and not is_result) or (asked.is_rank and figure.is_rank)
        ):
            return Support((), "request")
    if figure.is_rank and not claim.noun and claim.analysis.text.endswith("the ", 0, figure.start):
        for when, facts in claim.evidence.dates.items():  # "Until the 9th"
            if when.first == when.last and when.first[2] == figure.size:
                return Support((facts[0],))
    cell = claim.analysis.passage.cell_at(figure.start)
    is_numbering = cell and re.fullmatch(r"(?i)#|no\.?|rank|序号|排名", cell.header)
    if (
        (figure.is_rank or is_numbering)
        and figure.size >= 1
        and figure.step == 1
        and not figure.sign
    ):
        for (*_, kind), field in claim.evidence.fields.items():
            for quantity in field.quantities if kind == "count" else ():
                if figure.size <= quantity.value:
                    return Support((quantity.facts[int(figure.size) - 1],), "position")
    return None
