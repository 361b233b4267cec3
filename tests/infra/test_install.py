"""The package as a user gets it: a plain install into a new environment, far from the checkout."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.mesh import CHECKOUT, clean_environment

from .components.programs import run

UV = Path(sys.executable).with_name("uv")

pytestmark = pytest.mark.timeout(900)  # With a cold cache, every dependency is downloaded.


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the checkout's files as they are now, without what git ignores."""
    folder = tmp_path_factory.mktemp("repository")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run(["git", *command], cwd=folder)
    return folder


class Installation:
    def __init__(self, folder, *what):
        self._folder = folder
        self._bin = folder / "venv" / "bin"
        self._python = ["--python", self._bin / "python"]
        run([UV, "venv", "--python", sys.executable, folder / "venv"], cwd=folder)
        run([UV, "pip", "install", *self._python, *what], cwd=folder)

    def cardmesh(self, *arguments):
        env = clean_environment(CARDMESH_HOME=str(self._folder / "home"))
        for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
            env.pop(name, None)
        return subprocess.run(
            [self._bin / "cardmesh", *arguments],
            cwd=self._folder,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )

    def versions(self):
        frozen = subprocess.check_output([UV, "pip", "freeze", *self._python], text=True)
        return {name: Version(number) for name, number in re.findall(r"(.+)==(.+)", frozen)}


def assert_the_demo_prints_the_dossier(installation):
    ran = installation.cardmesh("demo")
    assert ran.returncode == 0, ran.stderr
    for text in ("Variety application dossier", "DUS verdict", "232 days", "20,000 to 25,000"):
        assert text in ran.stdout
    assert "CARDMESH_MODEL" in ran.stderr


def test_a_wheel_runs_the_demo_and_names_a_missing_extra(repository, tmp_path):
    run([UV, "build", "--wheel", "--out-dir", tmp_path / "dist", repository], cwd=tmp_path)
    installation = Installation(tmp_path, *(tmp_path / "dist").glob("*.whl"))
    assert_the_demo_prints_the_dossier(installation)

    for extra, command in {
        "sales": ["demo", "sales"],
        "coach": ["demo", "coach"],
        "concierge": ["run", "concierge", "hello"],
        "gateway": ["gateway"],
    }.items():
        refused = installation.cardmesh(*command)
        [line] = refused.stderr.splitlines()
        assert refused.returncode and f"[{extra}]" in line


def test_a_git_url_runs_the_demo_on_the_lowest_declared_versions(repository, tmp_path):
    project = tomllib.loads((repository / "pyproject.toml").read_text())["project"]
    floors = {}
    for requirement in map(Requirement, project["dependencies"]):
        [floors[requirement.name]] = [
            Version(each.version) for each in requirement.specifier if each.operator == ">="
        ]
    # uv's own "lowest-direct" would take cardmesh for the only direct dependency.
    pins = tmp_path / "lowest.txt"
    pins.write_text("".join(f"{name}=={floor}\n" for name, floor in floors.items()))
    url = f"cardmesh @ git+{repository.as_uri()}"
    installation = Installation(tmp_path, url, "--constraint", pins)

    assert floors.items() <= installation.versions().items()
    assert_the_demo_prints_the_dossier(installation)
