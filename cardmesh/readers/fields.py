"""An input field as readers see it: its kind, the words that introduce it, and its limits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar

from cardmesh.schema.marks import Mark
from cardmesh.schema.walking import Schema, matches, resolve
from cardmesh.text.language import Text
from cardmesh.text.spans import Found, any_of, follows

T = TypeVar("T")

Kind = Literal[
    "request", "name", "choice", "boolean", "number", "date", "time", "date-time", "date-range",
    "string", "other",
]  # fmt: skip

_LINK = (
    r"(?:\s(?:is|was|are|of|on|at|in|for|to|about|around|the)){0,2}"
    r"\s?(?:[:=]|是|为|于|在|有|约|大约)?\s?$"
)


def words_of(name: str) -> tuple[str, ...]:
    """The same for `unit_price`, `unitPrice` and "Unit price"."""
    return tuple(re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+", " ", name).lower().split())


@dataclass(frozen=True, eq=False)
class Field:
    """One field. For an array, `item` is the schema of each element; otherwise it is `schema`."""

    name: str
    schema: Schema
    item: Schema
    names: Sequence[str] = ()
    asked: bool = False
    """The text answers a question about this field."""

    @classmethod
    def of(
        cls, name: str, schema: Schema, root: Schema, names: Sequence[str], asked: bool = False
    ) -> "Field":
        schema = resolve(schema, root)
        many = _type_of(schema) == "array"
        item = resolve(schema.get("items", {}), root) if many else schema
        return cls(name, schema, item, names, asked)

    @property
    def many(self) -> bool:
        return _type_of(self.schema) == "array"

    @cached_property
    def mark(self) -> Mark:
        return Mark.of(self.schema)

    @cached_property
    def choices(self) -> list[Any]:
        options = (self.item, *self.item.get("anyOf", ()), *self.item.get("oneOf", ()))
        return [
            choice
            for option in options
            if not isinstance(option, bool)
            for choice in (option.get("enum") or [option.get("const")])
            if choice is not None
        ]

    @cached_property
    def kind(self) -> Kind:
        kind = _type_of(self.item)
        if self.mark.request and kind == "string" and not self.many:
            return "request"
        if kind == "boolean":
            return "boolean"
        if kind in ("integer", "number"):
            return "number"
        if self.choices:
            return "choice"
        moments: tuple[Kind, ...] = ("date", "time", "date-time", "date-range")
        for moment in moments:
            if self.item.get("format") == moment:
                return moment
        if kind == "string":
            return "name" if self.names else "string"
        return "other"

    @cached_property
    def name_words(self) -> tuple[str, ...]:
        return words_of(self.name)

    @property
    def is_id(self) -> bool:
        """Whether the field's numbers name things, so that no amount can be its value."""
        return self.name_words[-1:] in (("id",), ("ids",)) and not self.mark.unit

    @cached_property
    def cues(self) -> list[str]:
        """The words that introduce the field: its name, its label and its mark's words."""
        return [" ".join(self.name_words), *spellings(self.mark.label), *self.mark.words]

    def introduced(self, text: str, spans: Sequence[Found[T]], *also: str) -> list[Found[T]]:
        """The spans that come right after one of the field's cues, in a folded text."""
        pattern = re.compile(any_of([*self.cues, *also]) + _LINK)
        return [span for span in spans if follows(pattern, text, span)]

    def allows(self, value: Any) -> bool:
        """Whether `value`, which is of the field's kind, is within the field's limits."""
        if not self.many:
            return self.allows_item(value)
        return (
            self.schema.get("minItems", 1) <= len(value) <= self.schema.get("maxItems", len(value))
            and all(map(self.allows_item, value))
            and not (self.schema.get("uniqueItems") and len(distinct(value)) < len(value))
        )

    def allows_item(self, value: Any) -> bool:
        """Whether one value, or one element of an array, is within the field's limits."""
        limit = self.item.get
        if self.choices and value not in self.choices:
            return False
        if isinstance(value, str):
            return bool(
                limit("minLength", 1) <= len(value) <= limit("maxLength", len(value))
                and ("pattern" not in self.item or matches(self.item["pattern"], value))
            )
        if self.kind == "number":
            steps = value / limit("multipleOf", value or 1)
            return bool(
                (isinstance(value, int) or _type_of(self.item) == "number")
                and limit("minimum", value) <= value <= limit("maximum", value)
                and value > limit("exclusiveMinimum", float("-inf"))
                and value < limit("exclusiveMaximum", float("inf"))
                and steps == int(steps)
            )
        return True

    def settle(self, values: Sequence[Any]) -> Any:
        """The field's value if the text offers these; None if they do not settle it."""
        values = distinct(values)
        if None in values or not values:
            return None
        if self.many:
            return values
        return values[0] if len(values) == 1 else None


def spellings(text: Text | None) -> list[str]:
    """`text` in each language that it has."""
    if not text:
        return []
    return [text] if isinstance(text, str) else list(text.values())


def distinct(values: Sequence[T]) -> list[T]:
    """`values` in order, with no repeats."""
    return list({repr(value): value for value in values}.values())


def _type_of(schema: Schema) -> str:
    kind = schema.get("type")
    if kind is None:  # `int | float`, or a Decimal, which may also come as a string.
        options = [o.get("type") for o in schema.get("anyOf", ()) if not isinstance(o, bool)]
        return "number" if "number" in options else ""
    return kind if isinstance(kind, str) else next((k for k in kind if k != "null"), "")
