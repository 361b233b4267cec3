"""Seeing a run through: its progress, its questions, and what it leaves behind."""

import getpass
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cardmesh import cards
from cardmesh import v1 as pb
from cardmesh.cli import saving, terminal
from cardmesh.cli.connection import Connection
from cardmesh.cli.exits import Status, status_of_state
from cardmesh.cli.views import waits, words
from cardmesh.cli.views.answer import AnswerView
from cardmesh.cli.views.progress import Progress
from cardmesh.client import Client
from cardmesh.errors import CardmeshError

OnEvent = Callable[[pb.RunEvent], None]


def os_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"


@contextmanager
def cancelled_by_ctrl_c(client: Client, request_id: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        with suppress(CardmeshError):  # The run may not have been accepted yet.
            run = client.cancel(request_id, "interrupted with Ctrl-C")
            terminal.tell()
            terminal.tell(f"Run {request_id} ", words.state(cards.run_state_name(run.state)))
        raise


def follow(
    client: Client, run: pb.Run, answer: AnswerView, on_event: OnEvent, after: int = 0
) -> pb.Run:
    """Passes on the events after `after`, and returns the run when it ends or needs a person."""
    if run.state != pb.RUN_STATE_RUNNING and after >= run.last_event:
        return run
    try:
        for event in client.watch(run.request_id, after):
            answer.show(event)
            on_event(event)
            if event.state == pb.RUN_STATE_WAITING and event.number >= run.last_event:
                run = client.get(run.request_id)
                if run.state == pb.RUN_STATE_WAITING and run.last_event == event.number:
                    return run
    finally:
        answer.pause()
    return client.get(run.request_id)


def see_through(
    client: Client,
    run: pb.Run,
    answer: AnswerView,
    *,
    after: int = 0,
    prompts: bool = True,
    by: str = "",
    opened: Collection[str] = (),
) -> pb.Run:
    """Follows a run with its progress shown, and on a terminal puts its waits to the person."""
    progress = Progress(run, opened)
    run = follow(client, run, answer, progress.show, after)
    while run.state == pb.RUN_STATE_WAITING and prompts and terminal.is_interactive():
        if not (resumed := settle(client, run, by)):
            break
        run = follow(client, resumed, answer, progress.show, run.last_event)
    return run


def settle(client: Client, run: pb.Run, by: str = "") -> pb.Run | None:
    """Puts the run's first wait to the person. None if they leave it for later."""
    wait = run.waits[0]
    if not (response := waits.prompt(run, wait)):
        return None
    response |= {"wait_id": wait.wait_id, "decided_by": by or os_user(), "wait": False}
    try:
        return client.resume(run.request_id, **response)
    except CardmeshError as error:
        if error.reason not in ("UNKNOWN_WAIT", "WRONG_STATE", "INVALID_REQUEST"):
            raise
        terminal.warn(str(error))  # It expired, or somebody else was quicker.
        return client.get(run.request_id)


def deliver(
    connection: Connection, run: pb.Run, answer: AnswerView, *, out: Path | None, as_json: bool
) -> Status:
    """Prints a run's answer on stdout, saves its files, and says on stderr how it went."""
    if as_json:
        terminal.print_json(run_as_json(connection.client, run))
    elif run.report.markdown or run.output_json:
        answer.finish(run)
        terminal.tell()
    save_files(connection.client, run, out)
    print_troubles(run)
    state = cards.run_state_name(run.state)
    took = words.between(run.create_time, run.finish_time)
    details = words.joined(took, words.usage(run.usage))
    terminal.tell(f"Run {run.request_id} ", words.state(state), (f" ({details})", "dim"))
    if run.state == pb.RUN_STATE_WAITING:
        waits.show_how_to_resume(connection, run)
    elif run.state in (pb.RUN_STATE_FAILED, pb.RUN_STATE_NEEDS_HUMAN) and run.tasks:
        retry = connection.command("retry", run.request_id)
        terminal.tell(("Once the cause is mended: ", "dim"), (retry, "cyan"))
    return status_of_state(state)


def detach(connection: Connection, run: pb.Run, *, as_json: bool) -> Status:
    connection.outlive_command()
    if as_json:
        terminal.print_json(run_as_json(connection.client, run))
    else:
        terminal.say(run.request_id)
    watch = connection.command("watch", run.request_id)
    terminal.tell(("To follow it: ", "dim"), (watch, "cyan"))
    return Status.SUCCEEDED


def print_troubles(run: pb.Run) -> None:
    for finding in (each for each in run.report.findings if each.contradicted):
        terminal.tell(("check: ", "yellow"), finding.message)
    for notice in run.notices:
        terminal.tell(("note: ", "yellow"), notice)
    if run.error.message and run.error.message not in run.notices:
        if run.state in (pb.RUN_STATE_DEGRADED, pb.RUN_STATE_CANCELLED):
            terminal.warn(run.error.message)
        else:
            terminal.error(run.error.message)


def save_files(client: Client, run: pb.Run, out: Path | None) -> None:
    def files() -> Iterator[tuple[str, bytes]]:
        if out and run.report.markdown:
            yield saving.REPORT, run.report.markdown.encode()
        if out and run.output_json:
            yield saving.OUTPUT, run.output_json.encode()
        for task in run.tasks:
            if task.state in cards.STATES_WITH_RESULT and not (task.replaced or task.part_of):
                for artifact in task.result.artifacts:
                    yield artifact.name, client.download(artifact)

    saving.save(out or saving.DEFAULT_FOLDER / saving.safe_name(run.request_id), files())


def run_as_json(client: Client, run: pb.Run) -> dict[str, Any]:
    """The Run message, with each large result back in its `data_json`."""
    whole = pb.Run()
    whole.CopyFrom(run)
    for task in whole.tasks:
        if task.result.data_artifact.digest:
            task.result.data_json = client.download(task.result.data_artifact).decode()
            task.result.ClearField("data_artifact")
    return cards.as_dict(whole)
