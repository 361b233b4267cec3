"""Saying what is wrong with a value, without quoting its sensitive parts."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from cardmesh.schema.walking import Schema, masked

_MAX_PROBLEMS = 10
_MAX_PROBLEM_LENGTH = 300


def problems(
    value: Any, schema: Schema, *, partial: bool = False, is_result: bool = False
) -> list[str]:
    """What is wrong with `value`, a line each.

    With `partial`, top-level fields may be absent. In a result, null may stand for any float, since
    that is what NaN and infinity become.
    """
    from referencing.exceptions import Unresolvable

    from cardmesh.schema.dialects import validator

    try:
        errors = validator(json.dumps(schema), is_result).iter_errors(value)
        return _described(errors, value, schema, partial)
    except Unresolvable as error:
        return [f"its schema refers to {error.ref}, which is not a part of it"]
    except RecursionError:
        return ["its schema refers to itself without end"]
    except re.error as error:  # `unevaluatedProperties` still reads other parts' patterns with it.
        return [f"its schema has a pattern that cannot be used there ({error})"]


def _described(errors: Iterator[Any], value: Any, schema: Schema, partial: bool) -> list[str]:
    found: list[str] = []
    for error in errors:
        if partial and error.validator == "required" and not error.absolute_path:
            continue
        # "Not valid under any of the given schemas" says less than the first of its causes.
        cause = error.context[0] if error.context else error
        if not found:
            quotable = masked(value, schema)
        shown = quotable
        for step in cause.absolute_path:
            shown = shown[step] if isinstance(shown, dict | list) else shown
        message = cause.message.replace(repr(cause.instance), repr(shown), 1)
        if len(message) > _MAX_PROBLEM_LENGTH:  # It starts with the value and ends with the rule.
            half = _MAX_PROBLEM_LENGTH // 2
            message = f"{message[:half]} … {message[-half:]}"
        found.append(_located(cause.absolute_path, message))
        if len(found) == _MAX_PROBLEMS:
            break
    return found


def validation_problems(error: ValidationError) -> list[str]:
    """Pydantic's complaints in the form that `problems` uses, without quoting the values."""
    return [_located(each["loc"], message_of(each)) for each in error.errors()[:_MAX_PROBLEMS]]


def message_of(detail: ErrorDetails) -> str:
    """One of Pydantic's complaints. A validator's own is given in its own words."""
    raised = detail.get("ctx", {}).get("error") if detail["type"] == "value_error" else None
    return detail["msg"] if raised is None else str(raised)


def _located(path: Iterable[object], message: str) -> str:
    where = "/".join(map(str, path))
    return f"{where}: {message}" if where else message
