"""The slide deck."""

import io
import re

import openpyxl
import pytest

from tests.teams.sales.pipeline import DEMO, SHOP, review, upload


def shapes(deck):
    return [shape for slide in deck.slides for shape in slide.shapes]


def text_of(deck):
    return "\n".join(shape.text_frame.text for shape in shapes(deck) if shape.has_text_frame)


@pytest.fixture(scope="module", params=[DEMO, "A deck for East China's last three months"])
def done(request):
    return review(request.param, deck=True)


def test_charts_and_tables_are_native_and_hold_the_weekly_totals(done):
    sales = [week["sales"] for week in done.weekly["weeks"]]
    chart = next(shape.chart for shape in shapes(done.deck) if shape.has_chart)
    assert list(chart.series[0].values) == sales
    sheet = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
    assert [cell.value for cell in sheet["B"][1:]] == sales
    *_, table = (shape.table for shape in shapes(done.deck) if shape.has_table)
    assert [row.cells[1].text for row in table.rows][1:] == [f"{value:,.0f}" for value in sales]


def test_each_anomaly_has_a_slide_whose_title_states_it(done):
    titles = [slide.shapes.title.text for slide in done.deck.slides]
    assert len(done.analysis["anomalies"]) == 4
    for anomaly in done.analysis["anomalies"]:
        change = f"{abs(anomaly['change']):.0f}%"
        assert any(anomaly["category"] in title and change in title for title in titles)


def test_every_slide_says_that_the_sample_is_synthetic_in_the_requests_language(done):
    word = "合成" if done.sales["region"] == "华东区" else "synthetic"
    for slide in done.deck.slides:
        assert any(word in shape.text_frame.text for shape in slide.shapes if shape.has_text_frame)
    assert bool(re.search("[一-鿿]", text_of(done.deck))) == (word == "合成")


def test_names_stay_text_in_slides_and_in_the_charts_workbooks():
    names = ["=1+1", "{=A1}", "<b>&{x}", "bell\x07" + "x" * 300]
    rows = [f"2024-01-15,{name},{9 - n}" for n, name in enumerate(names)]
    deck = review(deck=True, files=upload(sales=["Date,Category,Amount", *rows])).deck
    _, chart = (shape.chart for shape in shapes(deck) if shape.has_chart)
    assert list(chart.plots[0].categories)[:3] == names[:3]
    sheet = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
    assert {cell.data_type for cell in sheet["A"][1:]} == {"s"}


@pytest.mark.parametrize("amount", [5, 0, -5])
def test_one_row_makes_a_deck_that_says_what_was_not_analysed(amount):
    deck = review(deck=True, files=upload(sales=["Date,Amount", f"2024-01-15,{amount}"])).deck
    assert "Stock was not analysed" in text_of(deck)
    assert "Anomalies were not looked for" in text_of(deck)


def test_a_deck_shows_what_was_queried_at_its_grain():
    goal = "Slides of monthly quantity by region without rugs"
    deck = review(goal, deck=True, files=SHOP).deck
    asked, over_time = (shape.chart for shape in shapes(deck) if shape.has_chart)
    assert "2026-03 · South" in list(asked.plots[0].categories)
    assert list(over_time.plots[0].categories) == ["2026-01", "2026-02", "2026-03"]
    assert list(over_time.series[0].values) == [3, 8, 11]
    assert "Category is not Rugs" in text_of(deck)
    assert "week" not in text_of(deck).lower()


def test_no_slide_names_the_highest_of_only_a_tables_first_rows():
    rows = [f"2026-01-{day:02},{name},{day}" for day in range(1, 21) for name in ("Tea", "Rugs")]
    files = upload(sales=["Date,Category,Sales", *rows])
    deck = review("Slides", {"group_by": ["category", "day"]}, deck=True, files=files).deck
    charted = [list(shape.chart.plots[0].categories) for shape in shapes(deck) if shape.has_chart]
    assert ["Rugs", "Tea"] in map(sorted, charted) and "highest of these" not in text_of(deck)
