"""Weekly totals and anomalies."""

from datetime import date, timedelta

import pytest

from cardmesh.services.workers.sales import data_processor
from cardmesh.services.workers.sales.outliers import find_outliers
from tests.teams.sales.pipeline import DEMO, call, fetch, review, upload

MONDAY = date(2024, 1, 1)
EVERY_WEEKDAY = [date(2026, 3, 16) + timedelta(n) for n in range(7)]


def daily_sales(days, amount=lambda day: 100):
    return upload(sales=["Date,Amount", *(f"{MONDAY + timedelta(n)},{amount(n)}" for n in days)])


@pytest.mark.parametrize("today", [*EVERY_WEEKDAY, date(2027, 1, 1), date(2028, 2, 29)], ids=str)
def test_the_planted_anomalies_are_found_and_no_others_on_any_day(today):
    done = review(DEMO, today=today)
    this_week = today - timedelta(today.weekday())
    found = {
        (a["category"], a["measure"], (this_week - date.fromisoformat(a["week"])).days // 7)
        for a in done.analysis["anomalies"]
    }
    assert found == {
        ("饮料", "sales", 8),
        ("生鲜", "sales", 5),
        ("生鲜", "stock", 5),
        ("家电", "sales", 2),
    }
    assert "合成" in done.sales["notices"][0]


def test_a_region_with_nothing_planted_has_no_anomaly():
    assert review("North China").analysis["anomaly_count"] == 0


def test_an_anomaly_is_explained_with_its_figures():
    done = review(files=daily_sales(range(56), lambda day: 300 if day // 7 == 3 else 100))
    assert done.analysis["explanations"] == [
        "All products: sales of 2,100 in the week of 2024-01-22, 200% above the usual 700."
    ]


def test_part_weeks_count_in_the_totals_and_are_no_anomalies():
    done = review(files=daily_sales(range(6, 57)))
    weeks = [(week["sales"], week["partial"]) for week in done.weekly["weeks"]]
    assert weeks == [(100, True), *[(700, False)] * 7, (100, True)]
    assert done.weekly["average_week"] == 700
    assert done.analysis["anomaly_count"] == 0


def test_a_week_that_lacks_only_closed_days_is_full():
    done = review(files=daily_sales(day for day in range(42) if day % 7 < 5))
    assert not any(week["partial"] for week in done.weekly["weeks"])


def test_a_week_missing_from_the_file_is_noted_and_is_no_anomaly():
    done = review(files=daily_sales(day for day in range(56) if day // 7 != 3))
    assert done.weekly["remarks"][-1].endswith("no row at all in them: 1.")
    assert done.analysis["anomaly_count"] == 0


def test_too_few_weeks_are_not_called_calm():
    analysis = review(files=daily_sales(range(21))).analysis
    assert analysis["anomaly_count"] is None
    assert "this period has 3" in analysis["remarks"][0]


def monthly_sales(month=lambda n: f"2024-{n:02}-01"):
    rows = (f"{month(n)},{900 if n == 7 else 300}" for n in range(1, 13))
    return upload(sales=["When,Amount", *rows])


@pytest.mark.parametrize(
    "month",
    [
        lambda n: f"2024-{n:02}-01",
        lambda n: date(2024 + n // 12, n % 12 + 1, 1) - timedelta(1),
        lambda n: f"2024-{n:02}",
        lambda n: f"{date(2024, n, 1):%b %Y}",
    ],
    ids=["first", "last", "digits", "name"],
)
def test_a_file_of_months_is_summed_and_judged_by_month(month):
    done = review("Find anomalies", files=monthly_sales(month))
    assert (done.weekly["weeks"], done.weekly["average_week"]) == ([], None)
    assert [(row["period"], row["partial"]) for row in done.weekly["periods"]] == [
        (f"2024-{n:02}", False) for n in range(1, 13)
    ]
    assert done.analysis["explanations"] == [
        "All products: sales of 900 in 2024-07, 200% above the usual 300."
    ]


def test_a_part_of_a_month_is_not_passed_off_as_such():
    data = fetch("Sales from 1 July to 10 July 2024", files=monthly_sales()).data
    assert "2024-07-01 to 2024-07-31" in data["notices"][0]


def test_anomalies_are_of_the_measure_and_the_groups_that_were_queried():
    rows = [
        f"{MONDAY + timedelta(n)},{rep},{30 if (rep, n // 7) == ('B2', 3) else 10},5"
        for n in range(56)
        for rep in ("A1", "B2")
    ]
    files = upload(sales=["Date,Rep,Quantity,Amount", *rows])
    query = {"measures": [{"column": "quantity", "statistic": "average"}], "group_by": ["rep"]}
    assert review("", query, files=files).analysis["explanations"] == [
        "B2: Average Quantity of 30 in the week of 2024-01-22, 200% above the usual 10."
    ]


def test_a_months_stock_is_its_last_count():
    files = upload(
        sales=["Date,Amount", "2024-01-01,5", "2024-02-01,5", "2024-03-01,5"],
        inventory=["Date,Stock", "2024-01-03,9", "2024-01-31,7", "2024-02-01,4"],
    )
    assert [row["stock"] for row in review(files=files).weekly["periods"]] == [7, 4, None]


def test_steady_growth_is_no_anomaly_and_one_spike_does_not_hide_another():
    values = [100 * 1.03**week for week in range(52)]
    assert find_outliers({"a": values}, values) == ([], [])
    values[10], values[11] = 50_000, 400
    outliers, _ = find_outliers({"a": values}, values)
    assert [outlier.observation.position for outlier in outliers] == [10, 11]


def test_a_weeks_stock_is_each_regions_last_count():
    files = upload(
        sales=["Date,Amount", "2024-01-01,5", "2024-01-08,5"],
        inventory=["Date,Region,Stock", "2024-01-01,A,90", "2024-01-05,A,70", "2024-01-03,B,8"],
    )
    assert [week["stock"] for week in review(files=files).weekly["weeks"]] == [78, None]


def test_stock_of_another_region_is_not_joined_to_the_sales():
    both = {
        "sales": fetch("East China").data,
        "inventory": fetch("North China", skill="query_inventory").data,
    }
    weekly = call(data_processor, "aggregate_weekly", both).data
    assert {week["stock"] for week in weekly["weeks"]} == {None}
    assert "the stock is for North China" in weekly["remarks"][0]
