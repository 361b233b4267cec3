"""What people who sign in with OIDC may see and do, in a mesh with its files in an object store."""

import asyncio
import uuid
from contextlib import AsyncExitStack

import httpx
import pytest

from cardmesh import AsyncClient
from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from tests.gateway.serving import gateway_for, new_key
from tests.mesh import Mesh, state

from .conftest import desk
from .issuing import FakeIssuer


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    with FakeIssuer() as issuer:
        oidc = {"issuer": issuer.url, "audience": "mesh", "tenant_claim": "org"}
        supervisor = {"oidc": oidc | {"role_claim": "roles"}}
        with Mesh(folder, supervisor=supervisor, artifacts=(folder / "objects").as_uri()) as mesh:
            mesh.issuer = issuer
            yield mesh


@pytest.fixture(scope="module")
def gateway(office):
    with gateway_for(office) as running:
        yield running


@pytest.fixture
async def person(office):
    """Makes clients for the people of a tenant that is new in each test."""
    tenant = uuid.uuid4().hex
    async with office.team(desk), AsyncExitStack() as stack:

        async def sign_in(user, *roles, org=tenant):
            token = office.issuer.token(sub=user, roles=roles, org=org)
            client = AsyncClient(office.supervisor.address, api_key=token)
            client.token = token
            return await stack.enter_async_context(client)

        yield sign_in


async def start(client, request_id, skill="echo", **fields):
    plan = [pb.PlannedTask(task_id="a", assignee="desk", skill=skill)]
    fields = {"team": "team", "plan": plan, "wait": True, "skip_report": True} | fields
    return (await client.call(pb.CreateRunRequest(request_id=request_id, **fields))).run


async def reason(call):
    with pytest.raises(CardmeshError) as caught:
        await call
    return caught.value.reason


async def listed(client, **filters):
    return {run.request_id for run in (await client.call(pb.ListRunsRequest(**filters))).runs}


async def test_callers_must_sign_in_and_keys_still_work(office):
    async with AsyncClient(office.supervisor.address, api_key="") as client:
        with pytest.raises(CardmeshError, match="requires a token from"):
            await client.call(pb.GetCallerRequest())
    key = await asyncio.to_thread(new_key, office)
    async with AsyncClient(office.supervisor.address, api_key=key) as client:
        who = await client.call(pb.GetCallerRequest())
        assert who.name and not who.user


async def test_a_user_sees_nothing_of_anothers(person):
    one, two = await person("one"), await person("two")
    run = await start(one, "r", conversation_id="c", labels={"chat": "x"})
    assert run.user == "one"
    await one.call(pb.CreateFeedbackRequest(request_id="r", text="shorter"))
    assert len((await one.call(pb.ListFeedbackRequest())).feedback) == 1
    assert (await one.call(pb.GetUsageRequest())).teams[0].runs == 1

    for filters in ({}, {"labels": {"chat": "x"}}, {"conversation_id": "c"}, {"text": "r"}):
        assert (await listed(one, **filters), await listed(two, **filters)) == ({"r"}, set())
    about_a_run = "GetRun ListTasks CancelRun ResumeRun PreviewInputs RetryRun ReplayRun"
    for name in (*about_a_run.split(), "ListModelCalls"):
        assert (
            await reason(two.call(getattr(pb, f"{name}Request")(request_id="r"))) == "UNKNOWN_RUN"
        )
    assert await reason(anext(two.watch("r"))) == "UNKNOWN_RUN"
    feedback = pb.CreateFeedbackRequest(request_id="r", text="longer")
    assert await reason(two.call(feedback)) == "UNKNOWN_RUN"
    for request in (
        pb.ListRunsRequest(user="one"),
        pb.ListFeedbackRequest(user="one"),
        pb.DeleteConversationRequest(user="one", conversation_id="c"),
    ):
        assert await reason(two.call(request)) == "PERMISSION_DENIED"
    assert await reason(start(two, "s", user="one")) == "PERMISSION_DENIED"
    same = start(two, "r", conversation_id="c", labels={"chat": "x"})
    assert await reason(same) == "REQUEST_ID_TAKEN"
    assert not (await two.call(pb.ListFeedbackRequest())).feedback
    assert not (await two.call(pb.GetUsageRequest())).teams


