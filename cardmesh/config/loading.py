"""Reading a mesh file, with errors that name the file, the key and the fix."""

import difflib
import os
import re
import typing
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from cardmesh.config.settings import MeshSettings, ModelSettings
from cardmesh.errors import CardmeshError
from cardmesh.plans import plan_from, read_plan, tasks_from
from cardmesh.schema.validation import message_of, problems
from cardmesh.schema.walking import required
from cardmesh.text.encoding import decode
from cardmesh.text.yaml_files import YamlError, parse_yaml

VARIABLE = re.compile(r"\$(\$?)\{(\w+)(?::-([^}]*))?\}")


class ConfigError(CardmeshError):
    reason = "BAD_CONFIGURATION"


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the nearest known one, or all of them."""
    known = list(known)
    if near := difflib.get_close_matches(word, known, 1):
        return f"did you mean {near[0]!r}?"
    shown = ", ".join(known[:20]) + (", …" if len(known) > 20 else "")
    return f"choose from: {shown}" if known else "there are none"


def load_mesh(path: Path) -> MeshSettings:
    """The file's settings, with variables expanded, its other files read, and paths absolute."""
    with _reading(path, variables=True) as raw:
        return _anchor(_validated(raw), path.resolve().parent)


def mesh_as_written(path: Path) -> dict[str, Any]:
    """The file's keys with `${VARIABLES}` left in, checked as far as those allow."""
    with _reading(path, variables=False) as raw:
        _validated(raw)
    return raw


@contextmanager
def _reading(path: Path, *, variables: bool) -> Iterator[dict[str, Any]]:
    """Yields the file's keys, and names the file in whatever is found wrong with them.

    Without `variables`, an error that a variable's value may yet mend is suppressed.
    """
    try:
        raw = _expand(parse_yaml(_read(path)), (), variables)
        if not isinstance(raw, dict):
            raise ConfigError("expected the keys `workers` and `teams`; `cardmesh init` writes one")
        yield raw
    except ValidationError as error:
        if certain := [e for e in error.errors() if variables or not _depends_on_a_variable(e)]:
            raise ConfigError(f"{path}: {'; '.join(map(_explain, certain[:5]))}") from None
    except (ConfigError, YamlError) as error:
        raise ConfigError(f"{path}: {error}") from None


def _depends_on_a_variable(error: ErrorDetails) -> bool:
    if error["type"] in ("extra_forbidden", "dict_type", "model_type", "list_type"):
        return False
    return not isinstance(error["input"], dict) and "${" in str(error["input"])


def model_from_environment(base: ModelSettings | None) -> ModelSettings | None:
    """The default model, which CARDMESH_MODEL and CARDMESH_MODEL_BASE_URL override."""
    name = os.environ.get("CARDMESH_MODEL", "").strip()
    base_url = os.environ.get("CARDMESH_MODEL_BASE_URL", "").strip()
    if not name and not (base and base_url):
        return base
    # The file's key and parameters belong to the file's model, not to another one.
    fields = base.model_dump() if base and name in ("", base.name) else {"name": name}
    try:
        return ModelSettings.model_validate(fields | ({"base_url": base_url} if base_url else {}))
    except ValidationError as error:
        first = error.errors()[0]
        variable = "CARDMESH_MODEL" if first["loc"] == ("name",) else "CARDMESH_MODEL_BASE_URL"
        raise ConfigError(f"{variable}: {message_of(first)}") from None


def _read(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"cannot be read ({error.strerror})") from None
    except CardmeshError as error:
        raise ConfigError(str(error)) from None


def _expand(value: Any, where: tuple[str, ...], variables: bool = True) -> Any:
    """Expands `${VAR}` in values only, after parsing, so that no variable can add a key."""
    if len(where) > 64:
        raise ConfigError(f"{where[0]}: an alias refers to itself; write the value out")
    if isinstance(value, dict):
        return {key: _expand(item, (*where, str(key)), variables) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item, (*where, str(i)), variables) for i, item in enumerate(value)]
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool) and where[-2:-1] == ("env",):
        return str(value).lower()
    if not isinstance(value, str) or not variables:
        return value

    def replace(match: re.Match[str]) -> str:
        escaped, name, default = match.groups()
        if escaped:
            return match[0][1:]
        if default is not None:
            return os.environ.get(name) or default
        if name not in os.environ:
            raise ConfigError(
                f"{'.'.join(where)}: {name} is not set; export it, or write ${{{name}:-DEFAULT}}"
            )
        return os.environ[name]

    return VARIABLE.sub(replace, value)


def _explain(error: ErrorDetails) -> str:
    location = [str(step) for step in error["loc"] if "[" not in str(step)]
    key = ".".join(location)
    match error["type"]:
        case "extra_forbidden":
            return f"{key}: unknown key; {suggest(location[-1], _keys_at(location[:-1]))}"
        case "missing":
            return f"{key}: missing; add this key"
        case "string_pattern_mismatch":
            return f"{key}: a name may hold only letters, digits, '_' and '-'"
        case "value_error":
            return f"{key}: {message_of(error)}"
        case "model_type" | "dict_type":
            return f"{key}: expected keys and values, as in `{location[-1]}: {{KEY: VALUE}}`"
    expected = error["msg"].replace("Input should be", "should be")
    secret = "api_key" in location or isinstance(error["input"], dict | list)
    return f"{key}: {expected}" + ("" if secret else f", not {error['input']!r}")


