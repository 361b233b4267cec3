from datetime import date

import pytest

from cardmesh.readers import find_dates, find_numbers, find_periods, find_times

TODAY = date(2026, 6, 17)  # A Wednesday.


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1,200.5 and -3 and ２００", [1200.5, -3, 200]),
        ("2.5k, 5km, 3 million", [2500, 5, 3_000_000]),
        ("twenty-one, two hundred and five, a thousand", [21, 205, 1000]),
        ("两百五，一百零五，十二，三点五", [250, 105, 12, 3.5]),
        ("3万5，1.2亿，一亿二千万", [35_000, 120_000_000, 120_000_000]),
        ("5千克，三千米", [5, 3]),
        ("2½, 3 and a half, 1 1/4, one and a half million", [2.5, 3.5, 1.25, 1_500_000]),
        ("two and\na half", [2.5]),
        ("0,1,2", [0, 1, 2]),
        ("B12, ISO-9001, version 1.2.3, someone, 三四个", []),
    ],
)
def test_numbers_read_as_people_write_them(text, numbers):
    assert [span.value for span in find_numbers(text)] == numbers


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("1990/5/17", "1990-05-17"),
        ("born May 17th, 1990.", "1990-05-17"),
        ("the 17th of May 1990", "1990-05-17"),
        ("17.05.1990", "1990-05-17"),
        ("19900517", "1990-05-17"),
        ("1990年5月17日8点", "1990-05-17"),
        ("一九九〇年五月初五", "1990-05-05"),
        ("1990年农历腊月廿三", "1990-12-23"),
        ("去年3月1号", "2025-03-01"),
        ("the day before yesterday", "2026-06-15"),
        ("last Friday", "2026-06-12"),
        ("下周一", "2026-06-22"),
        ("03/04/1990", "None"),
        ("1990-02-30", "None"),
        ("May 17", "None"),
    ],
)
def test_a_day_reads_only_if_it_is_clear(text, day):
    assert [str(span.value) for span in find_dates(text, today=TODAY)] == [day]


@pytest.mark.parametrize(
    ("text", "clock"),
    [
        ("3pm", "15:00:00"),
        ("12:10 a.m.", "00:10:00"),
        ("15:30", "15:30:00"),
        ("half past three in the afternoon", "15:30:00"),
        ("three thirty pm", "15:30:00"),
        ("下午三点半", "15:30:00"),
        ("下午3:30", "15:30:00"),
        ("凌晨两点一刻", "02:15:00"),
        ("晚上11点05分", "23:05:00"),
        ("晚上十二点", "00:00:00"),
        ("中午一点", "13:00:00"),
        ("子时", "00:00:00"),
        ("亥时", "22:00:00"),
        ("八点", "None"),
        ("8 o'clock", "None"),
        ("25:00", "None"),
    ],
)
def test_a_time_reads_only_if_it_is_clear(text, clock):
    assert [str(span.value) for span in find_times(text)] == [clock]


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("my last 30 days", "2026-05-19", "2026-06-17"),
        ("the past two weeks", "2026-06-04", "2026-06-17"),
        ("最近三个月", "2026-03-18", "2026-06-17"),
        ("近半年", "2025-12-18", "2026-06-17"),
        ("next 7 days", "2026-06-18", "2026-06-24"),
        ("and last month?", "2026-05-01", "2026-05-31"),
        ("上个月呢", "2026-05-01", "2026-05-31"),
        ("in the last month", "2026-05-18", "2026-06-17"),
        ("last 3 full months", "2026-03-01", "2026-05-31"),
        ("30天内", "2026-05-19", "2026-06-17"),
        ("2011 totals", "2011-01-01", "2011-12-31"),
        ("上周", "2026-06-08", "2026-06-14"),
        ("next week", "2026-06-22", "2026-06-28"),
        ("last quarter", "2026-01-01", "2026-03-31"),
        ("yesterday", "2026-06-16", "2026-06-16"),
        ("Q3", "2025-07-01", "2025-09-30"),
        ("Q1 2024", "2024-01-01", "2024-03-31"),
        ("去年第四季度", "2025-10-01", "2025-12-31"),
        ("2025年上半年", "2025-01-01", "2025-06-30"),
        ("in May", "2026-05-01", "2026-05-31"),
        ("November", "2025-11-01", "2025-11-30"),
        ("in 2011", "2011-01-01", "2011-12-31"),
        ("2024-2025", "2024-01-01", "2025-12-31"),
        ("since March", "2026-03-01", "2026-06-17"),
        ("今年以来", "2026-01-01", "2026-06-17"),
        ("year to date", "2026-01-01", "2026-06-17"),
        ("2025年3月到5月", "2025-03-01", "2025-05-31"),
        ("2025年3-5月", "2025-03-01", "2025-05-31"),
        ("3月1日到15日", "2026-03-01", "2026-03-15"),
        ("May 1-15, 2024", "2024-05-01", "2024-05-15"),
        ("1-15 May 2024", "2024-05-01", "2024-05-15"),
        ("from November to February 2025", "2024-11-01", "2025-02-28"),
        ("between March and May", "2026-03-01", "2026-05-31"),
        ("2011-01-05 to 2011-03-01", "2011-01-05", "2011-03-01"),
    ],
)
def test_periods_follow_the_documented_conventions(text, start, end):
    [period] = find_periods(text, today=TODAY)
    assert period.value.model_dump(mode="json") == {"start": start, "end": end}


@pytest.mark.parametrize(
    "text",
    [
        "May I see it",
        "25年3月",
        "the last week of March",
        "看下月度报告",
        "看一下周报",
        "before March",
        "last few days",
        "2026-05-01 to 2026-01-01",
    ],
)
def test_unclear_words_give_no_period(text):
    assert not [span for span in find_periods(text, today=TODAY) if span.value]
