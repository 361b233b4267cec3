"""`teams`: what can be asked."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from cardmesh import cards
from cardmesh import v1 as pb
from cardmesh.cli import options, terminal
from cardmesh.cli.connection import Target
from cardmesh.cli.local import catalog, shipped
from cardmesh.config import MeshFile, load_mesh
from cardmesh.text.language import localize


def teams(
    team: Annotated[str, Argument(metavar="[TEAM]", help="Show only this team.")] = "",
    file: options.MeshPath = None,
    address: options.Address = None,
    as_json: options.Json = False,
) -> None:
    """List the teams in ./mesh.yaml and the shipped ones.

    Given a team, -f or --address, it asks the workers, and lists their skills with examples.
    """
    target = Target(file, address)
    asks_workers = team or file or target.address
    found = _described(target, team) if asks_workers else _configured()
    if as_json:
        terminal.print_json({"teams": [cards.as_dict(each) for each in found]})
        return
    for each in found:
        _draw(each)
    if not asks_workers:
        terminal.note("`cardmesh teams TEAM` lists a team's skills, with examples.")


def _described(target: Target, team: str) -> list[pb.Team]:
    mesh = None
    if not target.address:
        mesh = (
            catalog.mesh_for_team(team, target.file)
            if team
            else MeshFile(target.file or catalog.HERE)
        )
    with target.open(mesh) as connection:
        return connection.teams(team)


def _configured() -> list[pb.Team]:
    """The teams as their files state them, which needs no process."""
    found = _teams_in(catalog.HERE) if catalog.HERE.exists() else {}
    for folder_name, path in shipped.mesh_files().items():
        for name, team in _teams_in(path).items():
            if shipped.missing_libraries(folder_name):
                team.description += f" (needs cardmesh's `{folder_name}` extra)"
            found.setdefault(name, team)
    return list(found.values())


def _teams_in(path: Path) -> dict[str, pb.Team]:
    settings = load_mesh(path)
    return {
        name: pb.Team(
            name=name,
            description=localize(team.description, "en"),
            examples=[localize(example, "en") for example in team.examples],
            strategy=team.strategy,
            fixed_plan=bool(team.plan),
            workers=[pb.WorkerInfo(name=worker) for worker in settings.members(name)],
        )
        for name, team in settings.teams.items()
    }


def _draw(team: pb.Team) -> None:
    kind = "fixed plan" if team.fixed_plan else team.strategy
    terminal.say((team.name, "bold"), (f" ({kind}) ", "dim"), team.description)
    for example in team.examples:
        terminal.say((f'  "{example}"', "dim"))
    for file in team.files:
        terminal.say(
            (f"  --file {file.name}=PATH", "green"), f" {localize(dict(file.description), 'en')}"
        )
    if names := [worker.name for worker in team.workers if not worker.skills]:
        terminal.say((f"  {', '.join(names)}", "cyan"))
    for worker in team.workers:
        for skill in worker.skills:
            summary = skill.description.partition("\n\n")[0]
            terminal.say((f"  {worker.name}.{skill.name}", "cyan"), f" {summary}")
            for example in skill.examples[:2]:
                terminal.say((f'    "{example}"', "dim"))
    for name, reason in sorted(team.absent_workers.items()):
        terminal.say((f"  {name}", "cyan"), (f" is absent: {reason}", "red"))
