"""Validators for JSON Schemas, each in its own dialect. Importing this module is slow."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any

import jsonschema
from jsonschema import FormatChecker, SchemaError, ValidationError, validators
from referencing import Registry

from cardmesh.schema.walking import Schema, matches, parts, searcher

_LATEST = jsonschema.Draft202012Validator
_DECLARED = {
    "json-schema.org/draft-04/schema": jsonschema.Draft4Validator,
    "json-schema.org/draft-06/schema": jsonschema.Draft6Validator,
    "json-schema.org/draft-07/schema": jsonschema.Draft7Validator,
    "json-schema.org/draft/2019-09/schema": jsonschema.Draft201909Validator,
}

_PATTERNS = FormatChecker([])
_PATTERNS.checks("regex", raises=ValueError)(lambda p: not isinstance(p, str) or bool(searcher(p)))


def check_schema(schema: Schema) -> None:
    """Raises ValueError, saying what is wrong and where, unless `schema` is a JSON Schema."""
    if error := _fault(schema, dialect_of(schema)):
        where = "/".join(map(str, error.absolute_path))
        raise ValueError(f"{where}: {error.message}" if where else error.message)


def dialect_of(schema: Schema) -> Any:
    """The validator class of the dialect that `schema` declares, or else of one that it fits."""
    declared = _DECLARED.get(str(schema.get("$schema")).partition("://")[2].rstrip("#"), _LATEST)
    if declared is _LATEST and not any(map(_is_older, parts(schema))):
        return _LATEST
    likely = (declared, _LATEST, jsonschema.Draft7Validator, jsonschema.Draft4Validator)
    return next((dialect for dialect in likely if not _fault(schema, dialect)), declared)


@lru_cache(maxsize=512)
def validator(schema_json: str, is_result: bool) -> Any:
    schema = json.loads(schema_json)
    dialect = _extended(dialect_of(schema), is_result)
    for part in parts(schema):
        part.pop("$schema", None)  # On meeting one, jsonschema goes back to its own validator.
    # An empty registry keeps a remote `$ref` in a worker's schema from being fetched.
    # Of the formats only dates are checked: JSON Schema's times need a zone, and Python's do not.
    return dialect(schema, registry=Registry(), format_checker=FormatChecker(["date"]))


def _is_older(part: Schema) -> bool:
    bounds = (part.get("exclusiveMinimum"), part.get("exclusiveMaximum"))
    return isinstance(part.get("items"), list) or any(isinstance(each, bool) for each in bounds)


def _fault(schema: Schema, dialect: Any) -> SchemaError | None:
    try:
        dialect.check_schema(schema, format_checker=_PATTERNS)
        if "$defs" in schema and dialect is not _LATEST:  # Old drafts follow a `$ref` there unseen.
            dialect.check_schema({"definitions": schema["$defs"]}, format_checker=_PATTERNS)
    except SchemaError as error:
        return error
    return None


@cache
def _extended(dialect: Any, is_result: bool) -> Any:
    """`dialect` with patterns that are read by `matches`, where jsonschema would use `re`."""
    stock = dialect.VALIDATORS
    keywords = {"pattern": _pattern, "patternProperties": _pattern_properties}
    for keyword in stock.keys() & {"additionalProperties", "unevaluatedProperties"}:
        keywords[keyword] = _beside_patterns(stock[keyword])
    if is_result:

        def type_(checker: Any, kinds: Any, value: Any, schema: Schema) -> Any:
            was_not_finite = value is None and "number" in kinds
            return () if was_not_finite else stock["type"](checker, kinds, value, schema)

        keywords["type"] = type_
    return validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]


def _pattern(checker: Any, pattern: Any, value: Any, schema: Schema) -> Iterator[ValidationError]:
    if isinstance(value, str) and not matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(
    checker: Any, patterns: Any, value: Any, schema: Schema
) -> Iterator[ValidationError]:
    for key in value if isinstance(value, Mapping) else ():
        for pattern, inner in patterns.items():
            if matches(pattern, key):
                yield from checker.descend(value[key], inner, path=key, schema_path=pattern)


def _beside_patterns(keyword: Callable[..., Any]) -> Callable[..., Any]:
    """`keyword`, shown the keys that match `patternProperties` as if they were declared."""

    def check(checker: Any, rule: Any, value: Any, schema: Schema) -> Any:
        if "patternProperties" in schema and isinstance(value, Mapping):
            schema = dict(schema)
            patterns = schema.pop("patternProperties")
            matched = {key: True for key in value if any(matches(p, key) for p in patterns)}
            schema["properties"] = matched | schema.get("properties", {})
        return keyword(checker, rule, value, schema)

    return check
