"""What the template opens with: the workers' own replies, and the key figures."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from google.protobuf import json_format

from cardmesh import v1 as pb
from cardmesh.checker.annotations import annotate
from cardmesh.schema.facts import facts_of
from cardmesh.text.markdown import inert

from ..facts.outline import Node
from ..facts.results import Result, encodable
from ..wording import say
from .layout import Template
from .page import Page, join
from .sections import name_of, reading_of

_MAX_RESULTS = 12


def reply_of(result: Result, request: pb.ComposeRequest) -> pb.Report:
    """A worker's own reply, checked against the rest of its result and the conversation."""
    text = encodable(inert(result.reply))
    said = [request.goal, *(words for turn in request.history for words in (turn.goal, turn.reply))]
    facts = [fact for fact in result.facts() if not fact.mark.reply]
    report = _checked_by_worker(result, text)
    report = report or annotate(text, [*facts, *facts_of([*said, result.shown_input])])
    report.maker = pb.MAKER_MODEL if result.task.usage.model_calls else pb.MAKER_TEMPLATE
    return report


def _checked_by_worker(result: Result, text: str) -> pb.Report | None:
    """An agent checks its own reply, because only it has the tool results of earlier turns."""
    with suppress(json_format.ParseError):
        report = json_format.Parse(result.task.result.annotations_json, pb.Report(markdown=text))
        spans: list[pb.Citation | pb.Finding] = [*report.citations, *report.findings]
        if report.markdown == text and all(text[s.start : s.end] == s.text for s in spans):
            return report
    return None


def key_figures(
    results: Sequence[Result], template: Template, stated: Callable[[Node], bool], most: int
) -> Page:
    """A line for each result, with those of its key figures that have not been `stated`."""
    repeats, lines = Counter(result.skill for result in results), []
    seen: set[object] = set()
    for result in results[:_MAX_RESULTS]:
        leaves = [leaf for leaf in _key_leaves(result.top) if not stated(leaf)]
        if repeats[result.skill] == 1:
            leaves = [leaf for leaf in leaves if reading_of(leaf) not in seen]
            seen.update(map(reading_of, leaves))
        figures = map(template.labelled, islice(leaves, most))
        if line := join(say("semicolon", template.language), figures):
            if repeats[result.skill] > 1:
                line = name_of(result, results, template.language) + " — " + line
            lines.append(line)
    return join("\n\n", lines)


def _key_leaves(node: Node | None) -> Iterator[Node]:
    """Those that their own label explains. One in a list or a map needs its row."""
    for child in node.children if node and node.kind == "object" else ():
        if child.kind == "leaf" and child.fact.mark.key and not child.is_prose:
            yield child
