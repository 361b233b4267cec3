"""The worker that sums sales by week or month, and lines stock up with them."""

from collections import defaultdict
from datetime import date
from statistics import fmean

from pydantic import BaseModel

from cardmesh import Context, Fail, Invalid, Period, Worker

from .constraints import check_weekly
from .examples import EXAMPLES
from .grains import Grain, is_partial, name_of, slot_of, start_of
from .places import identity
from .results import (
    Background,
    Focus,
    InventoryData,
    SalesData,
    Series,
    Slot,
    Week,
    WeeklySummary,
    category_key,
)
from .wording import Wording

worker = Worker("data_processor", "Aggregates sales and stock by week, and joins the two.")


class Fetched(BaseModel):
    sales: SalesData
    inventory: InventoryData


def _check(summary: WeeklySummary, ctx: Context) -> None:
    check_weekly(summary, ctx)
    about, rows = summary.background, summary.rows()
    starts = [row.week for row in rows]
    if starts != sorted({start_of(day, about.focus.grain) for day in starts}):
        raise Invalid(f"each row must start a {about.focus.grain} of its own")
    total, fetched = sum(row.sales for row in rows), about.total_sales
    if about.focus.adds_up and abs(total - fetched) > 0.01 * len(rows) + 1e-12 * abs(fetched):
        raise Invalid(f"the rows add up to {total:.2f}, but the sales fetched to {fetched:.2f}")


@worker.skill(examples=EXAMPLES["aggregate_weekly"], validator=_check)
def aggregate_weekly(fetched: Fetched, ctx: Context) -> WeeklySummary:
    """Sums up the queried sales by week, with closing stock beside them, for anomalies or a deck.

    A query that is grouped by another grain, or a file of monthly rows, keeps that grain.
    """
    sales, inventory = fetched.sales, fetched.inventory
    if not (sales.start and sales.end):
        raise Fail(Wording(ctx.language)("no_dates", source=sales.source))
    period = Period(start=sales.start, end=sales.end)
    focus = sales.focus or Focus(
        total=sales.total_sales or 0, periods=[period], leaders=sales.top_categories
    )
    grain, say = focus.grain, Wording(ctx.language).about(focus.grain, focus.measure)
    sold = _by_slot(sales.daily, grain, focus.adds_up)
    stock, remarks = _stock_beside(sold, fetched, grain, say)
    rows = [
        Week(
            week=start,
            sales=round(value or 0, 2),
            stock=held,
            partial=is_partial(slot_of(start, grain), focus.periods, sales.trading_days),
        )
        for start, value, held in zip(sold.dates, sold.total, stock.total, strict=True)
    ]
    if partial := [name_of(row.week, grain) for row in rows if row.partial]:
        remarks.append(say("part_slots", names=say.names(partial)))
    days = (range(p.start.toordinal(), p.end.toordinal() + 1) for p in focus.periods)
    slots = {start_of(date.fromordinal(day), grain) for each in days for day in each}
    if gaps := sum(rows[0].week < start < rows[-1].week for start in slots - {*sold.dates}):
        remarks.append(say("gaps", n=gaps))
    full = [row.sales for row in rows if not row.partial]
    average = round(fmean(full), 2) if full else None
    is_weekly = (grain, focus.measure) == ("week", "sales")
    return WeeklySummary(
        average_week=average if is_weekly else None,
        weeks=rows if is_weekly else [],
        measure=None if is_weekly else say("per_slot"),
        average=None if is_weekly else average,
        periods=[] if is_weekly else [Slot.of(row, grain) for row in rows],
        remarks=remarks,
        background=Background(
            region=sales.region,
            regions=sales.regions,
            conditions=sales.conditions,
            period=period,
            source=sales.source,
            currency=sales.currency,
            total_sales=focus.total,
            top_categories=focus.leaders,
            notices=[
                *filter(None, [sales.unread, sales.columns]),
                *(sales.notices + inventory.notices + sales.remarks + inventory.remarks),
            ],
            focus=focus,
        ),
        series={"sales": sold, "stock": stock},
    )


def _by_slot(daily: Series, grain: Grain, adds_up: bool) -> Series:
    """A figure that does not add up comes by slot as it is."""
    starts = [start_of(day, grain) for day in daily.dates]

    def summed(values: list[float | None]) -> list[float | None]:
        sums: dict[date, float] = defaultdict(float)
        for start, value in zip(starts, values, strict=True):
            sums[start] += value or 0
        return [round(value, 6) for value in sums.values()] if adds_up else values

    return Series(
        dates=list(dict.fromkeys(starts)),
        total=summed(daily.total),
        categories={name: summed(values) for name, values in daily.categories.items()},
    )


def _stock_beside(
    sold: Series, fetched: Fetched, grain: Grain, say: Wording
) -> tuple[Series, list[str]]:
    """The stock in the slots, and under the category names, of `sold`; and why not, if not."""
    sales, inventory = fetched.sales, fetched.inventory
    closing = inventory.closing if grain == "week" else inventory.monthly
    nothing = Series(dates=sold.dates, total=[None] * len(sold.dates))
    if not closing.dates or grain == "day":
        return nothing, []
    ours, theirs = (
        ({*map(identity, data.regions)}, {*map(category_key, data.conditions)})
        for data in (sales, inventory)
    )
    if ours != theirs:
        scopes = (say.names([data.region, *data.conditions]) for data in (sales, inventory))
        why = say("other_scope", **dict(zip(("sales", "stock"), scopes, strict=True)))
        return nothing, [say("no_stock", why=why)]
    starts = [start_of(day, grain) for day in closing.dates]
    if set(starts).isdisjoint(sold.dates):
        return nothing, [say("no_stock", why=say("no_shared_slots"))]

    def aligned(values: list[float | None]) -> list[float | None]:
        return list(map(dict(zip(starts, values, strict=True)).get, sold.dates))

    spelling = {category_key(name): name for name in sold.categories}
    categories = {
        spelling.get(category_key(name), name): aligned(values)
        for name, values in closing.categories.items()
    }
    return Series(dates=sold.dates, total=aligned(closing.total), categories=categories), []
