"""Finding the worker that a reference names."""

import pytest

from cardmesh.config import ConfigError
from cardmesh.worker.loading import load_worker


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "does not exist"),
        ("x = 1\n1 / 0", "line 2: ZeroDivisionError"),
        ("from cardmesh import Worker\ncooks = Worker('c')", "did you mean 'cooks'"),
        ("from cardmesh import Worker\ncook = Worker('c')", "has no skills"),
    ],
)
def test_a_worker_that_cannot_be_loaded_says_why(tmp_path, source, message):
    if source:
        (tmp_path / "cook.py").write_text(source)
    with pytest.raises(ConfigError, match=message):
        load_worker(f"{tmp_path / 'cook.py'}:cook")
