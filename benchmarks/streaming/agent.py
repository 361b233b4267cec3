"""The agent that both systems run. As a program, it is the agent alone in one process.

It then takes a turn for each line that it reads, and prints the seconds to its first word and its
end. It runs in the peers' environment.
"""

import asyncio
import sys
import time
import uuid
from typing import Any

from langchain.agents import create_agent

GOAL = "What do bolts, nuts and washers cost?"


async def price(item: str) -> int:
    """The price of an item, in cents."""
    return len(item)


def build(model: Any, **options: Any) -> Any:
    return create_agent(model, [price], **options)


async def main(base_url: str, database: str) -> None:
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

    async with AsyncPostgresSaver.from_conn_string(database) as saver:
        await saver.setup()
        model = ChatOpenAI(model="scripted", base_url=base_url, api_key="scripted")
        agent = build(model, checkpointer=saver)
        while await asyncio.to_thread(sys.stdin.readline):
            started, config = time.perf_counter(), {"thread_id": uuid.uuid4().hex}
            parts = agent.astream({"messages": [GOAL]}, config, stream_mode="messages")
            words = [time.perf_counter() async for m, _ in parts if m.type != "tool" and m.text]
            print(words[0] - started, time.perf_counter() - started, flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
