"""The table that answers a query: its groups, compared, ordered and cut as it asks."""

import operator
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

from .figures import Figure, rounded
from .grains import GRAINS, name_of, whole_slot
from .ledger import Column, Ledger, Mismatch
from .query import Question
from .scope import Scope, during

_MAX_ROWS = 1000
_TOLD, _TOLD_OF_MANY = 24, 5
_SENTENCE_WORDS = 8
_PASSES = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_PERIOD = "period"


@dataclass
class Row:
    key: tuple[Any, ...]
    values: list[float | None]
    share: float | None = None
    before: float | None = None
    """The first measure in the period before, where the query compares."""

    @property
    def value(self) -> float:
        return self.values[0] or 0

    @property
    def change(self) -> float | None:
        return None if self.before is None or self.values[0] is None else self.value - self.before


class Breakdown:
    """With no groups and one period, it has one row."""

    def __init__(
        self,
        ledger: Ledger,
        scope: Scope,
        question: Question,
        figures: Sequence[Figure],
        groups: Sequence[Column],
    ) -> None:
        self._ledger = ledger
        self._say = say = ledger.say
        self._scope = scope
        self._question = question
        self._figures = figures
        self._compares = len(scope.periods) > 1
        self.remarks: list[str] = []
        self.groups = [*groups, *[Column(say(_PERIOD), "", "time", _PERIOD)] * self._compares]
        times = [at for at, group in enumerate(self.groups) if group.part in (*GRAINS, _PERIOD)]
        self._time = times[-1] if times else None
        self._recurs = self._compares and not any(group.part in GRAINS for group in groups)
        """Whether each period has the same groups. One period's days are not another's."""

        rows = self._computed(groups)
        if self._compares or question.order in ("rise", "fall"):
            rows = self._compared(rows)
        if having := question.having:
            rows = [row for row in rows if _PASSES[having.op](row.value, having.value)]
        if (question.order or question.limit) and any(None in row.key for row in rows):
            rows = [row for row in rows if None not in row.key]  # No name is not the best name.
            self.remarks.append(say("unranked", names=say.names([g.title for g in groups])))
        self.rows = self._ranked(rows)
        if len(self.rows) > _MAX_ROWS:
            self.remarks.append(say("first_rows", kept=_MAX_ROWS, n=len(self.rows)))

    @property
    def is_cut(self) -> bool:
        return bool(self.groups and (self._question.limit or self._question.having))

    @property
    def heading(self) -> str:
        titles = self._say.names([figure.title for figure in self._figures])
        by = self._say.names([group.title for group in self.groups])
        return self._say("by", what=titles, names=by) if by else titles

    def total(self) -> float | None:
        """The first measure of the rows together, where that means something."""
        if not self.groups:
            return None if self.rows[0].values[0] is None else rounded(self.rows[0].value)
        adds_up = self._figures[0].adds_up and self._question.order not in ("rise", "fall")
        if self._compares or (self.is_cut and not adds_up):
            return None
        total = (
            sum(r.value for r in self.rows) if self.is_cut else self._figures[0].total(self._scope)
        )
        return None if total is None else rounded(total)

    def table(self) -> list[dict[str, str | float | None]]:
        if not self.groups and len(self._figures) == 1:
            return []
        say, table = self._say, []
        for row in self.rows[:_MAX_ROWS]:
            cells: dict[str, str | float | None] = {
                group.title: name for group, name in zip(self.groups, self._names(row), strict=True)
            }
            figures = [(f.title, v) for f, v in zip(self._figures, row.values, strict=True)]
            figures += [(say("share"), row.share), (say("difference"), row.change)]
            if row.change is not None and row.before and row.before > 0:
                figures.append((say("growth"), round(100 * row.change / row.before, 2)))
            figures += self._per_day(row)
            for title, value in figures:
                if value is not None:
                    cells[title + " " * (title in cells)] = rounded(value)
            table.append(cells)
        return table

    def _per_day(self, row: Row) -> list[tuple[str, float | None]]:
        """What can still be compared when the file covers only a part of one of the periods."""
        scope = self._scope
        if not (self._recurs and self._figures[0].adds_up) or scope.covered == scope.periods:
            return []
        at = row.key[-1]
        days = [(period.end - period.start).days + 1 for period in scope.covered]
        rate, growth = row.value / days[at], None
        if row.before and row.before > 0:
            growth = round(100 * (rate * days[at - 1] / row.before - 1), 2)
        return [(self._say("per_day"), round(rate, 2)), (self._say("growth_per_day"), growth)]

    @property
    def is_ranked(self) -> bool:
        """Otherwise its rows are in the order of their names and times."""
        question = self._question
        return bool(question.order or question.limit) or not any(g.part for g in self.groups)

    def pairs(self) -> list[tuple[str, float]]:
        """Each row's name and first measure."""
        return [(" · ".join(self._names(row)), rounded(row.value)) for row in self.rows]

    def sentence(self, *, of_one: bool = False) -> str | None:
        """The table in a line of Markdown, which is the answer when no model writes one.

        A lone figure gets one only with `of_one`: the result may have no label that fits it.
        """
        say = self._say
        if not self.groups and len(self._figures) == 1 and not of_one:
            return None
        wants_the_first = self._question.order and not self.is_cut
        told = self.rows[: _TOLD_OF_MANY if wants_the_first or len(self.rows) > _TOLD else None]
        parts = []
        for row in told:
            values = " / ".join("–" if v is None else say.figure(v) for v in row.values)
            part = f"{_as_text(' · '.join(map(_set_apart, self._names(row))))} **{values}**".strip()
            if row.change is not None:
                part += say("bracketed", what="+" * (row.change > 0) + say.figure(row.change))
            parts.append(part)
        listed = say("semicolon").join(parts) or say("none")
        if more := len(self.rows) - len(told):
            listed = say("more", names=listed, n=more)
        return say("answer", heading=_as_text(self.heading), figures=listed)

    def _computed(self, groups: Sequence[Column]) -> list[Row]:
        ledger, whole, first = self._ledger, self._scope, self._figures[0]
        scopes = [whole.where(during(ledger, p)) for p in whole.covered] if self._compares else []
        shares = first.adds_up and any(group.part not in GRAINS for group in groups)
        rows = {}
        for number, scope in enumerate(scopes or [whole]):
            found = [figure.by(scope, [group.sql for group in groups]) for figure in self._figures]
            total = (first.total(scope) or 0) if shares else 0
            for key in {key for each in found for key in each} if groups else [()]:
                row = self._row((*key, *[number] * self._compares), [f.get(key) for f in found])
                row.share = round(100 * row.value / total, 1) if total > 0 else None
                rows[row.key] = row
        return list(rows.values())

    def _row(self, key: tuple[Any, ...], values: Sequence[float | None]) -> Row:
        pairs = zip(self._figures, values, strict=True)
        return Row(key, [0 if value is None and f.adds_up else value for f, value in pairs])

    def _compared(self, rows: list[Row]) -> list[Row]:
        """The rows with their changes. A group that is absent from a period is there as nought."""
        if (at := self._time) is None:
            raise Mismatch(self._say("no_change"))
        if self._compares and not self._recurs:
            return rows
        known = {row.key: row for row in rows}
        times = sorted({row.key[at] for row in rows})
        times = list(range(len(self._scope.periods))) if self._compares else times
        others = {(row.key[:at], row.key[at + 1 :]) for row in rows}
        for (left, right), (earlier, later) in product(others, pairwise(times)):
            before, after = (
                known.setdefault(key, self._row(key, [None] * len(self._figures)))
                for key in ((*left, earlier, *right), (*left, later, *right))
            )
            after.before = before.values[0]
        return list(known.values())

    def _ranked(self, rows: list[Row]) -> list[Row]:
        """The last of several periods ranks the groups, and each keeps its row for every period."""
        question = self._question
        is_across = self._recurs and len(self.groups) > 1 and not question.limit_within
        if not (is_across and question.limit) or question.order in ("rise", "fall"):
            return self._cut(self._ordered(rows))
        last = len(self._scope.periods) - 1
        best = self._cut(self._ordered([row for row in rows if row.key[-1] == last]))
        places = {row.key[:-1]: place for place, row in enumerate(best)}
        kept = [row for row in rows if row.key[:-1] in places]
        return sorted(kept, key=lambda row: (places[row.key[:-1]], row.key[-1]))

    def _ordered(self, rows: list[Row]) -> list[Row]:
        rows = sorted(rows, key=lambda row: [_place(part) for part in row.key])
        order = self._question.order or ("highest" if self.is_ranked else None)
        if order in ("rise", "fall"):
            changed = [row for row in rows if row.change is not None]
            return sorted(changed, key=lambda row: row.change or 0, reverse=order == "rise")
        if order and self.groups:
            known = [row for row in rows if row.values[0] is not None]
            return sorted(known, key=lambda row: row.value, reverse=order == "highest")
        return rows

    def _cut(self, rows: list[Row]) -> list[Row]:
        limit, within = self._question.limit, self._question.limit_within
        if not limit:
            return rows
        at = None
        if within:
            is_period = within == _PERIOD and self._compares
            column = self.groups[-1] if is_period else self._ledger.column(within)
            if column not in self.groups:
                raise Mismatch(self._say("not_grouped", name=within))
            at = self.groups.index(column)
        seen: Counter[object] = Counter()
        last: dict[object, Row] = {}
        kept, tied = [], []
        for row in rows:
            seen[group := None if at is None else row.key[at]] += 1
            if seen[group] <= limit:
                kept.append(row)
                last[group] = row
            elif (row.value, row.change) == (last[group].value, last[group].change):
                tied.append(" · ".join(self._names(row)))
        if tied:
            self.remarks.append(self._say("tied", names=self._say.names(tied, 10)))
        return kept

    def _names(self, row: Row) -> list[str]:
        names = []
        for group, part in zip(self.groups, row.key, strict=True):
            if group.part == _PERIOD:
                period = self._scope.periods[part]
                grain = whole_slot(period)
                is_named = grain is not None and grain != "week"
                part = (
                    name_of(period.start, grain) if grain and is_named else self._say.range(period)
                )
            names.append(f"{part:.15g}" if isinstance(part, float) else part)
        return [self._say("blank") if name is None else str(name) for name in names]


def _place(part: Any) -> tuple[bool, Any]:
    return part is None, str(_WEEKDAYS.index(part)) if part in _WEEKDAYS else part


def _set_apart(name: str) -> str:
    """A cell may hold a whole sentence, which must not read as ours."""
    words = re.findall(r"[\u3040-\u9fff]{2}|[^\s\u3040-\u9fff]+", name)
    return f"“{name}”" if len(words) >= _SENTENCE_WORDS else name


def _as_text(name: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~#&]", r"\\\g<0>", " ".join(name.split()))
