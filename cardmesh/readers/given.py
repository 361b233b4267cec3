"""Values that were given as text, for fields of other types."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import Any

from cardmesh.readers.inputs import read_answer
from cardmesh.schema import payloads
from cardmesh.schema.validation import problems
from cardmesh.schema.walking import Schema, properties

_LONGEST_PHRASE = 200
"""Longer text is no way to say one value, and reading it would hold the supervisor up."""


def converted(values: Mapping[str, Any], schema: Schema, today: date) -> dict[str, Any]:
    """`values`, with text read as the type that its field has. A command line has only text."""
    fields = properties(schema)
    result = dict(values)
    for name, value in values.items():
        if not isinstance(value, str) or name not in fields:
            continue
        if problems({name: value}, schema, partial=True):
            read = []
            if len(value) <= _LONGEST_PHRASE:
                read.append(read_answer(schema, name, value, today=today).get(name, value))
            with suppress(ValueError):
                read.insert(0, payloads.loads(value))
            valid = (each for each in read if not problems({name: each}, schema, partial=True))
            result[name] = next(valid, value)
    return result
