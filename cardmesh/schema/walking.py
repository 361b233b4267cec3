"""Walking JSON Schemas, alone or in step with a value."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import jsonpointer
from pydantic_core import SchemaError, SchemaValidator, core_schema

from cardmesh.schema.marks import KEYWORD

Schema = Mapping[str, Any]

REDACTED = "[redacted]"

OUTPUT_NAME = "output_name"
"""In an input field's mark: the key that the field has in results, if that is another."""

DEFINITIONS = ("$defs", "definitions")
BY_NAME = {"properties", "patternProperties", "dependentSchemas", "dependencies", *DEFINITIONS}
"""The keywords that hold schemas under names, which are no keywords."""
DATA = {"const", "enum", "default", "examples", "required", "dependentRequired", KEYWORD}
"""The keywords that hold no schemas."""


def resolve(schema: Schema | bool, root: Schema) -> Schema:
    """`schema` with its local `$ref` followed and `X | None` read as `X`, keeping its mark.

    Its tuples and bounds are spelt as in 2020-12, whatever its dialect.
    """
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
            inner, via = _target(schema["$ref"], root), "$ref"
        elif len(options) == 1:
            inner, via = options[0], "anyOf"
        elif len(schema.get("allOf", ())) == 1 and "properties" not in schema:
            inner, via = schema["allOf"][0], "allOf"  # How older drafts annotate a `$ref`.
        else:
            break
        inner = inner if isinstance(inner, Mapping) else {}
        merged = {**inner, **{k: v for k, v in schema.items() if k != via}}
        if "properties" in inner and "title" in inner:
            merged["title"] = inner["title"]
        if all(isinstance(each.get(KEYWORD), Mapping) for each in (inner, schema)):
            merged[KEYWORD] = {**inner[KEYWORD], **schema[KEYWORD]}
        schema = merged
    return _respelt(schema)


def _target(reference: str, root: Schema) -> Any:
    pointer = unquote(reference[1:])
    if pointer and not pointer.startswith("/"):
        for part in parts(root):
            if part.get("$anchor") == pointer or reference in (part.get("$id"), part.get("id")):
                return part
        return {}
    found: Any = root
    for step in pointer_steps(pointer):
        if isinstance(found, list):
            found = {str(index): each for index, each in enumerate(found)}
        found = found.get(step, {}) if isinstance(found, Mapping) else {}
    return found


def _respelt(schema: Schema) -> Schema:
    if "prefixItems" in schema and not isinstance(schema["prefixItems"], list):
        schema = {**schema, "prefixItems": []}  # To an older draft it is no keyword.
    if isinstance(schema.get("items"), list):
        schema = {**schema, "prefixItems": schema["items"]}
        schema["items"] = schema.pop("additionalItems", {})
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(exclusive), bool):
            schema = dict(schema)
            if schema.pop(exclusive) and bound in schema:
                schema[exclusive] = schema.pop(bound)
    return schema


def parts(schema: Any) -> Iterator[dict[str, Any]]:
    """`schema` and every schema that is written inside it."""
    waiting = [schema]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, dict):
            yield part
            for keyword, value in part.items():
                if keyword not in DATA:
                    is_named = keyword in BY_NAME and isinstance(value, dict)
                    waiting += value.values() if is_named else [value]


def definitions(root: Schema) -> dict[str, Any]:
    """What a new schema needs beside a part of `root`, so that the part's `$ref`s hold."""
    return {place: root[place] for place in DEFINITIONS if place in root}


def item_schema(schema: Schema, index: int) -> Any:
    """What a resolved array schema says of the item at `index`. It is not resolved."""
    leading = schema.get("prefixItems", ())
    return leading[index] if index < len(leading) else schema.get("items", {})


def field_schema(schema: Schema, key: str, otherwise: Any = None) -> Any:
    """What a resolved object schema says of the value under `key`. It is not resolved."""
    if key in schema.get("properties", ()):
        return schema["properties"][key]
    for pattern, inner in schema.get("patternProperties", {}).items():
        if matches(pattern, key):
            return inner
    return schema.get("additionalProperties", otherwise)


def matches(pattern: str, text: str) -> bool:
    """Whether a schema's pattern is found in `text`; False if the pattern cannot be read."""
    try:
        return bool(searcher(pattern)(text))
    except ValueError:
        return False


