"""Making each of an agent's tool calls a step, so that it runs once.

A checkpoint is not enough: LangGraph runs a whole node again, and one node may make several calls.
Nor does LangChain have a hook that can answer for a tool at any depth of sub-agents. So importing
this module wraps `BaseTool.run` and `arun`. Outside an agent's turn they are unchanged.
"""

import asyncio
import base64
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.errors import GraphBubbleUp
from pydantic import ValidationError

from cardmesh.errors import Ask, Decline, Fail, Retry
from cardmesh.transport.threads import wait_from_thread
from cardmesh.worker.steps import Step, Steps

_SERDE = JsonPlusSerializer()
_SAFE_TO_REPEAT = (GraphBubbleUp, ValidationError, Ask, Decline, Fail, Retry)
"""An interrupt, arguments that were refused, or the author's word that nothing happened."""


class ToolCalls:
    def __init__(self, steps: Steps, *, reuses_results: bool) -> None:
        """If it `reuses_results`, a new call that is just like a finished one is not run."""
        self.loop = asyncio.get_running_loop()
        self._steps = steps
        self._finished = {
            (step.name, step.arguments_json): step
            for step in steps.all.values()
            if reuses_results and step.state == "done"
        }

    @contextmanager
    def recording(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def is_inside_a_tool(self, namespace: str) -> bool:
        running = (step for step in self._steps.all.values() if step.state == "open")
        return any(f"{namespace}|".startswith(f"{namespace_of(step)}|") for step in running)

    async def begin(self, tool: BaseTool, given: Any, options: dict[str, Any]) -> Step:
        call_id = options["tool_call_id"]
        namespace = (options.get("config") or {}).get("configurable", {}).get("checkpoint_ns", "")
        shown = tool._filter_injected_args(given) if isinstance(given, dict) else {"input": given}
        arguments = json.dumps(shown, ensure_ascii=False, default=str)
        step = Step(f"{namespace} {call_id}", tool.name, arguments, call_id)
        if like := self._finished.get((tool.name, arguments)):
            return Step(step.key, step.name, arguments, call_id, "done", text=like.text)
        return await self._steps.begin(step)

    async def end(self, step: Step, result: Any) -> None:
        kind, content = _SERDE.dumps_typed(result)
        is_message = isinstance(result, ToolMessage)
        await self._steps.end(
            step,
            result.text if is_message else "",
            f"{kind}:{base64.b64encode(content).decode()}",
            failed=is_message and result.status == "error",
        )

    async def stop(self, step: Step, error: Exception) -> None:
        if isinstance(error, _SAFE_TO_REPEAT):
            await self._steps.abandon(step)


def namespace_of(step: Step) -> str:
    """That of the graph's task which made the call. A sub-agent's checkpoints are within it."""
    return step.key.removesuffix(f" {step.call_id}")


def _result_of(step: Step) -> Any:
    if step.value:
        kind, _, content = step.value.partition(":")
        return _SERDE.loads_typed((kind, base64.b64decode(content)))
    if step.state == "declined":
        text = "This call was cut off, and may or may not have taken effect. A person decided"
        text += f" against running it again. {step.text}"
        return ToolMessage(text.strip(), tool_call_id=step.call_id, name=step.name, status="error")
    given = json.loads(step.text) if step.state == "supplied" else None
    text = given if isinstance(given, str) else step.text
    return ToolMessage(text, tool_call_id=step.call_id, name=step.name)


_current: ContextVar[ToolCalls | None] = ContextVar("tool calls", default=None)


def _once(run: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(run)
    def wrapper(tool: BaseTool, tool_input: Any, *more: Any, **options: Any) -> Any:
        if (calls := _current.get()) is None or not options.get("tool_call_id"):
            return run(tool, tool_input, *more, **options)
        step = wait_from_thread(calls.begin(tool, tool_input, options), calls.loop)
        if step.has_result:
            return _result_of(step)
        try:
            result = run(tool, tool_input, *more, **options)
        except Exception as error:
            wait_from_thread(calls.stop(step, error), calls.loop)
            raise
        wait_from_thread(calls.end(step, result), calls.loop)
        return result

    return wrapper


def _once_async(arun: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(arun)
    async def wrapper(tool: BaseTool, tool_input: Any, *more: Any, **options: Any) -> Any:
        if (calls := _current.get()) is None or not options.get("tool_call_id"):
            return await arun(tool, tool_input, *more, **options)
        step = await calls.begin(tool, tool_input, options)
        if step.has_result:
            return _result_of(step)
        try:
            result = await arun(tool, tool_input, *more, **options)
        except Exception as error:
            await calls.stop(step, error)
            raise
        await calls.end(step, result)
        return result

    return wrapper


BaseTool.run = _once(BaseTool.run)  # type: ignore[method-assign]
BaseTool.arun = _once_async(BaseTool.arun)  # type: ignore[method-assign]
