"""The OpenAPI adapter, against a FastAPI app."""

import asyncio
import base64
import json
from pathlib import Path

import pytest
from opentelemetry import trace

from cardmesh import CardmeshError
from cardmesh.schema.dialects import check_schema
from cardmesh.schema.walking import schema_at
from cardmesh.transport import rpc
from tests.adapters.driving import cardmesh_in, driven
from tests.adapters.kennel import KEY, kennel
from tests.mesh import until

READING = ["count_dogs", "find", "rules", "read"]
WRITING = ["admit", "rename", "release", "visit", "upload", "write"]
HANDWRITTEN = Path(__file__).with_name("kennel.yaml")
UNKNOWN, REFUSED = ("OUTCOME_UNKNOWN", False), ("TOOL_ERROR", False)


@pytest.fixture
async def app():
    async with kennel() as running:
        yield running


@pytest.fixture
def worker_for(app, tmp_path):
    entry = {"url": app.url, "headers": {"X-Key": KEY}, "operations": READING + WRITING}
    return lambda **keys: driven(tmp_path, openapi=entry | keys)


@pytest.fixture
async def worker(app, worker_for):
    async with worker_for() as running:
        app.heard.clear()
        yield running


@pytest.fixture
async def echo(app, worker_for):
    keys = {"spec": str(HANDWRITTEN), "operations": ["echo.styles", "POST /walks"]}
    async with worker_for(url=f"{app.url}/echo/?key=k%2B1", **keys) as running:
        yield running


async def test_only_listed_operations_are_skills_and_only_safe_ones_lack_side_effects(worker):
    assert list(worker.skills) == READING + WRITING
    assert [name for name, skill in worker.skills.items() if skill.side_effects] == WRITING
    assert (await worker("release_all")).error.code == "UNKNOWN_SKILL"
    assert worker.runner.info.description == "Kennel"
    assert worker.skills["count_dogs"].description == "Count Dogs. Counts the dogs in a pen"
    for name in worker.skills:
        for schema in worker.schemas(name):
            check_schema(schema)
    assert schema_at(worker.schemas("find")[1], "/0/pups/0/chip")["type"] == "integer"


async def test_parameters_and_the_bodys_fields_are_one_input(worker):
    dog = {"name": "Rex", "size": "large", "chip": 2**53 + 1, "pups": []}
    assert await worker.data("admit", dog | {"pups": [dog]}) == dog | {"pups": [dog]}
    assert (await worker("admit", goal="admit a dog")).question.field == "name"
    assert (await worker("admit", dog | {"pups": [{}]})).error.code == "INVALID_INPUT"
    assert await worker.data("count_dogs", goal="count pen 7") == {"dogs": 42}
    found = await worker.data("find", {"names": ["a&size=large", "狗 +#"], "size": None})
    assert [(d["name"], d["size"]) for d in found] == [
        ("a&size=large", "small"),
        ("狗 +#", "small"),
    ]


async def test_a_body_whose_field_has_a_parameters_name_is_an_input_of_its_own(worker):
    assert await worker.data("rename", {"name": "a", "body": {"name": "b"}}) == ["a", "b"]


async def test_forms_files_text_and_empty_replies(worker):
    form = {"who": "a&b=c 狗", "days": [1, 2]}
    assert await worker.data("visit", form) == form
    photo = "data:application/octet-stream;base64,/wA="
    result = await worker("upload", {"photo": photo, "caption": "rex"})
    assert worker.saved(result) == {"rex.png": b"\xff\x00"}
    assert await worker.data("rules") == {"text": "不要喂食"}
    assert await worker.data("release", {"name": "Rex"}) == {}


async def test_a_path_value_stays_text(worker):
    for name in ("a?b=c#d", "100% 狗", "%2e%2e", "{name}", "a;b", "..."):
        assert await worker.data("rename", {"name": name, "body": {"name": "b"}}) == [name, "b"]


async def test_a_path_value_cannot_choose_another_operation(worker, app):
    for name in (
        "",
        ".",
        "..",
        "../pens/1",
        "a\\..\\b",
        "all",
        "all/",
        "Rex/records",
        "a" * 70_000,
    ):
        assert await worker.failure("release", {"name": name}) == ("INVALID_INPUT", False)
    assert not app.heard