@lru_cache(maxsize=1024)
def searcher(pattern: str) -> Callable[[str], object]:
    """Reads a pattern as Pydantic does if it can. Raises ValueError if it is no pattern."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
    except SchemaError:
        # Pydantic's engine has no look-around, and `re` has no \p{...}. JavaScript has both.
        import regex

        try:
            return regex.compile(pattern).search
        except regex.error as error:
            raise ValueError(str(error)) from None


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
    return [jsonpointer.unescape(step) for step in pointer.split("/")[1:]]


def child_pointer(pointer: str, key: str) -> str:
    return f"{pointer}/{jsonpointer.escape(key)}"


def schema_at(root: Schema, pointer: str, start: Schema | None = None) -> Schema | None:
    """The schema of the value at `pointer`, or None if no valid value has one there.

    The pointer leads from `start`, a part of `root`, or else from the top.
    """
    schema = resolve(root if start is None else start, root)
    for step in pointer_steps(pointer):
        kind = schema.get("type")
        if kind == "array" and step.isascii() and step.isdigit():
            inner = item_schema(schema, int(step[:18]))
        elif kind in ("object", None) or step in schema.get("properties", ()):
            # Listing fields and saying nothing of others is how most schemas mean "only these".
            inner = field_schema(schema, step, "properties" not in schema)
        else:
            return None
        if inner is False:
            return None
        schema = resolve(inner, root)
    return schema


def output_name(name: str, field: Any) -> str:
    """The key in a result that holds the value for the input field `name`."""
    mark = field.get(KEYWORD) if isinstance(field, Mapping) else None
    return str(mark.get(OUTPUT_NAME, name)) if isinstance(mark, Mapping) else name


def as_input(value: Any, root: Schema) -> Any:
    """`value`, with each object that is keyed as a result keyed as the input schema `root` asks."""

    def walk(value: Any, schemas: list[Any]) -> Any:
        if not isinstance(value, dict | list) or not (options := _options(schemas, root)):
            return value
        if isinstance(value, list):
            return [walk(v, [item_schema(o, n) for o in options]) for n, v in enumerate(value)]
        if models := [option for option in options if "properties" in option]:
            keyed = [(_rekeyed(value, model), model) for model in models]
            value, model = max(keyed, key=lambda pair: _likeness(*pair))
            options = [model] if value.keys() & model["properties"].keys() else options
        return {k: walk(v, [field_schema(o, k) for o in options]) for k, v in value.items()}

    has_other_names = any(output_name("", part) for part in parts(root))
    return walk(value, [root]) if has_other_names else value


def _rekeyed(value: dict[str, Any], model: Schema) -> dict[str, Any]:
    fields = model["properties"]
    names = {output_name(name, field): name for name, field in fields.items()}
    # One field's output name may be another's input name, so the object is judged as a whole.
    if not (value.keys() - fields.keys()) & names.keys():
        return value
    rekeyed = {names.get(key, key): inner for key, inner in value.items()}
    return rekeyed if len(rekeyed) == len(value) else value


def _likeness(value: dict[str, Any], model: Schema) -> tuple[bool, bool, int]:
    """How well an object fits one member of a union: by its tags, and then by its keys."""
    shared = [(value[key], field) for key, field in model["properties"].items() if key in value]
    tagged = all(
        inner in field.get("enum", [field.get("const", inner)])
        for inner, field in shared
        if isinstance(field, Mapping)
    )
    return tagged, value.keys() >= set(model.get("required", ())), len(shared)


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
                key: walk(inner, [each for o in options for each in _under_any_name(o, key)])
                for key, inner in value.items()
            }
        if isinstance(value, list):
            return [walk(v, [item_schema(o, n) for o in options]) for n, v in enumerate(value)]
        return value

    return walk(value, [schema]) if has_sensitive(schema) else value


def _under_any_name(schema: Schema, key: str) -> list[Any]:
    fields = schema.get("properties", {}).items()
    return [field_schema(schema, key), *(f for name, f in fields if output_name(name, f) == key)]


def _options(schemas: list[Any], root: Schema, depth: int = 4) -> list[Schema]:
    """Every schema that a value may fall under. A mark on any of them counts."""
    found = [resolve(schema, root) for schema in schemas if isinstance(schema, Mapping)]
    inner = [each for o in found for key in ("anyOf", "oneOf", "allOf") for each in o.get(key, ())]
    return found + _options(inner, root, depth - 1) if inner and depth else found


def _is_sensitive(schema: Schema) -> bool:
    mark = schema.get(KEYWORD)
    return isinstance(mark, Mapping) and bool(mark.get("sensitive"))
