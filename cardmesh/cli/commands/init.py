"""`init`: a project that works at once."""

import os
import shlex
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Annotated

import yaml
from typer import Argument, Option

from cardmesh.cli import terminal
from cardmesh.cli.deploy.layout import texts
from cardmesh.cli.exits import BadInput
from cardmesh.cli.local import shipped
from cardmesh.config import load_mesh, suggest


def init(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write it.")] = Path(),
    source: Annotated[
        str, Option("--from", metavar="TEAM", help="Start from a shipped team's mesh file.")
    ] = "",
) -> None:
    """Write a worker, a mesh file, a test and a Dockerfile. No file is ever overwritten."""
    files = _shipped_files(source) if source else _starter_files()
    # A folder that already builds an image keeps its own way of doing so.
    files |= {name: text for name, text in _image_files() if not os.path.lexists(folder / name)}
    if taken := [str(folder / name) for name in files if os.path.lexists(folder / name)]:
        raise BadInput(f"{taken[0]} exists, so nothing was written; name a new folder")
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file; name a folder")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        terminal.say(("Wrote ", "dim"), str(folder / name))

    team_name, team = next(iter(load_mesh(folder / "mesh.yaml").teams.items()))
    steps = [] if folder.resolve() == Path.cwd() else [["cd", str(folder)]]
    if source:
        steps.append(["cardmesh", "demo", team_name, "-f", "mesh.yaml"])
    else:
        steps.append(["cardmesh", "run", team_name, team.demo[0].goal])
        steps += [["pip", "install", "pytest"], ["pytest"]]
    terminal.say()
    terminal.say("Next:")
    for step in steps:
        terminal.say((f"  {shlex.join(step)}", "cyan"))


def _starter_files() -> dict[Path, bytes]:
    templates = sorted(resources.files("cardmesh.cli").joinpath("starter").iterdir(), key=str)
    return {Path(file.name.removesuffix(".txt")): file.read_bytes() for file in templates}


def _image_files() -> Iterator[tuple[Path, bytes]]:
    templates = resources.files("cardmesh.cli.deploy").joinpath("starter")
    yield Path("Dockerfile"), templates.joinpath("Dockerfile.txt").read_bytes()
    yield Path(".dockerignore"), templates.joinpath("dockerignore.txt").read_bytes()


def _shipped_files(team: str) -> dict[Path, bytes]:
    """The team's mesh file, and each file or folder beside it that one of its values names."""
    known = shipped.mesh_files()
    if team not in known:
        raise BadInput(f"there is no shipped team called {team!r}; {suggest(team, known)}")
    mesh = known[team]
    values = (value for _, value in texts(yaml.safe_load(mesh.read_bytes())))
    named = {mesh.name} | {Path(value.partition(":")[0]).as_posix() for value in values}
    files = {}
    for path in sorted(mesh.parent.rglob("*")):
        inner = path.relative_to(mesh.parent)
        if path.is_file() and named & {place.as_posix() for place in (inner, *inner.parents[:-1])}:
            files[inner] = path.read_bytes()
    return files
