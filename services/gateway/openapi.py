"""The OpenAPI document, generated from the routes and the protos' descriptors."""

from importlib.metadata import version
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor import FieldDescriptor as Field

from cardmesh import v1 as pb

from .files import BYTES
from .messages import is_map, plain_names
from .routes import FILES, ROUTES, Route

Json = dict[str, Any]

_TEXT = {"type": "string"}
_SCALARS: dict[int, Json] = {
    Field.TYPE_STRING: _TEXT,
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_DOUBLE: {"type": "number"},
    Field.TYPE_INT32: {"type": "integer", "format": "int32"},
    Field.TYPE_INT64: {"type": "string", "format": "int64"},
}
_FAILURE = {
    "type": "object",
    "properties": {
        "error": {
            "type": "object",
            "properties": {"reason": _TEXT, "message": _TEXT, "retryable": {"type": "boolean"}},
        }
    },
}
_FAILED = {
    "description": "An error. Its reason is stable, and its message is not.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}},
}


def document() -> Json:
    schemas = _Schemas(Failure=_FAILURE)
    paths = _file_paths(schemas)
    for route in ROUTES:
        paths.setdefault(route.path, {})[route.verb.lower()] = _operation(route, schemas)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "cardmesh",
            "version": version("cardmesh"),
            "description": "The comments in protos/cardmesh/v1 describe every message and field.",
        },
        "paths": dict(sorted(paths.items())),
        "security": [{"key": []}, {}],
        "components": {
            "schemas": dict(sorted(schemas.items())),
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


class _Schemas(Json):
    """The components, which grow as messages are referred to."""

    def of_message(self, kind: Descriptor) -> Json:
        if kind.full_name == "google.protobuf.Timestamp":
            return {"type": "string", "format": "date-time"}
        if kind.name not in self:
            properties: Json = {}
            self[kind.name] = {"type": "object", "properties": properties}
            properties |= {field.name: self.of_field(field) for field in kind.fields}
            if kind.name.endswith("Request") or kind is pb.PlannedTask.DESCRIPTOR:
                for plain, name in plain_names(kind).items():
                    about = f"A JSON value, in place of {name}."
                    properties[plain] = {"description": about, "writeOnly": True}
        return {"$ref": f"#/components/schemas/{kind.name}"}

    def of_field(self, field: Field) -> Json:
        if field.message_type and is_map(field):
            values = self.of_field(field.message_type.fields_by_name["value"])
            return {"type": "object", "additionalProperties": values}
        if field.message_type:
            one = self.of_message(field.message_type)
        elif enum := field.enum_type:
            self[enum.name] = {"type": "string", "enum": [value.name for value in enum.values]}
            one = {"$ref": f"#/components/schemas/{enum.name}"}
        else:
            one = _SCALARS[field.type]
        return {"type": "array", "items": one} if field.is_repeated else one


def _operation(route: Route, schemas: _Schemas) -> Json:
    method = route.method
    parameters = [_parameter(name, "path") for name in route.path_fields]
    if method.server_streaming:
        parameters.append(_parameter("Last-Event-ID", "header"))
        responses = _responses("text/event-stream", schemas.of_message(pb.RunEvent.DESCRIPTOR))
        responses["200"]["description"] = "Each event's data is one RunEvent."
        responses["204"] = {"description": "The run has finished, and no event is left."}
    else:
        responses = _responses("application/json", schemas.of_message(method.output_type))
    operation = {
        "operationId": route.rpc,
        "summary": route.summary,
        "parameters": parameters,
        "responses": responses,
    }
    if route.verb == "POST":
        body = _body("application/json", schemas.of_message(method.input_type))
        return operation | {"requestBody": body}
    for field in method.input_type.fields:
        if field.name not in route.path_fields:
            parameters.append(_parameter(field.name, "query", schemas.of_field(field)))
            if is_map(field):
                parameters[-1]["style"] = "deepObject"
    return operation


def _file_paths(schemas: _Schemas) -> Json:
    content = {"type": "string", "format": "binary"}
    stored = schemas.of_message(pb.PutArtifactResponse.DESCRIPTOR)
    upload = {
        "operationId": "PutArtifact",
        "summary": "Store a file",
        "parameters": [_parameter("name", "query"), _parameter("filename", "query")],
        "requestBody": _body(BYTES, content),
        "responses": _responses("application/json", stored),
    }
    download = {
        "operationId": "GetArtifact",
        "summary": "Download a file",
        "parameters": [_parameter("digest", "path"), _parameter("filename", "query")],
        "responses": _responses(BYTES, content),
    }
    return {FILES: {"post": upload}, f"{FILES}/{{digest}}": {"get": download}}


def _parameter(name: str, place: str, schema: Json = _TEXT) -> Json:
    return {"name": name, "in": place, "required": place == "path", "schema": schema}


def _body(media_type: str, schema: Json) -> Json:
    return {"required": True, "content": {media_type: {"schema": schema}}}


def _responses(media_type: str, schema: Json) -> Json:
    done = {"description": "Done.", "content": {media_type: {"schema": schema}}}
    return {"200": done, "default": _FAILED}
