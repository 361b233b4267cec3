"""A file's rows in DuckDB. A column is parsed and loaded when a query first uses it.

SQL knows the columns by number, and users' text reaches it only as parameters.
"""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, Literal

import duckdb

from cardmesh import Ask, Fail, Period
from cardmesh.tables import Scan, Table, TableError

from .grains import Grain, grain_of, slot_of
from .places import identity
from .results import Subject, category_key
from .roles import FIGURE, Roles, product_of, without_id
from .wording import Wording

_OF_THE_DATE = {
    "day": "strftime({0}, '%Y-%m-%d')",
    "week": "strftime(date_trunc('week', {0}), '%Y-%m-%d')",
    "month": "strftime({0}, '%Y-%m')",
    "quarter": "(year({0}) || '-Q' || quarter({0}))",
    "year": "strftime({0}, '%Y')",
    "weekday": "dayname({0})",
    "hour": "hour({0})",
}
_CHOICES = 10


class Mismatch(Exception):
    """A query does not fit the file. The message says how, and what the file has instead."""

    def __init__(self, problem: str, refusal: Ask | Fail | None = None) -> None:
        super().__init__(problem)
        self.refusal = refusal or Fail(problem, reason="INVALID_INPUT")
        """What the user is told if no model can mend it."""

    @classmethod
    def asking(
        cls, say: Wording, problem: str, about: str, choices: Sequence[str], field: str = ""
    ) -> "Mismatch":
        question = say.sentences(problem, say(f"ask_{about}"))
        return cls(problem, Ask(question, field=field, choices=choices[:_CHOICES]))


@dataclass(frozen=True)
class Column:
    title: str
    sql: str
    kind: Literal["text", "number", "time"]
    part: str = ""
    """Which part of the date it is, such as "month"."""
    unit: str | None = None


