"""The model that every system talks to. It makes no mistake and no needless call."""

import json
import re
from typing import Any

from benchmarks.peers.workloads import CITY, LOOKUPS
from cardmesh.testing import Reply

Request = dict[str, Any]


class Script:
    """What a ScriptedModel answers. It repeats only figures that the system has shown it."""

    def __init__(self) -> None:
        self.delay = 0.0

    def __call__(self, request: Request) -> Reply:
        said = "\n".join(str(message.get("content") or "") for message in request["messages"])
        if "tools" not in request:
            reply = _report(said) if "Facts for section" in said else _plan()
            return Reply(json.dumps(reply), delay=self.delay)
        if calls := _calls_left(request):
            one_at_a_time = request.get("parallel_tool_calls") is False
            return Reply(tool_calls=calls[:1] if one_at_a_time else calls, delay=self.delay)
        return Reply(_answer(said), delay=self.delay)


def input_tokens(request: Request) -> int:
    """Four bytes to a token. A schema for the reply is counted, as tool definitions are."""
    parts = [request.get(key, "") for key in ("messages", "tools", "response_format")]
    return len(json.dumps(parts, ensure_ascii=False).encode()) // 4


def _plan() -> dict[str, Any]:
    tasks = [
        {"id": f"t{n}", "skill": f"{each.worker}.{each.tool}", "input": {"city": CITY}}
        for n, each in enumerate(LOOKUPS, 1)
    ]
    return {"understanding": f"Three figures for a trip to {CITY}.", "tasks": tasks}


def _report(prompt: str) -> dict[str, str]:
    sections = {}
    for part in prompt.split("Facts for section ")[1:]:
        facts = re.findall(r"^(\{f\d+\}) .*?(\w+) = ", part, re.MULTILINE)
        sentences = (f"The {name.lower()} is {fact}." for fact, name in facts)
        sections[part.partition(":")[0]] = " ".join(sentences)
    return sections


def _calls_left(request: Request) -> list[tuple[str, dict[str, str]]]:
    """A call to each tool on offer that has not been called yet."""
    calls = (call for message in request["messages"] for call in message.get("tool_calls") or ())
    called = {call["function"]["name"] for call in calls}
    tools = sorted((tool["function"] for tool in request["tools"]), key=lambda tool: tool["name"])
    return [(tool["name"], _arguments(tool)) for tool in tools if tool["name"] not in called]


def _arguments(tool: dict[str, Any]) -> dict[str, str]:
    values = {"city": CITY, "query": f"Look up {CITY}"}
    return {name: values[name] for name in tool["parameters"].get("properties", {})}


def _answer(said: str) -> str:
    found = (re.search(rf'({each.field})(?:": ?| is )(\d+)', said) for each in LOOKUPS)
    return " ".join(f"The {match[1]} is {match[2]}." for match in found if match)
