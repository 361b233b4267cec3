"""A file's rows in DuckDB, and all the team's SQL. Users' text reaches it only as parameters."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple, Self

import duckdb

from cardmesh import Period

from .places import identity
from .results import Series, category_key

MAX_CATEGORIES = 200
"""How many categories are followed one by one. It bounds what passes between tasks."""

# Columns arrive as JSON because DuckDB converts a Python list far more slowly.
_LOAD = """
CREATE TABLE ledger AS FROM (
    SELECT DATE '0001-01-01' + (unnest(from_json(?, '["INTEGER"]')) - 1) AS day,
           unnest(from_json(?, '["VARCHAR"]')) AS region,
           unnest(from_json(?, '["VARCHAR"]')) AS category,
           unnest(from_json(?, '["DOUBLE"]')) AS value,
           unnest(from_json(?, '["DOUBLE"]')) AS extra
) WHERE day IS NOT NULL AND value IS NOT NULL
"""
_IN_REGIONS = "(len($regions::VARCHAR[]) = 0 OR list_contains($regions::VARCHAR[], region))"
_IN_SCOPE = f"FROM ledger WHERE day BETWEEN $start AND $end AND {_IN_REGIONS}"
_FLOWS = f"SELECT *, day AS slot {_IN_SCOPE}"
# Stock is a level: a week's counts are not added up, and its last one stands.
_LEVELS = f"""
SELECT *, date_trunc('week', day)::DATE AS slot {_IN_SCOPE}
QUALIFY day = max(day) OVER (PARTITION BY region, category, date_trunc('week', day))
"""


class Totals(NamedTuple):
    rows: int
    negative_rows: int
    categories: int
    value: float
    extra: float | None
    last_day: date


@dataclass(frozen=True)
class Ledger:
    """Rows of a day, region, category, value and perhaps an extra figure.

    Where a method takes `regions`, none stands for all.
    """

    source: str
    unit: str | None
    notices: list[str]
    _db: duckdb.DuckDBPyConnection

    @classmethod
    def of(
        cls,
        source: str,
        unit: str | None,
        notices: list[str],
        days: Sequence[date | None],
        regions: Sequence[str | None],
        categories: Sequence[str],
        values: Sequence[float | None],
        extras: Sequence[float | None],
    ) -> Self:
        """Leaves out the rows with no day or no value."""
        columns = [
            [day and day.toordinal() for day in days],
            _one_spelling(regions, identity),
            _one_spelling(categories, category_key),
            values,
            extras,
        ]
        # One thread, so that sums of floats come out the same every time.
        db = duckdb.connect(config={"enable_external_access": False, "threads": 1})
        db.execute(_LOAD, [json.dumps(column, ensure_ascii=False) for column in columns])
        return cls(source, unit, notices, db)

    def regions(self) -> list[str]:
        """The regions, largest first."""
        sql = (
            "SELECT region FROM ledger WHERE region NOTNULL GROUP BY 1 ORDER BY sum(value) DESC, 1"
        )
        return [region for (region,) in self._all(sql)]

    def has_category(self, name: str) -> bool:
        return bool(
            self._all("FROM ledger WHERE lower(category) = lower($name) LIMIT 1", name=name)
        )

    def rows_without_region(self) -> int:
        return int(self._all("SELECT count(*) FROM ledger WHERE region IS NULL")[0][0])

    def days(self, regions: Sequence[str] = ()) -> list[date]:
        """The days that have rows, in order."""
        sql = f"SELECT DISTINCT day FROM ledger WHERE {_IN_REGIONS} ORDER BY day"
        return [day for (day,) in self._all(sql, regions=list(regions))]

    def flows(self, regions: Sequence[str], period: Period) -> tuple[Totals, Series]:
        """The period's totals, and its sums by day. A day with rows only elsewhere sums to 0."""
        scope = {"regions": list(regions), **period.model_dump()}
        days = [day for day in self.days() if period.start <= day <= period.end]
        return self._totals(_FLOWS, scope), self._series(_FLOWS, scope, days, absent=0.0)

    def levels(self, regions: Sequence[str], period: Period) -> tuple[Totals, Series]:
        """The last week's totals, and each week's last count, by its Monday."""
        scope = {"regions": list(regions), **period.model_dump()}
        slots = self._all(f"SELECT DISTINCT slot FROM ({_LEVELS}) ORDER BY slot", **scope)
        last = f"FROM ({_LEVELS}) QUALIFY slot = max(slot) OVER ()"
        series = self._series(_LEVELS, scope, [monday for (monday,) in slots], absent=None)
        return self._totals(last, scope), series

    def _totals(self, rows: str, scope: dict[str, Any]) -> Totals:
        sql = f"""
            SELECT count(*), count(*) FILTER (value < 0), count(DISTINCT category),
                   round(fsum(value), 2), round(fsum(extra), 2), max(day)
            FROM ({rows})"""
        return Totals(*self._all(sql, **scope)[0])

    def _series(
        self, rows: str, scope: dict[str, Any], dates: list[date], absent: float | None
    ) -> Series:
        sums = "round(fsum(value), 6)"
        total = dict(self._all(f"SELECT slot, {sums} FROM ({rows}) GROUP BY slot", **scope))
        sql = f"""
            SELECT category, list(slot), list(value)
            FROM (SELECT category, slot, {sums} AS value FROM ({rows}) GROUP BY category, slot)
            GROUP BY category ORDER BY sum(value) DESC, category LIMIT {MAX_CATEGORIES}"""
        categories = {}
        for category, slots, values in self._all(sql, **scope):
            known = dict(zip(slots, values, strict=True))
            categories[category] = [known.get(day, absent) for day in dates]
        return Series(
            dates=dates, total=[total.get(day, absent) for day in dates], categories=categories
        )

    def _all(self, sql: str, **parameters: object) -> list[Any]:
        return self._db.execute(sql, parameters).fetchall()


def _one_spelling(names: Sequence[str | None], key: Callable[[str], str]) -> list[str | None]:
    """`names`, with each in the commonest of its spellings."""
    commonest: dict[str, str] = {}
    spelling: dict[str | None, str] = {
        name: commonest.setdefault(key(name), name)
        for name, _ in Counter(names).most_common()
        if name
    }
    return list(map(spelling.get, names))
