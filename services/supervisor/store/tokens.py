"""The token on a TaskCard. It is signed, not stored, so every replica can read it."""

import base64
import hmac
import json
from typing import NamedTuple, Self

from cardmesh.errors import CardmeshError


class Grant(NamedTuple):
    tenant: str
    run_id: str
    user: str
    worker: str
    """Empty for the reporter, which has no state."""

    def sign(self, secret: bytes) -> str:
        body = base64.urlsafe_b64encode(json.dumps(self).encode()).decode()
        return f"{body}.{_signature(secret, body)}"

    @classmethod
    def read(cls, token: str, secret: bytes) -> Self:
        body, _, signature = token.partition(".")
        if not hmac.compare_digest(signature.encode(), _signature(secret, body).encode()):
            raise CardmeshError("the storage token is not valid", reason="UNAUTHENTICATED")
        return cls(*json.loads(base64.urlsafe_b64decode(body)))


def _signature(secret: bytes, body: str) -> str:
    return hmac.new(secret, body.encode(), "sha256").hexdigest()
