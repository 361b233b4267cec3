"""The shape of a result: its objects, lists and values, cut to a size that a report can hold."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

from cardmesh.schema.facts import Fact, facts_of
from cardmesh.schema.marks import Mark
from cardmesh.schema.walking import (
    Schema,
    child_pointer,
    field_schema,
    has_mark,
    item_schema,
    resolve,
)
from cardmesh.text.language import localize

_WIDTHS = (200, 40, 12, 4)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Node:
    """A part of a result. A leaf has one fact, or the two ends of a period."""

    kind: Literal["leaf", "list", "object"]
    label: str
    children: tuple["Node", ...] = ()
    facts: tuple[Fact, ...] = ()
    more: int = 0
    """How many children were cut."""
    sensitive: bool = False

    @property
    def fact(self) -> Fact:
        return self.facts[0]

    def leaves(self) -> Iterator["Node"]:
        if self.kind == "leaf":
            yield self
        for child in self.children:
            yield from child.leaves()

    def keeping(self, wanted: Callable[[Fact], bool], *, is_row: bool = False) -> "Node | None":
        """This node with only the wanted facts, and the cells that name their rows."""
        if self.kind == "leaf":
            return self if wanted(self.fact) else None
        kept = [child.keeping(wanted, is_row=self.kind == "list") for child in self.children]
        first = next((leaf for child in kept if child for leaf in child.leaves()), None)
        if first is None:
            return None
        if is_row:
            kept = [
                child or (whole if whole.names(first.fact) else None)
                for child, whole in zip(kept, self.children, strict=True)
            ]
        return replace(self, children=tuple(child for child in kept if child))

    def names(self, other: Fact) -> bool:
        """Whether this is a leaf that says what `other` is about."""
        if self.kind != "leaf":
            return False
        return self.fact.text in other.about or f"{self.label} {self.fact.text}" in other.about


def outline(
    data: Any, schema: Schema, task_id: str, language: str, limit: int
) -> tuple[Node | None, list[Fact]]:
    """The values of a result, about `limit` at most, and apart from them all its notices."""
    root = resolve(schema, schema)
    truncator = _Truncator(schema, limit)
    head = truncator.fit(data, root)
    facts = facts_of(head, schema, task_id=task_id, language=language)
    shown = {fact.pointer: fact for fact in facts if fact.text.strip() and not fact.mark.notice}
    top = _TreeBuilder(schema, language, shown, truncator.cuts).shape(head, root, "", "")
    if truncator.cuts and has_mark(schema, "notice"):  # A notice counts even in a row that was cut.
        facts = facts_of(_notices(data, root, schema), schema, task_id=task_id, language=language)
    return top, [f for f in facts if f.mark.notice and f.text.strip() and f.value is not False]


def readable(name: str) -> str:
    """An identifier as a label: `unit_price` and `UnitPrice` give "Unit price"."""
    if not re.fullmatch(r"[a-z]+(?:[_ ][a-z0-9]+)*|[A-Z]?[a-z]+(?: ?[A-Z][a-z]+)*", name):
        return name
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).capitalize()


def _field(schema: Schema, key: str, root: Schema) -> Schema:
    inner = field_schema(schema, key)
    return resolve(inner, root) if inner else {}


def _item(schema: Schema, index: int, root: Schema) -> Schema:
    return resolve(item_schema(schema, index), root)


def _notices(value: Any, schema: Schema, root: Schema) -> Any:
    """`value` with all but its notices emptied, and each of them still at its pointer."""
    if not schema:
        return None
    if Mark.of(schema).notice:
        return value
    if isinstance(value, list):
        return [_notices(item, _item(schema, n, root), root) for n, item in enumerate(value)]
    if isinstance(value, dict):
        kept = {k: _notices(v, _field(schema, k, root), root) for k, v in value.items() if v}
        return {key: inner for key, inner in kept.items() if inner}
    return None


class _TooLarge(Exception):
    pass


class _Truncator:
    """Shortens every list and map alike. A field that the schema declares is never cut."""

    def __init__(self, root: Schema, limit: int) -> None:
        self.cuts: dict[str, int] = {}
        self._root = root
        self._limit = limit
        self._left = 0.0

    def fit(self, data: Any, schema: Schema) -> Any:
        for width in _WIDTHS:
            self.cuts, self._left = {}, self._limit
            with suppress(_TooLarge):
                return self._cut(data, schema, "", width)
        self.cuts, self._left = {}, float("inf")
        return self._cut(data, schema, "", 1)

    def _cut(self, value: Any, schema: Schema, pointer: str, width: int) -> Any:
        if schema and Mark.of(schema).hidden:
            return None
        self._left -= 1
        if self._left < 0:
            raise _TooLarge
        if isinstance(value, list):
            if len(value) > width:
                self.cuts[pointer] = len(value) - width
            return [
                self._cut(item, _item(schema, index, self._root), f"{pointer}/{index}", width)
                for index, item in enumerate(value[:width])
            ]
        if not isinstance(value, dict):
            return value
        declared = schema.get("properties", {})
        room = max(width, 40) if width > 1 or not pointer else width
        others = set(islice((key for key in value if key not in declared), room))
        kept = {
            k: self._cut(v, _field(schema, k, self._root), child_pointer(pointer, k), width)
            for k, v in value.items()
            if k in declared or k in others
        }
        if len(kept) < len(value):
            self.cuts[pointer] = len(value) - len(kept)
        return kept


@dataclass(frozen=True)
class _TreeBuilder:
    root: Schema
    language: str
    facts: Mapping[str, Fact]
    cuts: Mapping[str, int]

    def shape(self, value: Any, schema: Schema, pointer: str, label: str) -> Node | None:
        sensitive = bool(schema) and Mark.of(schema).sensitive
        kind: Literal["list", "object"]
        if isinstance(value, list):
            kind = "list"
            inner = [
                self.shape(v, _item(schema, i, self.root), f"{pointer}/{i}", "")
                for i, v in enumerate(value)
            ]
        elif isinstance(value, dict):
            kind = "object"
            inner = []
            for key, item in value.items():
                field, at = _field(schema, key, self.root), child_pointer(pointer, key)
                inner.append(self.shape(item, field, at, self._label(schema, key)))
        else:
            fact = self.facts.get(pointer)
            return Node("leaf", label, facts=(fact,), sensitive=sensitive) if fact else None
        children = tuple(child for child in inner if child)
        if kind == "object" and list(value) == ["start", "end"] and _are_two_days(children):
            ends = tuple(child.fact for child in children)
            return Node("leaf", label, facts=ends, sensitive=sensitive)
        more = self.cuts.get(pointer, 0)
        return Node(kind, label, children, more=more, sensitive=sensitive) if children else None

    def _label(self, schema: Schema, key: str) -> str:
        declared = schema.get("properties", {}).get(key)
        if not isinstance(declared, Mapping):
            # The keys of a map are data. With no schema at all, they are most likely names.
            choice = localize(Mark.of(schema).values.get(key), self.language)
            return choice or (key if schema.get("additionalProperties") else readable(key))
        label = localize(Mark.of(resolve(declared, self.root)).label, self.language)
        title = str(declared.get("title", ""))
        is_own_title = title and title != key.replace("_", " ").title()
        return label or (title if is_own_title else readable(key))


def _are_two_days(nodes: tuple[Node, ...]) -> bool:
    return len(nodes) == 2 and all(n.kind == "leaf" and _DAY.fullmatch(n.fact.text) for n in nodes)
