"""Exit statuses. Scripts rely on these numbers."""

from enum import IntEnum

from cardmesh.errors import CardmeshError


class Status(IntEnum):
    SUCCEEDED = 0
    FAILED = 1
    BAD_INPUT = 2
    DEGRADED = 3
    WAITING = 4
    NEEDS_HUMAN = 5
    CANCELLED = 6
    INTERRUPTED = 130


_CALLERS_MISTAKES = (
    "INVALID_",
    "UNKNOWN_",
    "BAD_CONFIGURATION",
    "CANNOT_LISTEN",
    "DATABASE_IN_USE",
    "LIMIT_EXCEEDED",
    "REQUEST_ID_TAKEN",
    "PERMISSION_DENIED",
    "UNAUTHENTICATED",
    "WRONG_STATE",
)


class BadInput(CardmeshError):
    reason = "INVALID_REQUEST"


def status_of_error(error: CardmeshError) -> Status:
    return Status.BAD_INPUT if error.reason.startswith(_CALLERS_MISTAKES) else Status.FAILED


def status_of_state(name: str) -> Status:
    """The status for a run in the state of this name. One that is still running has not failed."""
    return Status.SUCCEEDED if name == "running" else Status[name.upper().replace("-", "_")]
