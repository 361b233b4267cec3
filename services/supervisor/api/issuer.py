"""Checking a bearer token against the keys that an OpenID Connect issuer publishes."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Any

import httpx
import jwt

from cardmesh.config.settings import check_private
from cardmesh.errors import CardmeshError, Retry, clip

log = logging.getLogger(__name__)

FRESH_SECONDS = 300
PAUSE_SECONDS = 2
"""The least time between two fetches, however many tokens name unknown keys."""

_FETCH_SECONDS = 5
_CLOCK_SKEW_SECONDS = 30
# With a symmetric algorithm, whoever read the published keys could sign.
_ALGORITHMS = [*(kind + n for kind in ("RS", "PS", "ES") for n in ("256", "384", "512")), "EdDSA"]


def refused(cause: str) -> CardmeshError:
    return CardmeshError(f"the token was refused: {clip(cause, 200)}", reason="UNAUTHENTICATED")


class Issuer:
    def __init__(self, url: str) -> None:
        self.url = url
        self._keys: list[jwt.PyJWK] = []
        self._failure = ""
        """Why the last fetch failed, if it did."""
        self._tried_at = float("-inf")
        self._fetching: asyncio.Task[None] | None = None

    async def claims(self, token: str, audience: str) -> dict[str, Any]:
        """Raises UNAUTHENTICATED, or UNAVAILABLE if only the absent issuer could tell."""
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in _ALGORITHMS:
                raise refused(f"it must be signed with one of {', '.join(_ALGORITHMS)}")
            asked_at = time.monotonic()
            if asked_at - self._tried_at > FRESH_SECONDS:
                fetch = self._fetch_soon()
                if not self._failure:  # An issuer that is down must not slow every call.
                    await asyncio.shield(fetch)
            claims = self._verified(token, header, audience)
            if claims is None and self._tried_at < asked_at:
                await asyncio.shield(self._fetch_soon())  # Its key may be brand new.
                claims = self._verified(token, header, audience)
        except jwt.ExpiredSignatureError:
            raise refused("it has expired; sign in again") from None
        except jwt.PyJWTError as error:
            raise refused(str(error)) from None
        if claims is not None:
            return claims
        if self._failure:
            raise Retry(self._failure, reason="UNAVAILABLE")
        raise refused(f"no key of {self.url} signed it")

    def _verified(self, token: str, header: dict[str, Any], audience: str) -> dict[str, Any] | None:
        for key in self._keys:
            if header["alg"] == key.algorithm_name and header.get("kid") in (None, key.key_id):
                with suppress(jwt.InvalidSignatureError):
                    return jwt.decode(
                        token,
                        key,
                        _ALGORITHMS,
                        {"require": ["exp"]},
                        audience=audience,
                        issuer=self.url,
                        leeway=_CLOCK_SKEW_SECONDS,
                    )
        return None

    def _fetch_soon(self) -> asyncio.Task[None]:
        """All who ask before it ends share one fetch."""
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._fetch())
        return self._fetching

    async def _fetch(self) -> None:
        await asyncio.sleep(max(0, self._tried_at + PAUSE_SECONDS - time.monotonic()))
        try:
            self._keys, self._failure = await asyncio.to_thread(_published_keys, self.url), ""
        except Exception as error:  # Whatever the issuer sent, the keys that are known stay.
            cause = clip(str(error).partition("\n")[0] or type(error).__name__, 300)
            was_up = not self._failure
            self._failure = f"cannot get the keys of the issuer {self.url}: {cause}"
            if was_up:
                log.warning("New signing keys will be missed, because we %s", self._failure)
        self._tried_at = time.monotonic()


def _published_keys(issuer: str) -> list[jwt.PyJWK]:
    with httpx.Client(timeout=_FETCH_SECONDS) as http:
        discovery = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
        about = http.get(discovery).raise_for_status().json()
        if about["issuer"] != issuer:
            raise ValueError(f"it calls itself {about['issuer']!r}; write exactly that as `issuer`")
        published = http.get(check_private(about["jwks_uri"])).raise_for_status().json()
    return [key for key in jwt.PyJWKSet.from_dict(published) if key.public_key_use != "enc"]
