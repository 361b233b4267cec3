import asyncio
import hashlib
import json
import time
from typing import Annotated

import grpc
import pytest
from pydantic import BaseModel

from cardmesh import Mark
from cardmesh import v1 as pb
from cardmesh.checker import Examination
from cardmesh.services.reporter.template.detail import Detail, detail_of
from cardmesh.transport import rpc
from cardmesh.v1.storage_pb2_grpc import (
    StorageServiceServicer,
    add_StorageServiceServicer_to_server,
)
from tests.mesh import until

from .samples import SECTIONS, Pier, Survey, compose, merge, reporter, task


async def test_a_result_reads_as_a_document():
    report = await compose(task(Survey()), style=pb.ReportStyle(title="Survey", sections=SECTIONS))

    assert report.text == (
        "# Survey\n\nLength: **1,284.5 m**\n\n## Findings\n\n"
        "- Bridge: Kestrel Bridge\n"
        "- Surveyed: 2026-03-02 to 2026-03-08\n"
        "- Length: **1,284.5 m**\n"
        "- Daily traffic: 48,200\n"
        "- Condition: worn\n\n"
        "**Piers**\n\n"
        "| Pier | Depth (m) | Remark |\n| --- | ---: | --- |\n"
        "| North | 31.5 |   |\n| South | 27 | scoured |\n\n"
        "## Paperwork\n\n**Papers**\n\n- Load test certificate\n- Drawings as built\n\n"
    )
    assert report.summary.usage.model_calls == 0
    assert not report.summary.notices


async def test_every_fact_is_cited_where_it_stands():
    report = await compose(task(Survey()), language="zh")

    assert set(report.cited) == {fact.pointer for fact in (await merge(task(Survey()))).facts}
    assert report.cited["/length"] == "1,284.5"
    assert "- 状况：磨损" in report.text
    assert "#" not in report.text


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (["a", "b"], "- a\n- b"),
        (10**30 + 1, f"{10**30 + 1:,}"),
        ({"unitPrice": 1 / 3, "note": "", "tags": [], "x": None}, "- Unit price: 0.3333"),
        ({"year": 2026, "order_id": 1234567}, "- Year: 2026\n- Order id: 1234567"),
        ([{"n": 1999}, {"n": 5}], "| N |\n| ---: |\n| 1,999 |\n| 5 |"),
        ({"to": ["a rather long item"], "n": 1}, "- N: 1\n\n**To**\n\n- a rather long item"),
        ({"ok": False, "count": 0}, "- Ok: no\n- Count: 0"),
        ({"a": {"n": 1}, "b": {"n": 2}}, "|   | N |\n| --- | ---: |\n| A | 1 |\n| B | 2 |"),
        ({"half": "\ud800"}, "- Half: �"),
        ({}, "surveyor finished with nothing to report."),
    ],
)
async def test_a_result_with_no_marks_reads_well(data, expected):
    assert (await compose(task(data))).text.strip() == expected


async def test_a_chinese_report_has_chinese_headings():
    report = await compose(task(Survey()), task({"n": 1}, "t2", "w", "count"), language="zh")

    assert "\n## 长度\n" in report.text


async def test_notices_come_before_the_evidence_and_once():
    warned = Survey(warning="Close the bridge now.")
    report = await compose(
        task({"n": 1}, "t0", "estimator", "cost"), task(warned), task(warned, "t2")
    )

    assert "> Close the bridge now.\n\n## Cost" in report.text
    assert report.text.count("Close the bridge now.") == 1


async def test_a_notice_in_a_row_that_was_cut_still_shows():
    class Row(BaseModel):
        number: int
        alarm: Annotated[str, Mark(notice=True)] = ""

    class Rows(BaseModel):
        rows: list[Row]

    rows = [Row(number=n, alarm="Cracked." if n == 900 else "") for n in range(1000)]
    report = await compose(task(Rows(rows=rows)))

    assert report.cited["/rows/900/alarm"] == "Cracked."
    assert "*960 more rows*" in report.text


