"""Whom a token signs in: the tenant, user and roles among its claims."""

from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from cardmesh.config.settings import OidcSettings
from cardmesh.config.values import Name

from ..run import limits
from .issuer import Issuer, refused

_TENANT = TypeAdapter(Name)


class Person(NamedTuple):
    tenant: str
    user: str
    roles: set[str]


class People:
    def __init__(self, settings: OidcSettings) -> None:
        self.settings = settings
        self._issuer = Issuer(settings.issuer)

    async def identify(self, token: str) -> Person:
        settings = self.settings
        claims = await self._issuer.claims(token, settings.audience)
        user = _name(claims, settings.user_claim)
        if settings.user_claim == "email" and claims.get("email_verified") in (False, "false"):
            raise refused("its email address has not been verified")
        tenant = _name(claims, settings.tenant_claim) if settings.tenant_claim else "default"
        try:
            _TENANT.validate_python(tenant)
        except ValidationError:
            raise refused("its tenant must be up to 63 letters, digits, _ and -") from None
        held = _claim(claims, settings.role_claim) if settings.role_claim else []
        values = held if isinstance(held, list) else [held]
        return Person(tenant, user, {role for v, role in settings.roles.items() if v in values})


def _claim(claims: dict[str, Any], name: str) -> Any:
    """A name with dots may be a claim's own, as a URL is, or a path."""
    if name in claims:
        return claims[name]
    outer, _, rest = name.partition(".")
    inner = claims.get(outer)
    return _claim(inner, rest) if isinstance(inner, dict) else None


def _name(claims: dict[str, Any], claim: str) -> str:
    value = _claim(claims, claim)
    text = str(value) if type(value) in (str, int) else ""
    if not (0 < len(text) <= limits.MAX_NAME and text.isprintable()):
        raise refused(f"its claim {claim!r} must be a text of 1 to {limits.MAX_NAME} characters")
    return text
