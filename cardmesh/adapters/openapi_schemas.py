"""The schemas in an OpenAPI 3.0 or 3.1 document, as JSON Schemas that stand alone."""

import re
from typing import Any

from cardmesh.adapters.openapi_document import Document
from cardmesh.schema.marks import KEYWORD
from cardmesh.schema.walking import pointer_steps

_BY_NAME = {"properties", "patternProperties", "dependentSchemas"}
_LISTS = {"allOf", "anyOf", "oneOf", "prefixItems"}
_SINGLES = {"items", "additionalProperties", "unevaluatedProperties", "unevaluatedItems"}
_SINGLES |= {"propertyNames", "contains", "not", "if", "then", "else"}
_NOTES = {"title", "description", "default", "examples", "deprecated", "readOnly", KEYWORD}
_SHAPE = {"$ref", "type", "format", "items", "additionalProperties", "properties", *_LISTS}
_RULES = {"required", "dependentRequired", "enum", "const", "pattern", "multipleOf", "uniqueItems"}
_RULES |= {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
_RULES |= {
    end + of for end in ("min", "max") for of in ("Length", "Items", "Properties", "Contains")
}
_NULL = {"type": "null"}


class Schemas:
    """The parts of one schema, for a request or for a reply.

    A reply is held only to its shape, and any field of it may be null or absent. Services outgrow
    their documents, and by the time of a reply the call has had its effect.
    """

    def __init__(self, document: Document, *, is_input: bool) -> None:
        self._document = document
        self._is_input = is_input
        self._kept = _NOTES | _SHAPE | (_RULES | _BY_NAME | _SINGLES if is_input else set())
        self._names: dict[str, str] = {}
        self._definitions: dict[str, Any] = {}

    def whole(self, root: dict[str, Any]) -> dict[str, Any]:
        """`root`, with the definitions that its converted parts refer to."""
        return root | {"$defs": self._definitions} if self._definitions else root

    def convert(self, schema: Any, unsent: frozenset[str] = frozenset()) -> Any:
        """`unsent` are fields that a neighbour under `allOf` has marked as read-only."""
        if not isinstance(schema, dict):
            return schema
        unsent |= self.read_only(schema)
        made = {key: value for key, value in schema.items() if key in self._kept}
        for key, value in made.items():
            if key in _BY_NAME:
                made[key] = {name: self.convert(inner) for name, inner in value.items()}
            elif key in _LISTS:
                made[key] = [self.convert(inner, unsent) for inner in value]
            elif key in _SINGLES:
                made[key] = self.convert(value)
        if "$ref" in made:
            made["$ref"] = self._define(made["$ref"])
        if isinstance(needed := made.pop("required", None), list):
            made["required"] = [name for name in needed if name not in unsent]
        # The options often overlap, and are told apart by a `discriminator`.
        if "oneOf" in made and "anyOf" not in made:
            made["anyOf"] = made.pop("oneOf")
        if "example" in schema and not isinstance(made.get("examples"), list):
            made["examples"] = [schema["example"]]
        for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if isinstance(made.get(exclusive), bool) and made.pop(exclusive) and bound in made:
                made[exclusive] = made.pop(bound)
        if not self._is_input:
            if made.get("additionalProperties") is False:
                del made["additionalProperties"]
            if "properties" in made:
                made["properties"] = {k: _or_null(v) for k, v in made["properties"].items()}
        kinds = made.get("type")
        if isinstance(kinds, list) and len(kinds) == 2 and "null" in kinds:
            return _or_null(made | {"type": kinds[1 - kinds.index("null")]})
        return _or_null(made) if schema.get("nullable") else made

    def read_only(self, schema: Any) -> frozenset[str]:
        """The fields of an object that only the service sets."""
        schema = self._document.follow(schema)
        if not isinstance(schema, dict):
            return frozenset()
        fields = {k: self._document.follow(v) for k, v in schema.get("properties", {}).items()}
        own = (k for k, v in fields.items() if isinstance(v, dict) and v.get("readOnly"))
        return frozenset(own).union(*map(self.read_only, schema.get("allOf", ())))

    def _define(self, reference: str) -> str:
        if reference not in self._names:
            target = self._document.target(reference)
            name = title = re.sub(r"[^\w.-]", "_", ["root", *pointer_steps(reference)][-1])
            while name in self._definitions:
                name += "_"
            self._names[reference], self._definitions[name] = name, {}  # It may hold itself.
            if isinstance(target, dict) and "properties" in target:
                target = {"title": title} | target
            self._definitions[name] = self.convert(target)
        return f"#/$defs/{self._names[reference]}"


def _or_null(schema: Any) -> Any:
    """In the one form that the rest of the mesh reads as an optional value."""
    if not isinstance(schema, dict):
        return schema
    notes = {key: value for key, value in schema.items() if key in _NOTES}
    rules = {key: value for key, value in schema.items() if key not in _NOTES}
    options = rules["anyOf"] if rules.keys() == {"anyOf"} else [rules]
    return notes | {"anyOf": [*options, _NULL]} if rules and _NULL not in options else schema
