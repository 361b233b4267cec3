"""`call`: one skill, run in this process."""

import asyncio
import os
import sys
import uuid
from contextlib import redirect_stdout
from datetime import date
from pathlib import Path
from typing import Annotated

from typer import Argument

from cardmesh import cards
from cardmesh.adapters import adapted_worker, learn_skills
from cardmesh.cli import options, saving, terminal
from cardmesh.cli.exits import BadInput, Status
from cardmesh.cli.local import catalog, shipped
from cardmesh.cli.views.waits import unnamed_choices
from cardmesh.config import MeshSettings, load_mesh, model_from_environment, suggest
from cardmesh.errors import CardmeshError
from cardmesh.readers.given import converted
from cardmesh.schema import payloads
from cardmesh.testing import LocalWorker, Outcome
from cardmesh.worker.definition import Worker
from cardmesh.worker.loading import load_worker

_STATUSES = {
    "succeeded": Status.SUCCEEDED,
    "degraded": Status.DEGRADED,
    "needs_input": Status.WAITING,
}


def call(
    worker: Annotated[
        str,
        Argument(metavar="WORKER", help="FILE.py:NAME, or a name in the mesh or a shipped team."),
    ],
    skill: Annotated[str, Argument(metavar="SKILL", help="Leave it out to list them.")] = "",
    goal: Annotated[
        str, Argument(metavar="[GOAL]", help="Words from which to read what --input leaves out.")
    ] = "",
    inputs: options.Inputs = None,
    files: options.Files = None,
    file: options.MeshPath = None,
    user: options.User = "",
    today: options.Today = "",
    out: options.Out = None,
    as_json: options.Json = False,
) -> Status:
    """Try one skill by itself, with no mesh, and print its output as JSON.

    With --json it prints the whole ResultCard.
    """
    values, paths = options.input_values(inputs), options.file_paths(files)
    today = options.iso_date("--today", today)
    saving.check_writable(out)
    # What a skill prints must not end up among its JSON.
    with redirect_stdout(sys.stderr):
        loaded, local = _load(worker, file)
        if skill not in loaded._skills:
            problem = f"has no skill {skill!r}" if skill else "needs a SKILL"
            raise BadInput(f"worker {loaded.name} {problem}; {suggest(skill, loaded._skills)}")
        schema = loaded._skills[skill].input_schema
        values = converted(values, schema, date.fromisoformat(today) if today else date.today())
        try:
            outcome = local.call(skill, values, goal=goal, files=paths, user=user, today=today)
        except CardmeshError:
            raise
        except Exception as error:  # Only its lifespan can raise; a skill's error is its result.
            raise CardmeshError(f"worker {loaded.name}: {type(error).__name__}: {error}") from None
    _print(outcome, as_json)
    saving.save(out or saving.DEFAULT_FOLDER / uuid.uuid4().hex, outcome.files.items())
    return _STATUSES.get(outcome.status, Status.FAILED)


def _load(reference: str, file: Path | None) -> tuple[Worker, LocalWorker]:
    if ":" in reference or reference.endswith(".py"):
        sys.path.append(str(Path.cwd()))
        worker = load_worker(reference)
        return worker, LocalWorker(worker)
    path, settings = _mesh_with(reference, file)
    entry = settings.workers[reference]
    if entry.team:
        raise BadInput(f"worker {reference} is a team; try it with `run {entry.team}`")
    if not (entry.module or entry.adapter):
        raise BadInput(f"worker {reference} runs at {entry.address}; try it with `run --plan`")
    os.environ.update(entry.env)
    sys.path.append(str(path.absolute().parent))
    if entry.module:
        worker = load_worker(entry.module)
    else:
        worker = adapted_worker(reference, entry, path.absolute().parent)
        asyncio.run(learn_skills(worker))
    model = (
        entry.model
        or worker._model
        or settings.models.get("worker")
        or model_from_environment(settings.models.get("default"))
    )
    return worker, LocalWorker(worker, model=model.model_dump() if model else None)


def _mesh_with(name: str, file: Path | None) -> tuple[Path, MeshSettings]:
    here = [catalog.HERE] if catalog.HERE.exists() else []
    known: list[str] = []
    for path in [file] if file else [*here, *shipped.mesh_files().values()]:
        settings = load_mesh(path)
        if name in settings.workers:
            return path, settings
        known += settings.workers
    raise BadInput(f"there is no worker called {name!r}; {suggest(name, known)}")


def _print(outcome: Outcome, as_json: bool) -> None:
    card = outcome.card
    if as_json:
        data = "" if outcome.data is None else payloads.dumps(outcome.data)
        terminal.print_json(cards.as_dict(card) | {"data_json": data})
    elif outcome.data is not None:
        terminal.print_json(outcome.data)
    if outcome.status == "needs_input":
        terminal.tell(("? ", "yellow"), card.question.text)
        for choice in unnamed_choices(card.question):
            terminal.tell(f"  - {choice}")
        if card.question.field:
            terminal.note(f"Give it with --input {card.question.field}=VALUE")
    elif outcome.status == "degraded":
        terminal.warn(card.error.message)
    elif outcome.status != "succeeded":
        terminal.error(card.error.message or outcome.status)
