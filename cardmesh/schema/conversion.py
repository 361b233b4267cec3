"""Python values as JSON values and back, such that one skill's output is the next one's input."""

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, TypeAdapter
from pydantic_core import SchemaSerializer, SchemaValidator, core_schema, to_jsonable_python

from cardmesh.errors import whole_characters
from cardmesh.schema import payloads

T = TypeVar("T")

_NOT_SCHEMAS = ("default", "metadata", "config", "expected", "members")


class Converter(Generic[T]):
    """Converts one type as Pydantic does, but for bytes that are not text, which it cannot."""

    def __init__(self, annotation: type[T]) -> None:
        self.adapter: TypeAdapter[T] = TypeAdapter(annotation)

    def to_json(self, value: Any, *, strict: bool = True) -> Any:
        """Raises ValueError if `value` has no JSON form or, with `strict`, is not of the type."""
        options: dict[str, Any] = {"mode": "json", "by_alias": True}
        options["warnings"] = "error" if strict else False
        if not self._has_bytes:
            try:
                return self.adapter.dump_python(value, **options)
            except ValueError:
                pass  # An untyped part may hold bytes.
        return self._serializer.to_python(value, **options)

    def from_json(self, text: str) -> T:
        """Raises ValidationError."""
        validator = self._validator if self._has_bytes else self.adapter.validator
        # A field whose alias is a path is published under its name.
        value: T = validator.validate_json(text, by_alias=True, by_name=True)
        return value

    @cached_property
    def _has_bytes(self) -> bool:
        seen: list[Any] = []
        _rewritten(self.adapter.core_schema, lambda part, _: seen.append(part["type"]), {})
        return "bytes" in seen

    # Pydantic would otherwise take each model's own serializer or validator, as it was built.
    @cached_property
    def _serializer(self) -> SchemaSerializer:
        schema = _rewritten(self.adapter.core_schema, _writing, {})
        return SchemaSerializer(schema, _use_prebuilt=False)

    @cached_property
    def _validator(self) -> SchemaValidator:
        schema = _rewritten(self.adapter.core_schema, _reading, {})
        return SchemaValidator(schema, _use_prebuilt=False)


def to_json(value: Any) -> Any:
    """Any value as JSON values. Raises ValueError if it has no JSON form."""
    return to_jsonable_python(_writable(value), by_alias=True)


def with_whole_characters(value: Any) -> Any:
    """Plain data with its half surrogates replaced, since Pydantic's checks of text refuse them."""
    if type(value) is dict:
        return {with_whole_characters(k): with_whole_characters(v) for k, v in value.items()}
    if type(value) is list:
        return [with_whole_characters(each) for each in value]
    return whole_characters(value) if type(value) is str else value


_converter = lru_cache(maxsize=256)(Converter)


def _writable(value: Any) -> Any:
    """An untyped value, with whatever Pydantic could not write already written."""
    if isinstance(value, BaseModel):
        return _converter(type(value)).to_json(value)
    if isinstance(value, Mapping):
        return {_writable(key): _writable(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_writable(inner) for inner in value]
    if isinstance(value, bytes | bytearray):
        return payloads.text_of_bytes(value)
    return whole_characters(value) if type(value) is str else value


def _writing(part: dict[str, Any], config: Mapping[str, Any]) -> Any:
    def write(value: Any, handler: Callable[[Any], Any]) -> Any:
        if part["type"] == "any":
            return handler(_writable(value))
        if isinstance(value, bytes | bytearray):
            value = payloads.text_of_bytes(value).encode()
        return handler(value)

    if part["type"] not in ("bytes", "any") or "serialization" in part or _has_encoding(config):
        return part
    return {**part, "serialization": core_schema.wrap_serializer_function_ser_schema(write)}


def _reading(part: dict[str, Any], config: Mapping[str, Any]) -> Any:
    if "config" in part and _has_encoding(config):
        # Pydantic would write base64, and then read the letters as the content.
        return {**part, "config": {"val_json_bytes": config["ser_json_bytes"], **config}}
    if part["type"] != "bytes" or _has_encoding(config) or "val_json_bytes" in config:
        return part
    lax = {**part, "strict": False}
    reference = lax.pop("ref", None)
    return core_schema.no_info_before_validator_function(_read_bytes, lax, ref=reference)


def _read_bytes(value: Any) -> Any:
    content = payloads.binary_of(value)
    return value if content is None else content


def _has_encoding(config: Mapping[str, Any]) -> bool:
    return bool(config.get("ser_json_bytes", "utf8") != "utf8")


def _rewritten(part: Any, change: Callable[..., Any], config: Mapping[str, Any]) -> Any:
    """A copy of a core schema, with `change` made to each part under that part's model's config."""
    if type(part) in (list, tuple):
        return type(part)(_rewritten(inner, change, config) for inner in part)
    if not isinstance(part, dict):
        return part
    if not isinstance(part.get("type"), str):  # Fields or choices, by name.
        return {key: _rewritten(inner, change, config) for key, inner in part.items()}
    config = part.get("config", config)
    copy = {k: v if k in _NOT_SCHEMAS else _rewritten(v, change, config) for k, v in part.items()}
    return change(copy, config)
