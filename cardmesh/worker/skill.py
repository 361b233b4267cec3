"""A skill: a typed function, and what its author said about it."""

import inspect
import math
import re
import typing
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, TypedDict

from pydantic import BaseModel, PydanticUserError
from pydantic.json_schema import GenerateJsonSchema

from cardmesh import v1 as pb
from cardmesh.schema import payloads
from cardmesh.schema.conversion import Converter
from cardmesh.schema.example import Example
from cardmesh.schema.marks import KEYWORD
from cardmesh.schema.walking import OUTPUT_NAME, Schema, parts
from cardmesh.worker.context import Context

_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}
_PUBLISHED_NAMES = 50


class _SchemaGenerator(GenerateJsonSchema):
    """Pydantic's schema, with what it leaves out that a mesh needs."""

    def generate(self, schema: Any, mode: Any = "validation") -> dict[str, Any]:
        generated = super().generate(schema, mode)
        for part in parts(generated):
            # JSON cannot hold a default or a bound that is infinite.
            for keyword, value in list(part.items()):
                if isinstance(value, float) and not math.isfinite(value):
                    del part[keyword]
        return generated

    def str_schema(self, schema: Any) -> dict[str, Any]:
        generated = super().str_schema(schema)
        if isinstance(pattern := schema.get("pattern"), re.Pattern):
            flags = "".join(letter for letter, flag in _FLAGS.items() if pattern.flags & flag)
            generated["pattern"] = f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
        return generated

    def bytes_schema(self, schema: Any) -> dict[str, Any]:
        # The limits count bytes, and JSON Schema would count characters. The worker checks them.
        generated = super().bytes_schema(schema)
        return {k: v for k, v in generated.items() if k not in ("minLength", "maxLength")}

    def model_fields_schema(self, schema: Any) -> dict[str, Any]:
        return self._with_output_names(super().model_fields_schema(schema), schema["fields"])

    def typed_dict_schema(self, schema: Any) -> dict[str, Any]:
        return self._with_output_names(super().typed_dict_schema(schema), schema["fields"])

    def dataclass_args_schema(self, schema: Any) -> dict[str, Any]:
        fields = {field["name"]: field for field in schema["fields"]}
        return self._with_output_names(super().dataclass_args_schema(schema), fields)

    def _with_output_names(
        self, generated: dict[str, Any], fields: Mapping[str, Any]
    ) -> dict[str, Any]:
        published = generated.get("properties", {})
        for name, field in fields.items():
            key = self._get_alias_name(field, name)
            written = field.get("serialization_alias") or name
            if key != written and key in published:
                mark = {**published[key].get(KEYWORD, {}), OUTPUT_NAME: written}
                published[key] = {**published[key], KEYWORD: mark}
        return generated

    def get_title_from_name(self, name: str) -> str:
        """`unit_price` and `unitPrice` are "Unit price", so that summaries read as reports do."""
        if not re.fullmatch(r"[a-z]+(?:(?:_[a-z0-9]+)+|(?:[A-Z][a-z]+)+)", name):
            return super().get_title_from_name(name)
        return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).capitalize()


class SkillOptions(TypedDict, total=False):
    name: str
    """Defaults to the function's name."""
    description: str
    """Defaults to the first paragraph of the function's docstring."""
    examples: Sequence[str | Example]
    """Requests that the skill answers. The matcher goes by these."""
    names: Mapping[str, Sequence[str] | Callable[..., Any]]
    """By input field, the only names that it can hold, or a function that lists them.

    The function may take the input values that came with the task, as a dict, and `ctx`.
    """
    reader: Callable[..., Any]
    """Fills what is open, in place of the model and the readers. Takes the values that the task
    was given, and optionally the conversation's earlier ones and `ctx`. May raise Ask."""
    timeout: float
    """Seconds for one attempt."""
    retries: int
    """Further attempts after a retryable failure."""
    validator: Callable[..., Any]
    """Takes the output, and optionally the input and `ctx`. Raises Invalid to refuse it."""
    fallback: Callable[..., Any]
    """Takes what the skill takes, and gives a degraded result when the skill cannot give one."""
    side_effects: bool
    """The skill changes the world, so it is never repeated after an unclear outcome."""
    approval: bool
    """A person must approve the input first."""
    agent: bool
    """The skill reads the request itself, so a team with no other needs no decision."""


class NoInput(BaseModel):
    pass


