"""Results to report on, and a client for the reporter."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel

from cardmesh import Mark, Period
from cardmesh import v1 as pb
from cardmesh.services.reporter.server import serve
from cardmesh.transport import rpc
from cardmesh.v1.reporter_pb2_grpc import ReporterServiceStub


def both(en, zh):
    return {"en": en, "zh": zh}


class Pier(BaseModel):
    name: Annotated[str, Mark(both("Pier", "桥墩"))]
    depth: Annotated[float, Mark(both("Depth", "深度"), unit="m")]
    remark: Annotated[str | None, Mark(both("Remark", "备注"))] = None


class Survey(BaseModel):
    name: Annotated[str, Mark(both("Bridge", "桥梁"))] = "Kestrel Bridge"
    period: Annotated[Period, Mark(both("Surveyed", "勘测期间"))] = Period(
        start="2026-03-02", end="2026-03-08"
    )
    length: Annotated[float, Mark(both("Length", "长度"), unit="m", key=True)] = 1284.5
    traffic: Annotated[int, Mark(both("Daily traffic", "日车流量"))] = 48200
    state: Annotated[
        Literal["sound", "worn"],
        Mark(both("Condition", "状况"), values={"worn": both("worn", "磨损")}),
    ] = "worn"
    piers: Annotated[list[Pier], Mark(both("Piers", "桥墩"))] = [
        Pier(name="North", depth=31.5),
        Pier(name="South", depth=27, remark="scoured"),
    ]
    papers: Annotated[list[str], Mark(both("Papers", "材料"), section="papers")] = [
        "Load test certificate",
        "Drawings as built",
    ]
    gate_code: Annotated[str | None, Mark("Gate code", sensitive=True)] = None
    readings: Annotated[list[int], Mark(hidden=True)] = [777001]
    warning: Annotated[str | None, Mark(notice=True)] = None


SECTIONS = [
    pb.SectionPlan(id="findings", title="Findings", workers=["surveyor"]),
    pb.SectionPlan(id="costs", title="Costs", workers=["estimator"]),
    pb.SectionPlan(id="papers", title="Paperwork"),
]


def task(data, task_id="t1", worker="surveyor", skill="survey", *, schema=None, inputs=None):
    if isinstance(data, BaseModel):
        data, schema = data.model_dump(mode="json"), data.model_json_schema()
    return pb.ReportedTask(
        shown_input=json.dumps(inputs or {}),
        output_schema_json=json.dumps(schema) if schema else "",
        task=pb.Task(
            task_id=task_id,
            assignee=worker,
            skill=skill,
            state=pb.TASK_STATE_SUCCEEDED,
            plan=pb.PlannedTask(input_json=json.dumps(inputs or {})),
            result=pb.ResultCard(data_json=json.dumps(data)),
        ),
    )


@dataclass
class Composed:
    sections: dict[str, pb.Report]
    summary: pb.ComposeSummary
    pieces: list[pb.TextPiece]

    @property
    def text(self):
        return "".join(section.markdown for section in self.sections.values())

    @property
    def answer(self):
        return self.sections["answer"].markdown.strip()

    @property
    def commentary(self):
        answer = self.sections["answer"]
        return [answer.markdown[part.start : part.end] for part in answer.commentary]

    @property
    def cited(self):
        """The text of each citation, by its pointer."""
        return {c.pointer: c.text for section in self.sections.values() for c in section.citations}


@asynccontextmanager
async def reporter(mesh=None):
    async with serve(mesh, "127.0.0.1:0") as address, rpc.channel(address) as channel:
        yield ReporterServiceStub(channel)


async def compose(*tasks, language="en", mesh=None, **fields):
    request = pb.ComposeRequest(request_id="r1", tasks=tasks, language=language, **fields)
    async with reporter(mesh) as stub:
        *parts, last = [response async for response in stub.Compose(request)]
    pieces = [part.text for part in parts if part.HasField("text")]
    sections = {p.section.id: p.section.content for p in parts if p.HasField("section")}
    assert len(sections) == len(parts) - len(pieces)
    for section in sections.values():
        assert all(section.markdown[c.start : c.end] == c.text for c in section.citations)
    return Composed(sections, last.summary, pieces)


async def merge(*tasks, **fields):
    async with reporter() as stub:
        return await stub.Merge(pb.MergeRequest(tasks=tasks, language="en", **fields))
