import asyncio
import uuid
from types import SimpleNamespace

import grpc
import pytest
from google.protobuf import message_factory

from cardmesh import CardmeshError
from cardmesh import v1 as pb
from cardmesh.config import MeshFile
from cardmesh.services.supervisor.api.access import ALL_RIGHTS, RIGHTS, TASK, KeyGate
from cardmesh.transport import rpc
from cardmesh.transport.errors import error_from
from cardmesh.transport.storage import TOKEN_HEADER
from cardmesh.v1 import storage_pb2, supervisor_pb2
from tests.mesh import state, task

METHODS = {
    f"{service.name}/{method.name}": method
    for module in (supervisor_pb2, storage_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
ECHO = [task("a", "desk.echo")]


async def attempt(keyed, name, metadata, **fields):
    """The responses to any RPC, or its reason and message."""
    method = METHODS[name]
    request = message_factory.GetMessageClass(method.input_type)(**fields)
    response = message_factory.GetMessageClass(method.output_type)
    async with rpc.channel(keyed.mesh.supervisor.address) as channel:
        stream = channel.unary_stream(
            f"/cardmesh.v1.{name}", type(request).SerializeToString, response.FromString
        )
        try:
            return [each async for each in stream(request, metadata=metadata)]
        except grpc.RpcError as failure:
            error = error_from(failure, "the supervisor")
            return error.reason, str(error)


def bearer(secret):
    return [("authorization", f"Bearer {secret}")]


async def refusal(call):
    with pytest.raises(CardmeshError) as raised:
        await call
    return raised.value.reason, str(raised.value)


def reaching_for(name, digest, feedback_id):
    """For each RPC, a request that would find the things called `name`, if any request would."""
    run, chat = {"request_id": name}, {"conversation_id": name, "user": name}
    stored = pb.Artifact(name="notes", digest=digest)
    return {
        "SupervisorService/CreateRun": {"team": "desk", "goal": "Echo", "files": [stored]},
        "SupervisorService/GetRun": run,
        "SupervisorService/WatchRun": run,
        "SupervisorService/CancelRun": run,
        "SupervisorService/ResumeRun": {**run, "approve": True},
        "SupervisorService/RetryRun": run,
        "SupervisorService/ReplayRun": run,
        "SupervisorService/ListModelCalls": run,
        "SupervisorService/ListTasks": run,
        "SupervisorService/PreviewInputs": run,
        "SupervisorService/GetCaller": {},
        "SupervisorService/DeleteRun": run,
        "SupervisorService/ListRuns": chat,
        "SupervisorService/PreviewPlan": {"team": "clinic"},
        "SupervisorService/ListTeams": {},
        "SupervisorService/DeleteConversation": chat,
        "SupervisorService/CreateFeedback": {**run, "text": "shorter"},
        "SupervisorService/ListFeedback": {"user": name},
        "SupervisorService/DeleteFeedback": {"feedback_id": feedback_id},
        "SupervisorService/GetUsage": {},
        "StorageService/GetArtifact": {"digest": digest},
        "StorageService/PutArtifact": {"chunk": name.encode()},
        "StorageService/ReadLog": {"log": {"name": name}},
        "StorageService/AppendLog": {"log": {"name": name}, "entries": [b"1"]},
        "StorageService/RecordModelCalls": {},
        "StorageService/GetState": {"key": name},
        "StorageService/PutState": {"key": name, "value_json": "1"},
    }


def test_no_rpc_is_left_out_of_the_rights_or_of_these_tests():
    assert RIGHTS.keys() == METHODS.keys() == reaching_for("", "", "").keys()


async def test_an_rpc_that_is_not_in_the_table_admits_nobody(closed_mesh):
    gate = KeyGate(MeshFile(closed_mesh.file), keys=None)
    reason, _ = await refusal(gate.guard("/cardmesh.v1.SupervisorService/New", None, pytest.fail))
    assert reason == "PERMISSION_DENIED"


async def test_every_rpc_refuses_no_key_a_wrong_key_and_a_made_up_task_token(keyed):
    real = (await keyed.client("acme")).secret
    for metadata in ([], bearer(real[:-4] + "zzzz"), bearer("sk-x"), [(TOKEN_HEADER, "e30=.00")]):
        outcomes = await asyncio.gather(*(attempt(keyed, name, metadata) for name in METHODS))
        assert {outcome[0] for outcome in outcomes} == {"UNAUTHENTICATED"}


async def test_every_rpc_refuses_a_key_that_has_every_other_right(keyed):
    for rights in set(RIGHTS.values()):
        client = await keyed.client("acme", rights=sorted(set(ALL_RIGHTS) - set(rights)))
        for name in (name for name in METHODS if RIGHTS[name] == rights):
            expected = "UNAUTHENTICATED" if rights == (TASK,) else "PERMISSION_DENIED"
            assert (await attempt(keyed, name, bearer(client.secret)))[0] == expected, name


async def test_every_rpc_answers_another_tenant_as_if_nothing_were_there(keyed):
    owner, other = await keyed.client("owner"), await keyed.client("other")
    run = await owner.run(
        "desk",
        "Echo",
        plan=ECHO,
        request_id="mine",
        user="mine",
        conversation_id="mine",
        files={"notes": b"the owner's"},
    )
    (stored,) = await owner.upload({"notes": b"the owner's"})
    said = await owner.call(pb.CreateFeedbackRequest(request_id="mine", text="shorter"))
    requests = reaching_for("mine", stored.digest, said.feedback.feedback_id)

    async def answers():
        return {n: await attempt(keyed, n, bearer(other.secret), **r) for n, r in requests.items()}

    while_there = await answers()
    assert await owner.get("mine") == run
    assert await owner.download(stored) == b"the owner's"
    await owner.call(pb.DeleteFeedbackRequest(feedback_id=said.feedback.feedback_id))
    await owner.call(pb.DeleteRunRequest(request_id="mine"))
    assert await answers() == while_there


async def test_two_tenants_can_use_one_request_id(keyed):
    for tenant in ("north", "south"):
        client = await keyed.client(tenant)
        run = await client.run("desk", f"Echo for {tenant}", plan=ECHO, request_id="1")
        assert (run.goal, state(run)) == (f"Echo for {tenant}", "succeeded")


async def test_a_key_sees_nothing_of_the_teams_that_it_may_not_use(keyed):
    whole, part = await keyed.client("split"), await keyed.client("split", teams=["clinic"])
    await whole.run("desk", "Echo", plan=ECHO, request_id="d", conversation_id="c")
    said = await whole.call(pb.CreateFeedbackRequest(request_id="d", text="shorter"))
    requests = reaching_for("d", "", said.feedback.feedback_id)

    for name in (name for name, fields in requests.items() if "request_id" in fields):
        outcome = await attempt(keyed, name, bearer(part.secret), **requests[name])
        assert outcome == ("UNKNOWN_RUN", "there is no run 'd'"), name
    for team in ("desk", "desks"):
        unknown = ("UNKNOWN_TEAM", f"there is no team {team!r}; choose from: clinic")
        assert await refusal(part.run(team, "Echo")) == unknown
        assert await refusal(part.call(pb.PreviewPlanRequest(team=team, goal="Echo"))) == unknown
    assert [team.name for team in (await part.call(pb.ListTeamsRequest())).teams] == ["clinic"]
    for request in (pb.ListRunsRequest(), pb.ListFeedbackRequest(), pb.GetUsageRequest()):
        assert (await whole.call(request)).ListFields()
        assert not (await part.call(request)).ListFields()
    removal = pb.DeleteFeedbackRequest(feedback_id=said.feedback.feedback_id)
    assert (await refusal(part.call(removal)))[0] == "UNKNOWN_FEEDBACK"
    joining = part.run("clinic", "And then?", conversation_id="c")
    assert (await refusal(joining))[0] == "PERMISSION_DENIED"
    deleting = part.call(pb.DeleteConversationRequest(conversation_id="c"))
    assert (await refusal(deleting))[0] == "PERMISSION_DENIED"


async def test_approving_and_answering_are_different_rights_and_the_record_names_the_key(keyed):
    runner = await keyed.client("acme", rights=["run"])
    approver = await keyed.client("acme", rights=["approve"])
    run = await runner.run("desk", "A colour", plan=[task("a", "desk.colour")], approve_plan=True)

    for response in ({"approve": True}, {"reject": "no"}, {"plan": ECHO}):
        assert (await refusal(runner.resume(run.request_id, **response)))[0] == "PERMISSION_DENIED"
    await approver.resume(run.request_id, approve=True, decided_by="finance")
    for response in ({"answer": "red"}, {"reject": "no"}):
        denied = await refusal(approver.resume(run.request_id, **response))
        assert denied[0] == "PERMISSION_DENIED"
    run = await runner.resume(run.request_id, answer="red")

    assert state(run) == "succeeded"
    assert [wait.resolution.decided_by for wait in run.closed_waits] == [
        f"finance with the key ops ({approver.key_id})",
        f"the key ops ({runner.key_id})",
    ]


async def test_revoking_a_key_ends_its_open_stream_and_refuses_its_next_call(keyed):
    client = await keyed.client("acme")
    run = await client.run("desk", "Echo", plan=ECHO, approve_plan=True)
    events = client.watch(run.request_id)
    await anext(events)
    await keyed.keys.revoke(client.key_id)
    with pytest.raises(CardmeshError, match="revoked"):
        async for _ in events:
            pass
    assert (await refusal(client.get(run.request_id)))[0] == "UNAUTHENTICATED"


async def test_many_calls_with_right_and_wrong_keys_share_a_few_database_reads(keyed):
    secret, reads = (await keyed.client("acme")).secret, []

    async def counted():
        reads.append(1)
        return await keyed.keys.by_hash()

    gate = KeyGate(MeshFile(keyed.mesh.file), SimpleNamespace(by_hash=counted))

    def call(key):
        context = SimpleNamespace(invocation_metadata=lambda: bearer(key))
        method = "/cardmesh.v1.SupervisorService/GetRun"
        return gate.guard(method, context, lambda: asyncio.sleep(0, "served"))

    keys = [secret] * 100 + [f"cmk_{uuid.uuid4().hex}" for _ in range(100)]
    outcomes = await asyncio.gather(*map(call, keys), return_exceptions=True)
    assert outcomes[:100] == ["served"] * 100
    assert {error.reason for error in outcomes[100:]} == {"UNAUTHENTICATED"}
    assert len(reads) < 10


async def test_no_key_is_stored(keyed):
    secret = (await keyed.client("acme")).secret
    stored = b"".join(path.read_bytes() for path in keyed.mesh.folder.glob("mesh.db*"))
    assert secret.split("_")[1].encode() in stored
    assert secret.split("_")[2].encode() not in stored
