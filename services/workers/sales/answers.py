"""From a query that is settled to the result of its skill."""

from collections.abc import Collection
from contextlib import suppress
from datetime import date

from cardmesh import Period
from cardmesh.tables import TableError

from .breakdown import Breakdown
from .figures import MAX_CATEGORIES, Figure, last_counts, rounded
from .grains import GRAINS, Grain, coarsest, is_partial, name_of, slot_of, start_of
from .ledger import Column, Ledger, Mismatch
from .query import Measure, Question
from .results import CategorySales, CategoryStock, Focus, InventoryData, SalesData, Series
from .roles import FIGURE
from .scope import Scope, during, settle_scope

_TOP = 8
_CHARTED = 12
_TWO_WEEKS = 14


def sales_answer(
    ledger: Ledger, question: Question, fields: Collection[str], today: date
) -> SalesData:
    say = ledger.say
    scope = settle_scope(ledger, question, today)
    figures = [Figure.of(ledger, measure) for measure in question.measures or [Measure()]]
    groups = _groups(ledger, question, scope)
    breakdown = Breakdown(ledger, scope, question, figures, groups)
    first, total = figures[0], breakdown.total()
    is_plain = not question.measures and all(g.part == "week" for g in breakdown.groups)

    split = next((group for group in groups if not group.part), None) or ledger.role("category")
    ranking, whole = first.ranking(scope, split), first.total(scope) or 0
    leaders = [
        CategorySales(
            category=name,
            sales=rounded(value),
            share=round(100 * value / whole, 1) if whole > 0 and first.adds_up else None,
        )
        for name, value in list(ranking.items())[:_TOP]
    ]
    asked = [grain for grain in GRAINS if any(group.part == grain for group in groups)]
    grain = asked[0] if asked else coarsest("week", ledger.grain)
    days = [d for d in ledger.days if any(p.start <= d <= p.end for p in scope.covered)]
    # Only a figure that adds up can be put into weeks or months by the next task.
    step = "day" if first.adds_up else grain
    dates = sorted({start_of(day, step) for day in days})
    # A short file cannot show on which days of the week the business is closed.
    is_short = not days or (ledger.days[-1] - ledger.days[0]).days < _TWO_WEEKS
    trading_days = sorted(range(7) if is_short else {day.weekday() for day in ledger.days})

    remarks = scope.remarks + breakdown.remarks
    if asked and (partial := _cut_short(days, grain, scope.covered, trading_days)):
        remarks.append(say("cut_short", names=say.names(partial)))
    remarks += _on_returns(ledger, scope, figures)
    units = _optional_sum(ledger, scope, "quantity") if is_plain and "quantity" in fields else None
    is_total = first.is_sales and not breakdown.is_cut
    is_charted = any(group.part not in GRAINS for group in breakdown.groups)
    # The first rows of a long table stand for it only if it is ranked.
    is_charted &= len(breakdown.rows) <= _CHARTED or breakdown.is_ranked
    is_a_part = question.filters and first.adds_up and total is not None
    unfiltered = first.total(Scope().where(during(ledger, *scope.covered))) if is_a_part else None
    return SalesData(
        answer=breakdown.sentence(of_one=not is_total),
        total_sales=total if is_total else None,
        value=None if is_total else total,
        overall=rounded(whole) if breakdown.is_cut and total is not None else None,
        unfiltered=None if unfiltered is None else rounded(unfiltered),
        measure=None if is_total else first.title,
        region=scope.title,
        start=min((period.start for period in scope.covered), default=None),
        end=max((period.end for period in scope.covered), default=None),
        conditions=scope.conditions,
        currency=first.column.unit if first.column and first.statistic != "distinct" else None,
        units_sold=units,
        rows=_count(ledger, scope),
        table=breakdown.table(),
        top_categories=leaders if is_plain and split else [],
        columns=_columns(ledger),
        notices=ledger.notices + scope.notices,
        remarks=ledger.remarks + remarks,
        regions=scope.regions,
        source=ledger.source,
        trading_days=trading_days,
        daily=first.series(scope, split, step, dates) if dates else Series(),
        focus=Focus(
            measure="sales" if first.is_sales else first.title,
            adds_up=first.adds_up,
            total=rounded(whole),
            grain=grain,
            periods=scope.covered,
            leaders=leaders,
            untracked=max(0, len(ranking) - MAX_CATEGORIES),
            heading=breakdown.heading,
            groups=breakdown.pairs()[:_CHARTED] if is_charted else [],
        ),
    )


