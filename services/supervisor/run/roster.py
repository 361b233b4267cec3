"""A team as one run knows it: the settings and skills that it had when the run began."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any, Self

from google.protobuf import json_format

from cardmesh import v1 as pb
from cardmesh.config import TeamSettings
from cardmesh.matcher import Candidate, Embeddings, Matcher
from cardmesh.matcher.skills import candidates_of
from cardmesh.models.prompting import tool_name
from cardmesh.plans import PLAN_TYPE, tasks_from
from cardmesh.readers.fields import words_of
from cardmesh.schema import payloads
from cardmesh.schema.walking import (
    Schema,
    definitions,
    has_mark,
    has_sensitive,
    properties,
    required,
    type_name,
)
from cardmesh.text.language import localize


class TeamSkill:
    """A worker's skill, as it described it to the team."""

    def __init__(self, worker: str, info: pb.SkillInfo) -> None:
        self.worker = worker
        self.name = info.name
        self.key = f"{worker}.{info.name}"
        self.info = info
        self.input_schema = payloads.load_object(info.input_schema_json)
        self.output_schema = payloads.load_object(info.output_schema_json)
        self.fields = properties(self.input_schema)
        self.required = required(self.input_schema)
        self.input_type = type_name(self.input_schema)
        self.output_type = type_name(self.output_schema)
        self.gives = bool(self.output_type or self.output_schema.get("type", "object") != "object")
        """Whether its result has a known shape, into which a binding can point."""
        self.plans = self.output_type == PLAN_TYPE
        self.has_key_figures = has_mark(self.output_schema, "key")

    @cached_property
    def mapped(self) -> "TeamSkill":
        """The skill as a map's result shows it: with a list of its outputs."""
        shared = definitions(self.output_schema)
        shared |= {key: value for key, value in self.output_schema.items() if key == "$schema"}
        item = {key: value for key, value in self.output_schema.items() if key not in shared}
        info = deepcopy(self.info)
        info.output_schema_json = payloads.dumps({"type": "array", "items": item, **shared})
        mapped = TeamSkill(self.worker, info)
        mapped.has_key_figures, mapped.plans = False, self.plans
        return mapped

    def takes(self, field: str) -> bool:
        return field in self.fields or bool(self.input_schema.get("additionalProperties"))

    def finds_out(self, field: str, taker: "TeamSkill") -> str | None:
        """The output, new to this skill, that has the name and the type of the other's input."""
        wanted, kind = words_of(field), taker.fields.get(field, {}).get("type")
        name, output = self._new_outputs.get(wanted, ("", {}))
        return name if name and output.get("type") == kind != "object" else None

    @cached_property
    def _new_outputs(self) -> dict[tuple[str, ...], tuple[str, Schema]]:
        taken = set(map(words_of, self.fields))
        outputs = properties(self.output_schema).items()
        plain = [(name, field) for name, field in outputs if not {"/", "~"} & set(name)]
        return {
            words_of(name): (name, field) for name, field in plain if words_of(name) not in taken
        }


