"""The typed query. Its descriptions are all that a planning model knows of it."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from cardmesh import Period

from .results import label

Comparison = Literal[">", ">=", "<", "<="]
Statistic = Literal["sum", "average", "median", "min", "max", "count", "distinct"]


class Filter(BaseModel):
    column: str | None = Field(
        None, description="Leave it out for names: each is then looked up in every column."
    )
    op: Literal["is", "is_not", "contains", "lacks", ">", ">=", "<", "<="] = "is"
    values: list[str | float] = Field(
        min_length=1,
        description="`is` and `contains` keep rows with any of them; `is_not` and `lacks`"
        " remove those. A comparison takes one: a number, or 2026-03-01 for `day`.",
    )


class Measure(BaseModel):
    column: str = Field("amount", description="`amount` is money, and `quantity` is units sold.")
    statistic: Statistic = Field(
        "sum", description="`count` counts rows, and `distinct` the column's different values."
    )
    per: str | None = Field(
        None,
        description="Sums for each value of this column first. Average daily sales is `average`"
        " per `day`, and the largest order is `max` per `order`.",
    )


class Threshold(BaseModel):
    op: Comparison
    value: float


class Selection(BaseModel):
    """Which rows a query is about, and how they are grouped."""

    region: Annotated[str | None, label("Region", "区域")] = Field(
        None, description="One place, as the user wrote it. Leave it out for all of them."
    )
    period: Annotated[Period | None, label("Period", "时间范围")] = Field(
        None, description="Leave it out for all the dates in the file."
    )
    filters: Annotated[list[Filter], label("Filters", "筛选条件")] = Field(
        [],
        description='A row must meet them all. "Without hats or gifts" is {"op": "is_not",'
        ' "values": ["hats", "gifts"]}, and "rows over 500" is {"column": "amount", "op": ">",'
        ' "values": [500]}.',
    )
    group_by: Annotated[list[str], label("Grouped by", "分组")] = Field(
        [],
        max_length=3,
        description="Gives a figure for each value of these columns, beside the total.",
    )


class Question(Selection):
    measures: Annotated[list[Measure], label("Measures", "指标")] = Field(
        [], max_length=6, description="What to work out. By default, the sum of `amount`."
    )
    periods: Annotated[list[Period], label("Periods", "对比时间")] = Field(
        [],
        max_length=24,
        description="In place of `period`: several to show side by side, with the change.",
    )
    having: Annotated[Threshold | None, label("Only groups", "分组条件")] = Field(
        None, description="Keeps only the groups whose first measure passes this."
    )
    order: Annotated[
        Literal["highest", "lowest", "rise", "fall"] | None, label("Order", "排序")
    ] = Field(
        None,
        description="Which groups come first, by the first measure. `rise` and `fall` go by its"
        " change from one of `periods`, or one day, week, month and so on, to the next.",
    )
    limit: Annotated[int | None, label("Limit", "数量上限")] = Field(
        None,
        ge=1,
        description="Keeps this many groups, and adds them up. The best day is 1. With `periods`,"
        " `highest` and `lowest` go by the last of them.",
    )
    limit_within: Annotated[str | None, label("Limit within", "组内上限")] = Field(
        None,
        description="One of `group_by`, or `period`, for each value of which the limit applies.",
    )


COLUMN_NAMES = (
    "A column is named by its header or in the user's own word, such as `customer`, or by its role:"
    " `amount`, `quantity`, `price`, `region`, `category` or `product`. The date gives the columns"
    " `day`, `week`, `month`, `quarter`, `year`, `weekday` and `hour`."
)
