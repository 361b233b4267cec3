"""CardmeshError as a gRPC status and back, keeping its stable reason."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from cardmesh.errors import CardmeshError, Retry, clip
from cardmesh.transport import tls

log = logging.getLogger(__name__)

_RETRY_AFTER_SECONDS = 1
# A status and its details travel in headers, which peers refuse past 8 KB.
_MAX_STATUS_BYTES = 1500

_Code = grpc.StatusCode
STATUS_BY_REASON = {
    "INVALID_REQUEST": _Code.INVALID_ARGUMENT,
    "INVALID_PLAN": _Code.INVALID_ARGUMENT,
    "LIMIT_EXCEEDED": _Code.INVALID_ARGUMENT,
    "UNKNOWN_TEAM": _Code.NOT_FOUND,
    "UNKNOWN_RUN": _Code.NOT_FOUND,
    "UNKNOWN_WAIT": _Code.NOT_FOUND,
    "UNKNOWN_ARTIFACT": _Code.NOT_FOUND,
    "UNKNOWN_FEEDBACK": _Code.NOT_FOUND,
    "REQUEST_ID_TAKEN": _Code.ALREADY_EXISTS,
    "WRONG_STATE": _Code.FAILED_PRECONDITION,
    "BAD_CONFIGURATION": _Code.FAILED_PRECONDITION,
    "MODEL_REJECTED": _Code.FAILED_PRECONDITION,
    "VERSION_CONFLICT": _Code.ABORTED,
    "UNAUTHENTICATED": _Code.UNAUTHENTICATED,
    "PERMISSION_DENIED": _Code.PERMISSION_DENIED,
    "OVERLOADED": _Code.RESOURCE_EXHAUSTED,
    "WORKER_UNREACHABLE": _Code.UNAVAILABLE,
    "UNAVAILABLE": _Code.UNAVAILABLE,
}
_TRANSIENT = {_Code.UNAVAILABLE, _Code.DEADLINE_EXCEEDED, _Code.RESOURCE_EXHAUSTED, _Code.CANCELLED}


class NoService(CardmeshError):
    """A call failed, and no cardmesh service said why: none was reached, or it went away."""


def shutting_down(reason: str) -> CardmeshError:
    error = Retry("this replica is shutting down; try again", reason=reason)
    error.retry_after = 0.1
    return error


def error_from(failure: Any, peer: str) -> CardmeshError:
    """A failed call as a CardmeshError, with the server's own reason if it gave one."""
    code, message = failure.code(), failure.details() or failure.code().name
    reason, retry_after = "", None
    for key, value in tuple(failure.trailing_metadata() or ()):
        if key == "grpc-status-details-bin":
            for detail in status_pb2.Status.FromString(value).details:
                if detail.Unpack(info := error_details_pb2.ErrorInfo()):
                    reason = info.reason
                elif detail.Unpack(retry := error_details_pb2.RetryInfo()):
                    retry_after = retry.retry_delay.ToMilliseconds() / 1000
    if not reason and code == _Code.UNAVAILABLE:
        # gRPC gives a failed handshake the same status as a closed port.
        advice = f"check that it is running, and that both ends agree on TLS ({tls.CA})"
        message = f"{peer} is unreachable ({message.rpartition(': ')[2]}); {advice}"
    elif not reason:
        message = f"{peer}: {message}"
    kind = CardmeshError if reason else NoService
    error = kind(clip(message, _MAX_STATUS_BYTES), reason=reason or code.name)
    error.retryable, error.retry_after = code in _TRANSIENT, retry_after
    return error


@contextmanager
def calling(peer: str) -> Iterator[None]:
    """Turns a failed call to `peer` into a CardmeshError."""
    try:
        yield
    except grpc.RpcError as failure:
        raise error_from(failure, peer) from None


async def abort(call: grpc.aio.ServicerContext[Any, Any], error: Exception) -> NoReturn:
    """Ends a call with the status for `error`."""
    if not isinstance(error, CardmeshError):
        log.error("A call failed unexpectedly", exc_info=error)
        error = CardmeshError("internal error; the service's log has the cause")
    message = clip(str(error), _MAX_STATUS_BYTES)
    if len(encoded := message.encode()) > _MAX_STATUS_BYTES:
        message = encoded[: _MAX_STATUS_BYTES - 6].decode(errors="ignore") + " [cut]"
    code = STATUS_BY_REASON.get(error.reason, _Code.INTERNAL)
    status = status_pb2.Status(code=code.value[0], message=message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain="cardmesh"))
    if code == _Code.RESOURCE_EXHAUSTED or error.retry_after:
        retry = error_details_pb2.RetryInfo()
        retry.retry_delay.FromMilliseconds(
            round(1000 * (error.retry_after or _RETRY_AFTER_SECONDS))
        )
        status.details.add().Pack(retry)
    packed = rpc_status.to_status(status)
    await call.abort(packed.code, packed.details, tuple(packed.trailing_metadata))
