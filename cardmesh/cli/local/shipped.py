"""The teams that come with cardmesh: each is a folder with a mesh file."""

import re
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from cardmesh.config import ConfigError, home, load_mesh


def mesh_files() -> dict[str, Path]:
    spec = find_spec("cardmesh.services.workers")
    folders = (spec.submodule_search_locations or []) if spec else []
    files = sorted(file for folder in folders for file in Path(folder).glob("*/mesh.yaml"))
    return {file.parent.name: file for file in files}


def missing_libraries(team: str) -> list[str]:
    """What is not installed of the extra that has the team's name."""
    missing = []
    for requirement in metadata.requires("cardmesh") or ():
        found = re.match(rf"([\w.-]+).*;.*extra == ['\"]{re.escape(team)}['\"]", requirement)
        if found and not any(True for _ in metadata.distributions(name=found[1])):
            missing.append(found[1])
    return missing


def require_extra(team: str) -> None:
    if missing := missing_libraries(team):
        raise ConfigError(
            f"the {team} team needs {' and '.join(missing)};"
            f" install cardmesh with its extra: '.[{team}]'"
        )


def combined_path() -> Path:
    return home() / "shipped" / "mesh.yaml"


def write_combined() -> Path:
    """Writes one mesh file with every shipped team whose extra is installed."""
    combined: dict[str, dict[str, Any]] = {"workers": {}, "teams": {}}
    for folder_name, file in mesh_files().items():
        if missing_libraries(folder_name):
            continue
        # The text keeps its ${VARIABLES}; the settings have the absolute paths.
        written, settings = yaml.safe_load(file.read_bytes()), load_mesh(file)
        for name, worker in written["workers"].items():
            if name in combined["workers"]:
                raise ConfigError(f"{file}: another shipped team has a worker called {name}")
            combined["workers"][name] = worker | {"module": settings.workers[name].module}
        for name, team in written["teams"].items():
            prompts = team.get("prompts", {})
            combined["teams"][name] = team | {
                "workers": settings.members(name),
                "models": written.get("models", {}) | team.get("models", {}),
                "prompts": {role: str(file.parent / path) for role, path in prompts.items()},
                "demo": [request.model_dump() for request in settings.teams[name].demo],
            }
    path = combined_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    text = yaml.safe_dump(combined, allow_unicode=True, sort_keys=False).encode()
    if not path.exists() or path.read_bytes() != text:
        path.write_bytes(text)
    return path
