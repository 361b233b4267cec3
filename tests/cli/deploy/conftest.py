from pathlib import Path

import pytest
import yaml

from cardmesh.cli.commands.k8s import k8s
from cardmesh.cli.deploy import draining

from .rendering import MESH


class Objects(dict):
    """By kind and name. `said` is what the command told its user."""

    said = ""


@pytest.fixture
def render_importing(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("billing.py", "voice.md"):
        Path(name).touch()

    def render(mesh=MESH, **options):
        Path("mesh.yaml").write_text(mesh)
        k8s(**options)
        printed = capsys.readouterr()
        found = yaml.safe_load_all(printed.out)
        objects = Objects({(each["kind"], each["metadata"]["name"]): each for each in found})
        objects.said = " ".join(printed.err.split())
        return objects

    return render


@pytest.fixture
def render(render_importing, monkeypatch):
    """Starts no process, and so takes every skill to have its team's timeout."""
    monkeypatch.setattr(draining, "_imported_timeouts", lambda *_: [])
    return render_importing
