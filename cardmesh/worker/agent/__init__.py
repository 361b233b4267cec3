"""A LangChain or LangGraph agent as a skill. LangGraph is imported only once one is run."""

import asyncio
import inspect
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from pydantic import BaseModel, Field

from cardmesh.errors import ModelUnavailable
from cardmesh.models.failures import InvalidRequest
from cardmesh.models.replies import parse_object
from cardmesh.schema import payloads, redaction
from cardmesh.schema.conversion import to_json
from cardmesh.schema.marks import KEYWORD
from cardmesh.schema.walking import masked
from cardmesh.worker.context import Context
from cardmesh.worker.skill import Callback

_TURN = "cardmesh.worker.agent.turn"

TEXT_SCHEMA = {"properties": {"text": {KEYWORD: {"reply": True}}}}
"""What an agent with no `output` gives, unless it has a response format of its own."""


class AgentTask(BaseModel):
    task: str = Field("", description="This agent's part of the request, if it is not all of it.")


def agent_function(
    agent: Any,
    input_type: type[BaseModel],
    output_type: type[BaseModel] | None,
    max_steps: int,
    without_model: Callable[..., Any] | None,
) -> Callable[..., Any]:
    plain = without_model and Callback(without_model)

    async def run(given: BaseModel, ctx: Context) -> Any:
        if not plain:
            return await take_turn(given, ctx)
        if ctx.model is None or not await ctx.model.calls_tools():
            return await plain(ctx, given)
        try:
            return await take_turn(given, ctx)
        except InvalidRequest as refusal:  # This is how most servers say that they take no tools.
            raise ModelUnavailable(str(refusal)) from None

    async def take_turn(given: BaseModel, ctx: Context) -> Any:
        if _TURN not in sys.modules:  # It takes a second, which the event loop cannot spare.
            await asyncio.to_thread(import_module, _TURN)
        from cardmesh.worker.agent.turn import Turn

        graph = agent
        if not hasattr(agent, "ainvoke"):
            if ctx.model is None:
                raise ModelUnavailable("this skill needs a model; set CARDMESH_MODEL")
            more = {"ctx": ctx} if "ctx" in inspect.signature(agent).parameters else {}
            graph = agent(await ctx.model.chat(), **more)
        clean = redaction.redact if ctx.model and ctx.model.redacts else redaction.without_concealed
        turn = Turn(graph, ctx, max_steps, clean, streams=output_type is None)
        answer = await turn.take(_message(given, ctx))
        if not isinstance(answer, str):
            return answer
        return parse_object(answer) if output_type else {"text": answer}

    run.__annotations__ = {"given": input_type, "ctx": Context, "return": output_type or Any}
    return run


def _message(given: BaseModel, ctx: Context) -> str:
    parts = [ctx.goal]
    part = given.task if isinstance(given, AgentTask) and given.task else ctx.instruction
    if part != ctx.goal:
        parts.append(f"Your part: {part}")
    if not isinstance(given, AgentTask):
        values = masked(to_json(given), given.model_json_schema())
        parts.append(f"Input: {payloads.dumps(values)}")
    return "\n\n".join(filter(None, parts))
