"""Values as a model is shown them."""

import pytest

from cardmesh.models.prompting import excerpt
from cardmesh.schema import payloads


@pytest.mark.parametrize("data", [{"rows": list(range(5000))}, {str(n): n for n in range(300)}])
def test_an_excerpt_is_whole_if_it_fits_and_else_shows_that_it_was_cut(data):
    assert payloads.loads(excerpt(data, {}, 100_000)) == data
    for room in (50, 1000):
        text = excerpt(data, {}, room)
        assert len(text) <= room + 7 and "…" in text
