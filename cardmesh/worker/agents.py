"""A LangChain agent as a skill's function."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, Field

from cardmesh.errors import Invalid, ModelUnavailable
from cardmesh.models.replies import parse_object, without_thinking
from cardmesh.schema import payloads, redaction
from cardmesh.schema.conversion import to_json
from cardmesh.schema.walking import masked
from cardmesh.worker.context import Context


class AgentTask(BaseModel):
    task: str = Field("", description="This agent's part of the request, if it is not all of it.")


def agent_function(
    agent: Any, input_type: type[BaseModel], output_type: type[BaseModel] | None
) -> Callable[..., Any]:
    async def run(given: BaseModel, ctx: Context) -> Any:
        from langchain.agents.structured_output import StructuredOutputError
        from langgraph.errors import GraphRecursionError

        runnable = agent
        if not hasattr(agent, "ainvoke"):
            if ctx.model is None:
                raise ModelUnavailable("this skill needs a model; set CARDMESH_MODEL")
            runnable = agent(await ctx.model.chat())
        message = {"role": "user", "content": _message(given, ctx)}
        try:
            # LangChain's own limit lets an agent call its tools thousands of times.
            state = await runnable.ainvoke({"messages": [message]}, {"recursion_limit": 50})
        except StructuredOutputError as error:
            raise Invalid(str(error)) from None
        except GraphRecursionError:
            raise Invalid("the agent kept calling tools, and never answered") from None
        if (structured := state.get("structured_response")) is not None:
            return structured
        if not (text := without_thinking(state["messages"][-1].text)):
            raise Invalid("the answer was empty")
        return parse_object(text) if output_type else {"text": text}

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
    parts += [f"{question} {answer}" for question, answer in ctx.answers]
    if ctx.feedback:
        parts.append(f"Your last answer was refused: {ctx.feedback}")
    clean = redaction.redact if ctx.model and ctx.model.redacts else redaction.without_concealed
    return clean("\n\n".join(filter(None, parts)))
