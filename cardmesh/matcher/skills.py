"""Workers' descriptions, as the matcher takes them."""

from collections.abc import Iterable

from cardmesh import v1 as pb
from cardmesh.matcher import Candidate
from cardmesh.schema import payloads
from cardmesh.schema.marks import Mark
from cardmesh.schema.walking import properties


def candidates_of(workers: Iterable[pb.WorkerInfo]) -> list[Candidate]:
    return [
        Candidate(
            worker=worker.name,
            skill=skill.name,
            description=skill.description,
            examples=tuple(skill.examples),
            worker_description=worker.description,
            fields=tuple(_field_words(skill)),
        )
        for worker in workers
        for skill in worker.skills
    ]


def _field_words(skill: pb.SkillInfo) -> Iterable[str]:
    for name, field in properties(payloads.load_object(skill.input_schema_json)).items():
        label = Mark.of(field).label or ""
        labels = [label] if isinstance(label, str) else label.values()
        choices = [choice for choice in field.get("enum", ()) if isinstance(choice, str)]
        own = "" if "properties" in field else field.get("description", "")
        yield " ".join(word for word in (name, own, *labels, *choices) if word)
