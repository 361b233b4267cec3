"""Which local mesh a command means, when it names no file."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from cardmesh.cli.local import shipped
from cardmesh.cli.local.folder import NOTE, Folder
from cardmesh.config import ConfigError, MeshFile, home, suggest
from cardmesh.errors import CardmeshError

HERE = Path("mesh.yaml")


def mesh_for_team(team: str, file: Path | None, *, shipped_first: bool = False) -> MeshFile:
    """The mesh with this team: `file`, else ./mesh.yaml, else the shipped one."""
    files = {} if file else shipped.mesh_files()
    known = list(files)
    if file or (HERE.exists() and not (shipped_first and team in files)):
        mesh = MeshFile(file or HERE)
        if team in mesh.settings.teams:
            return mesh
        known = [*mesh.settings.teams, *known]
    if team not in files:
        where = f" in {file}" if file else ""
        raise CardmeshError(
            f"there is no team called {team!r}{where}; {suggest(team, known)}",
            reason="UNKNOWN_TEAM",
        )
    shipped.require_extra(team)
    combined = running_combined()
    return combined if combined and team in combined.settings.teams else MeshFile(files[team])


def team_with_demo(file: Path | None) -> str:
    """The first team with sample requests in `file`, or else in ./mesh.yaml. Empty if none."""
    if not file and not HERE.exists():
        return ""
    teams = MeshFile(file or HERE).settings.teams
    return next((name for name, team in teams.items() if team.demo), "")


def running_combined() -> MeshFile | None:
    """The mesh of all the shipped teams, if `cardmesh up` is running it."""
    try:
        mesh = MeshFile(shipped.combined_path())
    except ConfigError:
        return None
    host = Folder(mesh).host()
    return mesh if host and not host.temporary else None


def mesh_for_run(request_id: str) -> MeshFile:
    """The mesh with this run. Of several, the one in this folder, else the latest to use the id."""
    found, unsearched = [], []
    for file, database in _noted():
        if not database:
            unsearched.append(file)
        elif row := _first(
            database, "SELECT created_at FROM cardmesh_runs WHERE request_id = ?", request_id
        ):
            found.append((file == HERE.resolve(), row[0], file))
    if found:
        return MeshFile(max(found)[2])
    if HERE.exists() and HERE.resolve() in unsearched:
        return MeshFile(HERE)
    raise CardmeshError(
        f"no local mesh has a run {request_id!r}; see `cardmesh list`, or give -f or --address",
        reason="UNKNOWN_RUN",
    )


def files_with_runs() -> list[Path]:
    """The mesh files that have runs in SQLite, and the one here if it has another database."""
    return [
        file
        for file, database in _noted()
        if file.exists()
        and (
            _first(database, "SELECT 1 FROM cardmesh_runs") if database else file == HERE.resolve()
        )
    ]


def _noted() -> Iterator[tuple[Path, str]]:
    for path in sorted(home().glob(f"meshes/*/{NOTE}")):
        note = json.loads(path.read_text())
        yield Path(note["file"]), note["sqlite"]


def _first(database: str, query: str, *values: str) -> Any:
    try:
        with closing(sqlite3.connect(f"{Path(database).as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(query, values).fetchone()
    except sqlite3.Error:
        return None  # The mesh never got as far as making its tables.
