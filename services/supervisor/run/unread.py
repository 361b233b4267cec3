"""What a run says of a request that code alone read: what it made of it, and what it could not."""

from collections.abc import Sequence
from itertools import groupby

from cardmesh import v1 as pb
from cardmesh.errors import clip
from cardmesh.schema import payloads
from cardmesh.schema.marks import Mark
from cardmesh.schema.summary import summarize

from .graph import Graph
from .phrases import say
from .roster import Roster

_LISTED = 8


def unread_words(graph: Graph, results: Sequence[pb.ResultCard]) -> str:
    """The phrases of the request that meant nothing to any of these tasks, or to the matcher."""
    if not results or not all(result.HasField("reading") for result in results):
        return ""
    request = graph.request
    unread = set.intersection(*(set(result.reading.unread) for result in results))
    for decision in graph.run.decisions:
        for part in (*decision.uncovered, *decision.ruled_out):
            if (start := request.find(part)) >= 0:
                unread -= set(range(start, start + len(part)))
    # A space between two unread words joins them.
    unread |= {at + 1 for at in unread if at + 2 in unread and request[at + 1 : at + 2] == " "}
    runs = groupby(enumerate(request), key=lambda each: each[0] in unread)
    phrases = ("".join(letter for _, letter in run).strip() for is_unread, run in runs if is_unread)
    quoted = [f"“{clip(phrase, 80)}”" for phrase in dict.fromkeys(phrases) if phrase]
    return _listed(graph, quoted)


def unread_by_run(graph: Graph) -> str:
    """A sentence that names what no task read. Empty if all was read, or a model read it."""
    results = [task.result for task in graph.standing()]
    by_caller = all(each.maker == pb.MAKER_CALLER for each in graph.run.decisions if each.tasks)
    # A caller's goal may be only a title for its plan, unless input was read from it.
    if by_caller and not any(result.filled_json for result in results):
        return ""
    words = unread_words(graph, results)
    return words and say(graph, "unread", words=words)


def how_it_was_read(graph: Graph, roster: Roster) -> str:
    """A sentence with the values that code took from the words. Empty if it has nothing to say."""
    tasks = [task for task in graph.standing() if task.result.HasField("reading")]
    parts, has_values = [], False
    for task in tasks:
        skill = roster.skill_of(task)
        filled = payloads.load_object(task.result.filled_json).items()
        values = {
            name: _span(value) if field.get("format") == "date-range" else value
            for name, value in filled
            if not Mark.of(field := skill.fields.get(name, {})).request
        }
        said = summarize(values, skill.input_schema, graph.created.language) if values else ""
        parts.append(f"{skill.key} ({said})" if said else skill.key)
        has_values |= bool(said)
    if not has_values and not unread_by_run(graph):
        return ""
    return say(graph, "read_as", tasks=_listed(graph, list(dict.fromkeys(parts))))


def _span(period: dict[str, str]) -> str:
    return f"{period['start']} – {period['end']}"


def _listed(graph: Graph, items: list[str]) -> str:
    return say(graph, "comma").join(items[:_LISTED] + ["…"] * (len(items) > _LISTED))
