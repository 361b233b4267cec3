"""The worker that sums sales by week, and lines stock up with them."""

from collections import defaultdict
from datetime import date, timedelta
from statistics import fmean

from pydantic import BaseModel

from cardmesh import Context, Invalid, Period, Worker

from .constraints import check_weekly
from .examples import EXAMPLES
from .places import identity
from .results import Background, InventoryData, SalesData, Series, Week, WeeklySummary, category_key
from .wording import Wording

worker = Worker("data_processor", "Aggregates sales and stock by week, and joins the two.")


class Fetched(BaseModel):
    sales: SalesData
    inventory: InventoryData


def _check(summary: WeeklySummary, ctx: Context) -> None:
    check_weekly(summary, ctx)
    mondays = [row.week for row in summary.weeks]
    if mondays != sorted(set(map(_monday, mondays))):
        raise Invalid("the rows are not weekly: each must start on a Monday of its own")
    total, fetched = sum(row.sales for row in summary.weeks), summary.background.total_sales
    if abs(total - fetched) > 0.01 * len(mondays) + 1e-12 * abs(fetched):
        raise Invalid(f"the weeks add up to {total:.2f}, but the sales fetched to {fetched:.2f}")


@worker.skill(examples=EXAMPLES["aggregate_weekly"], validator=_check)
def aggregate_weekly(fetched: Fetched, ctx: Context) -> WeeklySummary:
    """Sums up sales by week, with each week's closing stock beside them."""
    say = Wording(ctx.language)
    sales, inventory = fetched.sales, fetched.inventory
    by_week = _sum_by_week(sales.daily)
    stock, notices = _stock_beside(by_week, fetched, say)
    weeks = [
        Week(week=monday, sales=round(sold or 0, 2), stock=held, partial=_is_partial(monday, sales))
        for monday, sold, held in zip(by_week.dates, by_week.total, stock.total, strict=True)
    ]
    if partial := [row.week for row in weeks if row.partial]:
        notices.append(say("part_weeks", names=say.names(partial)))
    if gaps := (weeks[-1].week - weeks[0].week).days // 7 + 1 - len(weeks):
        notices.append(say("gaps", n=gaps))
    full = [row.sales for row in weeks if not row.partial]
    return WeeklySummary(
        average_week=round(fmean(full), 2) if full else None,
        weeks=weeks,
        notices=notices,
        background=Background(
            region=sales.region,
            regions=sales.regions,
            period=Period(start=sales.start, end=sales.end),
            source=sales.source,
            currency=sales.currency,
            total_sales=sales.total_sales,
            top_categories=sales.top_categories,
            notices=sales.notices + inventory.notices,
        ),
        series={"sales": by_week, "stock": stock},
    )


def _monday(day: date) -> date:
    return day - timedelta(day.weekday())


def _is_partial(monday: date, sales: SalesData) -> bool:
    """Whether the period cuts off a day of the week on which the business sells."""
    return not all(sales.start <= monday + timedelta(n) <= sales.end for n in sales.trading_days)


def _sum_by_week(daily: Series) -> Series:
    mondays = list(map(_monday, daily.dates))

    def weekly(values: list[float | None]) -> list[float | None]:
        sums: dict[date, float] = defaultdict(float)
        for monday, value in zip(mondays, values, strict=True):
            sums[monday] += value or 0
        return [round(value, 6) for value in sums.values()]

    return Series(
        dates=list(dict.fromkeys(mondays)),
        total=weekly(daily.total),
        categories={name: weekly(values) for name, values in daily.categories.items()},
    )


def _stock_beside(weekly: Series, fetched: Fetched, say: Wording) -> tuple[Series, list[str]]:
    """The stock in the weeks, and under the category names, of `weekly`; and why not, if not."""
    sales, inventory, closing = fetched.sales, fetched.inventory, fetched.inventory.closing
    nothing = Series(dates=weekly.dates, total=[None] * len(weekly.dates))
    if not closing.dates:
        return nothing, []
    if set(map(identity, sales.regions)) != set(map(identity, inventory.regions)):
        why = say("other_regions", sales=sales.region, stock=inventory.region)
        return nothing, [say("no_stock", why=why)]
    if set(closing.dates).isdisjoint(weekly.dates):
        return nothing, [say("no_stock", why=say("no_shared_weeks"))]

    def aligned(values: list[float | None]) -> list[float | None]:
        return list(map(dict(zip(closing.dates, values, strict=True)).get, weekly.dates))

    spelling = {category_key(name): name for name in weekly.categories}
    categories = {
        spelling.get(category_key(name), name): aligned(values)
        for name, values in closing.categories.items()
    }
    return Series(dates=weekly.dates, total=aligned(closing.total), categories=categories), []
