"""Which rows a query means, given what the data has. A query is never widened to fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from difflib import get_close_matches
from typing import Any

from cardmesh import Fail, Period
from cardmesh.readers import parse_number

from .ledger import Column, Ledger, Mismatch
from .places import identity, is_everywhere, is_place
from .query import Filter, Question
from .reading import read_request
from .results import category_key

_NAMED = 4
_NEAR = 8


@dataclass
class Scope:
    rows: str = "FROM ledger WHERE true"
    """SQL for the rows, to which more conditions can be added."""
    parameters: list[object] = field(default_factory=list)
    periods: list[Period] = field(default_factory=list)
    """As they were asked for."""
    covered: list[Period] = field(default_factory=list)
    """The part of each that the file covers. Empty only if the file has no dates."""
    regions: list[str] = field(default_factory=list)
    """As the data spells them; none stands for all."""
    title: str = ""
    conditions: list[str] = field(default_factory=list)
    """The filters on other columns than the region's, in words."""
    notices: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def where(self, sql: str, *parameters: object) -> "Scope":
        rows = f"{self.rows} AND ({sql})"
        return replace(self, rows=rows, parameters=[*self.parameters, *parameters])


def during(ledger: Ledger, *periods: Period) -> str:
    days = (f"{ledger.moment}::DATE BETWEEN '{p.start}' AND '{p.end}'" for p in periods)
    return " OR ".join(days) or "true"


def settle_scope(ledger: Ledger, question: Question, today: date) -> Scope:
    """Raises Mismatch for a name, a column or a period that the file lacks."""
    scope, say = Scope(), ledger.say
    region = ledger.role("region")
    known = regions = ledger.values(region) if region else []
    is_narrowed = False
    for wanted in [*_region_filters(ledger, question.region, today), *question.filters]:
        for column, values in _bind(ledger, wanted).items():
            scope = _narrow(ledger, scope, column, wanted.op, values)
            if column == region and wanted.op in ("is", "is_not"):
                regions = [name for name in regions if (name in values) == (wanted.op == "is")]
                is_narrowed = True
            else:
                names = say.names(values)
                scope.conditions.append(say(f"op {wanted.op}", column=column.title, names=names))
    scope.regions = regions if is_narrowed else []
    scope.title = _title(ledger, regions, known) if is_narrowed else say("all_regions")

    scope.periods = question.periods or list(filter(None, [question.period]))
    scope.covered = [_covered(ledger, period, scope) for period in scope.periods]
    if not scope.periods and ledger.days:
        scope.periods = scope.covered = [ledger.span(ledger.days)]
    _count_incomplete(ledger, scope, question)
    return scope.where(during(ledger, *scope.covered))


def _region_filters(ledger: Ledger, region: str | None, today: date) -> list[Filter]:
    """The input `region` is one name, or names in words, as in "all but France and Spain"."""
    if region is None or is_everywhere(region):
        return []
    if not any(_spelt(ledger, column, region) for column in ledger.texts()):
        reading = read_request(region, ledger, today)
        if reading.filters and not reading.unread:
            return reading.filters
        raise _unknown_place(ledger, region)
    return [Filter(column=ledger.roles.taken.get("region"), values=[region])]


def _bind(ledger: Ledger, wanted: Filter) -> dict[Column, list[Any]]:
    """The filter's values as the file has them, by the column that holds them."""
    say, source = ledger.say, ledger.source
    column = ledger.column(wanted.column) if wanted.column else None
    if wanted.op in (">", ">=", "<", "<="):
        column = column or ledger.figure
        if len(wanted.values) > 1:
            raise Mismatch(say("one_value", op=wanted.op))
        return {column: [_comparable(ledger, column, wanted.values[0])]}
    if column and column.kind == "number" and wanted.op in ("is", "is_not"):
        return {column: [_comparable(ledger, column, value) for value in wanted.values]}

    bound: dict[Column, list[Any]] = {}
    for name in (f"{v:.15g}" if isinstance(v, float) else v for v in wanted.values):
        # A planner cannot know in which column a name stands, so its own is only tried first.
        holders = (
            {column: found} if column and (found := _held(ledger, column, wanted, name)) else {}
        )
        if not holders:
            holders = {c: f for c in ledger.texts() if (f := _held(ledger, c, wanted, name))}
        if not holders:
            raise _unknown_name(ledger, column, name)
        first = next(iter(holders))
        if len(holders) > 1 and first.title not in ledger.roles.taken.values():
            titles = say.names([each.title for each in holders])
            raise Mismatch(say("several_columns", name=name, source=source, names=titles))
        bound.setdefault(first, []).extend(holders[first])
    if len(bound) > 1 and wanted.op in ("is", "contains"):
        names, titles = say.names(wanted.values), say.names([each.title for each in bound])
        raise Mismatch(say("mixed_columns", name=names, source=source, names=titles))
    return bound


def _held(ledger: Ledger, column: Column, wanted: Filter, name: str) -> list[str]:
    if wanted.op in ("is", "is_not"):
        return _spelt(ledger, column, name)
    return [name] if any(name.lower() in value.lower() for value in ledger.values(column)) else []


