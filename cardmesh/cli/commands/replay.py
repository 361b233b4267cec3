"""`replay`: a finished run again, from its record."""

import asyncio
import fcntl
from pathlib import Path
from typing import Annotated

from pydantic import ValidationError
from typer import Option

from cardmesh import v1 as pb
from cardmesh.cli import following, options, terminal
from cardmesh.cli.connection import Connection, Target
from cardmesh.cli.exits import BadInput, Status
from cardmesh.cli.local.children import Child, Launch
from cardmesh.cli.local.folder import Folder
from cardmesh.cli.views import words
from cardmesh.cli.views.answer import AnswerView
from cardmesh.client import Client
from cardmesh.config import REPORTER, MeshFile, ModelSettings
from cardmesh.errors import CardmeshError
from cardmesh.schema.validation import message_of


def replay(
    request_id: options.RunId,
    rewrite_report: Annotated[
        bool, Option("--rewrite-report", help="Write the report afresh.")
    ] = False,
    prompt: Annotated[
        Path | None, Option(metavar="FILE", help="Write it with this system prompt.")
    ] = None,
    model: Annotated[
        str, Option(metavar="PROVIDER:NAME", help="Write it with this model. Local meshes only.")
    ] = "",
    file: options.MeshPath = None,
    address: options.Address = None,
    as_json: options.Json = False,
) -> Status:
    """Rerun a finished run from its recorded decisions and results, and print its report.

    No worker is called, and the stored run stays as it was. The exit status is 1 if today's code
    departs from the record.
    """
    _check_model(model)
    request = pb.ReplayRunRequest(
        request_id=request_id,
        rewrite_report=bool(rewrite_report or prompt or model),
        prompt=_read_prompt(prompt) if prompt else "",
    )
    with Target(file, address).for_run(request_id, drives=False) as connection:
        if request.rewrite_report and (mesh := _mesh_without_reporter(connection)):
            response = _with_reporter(mesh, model, connection.client, request)
        elif model:
            raise BadInput(
                "--model cannot change a reporter that is already running; stop the local mesh, "
                "or set `models.reporter` in the mesh file and use --rewrite-report"
            )
        else:
            response = connection.client.call(request)
        run = response.run
        if as_json:
            whole = following.run_as_json(connection.client, run)
            terminal.print_json({"run": whole, "differences": list(response.differences)})
        else:
            AnswerView().finish(run)
    following.print_troubles(run)
    if prompt and not run.usage.model_calls:
        terminal.warn("no model wrote the report, so the prompt changed nothing; give --model")
    for difference in response.differences:
        terminal.tell(("differs: ", "red"), difference)
    if response.differences:
        return Status.FAILED
    terminal.note(f"The replay agrees with the record ({words.usage(run.usage)}).")
    return Status.SUCCEEDED


def _check_model(name: str) -> None:
    try:
        if name:
            ModelSettings(name=name)
    except ValidationError as error:
        raise BadInput(f"--model: {message_of(error.errors()[0])}") from None


def _read_prompt(path: Path) -> str:
    if not (text := options.file_value("--prompt", path, str.strip)):
        raise BadInput(f"--prompt: {path} is empty; write the instructions for the writer in it")
    return str(text)


def _mesh_without_reporter(connection: Connection) -> MeshFile | None:
    """The mesh, if it is a local one that was started only to be read."""
    mesh = connection.mesh
    if mesh is None or mesh.settings.reporter.address:
        return None
    host = Folder(mesh).host()
    return None if host and host.drives else mesh


def _with_reporter(
    mesh: MeshFile, model: str, client: Client, request: pb.ReplayRunRequest
) -> pb.ReplayRunResponse:
    # The file's models for a role or a team would outrank the variable, so it is not passed.
    by_name = Launch("reporter", ["reporter"], {"CARDMESH_MODEL": model})
    launch = by_name if model else Launch("reporter", ["reporter", f"--mesh={mesh.path}"])

    async def call() -> pb.ReplayRunResponse:
        reporter = Child(launch, Folder(mesh).logs, lambda: None)
        try:
            await reporter.tried.wait()
            if failure := reporter.failure:
                raise CardmeshError(f"the reporter did not start: {failure}", reason=failure.reason)
            mesh.publish_addresses({REPORTER: reporter.address})
            response: pb.ReplayRunResponse = await asyncio.to_thread(client.call, request)
            return response
        except asyncio.CancelledError:
            client.close()  # Ctrl-C would otherwise wait for the thread's call.
            raise
        finally:
            mesh.publish_addresses({})
            await reporter.stop()

    # A mesh has one reporter's address, so two replays with two models must take turns.
    with (mesh.folder / "replay.lock").open("wb") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        return asyncio.run(call())
