"""Rewriting a JSON Schema for a provider that takes only part of the language.

What a provider has no keyword for is said in a description, so the model still reads it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from cardmesh.schema import payloads
from cardmesh.schema.validation import problems
from cardmesh.schema.walking import Schema, pointer_steps, resolve

_MAPS = ("properties", "patternProperties", "$defs", "definitions")
_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_SINGLES = ("items", "additionalProperties", "propertyNames", "contains", "not")
_NOT_AT_THE_ROOT = ("anyOf", "oneOf", "allOf", "not", "enum")
_MOST_NODES = 5000

_STRUCTURE = {"type", "properties", "required", "additionalProperties", "items", "anyOf"}
_STRUCTURE |= {"enum", "const", "format", "description"}
_NOTES = ("default", "examples", "deprecated")
# Not `time` or `date-time`: a strict mode would force a zone on a time that has none.
_STRICT_FORMATS = (None, "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")


class _Inexpressible(Exception):
    pass


@dataclass(frozen=True)
class StrictMode:
    """A provider's promise to keep to a schema, which holds for part of the language."""

    limits: frozenset[str] = frozenset()
    """The keywords it has beyond those for types and structure."""
    requires_all: bool = False
    """Whether every field must be required."""

    def express(self, schema: Schema, *, may_require: bool = True) -> Schema | None:
        """`schema` for this mode, or None if the mode would change what it means.

        If it `may_require` an optional field, null stands for leaving that out.
        """
        schema = inlined(schema)
        if schema.get("type") != "object":
            return None
        if schema.get("properties") == {}:  # At the root, this is a tool that takes nothing.
            schema = {"additionalProperties": False, **schema}
        try:
            return _noted(_rewritten(schema, partial(self._node, may_require)))
        except _Inexpressible:
            return None

    def _node(self, may_require: bool, node: dict[str, Any]) -> dict[str, Any]:
        node = _bare(node)
        values = [*node.get("enum", ()), node.get("const")]
        if (
            node.keys() - _STRUCTURE - self.limits - set(_NOTES)
            or ("type" in node) == ("anyOf" in node)
            or node.get("format") not in _STRICT_FORMATS
            or any(isinstance(value, dict | list) for value in values)
            or ("array" in _types(node) and "items" not in node and "anyOf" not in node)
            or any(isinstance(inner, bool) for inner in (node.get("items"), *node.get("anyOf", ())))
        ):
            raise _Inexpressible
        if "object" in _types(node) and "anyOf" not in node:
            node |= self._fields(node, may_require)
        for key in ("items", "anyOf"):
            if key in node:
                node[key] = [*map(_noted, node[key])] if key == "anyOf" else _noted(node[key])
        return node

    def _fields(self, node: Schema, may_require: bool) -> dict[str, Any]:
        fields, required = node.get("properties", {}), node.get("required", [])
        if (
            node.get("additionalProperties", not fields) is not False
            or set(required) - fields.keys()
            or any(isinstance(field, bool) for field in fields.values())
            or (self.requires_all and not may_require and fields.keys() - required)
        ):
            raise _Inexpressible
        if self.requires_all:
            fields = {
                name: field if name in required else _or_null(field)
                for name, field in fields.items()
            }
            required = list(fields)
        fields = {name: _noted(field) for name, field in fields.items()}
        return {"properties": fields, "required": required, "additionalProperties": False}


def without_nulls(value: Any, schema: Any) -> Any:
    """`value` without the nulls that stand for fields left out. `schema` is inlined."""
    if not isinstance(schema, Mapping) or not isinstance(value, dict | list):
        return value
    if options := [each for each in schema.get("anyOf", ()) if each.get("type") != "null"]:
        readings = [(without_nulls(value, option), option) for option in options]
        sound = [
            read for read, option in readings if len(options) == 1 or not problems(read, option)
        ]
        return sound[0] if sound and value not in sound else value
    if isinstance(value, list):
        return [without_nulls(item, schema.get("items")) for item in value]
    fields, required = schema.get("properties", {}), schema.get("required", ())
    return {
        name: without_nulls(inner, fields.get(name))
        for name, inner in value.items()
        if inner is not None or name in required or name not in fields
    }


def inlined(schema: Schema) -> Schema:
    """`schema` with each `$ref` replaced by its target; as it is, if that would never end."""
    seen = count()

    def expand(node: Any, within: tuple[str, ...]) -> Any:
        if not isinstance(node, Mapping):
            return node
        if next(seen) > _MOST_NODES:
            raise _Inexpressible
        own = {key: node[key] for key in node if key not in ("$ref", "$defs", "definitions")}
        own = _with_children(own, lambda child: expand(child, within))
        if "$ref" not in node:
            return own
        ref, target = node["$ref"], schema
        if ref in within or not ref.startswith("#/"):
            raise _Inexpressible
        for step in pointer_steps(ref[1:]):
            if not isinstance(target.get(step), Mapping):
                raise _Inexpressible
            target = target[step]
        return expand(target, (*within, ref)) | own

    try:
        return dict(expand(schema, ()))
    except _Inexpressible:
        return schema


