"""Counting what models cost, and holding it to a budget."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from opentelemetry.trace import Span

from cardmesh import v1 as pb
from cardmesh.cards import add_usage, remaining
from cardmesh.errors import ModelUnavailable


class Meter:
    """The model calls of one piece of work. Sync skills call it from other threads."""

    def __init__(self, budget: pb.Budget, on_change: Callable[[], object] = lambda: None) -> None:
        self.usage = pb.Usage(cost_usd=0)
        self.open_calls: dict[object, tuple[Span, dict[str, Any]]] = {}
        self.open_tools: dict[object, Span] = {}
        self.system_prompts: set[str] = set()
        self.recorded: list[pb.ModelCall] | None = None
        """Give it a list to have each call kept there."""
        self._budget = budget
        self._on_change = on_change
        self._lock = threading.Lock()
        self._closed = False

    def check(self, model: str, priced: Callable[[], bool]) -> None:
        """Raises ModelUnavailable if the budget allows no further call."""
        if self._closed:  # A sync skill's thread outlives its cancelled task.
            raise ModelUnavailable("the task has ended")
        left = remaining(self._budget, self.usage)
        if left.HasField("max_model_calls") and left.max_model_calls <= len(self.open_calls):
            problem = "the budget of model calls is used up"
        elif left.HasField("max_tokens") and not left.max_tokens:
            problem = "the token budget is used up"
        elif left.HasField("max_cost_usd") and not left.max_cost_usd:
            problem = "the cost budget is used up"
        elif left.HasField("max_cost_usd") and not priced():
            problem = f"the cost budget needs the price of {model}; set `price` on the model"
        else:
            return
        raise ModelUnavailable(problem, reason="BUDGET_EXHAUSTED")

    def add(self, call: pb.Usage) -> None:
        with self._lock:
            add_usage(self.usage, call)
        self._on_change()

    def calls_of(self, source: str) -> list[pb.ModelCall]:
        for call in self.recorded or ():
            call.source = source
        return self.recorded or []

    @contextmanager
    def running(self) -> Iterator["Meter"]:
        """Counts every model call made inside."""
        token = current_meter.set(self)
        try:
            yield self
        finally:
            current_meter.reset(token)
            self._closed = True
            # LangChain reports no end for a call that was cancelled.
            for span in [
                *(call[0] for call in self.open_calls.values()),
                *self.open_tools.values(),
            ]:
                span.set_attribute("cardmesh.cancelled", True)
                span.end()


current_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)
