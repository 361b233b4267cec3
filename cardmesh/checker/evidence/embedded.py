"""Data that arrives inside a string: JSON, a delimited table, or lines of `label: value`."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cardmesh.schema.facts import Fact, facts_of
from cardmesh.text.numbers import with_decimal_point

_PAIR = re.compile(r"[\s#*-]*([^:：]{1,60}?)(?::\s|：)\s*(\S.*)")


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
