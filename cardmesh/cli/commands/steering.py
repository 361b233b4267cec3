"""`watch`, `resume`, `retry` and `cancel`: following and steering a run that exists."""

import uuid
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cardmesh import cards
from cardmesh import v1 as pb
from cardmesh.cli import following, options, saving, terminal
from cardmesh.cli.connection import Target
from cardmesh.cli.exits import BadInput, Status
from cardmesh.cli.views import waits, words
from cardmesh.cli.views.answer import AnswerView
from cardmesh.client.requests import ResumeOptions
from cardmesh.plans import read_plan, tasks_from
from cardmesh.schema import payloads


def watch(
    request_id: options.RunId,
    opened: options.Opened = None,
    file: options.MeshPath = None,
    address: options.Address = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> Status:
    """Follow a run until it ends or needs a person, and print its report.

    A stopped mesh is started, and takes the run up. Ctrl-C does not cancel it.
    """
    saving.check_writable(out)
    view = AnswerView(silent=as_json)
    with Target(file, address).for_run(request_id, drives=True) as connection:
        run = connection.client.get(request_id)
        run = following.see_through(connection.client, run, view, opened=opened or ())
        return following.deliver(connection, run, view, out=out, as_json=as_json)


def resume(
    request_id: options.RunId,
    text: Annotated[
        str | None, Argument(metavar="[TEXT]", help="The answer, or the reason for --reject.")
    ] = None,
    answer: Annotated[str | None, Option(metavar="TEXT", help="Answer a question.")] = None,
    approve: Annotated[bool, Option("--approve", help="Approve a plan, a task or a call.")] = False,
    edits: Annotated[
        list[str] | None,
        Option("--input", metavar="KEY=VALUE", help="With --approve: change this value first."),
    ] = None,
    reject: Annotated[bool, Option("--reject", help="Refuse it.")] = False,
    plan: Annotated[
        Path | None, Option(metavar="FILE", help="Approve this plan in its place.")
    ] = None,
    result: Annotated[
        str | None,
        Option(
            metavar="JSON|FILE", help="A task with an unclear outcome did happen, and gave this."
        ),
    ] = None,
    wait_id: Annotated[str, Option(metavar="ID", help="Which wait, if several are open.")] = "",
    by: Annotated[str, Option(metavar="NAME", help="Who decides. By default, the OS user.")] = "",
    file: options.MeshPath = None,
    address: options.Address = None,
    out: options.Out = None,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> Status:
    """Settle what a run is waiting for, and see the run through.

    With no response given, it shows what is wanted, and on a terminal asks for it.
    """
    responses: list[ResumeOptions] = []
    if reject:
        responses.append({"reject": text or ""})
    elif text is not None:
        responses.append({"answer": text})
    if answer is not None:
        responses.append({"answer": answer})
    if approve:
        responses.append({"approve": True, "input": options.input_values(edits)})
    elif edits:
        raise BadInput("--input goes with --approve")
    if plan:
        responses.append({"plan": tasks_from(options.file_value("--plan", plan, read_plan))})
    if result is not None:
        responses.append({"result": _json_or_file(result)})
    if len(responses) > 1:
        raise BadInput("give only one of an answer, --approve, --reject, --plan and --result")
    saving.check_writable(out, detach=detach)
    view = AnswerView(silent=as_json)

    with Target(file, address).for_run(request_id, drives=True) as connection:
        client = connection.client
        run = client.get(request_id)
        seen = run.last_event
        if not responses:
            wait = _open_wait(run, wait_id)
            if not (response := terminal.is_interactive() and waits.prompt(run, wait)):
                waits.show_how_to_resume(connection, run)
                return Status.WAITING
            responses, wait_id = [response], wait.wait_id
        response = responses[0]
        response |= {"wait_id": wait_id, "decided_by": by or following.os_user(), "wait": False}
        run = client.resume(request_id, **response)
        if detach:
            return following.detach(connection, run, as_json=as_json)
        with following.cancelled_by_ctrl_c(client, request_id):
            run = following.see_through(client, run, view, after=seen, by=by)
        return following.deliver(connection, run, view, out=out, as_json=as_json)


def retry(
    request_id: options.RunId,
    inputs: options.Inputs = None,
    files: options.Files = None,
    new_request_id: Annotated[str, Option(metavar="ID", help="The new run's id.")] = "",
    file: options.MeshPath = None,
    address: options.Address = None,
    out: options.Out = None,
    detach: options.Detach = False,
    as_json: options.Json = False,
) -> Status:
    """Take up a failed, degraded or needs-human run as a new one that inherits what succeeded.

    --input and --file replace the earlier values of those names, for the tasks still to run.
    """
    values, paths = options.input_values(inputs), options.file_paths(files)
    saving.check_writable(out, detach=detach)
    view = AnswerView(silent=as_json)
    with Target(file, address).for_run(request_id, drives=True) as connection:
        client = connection.client
        request = pb.RetryRunRequest(
            request_id=request_id,
            new_request_id=new_request_id or uuid.uuid4().hex,
            input_json=payloads.dumps(values) if values else "",
            files=client.upload(paths),
        )
        if detach:
            return following.detach(connection, client.call(request).run, as_json=as_json)
        with following.cancelled_by_ctrl_c(client, request.new_request_id):
            run = following.see_through(client, client.call(request).run, view)
        return following.deliver(connection, run, view, out=out, as_json=as_json)


def cancel(
    request_id: options.RunId,
    reason: Annotated[str, Option(metavar="TEXT", help="Why, for the record.")] = "",
    file: options.MeshPath = None,
    address: options.Address = None,
    as_json: options.Json = False,
) -> None:
    """Stop a run, with its tasks and their model calls. A finished run is left as it is."""
    with Target(file, address).for_run(request_id, drives=False) as connection:
        run = connection.client.cancel(request_id, reason or f"cancelled by {following.os_user()}")
        if as_json:
            terminal.print_json(following.run_as_json(connection.client, run))
        already = "" if run.state == pb.RUN_STATE_CANCELLED else "had already ended: "
        terminal.tell(f"Run {request_id} {already}", words.state(cards.run_state_name(run.state)))


def _open_wait(run: pb.Run, wait_id: str) -> pb.Wait:
    for wait in run.waits:
        if wait_id in ("", wait.wait_id):
            return wait
    which = f"no open wait {wait_id!r}" if wait_id else "nothing to answer"
    raise BadInput(
        f"run {run.request_id} has {which}; its state is {cards.run_state_name(run.state)}"
    )


def _json_or_file(given: str) -> object:
    if not given.lstrip().startswith(("{", "[")):
        return options.file_value("--result", Path(given))
    try:
        return payloads.loads(given)
    except ValueError as error:
        raise BadInput(f"--result is not JSON: {error}") from None
