"""Annotating a text that must not be changed, such as an agent's reply."""

from collections.abc import Sequence
from dataclasses import replace

from cardmesh import v1 as pb
from cardmesh.checker.examiner import examine
from cardmesh.checker.findings import Finding
from cardmesh.errors import whole_characters
from cardmesh.schema.facts import Fact


def annotate(text: str, facts: Sequence[Fact]) -> pb.Report:
    """The text with its citations and findings. A fact of no task supports it, uncited."""
    found = examine(text, facts)
    report = pb.Report(markdown=text, findings=map(finding_message, found.findings))
    for each in found.citations:
        for fact in (fact for fact in each.facts if fact.task_id):
            report.citations.add(
                start=each.start,
                end=each.end,
                text=text[each.start : each.end],
                task_id=fact.task_id,
                pointer=whole_characters(fact.pointer),
                derivation=each.derivation,
            )
    for sentence in (each for each in found.sentences if not each.cited):
        report.commentary.add(start=sentence.start, end=sentence.end)
    return report


def finding_message(finding: Finding) -> pb.Finding:
    return pb.Finding(**vars(replace(finding, message=whole_characters(finding.message))))
