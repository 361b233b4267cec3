"""Users' own files."""

import io
import json
from datetime import date

import duckdb
import openpyxl
import pytest

from tests.teams.sales.pipeline import fetch, review, upload

CLEAN = [
    "Date,Region,Category,Amount",
    "2024-01-15,East China,Tea,1200.5",
    "2024-01-23,East China,Tea,300",
    "2024-01-23,North China,Tea,7",
]


def weekly_sales(goal="East China", **options):
    return [week["sales"] for week in review(goal, **options).weekly["weeks"]]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(CLEAN).encode(),
        '销售明细\n\n日期,区域,品类,销售额\n2024年1月15日,华东,茶,"￥1,200.50"\n'
        "2024/1/23,华东区,茶,￥300\n2024/1/23,华北,茶,￥7\n合计,,,￥1507.5".encode("gbk"),
        "Date;Region;Quantity;Unit price\n15.01.2024;East China;1;1.200,50\n"
        "23.01.2024;EAST CHINA;3;100\n23.01.2024;North China;1;7".encode("utf-16"),
    ],
    ids=["clean", "gbk", "utf-16"],
)
def test_a_file_as_people_save_it_gives_the_same_weeks(content):
    assert weekly_sales(files={"sales": content}) == [1200.5, 300]


def test_workbooks_and_parquet_are_read(tmp_path):
    (tmp_path / "a.csv").write_text("\n".join(CLEAN))
    duckdb.read_csv(tmp_path / "a.csv").write_parquet(str(tmp_path / "a.parquet"))
    assert weekly_sales(files={"sales": tmp_path / "a.parquet"}) == [1200.5, 300]

    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["日期", "区域", "销售额"])
    book.active.append([date(2024, 1, 15), "华东", 12])
    book.save(saved)
    assert weekly_sales(files={"sales": saved.getvalue()}) == [12]


def test_sales_alone_are_enough_and_no_sample_stock_joins_them():
    done = review(files=upload(sales=CLEAN))
    assert done.inventory["notices"] == [
        "Stock was not analysed, because no inventory file was given."
    ]
    assert {week["stock"] for week in done.weekly["weeks"]} == {None}


def test_stock_that_lacks_the_region_does_not_hold_up_the_sales():
    files = upload(sales=CLEAN, inventory=["Date,Region,Stock", "2024-01-15,North China,5"])
    [notice] = review("East China", files=files).inventory["notices"]
    assert notice.startswith("Stock was not analysed")
    assert "North China" in notice


def test_a_file_under_another_name_is_not_replaced_by_the_sample():
    assert "--file sales=PATH" in fetch(files=upload(data=CLEAN)).card.error.message


def test_a_region_cannot_be_picked_from_a_file_with_no_regions():
    outcome = fetch("East China", files=upload(sales=["Date,Amount", "2024-01-15,5"]))
    assert "no region column" in outcome.card.question.text


def test_columns_can_be_named_in_the_input():
    files = upload(sales=["Date,Patch,Net", "2024-01-15,Moor,5", "2024-01-15,Fen,6"])
    assert "sales_columns=" in fetch(files=files).card.error.message
    named = {"sales_columns": {"amount": "Net", "region": "Patch"}}
    assert fetch("Sales in Fen", named, files=files).data["total_sales"] == 6


def test_an_ambiguous_date_names_the_input_that_settles_it():
    files = upload(sales=["Date,Amount", "01/02/2024,5"])
    assert "--input day_first=true" in fetch(files=files).card.error.message
    assert fetch(input={"day_first": "true"}, files=files).data["start"] == "2024-02-01"


def test_no_row_is_dropped_silently():
    files = upload(sales=[*CLEAN, "2024-01-23,East China,Tea,", "2024-01-23,,Tea,9"])
    notices = " ".join(fetch("East China", files=files).data["notices"])
    assert "a date or a figure: 1 (lines 5)" in notices
    assert "name no region: 1" in notices


def test_names_stay_text_in_queries():
    name = "O'Hare'); DROP TABLE ledger; --"
    files = upload(sales=[*CLEAN, f'2024-01-23,"{name}","{name}",4'])
    data = fetch(input={"region": name}, files=files).data
    assert data["top_categories"] == [{"category": name, "sales": 4, "share": 100}]


def test_what_is_handed_on_does_not_grow_with_the_products():
    def fetched(products):
        rows = (f"2024-01-15,P{n:05},1" for n in range(products))
        return fetch(files=upload(sales=["Date,Product,Amount", *rows])).data

    few, many = fetched(1000), fetched(9000)
    assert many["total_sales"] == 9000
    assert len(json.dumps(many)) == len(json.dumps(few))
