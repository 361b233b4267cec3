"""Whether a result is what its task asked for. A worker's own word is not taken for it."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from cardmesh import payloads, redaction
from cardmesh import v1 as pb
from cardmesh.digest import summarize
from cardmesh.errors import clip
from cardmesh.language import language_of
from cardmesh.schemas import problems

from .roster import Skill

_FILE_TYPES = {"csv", "docx", "pdf", "png", "pptx", "svg", "xlsx", "zip"}
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_SAME = {"daily": "day", "weekly": "week", "monthly": "month"}
# The fewest days between one row's date and that of the row after next. Counting over two steps
# lets the first week or month be a partial one.
_SPACING = {"week": 8, "month": 29}


def accept(
    result: pb.ResultCard, data: Any, task: pb.PlannedTask, skill: Skill, language: str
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
    """A constraint binds every field of its name. Any other is for the skill's own validator."""
    for name, wanted in payloads.load_object(task.constraints_json).items():
        if isinstance(wanted, dict) or wanted is None:
            continue
        # The worker may know the constraint's value by another spelling, which it then reports.
        spellings = [*(wanted if isinstance(wanted, list) else [wanted]), filled.get(name, wanted)]
        allowed = [_normal(value) for value in spellings]
        for node in _nodes(data):
            value = node.get(name) if isinstance(node, dict) else None
            stated = value if isinstance(value, list) else [value]
            scalars = [each for each in stated if isinstance(each, str | int | float)]
            if wrong := [
                each for each in scalars if not any(_agrees(_normal(each), a) for a in allowed)
            ]:
                yield f"{name} is {clip(repr(wrong[0]), 80)}, but the task asks for {wanted!r}"
                break
        spacing = _SPACING.get(str(allowed[0])) if name == "granularity" else None
        if spacing and (series := list(_series(data))) and all(_gap(s) < spacing for s in series):
            yield f"the rows are closer than one to a {allowed[0]}; sum them by {allowed[0]}"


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


def _nodes(data: Any) -> Iterator[Any]:
    if isinstance(data, dict | list):
        yield data
        for inner in data.values() if isinstance(data, dict) else data:
            yield from _nodes(inner)


def _series(data: Any) -> Iterator[list[int]]:
    """The distinct days, in order, in each date column of each table."""
    for node in _nodes(data):
        if isinstance(node, list) and node and all(isinstance(row, dict) for row in node):
            for column in node[0]:
                texts = {str(row.get(column))[:10] for row in node}
                if len(texts) > 2 and all(_DAY.fullmatch(text) for text in texts):
                    try:
                        yield sorted(date.fromisoformat(text).toordinal() for text in texts)
                    except ValueError:
                        continue


def _gap(days: list[int]) -> int:
    return min(later - earlier for earlier, later in zip(days, days[2:], strict=False))
