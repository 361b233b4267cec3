"""A worker for the recorded airline conversations. Its tools give what they gave then."""

import json
import os
import re
from functools import cache
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import StructuredTool
from langgraph.config import get_config

from cardmesh import Worker

WRITES = ("book_", "cancel_", "send_", "update_")


@cache
def conversations(folder):
    """Each by its id, which is put before its first message so that it can be told from others."""
    found = {}
    for line in (folder / "airline.jsonl").read_text().splitlines():
        row = json.loads(line)
        messages = found[row["id"]] = row["messages"]
        messages[0]["content"] = f"<{row['id']}> {messages[0]['content']}"
        while messages[-1]["role"] != "assistant" or messages[-1].get("tool_calls"):
            messages.pop()  # The recording ends before the reply to these.
    return found


def id_in(first_message):
    return re.match("<(.*?)>", first_message)[1]


def _tool(folder, name, description, parameters):
    async def run(**arguments):
        said = get_config()["configurable"]["__pregel_read"]("messages")
        conversation = id_in(said[0].text)
        with Path(os.environ["AIRLINE_CALLS"]).open("a") as log:
            log.write(json.dumps([conversation, len(said), name, arguments]) + "\n")
        return conversations(folder)[conversation][len(said)]["content"]

    return StructuredTool(name=name, description=description, args_schema=parameters, coroutine=run)


def _agent(model):
    folder = Path(os.environ["AIRLINE_DATA"])
    lines = (folder / "airline_tools.jsonl").read_text().splitlines()
    tools = [_tool(folder, **json.loads(line)) for line in lines]
    held = {tool.name: True for tool in tools if tool.name.startswith(WRITES)}
    return create_agent(
        model,
        tools,
        system_prompt=(folder / "airline_policy.md").read_text(),
        middleware=[HumanInTheLoopMiddleware(held)] if os.environ["AIRLINE_APPROVES"] else [],
    )


worker = Worker("airline", "Books, changes and cancels flights")
worker.agent(_agent, side_effects=True)
