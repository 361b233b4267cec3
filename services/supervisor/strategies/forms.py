"""The forms that a deciding model fills in, as JSON Schema.

A form is used in three ways. Whole, it binds a server that can enforce it. The prompt shows it
with no choices or limits, so that it is the same for every request and a server can cache it. The
answer is checked against a looser one still, since the strategy can say better what is wrong.
"""

from collections.abc import Sequence
from typing import Any

from cardmesh.marks import Mark
from cardmesh.schemas import Schema

from ..roster import Roster, Skill

_LIMITS = ("maxLength", "maxItems", "enum")


def form(required: Sequence[str], **fields: Schema) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": list(required),
        "additionalProperties": False,
    }


def text(length: int) -> Schema:
    return {"type": "string", "maxLength": length}


def many(item: Schema, most: int) -> Schema:
    return {"type": "array", "items": item, "maxItems": most}


def one_of(skills: Sequence[Skill], *others: str) -> Schema:
    return {"type": "string", "enum": [*(skill.key for skill in skills), *others]}


def input_for(roster: Roster, skills: Sequence[Skill]) -> dict[str, Schema]:
    """The field `input`, unless these skills take nothing that a model could give."""
    for skill in skills:
        for name, field in skill.fields.items():
            if not Mark.of(field).request and name not in roster.needs(skill):
                return {"input": {"type": "object"}}
    return {}


def shown(schema: Schema) -> Schema:
    kept = _without_limits(schema)
    if "items" in kept:
        kept["items"] = shown(kept["items"])
    if "properties" in kept:
        kept["properties"] = {name: shown(field) for name, field in kept["properties"].items()}
    return kept


def accepted(schema: Schema) -> Schema:
    """Any optional field may be null, and what only explains a move may be left out."""
    kept = _without_limits(schema)
    if "items" in kept:
        kept["items"] = accepted(kept["items"])
    if "properties" in kept:
        kept["required"] = [n for n in kept["required"] if n not in ("reason", "instruction")]
        kept["properties"] = {
            name: accepted(field)
            if name in kept["required"]
            else {"anyOf": [accepted(field), {"type": "null"}]}
            for name, field in kept["properties"].items()
        }
    return kept


def _without_limits(schema: Schema) -> dict[str, Any]:
    return {k: v for k, v in schema.items() if k not in _LIMITS and v is not False}