def stock_answer(
    ledger: Ledger, question: Question, fields: Collection[str], today: date
) -> InventoryData:
    say, scope = ledger.say, settle_scope(ledger, question, today)
    stock, category = Figure.of(ledger, Measure(column="stock")), ledger.role("category")
    closing, weekly, monthly, counted_on = scope, Series(), Series(), None
    if ledger.moment:
        counts = last_counts(ledger, scope, "week")
        weekly = stock.series(counts, category, "week")
        if not weekly.dates:
            raise Mismatch(say("no_counts", source=ledger.source))
        monthly = stock.series(last_counts(ledger, scope, "month"), category, "month")
        closing = counts.where(during(ledger, slot_of(weekly.dates[-1], "week")))
        sql = f"SELECT max({ledger.moment})::DATE {closing.rows}"
        [(counted_on,)] = ledger.all(sql, closing.parameters)
    groups = [group for group in _groups(ledger, question, scope) if not group.part]
    breakdown = Breakdown(ledger, closing, question, [stock], groups)
    ranking = list(stock.ranking(closing, category).items())[: 0 if groups else _TOP]
    value = _optional_sum(ledger, closing, "value") if "amount" in fields else None
    return InventoryData(
        answer=breakdown.sentence(),
        region=scope.title,
        conditions=scope.conditions,
        counted_on=counted_on,
        closing_stock=rounded(stock.total(closing) or 0),
        closing_value=value,
        table=breakdown.table(),
        top_categories=[CategoryStock(category=name, stock=held) for name, held in ranking],
        columns=_columns(ledger),
        notices=ledger.notices + scope.notices,
        remarks=ledger.remarks + scope.remarks + breakdown.remarks,
        regions=scope.regions,
        closing=weekly,
        monthly=monthly,
    )


def _on_returns(ledger: Ledger, scope: Scope, figures: list[Figure]) -> list[str]:
    """What rows with a negative amount do to the figures: a sum loses them, a count gains them."""
    phrases, is_guess = [], ledger.roles.is_guess
    if any(each.is_sales for each in figures):
        phrases.append("negative")
    if any(each.statistic in ("count", "distinct") for each in figures) and not is_guess:
        phrases.append("negative_counted")
    with suppress(Mismatch, TableError):  # A count needs no amounts.
        if phrases and (returns := _count(ledger, scope.where(f"{ledger.figure.sql} < 0"))):
            return [ledger.say(phrase, n=returns) for phrase in phrases]
    return []


def _cut_short(
    days: list[date], grain: Grain, covered: list[Period], trading_days: list[int]
) -> list[str]:
    slots = dict.fromkeys(slot_of(day, grain) for day in days)
    return [name_of(s.start, grain) for s in slots if is_partial(s, covered, trading_days)]


def _groups(ledger: Ledger, question: Question, scope: Scope) -> list[Column]:
    """The columns to group by. Rows that stand for months cannot be split into weeks."""
    groups = []
    for column in map(ledger.column, question.group_by):
        if column.part in GRAINS[: GRAINS.index(ledger.grain)]:
            unit = ledger.say.unit(ledger.grain)
            scope.notices.append(ledger.say("coarser", source=ledger.source, unit=unit))
            column = ledger.column(ledger.grain)
        groups.append(column)
    return list(dict.fromkeys(groups))


def _count(ledger: Ledger, scope: Scope) -> int:
    return int(ledger.all(f"SELECT count(*) {scope.rows}", scope.parameters)[0][0])


def _optional_sum(ledger: Ledger, scope: Scope, role: str) -> float | None:
    """A figure that was not asked for, so a bad cell in its column does not hold up the answer."""
    if role not in ledger.roles.taken:
        return None
    try:
        return rounded(Figure.of(ledger, Measure(column=role)).total(scope) or 0)
    except TableError as error:
        ledger.remarks.append(str(error))
        return None


def _columns(ledger: Ledger) -> str | None:
    """Which headers were taken for the date and the figure, unless they are called so."""
    say, taken = ledger.say, ledger.roles.taken
    roles = {"date": "date", FIGURE[ledger.subject]: ledger.subject}
    named = [(say(title), taken[role]) for role, title in roles.items() if role in taken]
    return say.names([f"{a} = {b}" for a, b in named if a.casefold() != b.casefold()]) or None
