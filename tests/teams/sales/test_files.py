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
    assert "no inventory file" in done.inventory["remarks"][0]
    assert not any(each["notices"] for each in (done.sales, done.inventory, done.weekly))
    assert {week["stock"] for week in done.weekly["weeks"]} == {None}


def test_stock_that_lacks_the_region_does_not_hold_up_the_sales():
    files = upload(sales=CLEAN, inventory=["Date,Region,Stock", "2024-01-15,North China,5"])
    [notice] = review("East China's sales and stock", files=files).inventory["notices"]
    assert notice.startswith("Stock was not analysed")
    assert "North China" in notice


def test_stock_that_lacks_a_name_and_was_not_asked_for_is_left_out():
    files = upload(sales=CLEAN, inventory=["Date,Category,Stock", "2024-01-15,Mugs,5"])
    inventory = review("Weekly sales of tea", files=files).inventory
    assert (inventory["closing_stock"], inventory["notices"]) == (None, [])


def test_a_file_under_another_name_is_not_replaced_by_the_sample():
    assert "under the name sales" in fetch(files=upload(data=CLEAN)).card.error.message


def test_a_region_cannot_be_picked_from_a_file_with_no_regions():
    outcome = fetch("East China", files=upload(sales=["Date,Amount", "2024-01-15,5"]))
    assert "no region column" in outcome.card.question.text


def test_columns_can_be_named_in_the_input():
    files = upload(sales=["Date,Patch,Net,Sales", "2024-01-15,Moor,5,7", "2024-01-15,Fen,6,8"])
    named = {"sales_columns": {"amount": "Net", "region": "Patch"}}
    assert fetch("Sales in Fen", named, files=files).data["total_sales"] == 6


def test_a_file_with_no_figure_names_the_input_that_gives_one():
    files = upload(sales=["Date,Note", "2024-01-15,closed"])
    assert "sales_columns=" in fetch(files=files).card.error.message


def test_stock_alone_cannot_be_answered_from_a_sales_file():
    outcome = fetch("How much stock is left?", skill="query_inventory", files=upload(sales=CLEAN))
    assert "under the name inventory" in outcome.card.error.message


@pytest.mark.parametrize(
    ("lines", "taken"),
    [
        (["Дата,Город,Сумма", "15.01.2024,Омск,4", "16.01.2024,Тверь,6"], "Sales = Сумма"),
        (["Id,Placed,Item qty,Item price", "7,2024-01-15,4,2.5"], "Item qty × Item price"),
        (["Export", "", "Day,Booked,Net amount,Tax", "Mon,2024-01-15,10,2"], "Date = Booked"),
    ],
)
def test_unknown_headers_are_told_by_their_values_and_named(lines, taken):
    data = fetch("Sales in January 2024", files=upload(sales=lines)).data
    assert data["total_sales"] == 10
    assert taken in data["columns"]
    assert data["notices"][0].startswith("Sales are taken to be")


OPEN = upload(sales=["Besteld,Betaald,Stuks,Omzet", "2024-01-31,2024-02-01,3,30"])


def test_columns_that_are_truly_open_are_asked_about_once():
    assert fetch("Sales", files=OPEN).card.question.choices == ["Besteld", "Betaald"]
    data = fetch("Sales", files=OPEN, answers=["betaald", "Omzet"]).data
    assert (data["start"], data["total_sales"], data["notices"]) == ("2024-02-01", 30, [])
    later = fetch("By month", files=OPEN, earlier_goals=["Sales\nbetaald\nOmzet"])
    assert (later.status, later.data["total_sales"]) == ("succeeded", 30)


def test_a_table_with_no_dates_answers_what_needs_none():
    files = upload(sales=["Region,Sales", "North,3", "South,4"])
    assert fetch("Sales in the South", files=files).data["total_sales"] == 4
    assert "no column of dates" in fetch("Sales in 2024", files=files).card.error.message


def test_a_bad_cell_matters_only_in_a_column_that_is_used():
    files = upload(sales=["Date,Quantity,Price,Sales", "2024-01-15,#DIV/0!,#DIV/0!,5"])
    assert fetch("Sales", files=files).data["total_sales"] == 5
    assert "line 2, column 'Quantity'" in fetch("Units sold", files=files).card.error.message


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["Москва", "Новосибирск", "Екатеринбург"]),
        ("shift_jis", ["さいたま", "名古屋", "ひたちなか"]),
        ("big5", ["臺北市", "高雄市", "新竹縣"]),
    ],
)
def test_names_in_a_national_encoding_come_out_as_written(encoding, names):
    rows = [f"2024-01-{day},{name},1" for day in range(10, 16) for name in names]
    content = "\n".join(["Date,Region,Sales", *rows]).encode(encoding)
    data = fetch("Sales by region", files={"sales": content}).data
    assert {row["Region"] for row in data["table"]} == set(names)


def test_an_ambiguous_date_names_the_input_that_settles_it():
    files = upload(sales=["Date,Amount", "01/02/2024,5"])
    assert "the input day_first=true" in fetch(files=files).card.error.message
    assert fetch(input={"day_first": "true"}, files=files).data["start"] == "2024-02-01"


def test_no_row_is_dropped_silently():
    files = upload(sales=[*CLEAN, "2024-01-23,East China,Tea,", "2024-01-23,,Tea,9"])
    data = fetch("East China", files=files).data
    assert "a date or a figure: 1 (lines 5)" in data["notices"][0]
    assert data["remarks"] == ["Rows left out because their Region is empty: 1."]


def test_names_stay_text_in_queries():
    name = "O'Hare'); DROP TABLE ledger; --"
    files = upload(sales=[*CLEAN, f'2024-01-23,"{name}","{name}",4'])
    data = fetch(input={"region": name}, files=files).data
    assert data["top_categories"] == [{"category": name, "sales": 4, "share": 100}]


def test_names_stay_text_in_the_answer():
    files = upload(sales=["Date,Category,Amount", "2024-01-15,[a](b) *c*,1"])
    assert r"\[a\](b) \*c\*" in fetch("Sales by category", files=files).data["answer"]


def test_what_is_handed_on_does_not_grow_with_the_products():
    def fetched(products):
        rows = (f"2024-01-15,P{n:05},1" for n in range(products))
        return fetch(files=upload(sales=["Date,Product,Amount", *rows])).data

    few, many = fetched(1000), fetched(9000)
    assert many["total_sales"] == 9000
    assert len(json.dumps(many)) < 1.01 * len(json.dumps(few))