async def test_workers_text_stays_text():
    text = "[x](http://a.example) <b>|\x1b[2J"
    report = await compose(
        task({text: [{"cell": text}]}), gaps=[text], style=pb.ReportStyle(title=text)
    )

    assert report.text.count(r"\[x\](http\://a.example) \<b>\| [2J") == 4


async def test_a_workers_prose_keeps_its_markdown_and_its_html_is_inert():
    prose = "Rest [health/it-band]:\n\n1. See [this](https://example.com)\n2. Run `a<b`"
    report = await compose(task({"advice": prose, "tips": ["Ice it, and <img src=x> then wait"]}))

    assert prose in report.text
    assert r"- Ice it, and \<img src=x> then wait" in report.text


async def test_results_of_one_skill_are_told_apart_by_their_input_and_not_their_ids():
    tasks = [
        task({"n": n}, f"t{n}", inputs={"city": c, "x": 1}) for n, c in enumerate(["Oslo", "Rome"])
    ]

    assert (await compose(*tasks)).text == "## Oslo\n\n- N: 0\n\n## Rome\n\n- N: 1\n\n"


@pytest.mark.parametrize(("unit", "one"), [("days", "day"), ("inches", "inch"), ("ms", "ms")])
async def test_one_of_something_is_singular(unit, one):
    schema = {"properties": {"n": {"x-cardmesh": {"unit": unit}}}}

    assert (await compose(task({"n": 1}, schema=schema))).text == f"- N: 1 {one}\n\n"


async def test_a_long_table_shows_its_latest_rows():
    rows = [{"day": f"{2000 + n}-01-01", "n": 1} for n in range(60)]

    assert "/59/day" in (await compose(task(rows))).cited


async def test_a_chinese_report_has_no_english_error():
    failed = task({}, worker="测量员")
    failed.task.state = pb.TASK_STATE_FAILED
    failed.task.result.error.CopyFrom(pb.Error(code="DEADLINE_EXCEEDED", message="it ran out"))

    assert "- 测量员 失败：已超时" in (await compose(failed, language="zh")).text


async def test_whatever_went_wrong_is_named_with_its_cause():
    failed, skipped, degraded, broken = (task({"n": 1}, f"t{n}", f"w{n}") for n in range(1, 5))
    failed.task.state = pb.TASK_STATE_FAILED
    failed.task.result.error.message = "the gauge is offline"
    skipped.task.state = pb.TASK_STATE_SKIPPED
    skipped.task.plan.depends_on.append("t1")
    degraded.task.state = pb.TASK_STATE_DEGRADED
    degraded.task.result.error.message = "no model"
    degraded.task.result.artifacts.add(name="plan.pdf")
    broken.task.result.data_json = "{"

    text = (await compose(failed, skipped, degraded, broken, gaps=["Nobody paints."])).text

    assert text.count("- N: 1") == 1
    assert "## Files\n\n- plan.pdf" in text
    assert "- w1 failed: the gauge is offline" in text
    assert "- w2 was skipped: it needs w1, which gave no result" in text
    assert "- w3 fell short: no model" in text
    assert "- The result of w4 could not be read" in text
    assert "- Nobody paints." in text


async def test_sections_already_written_are_not_sent_again():
    fields = {"style": pb.ReportStyle(title="Survey", sections=SECTIONS), "gaps": ["A gap."]}
    whole = await compose(task(Survey()), **fields)
    ids = list(whole.sections)

    rest = await compose(task(Survey()), written=ids[:2], **fields)

    assert rest.sections == {name: whole.sections[name] for name in ids[2:]}


async def test_feedback_sets_how_much_is_shown():
    survey = task(Survey(warning="Mind the gap.", piers=[Pier(name="P", depth=1)] * 50))

    short = await compose(survey, preferences=["more detail", "简短一点"])
    full = await compose(survey, preferences=["shorter", "more technical", "be friendly"])

    assert short.text == "Length: **1,284.5 m**\n\n> Mind the gap.\n\n"
    assert "/piers/49/depth" in full.cited
    assert "Source: surveyor, skill survey, task t1." in full.text