def _spelt(ledger: Ledger, column: Column, name: str) -> list[str]:
    """The column's values that are `name`, but for case, number or the language of a place."""
    values = ledger.values(column)
    for key in (category_key, identity, _singular):
        wanted = key(name.strip())
        if same := [value for value in values if key(value) == wanted]:
            return same
    starts = [value for value in values if value.casefold().startswith(f"{name.casefold()} ")]
    is_region = column.title == ledger.roles.taken.get("region")
    return starts if is_region and len(starts) == 1 else []  # The North, for North China.


def _singular(name: str) -> str:
    return re.sub(r"(?<=\w{3})(?:ies|y|e?s|e)$", "", category_key(name))


def _comparable(ledger: Ledger, column: Column, value: str | float) -> str | float:
    text = f"{value:.15g}" if isinstance(value, float) else value
    example = next(iter(ledger.values(column)), "")
    if column.kind == "number":
        try:
            return value if isinstance(value, float) else float(parse_number(text))
        except ValueError:
            pass
    # Dates compare as text, which is right only if both have one form.
    elif column.kind == "time" and re.sub(r"\d", "0", text) == re.sub(r"\d", "0", example):
        return text
    raise Mismatch(ledger.say("not_comparable", name=text, column=column.title, example=example))


def _narrow(ledger: Ledger, scope: Scope, column: Column, op: str, values: list[Any]) -> Scope:
    if op in ("is", "is_not"):
        test = f"list_contains(?, {column.sql})"
    elif op in ("contains", "lacks"):
        test = " OR ".join([f"contains(lower({column.sql}::VARCHAR), lower(?))"] * len(values))
    else:
        test = f"{column.sql} {op} ?"
    parameters = [values] if op in ("is", "is_not") else values
    if op in ("is_not", "lacks"):
        return scope.where(f"({test}) IS NOT TRUE", *parameters)
    [(blank,)] = ledger.all(f"SELECT count(*) FROM ledger WHERE {column.sql} ISNULL")
    if blank:
        scope.remarks.append(ledger.say("blank_rows", column=column.title, n=blank))
    return scope.where(test, *parameters)


def _unknown_name(ledger: Ledger, column: Column | None, name: str) -> Mismatch:
    if is_place(name) or (column and column == ledger.role("region")):
        return _unknown_place(ledger, name)
    values = [value for each in ledger.texts() for value in ledger.values(each)]
    folded = {value.casefold(): value for value in values}
    near = [value for key, value in folded.items() if _singular(name) in key]
    near += [folded[key] for key in get_close_matches(name.casefold(), folded, _NEAR)]
    near = list(dict.fromkeys(near)) or (ledger.values(column) if column else values)
    names = ledger.say.names(near, _NEAR)
    return Mismatch(ledger.say("unknown_name", name=name, source=ledger.source, names=names))


def _unknown_place(ledger: Ledger, name: str) -> Mismatch:
    say, region = ledger.say, ledger.role("region")
    known = ledger.values(region) if region else []
    phrase = "unknown_region" if known else "no_regions"
    problem = say(phrase, name=name, source=ledger.source, names=say.names(known))
    return Mismatch.asking(say, problem, "region", [*known[:9], say("all_regions")], "region")


def _title(ledger: Ledger, regions: Sequence[str], known: Sequence[str]) -> str:
    others = [name for name in known if name not in regions]
    if len(regions) > _NAMED and 0 < len(others) <= _NAMED:
        return ledger.say("all_but", names=ledger.say.names(others))
    return ledger.say.names(regions, _NAMED)


def _covered(ledger: Ledger, asked: Period, scope: Scope) -> Period:
    say, source = ledger.say, ledger.source
    if not ledger.days:
        raise Mismatch(say("no_dates", source=source))
    whole = ledger.span(ledger.days)
    inside = [day for day in ledger.days if asked.start <= day <= asked.end]
    if not inside:
        covered = say.range(whole)
        problem = say("empty_period", asked=say.range(asked), source=source, covered=covered)
        raise Mismatch.asking(say, problem, "period", [covered], "period")
    period = Period(start=max(whole.start, asked.start), end=min(whole.end, asked.end))
    if ledger.grain != "day" and (slots := ledger.span(inside)) != period:
        note = say("whole_slots", source=source, unit=say.unit(ledger.grain), to=say.range(slots))
        scope.notices.append(note)
        return slots
    if period != asked:
        note = say("clipped", asked=say.range(asked), source=source, covered=say.range(period))
        scope.remarks.append(note)
    return period


def _count_incomplete(ledger: Ledger, scope: Scope, question: Question) -> None:
    """Tells of the rows that would count, but for an empty date or figure."""
    summed = [m.column for m in question.measures if m.statistic not in ("count", "distinct")]
    figures = [ledger.column(name) for name in summed] if question.measures else [ledger.figure]
    empty = " OR ".join(f"{figure.sql} ISNULL" for figure in figures) or "false"
    lacking = f"({empty}) AND ({during(ledger, *scope.covered)})"
    rows = scope.where(f"{ledger.moment or 0} ISNULL OR ({lacking})")
    lines = [line for (line,) in ledger.all(f"SELECT line {rows.rows} ORDER BY 1", rows.parameters)]
    if len(lines) == len(ledger.scan.lines):
        raise Fail(ledger.say("no_rows", source=ledger.source), reason="BAD_TABLE")
    if lines:
        listed = ledger.say.names(lines, 5)
        scope.notices.append(
            ledger.say("incomplete", source=ledger.source, n=len(lines), lines=listed)
        )
