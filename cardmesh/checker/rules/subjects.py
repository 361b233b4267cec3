"""Whether a passage gives a real number to the right label, row and date."""

import re

from cardmesh.checker.evidence.analysis import Mention
from cardmesh.checker.evidence.quantities import NumericField, Phrase, Quantity, describe, list_of
from cardmesh.checker.findings import Fault
from cardmesh.checker.parse.dates import When, dates_in
from cardmesh.checker.parse.words import normalize, phrase, terms
from cardmesh.checker.rules.claims import RESPECTIVELY, Claim, parent_terms
from cardmesh.text.units import CURRENCIES, NONE, PERCENT, ratio

_RANGE = re.compile(r"[\d.]+ ?[-–~] ?[\d.]+")
_ATTACHED = re.compile(
    r"(?:[ a-z-]{0,40}?\s(?:in|on|at|for|by|during|as of))?[ (]*"
    r"(?:the |early |late |mid-?\s?|(?:end|start|beginning) of )*"
)
_OPEN_ENDED = re.compile(
    r"(?i)(?:\b(?:since|after|before|until|from|than|with|to|over|versus|vs\.?|an?)|[自从较比])"
    r"\s?(?:the |early |late |mid-)*$"
)
_PICKS_A_ROW = re.compile(
    r"(?i)\b(?:\w{3,}est|best|worst|most|least|top|peak\w*|high|low|m(?:ax|in)imum|first|second"
    r"|last|next|start\w*|beg[aiu]n\w*|initial\w*|end\w*|final\w*|from|between|rang\w+|each"
    r"|every|one|an?other|some|typical\w*|then|earlier|later|previous\w*|reach\w*|single"
    r"|will|tomorrow|\w+day|(?:a|per) (?:day|week|month))\b"
    r"|[最首每各从由某另第]|起初|其次|随后|之[前后间]|[上本这那][周月次]|[明昨后前]天|周[一二三四五六日]"
)
_FEW = 8
_OPENING_NAME = re.compile(
    r"(?!(?:It|We|You|They|He|She|Th(?:is|at|ese|ose|ere)|One|Another|Each|Both|Most|Some)\b)"
    r"((?:[A-Z][a-z]+ ?){1,3}?)(?:'s| (?:ha[sd]|sold|got|gave|took|made|led|won|\w+ed)\b)"
)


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
            rival.terms & claim.noun or claim.is_introduced_as(rival) or analysis.passage.cells
        )
    if analysis.passage.cells and claim.points_to(quantity):
        # A column's heading can only mean a field that the cell's own row has.
        names = claim.evidence.row_names(quantity.fact)
        if not any(names <= claim.evidence.row_names(other.fact) for other in rival.quantities):
            return True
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
    if (
        rival.quantities[0].derivation
        and unit.dimension in CURRENCIES
        and not own.terms & claim.near
    ):
        return False  # The length of a list is no sum of money.
    if unit == own.unit == PERCENT != rival.unit and claim.is_stated_elsewhere(rival):
        return False  # As in a column "Above usual" beside "Usual".
    if unit == NONE or (claim.lead.rstrip(" |").endswith(":") and not claim.fit(own)):
        return True
    if claim.analysis.passage.cells and not claim.fit(own):
        return True
    if rival.unit == NONE:
        return own.unit == NONE and (unit != PERCENT or not claim.figure.direction)
    if ratio(rival.unit, unit) is not None:
        return True
    return not claim.fit(own) and not claim.figure.direction and claim.is_introduced_as(rival)


def wrong_row(claim: Claim, quantity: Quantity) -> Fault | None:
    """The fault, if the passage gives `quantity` to another row, another date or the whole."""
    if quantity.derivation:
        return _other_name(claim, quantity) if quantity.derivation in ("sum", "mean") else None
    return (
        _other_name(claim, quantity)
        or _wrong_date(claim, quantity)
        or _wrong_cell(claim, quantity)
        or _wrong_neighbour(claim, quantity)
        or _not_the_whole(claim, quantity)
    )


def misquoted(claim: Claim, quantity: Quantity) -> Fault | None:
    """A figure from within a string, given to another name or day than the string gives it to."""
    analysis, evidence, text = claim.analysis, claim.evidence, normalize(quantity.fact.text)
    start, end = analysis.clause(claim.figure.start, claim.figure.end)
    words = f" {' '.join(phrase(text))} "
    for *_, key in analysis.within(start, end):
        if key in evidence.captions and key in evidence.strings and not _is_among(key, words):
            label = evidence.strings[key][0].label
            peers = (name for name, facts in evidence.strings.items() if facts[0].label == label)
            if label != quantity.fact.label and any(_is_among(name, words) for name in peers):
                return claim.fault(quantity, _spell(claim, key))
    days, own_days = (
        [when for date in dates for when in date.candidates if when.first == when.last]
        for dates in ([d for d in analysis.dates if start <= d.start < end], dates_in(text))
    )
    if days and own_days and not any(day.holds(other) for day in days for other in own_days):
        return Fault("date", f"{claim.written} belongs to another date: {describe(quantity.fact)}.")
    return None


