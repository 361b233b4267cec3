"""Small readings of the contracts' messages that several services need."""

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError, clip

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


def run_state_name(state: pb.RunState.ValueType) -> str:
    """Such as "needs-human"."""
    return pb.RunState.Name(state).removeprefix("RUN_STATE_").lower().replace("_", "-")


def task_state_name(state: pb.TaskState.ValueType) -> str:
    return pb.TaskState.Name(state).removeprefix("TASK_STATE_").lower()


def maker_name(maker: pb.Maker.ValueType) -> str:
    return pb.Maker.Name(maker).removeprefix("MAKER_").lower()