def _keys_at(location: Sequence[str]) -> list[str]:
    section: type[BaseModel] = MeshSettings
    for step in location:
        if step in section.model_fields:
            annotation = section.model_fields[step].annotation
            for option in (annotation, *typing.get_args(annotation)):
                if isinstance(option, type) and issubclass(option, BaseModel):
                    section = option
    return list(section.model_fields)


def _validated(raw: dict[str, Any]) -> MeshSettings:
    settings = MeshSettings.model_validate(raw)
    if not settings.teams:
        raise ConfigError("teams: empty; add one, as in `main: {strategy: plan}`")
    for name, team in settings.teams.items():
        if not settings.members(name):
            raise ConfigError(f"teams.{name}: has no workers; add one under `workers`")
        if team.otherwise and team.otherwise.rpartition(".")[0] not in settings.members(name):
            raise ConfigError(f"teams.{name}.otherwise: write WORKER.SKILL, for one of its workers")
        lists = {f"sections.{i}.workers": part.workers for i, part in enumerate(team.sections)}
        for key, workers in {"workers": team.workers, **lists}.items():
            for worker in workers:
                if worker not in settings.workers:
                    raise ConfigError(
                        f"teams.{name}.{key}: {worker!r} is not under `workers`;"
                        f" {suggest(worker, settings.workers)}"
                    )
    _check_teams_as_workers(settings)
    for name, schedule in settings.schedules.items():
        if schedule.team not in settings.teams:
            known = suggest(schedule.team, settings.teams)
            raise ConfigError(f"schedules.{name}.team: there is no team {schedule.team!r}; {known}")
        if not (schedule.goal.strip() or settings.teams[schedule.team].plan):
            raise ConfigError(f"schedules.{name}.goal: missing; its team has no fixed plan")
    return settings


def _check_teams_as_workers(settings: MeshSettings) -> None:
    for name, worker in settings.workers.items():
        if worker.team and worker.team not in settings.teams:
            known = suggest(worker.team, settings.teams)
            raise ConfigError(f"workers.{name}.team: there is no team {worker.team!r}; {known}")
    try:
        TopologicalSorter({name: settings.sub_teams(name) for name in settings.teams}).prepare()
    except CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        raise ConfigError(
            f"teams: a cycle of teams, {cycle}; take one out of the other's `workers`"
        ) from None


def _fixed_plan(plan: Any, folder: Path) -> list[dict[str, Any]]:
    """The tasks of a team's `plan`, which is a file's name or the plan itself."""
    try:
        tasks = tasks_from(read_plan(_read(folder / plan)) if isinstance(plan, str) else plan)
    except (CardmeshError, ValueError) as error:
        raise ConfigError(f"{plan}: {error}" if isinstance(plan, str) else str(error)) from None
    return list(plan_from(tasks)["plan"])


def _anchor(settings: MeshSettings, folder: Path) -> MeshSettings:
    workers = {}
    for name, worker in settings.workers.items():
        source, _, attribute = (worker.module or "").rpartition(":")
        if source.endswith(".py"):
            worker = worker.model_copy(update={"module": f"{folder / source}:{attribute}"})
        workers[name] = worker.anchored(folder)
    teams = {}
    for name, team in settings.teams.items():
        prompts = {}
        for role, file in team.prompts.items():
            try:
                prompts[role] = _read(folder / file)
            except ConfigError as error:
                raise ConfigError(f"teams.{name}.prompts.{role}: the file {file} {error}") from None
        demo = [
            request.model_copy(
                update={"files": {key: str(folder / file) for key, file in request.files.items()}}
            )
            for request in team.demo
        ]
        try:
            plan = None if team.plan is None else _fixed_plan(team.plan, folder)
        except ConfigError as error:
            raise ConfigError(f"teams.{name}.plan: {error}") from None
        teams[name] = team.model_copy(update={"prompts": prompts, "demo": demo, "plan": plan})
    for name, schedule in settings.schedules.items():
        # Text is left for the supervisor, which reads it as the field's type.
        schema, given = settings.teams[schedule.team].input_schema or {}, schedule.input
        typed = {key: value for key, value in given.items() if not isinstance(value, str)}
        lacking = [f"{key!r} is required" for key in required(schema) if key not in given]
        if found := [*lacking, *problems(typed, schema, partial=True)]:
            raise ConfigError(f"schedules.{name}.input: {'; '.join(found)}")
    database = settings.database
    if database and database.startswith("sqlite:///"):
        database = f"sqlite:///{folder / database.removeprefix('sqlite:///')}"
    return settings.model_copy(update={"workers": workers, "teams": teams, "database": database})
