"""The exceptions that cardmesh raises, and those by which a skill says how it failed."""

from collections.abc import Sequence

MAX_MESSAGE_LENGTH = 1000


def whole_characters(text: str) -> str:
    """`text` with U+FFFD for each half of a surrogate pair, which has no UTF-8 form."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def clip(message: str, length: int = MAX_MESSAGE_LENGTH) -> str:
    """`message` as text that protobuf accepts, cut visibly if it is longer than `length`."""
    message = whole_characters(message[: length + 1])
    return message if len(message) <= length else f"{message[: length - 6]} [cut]"


class CardmeshError(Exception):
    """Something went wrong that can be said in one line. `reason` is stable; the text is not."""

    reason = "INTERNAL"
    retryable = False
    retry_after: float | None = None
    """The seconds that an overloaded service asked its caller to wait."""
    request_id = ""
    """The id of the run that a client's failed call may have started all the same."""

    def __init__(self, message: str, *, reason: str | None = None) -> None:
        super().__init__(message)
        if reason is not None:
            self.reason = reason


class Retry(CardmeshError):
    """Raised by a skill: this attempt failed, and another may succeed."""

    reason = "TRY_AGAIN"
    retryable = True


class Fail(CardmeshError):
    """Raised by a skill: the task cannot succeed as it stands, so it is not tried again."""

    reason = "TASK_FAILED"


class Decline(CardmeshError):
    """Raised by a skill: this request is not one for this worker."""

    reason = "DECLINED"


class Ask(CardmeshError):
    """Raised by a skill: the user must answer this question before the task can go on.

    The task then runs again, with the answer read into the input named by `field`.
    """

    reason = "NEEDS_INPUT"

    def __init__(self, question: str, *, field: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(question)
        self.field = field
        self.choices = tuple(choices)


class Invalid(CardmeshError):
    """Raised by a validator: the result is wrong, for the reason given."""

    reason = "INVALID_RESULT"


class ModelUnavailable(CardmeshError):
    """No model can be asked just now, so whatever works without one takes over.

    The call has had its own retries, and so the task is not tried again on its account.
    """

    reason = "MODEL_UNAVAILABLE"
