"""A request as a query, with no model. It reads what the data names, and says what it cannot."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from cardmesh import Period

from .grains import GRAINS, Grain, coarsest, slot_of, start_of, whole_slot
from .ledger import Ledger
from .mentions import WORDS, Mention, find_mentions, speaks_of
from .places import is_everywhere
from .query import Filter, Measure, Question

_MAX_GROUPS, _MAX_MEASURES, _MAX_PERIODS = 3, 6, 24


@dataclass
class Reading:
    filters: list[Filter] = field(default_factory=list)
    periods: list[Period] = field(default_factory=list)
    measures: list[str] = field(default_factory=list)
    group_by: list[str] = field(default_factory=list)
    order: Any = None
    limit: int | None = None
    cues: set[str] = field(default_factory=set)
    """The kinds of mention that the latest request has."""
    unread: list[str] = field(default_factory=list)
    is_on_stock: bool = False
    """Whether it, or the request that it follows up, speaks of stock and not of sales."""
    kept_filters: list[Filter] = field(default_factory=list)
    kept_periods: list[Period] = field(default_factory=list)
    """With `kept_filters`, the part of the scope that only earlier requests name."""
    lifts_period: bool = False
    left_unread: list[str] = field(default_factory=list)
    """Words of the request before, which this one does not merely vary."""

    @property
    def names_the_data(self) -> bool:
        """Whether the latest request is wholly read, or else names something in the file."""
        named = self.cues & {"value", "column", "sell"}
        return bool(named or (self.cues and not self.unread))

    def question(self) -> Question:
        group_by, periods = self.group_by, sorted(self.periods, key=lambda period: period.start)
        if "review" in self.cues:  # Anomalies and decks are by week and category as it is.
            usual = ["week"] if self.order else ["week", "category"]
            group_by = [name for name in group_by if name not in usual]
        elif not group_by:  # Whoever names several may want each, or all together.
            several = (f.column for f in self.filters if f.op == "is" and len(f.values) > 1)
            group_by = list(filter(None, several))
        return Question(
            period=periods[0] if len(periods) == 1 else None,
            periods=periods if len(periods) > 1 else [],
            filters=self.filters,
            measures=[
                Measure(column=name) for name in self.measures if self.measures != ["amount"]
            ],
            group_by=group_by[:_MAX_GROUPS],
            order=self.order if group_by else None,
            limit=self.limit if group_by else None,
        )


def read_conversation(goals: Sequence[str], ledger: Ledger, today: date) -> Reading:
    """The last of `goals`, with whatever scope it keeps from those before it."""
    reading = Reading()
    for goal in goals[:-1]:
        for number, line in enumerate(goal.splitlines()):  # Lines after the first are answers.
            if number and line.strip().casefold() in map(str.casefold, ledger.roles.taken.values()):
                continue
            read = read_request(line, ledger, today, reading, is_answer=number > 0)
            reading = read if read.cues - {"unknown", "number"} else reading
    return read_request(goals[-1], ledger, today, reading)


def read_request(
    text: str,
    ledger: Ledger,
    today: date,
    earlier: Reading | None = None,
    *,
    is_answer: bool = False,
) -> Reading:
    earlier = earlier or Reading()
    says_so = is_answer or bool(re.search(WORDS["continues"], text, re.IGNORECASE))
    mentions = find_mentions(text, ledger, today, continues=says_so and bool(earlier.periods))
    if is_everywhere(text):
        mentions = [Mention("everywhere", None, 0, len(text))]
    new = _Reader(text, mentions, ledger, earlier).read()
    has_subject = bool(new.measures or new.cues & {"sell", "stock"})
    is_on_stock = "stock" in new.cues and not speaks_of(text, "sales")
    added = _added(text, mentions, earlier)
    # A request that names no figure and changes one thing, as "by region" does, varies the last.
    changes = sum(map(bool, [new.filters, new.periods, new.group_by]))
    varies = says_so or bool(added) or not (has_subject or changes > 1)
    if not varies:  # It is a question of its own, and keeps at most the scope.
        new = _Reader(text, mentions, ledger, Reading()).read()
        if new.periods or "always" in new.cues or is_on_stock != earlier.is_on_stock:
            return replace(new, is_on_stock=is_on_stock)
    basis = earlier if varies else Reading()
    ranking = new if new.group_by or new.order else basis
    kept, own = _filters(earlier, new, added, ledger)
    lifts = "always" in new.cues or (not varies and _is_one_group(earlier.periods, new.group_by))
    kept_periods = [] if new.periods or lifts else earlier.periods
    asks_more = not is_answer and (has_subject or "review" in new.cues or not varies)
    return replace(
        new,
        filters=kept + own,
        periods=new.periods or kept_periods,
        measures=new.measures or basis.measures,
        group_by=new.group_by or basis.group_by,
        order=ranking.order,
        limit=ranking.limit,
        cues=new.cues | (earlier.cues if is_answer else set()),
        unread=new.unread if asks_more else earlier.unread + new.unread,
        left_unread=earlier.unread if asks_more else [],
        is_on_stock=is_on_stock if has_subject else earlier.is_on_stock,
        kept_filters=kept,
        kept_periods=kept_periods,
        lifts_period=lifts,
    )


def _added(text: str, mentions: Sequence[Mention], earlier: Reading) -> set[str | None]:
    """The columns whose earlier filter the request widens, as "and with rugs?" does."""
    widens = (m for m in mentions if re.search(r"(?i)\b(?:with|also)( the)? $", text[: m.start]))
    return {m.value[0] for m in widens if m.kind == "value"} & {f.column for f in earlier.filters}


def _filters(
    earlier: Reading, new: Reading, added: set[str | None], ledger: Ledger
) -> tuple[list[Filter], list[Filter]]:
    """The earlier filters that still hold, and the request's own."""
    named = {f.column: f.values for f in new.filters if f.op == "is"}
    lifted = {ledger.roles.taken.get("region")} if "everywhere" in new.cues else set()
    # "Which category sold the most?" is not about the one category of the question before.
    ranked = {ledger.roles.taken.get(name, name) for name in new.group_by if new.order}
    kept = []
    for old in earlier.filters:
        if old.column in added:
            more = named.get(old.column, [])
            values = [v for v in old.values if v not in more] + more * (old.op == "is")
            kept += [old.model_copy(update={"values": values})] if values else []
        elif old.column not in {*named, *lifted}:  # "Without tea" narrows "tea and mugs".
            is_sole = old.op == "is" and len(old.values) == 1 and old.column in ranked
            kept += [] if is_sole else [old]
    return kept, [f for f in new.filters if f.op != "is" or f.column not in added]


