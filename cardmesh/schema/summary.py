"""One-line accounts of a result or an input, made by code."""

from typing import Any

from cardmesh.errors import clip
from cardmesh.schema.facts import Fact, facts_of
from cardmesh.schema.walking import Schema

_SUMMARY_LENGTH = 400
_VALUE_LENGTH = 120
_ITEMS = 12
_FIELDS = 200


def summarize(data: Any, schema: Schema, language: str) -> str:
    """One line with a result's key figures, or with its first values if none is marked."""
    facts = _shown_facts(data, schema, language)
    return _within([fact for fact in facts if fact.mark.key] or facts, _SUMMARY_LENGTH)


def _shown_facts(data: Any, schema: Schema, language: str) -> list[Fact]:
    facts = facts_of(_head(data), schema, language=language)
    return [fact for fact in facts if fact.text and not fact.mark.sensitive]


def _head(value: Any) -> Any:
    """The start of every list and map, so that a large result costs no more than a small one."""
    if isinstance(value, list):
        return [_head(item) for item in value[:_ITEMS]] + (["…"] if len(value) > _ITEMS else [])
    if isinstance(value, dict):
        head = {key: _head(item) for key, item in list(value.items())[:_FIELDS]}
        return head | ({"": "…"} if len(value) > _FIELDS else {})
    return value


def _within(facts: list[Fact], room: int) -> str:
    parts: list[str] = []
    for fact in facts:
        value = f"{clip(' '.join(fact.text.split()), _VALUE_LENGTH)} {fact.unit}".strip()
        part = f"{fact.label}: {value}" if fact.label else value
        room -= len(part) + 2
        if room < 0 and parts:
            return "; ".join([*parts, "…"])
        parts.append(part)
    return "; ".join(parts)
