"""The manual's pages on workers, models and configuration, checked against the code."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from cardmesh.config import load_mesh, settings

pytestmark = pytest.mark.usefixtures("no_ambient_settings")

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", ["workers.md", "agents.md", "workflows.md"])
def test_the_examples_run_as_printed(page, tmp_path):
    examples = blocks(page, "python")
    assert examples
    (tmp_path / "examples.py").write_text("\n\n".join(examples), "utf-8")
    ran = subprocess.run([sys.executable, tmp_path / "examples.py"], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize(
    ("page", "rest"),
    [("configuration.md", ""), ("models.md", "workers: {w: {address: a}}\nteams: {t: {}}")],
)
def test_the_mesh_examples_load(page, rest, tmp_path, monkeypatch):
    monkeypatch.setenv("LLM_KEY", "key")
    (tmp_path / "mesh.yaml").write_text(blocks(page, "yaml")[0] + rest, "utf-8")
    assert load_mesh(tmp_path / "mesh.yaml").models["default"].name.endswith("-model")


def test_every_configuration_key_is_documented():
    page = (DOCS / "configuration.md").read_text("utf-8")
    documented = {key for name in re.findall(r"`([\w.]+)`", page) for key in name.split(".")}
    keys = {
        key for section in settings.SettingsModel.__subclasses__() for key in section.model_fields
    }
    assert keys - documented == set()
