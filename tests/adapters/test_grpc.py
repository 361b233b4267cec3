"""The gRPC adapter, against a server in this process."""

import asyncio
import math
import socket
from pathlib import Path

import grpc
import pytest
import trustme
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from opentelemetry import trace

from cardmesh import CardmeshError
from cardmesh.adapters import grpc_connection
from cardmesh.schema.dialects import check_schema
from tests.adapters.depot import KEY, depot
from tests.adapters.driving import descriptor_set, driven, in_seconds
from tests.mesh import until
from tests.ports import free_port

NAMES = ["CountBoxes", "Clear", "Echo", "Walk", "Add", "Double", "Now"]
METHODS = [f"depot.v1.Depot/{name}" for name in NAMES]
BINARY = "data:application/octet-stream;base64,/wA="


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    proto, folder = Path(__file__).with_name("depot.proto"), tmp_path_factory.mktemp("depot")
    return descriptor_set(proto, folder, "--include_imports", "--include_source_info")


@pytest.fixture
async def service(described):
    async with depot(described) as running:
        yield running


@pytest.fixture
def worker_for(tmp_path):
    return lambda service, **keys: driven(
        tmp_path, grpc={**service.entry, "methods": METHODS} | keys
    )


@pytest.fixture
async def worker(service, worker_for):
    async with worker_for(service) as running:
        yield running


async def test_only_listed_methods_are_skills_and_only_pure_ones_lack_side_effects(worker):
    assert list(worker.skills) == NAMES
    assert [name for name, skill in worker.skills.items() if not skill.side_effects] == NAMES[:1]
    assert (await worker("Burn")).error.code == "UNKNOWN_SKILL"
    for name in NAMES:
        for schema in worker.schemas(name):
            check_schema(schema)


async def test_a_descriptor_set_brings_comments_and_needs_no_reflection(described, worker_for):
    methods = {"depot.v1.Depot.CountBoxes": None, "depot.v1.Depot/Clear": {"side_effects": False}}
    methods["depot.v1.Annex/Clear"] = None
    async with (
        depot(described, version="none") as service,
        worker_for(service, methods=methods, descriptor_set=str(described)) as worker,
    ):
        assert await worker.data("CountBoxes", {"shelf": 0}) == {"boxes": 0}
    assert [(s.name, s.description, s.side_effects) for s in worker.skills.values()] == [
        ("CountBoxes", "Counts the boxes on a shelf.", False),
        ("depot_v1_Depot_Clear", "Clear (depot.v1.Depot)", False),
        ("depot_v1_Annex_Clear", "Clear (depot.v1.Annex)", True),
    ]
    assert (
        worker.schemas("CountBoxes")[0]["properties"]["shelf"]["description"] == "As painted on it."
    )


async def test_either_version_of_reflection_will_do(described, worker_for):
    async with depot(described, version="v1") as service, worker_for(service) as worker:
        assert await worker.data("Now") == {"value": "1970-01-02T00:00:00Z"}


async def test_a_required_field_is_read_from_words_or_asked_for(worker):
    assert await worker.data("CountBoxes", goal="count shelf 7") == {"boxes": 42}
    assert (await worker("CountBoxes", goal="count them")).question.field == "shelf"


async def test_every_kind_of_field_arrives_and_comes_back_unchanged(worker, service):
    plain = {"serial_number": 0, "label": "", "stamps": [], "size": "SIZE_UNSPECIFIED", "weight": 0}
    plain |= {"seals": {}, "counts": {}, "inside": [], "extras": []}
    parcel = {
        "serial_number": 2**64 - 1,
        "label": "易碎 abcd",
        "stamps": [BINARY, "YQ=="],
        "size": "LARGE",
        "weight": 0.1,
        "fragile": False,
        "locker": 0,
        "seals": {"-9007199254740993": "wax"},
        "counts": {"true": {"boxes": 3}},
        "inside": [plain | {"inside": [plain | {"label": "deep"}]}],
        "sent": "2026-03-01T08:00:00.500Z",
        "keep": "1.500s",
        "mask": "serial_number,inside.label",
        "notes": {"a": [1.5, None, "b"]},
        "anything": None,
        "insured": 2**53 + 1,
        "photo": BINARY,
        "extras": [
            {"@type": "type.googleapis.com/depot.v1.Parcel", **plain, "label": "packed"},
            {"@type": "type.googleapis.com/google.protobuf.BytesValue", "value": "raw"},
        ],
    }
    assert await worker.data("Echo", parcel) == parcel
    [seen] = service.calls
    assert (seen.label.decode(), seen.stamps) == ("易碎 abcd", [b"\xff\x00", b"YQ=="])
    assert (seen.photo.value, seen.insured.value) == (b"\xff\x00", 2**53 + 1)
    assert seen.mask.paths == ["serial_number", "inside.label"]


