"""Whether a result is what its task asked for. A worker's own word is not taken for it."""

from collections.abc import Iterator
from typing import Any

from cardmesh import v1 as pb
from cardmesh.errors import clip
from cardmesh.schema import payloads, redaction
from cardmesh.schema.summary import summarize
from cardmesh.schema.validation import problems
from cardmesh.text.language import language_of

from .roster import TeamSkill

_FILE_TYPES = {"csv", "docx", "pdf", "png", "pptx", "svg", "xlsx", "zip"}
_SAME = {"daily": "day", "weekly": "week", "monthly": "month"}


def accept(
    result: pb.ResultCard, data: Any, task: pb.PlannedTask, skill: TeamSkill, language: str
) -> list[str]:
    """What is wrong with the result. If nothing is, it gets a summary unless it has one."""
    try:
        found = problems(data, skill.output_schema, is_result=True) or [
            *_against_constraints(data, task, payloads.load_object(result.filled_json)),
            *_against_format(data, task.output_format.strip(), result),
        ]
    except OverflowError:
        found = ["it, or its schema, holds a number that is too large to check"]
    if not found:
        result.summary = clip(result.summary) or summarize(data, skill.output_schema, language)
        return []
    with redaction.concealing():  # These go to the planner, and back to the worker's model.
        redaction.conceal(data, skill.output_schema)
        return [redaction.without_concealed(each) for each in found]


def _against_constraints(data: Any, task: pb.PlannedTask, filled: dict[str, Any]) -> Iterator[str]:
    """A constraint binds the result's own field of its name. Others are for the validator."""
    for name, wanted in payloads.load_object(task.constraints_json).items():
        if isinstance(wanted, dict) or wanted is None or not isinstance(data, dict):
            continue
        # The worker may know the constraint's value by another spelling, which it then reports.
        spellings = [*(wanted if isinstance(wanted, list) else [wanted]), filled.get(name, wanted)]
        allowed = [_normal(value) for value in spellings]
        stated = value if isinstance(value := data.get(name), list) else [value]
        scalars = [each for each in stated if isinstance(each, str | int | float)]
        if wrong := [s for s in scalars if not any(_agrees(_normal(s), a) for a in allowed)]:
            yield f"{name} is {clip(repr(wrong[0]), 80)}, but the task asks for {wanted!r}"


def _against_format(data: Any, wanted: str, result: pb.ResultCard) -> list[str]:
    if wanted.startswith("{"):
        return [f"output_format: {each}" for each in problems(data, payloads.load_object(wanted))]
    kind = wanted.lower().removeprefix(".")
    if kind in _FILE_TYPES and not any(
        file.name.lower().endswith(f".{kind}") for file in result.artifacts
    ):
        return [f"the task asks for a .{kind} file, and none was saved"]
    return []


def _agrees(stated: Any, wanted: Any) -> bool:
    """A name and its translation cannot be compared here. Chinese names often drop a suffix."""
    if not (isinstance(stated, str) and isinstance(wanted, str) and stated and wanted):
        return bool(stated == wanted)
    if stated.isascii() and wanted.isascii():
        return stated == wanted
    translated = language_of(stated) != language_of(wanted)
    return translated or stated in (wanted, wanted[:-1]) or wanted == stated[:-1]


def _normal(value: Any) -> Any:
    text = value.strip().casefold() if isinstance(value, str) else None
    return value if text is None else _SAME.get(text, text)
