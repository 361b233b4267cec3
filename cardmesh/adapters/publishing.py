"""Skills whose schemas come as JSON, in place of Pydantic models."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NoReturn, Self, Unpack

from pydantic import RootModel, model_validator

from cardmesh.config.adapters import AdaptedSkill
from cardmesh.errors import Fail, Invalid
from cardmesh.schema import payloads
from cardmesh.schema.dialects import check_schema
from cardmesh.schema.validation import problems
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

    What the mesh file `said` about the skill outranks `options`. A schema that is not valid
    is published too, so that the supervisor can say why the skill is left out.
    """

    class Input(RootModel[dict[str, Any]]):
        @model_validator(mode="after")
        def _fits(self) -> Self:
            if found := problems(self.root, input_schema):
                raise ValueError("; ".join(found))
            return self

    async def run(given: Input, ctx: Context) -> Any:
        output = payloads.load_result(payloads.dump_result(await function(given.root, ctx)))
        if found := problems(output, output_schema, is_result=True):
            raise Invalid(f"the output is not valid: {'; '.join(found)}")
        return output

    merged: Any = {**options, **said.model_dump(exclude_none=True)}
    try:
        check_schema(input_schema)
        check_schema(output_schema)
    except ValueError as error:
        cause = f"a schema of {options['name']} cannot be used: {error}"

        def refuse() -> NoReturn:
            raise Fail(cause, reason="INVALID_INPUT")

        merged["reader"] = refuse
    skill = Skill(run, merged)
    skill.input_schema, skill.output_schema = dict(input_schema), dict(output_schema)
    worker._skills[skill.name] = skill
