"""Fixtures for the tests that need more than Python. A missing component fails, never skips."""

import os
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which is kept outside the checkout."""
    folder = Path(os.environ.get("CARDMESH_TEST_DATA") or CHECKOUT.parent / "shared" / "data")
    if not folder.is_dir():
        pytest.fail(f"No test data at {folder}. Set CARDMESH_TEST_DATA to its folder.", False)
    return folder.resolve()
