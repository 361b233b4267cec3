"""JSON Schemas: walking them, and saying what is wrong with a value."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from cardmesh.marks import KEYWORD

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator

Schema = Mapping[str, Any]

REDACTED = "[redacted]"

_MAX_PROBLEMS = 10
_MAX_PROBLEM_LENGTH = 300


def resolve(schema: Schema | bool, root: Schema) -> Schema:
    """`schema` with its local `$ref` followed and `X | None` read as `X`, keeping its mark."""
    if isinstance(schema, bool):
        return {}
    for _ in range(32):  # A schema may refer to itself.
        inner: Any
        options = [
            option
            for option in schema.get("anyOf", ())
            if not isinstance(option, Mapping) or option.get("type") != "null"
        ]
        if str(schema.get("$ref", "")).startswith("#"):
            inner, via = root, "$ref"
            for step in pointer_steps(schema["$ref"][1:]):
                inner = inner.get(step, {}) if isinstance(inner, Mapping) else {}
        elif len(options) == 1:
            inner, via = options[0], "anyOf"
        else:
            break
        inner = inner if isinstance(inner, Mapping) else {}
        merged = {**inner, **{k: v for k, v in schema.items() if k != via}}
        if "properties" in inner and "title" in inner:
            merged["title"] = inner["title"]
        if KEYWORD in inner and KEYWORD in schema:
            merged[KEYWORD] = {**inner[KEYWORD], **schema[KEYWORD]}
        schema = merged
    return schema


def properties(schema: Schema, root: Schema | None = None) -> dict[str, Schema]:
    """The resolved schema of each field of an object."""
    root = schema if root is None else root
    fields = resolve(schema, root).get("properties", {})
    return {name: resolve(field, root) for name, field in fields.items()}


def required(schema: Schema) -> list[str]:
    """The names of the fields that an object must have."""
    return list(resolve(schema, schema).get("required", ()))


def type_name(schema: Schema, root: Schema | None = None) -> str:
    """The name by which an output finds the inputs that take it; empty for plain values."""
    schema = resolve(schema, schema if root is None else root)
    return str(schema.get("title", "")) if "properties" in schema else ""


def pointer_steps(pointer: str) -> list[str]:
    """The keys and indexes in a JSON Pointer."""
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def schema_at(root: Schema, pointer: str) -> Schema | None:
    """The schema of the value at `pointer`, or None if no valid value has one there."""
    schema = resolve(root, root)
    for step in pointer_steps(pointer):
        kind = schema.get("type")
        if step in schema.get("properties", {}):
            inner = schema["properties"][step]
        elif kind == "array" and step.isascii() and step.isdigit():
            inner = schema.get("items", {})
        elif kind in ("object", None):
            # Listing fields and saying nothing of others is how most schemas mean "only these".
            inner = schema.get("additionalProperties", "properties" not in schema)
            if inner is False:
                return None
        else:
            return None
        schema = resolve(inner, root)
    return schema


def has_mark(schema: Any, name: str) -> bool:
    """Whether any field, however deep, has this flag in its mark."""
    if not isinstance(schema, Mapping):
        return isinstance(schema, list) and any(has_mark(inner, name) for inner in schema)
    mark = schema.get(KEYWORD)
    is_set = isinstance(mark, Mapping) and bool(mark.get(name))
    return is_set or any(has_mark(inner, name) for inner in schema.values())


def has_sensitive(schema: Any) -> bool:
    return has_mark(schema, "sensitive")


def masked(value: Any, schema: Schema, removed: list[Any] | None = None) -> Any:
    """`value` with REDACTED for each sensitive field, whose values are added to `removed`."""

    def walk(value: Any, schemas: list[Any]) -> Any:
        options = _options(schemas, schema)
        if value is None or not options:
            return value
        if any(map(_is_sensitive, options)):
            if removed is not None:
                removed.append(value)
            return REDACTED
        if isinstance(value, dict):
            return {
                name: walk(
                    inner,
                    [
                        o.get("properties", {}).get(name, o.get("additionalProperties"))
                        for o in options
                    ],
                )
                for name, inner in value.items()
            }
        if isinstance(value, list):
            return [
                walk(
                    inner, [(o.get("prefixItems", [])[n:] or [o.get("items")])[0] for o in options]
                )
                for n, inner in enumerate(value)
            ]
        return value

    return walk(value, [schema]) if has_sensitive(schema) else value


def _options(schemas: list[Any], root: Schema, depth: int = 4) -> list[Schema]:
    """Every schema that a value may fall under. A mark on any of them counts."""
    found = [resolve(schema, root) for schema in schemas if isinstance(schema, Mapping)]
    inner = [each for o in found for key in ("anyOf", "oneOf", "allOf") for each in o.get(key, ())]
    return found + _options(inner, root, depth - 1) if inner and depth else found


def _is_sensitive(schema: Schema) -> bool:
    mark = schema.get(KEYWORD)
    return isinstance(mark, Mapping) and bool(mark.get("sensitive"))


def problems(value: Any, schema: Schema, *, partial: bool = False) -> list[str]:
    """What is wrong with `value`, a line each. With `partial`, top-level fields may be absent."""
    found: list[str] = []
    for error in _validator(json.dumps(schema)).iter_errors(value):
        if partial and error.validator == "required" and not error.absolute_path:
            continue
        # "Not valid under any of the given schemas" says less than the first of its causes.
        cause = error.context[0] if error.context else error
        where = "/".join(str(step) for step in cause.absolute_path)
        if not found:
            quotable = masked(value, schema)
        shown = quotable
        for step in cause.absolute_path:
            shown = shown[step] if isinstance(shown, dict | list) else shown
        message = cause.message.replace(repr(cause.instance), repr(shown), 1)
        if len(message) > _MAX_PROBLEM_LENGTH:  # It starts with the value and ends with the rule.
            half = _MAX_PROBLEM_LENGTH // 2
            message = f"{message[:half]} … {message[-half:]}"
        found.append(f"{where}: {message}" if where else message)
        if len(found) == _MAX_PROBLEMS:
            break
    return found


@lru_cache(maxsize=512)
def _validator(schema_json: str) -> "Draft202012Validator":
    from jsonschema import Draft202012Validator, FormatChecker
    from referencing import Registry

    # An empty registry keeps a remote `$ref` in a worker's schema from being fetched.
    # Of the formats only dates are checked: JSON Schema's times need a zone, and Python's do not.
    return Draft202012Validator(
        json.loads(schema_json), registry=Registry(), format_checker=FormatChecker(["date"])
    )


def validation_problems(error: ValidationError) -> list[str]:
    """Pydantic's complaints in the form that `problems` uses, without quoting the values."""
    found = []
    for detail in error.errors()[:_MAX_PROBLEMS]:
        where = "/".join(str(step) for step in detail["loc"])
        message = detail["msg"].removeprefix("Value error, ")
        found.append(f"{where}: {message}" if where else message)
    return found
