"""Synthetic sales and stock for the half year up to a given day, with planted anomalies."""

import csv
import io
import random
from collections.abc import Iterator
from datetime import date, timedelta

from cardmesh import localize

from .results import Subject

_SEED = 7
_WEEKS = 26
_NOISE = 0.12
"""Noise is bounded, well below what counts as abnormal, so no date can add an anomaly."""
_WEEKLY_GROWTH = 0.004
_BY_WEEKDAY = (0.9, 0.85, 0.9, 0.95, 1.05, 1.2, 1.15)
_DAYS_IN_STOCK = 12

# Name in English and Chinese, and size against East China.
_REGIONS = [
    ("East China", "华东区", 1.0),
    ("North China", "华北区", 0.7),
    ("South China", "华南区", 0.8),
    ("Southwest China", "西南区", 0.45),
]
# Name in English and Chinese, price, and units sold a day.
_CATEGORIES = [
    ("Appliances", "家电", 420, 60),
    ("Fresh food", "生鲜", 26, 820),
    ("Drinks", "饮料", 12, 1250),
    ("Clothing", "服装", 135, 130),
    ("Snacks", "零食", 15, 760),
    ("Household", "日用品", 32, 290),
]
# By region, category, whole weeks before this one and measure: how many times the usual level.
_PLANTED = {
    ("East China", "Drinks", 8, "sales"): 2.6,
    ("East China", "Fresh food", 5, "sales"): 0.35,
    ("East China", "Fresh food", 5, "stock"): 0.2,
    ("East China", "Appliances", 2, "sales"): 1.9,
    ("South China", "Clothing", 4, "sales"): 2.2,
}


def sample_csv(measure: Subject, today: date, language: str) -> bytes:
    """The sample as the file that a user would send. It is the same for the same day."""
    unit = localize({"en": "CNY", "zh": "元"}, language)
    figures = ["Quantity", "Amount"] if measure == "sales" else ["Stock", "Stock value"]
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["Date", "Region", "Category", figures[0], f"{figures[1]} ({unit})"])
    writer.writerows(_rows(measure, today, language == "zh"))
    return out.getvalue().encode()


def _rows(measure: Subject, today: date, chinese: bool) -> Iterator[list[object]]:
    noise = random.Random(f"{_SEED} {measure}")
    first = today - timedelta(days=today.weekday(), weeks=_WEEKS)
    for offset in range((today - first).days + 1):
        day, week = first + timedelta(offset), offset // 7
        level = _BY_WEEKDAY[day.weekday()] if measure == "sales" else _DAYS_IN_STOCK
        level *= 1 + _WEEKLY_GROWTH * week
        for region, region_zh, size in _REGIONS:
            for category, category_zh, price, daily in _CATEGORIES:
                planted = _PLANTED.get((region, category, _WEEKS - week, measure), 1)
                units = round(daily * size * level * planted * (1 + noise.uniform(-_NOISE, _NOISE)))
                names = [region_zh, category_zh] if chinese else [region, category]
                yield [day, *names, units, units * price]
