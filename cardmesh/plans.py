"""Plan files: a plan as people write and save it."""

import difflib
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
from cardmesh.errors import CardmeshError, Invalid
from cardmesh.schema import payloads
from cardmesh.schema.conversion import to_json
from cardmesh.schema.validation import validation_problems

PLAN_TYPE = "cardmesh.Plan"
"""The title of the output schema of a skill that returns a plan."""

_STRING = r'"(?:\\.|[^"\\\n])*+"?'
_COMMENT = re.compile(rf"{_STRING}|((?://|\#)[^\n]*|/\*(?s:.*?)\*/)|/\*(?s:.*)")
_LAST_COMMA = re.compile(rf"{_STRING}|[\[{{,]\s*+,|(,)(?=\s*+[\]}}])")
_YAML_PLAN = re.compile(r"(?:\s|\#[^\n]*|---)*+(?:plan|- \w+):")
_WIDE_SPACE = re.compile(rf"{_STRING}|([^\S\n ])")


class _Repeat(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, title="Repeat")

    until: str = ""
    """A CEL expression over `result`. Without one, every round runs."""
    max: int = Field(ge=1, lt=2**31)
    """The most rounds."""


class _PlanEntry(BaseModel):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True, title="Task"
    )

    task_id: str
    """Unique within the run."""
    assignee: str
    """The worker."""
    skill: str = ""
    """One of the worker's skills. By default, the one that fits."""
    description: str = ""
    """What to do, in words. By default, the run's goal."""
    input: dict[str, Any] | None = None
    """Input values."""
    depends_on: list[str] = []
    """The tasks that must give a result first."""
    after: list[str] = []
    """The tasks that must end first, with or without a result."""
    input_from: dict[str, str] = {}
    """Input values from elsewhere: TASK/POINTER, $input/POINTER, $item or $previous/POINTER."""
    when: str = ""
    """A CEL expression over `input`, `tasks.ID` and `item`. If false, the task is skipped."""
    for_each: str = ""
    """A list to run the task for each item of: TASK/POINTER or $input/POINTER."""
    skip_failed: bool = False
    """With `for_each`: go on without the items that fail."""
    repeat: _Repeat | None = None
    """Run the task again until a condition holds."""
    constraints: dict[str, Any] = {}
    """Values that the result's fields must have."""
    output_format: str | dict[str, Any] = ""
    """A file type, a JSON Schema, or words."""
    deadline_seconds: float = Field(0, ge=0)
    """The time that all attempts together may take."""


class Plan(BaseModel):
    """Tasks, as a plan file has them. A skill that returns one adds them to its run."""

    model_config = ConfigDict(title=PLAN_TYPE)

    plan: list[_PlanEntry]

    def __init__(self, plan: Sequence[Mapping[str, Any]]) -> None:
        super().__init__(plan=plan)


PlanSource = Plan | str | Mapping[str, Any] | Sequence[Mapping[str, Any] | pb.PlannedTask]


def tasks_from(plan: PlanSource) -> list[pb.PlannedTask]:
    """The tasks of a plan file's text or JSON value: `{"plan": [...]}`, or the bare list."""
    if isinstance(plan, Plan):
        plan = plan.model_dump()
    if isinstance(plan, PurePath) or (isinstance(plan, str) and not {"{", "[", "\n"} & set(plan)):
        message = "a plan is the text or the JSON value of a plan file, not its path"
        raise CardmeshError(message, reason="INVALID_PLAN")
    if isinstance(plan, str):
        try:
            plan = read_plan(plan)
        except ValueError as error:
            raise CardmeshError(
                f"the plan is not JSON or YAML: {error}", reason="INVALID_PLAN"
            ) from None
    entries = plan.get("plan") if isinstance(plan, Mapping) else plan
    if not isinstance(entries, list | tuple) or not entries:
        raise CardmeshError('the plan has no tasks; write {"plan": [...]}', reason="INVALID_PLAN")
    tasks, found = [], []
    for number, entry in enumerate(entries, 1):
        name = entry.get("task_id", number) if isinstance(entry, Mapping) else number
        try:
            tasks.append(entry if isinstance(entry, pb.PlannedTask) else _task(entry))
        except Invalid as error:
            found.append(f"task {name}: {error}")
        except ValidationError as error:
            found += [f"task {name}: {problem}" for problem in validation_problems(error)]
        except ValueError as error:
            found.append(f"task {name}: it holds a value that JSON cannot ({error})")
    if found:
        raise CardmeshError(f"the plan is not valid: {'; '.join(found)}", reason="INVALID_PLAN")
    return tasks


