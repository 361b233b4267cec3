"""The readers, the checker and the table reader take a spelling for the same value."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cardmesh import check
from cardmesh.readers import (
    find_dates,
    find_numbers,
    find_periods,
    find_times,
    mentions,
    read_input,
)
from cardmesh.tables import Column, TableError, read_table

TODAY = date(2026, 6, 17)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def table_of(kind, *cells, header="v"):
    text = "\n".join([f"id\t{header}", *(f"x\t{cell}" for cell in cells)])
    return read_table(text.encode(), "f", {"v": Column(["v"], kind)}, decimal=".")


def asked(name, text, kind="number"):
    return read_input({"properties": {name: {"type": kind}}}, text, today=TODAY).get(name)


def assert_prose_gives(written, value):
    assert [found.value for found in find_numbers(written)] == [value]
    assert asked("budget", f"The budget is {written}") == value
    assert mentions({"type": "number"}, value, f"It is {written}", today=TODAY)
    assert check(f"The budget is {written}.", {"budget": value}) == []
    assert check(f"The budget is {written}.", {"budget": value * 3})


def assert_number(written, value):
    assert_prose_gives(written, value)
    assert table_of("number", written).column("v") == [value]


def assert_day(written, day):
    assert [found.value for found in find_dates(written, today=TODAY)] == [day]
    assert table_of("date", written).column("v") == [day]
    assert check(f"It is due on {written}.", {"due": str(day)}) == []
    assert check(f"It is due on {written}.", {"due": str(day + timedelta(1))})


NUMBERS = {
    **{"2.5M": 2_500_000, "$2.5m": 2_500_000, "1.2B": 1_200_000_000, "3bn": 3 * 10**9},
    **{"88k": 88_000, "1.2 million": 1_200_000, "2 trillion": 2 * 10**12, "1.5E+3": 1500},
    **{
        "3万5": 35_000,
        "3万5千": 35_000,
        "8.8万": 88_000,
        "1亿2千万": 120_000_000,
        "5百万": 5 * 10**6,
    },
    **{"1,200.5": 1200.5, "12,34,567": 1_234_567, "１２．５": 12.5, ".5": 0.5, "−3": -3},
    **{"-$12.50": -12.5, "$-12.50": -12.5, "USD 40": 40, "€7": 7},
}


@pytest.mark.parametrize(("written", "value"), NUMBERS.items())
def test_a_number_has_one_value(written, value):
    assert_number(written, value)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *[("twenty-one", 21), ("one and a half million", 1_500_000), ("three point five", 3.5)],
        *[("两百五", 250), ("一千零十", 1010), ("三点五万", 35_000), ("负十二", -12), ("2½", 2.5)],
    ],
)
def test_a_number_in_words_has_one_value_in_prose(written, value):
    assert_prose_gives(written, value)


@seeded
@given(
    cents=st.integers(1, 10**8),
    grouping=st.sampled_from([",", ""]),
    sign=st.sampled_from(["", "-"]),
    currency=st.sampled_from(["", "$", "£", "¥"]),
    scale=st.sampled_from([("", 0), ("k", 3), ("M", 6), (" million", 6), ("万", 4), ("亿", 8)]),
)
def test_any_amount_has_one_value(cents, grouping, sign, currency, scale):
    size = Decimal(cents).scaleb(-2)
    written = f"{sign}{currency}{size:{grouping}.2f}{scale[0]}"
    assert_number(written, float(f"{sign}{size}e{scale[1]}"))


@pytest.mark.parametrize(
    "written",
    [
        *["31-Mar-2026", "31/Mar/2026", "31MAR2026", "Mar-31-2026", "2026-Mar-31", "31 mar 2026"],
        *["March 31st, 2026", "31st of March 2026", "Mar. 31, 2026", "Tuesday, March 31, 2026"],
        *["2026-03-31", "2026/3/31", "31.03.2026", "3/31/2026", "20260331", "２０２６／３／３１"],
        *["2026年3月31日", "2026年3月31号", "二〇二六年三月三十一日"],
    ],
)
def test_a_day_has_one_value(written):
    assert_day(written, date(2026, 3, 31))


@seeded
@given(
    day=st.dates(date(1900, 1, 1), date(2099, 12, 30)),
    layout=st.sampled_from(
        ["%Y-%m-%d", "%Y/%m/%d", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%Y年%m月%d日", "%d%b%Y"]
    ),
)
def test_any_day_has_one_value(day, layout):
    assert_day(day.strftime(layout), day)


def test_a_day_that_may_be_two_is_settled_by_none():
    assert [found.value for found in find_dates("03/04/2026", today=TODAY)] == [None]
    with pytest.raises(TableError, match="may be 2026-03-04 or 2026-04-03"):
        table_of("date", "03/04/2026")
    assert not check("On 03/04/2026.", ["2026-03-04"]) + check("On 03/04/2026.", ["2026-04-03"])


@pytest.mark.parametrize("written", ["14:30", "2:30 pm", "2:30 P.M.", "下午2:30", "下午2点30分"])
def test_a_time_has_one_value(written):
    assert [found.value for found in find_times(written)] == [time(14, 30)]
    assert table_of("datetime", f"2026-3-2 {written}").column("v") == [datetime(2026, 3, 2, 14, 30)]
    assert check(f"At {written}", {"at": "2026-03-02T14:30:00"}) == []
    assert check(f"At {written}", {"at": "2026-03-02T02:30:00"})


@pytest.mark.parametrize(
    "written",
    [
        "Q2 2025",
        "2025-Q2",
        "second quarter of 2025",
        "H1 2025",
        "2025年上半年",
        "2025年3-5月",
        "05/2025",
    ],
)
def test_a_period_has_one_span(written):
    [period] = [found.value for found in find_periods(written, today=TODAY)]
    for day in (period.start, period.end):
        assert check(f"It is due in {written}.", {"due": str(day)}) == []
    for day in (period.start - timedelta(1), period.end + timedelta(1)):
        assert check(f"It is due in {written}.", {"due": str(day)})


@pytest.mark.parametrize(
    ("written", "unit", "other"),
    [
        *[("5 pounds", "lb", "km"), ("5 pounds", "gbp", "eur"), ("5磅", "lb", "gbp")],
        *[("5 ounces", "oz", "g"), ("5 kilograms", "kg", "g"), ("5公斤", "kg", "lb")],
        *[("5 hectares", "ha", "km"), ("5毫升", "ml", "litres"), ("5 hrs", "hours", "minutes")],
        *[("5元", "cny", "jpy"), ("5 calories", "kcal", "g"), ("5m", "meters", "km")],
    ],
)
def test_a_unit_has_one_meaning(written, unit, other):
    def accepted(unit):
        try:
            in_table = table_of("number", written, header=f"v ({unit})").column("v") == [5]
        except TableError:
            in_table = False
        in_report = check(f"The load is {written}.", {f"load_{unit}": 5}) == []
        return [asked(f"load_{unit}", f"load {written}") == 5, in_report, in_table]

    assert accepted(unit) == [True] * 3
    assert accepted(other) == [False] * 3


def test_a_capital_m_is_metres_where_metres_are_expected():
    assert asked("length_m", "length 400M") == 400
    assert table_of("number", "400M", header="v (m)").column("v") == [400]


@pytest.mark.parametrize(
    ("kind", "cell"), [("date", "1990年农历腊月廿三"), ("number", "30多万"), ("number", "GB18030")]
)
def test_a_table_refuses_what_is_no_exact_value(kind, cell):
    with pytest.raises(TableError):
        table_of(kind, cell)
