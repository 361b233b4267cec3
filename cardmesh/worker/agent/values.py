"""Storing a graph's values so that a growing list of messages is not stored again at each step.

Each distinct item is stored once. A list is a link to its last item and to the list before that, so
lists that begin alike share their beginning, whichever channel or sub-graph holds them.
"""

from collections.abc import Callable
from typing import Any

from langgraph.checkpoint.serde.base import SerializerProtocol

Reference = int | list[int] | dict[str, Any]
"""An item's number, a list's last link in brackets, or a dict of references."""

_NO_LINK = -1


class Values:
    def __init__(self, record: Callable[..., None]) -> None:
        """`record` stores a new item or link, and must then pass it to `add_item` or `add_link`."""
        self._record = record
        self._items: list[tuple[str, bytes]] = []
        self._links: list[tuple[int, int]] = []
        self._numbers: dict[object, int] = {}

    def add_item(self, kind: str, content: bytes) -> None:
        self._numbers[kind, content] = len(self._items)
        self._items.append((kind, content))

    def add_link(self, before: int, item: int) -> None:
        self._numbers[before, item] = len(self._links)
        self._links.append((before, item))

    def put(self, value: Any, serde: SerializerProtocol) -> Reference:
        if type(value) is list:
            link = _NO_LINK
            for item in value:
                link = self._number("link", link, self._number("item", *serde.dumps_typed(item)))
            return [link]
        is_state = type(value) is dict and all(type(key) is str for key in value)
        if is_state and any(type(inner) is list for inner in value.values()):
            return {key: self.put(inner, serde) for key, inner in value.items()}
        return self._number("item", *serde.dumps_typed(value))

    def get(self, reference: Reference, serde: SerializerProtocol) -> Any:
        if isinstance(reference, dict):
            return {key: self.get(inner, serde) for key, inner in reference.items()}
        if isinstance(reference, int):
            return serde.loads_typed(self._items[reference])
        items, [link] = [], reference
        while link != _NO_LINK:
            link, item = self._links[link]
            items.append(self.get(item, serde))
        return items[::-1]

    def _number(self, kind: str, *key: object) -> int:
        if key not in self._numbers:
            self._record(kind, *key)
        return self._numbers[key]
