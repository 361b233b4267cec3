"""Showing a map or a repeat as one entry."""

from collections import Counter, defaultdict
from collections.abc import Collection

from cardmesh import cards
from cardmesh import v1 as pb
from cardmesh.cli.local.spans import Span
from cardmesh.cli.views import words


def parts_by_whole(run: pb.Run) -> dict[str, list[pb.Task]]:
    parts = defaultdict(list)
    for task in run.tasks:
        if task.part_of:
            parts[task.part_of].append(task)
    return parts


def count_of(whole: pb.Task, parts: list[pb.Task]) -> str:
    """Such as "40 items: 38 succeeded, 2 failed". Empty for a task with no parts."""
    if not parts:
        return ""
    total = words.count(len(parts), "item" if whole.plan.for_each else "round")
    states = Counter(cards.task_state_name(part.state) for part in parts)
    if states.keys() == {"succeeded"}:
        return total
    return f"{total}: {', '.join(f'{number:,} {state}' for state, number in states.items())}"


def folded_spans(spans: list[Span], opened: Collection[str]) -> list[Span]:
    """The spans, less those of the parts of maps and repeats that are not `opened`."""
    below = defaultdict(list)
    for span in spans:
        below[span["parent_id"]].append(span)
    wholes = ((span, span["attributes"].get("cardmesh.task.part_of")) for span in spans)
    hidden = [span for span, of in wholes if of and cards.whole_of(of) not in opened]
    counts = Counter(span["parent_id"] for span in hidden)
    for span in hidden:
        hidden += below.pop(span["span_id"], ())
    gone = {span["span_id"] for span in hidden}
    return [
        span | {"name": f"{span['name']} ×{counts[span['span_id']]:,}"}
        if span["span_id"] in counts
        else span
        for span in spans
        if span["span_id"] not in gone
    ]