def read_plan(text: str) -> Any:
    """The value in a plan file: YAML, or JSON with comments and trailing commas, fenced or not.

    Raises ValueError, with the line and column in `text`.
    """
    text = _unfenced(re.sub(r"\r\n?", "\n", text.lstrip("\ufeff")))
    if not _is_json(text):
        from cardmesh.text.yaml_files import YamlError, parse_yaml

        try:
            return parse_yaml(text)
        except YamlError as error:
            raise ValueError(str(error)) from None
    # Lenient parsers change values: JSON5 reads "\d" as "d", and json-repair completes a file that
    # was cut off. So what is not JSON is blanked where it stands, and the strict parser decides.
    for extra in (_COMMENT, _WIDE_SPACE, _LAST_COMMA):
        text = extra.sub(lambda m: re.sub(r".", " ", m[0]) if m[1] else m[0], text)
    value = payloads.loads(text)
    json.loads(text, object_pairs_hook=_refuse_repeats)
    return value


def _is_json(text: str) -> bool:
    return _COMMENT.sub("", text).lstrip().startswith(("{", "["))


def _unfenced(text: str) -> str:
    """The one code block that holds JSON or YAML, at its own line numbers; or else `text`."""
    if not re.search(r"^[\s>]{0,16}(```|~~~)", text, re.MULTILINE) or _YAML_PLAN.match(text):
        return text
    from markdown_it import MarkdownIt

    blocks = [
        (token.map[0] + 1, token.content)
        for token in MarkdownIt().parse(text)
        if token.type == "fence"
        and token.map
        and (_is_json(token.content) or token.info.strip() in ("yaml", "yml"))
    ]
    if len(blocks) > 1:
        lines = " and ".join(str(line) for line, _ in blocks)
        raise ValueError(f"it has code blocks at lines {lines}; keep only the plan")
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
            when=task.when,
            for_each=task.for_each,
            skip_failed=task.skip_failed,
            repeat=_Repeat(until=task.repeat.until, max=task.repeat.max)
            if task.HasField("repeat")
            else None,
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
    tasks = [task for task in run.tasks if not (task.replaced or task.part_of)]
    tasks = [task for task in tasks if not _comes_again(run, task)]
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


def _comes_again(run: pb.Run, task: pb.Task) -> bool:
    """Whether a skill returned the task, and will do so again in the next run of the plan."""
    return run.state in FINAL_RUN_STATES and bool(run.decisions[task.decision - 1].planned_by)


def _task(raw: Any) -> pb.PlannedTask:
    if isinstance(raw, Mapping):
        for key in (k for k in raw if k not in _PlanEntry.model_fields and raw[k] is not None):
            near = difflib.get_close_matches(str(key), _PlanEntry.model_fields, 1)
            raise Invalid(f"{key}: unknown key" + "".join(f"; did you mean {n!r}?" for n in near))
        if raw.get("when", "") is None:
            raise Invalid("when: empty; write a condition, or remove the key")
        if not isinstance(raw.get("repeat"), Mapping | None):
            raise Invalid("repeat: write it like {until: result.ok, max: 3}")
        raw = to_json({key: value for key, value in raw.items() if value is not None})
    entry = _PlanEntry.model_validate(raw)
    form = entry.output_format
    return pb.PlannedTask(
        **entry.model_dump(exclude={"input", "constraints", "output_format"}),
        input_json="" if entry.input is None else payloads.dumps(entry.input),
        constraints_json=payloads.dumps(entry.constraints) if entry.constraints else "",
        output_format=form if isinstance(form, str) else payloads.dumps(form),
    )
