"""Errors as HTTP responses."""

import math

from fastapi.responses import JSONResponse

from cardmesh.errors import CardmeshError, clip
from cardmesh.transport.errors import STATUS_BY_REASON

_HTTP_STATUS = {
    # gRPC's codes, as google.rpc.Code maps them, except that a wrong state is a conflict.
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNIMPLEMENTED": 501,
    "UNAVAILABLE": 503,
    "CANCELLED": 503,
    "DEADLINE_EXCEEDED": 504,
    # The gateway's own reasons.
    "FOREIGN_ORIGIN": 403,
    "UNKNOWN_PATH": 404,
    "WRONG_METHOD": 405,
    "BODY_TOO_LARGE": 413,
    "WRONG_CONTENT_TYPE": 415,
    "UNKNOWN_HOST": 421,
}


def invalid(message: str) -> CardmeshError:
    return CardmeshError(message, reason="INVALID_REQUEST")


def body_of(error: CardmeshError) -> dict[str, object]:
    message = clip(str(error), 2000)
    return {"error": {"reason": error.reason, "message": message, "retryable": error.retryable}}


def status_of(error: CardmeshError) -> int:
    code = STATUS_BY_REASON.get(error.reason)
    return _HTTP_STATUS.get(code.name if code else error.reason, 500)


def response_for(error: CardmeshError, body: object = None) -> JSONResponse:
    """`body` is for a protocol that has its own shape for errors."""
    response = JSONResponse(body or body_of(error), status_of(error))
    if error.retryable:
        response.headers["retry-after"] = str(math.ceil(error.retry_after or 1))
    if response.status_code == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response
