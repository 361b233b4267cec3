"""Data in other shapes, made into rows: tables inside strings, keyed maps and parallel lists."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cardmesh.schema.facts import Fact, facts_of
from cardmesh.text.numbers import with_decimal_point

_PAIR = re.compile(r"[\s#*-]*([^:：]{1,60}?)(?::\s|：)\s*(\S.*)")
_ITEM = re.compile(r"(.*)/(\d+)", re.DOTALL)
_DATE = re.compile(r"\d{4}-\d\d")
_AXIS_KEY = re.compile(r"(?i)/(?:labels|names|categories)$")

_Place = tuple[str, str]


def unpacked(fact: Fact) -> Iterator[Fact]:
    """The facts inside `fact`'s string, whose pointers go on from its own; else `fact` itself."""
    data = _parse(fact.value) if isinstance(fact.value, str) else None
    if data is None:
        yield fact
        return
    for inner in facts_of(data, task_id=fact.task_id):
        yield replace(
            inner,
            pointer=fact.pointer + inner.pointer,
            label=inner.label or fact.label,
            about=(*fact.about, *inner.about),
        )


def _parse(text: str) -> Any:
    text = text.lstrip("\ufeff").strip()
    if text.startswith(("{", "[")):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass
    if "\n" not in text and "\r" not in text:
        return None
    lines = [line for line in text.splitlines() if line.strip(" \t-|:=")]
    start, rows = _table(lines)
    pairs = [_PAIR.fullmatch(line) for line in lines[:start]]
    rest = [
        {pair[1]: _typed(pair[2])} if pair else line
        for pair, line in zip(pairs, lines, strict=False)
    ]
    return [rest, rows] if rows or any(pairs) else None


def _table(lines: list[str]) -> tuple[int, list[dict[str, Any]]]:
    """The line at which a table starts that runs to the end, and its rows."""
    for delimiter in "\t;|,":
        if not lines or delimiter not in lines[-1]:
            continue
        try:
            rows = [next(csv.reader([line.strip(" |")], delimiter=delimiter)) for line in lines]
        except (csv.Error, StopIteration):
            continue
        start = len(rows)
        while start and len(rows[start - 1]) == len(rows[-1]) and lines[start - 1][0] != "#":
            start -= 1
        if len(rows) - start < 2 or len(rows[-1]) < 2:
            continue
        header = [cell.strip() for cell in rows[start]]
        if any(len(cell) > 40 or ": " in cell or cell.endswith((".", "。")) for cell in header):
            continue
        keys = [cell + " " * header[:index].count(cell) for index, cell in enumerate(header)]
        return start, [dict(zip(keys, map(_typed, row), strict=True)) for row in rows[start + 1 :]]
    return len(lines), []


def _typed(cell: str) -> Any:
    cell = cell.strip()
    if number := re.fullmatch(r"(-?)([0-9][0-9,]{0,40}(?:\.[0-9]+)?)([eE][-+]?[0-9]{1,2})?", cell):
        digits = with_decimal_point(number[2], ".") or with_decimal_point(number[2], ",")
        with suppress(ValueError):  # JSON refuses 007, which is a code.
            return json.loads(f"{number[1]}{digits}{number[3] or ''}")
    return {"true": True, "false": False}.get(cell.lower(), cell)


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
