"""BFCL's requests, as workers that note their calls and keys that say which calls are right."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations, zip_longest
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from benchmarks.decisions.sets import json_schema, model_for
from benchmarks.routing.matcher import half_of, read_rows
from cardmesh import Worker

Call = tuple[str, dict[str, Any]]

_LEFT_OUT = ""


class Done(BaseModel):
    done: bool = True


@dataclass(frozen=True)
class Case:
    id: str
    kind: str
    text: str
    functions: Sequence[dict[str, Any]]
    """Each with a `name`, a `description`, and a JSON Schema of its `parameters`."""
    key: Sequence[dict[str, dict[str, list[Any]]]]
    """The right calls, with the values that count as right for each argument."""

    def worker(self, calls: list[Call]) -> Worker:
        """The functions as skills, which add each call that they get to `calls`."""
        worker = Worker("tools")
        for function in self.functions:
            skill = _noting(function, calls)
            worker.skill(name=function["name"], description=function["description"])(skill)
        return worker

    def right_calls(self) -> list[Call]:
        return [(name, _first(allowed)) for call in self.key for name, allowed in call.items()]

    def is_right(self, calls: Sequence[Call]) -> bool:
        """Whether these are the key's calls, in any order."""
        wanted = [each for call in self.key for each in call.items()]
        return len(calls) == len(wanted) and any(
            all(
                name == right and _allows(allowed, values)
                for (name, values), (right, allowed) in zip(order, wanted, strict=True)
            )
            for order in permutations(calls)
        )


def read_cases(data: Path, half: str = "all", longest: int | None = None) -> list[Case]:
    """In a seeded order that takes the kinds in turn, so that any first few have some of each."""
    kinds = defaultdict(list)
    for row in half_of(read_rows(data / "calls/bfcl_calls.jsonl"), half):
        if longest and len(json.dumps([row["text"], row["functions"]])) > longest:
            continue
        functions = [f | {"parameters": json_schema(f["parameters"])} for f in row["functions"]]
        kinds[row["kind"]].append(Case(row["id"], row["kind"], row["text"], functions, row["key"]))
    return [case for turn in zip_longest(*kinds.values()) for case in turn if case]


def _noting(function: dict[str, Any], calls: list[Call]) -> Any:
    async def skill(given):
        calls.append((function["name"], given.model_dump()))
        return Done()

    skill.__annotations__ = {"given": model_for("Input", function["parameters"]), "return": Done}
    return skill


def _first(allowed: Any) -> Any:
    """A right value. In a key, each field of an object lists the values that it may have."""
    if isinstance(allowed, list):
        return [_first(item) for item in allowed]
    if not isinstance(allowed, dict):
        return allowed
    given = {name: [v for v in values if v != _LEFT_OUT] for name, values in allowed.items()}
    return {name: _first(values[0]) for name, values in given.items() if values}


def _allows(allowed: Any, value: Any) -> bool:
    """Compares as BFCL does: case, spaces and some punctuation do not count in a string."""
    if isinstance(allowed, dict):
        return (
            isinstance(value, dict)
            and value.keys() <= allowed.keys()
            and all(
                any(_allows(each, value.get(name, _LEFT_OUT)) for each in values or [_LEFT_OUT])
                for name, values in allowed.items()
            )
        )
    if isinstance(allowed, list):
        same_length = isinstance(value, list) and len(value) == len(allowed)
        return same_length and all(map(_allows, allowed, value))
    if isinstance(allowed, str) and isinstance(value, str):
        ignored = str.maketrans("", "", " ,./-_*^")
        return allowed.translate(ignored).lower() == value.translate(ignored).lower()
    return bool(allowed == value)