async def test_a_reply_that_the_descriptors_do_not_foresee_is_kept(worker, service):
    extras = [{"type_url": "x/other.Thing", "value": b"\xff\x00"}]
    service.reply = service.make("depot.v1.Parcel", size=7, weight=math.nan, extras=extras)
    reply = await worker.data("Echo")
    assert (reply["size"], reply["weight"]) == ("7", None)
    assert reply["extras"] == [{"@type": "x/other.Thing", "value": BINARY}]


async def test_input_that_is_no_such_message_is_not_sent(worker, service):
    for given, named in [
        ({"street": "a", "locker": 1}, '"to"'),
        ({"serial_number": 2**64}, "serial_number"),
        ({"size": "HUGE"}, "HUGE"),
        ({"sent": "2026-03-01T08:00:00"}, "sent"),
        ({"inside": [{"lable": "a"}]}, "lable"),
        ({"seals": {"one": "a"}}, "seals"),
        ({"extras": [{"@type": "x/other.Thing"}]}, "other.Thing"),
        ({"extras": [{"@type": 5}]}, "extras"),
    ]:
        error = (await worker("Echo", given)).error
        assert (error.code, named in error.message) == ("INVALID_INPUT", True), error
    assert not service.calls


async def test_streams_are_lists_of_messages(worker):
    counts = [{"boxes": 0}, {"boxes": 1}, {"boxes": 2}]
    assert await worker.data("Walk", {"shelf": 3}) == {"messages": counts}
    assert await worker.data("Walk", {"shelf": 0}) == {"messages": []}
    for sent, total in ((counts, 3), (counts[2:], 2), ([], 0)):
        assert await worker.data("Add", {"messages": sent}) == {"boxes": total}
    doubled = await worker.data("Double", {"messages": counts})
    assert [each["boxes"] for each in doubled["messages"]] == [0, 2, 4]


async def test_a_stream_without_end_is_refused_and_not_cut_short(service, worker_for, monkeypatch):
    monkeypatch.setattr(grpc_connection, "MAX_REPLIES", 20)
    async with worker_for(service, methods={METHODS[3]: {"side_effects": False}}) as worker:
        error = (await worker("Walk", {"shelf": 10**9})).error
    assert (error.code, error.retryable) == ("TOOL_ERROR", False)
    assert "over 20 messages" in error.message


async def test_a_side_effect_is_in_doubt_unless_the_service_refused_it(worker, service):
    unknown = ("OUTCOME_UNKNOWN", False)
    for status, reading, writing in [
        ("NOT_FOUND", ("TOOL_ERROR", False), ("TOOL_ERROR", False)),
        ("UNAVAILABLE", ("UNAVAILABLE", True), unknown),
        ("INTERNAL", ("TOOL_ERROR", True), unknown),
        ("RESOURCE_EXHAUSTED", ("TOOL_ERROR", True), unknown),
    ]:
        given = {"shelf": 1, "fail_with": status}
        assert await worker.failure("CountBoxes", given) == reading
        assert await worker.failure("Clear", given) == writing
    assert len(service.calls) == 8
    assert await worker.failure("Walk", {"shelf": 2, "fail_with": "NOT_FOUND"}) == unknown


async def test_an_error_does_not_quote_the_credentials(worker):
    error = (await worker("Clear", {"shelf": 1, "fail_with": "UNAUTHENTICATED"})).error
    assert error.message == "depot.v1.Depot/Clear: UNAUTHENTICATED: not with [redacted]"


async def test_a_call_that_was_cut_off_is_in_doubt_and_one_that_never_left_is_not(
    described, worker_for
):
    port = free_port()
    async with depot(described, port=port) as service, worker_for(service) as worker:
        attempt = asyncio.create_task(worker.failure("Clear", {"shelf": 1, "fail_with": "silence"}))
        await until(lambda: service.calls)
        await service.stop()
        assert await attempt == ("OUTCOME_UNKNOWN", False)
        assert await worker.failure("Clear", {"shelf": 1}) == ("UNAVAILABLE", True)
        async with depot(described, port=port) as again:
            while (result := await worker("Clear", {"shelf": 2})).error.retryable:
                await asyncio.sleep(0.05)
    assert (result.data_json, len(again.calls)) == ('{"boxes":12}', 1)


