"""What both adapters need in order to deal with a server that is somebody else's."""

import mimetypes
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from cardmesh.errors import CardmeshError
from cardmesh.worker.context import Context


class Interrupted(CardmeshError):
    """A request went out, and nobody knows what came of it.

    It is no Retry, so for a skill with side effects the runner has a person decide.
    """

    reason = "UNAVAILABLE"
    retryable = True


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
