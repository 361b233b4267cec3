"""Numbers and dates, as people write them."""

from datetime import date, datetime

import pytest

from cardmesh.tables import Column, TableError, read_table


def read(kind, *cells, header="Value", strict=True, **options):
    text = "\n".join([f"id;{header}", *(f"x;{cell}" for cell in cells)])
    return read_table(
        text.encode(), "a.csv", {"v": Column(["value"], kind, strict=strict)}, **options
    )


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("1\u202f234,5 €", 1234.5),
        ("CHF 1’234.50", 1234.5),
        ("12,34,567", 1234567),
        ("1.234.567", 1234567),
        ("0,125", 0.125),
        ("￥１２．５", 12.5),
        ("-$12.50", -12.5),
        ("$ (1,200.00)", -1200),
        ("12.50-", -12.5),
        ("−3", -3),
        ("'-9", -9),
        ('="12"', 12),
        ("2.8%", 2.8),
        ("168 cm", 168),
        ("232天", 232),
        ("320个/株", 320),
        ("1.2万元", 12000),
        ("1.5k", 1500),
        ("5kg", 5),
        ("1.5E+3", 1500),
        ("--", None),
        ("N/A", None),
        ("$ -", None),
    ],
)
def test_a_number_is_read_however_it_is_written(cell, value):
    assert read("number", cell).column("v") == [value]


@pytest.mark.parametrize("cell", ["abc", "160-170", "<5", "1,2,3", "12 34", "#DIV/0!", "1e999"])
def test_what_is_not_a_number_is_refused_with_its_place(cell):
    with pytest.raises(TableError, match=r"a\.csv, line 3, column 'Value'") as refusal:
        read("number", "1", cell)
    assert cell in str(refusal.value)


def test_a_column_that_is_not_strict_notes_what_it_cannot_read():
    table = read("number", "1", "tall", strict=False)
    assert table.column("v") == [1, None]
    assert "line 3, column 'Value': 'tall'" in table.notes[0]


def test_other_values_settle_the_decimal_mark():
    assert read("number", "1.234", "2,5").column("v") == [1234, 2.5]
    assert read("number", "1.234", "2.5").column("v") == [1.234, 2.5]


def test_other_columns_settle_the_decimal_mark():
    table = read_table(b"km;kcal\n16,01;1.110\n", "a.csv", {"v": Column(["kcal"], "number")})
    assert table.column("v") == [1110]


@pytest.mark.parametrize("cells", [["1.234"], ["1.234", "2,5", "2.5"]])
def test_an_unsettled_decimal_mark_is_never_guessed(cells):
    with pytest.raises(TableError, match=r"line 2.*may be 1\.234 or 1234") as refusal:
        read("number", *cells)
    assert refusal.value.reason == "AMBIGUOUS_NUMBER"


def test_the_caller_can_settle_the_decimal_mark():
    assert read("number", "1.234", decimal=",").column("v") == [1234]


def test_a_point_in_a_plain_csv_is_decimal_and_says_so():
    table = read_table(b"id,g\nx,3.125\n", "a.csv", {"v": Column(["g"], "number")})
    assert table.column("v") == [3.125]
    assert "'3.125' was read as 3.125" in table.notes[0]


def test_units_are_reported_and_never_mixed():
    assert read("number", "168厘米", "170 cm").units == {"v": "cm"}
    assert read("number", "1.2万元", "3", header="Value(万元)").column("v") == [1.2, 3]
    with pytest.raises(TableError, match="is in m while the column is in cm"):
        read("number", "1.68 m", header="Value (cm)")
    with pytest.raises(TableError, match="is in € while the column is in"):
        read("number", "$1", "€1")


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-25", "2024/1/25", "2024.01.25", "20240125", "45316", "25/01/2024", "1/25/24"],
        *["25.01.2024", "25-Jan-24", "Thursday, January 25th, 2024", "25 jan. 2024", "25JAN2024"],
        *["2024年1月25日", "2024年1月25日 星期四", "二〇二四年一月二十五日", "２０２４／１／２５"],
        *["2024-01-25T23:30:00-08:00", "1706140800000"],
    ],
)
def test_a_date_is_read_however_it_is_written(cell):
    assert read("date", cell).column("v") == [date(2024, 1, 25)]


@pytest.mark.parametrize(
    "cell",
    [
        *["Jan 25, 2024, 1:30:00\u202fPM", "2024/1/25 下午1:30", "2024年1月25日13时30分"],
        *["45316.5625", "2024-01-25 01:30 PM", "25.01.2024 13:30:00 UTC", "2024-01-25T13:30Z"],
    ],
)
def test_a_time_of_day_is_kept(cell):
    assert read("datetime", cell).column("v") == [datetime(2024, 1, 25, 13, 30)]


@pytest.mark.parametrize("cell", ["2024-02-30", "2024", "2024-01", "Jan 2024", "1月5日", "soon"])
def test_a_partial_or_impossible_date_is_refused(cell):
    with pytest.raises(TableError, match=r"line 2.*not a full date"):
        read("date", cell)


def test_other_dates_or_the_caller_settle_the_order_of_day_and_month():
    assert read("date", "01/02/2024", "13/02/2024").column("v")[0] == date(2024, 2, 1)
    assert read("date", "01/02/2024", "02/13/2024").column("v")[0] == date(2024, 1, 2)
    assert read("date", "01/02/2024", day_first=True).column("v") == [date(2024, 2, 1)]


def test_an_unsettled_order_of_day_and_month_is_never_guessed():
    with pytest.raises(TableError, match="may be 2024-01-02 or 2024-02-01") as refusal:
        read("date", "01/02/2024")
    assert refusal.value.reason == "AMBIGUOUS_DATE"
    with pytest.raises(TableError, match=r"line 3.*another order"):
        read("date", "13/02/2024", "02/13/2024")