async def test_the_deadline_the_trace_and_a_cancellation_reach_the_service(worker, service):
    parent = trace.NonRecordingSpan(trace.SpanContext(0xABC, 0xD, True, trace.TraceFlags(1)))
    with trace.use_span(parent):
        given = {"shelf": 1, "fail_with": "silence"}
        attempt = asyncio.create_task(worker("CountBoxes", given, deadline=in_seconds(1000)))
    await until(lambda: service.calls)
    assert 800 < service.seconds < 1020
    assert service.metadata["traceparent"].startswith(f"00-{0xABC:032x}-")
    assert service.metadata["authorization"] == f"Bearer {KEY}"
    attempt.cancel()
    await until(lambda: "stopped" in service.calls)


async def test_a_task_that_runs_out_of_time_while_connecting_sent_nothing(described, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        entry = {"address": f"127.0.0.1:{mute.getsockname()[1]}", "descriptor_set": str(described)}
        async with driven(tmp_path, grpc=entry | {"methods": METHODS}) as worker:
            failure = await worker.failure("Clear", {"shelf": 1}, deadline=in_seconds(3))
    assert failure == ("UNAVAILABLE", True)


async def test_tls_with_a_private_authority_and_a_client_certificate(
    described, worker_for, tmp_path
):
    ca = trustme.CA()
    own = ca.issue_cert("127.0.0.1")
    pems = {"ca": ca.cert_pem, "cert": own.cert_chain_pems[0], "key": own.private_key_pem}
    for name, pem in pems.items():
        pem.write_to_path(tmp_path / name)
    pair = (pems["key"].bytes(), pems["cert"].bytes())
    credentials = grpc.ssl_server_credentials([pair], pems["ca"].bytes(), True)
    async with depot(described, credentials=credentials) as service:
        async with worker_for(service, tls={name: name for name in pems}) as worker:
            assert await worker.data("CountBoxes", {"shelf": 1}) == {"boxes": 6}
        with pytest.raises(CardmeshError, match=r"(?i)handshake.*check its `address` and `tls`"):
            async with worker_for(service, tls=True):
                pass


async def test_an_import_may_be_absent_if_it_only_declares_options(
    described, service, worker_for, tmp_path
):
    def without(name):
        files = FileDescriptorSet.FromString(described.read_bytes()).file
        kept = FileDescriptorSet(file=[file for file in files if name not in file.name])
        (tmp_path / "less.binpb").write_bytes(kept.SerializeToString())
        return worker_for(service, descriptor_set="less.binpb")

    async with without("field_behavior") as worker:
        assert await worker.data("CountBoxes", {"shelf": 1}) == {"boxes": 6}
    with pytest.raises(CardmeshError, match=r"lack google/protobuf/any.proto.*--include_imports"):
        async with without("any.proto"):
            pass


async def test_files_may_come_in_any_order_and_declare_no_imports(
    described, service, worker_for, tmp_path
):
    files = FileDescriptorSet.FromString(described.read_bytes()).file
    for number, file in enumerate(files):
        file.name = f"{number}.proto"
        file.ClearField("dependency")
    (tmp_path / "node.binpb").write_bytes(FileDescriptorSet(file=files[::-1]).SerializeToString())
    async with worker_for(service, descriptor_set="node.binpb") as worker:
        assert (await worker.data("Echo", {"insured": 5}))["insured"] == 5


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"methods": ["depot.v1.Depot/Ecco"]}, "no method 'Ecco'; did you mean 'Echo'"),
        ({"methods": ["depot.Depot/Echo"]}, "did you mean 'depot.v1.Depot'"),
        ({"methods": ["Echo"]}, "PACKAGE.SERVICE/METHOD; choose from: depot.v1.Depot"),
        ({"methods": ["depot.v1.Depot/Echo", "depot.v1.Depot.Echo"]}, "listed twice"),
        ({"headers": {}}, "UNAUTHENTICATED: who is it.*check the `headers`"),
        ({"descriptor_set": "absent.binpb"}, "absent.binpb cannot be read"),
        ({"descriptor_set": str(Path(__file__).with_name("depot.proto"))}, "is no descriptor set"),
    ],
)
async def test_a_wrong_entry_stops_the_worker_and_says_why(keys, complaint, service, worker_for):
    with pytest.raises(CardmeshError, match=f"workers.other.grpc: .*{complaint}"):
        async with worker_for(service, **keys):
            pass