class Roster:
    def __init__(
        self,
        name: str,
        settings: TeamSettings,
        workers: Sequence[pb.WorkerInfo],
        absent: Mapping[str, str],
    ) -> None:
        self.name = name
        self.settings = settings
        self.workers = {worker.name: worker for worker in workers}
        self.absent = dict(absent)
        """The workers that could not be described, each with the reason."""
        self.unusable: dict[str, str] = {}
        """The skills that were left out for their schemas, by key, each with the reason."""
        self.embeddings: Embeddings | None = None
        skills = [TeamSkill(worker.name, info) for worker in workers for info in worker.skills]
        self.skills = {skill.key: skill for skill in skills}
        self.producers: dict[str, list[TeamSkill]] = defaultdict(list)
        for skill in skills:
            if skill.output_type:
                self.producers[skill.output_type].append(skill)

    def skill_of(self, task: pb.Task | pb.PlannedTask) -> TeamSkill:
        skill = self.skills[f"{task.assignee}.{task.skill}"]
        return (
            skill.mapped if (task.plan if isinstance(task, pb.Task) else task).for_each else skill
        )

    @property
    def description(self) -> str:
        """What models are told that the team is for."""
        return localize(self.settings.description, "en")

    @cached_property
    def fixed_plan(self) -> list[pb.PlannedTask]:
        return tasks_from(self.settings.plan) if self.settings.plan else []

    def named(self, name: str) -> TeamSkill | None:
        """The skill that a model means by its key, its tool's name, or a name only it has."""
        found = [s for s in self.skills.values() if name in (s.key, self.tool_names[s.key])]
        found = found or [skill for skill in self.skills.values() if skill.name == name]
        return found[0] if len(found) == 1 else None

    @cached_property
    def tool_names(self) -> dict[str, str]:
        alike = Counter(map(tool_name, self.skills))
        return {key: tool_name(key, distinct=alike[tool_name(key)] > 1) for key in self.skills}

    @cached_property
    def choices(self) -> list[TeamSkill]:
        """The skills to choose among. A catch-all with no examples is only ever fallen back on."""
        skills = self.skills.values()
        return [s for s in skills if s.info.examples or s.key != self.settings.otherwise]

    @property
    def lone_agent(self) -> TeamSkill | None:
        """The team's only skill, if that is an agent. Then there is nothing to decide."""
        only = list(self.skills.values()) if len(self.skills) == 1 and not self.absent else []
        return next((skill for skill in only if skill.info.agent), None)

    def needs(self, skill: TeamSkill) -> dict[str, str]:
        """The inputs that are some skill's output, each with the name of its type."""
        types = {name: type_name(field) for name, field in skill.fields.items()}
        return {name: kind for name, kind in types.items() if kind in self.producers}

    @cached_property
    def sensitive_inputs(self) -> list[Schema]:
        """The input schemas that have a sensitive field."""
        schemas = [skill.input_schema for skill in self.skills.values()]
        return list(filter(has_sensitive, [*schemas, self.settings.input_schema or {}]))

    @property
    def takes_sensitive(self) -> bool:
        """If so, anything that the user says may hold a sensitive value."""
        return bool(self.sensitive_inputs)

    @cached_property
    def gives_sensitive(self) -> bool:
        return any(has_sensitive(skill.output_schema) for skill in self.skills.values())

    @cached_property
    def candidates(self) -> list[Candidate]:
        keys = {skill.key for skill in self.choices}
        return [c for c in candidates_of(self.workers.values()) if f"{c.worker}.{c.skill}" in keys]

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.candidates)

    @cached_property
    def matcher_by_meaning(self) -> Matcher:
        return Matcher(self.candidates, self.embeddings)

    @cached_property
    def stored(self) -> bytes:
        """What a run keeps. Models are left out: their keys are read live, and never stored."""
        settings = self.settings.model_dump(mode="json", exclude={"models", "demo", "examples"})
        copy = {
            "name": self.name,
            "settings": settings | {"description": self.description},  # Format 1 has one language.
            "workers": [json_format.MessageToDict(worker) for worker in self.workers.values()],
            "absent": self.absent,
        }
        return json.dumps(copy).encode()

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.stored).hexdigest()

    @classmethod
    def restore(cls, stored: bytes) -> Self:
        """Unknown keys are ignored, since a newer replica may have written them."""
        copy: dict[str, Any] = json.loads(stored)
        workers = [
            json_format.ParseDict(worker, pb.WorkerInfo(), ignore_unknown_fields=True)
            for worker in copy["workers"]
        ]
        settings = TeamSettings.model_validate(copy["settings"], extra="ignore")
        return cls(copy["name"], settings, workers, copy["absent"])

    def describe(self, language: str = "en") -> pb.Team:
        settings = self.settings
        return pb.Team(
            name=self.name,
            description=localize(settings.description, language),
            examples=[localize(example, language) for example in settings.examples],
            strategy=settings.strategy,
            fixed_plan=bool(settings.plan),
            files=[
                pb.TeamFile(
                    name=name,
                    description=f.description
                    if isinstance(f.description, dict)
                    else {"en": f.description},
                    suffixes=f.suffixes,
                )
                for name, f in settings.files.items()
            ],
            workers=self.workers.values(),
            absent_workers=self.absent | self.unusable,
            input_schema_json=payloads.dumps(settings.input_schema)
            if settings.input_schema
            else "",
            output_schema_json=(
                payloads.dumps(settings.output_schema) if settings.output_schema else ""
            ),
        )