def as_parameters(tool: Mapping[str, Any]) -> dict[str, Any]:
    """A tool as all providers take one: a plain object at the root, and `items` on every array."""
    whole = inlined(tool["parameters"])
    root = {**resolve(whole, whole)} if "$ref" in whole else {**whole}
    rules = {key: root.pop(key) for key in _NOT_AT_THE_ROOT if key in root}
    if rules or "properties" not in root:  # Its fields are not listed, which is not to have none.
        root.setdefault("additionalProperties", True)
    parameters = _rewritten(
        {"properties": {}, **root, "type": "object"},
        lambda node: (
            node | {"items": node.get("items", {})} if node.get("type") == "array" else node
        ),
    )
    description = _described(tool.get("description") or tool["name"], rules)
    return {"name": tool["name"], "description": description, "parameters": parameters}


def for_gemini(schema: Schema) -> Schema:
    """Gemini ignores `const`, so that becomes an `enum`. Free-form objects say that they are."""

    def rewrite(node: dict[str, Any]) -> dict[str, Any]:
        if isinstance(node.get("const"), str):
            node |= {"type": "string", "enum": [node.pop("const")]}
        if node.get("type") == "object" and not node.keys() & {"properties", "anyOf"}:
            node.setdefault("additionalProperties", True)
        return node

    return _rewritten(inlined(schema), rewrite)


def for_ollama(tool: Mapping[str, Any]) -> dict[str, Any]:
    """Ollama's client keeps only the type, description, enum and items of top-level fields."""
    schema = _rewritten(tool["parameters"], _bare)
    fields = {}
    for name, field in schema["properties"].items():
        field = field if isinstance(field, Mapping) else {}
        if field.get("default", ...) is None:  # Leaving it out says the same as null.
            field = {
                key: value for key, value in resolve(field, schema).items() if key != "default"
            }
        kept = {key: field[key] for key in ("enum", "items") if key in field}
        if types := _types(resolve(field, schema)) or _types(field):
            kept["type"] = types[0] if len(types) == 1 else types
        # Many chat templates print no `items`, so the description has those too.
        rest = {key: field[key] for key in field if key not in ("type", "description", "enum")}
        fields[name] = kept | {"description": _described(field.get("description", ""), rest)}
    rest = {key: schema[key] for key in schema if key in _MAPS[1:] or key == "additionalProperties"}
    parameters = {"type": "object", "properties": fields, "required": schema.get("required", [])}
    description = _described(tool["description"], {key: rest[key] for key in rest if rest[key]})
    return {"name": tool["name"], "description": description, "parameters": parameters}


def _rewritten(schema: Schema, rewrite: Callable[[dict[str, Any]], Schema]) -> dict[str, Any]:
    """A copy of `schema` with `rewrite` applied to every schema in it, the innermost first."""

    def child(inner: Any) -> Any:
        return _rewritten(inner, rewrite) if isinstance(inner, Mapping) else inner

    return dict(rewrite(_with_children(schema, child)))


def _with_children(node: Schema, change: Callable[[Any], Any]) -> dict[str, Any]:
    changed = dict(node)
    for key, value in node.items():
        if key in _MAPS:
            changed[key] = {name: change(inner) for name, inner in value.items()}
        elif key in _LISTS:
            changed[key] = [change(inner) for inner in value]
        elif key in _SINGLES:
            changed[key] = change(value)
    return changed


def _bare(node: Schema) -> dict[str, Any]:
    """Without what tells a model nothing, and with the type that a `const` or `enum` implies."""
    bare = {
        key: value
        for key, value in node.items()
        if key not in ("title", "$schema", "$comment") and not key.startswith("x-")
    }
    values = [node["const"]] if "const" in node else node.get("enum")
    if values and all(isinstance(value, str) for value in values):
        bare.setdefault("type", "string")
    return bare


def _types(node: Schema) -> list[str]:
    named = [
        each.get("type", []) for each in node.get("anyOf", [node]) if isinstance(each, Mapping)
    ]
    lists = [[name] if isinstance(name, str) else name for name in named]
    return list(dict.fromkeys(name for names in lists for name in names))


def _or_null(field: Schema) -> Schema:
    if "null" in _types(field):
        if field.get("default", ...) is not None:  # Null and leaving it out are two answers.
            raise _Inexpressible
        return field
    notes = {key: field[key] for key in ("description", *_NOTES) if key in field}
    notes["description"] = f"{notes.get('description', '')} Null leaves it out.".strip()
    plain = {key: value for key, value in field.items() if key not in notes}
    return {"anyOf": [*plain.get("anyOf", [plain]), {"type": "null"}], **notes}


def _noted(node: Schema) -> Schema:
    notes = {key: node[key] for key in _NOTES if node.get(key) is not None}
    plain = {key: value for key, value in node.items() if key not in _NOTES}
    return (
        plain | {"description": _described(node.get("description", ""), notes)} if notes else plain
    )


def _described(description: str, rules: Schema) -> str:
    return f"{description} Schema: {payloads.dumps(rules)}".strip() if rules else description
