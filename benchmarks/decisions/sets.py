"""The public sets, as teams of workers and requests with their right answers."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from benchmarks.routing.matcher import half_of, read_rows
from cardmesh import Worker

_JSON_TYPES = {"string", "integer", "number", "boolean", "array", "object"}
_OTHER_NAMES = {"dict": "object", "float": "number", "tuple": "array"}
_CROSSWOZ_WORKERS = {
    "酒店": "hotel",
    "餐馆": "restaurant",
    "景点": "attraction",
    "地铁": "metro",
    "出租": "taxi",
}
_CROSSWOZ_EXAMPLES = 20


@dataclass(frozen=True)
class Question:
    id: str
    kind: str
    team: str
    request: str
    skills: Sequence[str]
    """Each as "worker.skill", once for each task that is expected."""
    edges: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class DataSet:
    name: str
    strategy: str
    teams: dict[str, list[Worker]]
    questions: list[Question]
    """In a seeded order."""

    def sample(self, size: int | None) -> "DataSet":
        """The first questions, taking their kinds in turn so that a few have some of each."""
        kinds = defaultdict(list)
        for question in self.questions:
            kinds[question.kind].append(question)
        questions = [each for turn in zip_longest(*kinds.values()) for each in turn if each][:size]
        teams = {question.team: self.teams[question.team] for question in questions}
        return replace(self, teams=teams, questions=questions)


def clinc150(data: Path, half: str) -> DataSet:
    workers: dict[str, Worker] = {}
    for each in json.loads((data / "routing/clinc150_skills.json").read_bytes()):
        worker = workers.setdefault(each["worker"], Worker(each["worker"]))
        _publish(worker, each["skill"], examples=each["examples"])
    questions = []
    for number, row in enumerate(read_rows(data / "routing/clinc150_requests.jsonl")):
        skills = [f"{row['worker']}.{row['skill']}"] if row["skill"] else []
        kind = "in scope" if skills else "out of scope"
        questions.append(Question(str(number), kind, "clinc", row["text"], skills))
    return DataSet("clinc150", "router", {"clinc": [*workers.values()]}, half_of(questions, half))


def bfcl(data: Path, half: str) -> DataSet:
    """Each request comes with its own functions, so each has a team of its own."""
    teams, questions = {}, []
    for number, row in enumerate(half_of(read_rows(data / "routing/bfcl.jsonl"), half)):
        worker = Worker(f"tools{number}")
        for each in row["functions"]:
            _publish(
                worker, each["name"], each["description"], takes=json_schema(each["parameters"])
            )
        teams[worker.name] = [worker]
        skills = sorted({f"{worker.name}.{name}" for call in row["calls"] for name in call})
        kind = row["id"].rpartition("_")[0]
        questions.append(Question(row["id"], kind, worker.name, row["text"], skills))
    return DataSet("bfcl", "router", teams, questions)


def crosswoz(data: Path, half: str) -> DataSet:
    """Examples come from the tuning half's dialogues, which are therefore never asked."""
    rows = half_of(read_rows(data / "routing/crosswoz_zh.jsonl"), "all")
    tuning = set(half_of(sorted({row["dialog"] for row in rows}), "tune"))
    examples = defaultdict(list)
    for row in rows:
        if row["dialog"] in tuning and len(row["domains"]) == 1:
            examples[row["domains"][0]].append(row["text"])
    workers = []
    for domain, name in _CROSSWOZ_WORKERS.items():
        workers.append(Worker(name))
        _publish(workers[-1], "ask", domain, examples=examples[domain][:_CROSSWOZ_EXAMPLES])
    questions = [
        Question(
            f"{row['dialog']}/{row['turn']}",
            "turn",
            "crosswoz",
            row["text"],
            [f"{_CROSSWOZ_WORKERS[domain]}.ask" for domain in row["domains"]],
        )
        for row in rows
        if row["dialog"] not in tuning
    ]
    return DataSet("crosswoz", "router", {"crosswoz": workers}, questions)


def nestful(data: Path, half: str) -> DataSet:
    """Each file of tool specifications is one worker."""
    teams, questions = {}, []
    for row in half_of(read_rows(data / "planning/nestful_graphs.jsonl"), half):
        team = row["id"].rpartition("-")[0]
        if team not in teams:
            teams[team] = [_toolbox(team, data / "planning" / row["spec"])]
        nodes = [f"{team}.{name}" for name in row["nodes"]]
        edges = [(nodes[first], nodes[second]) for first, second in row["edges"]]
        questions.append(Question(row["id"], "plan", team, row["request"], nodes, edges))
    return DataSet("nestful", "plan", teams, questions)


SETS = {load.__name__: load for load in (clinc150, bfcl, crosswoz, nestful)}


def _toolbox(name: str, specifications: Path) -> Worker:
    worker = Worker(name)
    for tool in {each["name"]: each for each in json.loads(specifications.read_bytes())}.values():
        places = ("path_parameters", "query_parameters", "arguments")
        inputs = {key: field for at in places for key, field in (tool.get(at) or {}).items()}
        required = [key for key, field in inputs.items() if field.get("required")]
        takes = json_schema({"properties": inputs, "required": required})
        gives = json_schema({"properties": tool.get("output_parameters") or {}})
        _publish(worker, tool["name"], tool["description"], takes=takes, gives=gives)
    return worker


def json_schema(source: Any) -> dict[str, Any]:
    """Valid JSON Schema, from the looser dialects that the sets are written in."""
    if not isinstance(source, dict):
        return {}
    kind = _OTHER_NAMES.get(str(source.get("type")), str(source.get("type")).lower())
    fields, required = source.get("properties") or {}, source.get("required")
    schema = {
        "type": kind if kind in _JSON_TYPES else None,
        "description": source.get("description"),
        "enum": source.get("enum") or source.get("allowed_values"),
        "items": json_schema(source.get("items")),
        "properties": {name: json_schema(field) for name, field in fields.items()},
        "required": required if isinstance(required, list) else None,
    }
    if not isinstance(schema["enum"], list):
        del schema["enum"]
    default = {"default": source["default"]} if "default" in source else {}
    return {keyword: value for keyword, value in schema.items() if value} | default


def _publish(
    worker: Worker,
    name: str,
    description: str = "",
    *,
    examples: Sequence[str] = (),
    takes: dict[str, Any] | None = None,
    gives: dict[str, Any] | None = None,
) -> None:
    def skill(given):
        raise NotImplementedError("a preview runs no task")

    title = re.sub(r"\W", "_", name)
    skill.__annotations__ = {
        "given": model_for(f"{title}Input", takes),
        "return": model_for(f"{title}Output", gives),
    }
    worker.skill(name=name, description=description, examples=examples)(skill)


def model_for(title: str, schema: dict[str, Any] | None) -> type[BaseModel]:
    """A model that publishes this schema, and keeps whatever it is given."""
    config = ConfigDict(
        json_schema_extra=(schema or {}) | {"additionalProperties": False}, extra="allow"
    )
    return type(title, (BaseModel,), {"model_config": config, "__module__": __name__})
