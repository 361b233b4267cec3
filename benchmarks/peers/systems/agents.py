"""LangChain's ways to lead three specialists. None has a checkpointer."""

import json
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from langchain.agents import create_agent
from langchain.tools import BaseTool, tool
from langchain_openai import ChatOpenAI
from langgraph.graph.state import CompiledStateGraph
from langgraph_supervisor import create_supervisor

from benchmarks.peers.systems.backend import Backend, Handler
from benchmarks.peers.workloads import LOOKUPS, TRIP_GOAL, Lookup
from cardmesh import v1 as pb

LEAD = "You lead a team of travel specialists. Use them to answer the request."
SPECIALIST = "You are a travel specialist. Use your tool to answer."


def remote_tool(backend: Backend, lookup: Lookup) -> BaseTool:
    @tool(lookup.tool, description=lookup.description)
    async def look_up(city: str) -> str:
        return await backend.call(uuid.uuid4().hex, "t1", lookup.worker, TRIP_GOAL, city=city)

    return look_up


def local_tool(lookup: Lookup) -> BaseTool:
    @tool(lookup.tool, description=lookup.description)
    async def look_up(city: str) -> str:
        return json.dumps({lookup.field: lookup.figure})

    return look_up


def as_tool(agent: CompiledStateGraph, lookup: Lookup) -> BaseTool:
    @tool(f"ask_{lookup.worker}", description=lookup.description)
    async def ask(query: str) -> str:
        return await answer(agent, query)

    return ask


async def answer(agent: CompiledStateGraph, request: str) -> str:
    state = await agent.ainvoke({"messages": [{"role": "user", "content": request}]})
    return state["messages"][-1].text


def handler(agent: CompiledStateGraph) -> Handler:
    async def run(request: pb.CreateRunRequest) -> pb.Run:
        report = pb.Report(markdown=await answer(agent, request.goal))
        return pb.Run(state=pb.RUN_STATE_SUCCEEDED, report=report)

    return run


@asynccontextmanager
async def handlers(backend: Backend, settings: dict[str, Any]) -> AsyncIterator[dict[str, Handler]]:
    model = ChatOpenAI(model="scripted", base_url=settings["model"], api_key="scripted")
    specialists = [
        create_agent(
            model, [remote_tool(backend, each)], system_prompt=SPECIALIST, name=each.worker
        )
        for each in LOOKUPS
    ]
    agents = {
        "supervisor": create_supervisor(specialists, model=model, prompt=LEAD).compile(),
        "sub-agents": create_agent(
            model, list(map(as_tool, specialists, LOOKUPS)), system_prompt=LEAD
        ),
        "one-agent": create_agent(model, list(map(local_tool, LOOKUPS)), system_prompt=SPECIALIST),
    }
    yield {name: handler(agent) for name, agent in agents.items()}