async def test_each_style_of_parameter_is_written_as_the_standard_has_it(echo, app):
    given = {
        "plain": ["a,b", "c/d"],
        "label": [1, 2],
        "matrix": {"r": 1, "g": 2},
        "plain_query": ["a,b", "c"],
        "piped": [1, 2],
        "deep": {"a": {"b": 1}},
        "where": {"a": 1},
        "on": True,
        "country": "NO",
        "X-Note": "a b",
        "session": "a; b=c",
    }
    assert (await echo.data("echo_styles", given))["target"] == (
        "/echo/styles/a%2Cb,c%2Fd/.1.2/;matrix=r,1,g,2?key=k%2B1&plain=a%2Cb,c&piped=1%7C2"
        "&deep%5Ba%5D%5Bb%5D=1&where=%7B%22a%22%3A1%7D&on=true&country=NO"
    )
    headers = app.heard[-1].headers
    assert (headers["x-note"], headers["cookie"]) == ("a b", "session=a%3B%20b%3Dc")
    for wrong in ({"X-Note": "a\r\nX-Key: b"}, {"key": "mine"}):
        assert await echo.failure("echo_styles", given | wrong) == ("INVALID_INPUT", False)
    countries = echo.schemas("echo_styles")[0]["properties"]["country"]["enum"]
    assert countries == ["NO", "SE", "12:30", "2026-01-01"]


async def test_the_schemas_of_version_3_0_keep_their_meaning(echo):
    walk = {"km": 1, "nullable": None, "next": {"km": 100}, "pace": {"fast": True}}
    assert json.loads((await echo.data("post_walks", walk))["body"]) == walk
    for wrong in ({"km": 0}, {"km": 101}, {"next": {}}, {"nullable": "b"}, {"id": 1}):
        assert await echo.failure("post_walks", walk | wrong) == ("INVALID_INPUT", False)
    assert schema_at(echo.schemas("post_walks")[1], "/target")["type"] == "string"


async def test_a_reply_is_held_only_to_its_shape(worker):
    drifted = {"name": None, "size": "giant", "new": 1}
    assert await worker.data("write", {"status": 200, "body": json.dumps(drifted)}) == drifted
    assert await worker.failure("write", {"status": 200, "body": '{"pups": 3}'}) == UNKNOWN
    assert await worker.failure("read", {"status": 200, "body": "<p>Sign in"}) == REFUSED


async def test_a_side_effect_is_in_doubt_unless_the_service_refused_it(worker, app):
    for status, reading, writing in [
        (404, REFUSED, REFUSED),
        (429, ("UNAVAILABLE", True), ("UNAVAILABLE", True)),
        (500, ("TOOL_ERROR", True), UNKNOWN),
        (503, ("TOOL_ERROR", True), UNKNOWN),
    ]:
        assert await worker.failure("read", {"status": status}) == reading
        assert await worker.failure("write", {"status": status}) == writing
    assert len(app.heard) == 8


async def test_a_call_that_was_cut_off_is_in_doubt_and_one_that_never_left_is_not(worker, app):
    attempt = asyncio.create_task(worker.failure("write", {"status": 0}))
    await until(lambda: "waiting" in app.heard)
    for connection in list(app.connections):
        connection.transport.abort()
    assert await attempt == UNKNOWN
    await app.stop()
    assert await worker.failure("write", {"status": 200}) == ("UNAVAILABLE", True)


async def test_the_trace_and_a_cancellation_reach_the_service(worker, app):
    parent = trace.NonRecordingSpan(trace.SpanContext(0xABC, 0xD, True, trace.TraceFlags(1)))
    with trace.use_span(parent):
        attempt = asyncio.create_task(worker("read", {"status": 0}))
    await until(lambda: "waiting" in app.heard)
    assert app.heard[0].headers["traceparent"].startswith(f"00-{0xABC:032x}-")
    attempt.cancel()
    await until(lambda: "stopped" in app.heard)


async def test_credentials_come_only_from_the_entry(worker, app):
    assert list(worker.schemas("count_dogs")[0]["properties"]) == ["pen"]
    await worker("read", {"status": 307, "to": "/echo/"})
    await worker("count_dogs", {"pen": 1})
    sent = [(request.headers["x-key"], request.cookies) for request in app.heard]
    assert sent == [(KEY, {})] * 3


