"""The model that every system talks to. It makes no mistake and no needless call."""

import json
import re
from typing import Any

from benchmarks.peers.workloads import CITY, LOOKUPS, Lookup
from cardmesh.testing import Reply

Request = dict[str, Any]


class Script:
    """What a ScriptedModel answers. It repeats only figures that the system has shown it."""

    def __init__(self) -> None:
        self.delay = 0.0

    def __call__(self, request: Request) -> Reply:
        said = "\n".join(str(message.get("content") or "") for message in request["messages"])
        if "tools" not in request:
            return Reply(_report(said), delay=self.delay)
        if calls := _calls_left(request, said):
            one_at_a_time = request.get("parallel_tool_calls") is False
            return Reply(tool_calls=calls[:1] if one_at_a_time else calls, delay=self.delay)
        return Reply(_answer(said), delay=self.delay)


def input_tokens(request: Request) -> int:
    """Four bytes to a token. A schema for the reply is counted, as tool definitions are."""
    parts = [request.get(key, "") for key in ("messages", "tools", "response_format")]
    return len(json.dumps(parts, ensure_ascii=False).encode()) // 4


def _report(prompt: str) -> str:
    cells = re.findall(r"^(A\d+) .*?(\w+) = ", prompt, re.MULTILINE)
    return " ".join(f"The {name.lower()} is {{{cell}}}." for cell, name in cells)


def _calls_left(request: Request, said: str) -> list[tuple[str, dict[str, str]]]:
    """A call to each tool on offer that leads to a figure which is still missing."""
    tools = [tool["function"] for tool in request["tools"]]
    return [
        (tool["name"], _arguments(tool))
        for lookup in LOOKUPS
        for tool in tools
        if tool["name"].endswith((lookup.worker, lookup.tool)) and not _figure(lookup, said)
    ]


def _arguments(tool: dict[str, Any]) -> dict[str, str]:
    values = {"city": CITY, "query": f"Look up {CITY}"}
    return {name: values[name] for name in tool["parameters"].get("properties", {})}


def _answer(said: str) -> str:
    figures = {each.field: _figure(each, said) for each in LOOKUPS}
    return " ".join(f"The {field} is {figure}." for field, figure in figures.items() if figure)


def _figure(lookup: Lookup, said: str) -> str | None:
    """From a tool's JSON or a specialist's sentence."""
    match = re.search(rf'{lookup.field}(?:": ?| is )(\d+)', said)
    return match[1] if match else None
