"""Input values that a model proposed: code keeps only those that the user's words bear out."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from cardmesh.marks import Mark
from cardmesh.readers import mentions, read_input
from cardmesh.schemas import Schema, definitions, properties, resolve


def supported(
    proposed: Mapping[str, Any], schema: Schema, request: str, context: str, today: date
) -> dict[str, Any]:
    """The proposed values, less the invented ones, and with code's reading where it has one.

    `request` is what the user asked. `context` is whatever else a value may fairly come from.
    """
    if not proposed:
        return {}
    fields = properties(schema)
    stated = read_input(schema, request, today=today)
    kept = {}
    for name, value in proposed.items():
        field = fields.get(name)
        if field is None or value is None or value == "" or Mark.of(field).request:
            continue
        item = resolve(field.get("items", {}), schema) if field.get("type") == "array" else field
        is_choice = "enum" in item or "const" in item or item.get("type") == "boolean"
        is_words = item.get("type") == "string" and "format" not in item and not is_choice
        verbatim = Mark.of(field).verbatim
        if is_choice:
            borne_out = name not in stated and not verbatim
        elif is_words and not verbatim:
            borne_out = True
        else:
            whole = {**field, **definitions(schema)}
            # The context holds earlier turns, which must not supply such a field.
            text = request if verbatim and Mark.of(field).fresh else f"{request}\n{context}"
            borne_out = mentions(whole, value, text, today=today)
        # Dates are computed: a model's are only ever about right.
        if name in stated and (not borne_out or field.get("format") == "date-range"):
            kept[name] = stated[name]
        elif borne_out:
            kept[name] = value
    return kept
