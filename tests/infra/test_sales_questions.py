"""Everyday questions on public files, each with the query that a model wrote for it.

The figures are worked out again here with the standard library alone.
"""

import csv
import json
from collections import Counter
from datetime import datetime
from statistics import fmean
from types import SimpleNamespace

import pytest

from tests.teams.sales.pipeline import fetch, succeeded

JAN, FEB, MAR, APR = (
    {"start": f"2026-{month:02}-01", "end": f"2026-{month:02}-{last}"}
    for month, last in enumerate((31, 28, 31, 30), 1)
)
OCT = {"start": "2011-10-01", "end": "2011-10-31"}
NOV = {"start": "2011-11-01", "end": "2011-11-30"}
UNITS = {"measures": [{"column": "quantity"}]}


def where(*values, **rest):
    return {"filters": [{"values": values, **rest}]}


def best(*group_by, limit=1, order="highest"):
    return {"group_by": group_by, "order": order, "limit": limit}


def of(statistic, **rest):
    return {"measures": [{"statistic": statistic, **rest}]}


def sums(rows, key, value=lambda row: row.amount):
    totals = Counter()
    for row in rows:
        totals[key(row)] += value(row)
    return totals


def total(rows, test):
    return sum(row.amount for row in rows if test(row))


def largest(totals, n=1):
    return [value for _, value in totals.most_common(n)]


REPORTED = {
    "Compare sales in February with March": {"periods": [FEB, MAR]},
    "Sales by month this year": {
        "period": {"start": "2026-01-01", "end": "2026-12-31"},
        "group_by": ["month"],
    },
    "Sales by region in March": {"period": MAR, "group_by": ["region"]},
    "March sales without rugs": {"period": MAR, **where("rugs", op="is_not")},
    "What did tea and mugs bring in together in March?": {"period": MAR, **where("tea", "mugs")},
    "How many lamps did the North sell in February?": {
        "period": FEB,
        "region": "North",
        **where("lamps"),
        **UNITS,
    },
    "The two best categories in March, and their sum": {"period": MAR, **best("category", limit=2)},
    "Which day in April sold most?": {"period": APR, **best("day")},
    "Total of the rows over 1000 in January": {
        "period": JAN,
        **where(1000, column="amount", op=">"),
    },
    "2月和3月的销售额各是多少？": {"periods": [FEB, MAR]},
}

SHOP = {
    "What did the West take on an average day in January?": (
        {"period": JAN, "region": "West", **of("average", per="day")},
        lambda rows: [
            fmean(
                sums(
                    [r for r in rows if (r.place, r.at.month) == ("West", 1)], lambda r: r.at
                ).values()
            )
        ],
    ),
    "Which category sold the fewest units?": (
        {**best("category", order="lowest"), **UNITS},
        lambda rows: [min(sums(rows, lambda r: r.name, lambda r: r.units).values())],
    ),
    "Weekend sales of umbrellas": (
        {
            "filters": [
                {"values": ["umbrellas"]},
                {"column": "weekday", "values": ["Saturday", "Sunday"]},
            ]
        },
        lambda rows: [total(rows, lambda r: r.name == "Umbrellas" and r.at.weekday() > 4)],
    ),
    "Which region grew most from February to March?": (
        {"periods": [FEB, MAR], **best("region", order="rise")},
        lambda rows: largest(
            sums(rows, lambda r: r.place, lambda r: r.amount * {2: -1, 3: 1}.get(r.at.month, 0))
        ),
    ),
    "The best category in each region": (
        {**best("region", "category"), "limit_within": "region"},
        lambda rows: [
            max(sums([r for r in rows if r.place == place], lambda r: r.name).values())
            for place in ("North", "South", "West")
        ],
    ),
    "How many rows had more than 8 units?": (
        {**of("count"), **where(8, column="quantity", op=">")},
        lambda rows: [sum(r.units > 8 for r in rows)],
    ),
    "Sales before 15 February outside the South": (
        {
            "filters": [
                {"column": "day", "op": "<", "values": ["2026-02-15"]},
                {"op": "is_not", "values": ["South"]},
            ]
        },
        lambda rows: [total(rows, lambda r: r.at < datetime(2026, 2, 15) and r.place != "South")],
    ),
    "各季度的销量": (
        {"group_by": ["quarter"], **UNITS},
        lambda rows: [*sums(rows, lambda r: r.at.month > 3, lambda r: r.units).values()],
    ),
    "The largest single sale of tea": (
        {**of("max"), **where("tea")},
        lambda rows: [max(r.amount for r in rows if r.name == "Tea")],
    ),
    "Which weeks passed 20,000?": (
        {"group_by": ["week"], "having": {"op": ">", "value": 20000}},
        lambda rows: [v for v in sums(rows, lambda r: r.at.isocalendar()[1]).values() if v > 20000],
    ),
}

