"""Protobuf messages as the mesh's JSON, and the schemas of that JSON.

It is ProtoJSON with the fields' own names, except where the mesh has a form of its own: 64-bit
integers are numbers, bytes are text where they can be, and NaN is null.
"""

import base64
import math
from collections.abc import Mapping
from typing import Any

from google.api import field_behavior_pb2  # type: ignore[import-untyped]
from google.protobuf import json_format, wrappers_pb2
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from cardmesh.schema import payloads

_Field = FieldDescriptor
_ANY, _NULL = "google.protobuf.Any", "google.protobuf.NullValue"
_WRAPPERS = {kind.full_name for kind in wrappers_pb2.DESCRIPTOR.message_types_by_name.values()}
_WELL_KNOWN: dict[str, dict[str, Any]] = {
    "google.protobuf.Timestamp": {
        "type": "string",
        "format": "date-time",
        "pattern": r"T.*(Z|[+-]\d\d:\d\d)$",
    },
    "google.protobuf.Duration": {
        "type": "string",
        "pattern": r"^-?\d+(\.\d{1,9})?s$",
        "description": "Seconds, as in 1.5s.",
    },
    "google.protobuf.FieldMask": {"type": "string", "description": "Field names, with commas."},
    "google.protobuf.Struct": {"type": "object", "additionalProperties": True},
    "google.protobuf.ListValue": {"type": "array", "items": {}},
    "google.protobuf.Value": {},
}
_SCALARS: dict[int, dict[str, Any]] = {
    _Field.CPPTYPE_BOOL: {"type": "boolean"},
    _Field.CPPTYPE_STRING: {"type": "string"},
    _Field.CPPTYPE_FLOAT: {"type": "number"},
    _Field.CPPTYPE_DOUBLE: {"type": "number"},
    _Field.CPPTYPE_INT32: {"type": "integer"},
    _Field.CPPTYPE_INT64: {"type": "integer"},
    _Field.CPPTYPE_UINT32: {"type": "integer", "minimum": 0},
    _Field.CPPTYPE_UINT64: {"type": "integer", "minimum": 0},
}


def has_own_form(kind: Descriptor) -> bool:
    """Whether the message's JSON is something other than an object of its fields."""
    return kind.full_name in (*_WELL_KNOWN, *_WRAPPERS, _ANY)


class Schemas:
    """The parts of one schema, for requests or for replies."""

    def __init__(self, comments: Mapping[str, str], *, is_input: bool) -> None:
        self.definitions: dict[str, Any] = {}
        self._comments = comments
        self._is_input = is_input

    def of_fields(self, kind: Descriptor) -> dict[str, Any]:
        fields = {field.name: self._of_field(field) for field in kind.fields}
        schema: dict[str, Any] = {"title": kind.name, "type": "object", "properties": fields}
        if self._is_input:
            schema["additionalProperties"] = False
            if needed := [field.name for field in kind.fields if _is_required(field)]:
                schema["required"] = needed
        return schema

    def of_message(self, kind: Descriptor) -> dict[str, Any]:
        name = kind.full_name
        if name in _WELL_KNOWN:
            return _WELL_KNOWN[name]
        if kind.full_name in _WRAPPERS:
            return self._of_value(kind.fields_by_name["value"])
        if name == _ANY:
            typed = {"@type": {"type": "string"}}
            return {"type": "object", "properties": typed, "additionalProperties": True}
        if name not in self.definitions:
            self.definitions[name] = {}  # It may hold itself.
            self.definitions[name] = self.of_fields(kind)
        return {"$ref": f"#/$defs/{name}"}

    def _of_field(self, field: FieldDescriptor) -> dict[str, Any]:
        schema: dict[str, Any]
        if entry := _map_value(field):
            schema = {"type": "object", "additionalProperties": self._of_value(entry)}
        elif field.is_repeated:
            schema = {"type": "array", "items": self._of_value(field)}
        else:
            schema = self._of_value(field)
        notes = [self._comments.get(field.full_name), schema.get("description")]
        if self._is_input and (oneof := field.containing_oneof) and len(oneof.fields) > 1:
            notes.append(f"Give at most one of: {', '.join(each.name for each in oneof.fields)}.")
        description = " ".join(filter(None, notes))
        return schema | {"description": description} if description else schema

    def _of_value(self, field: FieldDescriptor) -> dict[str, Any]:
        if field.message_type:
            return self.of_message(field.message_type)
        if not (enum := field.enum_type):
            return _SCALARS[field.cpp_type]
        if enum.full_name == _NULL:
            return {"type": "null"}
        # A service that is newer than its descriptors may reply with a value that they lack.
        names = [value.name for value in enum.values]
        return {"type": "string", "enum" if self._is_input else "examples": names}


