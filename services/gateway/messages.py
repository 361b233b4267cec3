"""Protobuf messages from HTTP requests, and back to JSON, with the protos' own field names."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from fastapi import Request
from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from cardmesh import v1 as pb
from cardmesh.cards import as_dict
from cardmesh.config import suggest
from cardmesh.errors import CardmeshError
from cardmesh.plans import tasks_from
from cardmesh.schema import payloads
from cardmesh.transport import rpc

from .errors import invalid
from .guard import require_content_type
from .routes import Route

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


async def read_request(route: Route, request: Request) -> Message:
    kind = route.method.input_type
    if route.verb != "POST":
        fields = _from_query(request.query_params.multi_items(), kind)
    elif request.query_params:
        raise invalid("a POST takes its fields in the JSON body, not in the query")
    else:
        fields = await json_body(request)
    for name, quoted in request.path_params.items():
        if (fields.get(name) or unquote(quoted)) != unquote(quoted):
            raise invalid(f"{name} is not the one in the path; leave it out")
        fields[name] = unquote(quoted)
    if "plan" in kind.fields_by_name and fields.get("plan") not in (None, []):
        tasks = [as_dict(task) for task in _plan(fields["plan"])]
        fields["plan"] = tasks if kind.fields_by_name["plan"].is_repeated else {"tasks": tasks}
    return _parse(fields, kind)


def plain_names(kind: Descriptor) -> dict[str, str]:
    """`input` for `input_json` and so on: names that take a JSON value in place of its text."""
    names = [field.name for field in kind.fields if field.name.endswith("_json")]
    return {name.removesuffix("_json"): name for name in names}


def is_map(field: FieldDescriptor) -> bool:
    return field.message_type is not None and field.message_type.GetOptions().map_entry


async def read_body(request: Request) -> bytes:
    require_content_type(request, "application/json")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > rpc.MAX_MESSAGE_BYTES:
            message = f"the body is over {rpc.MAX_MESSAGE_BYTES >> 20} MiB; upload data as a file"
            raise CardmeshError(message, reason="BODY_TOO_LARGE")
    return bytes(body)


async def json_body(request: Request) -> dict[str, Any]:
    try:
        return payloads.load_object(await read_body(request))
    except ValueError as error:
        raise invalid(f"the body is not a JSON object in UTF-8: {error}") from None


def _from_query(pairs: Iterable[tuple[str, str]], kind: Descriptor) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, text in pairs:
        name, bracket, entry = key.removesuffix("]").partition("[")
        field = kind.fields_by_name.get(name)
        if field is None:
            raise invalid(f"there is no parameter {key!r}; {suggest(name, kind.fields_by_name)}")
        if is_map(field) != bool(bracket):
            raise invalid(f"write {key} as {name}{'' if bracket else '[KEY]'}=VALUE")
        if bracket:
            fields.setdefault(name, {})[entry] = text
        elif field.is_repeated:
            fields.setdefault(name, []).append(_value(text, field))
        elif name in fields:
            raise invalid(f"{name} is given twice; give it once")
        else:
            fields[name] = _value(text, field)
    return fields


def _value(text: str, field: FieldDescriptor) -> str | bool:
    if field.type == FieldDescriptor.TYPE_BOOL:
        if text.lower() not in _BOOLEANS:
            raise invalid(f"{field.name} is {text!r}; write true or false")
        return _BOOLEANS[text.lower()]
    if field.enum_type is None:
        return text
    prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
    name = prefix + text.upper().replace("-", "_")
    return name if name in field.enum_type.values_by_name else text


def _plan(plan: Any) -> list[pb.PlannedTask]:
    """The tasks of a plan file, an EditedPlan, or a list in the form of either."""
    entries: Any = plan.get("tasks", plan.get("plan")) if isinstance(plan, dict) else plan
    if isinstance(entries, list):
        entries = [
            _parse(entry, pb.PlannedTask.DESCRIPTOR) if _is_a_message(entry) else entry
            for entry in entries
        ]
    return tasks_from(entries)


def _is_a_message(entry: Any) -> bool:
    return isinstance(entry, dict) and bool({"input_json", "constraints_json"} & entry.keys())


def _parse(fields: dict[str, Any], kind: Descriptor) -> Message:
    for plain, name in plain_names(kind).items():
        if (value := fields.pop(plain, None)) is not None:
            if fields.get(name):
                raise invalid(f"give either {plain} or {name}, not both")
            fields[name] = payloads.dumps(value)
    for name in fields:
        if name not in kind.fields_by_name and name not in kind.fields_by_camelcase_name:
            known = [*kind.fields_by_name, *plain_names(kind)]
            raise invalid(f"there is no field {name!r}; {suggest(name, known)}")
    try:
        return json_format.ParseDict(fields, message_factory.GetMessageClass(kind)())
    except (json_format.ParseError, OverflowError) as error:
        raise invalid(" ".join(str(error).split())) from None