@pytest.mark.parametrize(
    ("detail", "wishes"),
    [
        (
            Detail.BRIEF,
            ["Too long", "less detail", "don't be so technical", "太长了", "不要太详细"],
        ),
        (Detail.FULL, ["too short", "not detailed enough", "更详细一些", "太简单了", "不够详细"]),
        (Detail.NORMAL, ["be friendly", "多讲增长", "great, thanks"]),
    ],
)
def test_feedback_is_read_in_both_languages(detail, wishes):
    assert {wish: detail_of([wish]) for wish in wishes} == dict.fromkeys(wishes, detail)


async def test_a_large_result_is_fetched_and_cut():
    rows = [{"name": f"row {n}", "text": "x" * 80} for n in range(50_000)]
    content = json.dumps({"rows": rows, "total": 12345}).encode()

    class Storage(StorageServiceServicer):
        async def GetArtifact(self, request, call):
            assert rpc.metadata_of(call)["x-cardmesh-token"] == "token"
            await call.write(pb.GetArtifactResponse(chunk=content))

    large = task(None)
    large.task.result.data_artifact.digest = hashlib.sha256(content).hexdigest()
    server = rpc.Server("127.0.0.1:0")
    add_StorageServiceServicer_to_server(Storage(), server.grpc)
    async with server.serving([]):
        report = await compose(
            large, storage=pb.StorageAccess(address=server.address, token="token")
        )

    assert "*49,960 more rows*" in report.text
    assert "- Total: 12,345" in report.text


async def test_a_thousand_tasks_of_one_skill_make_one_section():
    report = await compose(*(task({"n": n}, f"t{n}") for n in range(1000)))

    [section] = report.sections.values()
    assert len({citation.task_id for citation in section.citations}) == 1000


@pytest.mark.parametrize("field", ["text", "data_json"])
async def test_check_refuses_what_is_past_its_limit(field):
    request = pb.CheckRequest(**{"text": "x", "data_json": "1", field: "1" * 1_000_001})
    async with reporter() as stub:
        with pytest.raises(grpc.aio.AioRpcError, match=f"{field} has 1,000,001 characters"):
            await stub.Check(request)


async def test_abandoned_checks_stop_and_hold_up_no_report(monkeypatch):
    begun, stopped = [], asyncio.Event()
    loop = asyncio.get_running_loop()

    def endless(examiner, text):
        begun.append(text)
        try:
            while text == "huge":
                time.sleep(0.01)
                yield Examination([], [], [])
        finally:
            loop.call_soon_threadsafe(stopped.set)

    monkeypatch.setattr("cardmesh.checker.Examiner.examine", endless)
    async with reporter() as stub:
        calls = [stub.Check(pb.CheckRequest(text="huge", data_json="1")) for _ in range(40)]
        await until(lambda: begun)
        merged = await stub.Merge(pb.MergeRequest(tasks=[task({"n": 1})]))
        for call in reversed(calls):
            call.cancel()
        await stopped.wait()
        await stub.Check(pb.CheckRequest(text="small", data_json="1"))
    assert (len(merged.facts), begun[-1]) == (1, "small")


async def test_check_finds_an_invented_figure_and_refuses_bad_json():
    async with reporter() as stub:
        checked = await stub.Check(pb.CheckRequest(text="Depth is 32.", data_json='{"depth": 27}'))
        with pytest.raises(grpc.aio.AioRpcError) as refusal:
            await stub.Check(pb.CheckRequest(text="x", data_json="a,b"))

    assert [finding.text for finding in checked.findings] == ["32"]
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize("text", ["It is old. Close it.", "It is old."])
async def test_a_reply_gets_a_notice_only_if_it_lacks_it(text):
    class Advice(BaseModel):
        text: Annotated[str, Mark(reply=True)]
        warning: Annotated[str, Mark(notice=True)] = "Close it."

    report = await compose(task(Advice(text=text)))

    assert report.text.count("Close it.") == 1