def _is_one_group(periods: Sequence[Period], group_by: Sequence[str]) -> bool:
    """Whether the periods leave nothing to compare, as March does for "which month?"."""
    grains = [grain for grain in GRAINS if grain in group_by][:1]
    days = [day for period in periods for day in (period.start, period.end)]
    return any(len({start_of(day, grain) for day in days}) == 1 for grain in grains)


class _Reader:
    """Gives each mention a place in the query. One that gets none is unread."""

    def __init__(self, text: str, mentions: list[Mention], ledger: Ledger, earlier: Reading):
        self._text = text
        self._mentions = mentions
        self._ledger = ledger
        self._earlier = earlier
        self._reading = Reading(cues={mention.kind for mention in mentions})
        self._denied: set[int] = set()
        self._grouped: set[int] = set()

    def read(self) -> Reading:
        placed = dict.fromkeys(self._second_scope(), False)
        # Values and columns go first, since a cue has a place only if what it speaks of has one.
        for kinds in (("value", "period"), ("column", "shift"), None):
            for at, mention in enumerate(self._mentions):
                if at not in placed and (kinds is None or mention.kind in kinds):
                    placed[at] = self._place(at, mention)
        spans: list[tuple[int, int]] = []
        for at, mention in enumerate(self._mentions):
            if not placed[at]:
                joins = spans and not self._text[spans[-1][1] : mention.start].strip()
                spans.append((spans.pop()[0] if joins else mention.start, mention.end))
        self._reading.unread = [self._text[start:end] for start, end in spans]
        return self._reading

    def _second_scope(self) -> Iterator[int]:
        """The places of lamps and the South in "tea in the North and lamps in the South".

        One query would cross the two pairs, and count lamps in the North too.
        """
        columns: list[str | None] = []
        seen = []
        for at, mention in enumerate(self._mentions):
            is_denied = self._at(at - 1).kind == "deny" or self._at(at + 1).kind == "denied"
            if mention.kind in ("value", "period") and not is_denied and mention.value not in seen:
                seen.append(mention.value)
                column = mention.value[0] if mention.kind == "value" else "period"
                if column in columns[:-1] and column != columns[-1]:
                    yield at
                    columns.append("")
                else:
                    columns.append(column)

    def _place(self, at: int, mention: Mention) -> bool:
        reading, before, after = self._reading, self._at(at - 1), self._at(at + 1)
        if mention.kind == "value":
            return self._value(at, *mention.value)
        if before.kind == "deny" or after.kind == "denied":
            return mention.kind in ("stock", "review", "denied") or at in self._denied
        match mention.kind:
            case "period" if mention.value and len(reading.periods) < _MAX_PERIODS:
                reading.periods.append(mention.value)
                return True
            case "shift":
                return self._shift(*mention.value)
            case "column":
                return self._column(at, mention.value)
            case "count":  # Of things sold. How many orders or customers is another matter.
                counts = after.kind == "value" or after.value == "quantity"
                return "stock" in reading.cues or (counts and self._measure("quantity"))
            case "highest" | "lowest":
                is_plain = len(reading.group_by or self._earlier.group_by) == 1
                if is_plain := is_plain and len(reading.periods) < 2 and not reading.order:
                    reading.order = mention.kind
                return is_plain
            case "trend":
                reading.group_by += [] if {*GRAINS} & {*reading.group_by} else ["week"]
                return len(reading.group_by) <= _MAX_GROUPS
            case "number":
                return self._limit(mention, before, after)
            case "compare":
                if len(reading.periods) == 1 == len(self._earlier.periods) and not reading.measures:
                    reading.periods += self._earlier.periods
                several = any(len(f.values) > 1 for f in reading.filters)
                return several or len(reading.periods) > 1 or bool(reading.group_by)
            case "deny":
                return at + 1 in self._denied or after.kind in ("stock", "review")
            case "either":  # One column's values are alternatives, and two columns' are not.
                sides = [m.value[0] if m.kind == "value" else m.kind for m in (before, after)]
                return sides[0] == sides[1] or "review" in reading.cues
            case "denied":
                return at - 1 in self._denied
        return mention.kind in ("by", "sell", "stock", "review", "everywhere", "always")

    def _value(self, at: int, column: str | None, value: str) -> bool:
        def is_alike(other: Mention) -> bool:
            return other.kind == "value" and other.value[0] == column

        last = at
        while is_alike(self._at(last + 1)):
            last += 1
        before = self._at(at - 1)
        is_carried = at - 1 in self._denied and is_alike(before)
        if before.kind == "deny" or is_carried or self._at(last + 1).kind == "denied":
            self._denied.add(at)
        op: Any = "is_not" if at in self._denied else "is"
        filters = self._reading.filters
        if same := next((f for f in filters if (f.column, f.op) == (column, op)), None):
            same.values += [value] * (value not in same.values)
        else:
            filters.append(Filter(column=column, op=op, values=[value]))
        return True

    def _column(self, at: int, name: str) -> bool:
        reading, taken = self._reading, self._ledger.roles.taken
        if name in ("amount", "quantity", "stock"):
            return self._measure(name)
        header = taken.get(name, name)
        name = "category" if header == taken.get("category") else name
        if name not in GRAINS:
            if header not in self._ledger.scan.kinds:
                return "review" in reading.cues
            if self._ledger.kind_of(header) == "number" and self._at(at - 1).kind != "by":
                return header != taken.get("price") and self._measure(name)
        is_asked = self._at(at - 1).kind == "by" or at - 1 in self._grouped
        beside = [m.value[0] for m in (self._at(at - 1), self._at(at + 1)) if m.kind == "value"]
        if header in beside and not is_asked:  # It only says what the name is: "the North region".
            return True
        if not (is_asked or name in GRAINS or reading.cues & {"highest", "lowest", "compare"}):
            return "review" in reading.cues
        self._grouped.add(at)
        reading.group_by += [name] * (name not in reading.group_by)
        return len(reading.group_by) <= _MAX_GROUPS

    def _measure(self, name: str) -> bool:
        measures = self._reading.measures
        if name not in measures and len(measures) < _MAX_MEASURES:
            measures.append(name)
        return name in measures

    def _limit(self, number: Mention, before: Mention, after: Mention) -> bool:
        """Reads "top 3" and "the two best", but not "at least 3"."""
        ranks = [m for m in (before, after) if m.kind in ("highest", "lowest")]
        words = {self._text[m.start : m.end].lower() for m in ranks} - {"most", "least"}
        is_count = isinstance(number.value, int | float) and number.value % 1 == 0 < number.value
        if is_limit := bool(words and is_count and not self._reading.limit):
            self._reading.limit = int(number.value)
        return is_limit

    def _shift(self, unit: Grain, later: int) -> bool:
        """Reads "the month before" from the period in this request, or else the one before."""
        periods = self._reading.periods or self._earlier.periods
        own = whole_slot(periods[0]) if len(periods) == 1 else None
        if own is None or coarsest(own, unit) != unit:
            return False
        start = periods[0].start
        if own == unit or own in ("day", "week"):
            moved = start_of(start, unit, later) + (start - start_of(start, unit))
        else:  # The same month of another quarter or year.
            months = start.month - start_of(start, unit).month
            moved = start_of(start_of(start, unit, later), "month", months)
        self._reading.periods.append(slot_of(moved, own))
        return True

    def _at(self, at: int) -> Mention:
        return self._mentions[at] if 0 <= at < len(self._mentions) else Mention("", None, 0, 0)
