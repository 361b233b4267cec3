"""The worker that queries sales and stock."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field, ValidationError

from cardmesh import Context, Fail, Period, Worker

from .constraints import check_region
from .examples import EXAMPLES
from .ledger import MAX_CATEGORIES, Ledger
from .places import EVERYWHERE, spellings
from .results import CategorySales, CategoryStock, InventoryData, Measure, SalesData, label
from .scope import NotCovered, settle_scope
from .sources import Layout, open_ledger
from .wording import Wording

worker = Worker("data_fetcher", "Queries the sales and inventory data by region and period.")

_TOP = 8
_TWO_WEEKS = 14
_DECIMALS: dict[str | None, Literal[".", ","]] = {"point": ".", "comma": ","}


class Query(BaseModel):
    region: Annotated[str | None, label("Region", "区域")] = Field(
        None, description="A region or country, as the user wrote it. Leave it out for all of them."
    )
    period: Annotated[Period | None, label("Period", "时间范围")] = None
    fields: Annotated[
        list[Literal["amount", "quantity"]],
        label("Fields", "字段", aliases={"quantity": ["units", "销量", "数量"]}, fresh=True),
    ] = ["amount", "quantity"]
    day_first: Annotated[
        bool | None, label("Day first", "日在月前", verbatim=True, hidden=True)
    ] = None
    decimal_mark: Annotated[
        Literal["point", "comma"] | None,
        label("Decimal mark", "小数点符号", verbatim=True, hidden=True),
    ] = None


class SalesQuery(Query):
    sales_columns: Annotated[
        dict[str, str], label("Sales columns", "销售列名", verbatim=True, hidden=True)
    ] = {}
    sales_sheet: Annotated[
        str | None, label("Sales tab", "销售工作表", verbatim=True, hidden=True)
    ] = None


class InventoryQuery(Query):
    inventory_columns: Annotated[
        dict[str, str], label("Inventory columns", "库存列名", verbatim=True, hidden=True)
    ] = {}
    inventory_sheet: Annotated[
        str | None, label("Inventory tab", "库存工作表", verbatim=True, hidden=True)
    ] = None


# An attempt lists the regions before it runs its query, and should read the file only once.
_opened: WeakKeyDictionary[Context, tuple[Layout, Ledger | None]] = WeakKeyDictionary()


def _ledger(query: SalesQuery | InventoryQuery, ctx: Context) -> Ledger | None:
    measure: Measure
    if isinstance(query, SalesQuery):
        measure, headers, sheet = "sales", query.sales_columns, query.sales_sheet
    else:
        measure, headers, sheet = "stock", query.inventory_columns, query.inventory_sheet
    layout = Layout(headers, sheet, query.day_first, _DECIMALS.get(query.decimal_mark))
    if ctx not in _opened or _opened[ctx][0] != layout:
        _opened[ctx] = layout, open_ledger(ctx, measure, layout)
    return _opened[ctx][1]


def _region_names(
    kind: type[SalesQuery | InventoryQuery], given: Mapping[str, Any], ctx: Context
) -> list[str]:
    """The data's regions in all their spellings, and whatever other one the task was given."""
    try:
        ledger = _ledger(kind.model_validate({**ctx.constraints, **given}), ctx)
    except (Fail, ValidationError):
        ledger = None  # Reported when the query runs, if the rest of its input does not mend it.
    regions = ledger.regions() if ledger else []
    others = [name for region in regions for name in spellings(region)]
    # A given region is let through so that the query itself can say what the data covers.
    asked = [given.get("region"), ctx.constraints.get("region")]
    which = Wording(ctx.language)("ask_region")
    asked += [answer for question, answer in ctx.answers if question.endswith(which)]
    names = [*regions, *EVERYWHERE, *others, *(name for name in asked if isinstance(name, str))]
    return list(dict.fromkeys(names))


def _sales_regions(given: Mapping[str, Any], ctx: Context) -> list[str]:
    return _region_names(SalesQuery, given, ctx)


