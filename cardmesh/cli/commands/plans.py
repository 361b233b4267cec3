"""`plan` and `schema`: checking a plan, here or in an editor, before anything runs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cardmesh import v1 as pb
from cardmesh.cli import options, terminal
from cardmesh.cli.connection import Target
from cardmesh.cli.exits import BadInput
from cardmesh.cli.views.mermaid import flowchart
from cardmesh.config import editors
from cardmesh.plans import plan_from, read_plan, tasks_from
from cardmesh.schema import payloads


class Kind(StrEnum):
    mesh = "mesh"
    plan = "plan"


def plan(
    team: options.Team,
    goal: Annotated[
        str, Argument(metavar="[GOAL]", help="For a team with no fixed plan: a request to plan.")
    ] = "",
    given: Annotated[
        Path | None, Option("--plan", metavar="FILE", help="Check this plan in the team's place.")
    ] = None,
    inputs: options.Inputs = None,
    file: options.MeshPath = None,
    address: options.Address = None,
    as_json: options.Json = False,
) -> None:
    """Check a plan against the workers' schemas, and print it as a Mermaid flowchart.

    Nothing runs. With --json it is printed as a plan file, with all that was implied spelt out.
    """
    request = pb.PreviewPlanRequest(
        team=team,
        goal=goal,
        input_json=payloads.dumps(options.input_values(inputs)),
        plan=tasks_from(options.file_value("--plan", given, read_plan)) if given else [],
    )
    with Target(file, address).for_team(team) as connection:
        if not (goal.strip() or given or connection.teams(team)[0].fixed_plan):
            raise BadInput(f"the team {team} has no fixed plan; give a GOAL, or --plan FILE")
        preview = connection.client.call(request)
    if as_json:
        terminal.print_json(plan_from(preview.tasks))
    elif preview.tasks:
        print(flowchart(preview.tasks))
    if not preview.tasks:
        terminal.note(f"No task would run: {preview.decision.reason}")


def schema(kind: Annotated[Kind, Argument(metavar="mesh|plan", help="The kind of file.")]) -> None:
    """Print the JSON Schema by which an editor checks and completes a mesh file or a plan file."""
    terminal.print_json(editors.mesh_schema() if kind == Kind.mesh else editors.plan_schema())
