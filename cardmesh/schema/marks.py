"""Marks: what a skill's author says about a field, published in its JSON Schema.

A mark is stored under the field's `x-cardmesh` keyword, so a worker in any language can set one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from datetime import date
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler, model_validator

from cardmesh.text.language import Text

KEYWORD = "x-cardmesh"


@dataclass(frozen=True, eq=False)
class Mark:
    """Describes one field: `height: Annotated[float, Mark("Height", unit="cm", key=True)]`."""

    label: Text | None = None
    """What people call the field. Reports show it, and readers look for it in requests."""
    unit: Text | None = None
    _: KW_ONLY
    values: Mapping[str, Text] = field(default_factory=dict)
    """How each choice reads to people, by its JSON value (`"true"` and `"false"` for a bool)."""
    sensitive: bool = False
    """Redacted in logs, spans and events."""
    hidden: bool = False
    """Kept out of reports and prompts. Other tasks can take it, and callers can give it."""

    # On outputs.
    key: bool = False
    """A key figure: it is in the task's summary, and a report adds it if the answer lacks it."""
    notice: bool = False
    """Text that every report shows word for word."""
    reword: bool = False
    """With `notice`: a model that writes the answer may say it in its own words instead."""
    reply: bool = False
    """Markdown for the user. If it is a run's only result, it is the report, unchanged."""
    section: str = ""
    """The id of the team's report section that the field, and all inside it, belongs to."""

    # On inputs.
    words: Sequence[str] = ()
    """Other words that introduce the field in a request."""
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Other words for each choice, by its JSON value."""
    request: bool = False
    """The field takes the text of the request itself."""
    verbatim: bool = False
    """Only the user's own words can give the value. A model may not infer it."""
    fresh: bool = False
    """Never filled from an earlier turn of the conversation."""
    ask: Text | None = None
    """The question to put when the value is missing."""

    def __get_pydantic_json_schema__(
        self, core_schema: Any, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        said = {f.name: value for f in fields(self) if (value := getattr(self, f.name))}
        return {**handler(core_schema), KEYWORD: said}

    @classmethod
    def of(cls, schema: Mapping[str, Any]) -> Self:
        """The mark on a field's schema; an empty one if it has none."""
        said = schema.get(KEYWORD)
        if not isinstance(said, Mapping):
            return cls()
        return cls(**{f.name: said[f.name] for f in fields(cls) if f.name in said})


class Period(BaseModel):
    """A range of days, with both ends included."""

    model_config = ConfigDict(frozen=True, json_schema_extra={"format": "date-range"})

    start: date
    end: date

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end < self.start:
            raise ValueError(f"the period ends ({self.end}) before it starts ({self.start})")
        return self
