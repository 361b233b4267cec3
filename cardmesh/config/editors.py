"""JSON Schemas of mesh files and plan files, for editors. They take all that the readers take."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from cardmesh.config.settings import MeshSettings
from cardmesh.plans import Plan

_DIALECT = {"$schema": "http://json-schema.org/draft-07/schema#"}
_REFERENCE = "#/definitions/{model}"
_VARIABLE = {"type": "string", "pattern": r"\$\{"}


class _AsWritten(GenerateJsonSchema):
    """Pydantic describes a value once it is read. A file may have a short form, or a number."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> dict[str, Any]:
        # Pydantic's patterns take \w for any letter, and JavaScript's do not.
        return {"type": ["string", "number", "boolean"]}

    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        whole = super().function_before_schema(schema)
        if isinstance(values := whole.get("additionalProperties"), dict):
            whole["additionalProperties"] = {"anyOf": [values, {"type": "null"}]}
        return {"anyOf": [whole, {"type": ["string", "array", "boolean"]}]}

    def model_schema(self, schema: Any) -> dict[str, Any]:
        generated = super().model_schema(schema)
        if "anyOf" in generated:  # What Pydantic says of unknown keys is about the long form.
            generated["anyOf"][0]["additionalProperties"] = generated.pop("additionalProperties")
        return generated

    def dict_schema(self, schema: Any) -> dict[str, Any]:
        values = self.generate_inner(schema["values_schema"]) if "values_schema" in schema else {}
        return {"type": "object", "additionalProperties": values or True}


class _WithVariables(_AsWritten):
    def generate_inner(self, schema: Any) -> dict[str, Any]:
        generated = super().generate_inner(schema)
        is_no_text = schema["type"] in ("int", "float", "bool", "literal")
        return {"anyOf": [generated, _VARIABLE]} if is_no_text else generated


def plan_schema() -> dict[str, Any]:
    whole = Plan.model_json_schema(ref_template=_REFERENCE, schema_generator=_AsWritten)
    tasks = whole["properties"]["plan"]
    wrapped = {"type": "object", "properties": {"plan": tasks}, "required": ["plan"]}
    about = {"title": "A cardmesh plan", "definitions": whole["$defs"]}
    return _DIALECT | about | {"anyOf": [wrapped, tasks]}


def mesh_schema() -> dict[str, Any]:
    whole = MeshSettings.model_json_schema(ref_template=_REFERENCE, schema_generator=_WithVariables)
    definitions, plan = whole.pop("$defs"), plan_schema()
    definitions["TeamSettings"]["properties"]["plan"] = {
        "anyOf": [{"type": "string"}, *plan["anyOf"]]
    }
    return (
        _DIALECT
        | whole
        | {"title": "A cardmesh mesh", "definitions": definitions | plan["definitions"]}
    )
