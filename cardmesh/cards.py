"""Small readings of the contracts' messages that several services need."""

from functools import partial
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError, clip

WORKER_VERSION_HEADER = "x-cardmesh-worker-version"
CONDITION_FALSE = "CONDITION_FALSE"
"""The error code of a task that was skipped as its plan intends."""

_END_A_REPORT = ("recovered", "finished")
FINAL_RUN_STATES = frozenset(
    {
        pb.RUN_STATE_SUCCEEDED,
        pb.RUN_STATE_DEGRADED,
        pb.RUN_STATE_NEEDS_HUMAN,
        pb.RUN_STATE_FAILED,
        pb.RUN_STATE_CANCELLED,
    }
)
STATES_WITH_RESULT = frozenset({pb.TASK_STATE_SUCCEEDED, pb.TASK_STATE_DEGRADED})


def error_message(error: CardmeshError) -> pb.Error:
    return pb.Error(code=error.reason, message=clip(str(error)), retryable=error.retryable)


def as_dict(message: Message) -> dict[str, Any]:
    """Empty lists and zeros are kept, so that a reader need not test for every field."""
    return MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )


def enum_name(enum: Any, value: int, separator: str = " ") -> str:
    """Such as "plan approval" for WAIT_KIND_PLAN_APPROVAL."""
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    name: str = enum.Name(value) if value in enum.values() else "unknown"
    return name.removeprefix(prefix).lower().replace("_", separator)


run_state_name = partial(enum_name, pb.RunState, separator="-")
task_state_name = partial(enum_name, pb.TaskState)
maker_name = partial(enum_name, pb.Maker)


def whole_of(task_id: str) -> str:
    """The id of the map or repeat that a task is a part of, at any depth; or else its own."""
    return task_id.partition("[")[0].partition("@")[0]


def add_usage(total: pb.Usage, part: pb.Usage) -> None:
    """Adds `part` to `total`, all but its latency. One unknown price makes the cost unknown."""
    known = all(usage.HasField("cost_usd") or not usage.model_calls for usage in (total, part))
    total.model_calls += part.model_calls
    total.input_tokens += part.input_tokens
    total.output_tokens += part.output_tokens
    if known:
        total.cost_usd += part.cost_usd
    else:
        total.ClearField("cost_usd")


def remaining(budget: pb.Budget, spent: pb.Usage) -> pb.Budget:
    left = pb.Budget()
    if budget.HasField("max_model_calls"):
        left.max_model_calls = max(0, budget.max_model_calls - spent.model_calls)
    if budget.HasField("max_tokens"):
        left.max_tokens = max(0, budget.max_tokens - spent.input_tokens - spent.output_tokens)
    if budget.HasField("max_cost_usd"):
        left.max_cost_usd = max(0.0, budget.max_cost_usd - spent.cost_usd)
    return left


def piece_between(sent: str, text: str, task_id: str = "") -> pb.TextPiece | None:
    """What turns the text that was `sent` into `text`. None if they are the same."""
    if not text.startswith(sent):
        return pb.TextPiece(task_id=task_id, text=text, discard=True)
    return pb.TextPiece(task_id=task_id, text=text[len(sent) :]) if text != sent else None


def text_after(piece: pb.TextPiece | pb.Progress, text: str) -> str:
    return piece.text if piece.discard else text + piece.text


def text_ended_by(event: pb.RunEvent) -> str | None:
    """The task whose text can grow no more after this event, or "" for the report's answer."""
    if event.HasField("task_changed") and event.task_changed.state != pb.TASK_STATE_RUNNING:
        return event.task_changed.task_id
    is_over = event.section_written.id == "answer" or event.WhichOneof("kind") in _END_A_REPORT
    return "" if is_over else None
