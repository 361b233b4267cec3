"""`show`, `list`, `trace` and `delete`: the records of runs, also after their mesh has stopped."""

import json
import time
from itertools import islice
from pathlib import Path
from typing import Annotated

from rich.table import Table
from typer import Argument, Option

from cardmesh import cards
from cardmesh import v1 as pb
from cardmesh.cli import following, options, saving, terminal
from cardmesh.cli.connection import Connection, Target
from cardmesh.cli.exits import BadInput
from cardmesh.cli.local import spans
from cardmesh.cli.views import folding, model_calls, record, waits, waterfall, words
from cardmesh.cli.views.answer import AnswerView
from cardmesh.config import suggest
from cardmesh.errors import CardmeshError
from cardmesh.plans import plan_from, plan_of

_STATES = {cards.run_state_name(state): state for state in pb.RunState.values() if state}
_EXPORT_SECONDS = 0.6


def show(
    request_id: options.RunId,
    sources: Annotated[
        bool, Option("--sources", help="Print where each figure in the report came from.")
    ] = False,
    prompts: Annotated[
        bool, Option("--prompts", help="Print each model call as it was sent and answered.")
    ] = False,
    save_plan: Annotated[
        Path | None, Option(metavar="FILE", help="Save the tasks as a plan for `run --plan`.")
    ] = None,
    opened: options.Opened = None,
    file: options.MeshPath = None,
    address: options.Address = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Show a run: its task graph with each revision, who decided what and why, and its report."""
    saving.check_writable(out)
    with Target(file, address).for_run(request_id, drives=False) as connection:
        client = connection.client
        run = client.get(request_id)
        request = pb.ListModelCallsRequest(request_id=request_id)
        calls = list(connection.pages(request, "calls")) if prompts else []
        if as_json:
            more = {"model_calls": [*map(cards.as_dict, calls)]} if prompts else {}
            terminal.print_json(following.run_as_json(client, run) | more)
        else:
            record.draw(run, _wholes(run, opened))
            AnswerView().finish(run)
            if sources:
                record.draw_sources(run, client.data)
            if prompts:
                model_calls.draw(run, calls)
            waits.show_how_to_resume(connection, run)
        if out:
            following.save_files(client, run, out)
        if save_plan:
            _save_plan(run, save_plan)


def list_runs(
    states: Annotated[
        list[str] | None, Option("--state", metavar="STATE", help=f"{', '.join(_STATES)}.")
    ] = None,
    team: Annotated[str, Option("--team", metavar="TEAM", help="Sent to this team.")] = "",
    user: Annotated[str, Option("--user", metavar="NAME", help="For this user.")] = "",
    conversation: Annotated[str, Option(metavar="ID", help="In this conversation.")] = "",
    labels: options.Labels = None,
    since: options.Since = "",
    until: options.Until = "",
    limit: Annotated[int, Option(min=1, max=10**9, metavar="N", help="At most this many.")] = 50,
    file: options.MeshPath = None,
    address: options.Address = None,
    as_json: options.Json = False,
) -> None:
    """List runs, newest first. With neither -f nor --address, those of every local mesh."""
    request = pb.ListRunsRequest(
        page_size=min(limit + 1, 200),
        states=[_state(name) for given in states or () for name in given.split(",")],
        team=team,
        user=user,
        conversation_id=conversation,
        labels=options.pairs("--label", labels),
        **options.created_between(since, until),
    )
    runs: list[pb.Run] = []
    for connection in Target(file, address).for_records():
        runs += islice(connection.pages(request, "runs"), limit + 1)
    runs.sort(key=lambda run: run.create_time.ToNanoseconds(), reverse=True)
    if as_json:
        terminal.print_json({"runs": [cards.as_dict(run) for run in runs[:limit]]})
    elif runs:
        terminal.draw(_table_of(runs[:limit]))
    if not runs:
        terminal.note("No runs found.")
    elif len(runs) > limit:
        terminal.note(f"These are the newest {limit}; --limit shows more.")


def trace(
    request_id: options.RunId,
    opened: options.Opened = None,
    file: options.MeshPath = None,
    address: options.Address = None,
    as_json: options.Json = False,
) -> None:
    """Draw a run's spans across services as a waterfall, from the files that a local mesh keeps."""
    with Target(file, address).for_run(request_id, drives=False) as connection:
        run = connection.client.get(request_id)
        # Services send their spans in batches, so those of a run that just ended are on their way.
        age = time.time() - run.finish_time.ToNanoseconds() / 1e9
        time.sleep(max(0, min(_EXPORT_SECONDS - age, _EXPORT_SECONDS)))
        found = spans.read(connection.mesh, run)
    if not found:
        raise CardmeshError(
            f"no spans of run {request_id} are kept on this machine;"
            f" if the mesh sends them to a collector, look there for trace {run.trace_id}"
        )
    if as_json:
        terminal.print_json({"trace_id": run.trace_id, "spans": found})
    else:
        waterfall.draw(run, folding.folded_spans(found, _wholes(run, opened)))


def delete(
    request_id: Annotated[str, Argument(metavar="[ID]", help="The run's request id.")] = "",
    conversation: Annotated[
        str, Option(metavar="ID", help="Delete every run of this conversation, and its memory.")
    ] = "",
    user: Annotated[str, Option("--user", metavar="NAME", help="Whose conversation it is.")] = "",
    file: options.MeshPath = None,
    address: options.Address = None,
) -> None:
    """Delete a finished run with its files and spans, or a whole conversation."""
    if bool(request_id) == bool(conversation):
        raise BadInput("give either a run's id or --conversation ID")
    target = Target(file, address)
    if request_id:
        with target.for_run(request_id, drives=False) as connection:
            run = connection.client.get(request_id)
            connection.client.call(pb.DeleteRunRequest(request_id=request_id))
            spans.delete(connection.mesh, run)
        terminal.tell(f"Deleted run {request_id}")
        return
    deleted = sum(_delete_conversation(each, conversation, user) for each in target.for_records())
    if not deleted:
        whose = f"of user {user!r}" if user else "without a user; if it has one, give --user"
        raise BadInput(f"there is no conversation {conversation!r} {whose}")
    terminal.tell(f"Deleted conversation {conversation} ({words.count(deleted, 'run')})")


def _delete_conversation(connection: Connection, conversation: str, user: str) -> int:
    listing = pb.ListRunsRequest(conversation_id=conversation, user=user)
    runs = [run for run in connection.pages(listing, "runs") if run.user == user]
    request = pb.DeleteConversationRequest(conversation_id=conversation, user=user)
    deleted: int = connection.client.call(request).deleted_runs
    for run in runs:
        spans.delete(connection.mesh, run)
    return deleted


def _save_plan(run: pb.Run, path: Path) -> None:
    tasks = plan_of(run)
    if not tasks:
        raise BadInput(f"run {run.request_id} has no tasks, so there is no plan to save")
    source = json.dumps(plan_from(tasks), ensure_ascii=False, indent=2)
    path.write_text(source + "\n", encoding="utf-8")
    terminal.tell(("Saved ", "dim"), str(path))


def _wholes(run: pb.Run, opened: list[str] | None) -> set[str]:
    known = [t.task_id for t in run.tasks if t.plan.for_each or t.plan.HasField("repeat")]
    for name in (name for name in opened or () if name not in known):
        raise BadInput(f"--open: {name!r} is no map or repeat; {suggest(name, known)}")
    return set(opened or ())


def _state(name: str) -> pb.RunState.ValueType:
    name = name.strip().lower().replace("_", "-")
    if name not in _STATES:
        raise BadInput(f"--state: there is no state {name!r}; {suggest(name, _STATES)}")
    return _STATES[name]


def _table_of(runs: list[pb.Run]) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    # An id is there to be copied, so a narrow terminal loses the goal first.
    rows = [
        [
            terminal.text(run.request_id),
            terminal.text(words.state(cards.run_state_name(run.state))),
            terminal.text(run.team),
            terminal.text(words.moment(run.create_time)[5:16]),
            terminal.text(run.goal[:200]),
        ]
        for run in runs
    ]
    room = terminal.width() - sum(max(row[i].cell_len for row in rows) + 2 for i in range(4))
    for title in ("ID", "STATE", "TEAM", "STARTED"):
        table.add_column(title, overflow="fold")
    if room >= 8:
        table.add_column("GOAL", no_wrap=True, max_width=room)
    for row in rows:
        table.add_row(*row[: len(table.columns)])
    return table
