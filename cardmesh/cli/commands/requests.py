"""`run` and `demo`: sending a request and seeing it through."""

import math
import uuid
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cardmesh import v1 as pb
from cardmesh.cli import following, options, saving, terminal
from cardmesh.cli.connection import Connection, Target
from cardmesh.cli.exits import BadInput, Status
from cardmesh.cli.local import catalog
from cardmesh.cli.views import waits
from cardmesh.cli.views.answer import AnswerView
from cardmesh.client.requests import RunOptions
from cardmesh.plans import read_plan, tasks_from
from cardmesh.schema import payloads

_INT32 = 2**31 - 1


def run(
    team: options.Team,
    goal: Annotated[
        str, Argument(metavar="GOAL", help="What is wanted, in words. A plan needs none.")
    ] = "",
    file: options.MeshPath = None,
    address: options.Address = None,
    inputs: options.Inputs = None,
    files: options.Files = None,
    plan: Annotated[
        Path | None, Option("--plan", metavar="FILE", help="Run these tasks; plan nothing.")
    ] = None,
    request_id: Annotated[
        str, Option("--request-id", metavar="ID", help="The run's id. Repeating it is safe.")
    ] = "",
    conversation: options.Conversation = "",
    user: options.User = "",
    today: options.Today = "",
    timezone: options.Timezone = "",
    labels: options.Labels = None,
    deadline: Annotated[
        str, Option("--deadline", metavar="TIME", help="The most it may take: 90s, 5m, 2h.")
    ] = "",
    max_model_calls: Annotated[
        int | None, Option(min=0, max=_INT32, metavar="N", help="The budget of model calls.")
    ] = None,
    max_tokens: Annotated[
        int | None, Option(min=0, max=_INT32, metavar="N", help="The budget of tokens.")
    ] = None,
    max_cost_usd: Annotated[
        float | None, Option(min=0, metavar="N", help="The budget in US dollars.")
    ] = None,
    approve_plan: Annotated[
        bool, Option("--approve-plan", help="Wait for a person to approve the plan.")
    ] = False,
    out: options.Out = None,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> Status:
    """Run one request, and print its report.

    With --address it calls that supervisor. Otherwise it finds the team in -f FILE, ./mesh.yaml or
    the shipped teams, and uses that mesh if it is running, or starts it and stops it after.
    """
    target = Target(file, address)
    if not (goal.strip() or plan or target.address or _has_a_plan(team, file)):
        raise BadInput(f'the goal is empty; say what you want: cardmesh run {team} "..."')
    request: RunOptions = {
        "input": options.input_values(inputs),
        "files": options.file_paths(files),
        "request_id": request_id or uuid.uuid4().hex,
        "conversation_id": conversation,
        "user": user,
        "today": options.iso_date("--today", today),
        "timezone": timezone,
        "labels": options.pairs("--label", labels),
        "max_model_calls": max_model_calls,
        "max_tokens": max_tokens,
        "max_cost_usd": max_cost_usd,
        "approve_plan": approve_plan,
        "wait": False,
    }
    if plan:
        request["plan"] = tasks_from(options.file_value("--plan", plan, read_plan))
    if deadline:
        request["deadline_seconds"] = options.seconds("--deadline", deadline)
    if not math.isfinite(max_cost_usd or 0):
        raise BadInput("--max-cost-usd must be an amount in US dollars, such as 0.50")
    saving.check_writable(out, detach=detach)

    with target.for_team(team) as connection:
        if detach:
            started = connection.client.run(team, goal, **request)
            return following.detach(connection, started, as_json=as_json)
        answer = AnswerView(silent=as_json)
        ended = _send(connection, team, goal, request, answer)
        return following.deliver(connection, ended, answer, out=out, as_json=as_json)


def demo(
    team: Annotated[
        str,
        Argument(metavar="[TEAM]", help="By default, the mesh file's first with a demo."),
    ] = "",
    file: options.MeshPath = None,
    address: options.Address = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> Status:
    """Run a team's sample requests, in order, as one conversation. No model is needed."""
    target = Target(file, address)
    own = "" if team else catalog.team_with_demo(file)
    team = team or own or "variety"
    mesh = catalog.mesh_for_team(team, file, shipped_first=not own)
    samples = mesh.settings.teams[team].demo
    if not samples:
        raise BadInput(f"{mesh.path}: teams.{team} has no sample request; add `demo: [GOAL]`")
    saving.check_writable(out)
    conversation = f"demo-{uuid.uuid4().hex[:12]}"

    with target.open(None if target.address else mesh, team) as connection:
        for sample in samples:
            is_last = sample is samples[-1]
            terminal.tell()
            terminal.tell(
                ("> ", "bold cyan"), (sample.goal or payloads.dumps(sample.input), "bold")
            )
            request: RunOptions = {
                "input": sample.input,
                "files": sample.files,
                "today": sample.today,
                "request_id": uuid.uuid4().hex,
                "conversation_id": conversation,
                # Sample data must not end up among a real user's records.
                "user": conversation,
                "wait": False,
            }
            answer = AnswerView(silent=as_json)
            ended = _send(connection, team, sample.goal, request, answer, prompts=is_last)
            if is_last or ended.state in (pb.RUN_STATE_FAILED, pb.RUN_STATE_CANCELLED):
                break
            if ended.state == pb.RUN_STATE_WAITING:
                waits.describe(ended, ended.waits[0])
            elif not as_json:
                following.deliver(connection, ended, answer, out=out, as_json=False)
        return following.deliver(connection, ended, answer, out=out, as_json=as_json)


def _has_a_plan(team: str, file: Path | None) -> bool:
    return bool(catalog.mesh_for_team(team, file).settings.teams[team].plan)


def _send(
    connection: Connection,
    team: str,
    goal: str,
    request: RunOptions,
    answer: AnswerView,
    *,
    prompts: bool = True,
) -> pb.Run:
    client = connection.client
    with following.cancelled_by_ctrl_c(client, request["request_id"]):
        return following.see_through(
            client, client.run(team, goal, **request), answer, prompts=prompts
        )