class Ledger:
    def __init__(
        self, scan: Scan, source: str, subject: Subject, roles: Roles, say: Wording
    ) -> None:
        self.scan = scan
        self.source = source
        self.subject = subject
        self.roles = roles
        self.say = say
        self.notices: list[str] = []
        """What a reader of the figures must know about the columns that were used."""
        self.remarks = scan.notes_in(say.language)
        self._loaded: dict[tuple[str, str], Column] = {}
        # One thread, so that sums of floats come out the same every time.
        self._db = duckdb.connect(config={"enable_external_access": False, "threads": 1})
        self._db.execute(
            f"CREATE TABLE ledger AS {_column('line', 'INTEGER')}", [_json(scan.lines)]
        )

    def all(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        return self._db.execute(sql, parameters).fetchall()

    def column(self, name: str) -> Column:
        """The column that a query means: by its role, its header, or one header's last word."""
        wanted, headers = name.strip().casefold(), list(self.scan.kinds)
        wanted = {"date": "day", "sales": FIGURE[self.subject]}.get(wanted, wanted)
        if wanted in _OF_THE_DATE and self.moment:
            sql = _OF_THE_DATE[wanted].format(self.moment)
            return Column(self.say(wanted), sql, "number" if wanted == "hour" else "time", wanted)
        if wanted == FIGURE[self.subject]:
            return self.figure
        same = [h for h in headers if h.casefold() in (wanted, wanted.removesuffix("s"))]
        if wanted in self.roles.taken and (name.islower() or not same):
            return self.header(self.roles.taken[wanted])
        same = same or [h for h in headers if without_id(h).casefold() == wanted]
        same = same or [
            h for h in headers if h.casefold().endswith(f" {wanted}") and self._is_text(h)
        ]
        if len(same) == 1:
            return self.header(same[0])
        names = self.say.names(headers)
        raise Mismatch(self.say("unknown_column", name=name, source=self.source, names=names))

    def role(self, role: str) -> Column | None:
        return self.header(self.roles.taken[role]) if role in self.roles.taken else None

    def header(self, header: str) -> Column:
        if header == self.roles.taken.get("date"):
            return self.column("day")
        if header == self.roles.taken.get(FIGURE[self.subject]):
            return self.figure
        if (kind := self.kind_of(header)) == "number":
            is_role = header in self.roles.taken.values()
            return self._load(header, "number", "DOUBLE", strict=is_role)
        if kind == "text":
            return self._load(header, "text", "VARCHAR")
        return replace(self._load(header, kind, "VARCHAR", strict=False), kind="time")

    def kind_of(self, header: str) -> Literal["text", "number", "date", "month"]:
        """A role says more than the values do, and an identifier is a name even if it is digits."""
        kind = self.scan.kinds[header]
        roles = {role for role, own in self.roles.taken.items() if own == header}
        if "date" in roles or kind in ("date", "datetime", "month"):
            return "month" if kind == "month" else "date"
        if roles:
            return "text" if roles & {"region", "category", "product"} else "number"
        return "number" if kind == "number" and without_id(header) == header else "text"

    @cached_property
    def figure(self) -> Column:
        """The amount of a sales file, or the stock of an inventory."""
        taken, role = self.roles.taken, FIGURE[self.subject]
        self._settle(role)
        if role not in taken:
            names = self.say.names(list(self.scan.kinds))
            problem = self.say(f"no_{role}_column", source=self.source, names=names)
            raise Mismatch(problem, TableError(problem, reason="MISSING_COLUMN"))
        if self.roles.is_guess:
            self.notices.append(self.say(f"guessed_{role}", header=taken[role]))
        if taken[role] != product_of(taken):
            column = self._load(taken[role], "number", "DOUBLE")
            return replace(column, title=self.say(self.subject))
        units, price = (self._load(taken[r], "number", "DOUBLE") for r in ("quantity", "price"))
        return Column(self.say("sales"), f"({units.sql} * {price.sql})", "number", unit=price.unit)

    @cached_property
    def moment(self) -> str | None:
        """SQL for a row's date and time. None if the file has no dates."""
        self._settle("date")
        if (header := self.roles.taken.get("date")) is None:
            return None
        kind: Any = "month" if self.scan.kinds[header] == "month" else "datetime"
        return self._load(header, kind, "TIMESTAMP").sql

    @cached_property
    def days(self) -> list[date]:
        """The days that have rows, in order."""
        if not self.moment:
            return []
        sql = f"SELECT DISTINCT {self.moment}::DATE FROM ledger WHERE {self.moment} NOTNULL"
        return sorted(day for (day,) in self.all(sql))

    @cached_property
    def grain(self) -> Grain:
        is_months = self.days and self.scan.kinds[self.roles.taken["date"]] == "month"
        return "month" if (grain := grain_of(self.days)) == "day" and is_months else grain

    def span(self, days: Sequence[date]) -> Period:
        """The time that the rows of these days stand for."""
        return Period(
            start=slot_of(days[0], self.grain).start, end=slot_of(days[-1], self.grain).end
        )

    def texts(self) -> list[Column]:
        """The columns that hold names, those with a role first."""
        headers = dict.fromkeys([*self.roles.taken.values(), *self.scan.kinds])
        return [self.header(h) for h in headers if h in self.scan.kinds and self._is_text(h)]

    def values(self, column: Column) -> list[str]:
        """A column's different values, commonest first."""
        sql = f"SELECT {column.sql}::VARCHAR AS v FROM ledger WHERE v NOTNULL GROUP BY v"
        return [value for (value,) in self.all(f"{sql} ORDER BY count(*) DESC, v")]

    def _is_text(self, header: str) -> bool:
        return self.kind_of(header) == "text"

    def _settle(self, role: str) -> None:
        if headers := self.roles.open.get(role):
            problem = self.say(f"open_{role}", source=self.source, names=self.say.names(headers))
            raise Mismatch.asking(self.say, problem, "column", headers)

    def _load(self, header: str, kind: Any, sql_type: str, *, strict: bool = True) -> Column:
        if (header, kind) not in self._loaded:
            table: Table = self.scan.read(header, kind, strict=strict)
            (self.remarks if strict else self.notices).extend(table.notes_in(self.say.language))
            values, sql = table.column(header), f"c{len(self._loaded)}"
            if kind == "text":
                is_region = header == self.roles.taken.get("region")
                values = _one_spelling(values, identity if is_region else category_key)
            joined = f"FROM ledger POSITIONAL JOIN ({_column(sql, sql_type)})"
            self._db.execute(f"CREATE OR REPLACE TABLE ledger AS {joined}", [_json(values)])
            holds: Any = "number" if kind == "number" else "text"
            self._loaded[header, kind] = Column(header, sql, holds, unit=table.units.get(header))
        return self._loaded[header, kind]


# Columns arrive as JSON because DuckDB converts a Python list far more slowly.
def _column(name: str, sql_type: str) -> str:
    return f"""SELECT unnest(from_json(?, '["{sql_type}"]')) AS {name}"""


def _json(values: Sequence[object]) -> str:
    return json.dumps(list(values), ensure_ascii=False, default=str)


def _one_spelling(names: Sequence[str | None], key: Callable[[str], str]) -> list[str | None]:
    """`names`, with each in the commonest of its spellings."""
    commonest: dict[str, str] = {}
    spelling: dict[str | None, str] = {
        name: commonest.setdefault(key(name), name)
        for name, _ in Counter(names).most_common()
        if name
    }
    return list(map(spelling.get, names))
