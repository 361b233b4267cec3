"""A measure worked out over a scope's rows: in all, by groups, or over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from .grains import Grain
from .ledger import Column, Ledger, Mismatch
from .query import Measure
from .results import Series
from .scope import Scope

MAX_CATEGORIES = 200
"""How many categories are followed one by one. It bounds what passes between tasks."""

_AGGREGATES = {
    "sum": "fsum({})",
    "average": "favg({})",
    "median": "median({})",
    "min": "min({})",
    "max": "max({})",
    "count": "count(*)",
    "distinct": "count(DISTINCT {})",
}


@dataclass(frozen=True)
class Figure:
    ledger: Ledger
    title: str
    statistic: str
    column: Column | None
    per: Column | None = None

    @classmethod
    def of(cls, ledger: Ledger, measure: Measure) -> "Figure":
        say, statistic = ledger.say, measure.statistic
        per = ledger.column(measure.per) if measure.per else None
        if statistic == "count":
            title = say("of distinct", column=per.title) if per else say("of count")
            return cls(ledger, title, "distinct" if per else "count", per)
        column = ledger.column(measure.column)
        if statistic != "distinct" and column.kind != "number":
            raise Mismatch(say("not_numbers", column=column.title, source=ledger.source))
        title = say(f"of {statistic}", column=column.title)
        if per is None or statistic == "sum":
            return cls(ledger, title, statistic, column)
        if statistic == "distinct":
            raise Mismatch(say("no_distinct_per"))
        return cls(ledger, say("of per", what=title, column=per.title), statistic, column, per)

    @property
    def is_sales(self) -> bool:
        return self.statistic == "sum" and self.title == self.ledger.say("sales")

    @property
    def adds_up(self) -> bool:
        """Whether the figures of groups add up to the figure of the whole."""
        return self.statistic in ("sum", "count")

    def total(self, scope: Scope) -> float | None:
        total = self.by(scope, []).get(())
        return 0 if total is None and self.adds_up else total

    def by(self, scope: Scope, groups: Sequence[str]) -> dict[tuple[Any, ...], float]:
        """The figure for each combination of the values of some SQL expressions."""
        keys = "".join(f"{sql} AS k{number}, " for number, sql in enumerate(groups))
        value, rows = self.column.sql if self.column else "", scope.rows
        if self.per:
            inner = f"SELECT {keys}{self.per.sql} AS unit, fsum({value}) AS v {rows} GROUP BY ALL"
            keys = "".join(f"k{number}, " for number in range(len(groups)))
            value, rows = "v", f"FROM ({inner}) WHERE unit NOTNULL"
        sql = f"SELECT {keys}{_AGGREGATES[self.statistic].format(value)} {rows} GROUP BY ALL"
        found = self.ledger.all(sql, scope.parameters)
        return {tuple(key): round(figure, 6) for *key, figure in found if figure is not None}

    def ranking(self, scope: Scope, split: Column | None) -> dict[str, float]:
        """The figure for each value of `split`, largest first."""
        found = self.by(scope, [self._name(split)])
        return {k: v for (k,), v in sorted(found.items(), key=lambda item: (-item[1], item[0]))}

    def series(
        self, scope: Scope, split: Column | None, grain: Grain, dates: Sequence[date] = ()
    ) -> Series:
        """The figure over time. One that adds up is nought on any of `dates` with no row."""
        slot = f"date_trunc('{grain}', {self.ledger.moment})::DATE"
        total, parts = self.by(scope, [slot]), self.by(scope, [slot, self._name(split)])
        absent = 0.0 if dates and self.adds_up else None
        dates = list(dates or sorted(day for (day,) in total))
        return Series(
            dates=dates,
            total=[total.get((day,), absent) for day in dates],
            categories={
                name: [parts.get((day, name), absent) for day in dates]
                for name in list(self.ranking(scope, split))[:MAX_CATEGORIES]
            },
        )

    def _name(self, split: Column | None) -> str:
        say = self.ledger.say
        if split is None:
            return f"'{say('all_products')}'"
        return f"coalesce({split.sql}::VARCHAR, '{say('blank')}')"


def last_counts(ledger: Ledger, scope: Scope, grain: Grain) -> Scope:
    """Stock is a level: the counts of a week or a month are not added up, and the last stands."""
    places = [column.sql for role in ("region", "category") if (column := ledger.role(role))]
    day, slot = f"{ledger.moment}::DATE", f"date_trunc('{grain}', {ledger.moment})"
    last = f"{day} = max({day}) OVER (PARTITION BY {', '.join([*places, slot])})"
    rows = f"FROM ({scope.rows} AND {ledger.figure.sql} NOTNULL QUALIFY {last}) WHERE true"
    return Scope(rows, scope.parameters)


def rounded(value: float) -> float:
    return round(value, 2 if abs(value) >= 1 else 4)
