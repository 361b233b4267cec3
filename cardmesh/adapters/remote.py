"""What the adapters need in order to deal with a server that is somebody else's."""

import mimetypes
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from cardmesh import telemetry
from cardmesh.errors import CardmeshError, Fail
from cardmesh.schema.walking import REDACTED
from cardmesh.transport import rpc
from cardmesh.worker.context import Context

SIZE_LIMIT = f"{rpc.MAX_MESSAGE_BYTES // 2**20} MiB"

_CONNECT_SECONDS = 10
_SHORTEST_SECRET = 4


class Interrupted(CardmeshError):
    """A request went out, and nobody knows what came of it.

    It is no Retry, so for a skill with side effects the runner has a person decide.
    """

    reason = "UNAVAILABLE"
    retryable = True


class Unusable(CardmeshError):
    """A request went out, and its reply is of no use. Another try would get the same.

    It is no Fail, which would say that nothing happened.
    """

    reason = "TOOL_ERROR"


@contextmanager
def making_request(skill: str) -> Iterator[None]:
    """A ValueError inside is about input that fits its schema, and still cannot be sent."""
    try:
        yield
    except ValueError as error:
        raise Fail(f"the input of {skill} is not valid: {error}", reason="INVALID_INPUT") from None


def seconds_left(ctx: Context) -> float | None:
    return (ctx.deadline - datetime.now(UTC)).total_seconds() if ctx.deadline else None


def connect_seconds(left: float | None) -> float:
    """Ends before the task does, which would leave it unknown whether anything was sent."""
    return _CONNECT_SECONDS if left is None else min(_CONNECT_SECONDS, left / 2)


def trace_headers() -> dict[str, str]:
    """What continues the run's trace in a server outside the mesh."""
    return {k: v for k, v in telemetry.outgoing_metadata() if not k.startswith("x-cardmesh")}


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """A server may quote the credentials that it refuses, with or without their scheme."""
    forms = {form for secret in secrets for form in (secret, secret.rpartition(" ")[2])}
    forms |= {form.replace("/", r"\/") for form in forms}  # As some write it in JSON.
    for form in sorted(forms, key=len, reverse=True):
        if len(form) >= _SHORTEST_SECRET:
            text = text.replace(form, REDACTED)
    return text


def origin(url: str) -> str:
    """The part of a URL that says who is called. The rest may hold a secret."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower()
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{host.removesuffix(usual_port)}"


def cause_of(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error).partition("\n")[0] or type(error).__name__


async def save_file(ctx: Context, name: str, content: bytes, media_type: str) -> None:
    """Saves a file under a name that is no path and no other file's."""
    path = PurePosixPath(PurePosixPath(name.replace("\\", "/")).name.lstrip(".") or "file")
    suffix = path.suffix or mimetypes.guess_extension(media_type) or ""
    name, number = f"{path.stem}{suffix}", 1
    while name in ctx._saved:
        number += 1
        name = f"{path.stem}-{number}{suffix}"
    await ctx.save(name, content, media_type)
