import asyncio
import json
import subprocess
import sys
from typing import Annotated

import pytest
from pydantic import BaseModel

from cardmesh import Mark
from cardmesh import v1 as pb
from cardmesh.config import ModelSettings
from cardmesh.models import Model
from cardmesh.schema.redaction import conceal, concealing, redact, redact_json
from cardmesh.schema.validation import problems
from cardmesh.schema.walking import masked
from cardmesh.testing import Reply, ScriptedModel
from tests.mesh import clean_environment, state, task

SECRETS = [
    "cmk_" + "0a" * 6 + "_" + "1b" * 24,
    "sk-" + "a1B2" * 8,
    "ghp_" + "a1B2" * 9,
    "AKIA" + "AB12" * 4,
    "eyJ" + "hbGciOi1" * 2 + "." + "c3ViIjox" * 2 + ".c2ln",
    "-----BEGIN PRIVATE KEY-----\nbm90IGEga2V5\n-----END PRIVATE KEY-----",
    "someone.else+x@mail.example.com",
    "13800138000",
    "138-0013-8000",
    "+86 138 0013 8000",
    "010-55550100",
    "(202) 555-0100",
    "+44 20 7946 0000",
    "4111 1111 1111 1111",
    "378282246310005",
    "11010519491231002X",
]


@pytest.mark.parametrize("secret", SECRETS)
def test_secrets_and_identifiers_are_redacted_in_english_and_chinese(secret):
    assert redact(f"It is {secret}, I think.") == "It is [redacted], I think."
    assert redact(f"请用{secret}联系") == "请用[redacted]联系"


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("postgresql://app:p@ss@db/runs", "postgresql://app:[redacted]@db/runs"),
        ("Authorization: Bearer abc.123", "Authorization: Bearer [redacted]"),
        ("/v1?api_key=abcd1234&page=2", "/v1?api_key=[redacted]&page=2"),
        ("{'password': 'two words'}", "{'password': [redacted]}"),
        ("密码：hunter22，谢谢", "密码：[redacted]，谢谢"),
    ],
)
def test_what_introduces_a_secret_is_kept(text, redacted):
    assert redact(text) == redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "Revenue was 1,380,013.80, up 0.13800138000 from 2026-03-01 12:30:45",
        "order 4111111111111112 at 1767225600000 ms, 127.0.0.1:7400, http://localhost:8000/v1",
        "run a13800138000f used 512 tokens: the bearer of the task-list-for-next-quarter",
        "send `authorization: Bearer KEY`",
    ],
)
def test_figures_dates_and_ids_are_left_alone(text):
    assert redact(text) == text


def test_json_is_redacted_by_name_as_well_as_by_form():
    value = {"db_password": 1234, "to": ["a@example.com"], "tokens": 5}
    assert redact_json(value) == {"db_password": "[redacted]", "to": ["[redacted]"], "tokens": 5}


class Visit(BaseModel):
    score: Annotated[int, Mark(sensitive=True)]
    day: str


class Note(BaseModel):
    text: str


class History(BaseModel):
    visits: list[Visit | Note] | None
    by_clinic: dict[str, tuple[str, Visit]] = {}


def test_sensitive_fields_are_found_however_deep_and_no_complaint_quotes_them():
    schema, visit = History.model_json_schema(), {"score": 23, "day": "Monday"}
    value = {"visits": [visit], "by_clinic": {"east": ["first", visit]}}
    assert json.dumps(masked(value, schema)) == json.dumps(value).replace("23", '"[redacted]"')
    with concealing():
        conceal(value, schema)
        assert redact("23 on Monday, in room 123") == "[redacted] on Monday, in room 123"
    assert redact("23") == "23"
    found = problems({"score": "severe", "day": 5}, Visit.model_json_schema())
    assert found == [
        "score: '[redacted]' is not of type 'integer'",
        "day: 5 is not of type 'string'",
    ]


PROGRAM = """
import logging
from cardmesh import telemetry
from cardmesh.schema import redaction

telemetry.setup("desk")
with redaction.concealing(), telemetry.request_scope("13800138000"):
    redaction.conceal("porphyria", {"x-cardmesh": {"sensitive": True}})
    text = "porphyria of a@example.com"
    try:
        with telemetry.tracer.start_as_current_span(text, attributes={"a": text, "b": [text]}):
            raise ValueError(text)
    except ValueError:
        logging.exception("Failed on %s", text)
telemetry.flush()
"""


