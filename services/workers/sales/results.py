"""What the team's tasks hand to each other. Their types are what wires a plan together."""

from datetime import date
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel

from cardmesh import Mark, Period

from .grains import Grain, name_of

Subject = Literal["sales", "stock"]
MEASURES = {"sales": {"en": "Sales", "zh": "销售额"}, "stock": {"en": "Stock", "zh": "库存"}}

HIDDEN = Mark(hidden=True)


def label(en: str, zh: str, **more: Any) -> Mark:
    return Mark({"en": en, "zh": zh}, **more)


def category_key(name: str) -> str:
    """The same for spellings of a category that differ only in case or a final full stop."""
    return name.casefold().rstrip(".。")


_sales = partial(label, section="sales")
_stock = partial(label, section="stock")

Notices = Annotated[list[str], label("Notes", "说明", notice=True, reword=True)]
"""Every report gives these, so they are only for what could make a figure mislead."""
Remarks = Annotated[list[str], label("Remarks", "备注")]
Unread = Annotated[str | None, label("Not understood", "未理解", notice=True, key=True)]
Cells = list[dict[str, str | float | None]]
Category = Annotated[str, label("Category", "品类")]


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


class DayTotal(BaseModel):
    day: Annotated[date, label("Day", "日期")]
    amount: Annotated[float, label("That day's total", "当日合计")]


class Focus(BaseModel):
    """What a query was about, for the tasks that go on from it."""

    measure: str = "sales"
    """Or else the title of the query's first measure."""
    adds_up: bool = True
    total: float = 0
    grain: Grain = "week"
    periods: list[Period] = []
    leaders: list[CategorySales] = []
    untracked: int = 0
    """How many small categories the series leave out."""
    heading: str = ""
    groups: list[tuple[str, float]] = []
    """The first rows of the query's table, unless it is only by time, or long and unranked."""


class SalesData(BaseModel):
    answer: Annotated[str | None, _sales("Answer", "回答", reply=True)] = None
    total_sales: Annotated[float | None, _sales("Total sales", "销售总额", key=True)]
    value: Annotated[float | None, _sales("Result", "结果", key=True)] = None
    """Any other figure that was asked for: another measure, or the sum of the groups kept."""
    overall: Annotated[float | None, _sales("Total of all groups", "全部分组合计")] = None
    unfiltered: Annotated[float | None, _sales("With no filter", "筛选前合计")] = None
    """The first measure of all the period's rows, of which a question may want the share."""
    measure: Annotated[str | None, _sales("Measure", "指标")] = None
    region: Annotated[str, _sales("Region", "区域")]
    start: Annotated[date | None, _sales("From", "开始日期")]
    end: Annotated[date | None, _sales("To", "结束日期")]
    conditions: Annotated[list[str], _sales("Only rows where", "筛选条件")] = []
    currency: Annotated[str | None, _sales("Sales are in", "金额单位")]
    units_sold: Annotated[float | None, _sales("Units sold", "销量")]
    rows: Annotated[int, _sales("Sales rows", "销售记录数")]
    columns: Annotated[str | None, _sales("Columns taken", "所用的列")] = None
    table: Annotated[Cells, _sales("Figures", "明细", key=True)] = []
    top_categories: Annotated[list[CategorySales], _sales("Largest categories", "主要品类")]
    by_day: Annotated[list[DayTotal], _sales("By day, all groups together", "每日合计")] = []
    """The first measure, so that a model can see what lies behind a figure."""
    unread: Unread = None
    notices: Notices
    remarks: Annotated[list[str], _sales("Remarks", "备注")] = []
    regions: Annotated[list[str], HIDDEN]
    """The regions chosen, as the data spells them; none stands for all."""
    source: Annotated[str, HIDDEN]
    trading_days: Annotated[list[int], HIDDEN]
    """The days of the week on which the business sells, with Monday as 0."""
    daily: Annotated[Series, HIDDEN]
    """The first measure by day; or at the focus's grain, if it does not add up."""
    focus: Annotated[Focus | None, HIDDEN] = None


class SalesAnswer(SalesData):
    """Under a name of its own, so that no plan takes the catch-all skill as a source of sales."""


class CategoryStock(BaseModel):
    category: Category
    stock: Annotated[float, label("Stock", "库存")]


