"""The Check RPC, which any caller may send and so must not be able to hold up reports."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from cardmesh import v1 as pb
from cardmesh.checker import Examiner
from cardmesh.checker.annotations import finding_message
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from cardmesh.schema.facts import facts_of

_MAX_CHARACTERS = {"text": 100_000, "data_json": 1_000_000}


class Checks:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "check")

    async def check(self, request: pb.CheckRequest) -> pb.CheckResponse:
        """If this is cancelled, a check that is queued is dropped, and one under way stops."""
        for field, limit in _MAX_CHARACTERS.items():
            if (length := len(getattr(request, field))) > limit:
                message = f"{field} has {length:,} characters, and the limit is {limit:,}"
                raise CardmeshError(message, reason="LIMIT_EXCEEDED")
        abandoned = threading.Event()
        try:
            return await asyncio.wrap_future(self._thread.submit(_check, request, abandoned))
        finally:
            abandoned.set()


def _check(request: pb.CheckRequest, abandoned: threading.Event) -> pb.CheckResponse:
    try:
        data = payloads.loads(request.data_json)
    except ValueError as error:
        raise CardmeshError(
            f"data_json is not valid JSON ({error}); to check against plain text or CSV, send it"
            " as a JSON string",
            reason="INVALID_REQUEST",
        ) from None
    response = pb.CheckResponse()
    for sentence in Examiner(facts_of(data)).examine(request.text):
        if abandoned.is_set():
            break
        response.findings.extend(map(finding_message, sentence.findings))
    return response
