"""Whether a passage ties a real number to the right label, row and date."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from cardmesh.checker.dates import When, dates_in
from cardmesh.checker.evidence import Field, Phrase, Quantity, describe
from cardmesh.checker.findings import Fault
from cardmesh.checker.reading import CLAUSE_END, Mention, Reading
from cardmesh.checker.units import NONE, PERCENT, ratio
from cardmesh.checker.words import phrase, terms
from cardmesh.facts import Fact

_ATTACHED = re.compile(
    r"(?:[ a-z-]{0,40}?\s(?:in|on|at|for|by|during|as of))?[ (]*"
    r"(?:the |early |late |mid-?\s?|(?:end|start|beginning) of )*"
)
_OPEN_ENDED = re.compile(
    r"(?i)(?:\b(?:since|after|before|until|from|than|with|to|over|versus|vs\.?)|[自从较比])"
    r"\s?(?:the |early |late |mid-)*$"
)
_OPENING_NAME = re.compile(
    r"(?!(?:It|We|You|They|He|She|Th(?:is|at|ese|ose|ere)|One|Another|Each|Both|Most|Some)\b)"
    r"((?:[A-Z][a-z]+ ?){1,3}?)(?:'s| (?:ha[sd]|sold|got|gave|took|made|led|won|\w+ed)\b)"
)
_RESPECTIVELY = re.compile("respectively|分别|依次")


def parent_terms(fact: Fact) -> frozenset[str]:
    """The terms of what `fact` is about. A row's number, such as `Week 3`, is not among them."""
    return terms(" | ".join(name for name in fact.about if not re.search(r" \d+$", name)))