class InventoryData(BaseModel):
    answer: Annotated[str | None, _stock("Answer", "回答", reply=True)] = None
    region: Annotated[str | None, _stock("Region", "区域")] = None
    conditions: Annotated[list[str], _stock("Only rows where", "筛选条件")] = []
    counted_on: Annotated[date | None, _stock("Last count", "最近盘点日")] = None
    closing_stock: Annotated[float | None, _stock("Closing stock", "期末库存", key=True)] = None
    closing_value: Annotated[float | None, _stock("Value of stock", "期末库存金额")] = None
    columns: Annotated[str | None, _stock("Columns taken", "所用的列")] = None
    table: Annotated[Cells, _stock("Figures", "明细")] = []
    top_categories: Annotated[list[CategoryStock], _stock("Largest stocks", "库存最多的品类")] = []
    unread: Unread = None
    notices: Notices = []
    remarks: Annotated[list[str], _stock("Remarks", "备注")] = []
    regions: Annotated[list[str], HIDDEN] = []
    closing: Annotated[Series, HIDDEN] = Series()
    """Each week's last count, by the week's Monday. Empty if stock was not analysed."""
    monthly: Annotated[Series, HIDDEN] = Series()


class ColumnProfile(BaseModel):
    header: Annotated[str, label("Column", "列名")]
    kind: Annotated[str, label("Holds", "类型")]
    roles: Annotated[list[str], label("Taken as", "用作")] = []
    distinct: Annotated[int, label("Different values", "不同取值数")]
    examples: Annotated[list[str], label("Commonest values", "常见取值")]


class TableProfile(BaseModel):
    rows: Annotated[int, label("Rows", "行数", key=True)]
    period: Annotated[Period | None, label("Dates", "日期范围")]
    columns: Annotated[list[ColumnProfile], label("Columns", "各列")]
    notices: Notices
    remarks: Remarks


def _coverage(partial: dict[str, str], full: dict[str, str]) -> Mark:
    return label("Coverage", "是否完整", values={"true": partial, "false": full})


class Week(BaseModel):
    week: Annotated[date, label("Week of", "周起始日")]
    sales: Annotated[float, label("Sales", "销售额")]
    stock: Annotated[float | None, label("Closing stock", "周末库存")]
    partial: Annotated[
        bool, _coverage({"en": "part week", "zh": "非整周"}, {"en": "full week", "zh": "整周"})
    ]


class Slot(BaseModel):
    """A row of any other grain or measure than sales by week."""

    period: Annotated[str, label("Period", "时间")]
    start: Annotated[date, HIDDEN]
    value: Annotated[float, label("Figure", "数值")]
    stock: Annotated[float | None, label("Closing stock", "期末库存")]
    partial: Annotated[
        bool, _coverage({"en": "part", "zh": "不完整"}, {"en": "full", "zh": "完整"})
    ]

    @classmethod
    def of(cls, row: Week, grain: Grain) -> "Slot":
        name, stock = name_of(row.week, grain), row.stock
        return cls(period=name, start=row.week, value=row.sales, stock=stock, partial=row.partial)


class Background(BaseModel):
    """What the figures are about, for whoever presents them."""

    region: str
    regions: list[str]
    conditions: list[str] = []
    period: Period
    source: str
    currency: str | None
    total_sales: float
    top_categories: list[CategorySales]
    notices: list[str]
    focus: Focus = Focus()


class WeeklySummary(BaseModel):
    average_week: Annotated[
        float | None, label("Average sales in a full week", "整周平均销售额", key=True)
    ]
    weeks: Annotated[list[Week], label("Weekly totals", "每周汇总")]
    measure: Annotated[str | None, label("Measure", "指标")] = None
    average: Annotated[float | None, label("Average of the full periods", "完整各期平均值")] = None
    periods: Annotated[list[Slot], label("Period by period", "各期汇总")] = []
    notices: Notices = []
    remarks: Remarks = []
    background: Annotated[Background, HIDDEN]
    series: Annotated[dict[Subject, Series], HIDDEN]
    """The queried measure and the stock by category, aligned with the rows."""

    def rows(self) -> list[Week]:
        """The rows at any grain, each by its first day."""
        return self.weeks or [
            Week(week=row.start, sales=row.value, stock=row.stock, partial=row.partial)
            for row in self.periods
        ]


class Anomaly(BaseModel):
    category: Category
    week: Annotated[date, label("Starting", "起始日")]
    """The first day of the week, or of the slot of another grain."""
    measure: Annotated[str, label("Measure", "指标", values=MEASURES)]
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
    notices: Notices = []
    remarks: Remarks = []


class Deck(BaseModel):
    file: Annotated[str, label("Deck", "演示文稿", key=True)]
    slides: Annotated[int, label("Slides", "页数")]
    titles: Annotated[list[str], label("Slide titles", "各页标题")]
