"""Skills whose schemas come as JSON, in place of Pydantic models."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Self, Unpack

from jsonschema import Draft202012Validator, SchemaError
from pydantic import RootModel, model_validator

from cardmesh.config import ConfigError
from cardmesh.config.settings import AdaptedSkill
from cardmesh.errors import Invalid
from cardmesh.schemas import problems
from cardmesh.worker.context import Context
from cardmesh.worker.definition import Worker
from cardmesh.worker.skill import Skill, SkillOptions


def publish(
    worker: Worker,
    function: Callable[[dict[str, Any], Context], Awaitable[Any]],
    input_schema: Mapping[str, Any],
    output_schema: Mapping[str, Any],
    said: AdaptedSkill,
    **options: Unpack[SkillOptions],
) -> None:
    """Publishes the schemas as they are, and holds `function` to them.

    What the mesh file `said` about the skill outranks `options`.
    """
    for schema in (input_schema, output_schema):
        try:
            Draft202012Validator.check_schema(dict(schema))
        except SchemaError as error:
            raise ConfigError(
                f"workers.{worker.name}: a schema of {options['name']} is not JSON Schema 2020-12"
                f" ({error.message}); correct it there, or take it off the list"
            ) from None

    class Input(RootModel[dict[str, Any]]):
        @model_validator(mode="after")
        def _fits(self) -> Self:
            if found := problems(self.root, input_schema):
                raise ValueError("; ".join(found))
            return self

    async def run(given: Input, ctx: Context) -> Any:
        output = await function(given.root, ctx)
        if found := problems(output, output_schema):
            raise Invalid(f"the output is not valid: {'; '.join(found)}")
        return output

    merged: Any = {**options, **said.model_dump(exclude_none=True)}
    skill = Skill(run, merged)
    skill.input_schema, skill.output_schema = dict(input_schema), dict(output_schema)
    worker._skills[skill.name] = skill