def _stock_regions(given: Mapping[str, Any], ctx: Context) -> list[str]:
    return _region_names(InventoryQuery, given, ctx)


def _check(data: SalesData | InventoryData, ctx: Context) -> None:
    if data.region is not None:
        check_region(data.regions, ctx)


@worker.skill(examples=EXAMPLES["query_sales"], names={"region": _sales_regions}, validator=_check)
def query_sales(query: SalesQuery, ctx: Context) -> SalesData:
    """Gets total sales and the best-selling categories for a region and a period."""
    say = Wording(ctx.language)
    ledger = _ledger(query, ctx)
    if ledger is None:
        raise Fail(say("file_missing", kind="sales", names=say.names(ctx.file_names)))
    scope = settle_scope(ledger, query.region, query.period, ctx)
    totals, daily = ledger.flows(scope.regions, scope.period)

    notices = ledger.notices + scope.notices
    if totals.negative_rows:
        notices.append(say("negative", n=totals.negative_rows))
    top = []
    for category, values in list(daily.categories.items())[:_TOP]:
        sales = round(sum(filter(None, values)), 2)
        share = round(100 * sales / totals.value, 1) if totals.value > 0 else None
        top.append(CategorySales(category=category, sales=sales, share=share))
    days = ledger.days()
    # A short file cannot show on which days of the week the business is closed.
    is_short = (days[-1] - days[0]).days < _TWO_WEEKS
    return SalesData(
        region=scope.title,
        start=scope.period.start,
        end=scope.period.end,
        total_sales=totals.value,
        currency=ledger.unit,
        units_sold=totals.extra if "quantity" in query.fields else None,
        rows=totals.rows,
        top_categories=top,
        notices=notices + _long_tail(ledger, totals.categories, say),
        regions=scope.regions,
        source=ledger.source,
        trading_days=sorted(range(7) if is_short else {day.weekday() for day in days}),
        daily=daily,
    )


@worker.skill(
    examples=EXAMPLES["query_inventory"], names={"region": _stock_regions}, validator=_check
)
def query_inventory(query: InventoryQuery, ctx: Context) -> InventoryData:
    """Gets the stock on hand for a region and a period."""
    say = Wording(ctx.language)
    ledger = _ledger(query, ctx)
    if ledger is None:
        return InventoryData(notices=[say("no_stock_file")])
    try:
        scope = settle_scope(ledger, query.region, query.period, ctx)
    except NotCovered as gap:
        if _sales_cover(query, ctx):
            return InventoryData(notices=[say("no_stock", why=gap.problem)])
        raise
    totals, closing = ledger.levels(scope.regions, scope.period)
    last = [
        CategoryStock(category=category, stock=values[-1])
        for category, values in closing.categories.items()
        if values[-1] is not None
    ]
    return InventoryData(
        region=scope.title,
        counted_on=totals.last_day,
        closing_stock=totals.value,
        closing_value=totals.extra if "amount" in query.fields else None,
        top_categories=sorted(last, key=lambda row: -row.stock)[:_TOP],
        notices=ledger.notices + scope.notices + _long_tail(ledger, totals.categories, say),
        regions=scope.regions,
        closing=closing,
    )


def _sales_cover(query: Query, ctx: Context) -> bool:
    """Whether the sales have what the stock lacks: then the run can go on without stock."""
    try:
        layout = Layout(day_first=query.day_first, decimal=_DECIMALS.get(query.decimal_mark))
        ledger = open_ledger(ctx, "sales", layout)
        return bool(ledger and settle_scope(ledger, query.region, query.period, ctx))
    except NotCovered:
        return False
    except Fail:
        return True  # Only the sales task knows that file's layout, so it is the one to judge.


def _long_tail(ledger: Ledger, categories: int, say: Wording) -> list[str]:
    if categories <= MAX_CATEGORIES:
        return []
    return [say("long_tail", source=ledger.source, n=categories, kept=MAX_CATEGORIES)]
