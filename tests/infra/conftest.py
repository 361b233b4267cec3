"""Fixtures for the tests that need more than Python. A missing component fails, never skips."""

import os
from pathlib import Path

import pytest

from tests.mesh import CHECKOUT

from .components.jaeger import serve_jaeger
from .components.ollama import serve_ollama
from .components.postgres import serve_postgres
from .components.programs import program


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which is kept outside the checkout."""
    folder = Path(os.environ.get("CARDMESH_TEST_DATA") or CHECKOUT.parent / "shared" / "data")
    if not folder.is_dir():
        pytest.fail(f"No test data at {folder}. Set CARDMESH_TEST_DATA to its folder.", False)
    return folder.resolve()


@pytest.fixture(scope="session")
def grpcurl():
    """The path of the grpcurl program."""
    return program("grpcurl")


@pytest.fixture(scope="session")
def jaeger(tmp_path_factory):
    """A running Jaeger, with `zipkin_url` and `query_url`."""
    with serve_jaeger(tmp_path_factory.mktemp("jaeger")) as server:
        yield server


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    """A running Ollama, with `base_url` and `model`."""
    with serve_ollama(tmp_path_factory.mktemp("ollama")) as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    """A running PostgreSQL, with `new_database()`, `stop()`, `start()` and `restart()`."""
    with serve_postgres() as server:
        yield server


@pytest.fixture
def database_url(postgres):
    """The URL of an empty PostgreSQL database for this test alone."""
    yield postgres.new_database()
    postgres.start()  # A test that failed during an outage must not fail the next one.
