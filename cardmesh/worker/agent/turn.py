"""One attempt at an agent's turn: taking up its thread where it stands, and running it on."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from google.protobuf import json_format
from langchain.agents.structured_output import StructuredOutputError
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.errors import GraphRecursionError
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.pregel import Pregel
from langgraph.types import Command, StateSnapshot

from cardmesh import v1 as pb
from cardmesh.cards import piece_between
from cardmesh.checker.annotations import annotate
from cardmesh.errors import Fail, Invalid, ModelUnavailable, clip, whole_characters
from cardmesh.models.meter import current_meter
from cardmesh.models.replies import said_so_far, without_thinking
from cardmesh.schema import payloads
from cardmesh.schema.facts import facts_of
from cardmesh.text.markdown import inert
from cardmesh.worker.agent.checkpointer import Checkpointer
from cardmesh.worker.agent.interrupts import pauses_of, response_to
from cardmesh.worker.agent.tools import ToolCalls, namespace_of
from cardmesh.worker.context import Context
from cardmesh.worker.steps import Paused

_THREAD = "thread"
_EVIDENCE_LENGTH = 100_000
_NOT_RUN = "This call was not made, because the user did not approve it."
_FAILED = "This call gave no result, and may or may not have taken effect. It raised:"
_CUT_OFF = "This call was cut off, and may or may not have taken effect."


class Turn:
    def __init__(
        self,
        graph: Any,
        ctx: Context,
        max_steps: int,
        clean: Callable[[str], str],
        *,
        streams: bool,
    ) -> None:
        """`clean` takes out of the user's words what a model may not see."""
        self._graph: Any = graph if isinstance(graph, Pregel) else _as_graph(graph)
        self._ctx = ctx
        self._card = ctx._card
        self._steps = ctx._steps
        self._clean = clean
        self._streams = streams
        self._max_steps = max_steps
        self._message_id, self._heard, self._sent = "", "", ""

    async def take(self, message: str) -> Any:
        """The agent's text, or its structured response. Raises Paused if it needs a person."""
        try:
            state = await self._on_thread(message)
        except StructuredOutputError as error:
            raise Invalid(str(error)) from None
        except GraphRecursionError:
            cause = f"the agent had not answered after {self._max_steps} steps, its `max_steps`"
            raise ModelUnavailable(cause, reason="LIMIT_EXCEEDED") from None
        if (structured := state.get("structured_response")) is not None:
            return structured
        if isinstance(state["messages"][-1], HumanMessage):
            raise Fail("the agent's graph ended without adding a reply to its `messages`")
        text = state["messages"][-1].text
        text = whole_characters(without_thinking(text) if "</think>" in text else text)
        if not text.strip():
            raise Invalid("the answer was empty")
        if self._streams:
            self._show(text)
            self._ctx._annotations = await asyncio.to_thread(
                self._annotate, text, state["messages"]
            )
        return text

    async def _on_thread(self, message: str) -> dict[str, Any]:
        saver, _ = await asyncio.gather(Checkpointer.open(self._ctx._thread()), self._steps.load())
        self._steps.is_container = lambda step: any(
            f"{name}|".startswith(f"{namespace_of(step)}|") for name in saver.namespaces(_THREAD)
        )
        graph = self._graph.copy({"checkpointer": saver})
        config: Any = {"recursion_limit": self._max_steps, "configurable": {"thread_id": _THREAD}}
        state = await graph.aget_state(config)
        given, config["metadata"] = self._input(message, state, saver)

        calls = ToolCalls(self._steps, reuses_results=bool(self._ctx.feedback))
        with calls.recording():
            parts = graph.astream(
                given, config, stream_mode="messages", subgraphs=True, durability="sync"
            )
            try:
                async for _, (chunk, about) in parts:
                    self._hear(chunk, about, calls)
            finally:
                await saver.save()
        state = await graph.aget_state(config)
        if pauses := self._pauses(state, saver):
            raise Paused(pauses)
        values: dict[str, Any] = state.values
        return values

    def _input(
        self, message: str, state: StateSnapshot, saver: Checkpointer
    ) -> tuple[Any, dict[str, str]]:
        """What to run the graph with, and the metadata by which a later attempt knows this turn."""
        last, later = dict(state.metadata or {}), self._later_words()
        digest = hashlib.sha256(later.encode()).hexdigest()[:16] if later else ""
        mark = {"task": self._ctx.idempotency_key, "request": self._ctx.request_id, "later": digest}
        if last.get("task") != mark["task"] or not mark["task"]:
            seen = {each.get("request") for each in saver.history(_THREAD)}
            history = self._card.history
            known = max(
                (n for n, each in enumerate(history, 1) if each.request_id in seen), default=0
            )
            said = [*self._told(history[known:]), self._said(message, later)]
        elif later and (digest != last.get("later") or (self._ctx.feedback and not state.next)):
            said = [self._said(later)]
        else:
            return self._resumption(state, saver), mark | {"later": str(last.get("later", ""))}
        fresh = {"structured_response": None} if "structured_response" in state.values else {}
        closing = _closing(state, self._breakpoint(state) is not None)
        return {"messages": [*closing, *said], **fresh}, mark

    def _resumption(self, state: StateSnapshot, saver: Checkpointer) -> Command[Any] | None:
        settled: dict[str, pb.Settlement | pb.Answer] = {
            **{answer.question.pause_id: answer for answer in self._card.answers},
            **{settlement.pause_id: settlement for settlement in self._card.settlements},
        }
        pauses = [*self._steps.unclear(), *self._pauses(state, saver)]
        if unsettled := [pause for pause in pauses if pause.pause_id not in settled]:
            raise Paused(unsettled)
        if (breakpoint_ := self._breakpoint(state)) and not getattr(
            settled[breakpoint_.pause_id], "approve", False
        ):
            raise Fail(f"{breakpoint_.call.name} was rejected", reason="REJECTED")
        responses = {each.id: response_to(each, settled) for each in _open(state, saver)}
        return Command(resume=responses) if responses else None

    def _pauses(self, state: StateSnapshot, saver: Checkpointer) -> list[pb.Pause]:
        pauses = [pause for interrupt in _open(state, saver) for pause in pauses_of(interrupt)]
        return pauses or list(filter(None, [self._breakpoint(state)]))

    def _breakpoint(self, state: StateSnapshot) -> pb.Pause | None:
        """The approval that a graph compiled with `interrupt_before` asks for."""
        before = self._graph.interrupt_before_nodes
        if not (nodes := [node for node in state.next if before == "*" or node in before]):
            return None
        calls = [{call["name"]: call["args"]} for call in _unanswered(state)]
        return pb.Pause(
            pause_id=state.config["configurable"]["checkpoint_id"],
            call=pb.ToolCall(name=nodes[0], arguments_json=payloads.dumps({"calls": calls})),
            responses=["approve", "reject"],
        )

    def _later_words(self) -> str:
        """What the agent must hear besides the request: answers to the skill, and a refusal."""
        own = (each for each in self._card.answers if each.task_id == self._card.task_id)
        parts = [f"{each.question.text} {each.text}" for each in own if not each.question.pause_id]
        if self._ctx.feedback:
            parts.append(f"Your last answer was refused: {self._ctx.feedback}")
        return "\n\n".join(parts)

    def _said(self, *parts: str) -> HumanMessage:
        return HumanMessage(self._clean("\n\n".join(filter(None, parts))))

    def _told(self, history: Sequence[pb.Message]) -> list[BaseMessage]:
        kinds = {"user": HumanMessage, "assistant": AIMessage}
        return [kinds[each.role](self._clean(each.text)) for each in history if each.text]

    def _hear(self, chunk: Any, about: dict[str, Any], calls: ToolCalls) -> None:
        """Streams the agent's own words, and not those of its tools or its middleware."""
        is_own = isinstance(chunk, AIMessage) and "." not in about.get("langgraph_node", "")
        if not (self._streams and is_own and chunk.text):
            return
        if not calls.is_inside_a_tool(about.get("langgraph_checkpoint_ns", "")):
            if chunk.id != self._message_id:
                self._message_id, self._heard = chunk.id, ""
            self._heard += chunk.text
            self._show(said_so_far(self._heard))

    def _show(self, text: str) -> None:
        if piece := piece_between(self._sent, text):
            if piece.discard:
                self._ctx._discard_text()
            self._ctx.stream(piece.text)
        self._sent = text

    def _annotate(self, text: str, messages: Sequence[BaseMessage]) -> str:
        """Checks the reply against what the agent was told, as much of the latest as is cheap."""
        meter = current_meter.get()
        sources = [
            *(("", prompt) for prompt in (meter.system_prompts if meter else ())),
            *((step.call_id, step.text) for step in self._steps.all.values() if step.text),
            *(
                (getattr(each, "tool_call_id", ""), each.text)
                for each in reversed(messages)
                if not isinstance(each, AIMessage)
            ),
        ]
        facts, room = [], _EVIDENCE_LENGTH
        for call_id, content in dict.fromkeys(sources):
            if len(content) <= room:
                room -= len(content)
                with suppress(ValueError):
                    content = payloads.loads(content) if call_id else content
                facts += facts_of(content, task_id=call_id)
        report = annotate(inert(text), facts)
        report.ClearField("markdown")
        for citation in report.citations:
            citation.call_id, citation.task_id = citation.task_id, self._ctx.task_id
        return json_format.MessageToJson(report, indent=None)


