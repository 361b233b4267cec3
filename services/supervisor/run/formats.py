"""A JSON Schema that a caller or a model wrote, as a task's `output_format`.

The supervisor checks results against it, so it must not be able to fetch anything, or to take
unbounded time: by a regular expression that backtracks, or by references that multiply.
"""

from typing import Any

from cardmesh.schema import payloads
from cardmesh.schema.dialects import check_schema
from cardmesh.schema.walking import BY_NAME, DATA, DEFINITIONS

MAX_PARTS = 2000

_SLOW = {"pattern", "patternProperties", "unevaluatedProperties", "unevaluatedItems"}
_ELSEWHERE = {"$dynamicRef", "$recursiveRef", "$id", "id", "$schema"}


def check_format(text: str) -> None:
    """Raises ValueError, with what to change."""
    root = payloads.load_object(text)
    waiting: list[tuple[Any, int]] = [({k: v for k, v in root.items() if k != "$schema"}, 0)]
    for _ in range(MAX_PARTS):
        part, depth = waiting.pop()
        if depth > payloads.MAX_DEPTH:
            raise ValueError("it refers to itself or is nested too deeply; flatten it")
        waiting += [(inner, depth + 1) for inner in _inside(part, root)]
        if not waiting:
            break
    else:
        raise ValueError(f"it has more than {MAX_PARTS:,} parts once its references are followed")
    check_schema(root)


def _inside(part: Any, root: dict[str, Any]) -> list[Any]:
    if not isinstance(part, dict):
        return part if isinstance(part, list) else []
    found = []
    for keyword, value in part.items():
        if keyword in _SLOW | _ELSEWHERE:
            raise ValueError(f"{keyword!r} is not allowed here; put it in the skill's own schema")
        if keyword == "$ref":
            found.append(_definition(value, root))
        elif keyword in BY_NAME and isinstance(value, dict):
            found += value.values()
        elif keyword not in DATA and isinstance(value, dict | list):
            found.append(value)
    return found


def _definition(reference: Any, root: dict[str, Any]) -> Any:
    for place in DEFINITIONS:
        defined, name = root.get(place), str(reference).removeprefix(f"#/{place}/")
        is_plain = name != reference and not set(name) & set("/~%")
        if is_plain and isinstance(defined, dict) and name in defined:
            return defined[name]
    raise ValueError("a $ref must be #/$defs/NAME, and name a part of this schema")
