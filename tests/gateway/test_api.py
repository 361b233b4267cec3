import hashlib
import json
import random
from urllib.parse import quote

import httpx
import pytest
from jsonschema import Draft202012Validator

from cardmesh import Worker
from cardmesh.errors import CardmeshError
from cardmesh.services.gateway.errors import response_for
from cardmesh.services.gateway.routes import SERVICE
from cardmesh.transport.errors import STATUS_BY_REASON
from tests.mesh import task

BYTES = {"content-type": "application/octet-stream"}


async def start(http, skill="echo", **fields):
    request = {"team": "team", "goal": "do it", "plan": [task("a", f"desk.{skill}")], "wait": True}
    response = await http.post("/v1/runs", json=request | fields)
    assert response.status_code == 200, response.text
    return response.json()["run"]


def data(run):
    return json.loads(run["tasks"][0]["result"]["data_json"])


def refusal(response):
    return response.status_code, response.json()["error"]["reason"]


async def test_plain_input_and_a_plan_file_arrive_unchanged(http, worker):
    plan = {"plan": [task("a", "desk.echo", input={"count": 2**63 - 1})]}
    run = await start(http, plan=plan, input={"text": "华东 🙂"})
    assert data(run) == {"text": "华东 🙂", "count": 2**63 - 1}


async def test_nan_is_null_and_half_an_emoji_is_replaced(http, keyed_mesh):
    worker = Worker("desk")

    @worker.skill
    def echo() -> dict[str, float]:
        return {"mean": float("nan")}

    body = json.dumps({"team": "team", "goal": "\ud83d", "plan": [task("a", "desk")], "wait": True})
    async with keyed_mesh.team(worker):
        headers = {"content-type": "application/json"}
        run = (await http.post("/v1/runs", content=body, headers=headers)).json()["run"]
    assert (run["goal"], data(run)) == ("�", {"mean": None})


async def test_a_plan_that_the_api_gave_can_be_edited_and_sent_back(http, worker):
    await start(http, request_id="edited", approve_plan=True)
    planned = (await http.get("/v1/runs/edited")).json()["run"]["tasks"][0]["plan"]
    plan = {"tasks": [planned | {"input_json": '{"count": 7}'}]}
    resumed = await http.post("/v1/runs/edited/resume", json={"plan": plan, "wait": True})
    assert data(resumed.json()["run"])["count"] == 7


async def test_the_request_id_and_the_trace_are_the_callers(http, worker):
    trace_id = "4bf92f3577b34da6a3ce929d0e0e4736"
    http.headers.update({"x-request-id": "mine", "traceparent": f"00-{trace_id}-{'a' * 16}-01"})
    run = await start(http)
    assert (run["request_id"], run["trace_id"]) == ("mine", trace_id)


async def test_an_id_may_hold_what_a_path_gives_meaning_to(http, worker):
    request_id = "orders/events?a=%2F#1"
    await start(http, request_id=request_id)
    path = f"/v1/runs/{quote(request_id, safe='')}"
    assert (await http.get(path)).json()["run"]["request_id"] == request_id
    assert (await http.delete(path)).json() == {}
    assert refusal(await http.get(path)) == (404, "UNKNOWN_RUN")


async def test_runs_are_filtered_by_the_query(http, worker):
    await start(http, request_id="done", labels={"batch": "七"})
    await start(http, request_id="held", labels={"batch": "七"}, approve_plan=True)
    await start(http, request_id="other", approve_plan=True)
    query = {"labels[batch]": "七", "states": ["waiting", "needs-human", "RUN_STATE_FAILED"]}
    found = (await http.get("/v1/runs", params=query)).json()
    assert [run["request_id"] for run in found["runs"]] == ["held"]


async def test_a_file_goes_up_and_comes_down_only_as_an_attachment(http):
    content = b"<script>alert(1)</script>" + random.Random(0).randbytes(3 * 2**20)
    names = {"name": "page", "filename": 'C:\\x\\报告".html'}
    stored = await http.post("/v1/files", params=names, content=content, headers=BYTES)
    artifact = stored.json()["artifact"]
    assert artifact["digest"] == hashlib.sha256(content).hexdigest()
    assert (artifact["name"], artifact["filename"]) == ("page", '报告".html')

    back = await http.get(f"/v1/files/{artifact['digest']}", params={"filename": '报告".html'})
    assert back.content == content
    assert back.headers["content-type"] == "application/octet-stream"
    disposition = "attachment; filename*=UTF-8''%E6%8A%A5%E5%91%8A%22.html"
    assert back.headers["content-disposition"] == disposition
    assert refusal(await http.get(f"/v1/files/{'0' * 64}")) == (404, "UNKNOWN_ARTIFACT")


