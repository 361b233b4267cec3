"""From a command's -f and --address to a supervisor that it can call."""

import os
import shlex
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardmesh import v1 as pb
from cardmesh.cli import options, terminal
from cardmesh.cli.exits import BadInput
from cardmesh.cli.local import catalog
from cardmesh.cli.local.attach import attached
from cardmesh.cli.local.folder import Folder, Host
from cardmesh.cli.local.processes import SUPERVISOR
from cardmesh.cli.notices import model_notice
from cardmesh.client import Client
from cardmesh.config import REPORTER, MeshFile, model_from_environment, suggest
from cardmesh.errors import CardmeshError
from cardmesh.transport import tls


def client_at(address: str, local: MeshFile | None = None) -> Client:
    """Every command's client is built here. A local mesh is not sent what is meant for another."""
    if local is None:
        return Client(address)
    return Client(
        address,
        api_key=None if local.settings.supervisor.require_keys else "",
        ca=None if os.environ.get(tls.CERT) else "",
    )


@dataclass(frozen=True)
class Connection:
    client: Client
    target: "Target"
    mesh: MeshFile | None = None
    """The mesh, if it is a local one."""

    def command(self, name: str, request_id: str, *more: str) -> str:
        """A line to paste, which reaches the same run."""
        words = ["cardmesh", name, *self.target.flags()]
        if request_id.startswith("-"):
            return shlex.join([*words, *more, "--", request_id])
        return shlex.join([*words[:2], request_id, *words[2:], *more])

    def outlive_command(self) -> None:
        """Keeps a temporary mesh until its runs have finished or need a person."""
        if self.mesh:
            Folder(self.mesh).detached.touch()

    def pages(self, request: Any, field: str) -> Iterator[Any]:
        """The items of every page of a list."""
        request.page_token = ""
        while True:
            response = self.client.call(request)
            yield from getattr(response, field)
            if not response.next_page_token:
                return
            request.page_token = response.next_page_token

    def teams(self, only: str = "") -> list[pb.Team]:
        """Every team with its workers' skills, or just the one called `only`."""
        teams = {team.name: team for team in self.pages(pb.ListTeamsRequest(), "teams")}
        if only and only not in teams:
            message = f"there is no team called {only!r}; {suggest(only, teams)}"
            raise CardmeshError(message, reason="UNKNOWN_TEAM")
        return [teams[only]] if only else list(teams.values())


class Target:
    """Where a command is aimed. With neither file nor address, it finds a local mesh."""

    def __init__(self, file: Path | None, address: str | None) -> None:
        if file and address:
            raise BadInput("give either -f or --address, not both")
        self.file = file
        self.address = "" if file else options.address(address)

    def flags(self) -> list[str]:
        if self.address:
            return ["--address", self.address]
        return ["-f", str(self.file)] if self.file else []

    def for_team(self, team: str) -> AbstractContextManager[Connection]:
        return self.open(None if self.address else catalog.mesh_for_team(team, self.file), team)

    def for_run(self, request_id: str, *, drives: bool) -> AbstractContextManager[Connection]:
        """Unless `drives`, a stopped mesh starts no worker and moves no run."""
        if self.address:
            return self.open(None)
        mesh = MeshFile(self.file) if self.file else catalog.mesh_for_run(request_id)
        return self.open(mesh, drives=drives)

    def for_records(self) -> Generator[Connection, None, None]:
        """The supervisor that was named, or else each local one that has runs, in turn."""
        if self.address or self.file:
            with self.open(MeshFile(self.file) if self.file else None, drives=False) as connection:
                yield connection
            return
        for file in catalog.files_with_runs():
            try:
                with self.open(MeshFile(file), drives=False) as connection:
                    yield connection
            except CardmeshError as error:
                terminal.warn(f"leaving out a mesh: {error}")

    @contextmanager
    def open(
        self, mesh: MeshFile | None, team: str = "", *, drives: bool = True
    ) -> Iterator[Connection]:
        """Connects to `mesh`, or with None to the address. Every service of `team` must start."""
        if mesh is None:
            with client_at(self.address) as client:
                yield Connection(client, self)
            return
        model_from_environment(mesh.settings.models.get("default"))
        with attached(mesh, drives=drives) as host:
            _check_started(mesh, host, team, drives)
            if team and (notice := model_notice(mesh, host.model, team)):
                terminal.note(notice, "yellow")
            with client_at(host.address, mesh) as client:
                yield Connection(client, self, mesh)


def _check_started(mesh: MeshFile, host: Host, team: str, drives: bool) -> None:
    needed = [SUPERVISOR]
    if team and host.temporary:
        teams = [team]
        for each in teams:
            teams += mesh.settings.sub_teams(each)
        needed += [*(name for each in teams for name in mesh.settings.members(each)), REPORTER]
    for key in sorted(host.failures, key=lambda key: (key not in needed, key != SUPERVISOR)):
        reason, cause = host.failures[key]
        who = f"the {key.strip('()')}" if key in (SUPERVISOR, REPORTER) else f"worker {key}"
        if key in needed:
            raise CardmeshError(f"{who} did not start: {cause}", reason=reason)
        if drives:
            terminal.warn(f"{who} did not start: {cause}")