class Claim:
    """A figure, and what its passage says it is."""

    def __init__(
        self, index: int, reading: Reading, matches: Sequence[Mapping[Field, object]]
    ) -> None:
        self.figure = figure = reading.figures[index]
        self.reading = reading
        self.evidence = reading.evidence
        self._index = index
        self._matches = matches  # For each of the passage's figures, the fields with its value.
        self.lead = reading.lead(figure)
        self.before = terms(self.lead)
        self.noun = terms(figure.noun) | terms(figure.noun[1:] if not figure.noun.isascii() else "")
        trail = reading.trail(figure)
        for label in reading.within(figure.end + 1, figure.end + len(trail)):
            if label.start == figure.end + 1 and trail.startswith(" "):  # "a 14 km detour"
                self.noun |= terms(reading.text[label.start : label.end])
        self.words = f"{self.lead} | {reading.text[figure.start : figure.end]} | {trail}"
        self.near = terms(self.words) | self.noun
        self._rivals: dict[Field, Fault | None] = {}

    def fit(self, field: Field) -> float:
        """How much of the field's label stands by the figure, from 0 to 1."""
        return len(field.terms & self.near) / len(field.terms) if field.terms else 0

    def objection(self, quantity: Quantity) -> Fault | None:
        """Why the figure cannot be `quantity`, though their values agree."""
        if quantity.quote and terms(quantity.fact.text) & (self.near - terms(self.written)):
            return None
        if quantity.field not in self._rivals:
            self._rivals[quantity.field] = self._wrong_label(quantity)
        fault = self._rivals[quantity.field]
        if fault or quantity.derivation:
            return fault
        return self._wrong_row(quantity) or self._wrong_date(quantity) or self._wrong_cell(quantity)

    @property
    def written(self) -> str:
        return self.reading.text[self.figure.start : self.figure.end]

    @cached_property
    def named_fields(self) -> list[Field]:
        """The fields whose whole label introduces the figure, or is what it counts."""
        said = self.before | self.noun
        if not any(term in self.evidence.by_term for term in said) and not self.lead.strip():
            said = terms(next(iter(self.reading.passage.context), "")) if self._is_alone else said
        fields = {
            field: None for term in sorted(said) for field in self.evidence.by_term.get(term, ())
        }
        return [field for field in fields if field.terms <= said]

    @property
    def _is_alone(self) -> bool:
        return len(self.reading.figures) == 1

    def _wrong_label(self, quantity: Quantity) -> Fault | None:
        own = quantity.field
        about = parent_terms(quantity.fact)
        for rival in self.named_fields:
            if self._is_spelled_out(rival, own) and not quantity.derivation:
                return self._fault(quantity, f'"{rival.label}"', rival)
            if rival.terms == own.terms or (rival.terms <= about and self._explains(own, rival)):
                continue
            if self.fit(own) == 1 and not own.terms < rival.terms:
                continue
            if own.terms & self.noun and not rival.terms & self.noun:
                continue
            if rival.terms < own.terms and (
                (own.terms - rival.terms) & self.near or self.figure.direction
            ):
                continue
            if self._could_be(rival, own) and not self._belongs_to_a_later_figure(rival):
                return self._fault(quantity, f'"{rival.label}"', rival)
        if self.noun and not self.fit(own) and not self.noun & (about | terms(quantity.fact.unit)):
            counted = terms(self.figure.noun.split(" ")[0]) & self.noun
            if any(term in self.evidence.by_term for term in counted):
                message = f"{self.written} counts something else: {describe(quantity.fact)}."
                return Fault("unit", message)
        return None

    def _is_spelled_out(self, rival: Field, own: Field) -> bool:
        """Whether only small words tell two labels apart, as in `Value of land`, and they stand."""
        is_longer = len(phrase(rival.label)) > len(phrase(own.label))
        is_twin = rival.terms == own.terms and rival.unit == own.unit
        return is_twin and is_longer and phrase(self.lead) == phrase(rival.label)

    def _explains(self, own: Field, parent: Field) -> bool:
        """Whether naming a number's parent is a fair way to introduce it."""
        return bool(self.fit(own)) or own.unit != parent.unit or not parent.quantities[0].derivation

    def _could_be(self, rival: Field, own: Field) -> bool:
        """Whether the figure, as it is written, reads as a value of `rival`."""
        unit = self.figure.unit
        if unit == NONE or (self.lead.rstrip(" |").endswith(":") and not self.fit(own)):
            return True
        if self.reading.passage.cells and not self.fit(own):
            return True
        if rival.unit == NONE:
            return own.unit == NONE and (unit != PERCENT or not self.figure.direction)
        if ratio(rival.unit, unit) is not None:
            return True
        return not self.fit(own) and not self.figure.direction and self._is_adjacent(rival)

    def _is_adjacent(self, rival: Field) -> bool:
        """Whether nothing but a verb such as `is` stands between a label and the figure."""
        tail = re.sub(r"(?:\s|[:为是达约]|\b(?:is|was|were|are|of|about)\b)+$", "", self.lead[-60:])
        key = phrase(rival.label)
        return phrase(tail)[-len(key) :] == key

    def _belongs_to_a_later_figure(self, rival: Field) -> bool:
        """As `Height` does in "height across 12 sites was 170" and "rose from 160 to 170"."""
        for index in range(self._index + 1, min(self._index + 4, len(self._matches))):
            if rival in self._matches[index]:
                later = Claim(index, self.reading, self._matches)
                return not self.reading.passage.cells and not later.named_fields
        return False

    def _stretch(self, field: Field) -> tuple[int, int]:
        """The text around the figure that no other value of `field` interrupts."""
        figures, text = self.reading.figures, self.reading.text
        if self.reading.passage.cells or _RESPECTIVELY.search(text):
            return 0, len(text)
        peers = [f for f, fields in zip(figures, self._matches, strict=True) if field in fields]
        start = max((f.end for f in peers if f.end <= self.figure.start), default=0)
        end = min((f.start for f in peers if f.start >= self.figure.end), default=len(text))
        cut = CLAUSE_END.search(text, self.figure.end, end)
        return start, cut.start() if cut else end

    def _wrong_row(self, quantity: Quantity) -> Fault | None:
        own = [phrase(name) for name in quantity.fact.about]
        beside = {phrase(fact.text) for fact in self.evidence.strings_beside(quantity.fact)}
        rows = quantity.field.rows
        start, end = self._stretch(quantity.field)
        subjects = self.reading.subjects
        scopes = [
            [m.key for m in subjects if start <= m.start < end],
            [m.key for m in subjects if m.start < start],
            *self._names_above,
        ]
        if self.reading.passage.cells:
            scopes[0] += self._names_above[0]
        elif _RESPECTIVELY.search(self.reading.text):
            scopes.insert(0, self._respective(quantity.field, scopes[0]))
        for place, name in enumerate(own):
            for scope in scopes:
                named = [key for key in scope if place in rows.get(key, ())]
                if name in scope or (named and all(key in own or key in beside for key in named)):
                    break
                if named:
                    return self._fault(quantity, self._spell(named[-1]))
        if any(key in own or key in beside for scope in scopes for key in scope):
            return self._wrong_owner(quantity, {*own, *beside})
        return self._wrong_owner(quantity, {*own, *beside}) or self._unnamed_row(quantity)

    def _wrong_cell(self, quantity: Quantity) -> Fault | None:
        """In a table, a text under a field's label must be from the same row as the number."""
        beside = self.evidence.strings_beside(quantity.fact)
        for cell in self.reading.passage.cells:
            said = phrase(self.reading.text[cell.start : cell.end])
            own = [fact for fact in beside if phrase(fact.label) == phrase(cell.header)]
            if len(own) != 1 or said in (phrase(own[0].text), phrase(str(own[0].value))):
                continue
            if any(fact.label == own[0].label for fact in self.evidence.strings.get(said, ())):
                return self._fault(quantity, self._spell(said))
        return None

    def _respective(self, field: Field, names: list[Phrase]) -> list[Phrase]:
        """The name in the same place in its list as the figure is in its own."""
        peers = [index for index, fields in enumerate(self._matches) if field in fields]
        names = [key for key in names if key in field.rows and key in self.evidence.strings]
        return [names[peers.index(self._index)]] if len(names) == len(peers) else []

    def _unnamed_row(self, quantity: Quantity) -> Fault | None:
        """One row's number, given to a name that the data lacks."""
        about, field = quantity.fact.about, quantity.field
        if len(field.quantities) < 2 or not about or phrase(about[-1]) not in self.evidence.strings:
            return None
        opening = _OPENING_NAME.match(self.lead)
        if opening and not any(term in self.evidence.by_term for term in terms(opening[1])):
            is_known = all(word in self.evidence.vocabulary for word in phrase(opening[1]))
            if about[-1][0].isupper() and not is_known and self.reading.text.startswith(self.lead):
                return self._fault(quantity, f'"{opening[1]}"')
        return None

    def _wrong_owner(self, quantity: Quantity, own: set[Phrase]) -> Fault | None:
        """A number from outside the rows, given to a row that has such a number of its own."""
        named = self.reading.names_in(self.lead)
        if self.lead.rstrip().endswith(":") and self._names_above:
            named = [*self._names_above[0], *named]
        named = [key for key in named if key in self.evidence.strings]
        field = quantity.field
        if own.intersection(named) or quantity.quote:
            return None
        if not named:
            return self._unlabelled_twin(quantity, own)
        for rival in self.named_fields:
            is_row_of_rival = named[-1] in rival.rows and named[-1] not in field.rows
            if (
                is_row_of_rival
                and field.terms <= rival.terms
                and not self._belongs_to_a_later_figure(rival)
            ):
                return self._fault(quantity, self._spell(named[-1]))
        return None

    def _unlabelled_twin(self, quantity: Quantity, own: set[Phrase]) -> Fault | None:
        """The same, where the row is only the sentence's subject and the number has no label."""
        field = quantity.field
        if self.fit(field) or field.unit == NONE or own & self.names:
            return None
        for term in sorted(field.terms):
            for twin in self.evidence.by_term.get(term, ()):
                is_unstated = not any(twin in fields for fields in self._matches)
                rows = sorted((self.names & twin.rows.keys()) - field.rows.keys())
                if twin.unit == field.unit and twin.terms <= field.terms and is_unstated and rows:
                    return self._fault(quantity, self._spell(rows[0]))
        return None

    @cached_property
    def _names_above(self) -> list[list[Phrase]]:
        return [self.reading.names_in(text) for text in self.reading.above(self.figure)]

    @cached_property
    def names(self) -> set[Phrase]:
        """The names from the data in the passage, or else in what it stands under."""
        scopes = [[m.key for m in self.reading.subjects], *self._names_above[:1]]
        named = ({key for key in scope if key in self.evidence.strings} for scope in scopes)
        return next(filter(None, named), set())

    def _spell(self, key: Phrase) -> str:
        mention: Mention | None = next((m for m in self.reading.subjects if m.key == key), None)
        return f'"{self.reading.text[mention.start : mention.end] if mention else " ".join(key)}"'

    def _wrong_date(self, quantity: Quantity) -> Fault | None:
        if len(quantity.field.quantities) < 2:
            return None
        own = self.evidence.dates_of(quantity.fact)
        said = self.dates(quantity.field) if own else []
        if not said or any(a.holds(b) or b.holds(a) for a in said for b in own):
            return None
        if len(own) == 2 and any(When(min(own).first, max(own).last).holds(when) for when in said):
            return None
        message = f"{self.written} belongs to another date: {describe(quantity.fact)}."
        return Fault("date", message)

    def dates(self, field: Field) -> list[When]:
        """The dates, any of which the figure may be said of."""
        reading, figure = self.reading, self.figure
        start, end = self._stretch(field)
        mentions = [d for d in reading.dates if start <= d.start < end]
        after = next((d for d in mentions if d.start >= figure.end), None)
        is_listed = reading.passage.cells or _RESPECTIVELY.search(reading.text)
        if after and not is_listed and _ATTACHED.fullmatch(reading.text, figure.end, after.start):
            mentions = [d for d in mentions if d.start >= after.start]
        periods = [reading.period(*pair) for pair in reading.ranges if set(pair) & set(mentions)]
        earlier = max((f.end for f in reading.figures if f.end <= figure.start), default=None)
        said = [
            when
            for date in mentions
            if not _OPEN_ENDED.search(reading.text[max(0, date.start - 30) : date.start])
            and (
                is_listed
                or earlier is None
                or not _ATTACHED.fullmatch(reading.text, earlier, date.start)
            )
            for when in date.readings
        ]
        if not mentions and (above := reading.above(figure)):
            dates = dates_in(above[0])
            said = [when for date in dates for when in date.readings] if len(dates) == 1 else []
        return [*said, *periods]

    def _fault(self, quantity: Quantity, wrong: str, rival: Field | None = None) -> Fault:
        source = describe(quantity.fact)
        if quantity.derivation:
            source = f'the {quantity.derivation} of "{quantity.field.label}"'
        message = f"{self.written} is not a value of {wrong}; the data has it as {source}."
        if rival and len(rival.quantities) == 1 and not rival.quantities[0].derivation:
            message += f" The right one is {describe(rival.quantities[0].fact)}."
        return Fault("subject", message)
