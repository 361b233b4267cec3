"""For each parser, a check that must hold for any bytes, and some inputs to start from."""

import json
from contextlib import suppress
from datetime import date

from pydantic import BaseModel

from cardmesh import CardmeshError, Period, Worker
from cardmesh import v1 as pb
from cardmesh.checker import examine
from cardmesh.config import TeamSettings
from cardmesh.errors import Invalid
from cardmesh.models.replies import parse_object, without_thinking
from cardmesh.plans import plan_from, tasks_from
from cardmesh.readers import find_periods
from cardmesh.schema import payloads
from cardmesh.schema.facts import facts_of
from cardmesh.schema.redaction import redact
from cardmesh.services.supervisor.run.graph import Graph
from cardmesh.services.supervisor.run.results import accept
from cardmesh.services.supervisor.run.roster import Roster
from cardmesh.services.supervisor.run.validation import checked_plan
from cardmesh.tables import Column, TableError, read_table
from cardmesh.text.dates import find_dates
from cardmesh.text.numbers import find_numbers
from cardmesh.text.times import find_times

TODAY = date(2026, 6, 17)
RESULT = {"name": "Aurora", "day": "2026-03-01", "rows": [{"kg": 1250.5, "share": 0.28}, {"kg": 3}]}
FACTS = facts_of(RESULT)
COLUMNS = {
    "name": Column(["name", "名称"]),
    "day": Column(["day", "日期"], "date"),
    "amount": Column(["amount", "金额"], "number"),
}


class Order(BaseModel):
    kg: int = 1
    period: Period | None = None


worker = Worker("w")


@worker.skill
def weigh(order: Order) -> Order:
    """Weighs an order."""
    return order


ROSTER = Roster("team", TeamSettings(), [worker._describe()], {})


def text_of(data):
    return data.decode(errors="ignore")


def check_plan(plan):
    """A plan is refused, or it can be saved, read back, and have a result checked against it."""
    graph = Graph("run", "default")
    graph.record(created=pb.RunCreated(goal="Weigh it", today=str(TODAY)))
    try:
        tasks = checked_plan(tasks_from(plan), ROSTER, graph)
    except CardmeshError as error:
        assert error.reason == "INVALID_PLAN"
        return
    assert plan_from(tasks_from(plan_from(tasks))) == plan_from(tasks)
    for task in tasks:
        accept(pb.ResultCard(), {"kg": 2, "period": None}, task, ROSTER.skill_of(task), "en")


def plans(data):
    try:
        plan = payloads.loads(text_of(data))
    except ValueError:
        return
    check_plan(plan)


def replies(data):
    with suppress(Invalid):
        value = parse_object(without_thinking(text_of(data)))
        assert payloads.load_object(payloads.dumps(value)) == value


def figures(data):
    text = text_of(data)
    found = examine(text, FACTS)
    for span in (*found.findings, *found.citations, *find_numbers(text)):
        assert 0 <= span.start <= span.end <= len(text)


def dates(data):
    text = text_of(data)
    found = [*find_dates(text, today=TODAY), *find_periods(text, today=TODAY), *find_times(text)]
    assert all(0 <= span.start <= span.end <= len(text) for span in found)


def tables(data):
    with suppress(TableError):
        table = read_table(data, "file", COLUMNS)
        assert len(list(table.rows())) == len(table.lines)


def redaction(data):
    assert "a@example.com" not in redact(f"{text_of(data)} a@example.com")


_FORMAT = {"properties": {"kg": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"multipleOf": 0.5}}}
_FIRST = {"task_id": "a", "assignee": "w", "input": {"kg": "2"}, "constraints": {"kg": [2]}}
_SECOND = {"task_id": "b", "assignee": "w", "input_from": {"kg": "a/kg"}, "after": ["a"]}

SEEDS = {
    plans: [
        json.dumps({"plan": [_FIRST, _SECOND]}),
        json.dumps([{**_FIRST, "output_format": _FORMAT, "deadline_seconds": 5}]),
    ],
    replies: [
        '<think>so</think>```json\n{"a": [1, 2e3,], // note\n "b": "\\u00e9"}\n```',
        "Here: {a: 'b', “c”: True, /* d */ \"e\": {",
    ],
    figures: [
        "Aurora rose 28% to 1,250.5 kg on March 1, 2026, from three kg: the highest of 2.",
        "| a | kg |\n|-|-|\n| 总计 | 1.25万 |\n百分之二十八，三分之一，比去年增长两倍",
    ],
    dates: [
        "from March 3rd to 2026-04-01, last 30 days, Q3 2025, next Friday at 5:30 pm, 1/2/26",
        "最近三个月，去年3月到5月，二〇二六年六月十七日下午三点半，上周一以来，前天",
    ],
    tables: [
        'Report\nname,day,amount\n"a, b",2026-03-01,"1,250.50"\nc,3/2/2026,(12%)\nTotal,,1\n',
        "名称;日期;金额(万元)\n甲;2026年3月1日;1.250,5\n乙;46082;¥3万\n",
        '[{"name": "a", "day": "2026-03-01T10:00:00+08:00", "amount": 1e3}]',
    ],
    redaction: ["Bearer abc123 x://u:p@h token='a b' +86 138 0013 8000 4111 1111 1111 1111"],
}
