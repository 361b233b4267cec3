"""What a client proves itself with, and whom it trusts."""

import os

from cardmesh.errors import CardmeshError
from cardmesh.transport import tls

CaFile = str | os.PathLike[str]


def authorization(api_key: str | None) -> tuple[tuple[str, str], ...]:
    """The metadata for a key. None means CARDMESH_API_KEY, and empty means no key."""
    key = (os.environ.get("CARDMESH_API_KEY", "") if api_key is None else api_key).strip()
    if not (key.isascii() and key.isprintable()):
        message = "the API key holds characters that no key has; check CARDMESH_API_KEY"
        raise CardmeshError(message, reason="UNAUTHENTICATED")
    return (("authorization", f"Bearer {key}"),) if key else ()


def trusted(ca: CaFile | None) -> tls.Certificates | None:
    """None means CARDMESH_TLS_CA, and empty means plain text."""
    path = os.environ.get(tls.CA, "") if ca is None else os.fspath(ca)
    return tls.Certificates(path) if path else None