class Callback:
    """A function of the user's, which takes some leading values and, if it likes, a Context."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.hints = typing.get_type_hints(function) if inspect.isroutine(function) else {}
        self._signature = inspect.signature(function)
        self._contexts: list[str] = []
        self.values: list[str] = []
        """The parameters that take the values, in order."""
        for name, parameter in self._signature.parameters.items():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            hint = self.hints.get(name, parameter.annotation)
            if name == "ctx" or hint in (Context, Context | None, "Context"):
                self._contexts.append(name)
            elif parameter.kind != parameter.KEYWORD_ONLY or parameter.default is parameter.empty:
                self.values.append(name)

    async def __call__(self, ctx: Context, *values: Any) -> Any:
        bound = self._signature.bind_partial()
        bound.arguments.update(zip(self.values, values, strict=False))
        bound.arguments.update(dict.fromkeys(self._contexts, ctx))
        return await ctx._call(partial(self._function, *bound.args, **bound.kwargs))


class Skill:
    def __init__(self, function: Callable[..., Any], options: SkillOptions) -> None:
        self.name = options.get("name") or function.__name__
        if unknown := set(options) - set(SkillOptions.__annotations__):
            raise TypeError(f"skill {self.name}: unknown option {min(unknown)!r}")
        if isinstance(options.get("examples"), str):
            raise TypeError(f"skill {self.name}: `examples` takes a list of requests")
        if options.get("timeout", 1) <= 0 or options.get("retries", 0) < 0:
            raise ValueError(f"skill {self.name}: `timeout` must be above 0, `retries` 0 or more")
        self.options = options
        self.is_agent = options.get("agent", False)
        self.resumes = False
        self.run = Callback(function)
        self.reader = Callback(options["reader"]) if "reader" in options else None
        self.validator = Callback(options["validator"]) if "validator" in options else None
        self.fallback = Callback(options["fallback"]) if "fallback" in options else None
        self.side_effects = options.get("side_effects", False)
        self.examples = [e for e in options.get("examples", ()) if isinstance(e, Example)]
        first_paragraph = (inspect.getdoc(function) or "").partition("\n\n")[0]
        self.description = options.get("description") or " ".join(first_paragraph.split())

        self.input_type = self._input_type()
        self.input_schema = self.input_type.model_json_schema(schema_generator=_SchemaGenerator)
        if "return" not in self.run.hints:
            raise TypeError(f"skill {self.name}: annotate what it returns, with a Pydantic model")
        self.input: Converter[BaseModel] = Converter(self.input_type)
        self.output: Converter[Any] = Converter(self.run.hints["return"])
        self.output_schema = self.output.adapter.json_schema(
            mode="serialization", schema_generator=_SchemaGenerator
        )

        self.names: dict[str, Sequence[str] | Callback] = {}
        for field, source in options.get("names", {}).items():
            if field not in self.input_schema.get("properties", {}):
                raise TypeError(f"skill {self.name}: `names` is for {field!r}, which is no input")
            if isinstance(source, str):
                raise TypeError(f"skill {self.name}: `names` takes a list of names for {field!r}")
            self.names[field] = Callback(source) if callable(source) else source
            listed = [] if callable(source) or len(source) > _PUBLISHED_NAMES else list(source)
            mark = self.input_schema["properties"][field].setdefault(KEYWORD, {})
            mark |= {"verbatim": True} | ({} if mark.get("verbatim") else {"names": listed})

    @cached_property
    def draft_schema(self) -> Schema:
        """What the skill may return as plain data, for its output type to validate."""
        try:
            return self.output.adapter.json_schema(schema_generator=_SchemaGenerator)
        except PydanticUserError:
            return {}  # A type may have a schema only for what it writes.

    def _input_type(self) -> type[BaseModel]:
        if not self.run.values:
            return NoInput
        taken = self.run.hints.get(self.run.values[0])
        if len(self.run.values) == 1 and isinstance(taken, type) and issubclass(taken, BaseModel):
            return taken
        raise TypeError(
            f"skill {self.name}: it must take one Pydantic model, and optionally `ctx: Context`"
        )

    def describe(self) -> pb.SkillInfo:
        examples = self.options.get("examples", ())
        return pb.SkillInfo(
            name=self.name,
            description=self.description,
            input_schema_json=payloads.dumps(self.input_schema),
            output_schema_json=payloads.dumps(self.output_schema),
            examples=[e if isinstance(e, str) else e.request for e in examples],
            timeout_seconds=self.options.get("timeout", 0),
            retries=self.options.get("retries"),
            side_effects=self.side_effects,
            approval=self.options.get("approval", False),
            agent=self.is_agent,
            resumes=self.resumes,
        )