async def test_an_error_quotes_no_credentials(app, worker_for):
    url = app.url.replace("//", "//me:sesame@") + "?key=open%2Fup"
    basic = base64.b64encode(b"me:sesame").decode()
    async with worker_for(url=url) as worker:
        body = f"No {KEY} sesame {basic} open/up open%2Fup open\\/up"
        error = (await worker("read", {"status": 401, "body": body})).error
    assert error.message == f"the service ({app.url}) answered HTTP 401: No" + " [redacted]" * 6
    assert app.heard[-1].headers["authorization"] == f"Basic {basic}"


async def test_redirects_are_followed_within_the_service(worker):
    for skill, status, method in [
        ("read", 302, "GET"),
        ("write", 307, "POST"),
        ("write", 303, "GET"),
    ]:
        assert (await worker.data(skill, {"status": status, "to": "/echo/"}))["name"] == method
    assert await worker.failure("write", {"status": 302, "to": "/echo/"}) == UNKNOWN
    for status in (404, 429):
        to = f"/answer?status={status}"
        assert await worker.failure("write", {"status": 303, "to": to}) == UNKNOWN
    assert "more than 5" in (await worker("read", {"status": 307, "to": "#again"})).error.message


async def test_another_origin_is_sent_no_task_and_no_credentials(worker, worker_for, app):
    async with kennel() as other:
        given = {"status": 307, "to": f"{other.url}/echo/?signature=private"}
        error = (await worker("read", given)).error
        assert other.url in error.message and "private" not in error.message
        assert await worker.failure("write", given) == UNKNOWN
        assert not other.heard
        spec = f"{app.url}/answer?status=302&to={other.url}/openapi.json"
        async with worker_for(spec=spec):
            [request] = other.heard
    assert "x-key" not in request.headers and not request.cookies


async def test_what_is_too_large_is_refused(worker, app, monkeypatch):
    monkeypatch.setattr(rpc, "MAX_MESSAGE_BYTES", 100)
    assert await worker.failure("admit", {"name": "a" * 101}) == ("INVALID_INPUT", False)
    assert not app.heard
    assert "is over" in (await worker("find", {"names": ["a" * 101]})).error.message


@pytest.mark.parametrize(
    ("spec", "operation", "complaint"),
    [
        (HANDWRITTEN.read_text(), "POST /walk", "did you mean 'POST /walks'"),
        (HANDWRITTEN.read_text(), "GET /split", "another file, other.yaml.*bundle"),
        (HANDWRITTEN.read_text(), "GET /broken", "not valid OpenAPI at GET /broken.*'in'"),
        ('{"swagger": "2.0"}', "a", "convert Swagger 2"),
        ("", "a", "no OpenAPI 3 document"),
        ("a: b\n\tc: d", "a", "neither JSON nor YAML.*line 2"),
        ("openapi: 3.1.0\npaths: {/a: {$ref: '#/paths/~1a'}}", "a", "refers to itself"),
    ],
    ids=range(7),
)
async def test_a_wrong_document_stops_the_worker_and_says_why(spec, operation, complaint, tmp_path):
    (tmp_path / "api.yaml").write_text(spec)
    entry = {"url": "http://127.0.0.1", "spec": "api.yaml", "operations": [operation]}
    with pytest.raises(CardmeshError, match=f"workers.other.openapi: .*{complaint}"):
        async with driven(tmp_path, openapi=entry):
            pass


async def test_a_document_that_is_not_served_is_named(app, worker_for):
    with pytest.raises(CardmeshError, match=r"HTTP 404 for the OpenAPI document; check `spec`"):
        async with worker_for(url=f"{app.url}/v2"):
            pass


async def test_a_mesh_file_alone_makes_the_service_a_worker_in_the_runs_trace(app, tmp_path):
    entry = {"url": app.url, "headers": {"X-Key": "${KEY}"}, "operations": READING + WRITING}
    mesh = {"workers": {"kennel": {"openapi": entry}}, "teams": {"dogs": {}}}
    (tmp_path / "mesh.yaml").write_text(json.dumps(mesh))
    arguments = ("run", "dogs", "Count the dogs in pen 7", "--json")
    run = await asyncio.to_thread(cardmesh_in, tmp_path, *arguments, KEY=KEY)
    assert "42" in run["report"]["markdown"]
    headers = app.heard[-1].headers
    assert (headers["x-key"], headers["traceparent"].split("-")[1]) == (KEY, run["trace_id"])