def _is_among(name: Phrase, words: str) -> bool:
    return f" {' '.join(name)} " in words


def _not_the_whole(claim: Claim, quantity: Quantity) -> Fault | None:
    """One row's number, with nothing to say which row, where the whole has such a number."""
    analysis, figure, field = claim.analysis, claim.figure, quantity.field
    if not quantity.is_row or analysis.passage.cells:
        return None
    if phrase(field.label) in claim.evidence.counters:
        is_numbering = any(m.start <= figure.start < m.end for m in analysis.subjects)
        is_numbering = is_numbering or figure.is_rank or claim.fit(field) > 0
        return None if is_numbering else claim.unfounded()
    if claim.points_to(quantity) or _PICKS_A_ROW.search(analysis.text):
        return None
    # Among the rows of many fields, some value rounds to almost any figure.
    is_inexact = abs(quantity.value) != figure.size and len(claim.evidence.plain_fields) > _FEW
    if is_inexact and not claim.fit(field) and not claim.is_stated_elsewhere(field):
        return claim.unfounded()
    for term in sorted(claim.near):
        for rival in claim.evidence.by_term.get(term, ()):
            is_alike = rival.unit.dimension == field.unit.dimension and (
                not field.terms or field.terms & rival.terms or claim.fit(rival) == 1
            )
            is_whole = rival.wholes and not rival.wholes[0].derivation
            if is_alike and is_whole and not claim.is_stated_elsewhere(rival):
                return claim.fault(quantity, f'"{rival.label}"', rival)
    return None


def _wrong_neighbour(claim: Claim, quantity: Quantity) -> Fault | None:
    """A text that only another row of the same list has, where the number's own is not given."""
    start, end = claim.stretch(quantity.field)
    said = [m.key for m in claim.analysis.subjects if start <= m.start < end]
    beside = [fact.text for fact in claim.evidence.strings_beside(quantity.fact)]
    if not quantity.is_row or {*map(phrase, (*beside, *quantity.about[-1:]))}.intersection(said):
        return None
    for key in said:
        facts = claim.evidence.strings.get(key, ())
        if len(facts) == 1 and len(key) > 1 and list_of(facts[0]) == list_of(quantity.fact):
            return claim.fault(quantity, _spell(claim, key))
    return None


def _other_name(claim: Claim, quantity: Quantity) -> Fault | None:
    own = [phrase(name) for name in quantity.about]
    beside = {phrase(fact.text) for fact in claim.evidence.strings_beside(quantity.fact)}
    rows = quantity.field.rows
    start, end = claim.stretch(quantity.field)
    subjects = claim.analysis.subjects
    scopes = [
        [m.key for m in subjects if start <= m.start < end],
        [m.key for m in subjects if m.start < start],
        *claim.names_above,
    ]
    if claim.analysis.passage.cells:
        scopes[0] += claim.names_above[0]
    elif RESPECTIVELY.search(claim.analysis.text):
        scopes.insert(0, _respective(claim, quantity.field, scopes[0]))
    for place, name in enumerate(own):
        for scope in scopes:
            named = [key for key in scope if place in rows.get(key, ())]
            if name in scope or (named and all(key in own or key in beside for key in named)):
                break
            if named:
                return claim.fault(quantity, _spell(claim, named[-1]))
    if quantity.derivation:
        return None
    if any(key in own or key in beside for scope in scopes for key in scope):
        return _wrong_owner(claim, quantity, {*own, *beside})
    return _wrong_owner(claim, quantity, {*own, *beside}) or _unnamed_row(claim, quantity)


def _wrong_cell(claim: Claim, quantity: Quantity) -> Fault | None:
    """In a table, a text under a field's label must be from the same row as the number."""
    beside = claim.evidence.strings_beside(quantity.fact)
    for cell in claim.analysis.passage.cells:
        said = phrase(claim.analysis.text[cell.start : cell.end])
        own = [fact for fact in beside if phrase(fact.label) == phrase(cell.header)]
        if len(own) != 1 or said in (phrase(own[0].text), phrase(str(own[0].value))):
            continue
        if any(fact.label == own[0].label for fact in claim.evidence.strings.get(said, ())):
            return claim.fault(quantity, _spell(claim, said))
    return None


