"""The object store that holds files' content, if the mesh file names one."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import IO, Any

from cardmesh.errors import CardmeshError, Retry

log = logging.getLogger(__name__)

UPLOAD_SECONDS = 3600
"""No upload takes longer."""

_PARTS_AT_ONCE = 2
# obstore would go on for minutes. Who waits for a store that is away is for our callers to decide.
_RETRIES = {"max_retries": 2, "retry_timeout": timedelta(seconds=10)}


class ObjectStore:
    """Like the database, it raises UNAVAILABLE for as long as it is away."""

    def __init__(self, url: str) -> None:
        try:
            from obstore import exceptions, store
        except ImportError:
            raise _misconfigured("it needs `pip install 'cardmesh[artifacts]'`") from None
        self._errors = exceptions
        options: Any = {"mkdir": True} if url.startswith("file:") else {"retry_config": _RETRIES}
        try:
            self._store = store.from_url(url, **options)
        except (exceptions.BaseError, ValueError, OSError) as error:
            raise _misconfigured(_cause(error)) from None

    async def put(self, key: str, file: IO[bytes]) -> None:
        file.seek(0)
        with self._failures():
            async with asyncio.timeout(UPLOAD_SECONDS):
                await self._store.put_async(key, file, max_concurrency=_PARTS_AT_ONCE)

    async def read(self, key: str, start: int, end: int) -> memoryview | None:
        """None if there is no such object."""
        with self._failures(), suppress(FileNotFoundError):
            return memoryview(await self._store.get_range_async(key, start=start, end=end))
        return None

    async def delete(self, key: str) -> None:
        with self._failures(), suppress(FileNotFoundError):
            await self._store.delete_async(key)

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """The cause names the store's address, so it is logged and not told to callers."""
        try:
            yield
        except (self._errors.GenericError, TimeoutError) as error:
            log.warning("The object store is unavailable: %s", _cause(error))
            raise Retry("the object store is unavailable", reason="UNAVAILABLE") from None
        except (self._errors.BaseError, OSError) as error:
            log.error("The object store refused a call: %s", _cause(error))
            raise _misconfigured("it refused a call; the supervisor's log says why") from None


def _misconfigured(cause: str) -> CardmeshError:
    message = f"cannot use the object store that `artifacts` names: {cause}"
    return CardmeshError(message, reason="BAD_CONFIGURATION")


def _cause(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0]
