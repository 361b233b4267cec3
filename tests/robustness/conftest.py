import pytest

from tests.infra.components.postgres import serve_postgres


def pytest_addoption(parser):
    parser.addoption("--runs", type=int, default=60, help="How many runs to drive through faults.")
    parser.addoption("--faults", type=int, help="How many faults; by default one for 50 runs.")
    parser.addoption("--seed", type=int, default=1, help="Chooses the runs and the faults.")


@pytest.fixture
def own_postgres():
    with serve_postgres() as server:
        yield server