RETAIL = {
    "Top three countries outside the UK in November 2011": (
        {"period": NOV, **where("UK", op="is_not"), **best("country", limit=3)},
        lambda rows: largest(
            sums(
                [r for r in rows if r.at.month == 11 and r.place != "United Kingdom"],
                lambda r: r.place,
            ),
            3,
        ),
    ),
    "How many customers bought in France?": (
        {"region": "France", **of("distinct", column="customer")},
        lambda rows: [len({r.customer for r in rows if r.place == "France"} - {""})],
    ),
    "Average invoice value in Germany": (
        {"region": "Germany", **of("average", per="invoice")},
        lambda rows: [
            fmean(sums([r for r in rows if r.place == "Germany"], lambda r: r.invoice).values())
        ],
    ),
    "Revenue from anything with Christmas in its name": (
        where("Christmas", column="product", op="contains"),
        lambda rows: [total(rows, lambda r: "christmas" in r.name.lower())],
    ),
    "How much was returned in October 2011?": (
        {"period": OCT, **where(0, column="amount", op="<")},
        lambda rows: [total(rows, lambda r: r.amount < 0 and r.at.month == 10)],
    ),
    "At what hour do we take most?": (
        best("hour"),
        lambda rows: largest(sums(rows, lambda r: r.at.hour)),
    ),
    "What did customer 14646 spend?": (
        where("14646", column="customer"),
        lambda rows: [total(rows, lambda r: r.customer == "14646")],
    ),
    "Who is our best customer?": (
        best("customer"),
        lambda rows: largest(sums([r for r in rows if r.customer], lambda r: r.customer)),
    ),
    "爱尔兰2011年10月和11月的销售额": (
        {"region": "爱尔兰", "periods": [OCT, NOV]},
        lambda rows: [
            total(rows, lambda r, m=m: (r.place, r.at.month) == ("EIRE", m)) for m in (10, 11)
        ],
    ),
    "Units sold of items priced above 10": (
        {**where(10, column="price", op=">"), **UNITS},
        lambda rows: [sum(r.units for r in rows if r.price > 10)],
    ),
}


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            units, price = int(row["Quantity"]), float(row.get("UnitPrice", 0))
            yield SimpleNamespace(
                at=datetime.fromisoformat(row.get("Date") or row["InvoiceDate"]),
                place=row.get("Region") or row["Country"],
                name=row.get("Category") or row["Description"],
                amount=float(row.get("Sales") or units * price),
                units=units,
                price=price,
                invoice=row.get("InvoiceNo"),
                customer=row.get("CustomerID"),
            )


@pytest.fixture(scope="module")
def faults(shared_data):
    return shared_data.parent / "faults"


@pytest.fixture(scope="module")
def sheets(shared_data, faults):
    paths = [faults / "shop.csv", shared_data / "sales" / "online_retail.csv"]
    return [(path, list(rows_of(path))) for path in paths]


def lacking(expected, data):
    """The figures that the result's opening does not have: its one line, and its key figure."""
    written = [f"{round(figure, 2):,.2f}".removesuffix(".00") for figure in expected]
    keys = [f"{data[key]:,.2f}" for key in ("total_sales", "value") if data[key] is not None]
    line = data["answer"] or ""
    return [
        text
        for text in written
        if text not in [key.removesuffix(".00") for key in keys]
        and not any(form in line for form in (f"**{text}**", f"(+{text})", f"({text})"))
    ]


@pytest.mark.parametrize("goal", REPORTED)
def test_a_reported_question_is_answered_by_its_query_and_never_wrongly_without(faults, goal):
    requests = map(json.loads, (faults / "requests.jsonl").read_text("utf-8").splitlines())
    [request] = [each for each in requests if each["goal"] == goal]
    options = {"files": {"sales": faults / "shop.csv"}, "today": request["today"]}
    assert lacking(request["right"], succeeded(fetch("", REPORTED[goal], **options)).data) == []
    unaided = fetch(goal, **options)
    assert unaided.status != "succeeded" or lacking(request["right"], unaided.data) == []


@pytest.mark.parametrize("goal", SHOP | RETAIL)
def test_a_fresh_question_is_answered_by_its_query_and_never_wrongly_without(sheets, goal):
    (path, rows), (query, work_out) = sheets[goal in RETAIL], (SHOP | RETAIL)[goal]
    options = {"files": {"sales": path}, "today": "2026-05-01"}
    assert (expected := work_out(rows))
    assert lacking(expected, succeeded(fetch("", query, **options)).data) == []
    if goal in SHOP:  # Each reading of the other file takes seconds.
        unaided = fetch(goal, **options)
        assert unaided.status != "succeeded" or lacking(expected, unaided.data) == []


@pytest.mark.parametrize(
    ("name", "goal", "expected"),
    [
        ("web_shop.csv", "Total sales", 500),
        ("marketplace.csv", "总销售额", 1010),
        ("states.csv", "Sales in Oregon", 1090),
        ("monthly.csv", "Weekly sales", "2025-12"),
        ("shop_cp1251.csv", "Sales by region", "Москва"),
        ("shop_shift_jis.csv", "Sales by category", "ランプ"),
        ("shop_big5.csv", "Sales by category", "燈具"),
    ],
)
def test_a_file_that_users_reported_is_read(faults, name, goal, expected):
    data = succeeded(fetch(goal, files={"sales": faults / name})).data
    assert data["total_sales"] == expected or expected in data["answer"]
