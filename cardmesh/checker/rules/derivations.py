"""Figures that follow by arithmetic from numbers in the data.

Among enough numbers, some pair gives any figure. So the numbers must be ones that the passage
points to, and either the words say which sum was done or the figure is too exact for chance.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, groupby

from cardmesh.checker.evidence.quantities import Quantity, list_of, row_of
from cardmesh.checker.findings import Fault, Support
from cardmesh.checker.parse.directions import leaning
from cardmesh.checker.parse.labels import names_a_share
from cardmesh.checker.parse.words import phrase, terms
from cardmesh.checker.rules.claims import Claim
from cardmesh.text.numbers import parse_number
from cardmesh.text.units import NONE, PERCENT, ratio

_MAX_OPERANDS = 12
_FEW = 8

_DIFFERENCE = re.compile(
    r"(?i)differ|\bgap\b|change|\bthan\b|\bby\s*\||apart|ahead|behind|margin|[差比较]|变化|领先"
)
_SUM = re.compile(r"(?i)total|\bsum|combined|together|\bboth\b|[共总]|[合累]计")
_SHARE = re.compile(r"(?i)\| +of\b|share|account|\brate\b|ma[dk]\w+ up|[占率]")
_RATE = re.compile(r"(?i)\b(?:per|each|average)\b|[每均]")
_TIMES = re.compile(r"(?i)\s?(?:times\b|x\b|×|倍|-?unaccented)")
_THAN = re.compile(r", (?:(?P<more>more|higher)|less|fewer|lower) than(?=[^,;.]*$)")
_TO = re.compile(r"(\w+(?: \w+ly)?) to(?: \w+)? $")
_TOP = re.compile(r"(?i)\btop[ -](\w+)|前([两二三四五2-9])")
_EARLIER = terms("previous baseline old start initial control")


def derive(
    claim: Claim, stated: Mapping[Claim, Quantity], earlier: Sequence[Quantity]
) -> Support | Fault | None:
    """How the figure follows from the data; a fault if it does, but in the other direction."""
    figure = claim.figure
    low, high = figure.bounds()
    said = figure.sign or figure.direction
    if top := _top_rows(claim):
        return top
    fault = None
    for a, b in combinations(_operands(claim, [*stated.values()], earlier), 2):
        are_stated = a.field.unit != NONE and {a, b} <= {*stated.values()}
        if a.field.unit != b.field.unit or not (are_stated or _are_related(claim, a, b)):
            continue
        old, new, is_ordered = _in_order(claim, a, b, stated)
        for how, value in _results(claim, old, new, is_ordered):
            if not value or not low <= abs(value) <= high:
                continue
            is_change = how in ("difference", "change")
            if is_change and is_ordered and said and (said > 0) != (value > 0):
                way = "rise" if value > 0 else "fall"
                change = f"from {old.value:g} to {new.value:g} is a {way}"
                fault = Fault("direction", f"{claim.written} goes the wrong way: {change}.")
            elif how != "change" or not said or (said > 0) == (value > 0):
                return Support((*old.facts, *new.facts), how)
    return fault


def calculate(claim: Claim, said: Sequence[Quantity]) -> Support | None:
    """Arithmetic on the numbers just `said` and those of the rows named, with no word for it."""
    figure, plain = claim.figure, claim.evidence.plain_fields
    if claim.rightful and not _RATE.search(claim.words):
        return None
    pointed = [q for field in plain for q in field.quantities if len(field.quantities) == 1]
    if any(claim.analysis.pointers):
        pointed = [q for f in plain for q in f.quantities if claim.points_to(q)] or pointed
    operands = list(dict.fromkeys([*said, *(pointed if len(pointed) <= _FEW else ())]))
    results: list[tuple[str, float, Sequence[Quantity]]] = []
    for a, b in combinations(operands, 2):
        if factor := a.field.unit == b.field.unit and ratio(a.field.unit, figure.unit):
            results.append(("sum", (a.value + b.value) * factor, (a, b)))
            results.append(("difference", abs(a.value - b.value) * factor, (a, b)))
        if (
            a.field is not b.field
            and min(abs(a.value), abs(b.value)) > 0
            and 1 not in (a.value, b.value)
        ):
            results += [("ratio", x.value / y.value, (x, y)) for x, y in ((a, b), (b, a))]
            results.append(("product", a.value * b.value, (a, b)))
    if _SUM.search(claim.words):  # The total under a list of amounts.
        lists = (said[start:] for start in range(len(said) - 2))
        results += [("sum", sum(q.value for q in each), each) for each in lists]
    for how, value, used in results if figure.unit != PERCENT else ():
        may_round = figure.step < 1 or figure.size >= 100
        if abs(value - figure.size) <= (figure.step / 2 if may_round and how == "ratio" else 1e-9):
            return Support(tuple(fact for quantity in used for fact in quantity.facts), how)
    return None


def wrong_way(claim: Claim, stated: Mapping[Claim, Quantity]) -> Fault | None:
    """The fault in "rose from 9 to 5", where `claim` is the second figure."""
    before = [other for other in stated if other.figure.end <= claim.figure.start]
    if not before or stated[before[-1]].field.unit != stated[claim].field.unit:
        return None
    first = before[-1]
    between = claim.analysis.text[first.figure.end : claim.figure.start]
    change = stated[claim].value - stated[first].value
    if than := _THAN.match(between):
        if first.figure.direction or first.figure.sign or bool(than["more"]) == (change < 0):
            return None
        return Fault("direction", f"{first.written} is not {than[0].strip(', ')} {claim.written}.")
    if re.match(r",? from\b[^,;.]{0,20}$", between) and (verb := _TO.search(first.lead)):
        if leaning(verb[1]) * change <= 0:
            return None
        way = "fall" if change > 0 else "rise"
        return Fault("direction", f"From {claim.written} to {first.written} is a {way}.")
    if (
        verb := re.search(r"(\w+(?: \w+ly)?)(?: in \w+)? from(?: \w+)? $", first.lead)
    ) and re.fullmatch(r"[^;.]{0,40}\bto(?: \w+)? ", between):
        said = 0 if leaning(between) else leaning(verb[1])
    else:
        is_span = re.search(r"[从由]", first.lead) and re.search(r"[至到]\s?$", between)
        said = leaning(between) if is_span else 0
    if said * change >= 0:
        return None
    way = "rise" if change > 0 else "fall"
    return Fault("direction", f"From {first.written} to {claim.written} is a {way}.")


def _top_rows(claim: Claim) -> Support | None:
    """What "the top three" of a list come to, or their share of it."""
    said = _TOP.search(claim.analysis.text[: claim.figure.start])
    try:
        count = int(parse_number(said[1] or said[2])) if said else 0
    except ValueError:
        return None
    low, high = claim.figure.bounds()
    for field in claim.evidence.plain_fields if count > 1 else ():
        for _, group in groupby(field.quantities, lambda quantity: list_of(quantity.fact)):
            rows = sorted(group, key=lambda quantity: -quantity.value)
            part, whole = (sum(row.value for row in some) for some in (rows[:count], rows))
            factor = ratio(field.unit, claim.figure.unit) or 0
            results = {"sum": part * factor}
            if claim.figure.unit == PERCENT != field.unit and whole:
                results["share"] = 100 * part / whole
            for how, value in results.items():
                if len(rows) > count and value and low <= value <= high:
                    return Support(tuple(row.fact for row in rows[:count]), how)
    return None


def _operands(claim: Claim, stated: list[Quantity], earlier: Sequence[Quantity]) -> list[Quantity]:
    evidence, analysis = claim.evidence, claim.analysis
    plain = evidence.plain_fields
    named = [field for field in plain if field.terms & analysis.terms]
    named.sort(key=lambda field: -claim.fit(field))
    if len(claim.names) > 1:  # Two rows are compared, and the unit may tell in what.
        dimension = claim.figure.unit.dimension
        named += [field for field in plain if dimension and field.unit.dimension == dimension]
    if sum(len(field.quantities) for field in plain) <= _FEW or len(plain) == 1:
        named = named if len(named) > 1 else plain
    names = {mention.key for mention in analysis.subjects}
    dates = [when for date in analysis.dates for when in date.candidates]
    pool = [*stated, *(row for quantity in stated for row in evidence.before(quantity))]
    for field in [*named[:_FEW], *(quantity.field for quantity in stated)]:
        rows = field.quantities
        if len(rows) > 2:
            rows = [q for q in rows if names & evidence.row_names(q.fact)]
        if len(rows) > _FEW or not rows:
            rows = []
            for when in dates[:4]:
                held = [
                    q for q in field.quantities if any(map(when.holds, evidence.dates_of(q.fact)))
                ]
                rows += held[:1] + held[-1:]
            if len(dates) < 2 and evidence.dates_of(field.quantities[0].fact):
                places = [field.quantities.index(row) for row in rows] or [-1]
                rows += [field.quantities[place - 1] for place in places if place]
                rows += [field.quantities[0], field.quantities[-1]] if not dates else []
        pool += rows
        if claim.figure.unit == PERCENT and _SHARE.search(claim.words):
            pool += evidence.sums_of(field)[:1]
    return [q for q in dict.fromkeys([*pool, *earlier]) if q.field.quantities and not q.quote][
        :_MAX_OPERANDS
    ]


def _are_related(claim: Claim, a: Quantity, b: Quantity) -> bool:
    named = [field for field in claim.named_fields if not field.quantities[0].derivation]
    rows = a.field.rows.keys() & b.field.rows.keys() & claim.names
    nearest = [m.key for m in claim.analysis.subjects if m.end <= claim.figure.start]
    rows = set([key for key in nearest if key in rows][-1:]) or rows
    if rows and not rows & {*map(phrase, (*a.fact.about, *b.fact.about))}:
        return False
    if named and not any(field.terms & (a.field.terms | b.field.terms) for field in named):
        return False
    if a.field is b.field or a.field.terms & b.field.terms:
        return True
    own = a.field.terms | b.field.terms
    is_named = a.field.terms & claim.analysis.terms and b.field.terms & claim.analysis.terms
    return row_of(a.fact) == row_of(b.fact) and bool(is_named or own & _EARLIER)


def _in_order(
    claim: Claim, a: Quantity, b: Quantity, stated: Mapping[Claim, Quantity]
) -> tuple[Quantity, Quantity, bool]:
    """The number that a change is from, the one that it is to, and whether that is known."""
    text = claim.analysis.text
    places = [_place(claim, quantity, other, stated) for quantity, other in ((a, b), (b, a))]
    pivot = re.search(
        r"\b(?:than|against|versus|vs|compared|over|above|below)\b|(?<![同环占])[比较]", text
    )
    if pivot and None not in places:
        later = [place for place in places if place is not None and place > pivot.start()]
        if later:
            return (a, b, True) if places[0] == min(later) else (b, a, True)
    dates = [claim.evidence.dates_of(quantity.fact) for quantity in (a, b)]
    if all(dates) and min(dates[0]) != min(dates[1]):
        return (a, b, True) if min(dates[0]) < min(dates[1]) else (b, a, True)
    is_old = [bool(terms(" ".join([*q.fact.about, q.fact.label])) & _EARLIER) for q in (a, b)]
    if is_old[0] != is_old[1]:
        return (a, b, True) if is_old[0] else (b, a, True)
    for other, quantity in stated.items():
        if quantity in (a, b) and re.search(r"(?:\bfrom|[从由])\s?$", other.lead):
            return (a, b, True) if quantity is a else (b, a, True)
    return a, b, False


def _place(
    claim: Claim, quantity: Quantity, other: Quantity, stated: Mapping[Claim, Quantity]
) -> int | None:
    """Where the passage names what sets `quantity` apart from `other`."""
    own, theirs = (
        {*map(phrase, (*q.fact.about, q.fact.label)), *claim.evidence.row_names(q.fact)}
        for q in (quantity, other)
    )
    places = [m.start for m in claim.analysis.subjects if m.key in own - theirs]
    places += [c.figure.start for c, held in stated.items() if held is quantity]
    return min(places, default=None)


def _results(
    claim: Claim, old: Quantity, new: Quantity, is_ordered: bool
) -> Iterator[tuple[str, float]]:
    figure, words = claim.figure, claim.words
    is_difference = figure.direction or figure.sign or _DIFFERENCE.search(words)
    factor = ratio(old.field.unit, figure.unit)
    if figure.unit == PERCENT and old.field.unit == NONE:
        is_fraction = max(abs(old.value), abs(new.value)) <= 1
        factor = 100 if is_fraction else 1 if names_a_share(old.field.label) else None
    if _TIMES.match(claim.analysis.text, figure.end):
        yield from (("ratio", x.value / y.value) for x, y in ((old, new), (new, old)) if y.value)
        return
    if figure.unit == NONE != old.field.unit and figure.noun and not figure.noun.isascii():
        return  # It counts something, and they measure something.
    if factor and is_difference:
        yield "difference", (new.value - old.value) * factor
    if factor and _SUM.search(words):
        yield "sum", (new.value + old.value) * factor
    if figure.unit != PERCENT:
        return
    for x, y in ((new, old), (old, new)):
        if y.value and is_difference and (x is new or not is_ordered):
            yield "change", 100 * (x.value - y.value) / abs(y.value)
        if 0 < x.value < y.value and not figure.direction and _SHARE.search(words):
            yield "share", 100 * x.value / y.value
