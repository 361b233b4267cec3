import pytest


@pytest.fixture(autouse=True)
def isolated(no_ambient_settings):
    """Applies that fixture to every test here."""
