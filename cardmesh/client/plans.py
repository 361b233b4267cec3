"""Plan files: a plan as people write and save it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from cardmesh.schema.conversion import to_json
from cardmesh.schema.validation import validation_problems

Plan = str | Mapping[str, Any] | Sequence[Mapping[str, Any] | pb.PlannedTask]

_STRING = r'"(?:\\.|[^"\\\n])*+"?'
_COMMENT = re.compile(rf"{_STRING}|((?://|\#)[^\n]*|/\*(?s:.*?)\*/)|/\*(?s:.*)")
_LAST_COMMA = re.compile(rf"{_STRING}|[\[{{,]\s*+,|(,)(?=\s*+[\]}}])")
_WIDE_SPACE = re.compile(rf"{_STRING}|([^\S\n ])")


class _PlanEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    task_id: str
    assignee: str
    skill: str = ""
    description: str = ""
    input: dict[str, Any] | None = None
    depends_on: list[str] = []
    after: list[str] = []
    input_from: dict[str, str] = {}
    constraints: dict[str, Any] = {}
    output_format: str | dict[str, Any] = ""
    deadline_seconds: float = Field(0, ge=0)


def tasks_from(plan: Plan) -> list[pb.PlannedTask]:
    """The tasks of a plan file's text or JSON value: `{"plan": [...]}`, or the bare list."""
    if isinstance(plan, PurePath) or (isinstance(plan, str) and not {"{", "["} & set(plan)):
        message = "a plan is the text or the JSON value of a plan file, not its path"
        raise CardmeshError(message, reason="INVALID_PLAN")
    if isinstance(plan, str):
        try:
            plan = read_plan(plan)
        except ValueError as error:
            raise CardmeshError(f"the plan is not JSON: {error}", reason="INVALID_PLAN") from None
    entries = plan.get("plan") if isinstance(plan, Mapping) else plan
    if not isinstance(entries, list | tuple) or not entries:
        raise CardmeshError('the plan has no tasks; write {"plan": [...]}', reason="INVALID_PLAN")
    tasks, found = [], []
    for number, entry in enumerate(entries, 1):
        name = entry.get("task_id", number) if isinstance(entry, Mapping) else number
        try:
            tasks.append(entry if isinstance(entry, pb.PlannedTask) else _task(entry))
        except ValidationError as error:
            found += [f"task {name}: {problem}" for problem in validation_problems(error)]
        except ValueError as error:
            found.append(f"task {name}: it holds a value that JSON cannot ({error})")
    if found:
        raise CardmeshError(f"the plan is not valid: {'; '.join(found)}", reason="INVALID_PLAN")
    return tasks


def read_plan(text: str) -> Any:
    """The JSON value in a plan file, which may have a code fence, comments and trailing commas.

    Raises ValueError, with the line and column in `text`.
    """
    # Lenient parsers change values: JSON5 reads "\d" as "d", and json-repair completes a file that
    # was cut off. So what is not JSON is blanked where it stands, and the strict parser decides.
    text = _unfenced(re.sub(r"\r\n?", "\n", text.lstrip("\ufeff")))
    for extra in (_COMMENT, _WIDE_SPACE, _LAST_COMMA):
        text = extra.sub(lambda m: re.sub(r".", " ", m[0]) if m[1] else m[0], text)
    value = payloads.loads(text)
    json.loads(text, object_pairs_hook=_refuse_repeats)
    return value


def _unfenced(text: str) -> str:
    """The one code block that holds JSON, at its own line numbers; or else all of `text`."""
    if not re.search(r"^[\s>]{0,16}(```|~~~)", text, re.MULTILINE):
        return text
    from markdown_it import MarkdownIt

    blocks = [
        (token.map[0] + 1, token.content)
        for token in MarkdownIt().parse(text)
        if token.type == "fence"
        and token.map
        and _COMMENT.sub("", token.content).lstrip().startswith(("{", "["))
    ]
    if len(blocks) > 1:
        lines = " and ".join(str(line) for line, _ in blocks)
        raise ValueError(f"it has code blocks with JSON at lines {lines}; keep only the plan")
    return "\n" * blocks[0][0] + blocks[0][1] if blocks else text


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise ValueError(f"the key {key!r} has two values in one object; keep one")
    return found


def plan_from(tasks: Iterable[pb.PlannedTask]) -> dict[str, Any]:
    """The JSON of a plan file with these tasks."""
    entries = [
        _PlanEntry(
            task_id=task.task_id,
            assignee=task.assignee,
            skill=task.skill,
            description=task.description,
            input=payloads.load_object(task.input_json) if task.input_json else None,
            depends_on=list(task.depends_on),
            after=list(task.after),
            input_from=dict(sorted(task.input_from.items())),
            constraints=payloads.load_object(task.constraints_json),
            output_format=task.output_format,
            deadline_seconds=task.deadline_seconds,
        )
        for task in tasks
    ]
    return {"plan": [entry.model_dump(exclude_defaults=True) for entry in entries]}


def plan_of(run: pb.Run) -> list[pb.PlannedTask]:
    """A run's plan: as it stands while it may be edited, and fit for reuse once the run is over.

    What a model read out of one request, such as its dates, must not carry over to the next. It
    stays only where it tells several tasks of one skill apart.
    """
    tasks = [task for task in run.tasks if not task.replaced]
    plan = [deepcopy(task.plan) for task in tasks]
    by_skill: dict[tuple[str, str], list[pb.PlannedTask]] = defaultdict(list)
    for task, planned in zip(tasks, plan, strict=True):
        if (
            run.state in FINAL_RUN_STATES
            and run.decisions[task.decision - 1].maker == pb.MAKER_MODEL
        ):
            by_skill[task.assignee, task.skill].append(planned)
    for alike in by_skill.values():
        inputs = [payloads.load_object(planned.input_json) for planned in alike]
        for planned, values in zip(alike, inputs, strict=True):
            own = {k: v for k, v in values.items() if any(other.get(k) != v for other in inputs)}
            planned.input_json = payloads.dumps(own) if own else ""
            # A task with input and no words would run with that input alone.
            planned.description = f"Use the {', '.join(own)} given" if own else ""
    return plan


def _task(raw: Any) -> pb.PlannedTask:
    if isinstance(raw, Mapping):
        raw = to_json({key: value for key, value in raw.items() if value is not None})
    entry = _PlanEntry.model_validate(raw)
    form = entry.output_format
    return pb.PlannedTask(
        **entry.model_dump(exclude={"input", "constraints", "output_format"}),
        input_json="" if entry.input is None else payloads.dumps(entry.input),
        constraints_json=payloads.dumps(entry.constraints) if entry.constraints else "",
        output_format=form if isinstance(form, str) else payloads.dumps(form),
    )
