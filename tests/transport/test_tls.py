import json
import subprocess
import sys
from contextlib import aclosing

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

from cardmesh import AsyncClient, CardmeshError, Worker
from cardmesh import v1 as pb
from cardmesh.config import MeshFile
from cardmesh.services.supervisor.api.access import KeyGate
from cardmesh.transport import rpc
from cardmesh.v1.worker_pb2_grpc import WorkerServiceStub
from cardmesh.worker.server import serve
from tests.mesh import clean_environment, free_address

worker = Worker("desk")


@worker.skill
def greet() -> str:
    """Says hello."""
    return "hello"


def issue(authority, folder, name):
    """Writes a service's three files, and returns the variables that name them."""
    folder.mkdir(exist_ok=True)
    leaf = authority.issue_cert(name, "127.0.0.1")
    pems = {"CA": authority.cert_pem, "CERT": leaf.cert_chain_pems[0], "KEY": leaf.private_key_pem}
    for kind, pem in pems.items():
        pem.write_to_path(folder / kind)
    return {f"CARDMESH_TLS_{kind}": str(folder / kind) for kind in pems}


@pytest.fixture
def become(monkeypatch, tmp_path):
    def become(name, authority):
        for variable, path in issue(authority, tmp_path / name, name).items():
            monkeypatch.setenv(variable, path)

    return become


async def describe(channel):
    try:
        return (await WorkerServiceStub(channel).Describe(pb.DescribeRequest())).worker.name
    except grpc.RpcError as failure:
        return failure.code().name


async def describe_anew(address):
    async with aclosing(rpc.Channels()) as channels:
        return await describe(channels.to(address))


async def test_a_worker_accepts_only_its_supervisor(become):
    ours, theirs = trustme.CA(), trustme.CA()
    become("desk", ours)
    async with serve(worker, "127.0.0.1:0") as address:
        assert await describe_anew(address) == "PERMISSION_DENIED"  # Another worker.
        forged = theirs.issue_cert("supervisor")
        identity = forged.private_key_pem.bytes(), forged.cert_chain_pems[0].bytes()
        for credentials in (
            None,
            grpc.ssl_channel_credentials(ours.cert_pem.bytes()),
            grpc.ssl_channel_credentials(ours.cert_pem.bytes(), *identity),
        ):
            async with rpc.channel(address, credentials) as channel:
                assert await describe(channel) == "UNAVAILABLE"
        become("supervisor", ours)
        assert await describe_anew(address) == "desk"


async def test_both_sides_take_up_new_certificates_without_a_restart(become, tmp_path):
    old, new = trustme.CA(), trustme.CA()
    become("desk", old)
    async with serve(worker, "127.0.0.1:0") as address:
        become("supervisor", old)
        async with aclosing(rpc.Channels()) as channels:
            assert await describe(channels.to(address)) == "desk"

            # Half way through a rotation the key does not fit the certificate.
            new.issue_cert("desk").private_key_pem.write_to_path(tmp_path / "desk" / "KEY")
            assert await describe_anew(address) == "desk"

            issue(new, tmp_path / "desk", "desk")
            assert await describe_anew(address) == "UNAVAILABLE"
            issue(new, tmp_path / "supervisor", "supervisor")
            before = channels.to(address)
            assert await describe(before) == "desk"
            assert channels.to(address) is before


async def test_a_client_takes_up_a_new_authority(become, tmp_path):
    ours = trustme.CA()
    become("desk", ours)
    trusted = tmp_path / "trusted.pem"
    trustme.CA().cert_pem.write_to_path(trusted)
    gate = type("Open", (), {"how_to_close": ""})()
    server = rpc.Server("127.0.0.1:0", gate)
    async with server.serving([]), AsyncClient(server.address, ca=trusted) as client:
        with pytest.raises(CardmeshError, match="CARDMESH_TLS_CA"):
            await client.call(pb.GetUsageRequest())
        ours.cert_pem.write_to_path(trusted)
        with pytest.raises(CardmeshError) as raised:
            await client.call(pb.GetUsageRequest())
        assert raised.value.reason == "UNIMPLEMENTED"  # The server itself has answered.


