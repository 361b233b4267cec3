"""Values as a model is shown them."""

from datetime import date

import pytest

from cardmesh.models.prompting import excerpt, period_hints
from cardmesh.schema import payloads


@pytest.mark.parametrize("data", [{"rows": list(range(5000))}, {str(n): n for n in range(300)}])
def test_an_excerpt_is_whole_if_it_fits_and_else_shows_that_it_was_cut(data):
    assert payloads.loads(excerpt(data, {}, 100_000)) == data
    for room in (50, 1000):
        text = excerpt(data, {}, room)
        assert len(text) <= room + 7 and "…" in text


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("a race on 9 October", []),
        ("10月9日的比赛", []),
        ("last month", ["2025-12-01 to 2025-12-31."]),
        ("on 3 January", ["2026-01-03 to 2026-01-03."]),
    ],
)
def test_a_hint_never_puts_a_named_day_in_an_earlier_year(text, days):
    assert [hint.split("means ")[1] for hint in period_hints(text, date(2026, 1, 20))] == days
