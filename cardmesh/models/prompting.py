"""Skills, results and the date, as every model role is shown them."""

import hashlib
import re
from collections.abc import Collection, Mapping
from datetime import date
from typing import Any

from cardmesh.readers import find_periods
from cardmesh.schema import payloads
from cardmesh.schema.marks import KEYWORD, Mark, Period
from cardmesh.schema.walking import Schema, field_schema, item_schema, masked, parts, resolve
from cardmesh.text.language import localize

_TOOL_NAME_LENGTH = 64
_SUBSCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
_NOT_SHOWN = (KEYWORD, "title", "$defs", "definitions", "$schema", "$id")
_MAX_DEPTH = 12
_MAX_HINTS = 8


def tool_name(key: str, *, distinct: bool = False) -> str:
    """The name of the tool for "worker.skill", within what every provider allows.

    A name that loses letters, or that must be `distinct` from a like one, ends in a hash.
    """
    name = re.sub(r"\W", "_", key.replace(".", "__", 1))
    if name.isascii() and name[0].isalpha() and len(name) <= _TOOL_NAME_LENGTH and not distinct:
        return name
    stem = re.sub(r"^[\d_]+|[^\w]", "", name, flags=re.ASCII)[: _TOOL_NAME_LENGTH - 10]
    return (
        f"{stem.lstrip('_0123456789') or 'skill'}__{hashlib.sha256(key.encode()).hexdigest()[:8]}"
    )


def shown_schema(schema: Any, root: Schema, path: Collection[str] = ()) -> Any:
    """`schema` as one self-contained JSON Schema, with each mark told in its description."""
    if isinstance(schema, list):
        return [shown_schema(each, root, path) for each in schema]
    if not isinstance(schema, Mapping):
        return schema
    reference = schema.get("$ref", "")
    if reference in path or len(path) > _MAX_DEPTH:
        return {"type": "object", "description": "Nested again, in the same form."}
    if reference or "anyOf" not in schema:  # A null that a field allows stays on show.
        schema, path = resolve(schema, root), [*path, reference] if reference else path
    shown = {key: value for key, value in schema.items() if key not in _NOT_SHOWN}
    for key in shown.keys() & _SUBSCHEMAS:
        shown[key] = shown_schema(shown[key], root, path)
    if "properties" in shown:
        fields = shown["properties"].items()
        shown["properties"] = {name: shown_schema(field, root, path) for name, field in fields}
    if description := _described(schema):
        shown["description"] = description
    return shown


def _described(schema: Schema) -> str:
    mark = Mark.of(schema)
    meanings = ", ".join(f"{key} is {localize(text, 'en')}" for key, text in mark.values.items())
    notes = [
        schema.get("description") or localize(mark.label, "en"),
        mark.unit and f"In {localize(mark.unit, 'en')}",
        meanings,
        known_names(schema) and f"One of: {', '.join(known_names(schema) or ())}",
        must_be_quoted(schema) and "Only as the user gave it, and never inferred",
    ]
    said = [str(part).strip() for part in notes if part]
    return (
        " ".join(f"{part.removesuffix('.')}." for part in said) if len(said) > 1 else "".join(said)
    )


def known_names(field: Schema) -> list[str] | None:
    """The names that a field is held to; empty if only the worker can list them."""
    names = field.get(KEYWORD, {}).get("names") if isinstance(field.get(KEYWORD), Mapping) else None
    return list(map(str, names)) if isinstance(names, list) else None


def must_be_quoted(field: Schema) -> bool:
    """A field with `names` is published as verbatim too, but its names are what it is held to."""
    return Mark.of(field).verbatim and known_names(field) is None


def excerpt(value: Any, schema: Schema, room: int) -> str:
    """A value as JSON in about `room` characters, without its hidden and sensitive fields.

    What does not fit goes from the ends of the longest lists and texts, each of which says so.
    """
    value, most = _visible(masked(value, schema), schema, schema), room
    while len(text := payloads.dumps(_head(value, most))) > room and most > 1:
        most = most * 2 // 3
    return text if len(text) <= room else f"{text[:room]}… (cut)"


def _visible(value: Any, schema: Any, root: Schema) -> Any:
    schema = resolve(schema, root) if isinstance(schema, Mapping) else {}
    if isinstance(value, list):
        return [_visible(item, item_schema(schema, n), root) for n, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    fields = {name: field_schema(schema, name) for name in value}
    return {
        name: _visible(value[name], field, root)
        for name, field in fields.items()
        if not (isinstance(field, Mapping) and Mark.of(resolve(field, root)).hidden)
    }


def _head(value: Any, most: int) -> Any:
    if isinstance(value, list):
        rest = [f"… {len(value) - most} more"] if len(value) > most else []
        return [_head(item, most) for item in value[:most]] + rest
    if isinstance(value, dict):
        kept = list(value.items())[: 20 * most]
        more = {"…": f"{len(value) - len(kept)} more"} if len(kept) < len(value) else {}
        return {key: _head(item, most) for key, item in kept} | more
    if isinstance(value, str) and len(value) > 80 * most:
        return f"{value[: 80 * most]}… ({len(value) - 80 * most} more characters)"
    return value


def the_date(today: date, timezone: str) -> str:
    zone = f" The user's time zone is {timezone}." if timezone else ""
    return f"Today is {today:%A}, {today}.{zone}"


def period_hints(text: str, today: date) -> list[str]:
    """The days that the periods in `text` probably stand for. A model counts days badly."""
    hints = []
    for span in find_periods(text, today=today):
        phrase, days = text[span.start : span.end], span.value
        # Code looks back for "9 October", and only the model can tell that a race is still ahead.
        if days and not (days.end.year < today.year and _is_on_the_calendar(phrase, days)):
            hints.append(f"“{phrase}” probably means {days.start} to {days.end}.")
    return hints[:_MAX_HINTS]


def _is_on_the_calendar(phrase: str, days: Period) -> bool:
    """Whether it names those days, as "May" does, rather than counting back to them."""
    return [span.value for span in find_periods(phrase, today=days.end)] == [days]


def takes_dates(schema: Any) -> bool:
    return any(part.get("format") in ("date", "date-time", "date-range") for part in parts(schema))