def _respective(claim: Claim, field: NumericField, names: list[Phrase]) -> list[Phrase]:
    """The name in the same place in its list as the figure is in its own."""
    peers = [index for index, fields in enumerate(claim.matches) if field in fields]
    names = [key for key in names if key in field.rows and key in claim.evidence.strings]
    return [names[peers.index(claim.index)]] if len(names) == len(peers) else []


def _unnamed_row(claim: Claim, quantity: Quantity) -> Fault | None:
    """One row's number, given to a name that the data lacks."""
    about, field = quantity.fact.about, quantity.field
    if len(field.quantities) < 2 or not about or phrase(about[-1]) not in claim.evidence.strings:
        return None
    if claim.is_stated_elsewhere(field):  # Then the opening word names the whole list.
        return None
    opening = _OPENING_NAME.match(claim.analysis.text[: claim.figure.start])
    if opening and not any(term in claim.evidence.by_term for term in terms(opening[1])):
        is_known = all(word in claim.evidence.vocabulary for word in phrase(opening[1]))
        if about[-1][0].isupper() and not is_known:
            return claim.fault(quantity, f'"{opening[1]}"')
    return None


def _wrong_owner(claim: Claim, quantity: Quantity, own: set[Phrase]) -> Fault | None:
    """A number from outside the rows, given to a row that has such a number of its own."""
    named = claim.analysis.names_in(claim.lead)
    if claim.lead.rstrip().endswith(":") and claim.names_above:
        named = [*claim.names_above[0], *named]
    named = [key for key in named if key in claim.evidence.strings]
    field = quantity.field
    if own.intersection(named) or quantity.quote:
        return None
    if not named:
        return _unlabelled_twin(claim, quantity, own)
    for rival in claim.named_fields:
        is_row_of_rival = named[-1] in rival.rows and named[-1] not in field.rows
        if is_row_of_rival and field.terms <= rival.terms and not claim.is_for_later(rival):
            return claim.fault(quantity, _spell(claim, named[-1]))
    return None


def _unlabelled_twin(claim: Claim, quantity: Quantity, own: set[Phrase]) -> Fault | None:
    """The same, where the row is only the sentence's subject and the number has no label."""
    field = quantity.field
    if claim.fit(field) or field.unit == NONE or own & claim.names:
        return None
    for term in sorted(field.terms):
        for twin in claim.evidence.by_term.get(term, ()):
            is_unstated = not any(twin in fields for fields in claim.matches)
            rows = sorted((claim.names & twin.rows.keys()) - field.rows.keys())
            if twin.unit == field.unit and twin.terms <= field.terms and is_unstated and rows:
                return claim.fault(quantity, _spell(claim, rows[0]))
    return None


def _spell(claim: Claim, key: Phrase) -> str:
    mention: Mention | None = next((m for m in claim.analysis.subjects if m.key == key), None)
    return f'"{claim.analysis.text[mention.start : mention.end] if mention else " ".join(key)}"'


def _wrong_date(claim: Claim, quantity: Quantity) -> Fault | None:
    if len(quantity.field.quantities) < 2:
        return None
    own = claim.evidence.dates_of(quantity.fact)
    said = _dates(claim, quantity.field) if own else []
    if not said or any(a.holds(b) or b.holds(a) for a in said for b in own):
        return None
    if len(own) == 2 and any(When(min(own).first, max(own).last).holds(when) for when in said):
        return None
    message = f"{claim.written} belongs to another date: {describe(quantity.fact)}."
    return Fault("date", message)


def _dates(claim: Claim, field: NumericField) -> list[When]:
    """The dates, any of which the figure may be said of."""
    analysis, figure = claim.analysis, claim.figure
    start, end = claim.stretch(field)
    mentions = [d for d in analysis.dates if start <= d.start < end]
    after = next((d for d in mentions if d.start >= figure.end), None)
    is_listed = analysis.passage.cells or RESPECTIVELY.search(analysis.text)
    if after and not is_listed and _ATTACHED.fullmatch(analysis.text, figure.end, after.start):
        mentions = [d for d in mentions if d.start >= after.start]
    periods = [analysis.period(*pair) for pair in analysis.ranges if set(pair) & set(mentions)]
    earlier = max((f.end for f in analysis.figures if f.end <= figure.start), default=None)
    said = [
        when
        for date in mentions
        if not _OPEN_ENDED.search(analysis.text[max(0, date.start - 30) : date.start])
        and (
            is_listed
            or earlier is None
            or not _ATTACHED.fullmatch(analysis.text, earlier, date.start)
        )
        for when in date.candidates
    ]
    if not mentions and (above := analysis.above(figure)):
        dates = dates_in(above[0])
        said = [when for date in dates for when in date.candidates] if len(dates) == 1 else []
    return [*said, *periods]
