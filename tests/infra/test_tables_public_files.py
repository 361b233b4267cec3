"""The table reader on real exports, against the standard library's plain reading."""

import csv
from datetime import datetime

import pytest

from cardmesh.tables import Column, read_table


def plain_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1:]


def test_every_retail_row_is_read_exactly(shared_data):
    path = shared_data / "sales" / "online_retail.csv"
    columns = {
        "at": Column(["invoice date"], "datetime"),
        "price": Column(["unit price"], "number"),
        "country": Column(["country"]),
    }
    table = read_table(path.read_bytes(), path.name, columns)
    assert [tuple(row.values()) for row in table.rows()] == [
        (datetime.fromisoformat(row[4]), float(row[5]), row[7]) for row in plain_rows(path)
    ]


@pytest.mark.parametrize(
    ("name", "position", "layout"),
    [
        ("garmin_en_decimal_point.csv", 4, "%Y-%m-%d %H:%M:%S"),
        ("garmin_nl.csv", 4, "%Y-%m-%d %H:%M:%S"),
        ("garmin_zh.csv", 4, "%Y-%m-%d %H:%M:%S"),
        ("strava_en_a.csv", 6, "%b %d, %Y, %I:%M:%S %p"),
        ("strava_en_b.csv", 6, "%b %d, %Y, %I:%M:%S %p"),
    ],
)
def test_every_exported_activity_is_read(shared_data, name, position, layout):
    path = shared_data / "running" / name
    columns = {
        "at": Column(["Date", "Activity Date", "Datum", "日期"], "datetime"),
        "distance": Column(["Distance", "Afstand", "距离"], "number"),
    }
    table = read_table(path.read_bytes(), name, columns)
    assert [tuple(row.values()) for row in table.rows()] == [
        (datetime.strptime(row[1], layout), float(row[position].replace(",", "")))
        for row in plain_rows(path)
    ]
