"""A real etcd as a worker."""

import base64
import hashlib
import json
from pathlib import Path

import httpx
import pytest

from cardmesh import CardmeshError
from cardmesh.schema.payloads import binary_of
from tests.adapters.driving import cardmesh_in, descriptor_set, driven

from .components.etcd import serve_etcd

NAMES = ["KV/Put", "KV/Txn", "Lease/LeaseGrant", "Lease/LeaseKeepAlive", "Maintenance/Snapshot"]
METHODS = {"etcdserverpb.KV/Range": {"side_effects": False}}
METHODS |= {f"etcdserverpb.{name}": None for name in NAMES}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("etcd")


@pytest.fixture(scope="module")
def etcd(folder):
    described = descriptor_set(Path(__file__).with_name("etcd.proto"), folder)
    with serve_etcd(folder) as server:
        server.entry = {"address": server.address, "descriptor_set": described.name}
        server.entry["methods"] = METHODS
        yield server


@pytest.fixture
async def worker(etcd, folder):
    etcd.start()
    async with driven(folder, grpc=etcd.entry) as running:
        yield running


def stored(etcd, key):
    """The value as etcd's own JSON API gives it."""
    request = {"key": base64.b64encode(key.encode()).decode()}
    reply = httpx.post(f"http://{etcd.address}/v3/kv/range", json=request, trust_env=False)
    return base64.b64decode(reply.json()["kvs"][0]["value"])


async def test_text_and_binary_values_are_stored_as_they_were_given(worker, etcd):
    binary = "data:application/octet-stream;base64,/wA="
    await worker.data("Put", {"key": "a/1", "value": "上海"})
    inner = {"success": [{"request_put": {"key": "a/2", "value": binary}}]}
    assert await worker.data("Txn", {"success": [{"request_txn": inner}]}) == {"succeeded": True}
    assert (stored(etcd, "a/1").decode(), stored(etcd, "a/2")) == ("上海", b"\xff\x00")
    found = await worker.data("Range", {"key": "a/", "range_end": "a0", "sort_order": "DESCEND"})
    assert [each["value"] for each in found["kvs"]] == [binary, "上海"]
    assert await worker.data("Range", {"key": "absent"}) == {"kvs": [], "count": 0}


async def test_streams_and_64_bit_ids(worker):
    lease = {"ID": 2**63 - 1, "TTL": 600}
    assert await worker.data("LeaseGrant", lease) == lease
    renewals = {"messages": [{"ID": lease["ID"]}] * 2}
    assert await worker.data("LeaseKeepAlive", renewals) == {"messages": [lease] * 2}
    pieces = (await worker.data("Snapshot"))["messages"]
    *content, digest = (binary_of(each["blob"]) or each["blob"].encode() for each in pieces)
    assert hashlib.sha256(b"".join(content)).digest() == digest


async def test_a_refusal_has_etcds_own_words(worker):
    error = (await worker("Put", {"key": "a", "lease": 5})).error
    assert (error.code, error.retryable) == ("TOOL_ERROR", False)
    assert "NOT_FOUND: etcdserver: requested lease not found" in error.message


async def test_a_write_while_etcd_is_down_may_be_tried_again(worker, etcd):
    etcd.stop()
    assert await worker.failure("Put", {"key": "a"}) == ("UNAVAILABLE", True)


async def test_without_reflection_the_entry_is_told_to_give_a_descriptor_set(etcd, folder):
    etcd.start()
    with pytest.raises(CardmeshError, match="has no reflection; make a `descriptor_set`"):
        async with driven(folder, grpc=etcd.entry | {"descriptor_set": None}):
            pass


def test_a_plan_copies_a_key_with_a_mesh_file_and_no_code(etcd, folder):
    etcd.start()
    mesh = {"workers": {"kv": {"grpc": etcd.entry}}, "teams": {"ops": {}}}
    (folder / "mesh.yaml").write_text(json.dumps(mesh))
    cardmesh_in(folder, "call", "kv", "Put", "--input", "key=blue", "--input", "value=v7")
    read = {"task_id": "read", "assignee": "kv", "skill": "Range", "input": {"key": "blue"}}
    copy = {"task_id": "copy", "assignee": "kv", "skill": "Put", "input": {"key": "green"}}
    copy["input_from"] = {"value": "read/kvs/0/value"}
    (folder / "plan.json").write_text(json.dumps({"plan": [read, copy]}))
    cardmesh_in(folder, "run", "ops", "Copy it", "--plan", "plan.json", "--json")
    assert stored(etcd, "green") == b"v7"
