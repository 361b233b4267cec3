"""Rows that JSON holds in another shape: as keys of a map, or as places in parallel lists."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from cardmesh.schema.facts import Fact

_ITEM = re.compile(r"(.*)/(\d+)", re.DOTALL)
_DATE = re.compile(r"\d{4}-\d\d")
_AXIS_KEY = re.compile(r"(?i)/(?:labels|names|categories)$")

_Place = tuple[str, str]


def as_rows(facts: Sequence[Fact]) -> list[Fact]:
    """`facts` in the same order, each with its row's name in `about`."""
    return _along_axes(_by_keys(facts))


def _by_keys(facts: Sequence[Fact]) -> list[Fact]:
    """In `{"North": 5, "South": 7}` the keys are rows, if the data has them as values too."""
    values = {fact.value for fact in facts if isinstance(fact.value, str)}
    keys: dict[_Place, set[str]] = defaultdict(set)
    for fact in facts:
        keys[_owner(fact)].add(fact.label)
    maps = {place for place, labels in keys.items() if len(labels) > 1 and labels <= values}
    return [
        replace(fact, label=fact.about[-1], about=(*fact.about[:-1], fact.label))
        if fact.about and _owner(fact) in maps and not isinstance(fact.value, str)
        else fact
        for fact in facts
    ]


def _along_axes(facts: list[Fact]) -> list[Fact]:
    """A list of dates or labels names the items of each list of its length, beside or below it."""
    lists: dict[_Place, list[int]] = defaultdict(list)
    for at, fact in enumerate(facts):
        if item := _ITEM.fullmatch(fact.pointer):
            lists[fact.task_id, item[1]].append(at)
    axes = {
        (task_id, pointer.rpartition("/")[0], len(items)): [facts[at].text for at in items]
        for (task_id, pointer), items in lists.items()
        if all(_is_on_an_axis(facts[at].value, pointer) for at in items)
    }
    for (task_id, pointer), items in lists.items():
        owners = (pointer.rsplit("/", up)[0] for up in (1, 2))
        names = next(filter(None, (axes.get((task_id, o, len(items))) for o in owners)), [])
        for at, name in zip(items, names, strict=False):
            if not isinstance(facts[at].value, str):
                facts[at] = replace(facts[at], about=(*facts[at].about, name))
    return facts


def _is_on_an_axis(value: object, pointer: str) -> bool:
    return isinstance(value, str) and bool(_DATE.match(value) or _AXIS_KEY.search(pointer))


def _owner(fact: Fact) -> _Place:
    """The object that has the fact, or its list, as a member."""
    item = _ITEM.fullmatch(fact.pointer)
    return fact.task_id, (item[1] if item else fact.pointer).rpartition("/")[0]