def _as_graph(runnable: Any) -> Any:
    """A graph of one node, for a runnable that wraps an agent or stands in for one."""

    class State(MessagesState, total=False):
        structured_response: Any

    return StateGraph(State).add_node("agent", runnable).add_edge(START, "agent").compile()


def _open(state: StateSnapshot, saver: Checkpointer) -> list[Any]:
    pending = [each for task in state.tasks if task.name in state.next for each in task.interrupts]
    answered = saver.answered_interrupts() if pending else set()
    return [each for each in pending if each.id not in answered]


def _unanswered(state: StateSnapshot) -> list[Any]:
    calls: dict[str | None, Any] = {}
    for message in state.values.get("messages", ()):
        if isinstance(message, AIMessage):
            calls = {call["id"]: call for call in message.tool_calls}
        elif isinstance(message, ToolMessage):
            calls.pop(message.tool_call_id, None)
    return list(calls.values())


def _closing(state: StateSnapshot, is_at_a_breakpoint: bool) -> list[BaseMessage]:
    """Results for the calls of a turn that never ended. No provider takes a call without one."""
    finished = [
        message
        for task in state.tasks
        if isinstance(task.result, dict)
        for message in task.result.get("messages", ())
        if isinstance(message, BaseMessage)
    ]
    errors = [str(task.error) for task in state.tasks if task.error]
    why = _CUT_OFF
    if is_at_a_breakpoint or any(task.interrupts for task in state.tasks):
        why = _NOT_RUN
    elif errors and "CancelledError" not in errors[0]:
        why = f"{_FAILED} {clip(errors[0])}"
    return finished + [
        ToolMessage(why, tool_call_id=call["id"], status="error") for call in _unanswered(state)
    ]
