"""LangGraph with PostgreSQL checkpoints: one node for each task, one thread for each run."""

import operator
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Annotated, Any, TypedDict

from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from benchmarks.peers.systems.backend import Backend, Handler, Results, finished
from benchmarks.peers.workloads import D, Step, W
from cardmesh import v1 as pb

POOL_SIZE = 16
CONNECTION = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}


class State(TypedDict, total=False):
    run_id: str
    results: Annotated[Results, operator.or_]
    report: str


def graph_of(backend: Backend, steps: list[Step]) -> StateGraph:
    def node(step: Step):
        async def call(state: State) -> State:
            return {"results": await backend.step(state["run_id"], step, state["results"])}

        return call

    graph = StateGraph(State)
    for step in steps:
        graph.add_node(step.id, node(step))
        graph.add_edge(step.source or START, step.id)
    return graph


def w_graph(backend: Backend) -> StateGraph:
    async def reporter(state: State) -> State:
        return {"report": await backend.report(state["run_id"], W, state["results"])}

    return graph_of(backend, W).add_node(reporter).add_edge(W[-1].id, "reporter")


def d_with_subgraph(backend: Backend) -> StateGraph:
    """As one node, the chain does not wait for the long task at the end of the first step."""
    chain = graph_of(backend, D[1:]).compile()
    return graph_of(backend, D[:1]).add_node("chain", chain).add_edge(START, "chain")


def handler(graph: Callable[[], CompiledStateGraph], steps: list[Step], **options: str) -> Handler:
    async def run(request: pb.CreateRunRequest) -> pb.Run:
        config = {"configurable": {"thread_id": request.request_id}}
        state = await graph().ainvoke({"run_id": request.request_id}, config, **options)
        return finished(steps, state["results"], state.get("report", ""))

    return run


@asynccontextmanager
async def handlers(backend: Backend, settings: dict[str, Any]) -> AsyncIterator[dict[str, Handler]]:
    url = settings["database"]
    async with (
        AsyncPostgresSaver.from_conn_string(url) as saver,
        AsyncConnectionPool(url, min_size=POOL_SIZE, kwargs=CONNECTION, open=False) as pool,
    ):
        await saver.setup()
        w = w_graph(backend).compile(saver)
        d = graph_of(backend, D).compile(saver)
        wrapped = d_with_subgraph(backend).compile(saver)

        def w_on_pool() -> CompiledStateGraph:
            # A saver does one write at a time even on a pool, so each run is given its own.
            return w.copy({"checkpointer": AsyncPostgresSaver(pool)})

        yield {
            "w": handler(lambda: w, W),
            "w-sync": handler(lambda: w, W, durability="sync"),
            "w-pool": handler(w_on_pool, W, durability="sync"),
            "d": handler(lambda: d, D),
            "d-sync": handler(lambda: d, D, durability="sync"),
            "d-subgraph": handler(lambda: wrapped, D, durability="sync"),
        }
