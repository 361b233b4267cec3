"""The sales team on the UCI Online Retail data, as it is."""

import csv
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal

import pytest

from tests.teams.sales.pipeline import DEMO, fetch, review


@pytest.fixture(scope="module")
def retail(shared_data):
    return shared_data / "sales" / "online_retail.csv"


def weekly_totals(path, country=None):
    """In exact decimals, with the standard library alone."""
    totals = Counter()
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if country in (None, row["Country"]):
                day = date.fromisoformat(row["InvoiceDate"][:10])
                monday = str(day - timedelta(day.weekday()))
                totals[monday] += Decimal(row["Quantity"]) * Decimal(row["UnitPrice"])
    return {monday: float(round(total, 2)) for monday, total in totals.items()}


@pytest.mark.parametrize(
    ("goal", "country"),
    [
        ("Weekly sales", None),
        ("Weekly sales in the UK", "United Kingdom"),
        ("德国的销售", "Germany"),
    ],
)
def test_weekly_totals_equal_an_independent_calculation(retail, goal, country):
    done = review(goal, files={"sales": retail})
    weeks = done.weekly["weeks"]
    assert {week["week"]: week["sales"] for week in weeks} == weekly_totals(retail, country)
    assert [week["week"] for week in weeks if week["partial"]] == ["2011-12-05"]
    # The order of 80,995 of these was cancelled minutes later.
    assert "PAPER CRAFT , LITTLE BIRDIE" not in done.sales["daily"]["categories"]


def test_a_request_for_other_data_is_told_what_this_file_covers(retail):
    files = {"sales": retail}
    assert "United Kingdom" in fetch(DEMO, files=files).card.question.text
    question = fetch(DEMO, files=files, answers=["法国"]).card.question
    assert "2011-10-10 至 2011-12-09" in question.text
