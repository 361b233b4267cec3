"""A plan as a Mermaid flowchart."""

import re
from collections.abc import Sequence

from cardmesh import v1 as pb
from cardmesh.cli.views import words


def flowchart(tasks: Sequence[pb.PlannedTask]) -> str:
    """Nodes are numbered, because a task's id may be one of Mermaid's own words, such as `end`."""
    nodes = {task.task_id: f"n{number}" for number, task in enumerate(tasks, 1)}
    lines = ["flowchart TD"]
    for task in tasks:
        said = [f"{task.task_id}: {words.skill_of(task)}", *words.flow_of(task)]
        label = '"' + "<br>".join(map(_as_text, said)) + '"'
        shape = "[[%s]]" if task.for_each else "{{%s}}" if task.when else "[%s]"
        lines.append(f"    {nodes[task.task_id]}{shape % label}")
    for task in tasks:
        node = nodes[task.task_id]
        lines += [f"    {nodes[before]} --> {node}" for before in task.depends_on]
        lines += [f"    {nodes[before]} -.-> {node}" for before in task.after]
        if task.HasField("repeat"):
            lines.append(f"    {node} -->|again| {node}")
    return "\n".join(lines)


def _as_text(text: str) -> str:
    return re.sub(
        r'["#<>&`\\]|\$\$', lambda m: "".join(f"#{ord(c)};" for c in m[0]), " ".join(text.split())
    )
