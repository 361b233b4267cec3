"""Which OIDC tokens are believed, and how often the issuer is asked."""

import asyncio
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from pydantic import ValidationError

from cardmesh.config.settings import OidcSettings, SupervisorSettings
from cardmesh.errors import CardmeshError
from cardmesh.services.supervisor.api import issuer as checking
from cardmesh.services.supervisor.api.people import People
from tests.mesh import until

from .issuing import FakeIssuer, SigningKey


@pytest.fixture
def issuer(monkeypatch):
    monkeypatch.setattr(checking, "PAUSE_SECONDS", 0.05)
    with FakeIssuer() as running:
        yield running


def people_of(url, **settings):
    return People(OidcSettings(issuer=url, audience="mesh", **settings))


async def refusal(people, token):
    with pytest.raises(CardmeshError) as caught:
        await people.identify(token)
    return f"{caught.value.reason}: {caught.value}"


async def test_an_rsa_token_signs_in_even_if_it_names_no_key(issuer):
    private = rsa.generate_private_key(65537, 2048)
    issuer.keys.append(key := SigningKey())
    key.published = jwt.algorithms.RSAAlgorithm.to_jwk(private.public_key(), as_dict=True)
    people, token = people_of(issuer.url), jwt.encode(issuer.claims(), private, "RS256")
    assert await people.identify(token) == ("default", "user-1", set())
    assert "no key of" in await refusal(people, jwt.encode(issuer.claims(), private, "PS256"))


async def test_a_token_that_is_not_good_is_refused_with_the_cause(issuer):
    people, key = people_of(issuer.url), issuer.keys[0]
    issuer.keys.append(shared := SigningKey())
    shared.published = {"kty": "oct", "kid": "shared", "k": "eHh4" * 16}
    for token, cause in [
        (issuer.token(exp=time.time() - 120), "expired"),
        (issuer.token(exp=None), '"exp"'),
        (issuer.token(nbf=time.time() + 600), "not yet valid"),
        (issuer.token(iss="https://other.example"), "issuer"),
        (issuer.token(aud="other"), "Audience"),
        (issuer.token(aud=None), '"aud"'),
        (issuer.token(SigningKey()), "no key of"),
        (issuer.token(SigningKey(), kid=key.id), "no key of"),
        (jwt.encode(issuer.claims(), None, "none", {"kid": key.id}), "must be signed"),
        (jwt.encode(issuer.claims(), "xxx" * 16, "HS256", {"kid": "shared"}), "must be signed"),
        (issuer.token(sub=None), "'sub'"),
        (issuer.token(sub=""), "'sub'"),
        (issuer.token(sub="a\nb"), "'sub'"),
        ("not a token", "segments"),
    ]:
        said = await refusal(people, token)
        assert said.startswith("UNAUTHENTICATED") and cause in said
    assert (await people.identify(issuer.token(aud=["other", "mesh"]))).user == "user-1"


async def test_the_claims_that_the_settings_name_give_tenant_user_and_roles(issuer):
    people = people_of(
        issuer.url,
        user_claim="email",
        tenant_claim="https://example.com/org",
        role_claim="realm.groups",
        roles={"leads": "approver"},
    )
    claims = {"email": "a@example.com", "https://example.com/org": "acme"}
    for groups, roles in [(["leads", "admin"], {"approver"}), ("leads", {"approver"}), (7, set())]:
        token = issuer.token(**claims, realm={"groups": groups})
        assert await people.identify(token) == ("acme", "a@example.com", roles)
    assert "verified" in await refusal(people, issuer.token(**claims, email_verified=False))
    assert "/org" in await refusal(people, issuer.token(email="a@example.com"))
    assert (await people_of(issuer.url).identify(issuer.token(roles=["admin"]))).roles == set()


async def test_a_new_key_works_at_once_and_a_withdrawn_one_stops(issuer, monkeypatch):
    people, old = people_of(issuer.url), issuer.token()
    await people.identify(old)
    issuer.keys.insert(0, SigningKey())
    await people.identify(issuer.token())
    issuer.keys.pop()
    monkeypatch.setattr(checking, "FRESH_SECONDS", 0)
    assert "no key of" in await refusal(people, old)


async def test_unknown_keys_share_one_fetch_and_fetches_keep_apart(issuer, monkeypatch):
    people, stranger = people_of(issuer.url), SigningKey()
    await people.identify(issuer.token())
    await asyncio.gather(*(refusal(people, issuer.token(stranger, f"k{n}")) for n in range(200)))
    assert issuer.fetches == 2
    monkeypatch.setattr(checking, "PAUSE_SECONDS", 600)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(people.identify(issuer.token(stranger)), 0.3)
    await people.identify(issuer.token())
    assert issuer.fetches == 2


async def test_known_keys_outlast_an_issuer_that_is_down(issuer, monkeypatch):
    people, issuer.is_down = people_of(issuer.url), True
    assert (await refusal(people, issuer.token())).startswith("UNAVAILABLE: cannot get the keys")
    issuer.is_down = False
    await people.identify(issuer.token())
    issuer.is_down = True
    monkeypatch.setattr(checking, "FRESH_SECONDS", 0)
    await people.identify(issuer.token())
    assert (await refusal(people, issuer.token(SigningKey()))).startswith("UNAVAILABLE")


async def test_a_fetch_that_hangs_holds_up_no_other_call(issuer):
    people = people_of(issuer.url)
    await people.identify(issuer.token())
    issuer.answering.clear()
    waiting = asyncio.create_task(refusal(people, issuer.token(SigningKey())))
    await until(lambda: issuer.fetches == 2)
    await people.identify(issuer.token())
    assert not waiting.done()
    issuer.answering.set()
    assert "no key of" in await waiting


def test_oidc_requires_signing_in_and_an_issuer_with_tls():
    oidc = {"issuer": "https://login.example", "audience": "mesh"}
    assert SupervisorSettings(oidc=oidc, require_keys=False).require_keys
    with pytest.raises(ValidationError, match="https://"):
        OidcSettings(issuer="http://login.example", audience="mesh")