def to_bytes(value: Any, kind: Descriptor) -> bytes:
    """Raises ValueError if `value` is no such message."""
    message = GetMessageClass(kind)()
    try:
        json_format.ParseDict(_as_protojson(value, kind), message, descriptor_pool=kind.file.pool)
    except (json_format.ParseError, TypeError) as error:
        raise ValueError(str(error)) from None
    return message.SerializePartialToString()


def _as_protojson(value: Any, kind: Descriptor) -> Any:
    if kind.full_name in _WRAPPERS:
        # json_format knows a wrapper by the name of its file, which Node.js servers change.
        bare = _protojson_value(value, kind.fields_by_name["value"])
        return bare if kind.file.name == wrappers_pb2.DESCRIPTOR.name else {"value": bare}
    if kind.full_name == "google.protobuf.FieldMask" and isinstance(value, str):
        first, *rest = value.replace(" ", "").split("_")
        return first + "".join(word[:1].upper() + word[1:] for word in rest)
    if kind.full_name in _WELL_KNOWN or not isinstance(value, dict):
        return value
    if kind.full_name == _ANY:
        inner = _packed_type(str(value.get("@type")), kind)
        if inner and inner.full_name in _WRAPPERS:
            bare = _protojson_value(value.get("value"), inner.fields_by_name["value"])
            return value | {"value": bare}
        if inner and has_own_form(inner):
            return value | {"value": _as_protojson(value.get("value"), inner)}
        return _as_protojson(value, inner) if inner else value
    converted = dict(value)
    for field in kind.fields:
        for key in value.keys() & {field.name, field.json_name}:
            given = value[key]
            if (entry := _map_value(field)) and isinstance(given, dict):
                converted[key] = {k: _protojson_value(v, entry) for k, v in given.items()}
            elif field.is_repeated and isinstance(given, list):
                converted[key] = [_protojson_value(item, field) for item in given]
            else:
                converted[key] = _protojson_value(given, field)
    return converted


def _protojson_value(value: Any, field: FieldDescriptor) -> Any:
    if field.type == _Field.TYPE_BYTES and isinstance(value, str):
        content = payloads.binary_of(value)
        return base64.b64encode(value.encode() if content is None else content).decode()
    return _as_protojson(value, field.message_type) if field.message_type else value


def from_bytes(content: bytes, kind: Descriptor) -> Any:
    """Raises DecodeError or ValueError if `content` is no such message."""
    return _as_json(GetMessageClass(kind).FromString(content))


def _as_json(message: Any) -> Any:
    kind = message.DESCRIPTOR
    if kind.full_name in _WRAPPERS:
        return _json_value(message.value, kind.fields_by_name["value"])
    if kind.full_name == "google.protobuf.FieldMask":
        return ",".join(message.paths)
    if kind.full_name in _WELL_KNOWN:
        return json_format.MessageToDict(message)
    if kind.full_name == _ANY:
        inner = _packed_type(message.type_url, kind)
        value = from_bytes(message.value, inner) if inner else payloads.text_of_bytes(message.value)
        packed: Any = value if inner and not has_own_form(inner) else {"value": value}
        return {"@type": message.type_url, **packed}
    # A zero is an answer too, so only the fields that can be absent are ever left out.
    fields = [f for f in kind.fields if not f.has_presence or message.HasField(f.name)]
    return {field.name: _json_field(message, field) for field in fields}


def _json_field(message: Message, field: FieldDescriptor) -> Any:
    value = getattr(message, field.name)
    if entry := _map_value(field):
        return {
            key if isinstance(key, str) else payloads.dumps(key): _json_value(value[key], entry)
            for key in sorted(value)
        }
    if field.is_repeated:
        return [_json_value(item, field) for item in value]
    return _json_value(value, field)


def _json_value(value: Any, field: FieldDescriptor) -> Any:
    if field.message_type:
        return _as_json(value)
    if enum := field.enum_type:
        known = enum.values_by_number.get(value)
        return None if enum.full_name == _NULL else known.name if known else str(value)
    if isinstance(value, bytes):
        return payloads.text_of_bytes(value)
    if field.type == _Field.TYPE_FLOAT and math.isfinite(value):
        return json_format.MessageToDict(wrappers_pb2.FloatValue(value=value))  # 0.1 stays 0.1.
    return value


def _packed_type(url: str, beside: Descriptor) -> Descriptor | None:
    try:
        found: Descriptor = beside.file.pool.FindMessageTypeByName(url.rpartition("/")[2])
    except KeyError:
        return None
    return found


def _map_value(field: FieldDescriptor) -> FieldDescriptor | None:
    entry = field.message_type
    return entry.fields_by_name["value"] if entry and entry.GetOptions().map_entry else None


def _is_required(field: FieldDescriptor) -> bool:
    behaviors = field.GetOptions().Extensions[field_behavior_pb2.field_behavior]
    return field.is_required or field_behavior_pb2.REQUIRED in behaviors
