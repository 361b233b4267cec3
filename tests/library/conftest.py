import os

import pytest


@pytest.fixture(autouse=True)
def no_ambient_settings(monkeypatch, tmp_path):
    """Keeps a developer's own model and collector out of these tests."""
    for name in list(os.environ):
        if name.startswith(("CARDMESH_", "OPENAI_", "OTEL_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CARDMESH_HOME", str(tmp_path / "home"))
