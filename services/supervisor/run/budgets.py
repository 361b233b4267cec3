"""Sharing a run's budget among the tasks that are out at once."""

from collections.abc import Iterable

from cardmesh import v1 as pb
from cardmesh.cards import remaining

from .graph import Graph
from .transitions import BUDGET_SHARE_SPENT


def share(graph: Graph, taken: Iterable[pb.Budget], among: int) -> list[pb.Budget]:
    """A part each for `among` tasks, of what is neither spent nor `taken` by tasks that are out."""
    shares, taken = [pb.Budget() for _ in range(among)], list(taken)
    for field, left in remaining(graph.created.budget, graph.run.usage).ListFields():
        free = max(0, left - sum(getattr(each, field.name) for each in taken))
        for place, each in enumerate(shares):
            part = free / among if isinstance(left, float) else (free + among - 1 - place) // among
            setattr(each, field.name, part)
    return shares


def needs_it_all(task: pb.Task) -> bool:
    """Whether a task ran out of its share. It is tried again alone, with all that is left."""
    return task.result.error.code == BUDGET_SHARE_SPENT


def lacked_the_rest(
    graph: Graph, task_id: str, result: pb.ResultCard, given: pb.Budget | None
) -> bool:
    """Whether a task failed for want of budget that the run may still have."""
    ran_out = result.status == pb.RESULT_STATUS_FAILED and result.error.code == "BUDGET_EXHAUSTED"
    had_less = given != remaining(graph.created.budget, graph.run.usage)
    return ran_out and had_less and not needs_it_all(graph.tasks[task_id])