@pytest.mark.parametrize("style", ["json", "text"])
def test_logs_and_every_part_of_a_span_are_redacted_but_keep_the_request_id(style, tmp_path):
    env = clean_environment(OTEL_TRACES_EXPORTER="console", CARDMESH_LOG_FORMAT=style)
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=env, capture_output=True, text=True)
    for output in (done.stdout, done.stderr):
        assert "ValueError: [redacted] of [redacted]" in output
        assert "13800138000" in output
        assert "porphyria" not in output
        assert "example.com" not in output


async def watched(client, run):
    events = [event async for event in client.watch(run.request_id)]
    return "".join(str(event) for event in events if not event.HasField("section_written"))


async def spans_of(keyed, run):
    file = keyed.mesh.folder / "spans" / f"{run.trace_id}.jsonl"
    while not file.exists() or "invoke_workflow" not in file.read_text():
        await asyncio.sleep(0.05)
    return file.read_text()


async def test_events_and_spans_are_redacted_and_the_owner_still_gets_everything(keyed):
    client = await keyed.client("acme")
    plan = [task("a", "desk.echo", input={"text": "call 13800138000"})]
    run = await client.run("desk", "Tell a@example.com", plan=plan, labels={"to": "a@example.com"})
    assert "13800138000" in run.tasks[0].result.data_json
    assert "13800138000" in run.report.markdown
    for text in (await watched(client, run), await spans_of(keyed, run)):
        assert "Tell [redacted]" in text
        assert "13800138000" not in text
        assert "example.com" not in text
    events = [event async for event in client.watch(run.request_id)]
    assert "".join(e.section_written.content.markdown for e in events) == run.report.markdown


@pytest.mark.parametrize(
    ("patient", "ends"), [("Pat Roe", "succeeded"), ("Nemo Outis", "needs-human")]
)
async def test_sensitive_values_reach_no_event_or_span(keyed, patient, ends):
    client = await keyed.client("acme")
    run = await client.run("clinic", f'Find the chart of the patient "{patient}"')
    assert state(run) == ends
    assert patient in run.tasks[0].result.filled_json
    assert ("porphyria" in run.tasks[0].result.data_json) == (ends == "succeeded")
    events = await watched(client, run)
    assert ("east" in events) == (ends == "succeeded")
    for text in (events, await spans_of(keyed, run)):
        assert patient not in text
        assert "porphyria" not in text


async def test_sensitive_values_reach_no_model_from_answers_results_errors_or_earlier_turns(keyed):
    client = await keyed.client("acme")
    [skill] = (await client.call(pb.PreviewPlanRequest(team="clinic", goal="Find a chart"))).tasks
    decision = Reply(tasks=[(f"{skill.assignee}.{skill.skill}", {})])
    with ScriptedModel(then=lambda asked: decision if "tools" in asked else "No.") as model:
        settings = json.loads(keyed.mesh.file.read_text())
        settings["teams"]["clinic"] |= {"models": {"default": model.settings}, "learn_plans": True}
        keyed.mesh.configure(settings["workers"], settings["teams"])
        for patient in ("Pat Roe", "Nemo Outis"):
            run = await client.run("clinic", "Find a chart", conversation_id=patient[0])
            assert [wait.question.field for wait in run.waits] == ["patient"], run.error
            run = await client.resume(run.request_id, answer=patient)
            assert run.tasks[0].attempts == 2
            await client.run("clinic", "Find a chart again", conversation_id=patient[0])
        await client.call(pb.PreviewPlanRequest(team="clinic", goal="Find a chart"))
    prompts = json.dumps(model.requests)
    assert '"role": "tool"' in prompts, "no earlier turn was shown"
    for value in ("Pat Roe", "Nemo Outis", "porphyria"):
        assert value not in prompts


@pytest.mark.parametrize("redacting", [True, False])
async def test_a_model_and_its_fallback_can_be_kept_from_identifiers(redacting):
    with ScriptedModel(Reply("no", status=402)) as first, ScriptedModel("done") as second:
        settings = ModelSettings(**first.settings, redact=redacting, fallback=second.settings)
        await Model(settings).ask("Write to a@example.com")
    for model in (first, second):
        sent = model.requests[0]["messages"][-1]["content"]
        assert sent == ("Write to [redacted]" if redacting else "Write to a@example.com")
