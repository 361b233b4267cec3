"""Files on their way to and from the StorageService, a chunk at a time."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import PureWindowsPath
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import JSONResponse, StreamingResponse

from cardmesh import v1 as pb
from cardmesh.cards import as_dict

from .guard import require_content_type
from .upstream import Upstream

BYTES = "application/octet-stream"


async def upload(upstream: Upstream, request: Request) -> Response:
    """Answers with an Artifact that can go into a run's `files` as it is."""
    require_content_type(request, BYTES)
    artifact = await upstream.upload(request.stream(), request)
    artifact.name = request.query_params.get("name", "")
    artifact.filename = _filename(request)
    artifact.media_type = mimetypes.guess_type(artifact.filename)[0] or ""
    return JSONResponse(as_dict(pb.PutArtifactResponse(artifact=artifact)))


async def download(upstream: Upstream, request: Request) -> Response:
    """Always an attachment of bytes: a worker's HTML must not run as a page of the console."""
    digest = request.path_params["digest"]
    parts = upstream.download(digest, request)
    first = await anext(parts, pb.GetArtifactResponse())  # A refusal must come before the headers.

    async def chunks() -> AsyncIterator[bytes]:
        async with aclosing(parts):
            yield first.chunk
            async for part in parts:
                yield part.chunk

    name = quote(_filename(request) or digest, safe="")
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{name}"}
    return StreamingResponse(chunks(), media_type=BYTES, headers=headers)


def _filename(request: Request) -> str:
    # A Windows path is cut at either kind of slash.
    return PureWindowsPath(request.query_params.get("filename", "")).name