async def test_an_upload_that_is_cut_short_stores_nothing(http):
    async def cut_short():
        yield b"half"
        await http.get("/v1/teams")  # By now the gateway has passed the first chunk on.
        raise ConnectionAbortedError

    with pytest.raises((ConnectionAbortedError, httpx.TransportError)):
        await http.post("/v1/files", content=cut_short(), headers=BYTES)
    stored = await http.get(f"/v1/files/{hashlib.sha256(b'half').hexdigest()}")
    assert refusal(stored) == (404, "UNKNOWN_ARTIFACT")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b"{", "not a JSON object"),
        (b"[]", "not a JSON object"),
        ('{"goal": "华东"}'.encode("gbk"), "UTF-8"),
        (b'{"gaol": "x"}', "did you mean 'goal'"),
        (b'{"wait": "soon"}', "wait"),
        (b'{"budget": 5}', "budget"),
        pytest.param(b'{"deadline_seconds": 1%s}' % (b"0" * 400), "too large", id="huge"),
        (b'{"input": {}, "input_json": "{}"}', "not both"),
        (b'{"plan": [{"task_id": "a"}]}', "assignee"),
        (b'{"plan": "[{\\"task_id\\": \\"a\\"},] // pasted"}', "task a: assignee"),
        (b'{"plan": 5}', "the plan has no tasks"),
    ],
)
async def test_a_bad_body_is_refused_with_what_is_wrong(http, body, said):
    headers = {"content-type": "application/json"}
    response = await http.post("/v1/runs", content=body, headers=headers)
    assert response.status_code == 400
    assert said in response.json()["error"]["message"]


@pytest.mark.parametrize(
    "query",
    ["colour=red", "page_size=many", "states=asleep", "states=human", "labels=x", "team=a&team=b"],
)
async def test_a_bad_query_is_refused_by_name(http, query):
    response = await http.get(f"/v1/runs?{query}")
    assert refusal(response) == (400, "INVALID_REQUEST")
    assert query.partition("=")[0] in response.json()["error"]["message"]


async def test_refusals_keep_their_reasons(http, worker):
    await start(http, request_id="taken")
    again = await http.post("/v1/runs", json={"request_id": "taken", "team": "team", "goal": "no"})
    assert refusal(again) == (409, "REQUEST_ID_TAKEN")
    late = await http.post("/v1/runs/taken/resume", json={"approve": True})
    assert refusal(late) == (409, "WRONG_STATE")
    assert refusal(await http.get("/v1/nothing")) == (404, "UNKNOWN_PATH")
    assert refusal(await http.put("/v1/runs")) == (405, "WRONG_METHOD")


def test_every_reason_of_the_supervisor_has_a_status_and_overload_says_when_to_return():
    for reason in STATUS_BY_REASON:
        assert response_for(CardmeshError("", reason=reason)).status_code != 500, reason
    error = CardmeshError("busy", reason="OVERLOADED")
    error.retryable, error.retry_after = True, 2.5
    response = response_for(error)
    assert (response.status_code, response.headers["retry-after"]) == (429, "3")


async def test_the_document_covers_every_rpc_and_describes_real_replies(http, worker):
    document = (await http.get("/openapi.json")).json()
    operations = {
        operation["operationId"]: operation
        for path in document["paths"].values()
        for operation in path.values()
    }
    assert operations.keys() == {*SERVICE.methods_by_name, "PutArtifact", "GetArtifact"}

    for schema in document["components"]["schemas"].values():
        schema["additionalProperties"] = False
    run = await start(http)
    for name, path in (("GetRun", f"/v1/runs/{run['request_id']}"), ("ListTeams", "/v1/teams")):
        schema = operations[name]["responses"]["200"]["content"]["application/json"]["schema"]
        Draft202012Validator(document | schema).validate((await http.get(path)).json())


async def test_a_finished_stream_resumes_after_the_last_id_and_then_says_stop(http, worker):
    last = (await start(http, request_id="streamed"))["last_event"]
    path = "/v1/runs/streamed/events"
    rest = await http.get(f"{path}?after_event=1", headers={"last-event-id": "2"})
    numbers = [int(line[4:]) for line in rest.text.splitlines() if line.startswith("id: ")]
    assert numbers == list(range(3, last + 1))
    assert (await http.get(path, headers={"last-event-id": str(last)})).status_code == 204
    assert refusal(await http.get(path, headers={"last-event-id": "x"})) == (400, "INVALID_REQUEST")
    assert refusal(await http.get("/v1/runs/none/events")) == (404, "UNKNOWN_RUN")
