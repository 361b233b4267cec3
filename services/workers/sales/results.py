"""What the team's tasks hand to each other. Their types are what wires a plan together."""

from datetime import date
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel

from cardmesh import Mark, Period

Measure = Literal["sales", "stock"]
MEASURES = {"sales": {"en": "Sales", "zh": "销售额"}, "stock": {"en": "Stock", "zh": "库存"}}

HIDDEN = Mark(hidden=True)


def label(en: str, zh: str, **more: Any) -> Mark:
    return Mark({"en": en, "zh": zh}, **more)


def category_key(name: str) -> str:
    """The same for spellings of a category that differ only in case or a final full stop."""
    return name.casefold().rstrip(".。")


_sales = partial(label, section="sales")
_stock = partial(label, section="stock")

Notices = Annotated[list[str], label("Notes", "说明", notice=True)]
Category = Annotated[str, label("Category", "品类")]
Monday = Annotated[date, label("Week of", "周起始日")]


class Series(BaseModel):
    """One measure over time. Each list has a value for each of `dates`; None is not known."""

    dates: list[date] = []
    total: list[float | None] = []
    categories: dict[str, list[float | None]] = {}
    """The largest categories, largest first. `total` includes the others too."""


class CategorySales(BaseModel):
    category: Category
    sales: Annotated[float, label("Sales", "销售额")]
    share: Annotated[float | None, label("Share", "占比", unit="%")]


class SalesData(BaseModel):
    region: Annotated[str, _sales("Region", "区域")]
    start: Annotated[date, _sales("From", "开始日期")]
    end: Annotated[date, _sales("To", "结束日期")]
    total_sales: Annotated[float, _sales("Total sales", "销售总额", key=True)]
    currency: Annotated[str | None, _sales("Sales are in", "金额单位")]
    units_sold: Annotated[float | None, _sales("Units sold", "销量")]
    rows: Annotated[int, _sales("Sales rows", "销售记录数")]
    top_categories: Annotated[list[CategorySales], _sales("Largest categories", "主要品类")]
    notices: Notices
    regions: Annotated[list[str], HIDDEN]
    """The regions chosen, as the data spells them; none stands for all."""
    source: Annotated[str, HIDDEN]
    trading_days: Annotated[list[int], HIDDEN]
    """The days of the week on which the business sells, with Monday as 0."""
    daily: Annotated[Series, HIDDEN]


class CategoryStock(BaseModel):
    category: Category
    stock: Annotated[float, label("Stock", "库存")]


class InventoryData(BaseModel):
    region: Annotated[str | None, _stock("Region", "区域")] = None
    counted_on: Annotated[date | None, _stock("Last count", "最近盘点日")] = None
    closing_stock: Annotated[float | None, _stock("Closing stock", "期末库存", key=True)] = None
    closing_value: Annotated[float | None, _stock("Value of stock", "期末库存金额")] = None
    top_categories: Annotated[list[CategoryStock], _stock("Largest stocks", "库存最多的品类")] = []
    notices: Notices = []
    regions: Annotated[list[str], HIDDEN] = []
    closing: Annotated[Series, HIDDEN] = Series()
    """Each week's last count, by the week's Monday. Empty if stock was not analysed."""


class Week(BaseModel):
    week: Monday
    sales: Annotated[float, label("Sales", "销售额")]
    stock: Annotated[float | None, label("Closing stock", "周末库存")]
    partial: Annotated[
        bool,
        label(
            "Coverage",
            "是否整周",
            values={
                "true": {"en": "part week", "zh": "非整周"},
                "false": {"en": "full week", "zh": "整周"},
            },
        ),
    ]


class Background(BaseModel):
    """What the weekly figures are about, for whoever presents them."""

    region: str
    regions: list[str]
    period: Period
    source: str
    currency: str | None
    total_sales: float
    top_categories: list[CategorySales]
    notices: list[str]


class WeeklySummary(BaseModel):
    average_week: Annotated[
        float | None, label("Average sales in a full week", "整周平均销售额", key=True)
    ]
    weeks: Annotated[list[Week], label("Weekly totals", "每周汇总")]
    notices: Notices
    background: Annotated[Background, HIDDEN]
    series: Annotated[dict[Measure, Series], HIDDEN]
    """Each measure by category, aligned with `weeks`."""


class Anomaly(BaseModel):
    category: Category
    week: Monday
    measure: Annotated[Measure, label("Measure", "指标", values=MEASURES)]
    actual: Annotated[float, label("Actual", "实际值")]
    usual: Annotated[float, label("Usual", "正常水平")]
    change: Annotated[float, label("Change", "偏离幅度", unit="%")]
    score: Annotated[float, label("Robust z-score", "稳健 z 分数")]


class Analysis(BaseModel):
    anomaly_count: Annotated[int | None, label("Anomalies found", "异常波动数", key=True)]
    """None if nothing could be judged."""
    anomalies: Annotated[list[Anomaly], label("Anomalies", "异常波动")]
    explanations: Annotated[list[str], label("What happened", "异常说明")]
    """One for each of `anomalies`."""
    notices: Notices


class Deck(BaseModel):
    file: Annotated[str, label("Deck", "演示文稿", key=True)]
    slides: Annotated[int, label("Slides", "页数")]
    titles: Annotated[list[str], HIDDEN]