async def test_a_role_reads_the_tenant_and_speaks_for_nobody(person):
    one = await person("one")
    assert state(await start(one, "r", "colour")) == "waiting"
    answer = pb.ResumeRunRequest(request_id="r", answer="red", wait=True)
    for role in ("reader", "approver"):
        other = await person("other", role)
        assert await listed(other) == {"r"}
        for request in (
            answer,
            pb.CancelRunRequest(request_id="r"),
            pb.RetryRunRequest(request_id="r"),
            pb.CreateFeedbackRequest(request_id="r", text="longer"),
            pb.DeleteRunRequest(request_id="r"),
        ):
            assert await reason(other.call(request)) == "PERMISSION_DENIED"
    assert await listed(await person("one", "admin", org="elsewhere")) == set()
    assert state((await one.call(answer)).run) == "succeeded"
    await (await person("other", "admin")).call(pb.DeleteRunRequest(request_id="r"))
    assert await listed(one) == set()


async def test_the_approver_is_the_tokens_user(person):
    one = await person("one")
    await start(one, "r", approve_plan=True)
    approval = pb.ResumeRunRequest(request_id="r", approve=True, decided_by="the director")
    with pytest.raises(CardmeshError, match="needs the role approver"):
        await one.call(approval)
    run = (await (await person("lead", "approver")).call(approval)).run
    assert run.closed_waits[0].resolution.decided_by == "lead"


async def test_the_gateway_takes_tokens(office, gateway, person):
    one, two = await person("one"), await person("two")
    await start(one, "r")
    async with httpx.AsyncClient(base_url=gateway.url, trust_env=False, timeout=90) as http:

        async def status(path, token):
            return (await http.get(path, headers={"authorization": f"Bearer {token}"})).status_code

        tokens = one.token, two.token, office.issuer.token(exp=1)
        assert [await status("/v1/runs/r", each) for each in tokens] == [200, 404, 401]
        assert [await status("/v1/models", each) for each in tokens] == [200, 200, 401]


async def test_uploads_reach_the_object_store(office, person):
    one = await person("one")
    tenant = (await one.call(pb.GetCallerRequest())).tenant
    (whole,) = await one.upload({"file": b"whole"})
    assert await one.download(whole) == b"whole"
    assert [p.read_bytes() for p in (office.folder / "objects" / tenant).iterdir()] == [b"whole"]


async def chat(gateway, client, headers=None, **fields):
    """The id of the run that a chat's one message reaches."""
    body = {"model": "team", "messages": [{"role": "user", "content": "Repeat a text"}], **fields}
    headers = {"authorization": f"Bearer {client.token}", **(headers or {})}
    async with httpx.AsyncClient(base_url=gateway.url, trust_env=False, timeout=90) as http:
        response = await http.post("/v1/chat/completions", json=body, headers=headers)
    return response.raise_for_status().headers["x-request-id"]


async def test_the_same_chat_from_another_user_is_another_run(gateway, person):
    one, two, again = await person("one"), await person("two"), {"x-stainless-retry-count": "1"}
    first = await chat(gateway, one)
    assert await chat(gateway, one, again) == first
    assert await chat(gateway, two, again) != first


async def test_a_chat_is_the_tokens_users_whatever_their_role_or_front_end(gateway, person):
    one, key = await person("one"), {"idempotency-key": "1"}
    people = one, await person("two"), await person("lead", "approver")
    runs = [await chat(gateway, each, key, user="front-end-7") for each in people]
    assert len(set(runs)) == 3 and await listed(one) == {runs[0]}