async def test_probes_reach_health_and_nothing_else_in_plain_text(become, monkeypatch):
    become("desk", trustme.CA())
    monkeypatch.setenv("CARDMESH_HEALTH_LISTEN", probes := free_address())
    async with serve(worker, "127.0.0.1:0"), rpc.channel(probes) as channel:
        answer = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert answer.status == answer.SERVING
        assert await describe(channel) == "UNIMPLEMENTED"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder, patch: patch.delenv("CARDMESH_TLS_CA"), "set CARDMESH_TLS_CA"),
        (lambda folder, patch: (folder / "KEY").unlink(), "cannot read .*KEY"),
        (lambda folder, patch: (folder / "CA").write_text("x"), "CA holds no certificate"),
        (lambda folder, patch: (folder / "KEY").write_text("x"), "its unencrypted key"),
    ],
)
async def test_unusable_certificates_stop_a_service(become, tmp_path, monkeypatch, damage, message):
    become("desk", trustme.CA())
    damage(tmp_path / "desk", monkeypatch)
    with pytest.raises(CardmeshError, match=message):
        rpc.Server("127.0.0.1:0")


async def test_an_open_service_stays_on_loopback_unless_told(become, monkeypatch, tmp_path):
    monkeypatch.setattr(rpc, "_bind", lambda server, listen, credentials: listen)

    def gate(**supervisor):
        file = tmp_path / f"{len(supervisor)}.yaml"
        mesh = {"workers": {"w": {"address": "127.0.0.1:1"}}, "teams": {"t": {}}}
        file.write_text(json.dumps({**mesh, "supervisor": supervisor}))
        return KeyGate(MeshFile(file), keys=None)

    for listen in ("0.0.0.0:0", "[::]:0", ":0", "0:0"):
        with pytest.raises(CardmeshError, match=r"CARDMESH_TLS_CERT.*CARDMESH_INSECURE=1"):
            rpc.Server(listen)
    for listen in ("127.0.0.1:0", "[::1]:0", "localhost:0"):
        assert rpc.Server(listen).address == listen
    assert rpc.Server("0.0.0.0:0", gate(require_keys=True)).address
    with monkeypatch.context() as patch:
        patch.setenv("CARDMESH_INSECURE", "1")
        assert rpc.Server("0.0.0.0:0").address
    become("desk", trustme.CA())
    assert rpc.Server("0.0.0.0:0").address
    with pytest.raises(CardmeshError, match="require_keys"):
        rpc.Server("0.0.0.0:0", gate())


WORKER = '''
from cardmesh import Context, Worker

worker = Worker("desk")

@worker.skill
async def read_note(ctx: Context) -> str:
    """Reads the note."""
    return (await ctx.file("note")).content.decode()
'''
MESH = """
workers: {desk: {module: "desk.py:worker"}}
teams: {desk: {}}
supervisor: {require_keys: true}
"""


def test_local_commands_work_with_a_key_over_tls_and_say_so_without_one(tmp_path):
    for name, text in {"desk.py": WORKER, "mesh.yaml": MESH, "note.txt": "buy oats"}.items():
        (tmp_path / name).write_text(text)
    tls = issue(trustme.CA(), tmp_path / "tls", "supervisor")

    def cardmesh(*arguments, **env):
        env = clean_environment(CARDMESH_HOME=str(tmp_path / "home"), **tls, **env)
        command = [sys.executable, "-m", "cardmesh", *arguments, "-f", "mesh.yaml"]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    key = cardmesh("keys", "create", "ops", "--tenant", "acme", "--team", "desk").stdout.strip()
    request = ("run", "desk", "Read the note", "--file", "note=note.txt")
    done = cardmesh(*request, CARDMESH_API_KEY=key)
    assert done.returncode == 0, done.stderr
    assert "buy oats" in done.stdout

    refused = cardmesh("list")
    assert refused.returncode == 2
    assert refused.stderr.count("\n") == 1
    assert "CARDMESH_API_KEY" in refused.stderr

    assert cardmesh("keys", "revoke", key.split("_")[1]).returncode == 0
    listed = cardmesh("keys", "list", "--json").stdout
    (entry,) = json.loads(listed)["keys"]
    assert (entry["tenant"], entry["teams"], entry["rights"]) == ("acme", ["desk"], ["run", "read"])
    assert entry["revoke_time"]
    assert key not in listed
