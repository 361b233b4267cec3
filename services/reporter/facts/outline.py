"""The shape of a result: its objects, lists and values, cut to a size that a report can hold."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

from cardmesh.schema.facts import Excerpt, Fact, facts_of, placed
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

from .ranking import ranked

_WIDTHS = (1000, 500, 200, 100, 40, 12, 4)
_FEW_ROWS = 3
_PARAGRAPH = 160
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
    rank: int = 0
    """How much this item of a list matters: 0 most."""

    @property
    def fact(self) -> Fact:
        return self.facts[0]

    @property
    def is_date(self) -> bool:
        return self.kind == "leaf" and bool(_DAY.fullmatch(self.fact.text))

    @property
    def is_prose(self) -> bool:
        """Whether it is a text that needs a paragraph of its own."""
        text = self.fact.text if self.kind == "leaf" else ""
        return len(text) > _PARAGRAPH or "\n" in text.strip() or bool(text and self.fact.mark.reply)

    def best(self, count: int) -> list[int]:
        """The places of the children that matter most, in order."""
        places = sorted(range(len(self.children)), key=lambda at: self.children[at].rank)
        return sorted(places[:count])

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
    data: Any, schema: Schema, task_id: str, language: str, limit: int, request: str
) -> tuple[Node | None, list[Fact]]:
    """The values of a result, about `limit` at most, and apart from them all its notices."""
    root = resolve(schema, schema)
    truncator = _Truncator(schema, limit, request)
    head = truncator.fit(data, root)
    facts = facts_of(head, schema, task_id=task_id, language=language)
    shown = {fact.pointer: fact for fact in facts if fact.text.strip() and not fact.mark.notice}
    top = _TreeBuilder(schema, language, shown, truncator).shape(head, root, "", "")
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

    def __init__(self, root: Schema, limit: int, request: str) -> None:
        self.cuts: dict[str, int] = {}
        self.ranks: dict[str, dict[int, int]] = {}
        """For each list of more than a few items, the rank of each place in it."""
        self._request = request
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
            if len(value) > min(width, _FEW_ROWS) and pointer not in self.ranks:
                self.ranks[pointer] = {at: n for n, at in enumerate(ranked(value, self._request))}
            places: Iterable[int] = range(len(value))
            if len(value) > width:
                self.cuts[pointer] = len(value) - width
                places = sorted(islice(self.ranks[pointer], width))
            return Excerpt(
                {
                    at: self._cut(
                        value[at], _item(schema, at, self._root), f"{pointer}/{at}", width
                    )
                    for at in places
                }
            )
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
    truncator: _Truncator

    def shape(
        self, value: Any, schema: Schema, pointer: str, label: str, rank: int = 0
    ) -> Node | None:
        sensitive = bool(schema) and Mark.of(schema).sensitive
        kind: Literal["list", "object"]
        if isinstance(value, list):
            kind = "list"
            ranks = self.truncator.ranks.get(pointer, {})
            inner = [
                self.shape(v, _item(schema, i, self.root), f"{pointer}/{i}", "", ranks.get(i, 0))
                for i, v in placed(value)
            ]
        elif isinstance(value, dict):
            kind = "object"
            inner = []
            for key, item in value.items():
                field, at = _field(schema, key, self.root), child_pointer(pointer, key)
                inner.append(self.shape(item, field, at, self._label(schema, key)))
        else:
            fact = self.facts.get(pointer)
            return (
                Node("leaf", label, facts=(fact,), sensitive=sensitive, rank=rank) if fact else None
            )
        children = tuple(child for child in inner if child)
        if kind == "object" and list(value) == ["start", "end"] and _are_two_days(children):
            ends = tuple(child.fact for child in children)
            return Node("leaf", label, facts=ends, sensitive=sensitive, rank=rank)
        more = self.truncator.cuts.get(pointer, 0)
        return (
            Node(kind, label, children, more=more, sensitive=sensitive, rank=rank)
            if children
            else None
        )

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
    return len(nodes) == 2 and all(node.is_date for node in nodes)
