"""Conditions, maps and repeats.

A map or a repeat is a task that no worker sees. It unfolds into parts, which are ordinary tasks.
When the last has ended it is folded into one result, and everything else looks only at that.
"""

from collections.abc import Sequence

from cardmesh import v1 as pb
from cardmesh.cards import CONDITION_FALSE, STATES_WITH_RESULT
from cardmesh.errors import clip

from .graph import DEGRADED, FAILED, PENDING, RUNNING, SKIPPED, SUCCEEDED, Graph, has_parts
from .phrases import say
from .roster import Roster
from .transitions import cause_of, decisive_code, failure

_NAMED = 20
_STATES = {pb.RESULT_STATUS_SUCCEEDED: SUCCEEDED, pb.RESULT_STATUS_DEGRADED: DEGRADED}


def unfold(graph: Graph, roster: Roster, task_id: str, parts: Sequence[int]) -> None:
    total, limit = graph.part_count + len(parts), roster.settings.max_items
    if total > limit:
        message = (
            f"the run would have {total:,} items and rounds; the team's max_items is {limit:,}"
        )
        return fold(graph, task_id, failure("LIMIT_EXCEEDED", message))
    state = RUNNING if has_parts(graph.tasks[task_id].plan) else PENDING
    graph.move(task_id, state, attempt=0, unfolding=pb.Unfolding(parts=parts))


def fold(graph: Graph, task_id: str, result: pb.ResultCard) -> None:
    otherwise = SKIPPED if result.error.code == CONDITION_FALSE else FAILED
    graph.move(task_id, _STATES.get(result.status, otherwise), result=result)


def skipped(graph: Graph, condition: str) -> pb.ResultCard:
    return failure(CONDITION_FALSE, say(graph, "is_false", condition=condition))


def shortfall(graph: Graph, whole: pb.Task) -> pb.ResultCard:
    """The status and the error of a map or a repeat whose parts have all ended."""
    parts = graph.parts_of(whole)
    failed = [part for part in parts if part.state not in STATES_WITH_RESULT]
    short = failed or [part for part in parts if part.state == DEGRADED]
    if not short:
        return pb.ResultCard(status=pb.RESULT_STATUS_SUCCEEDED)
    names = [part.task_id for part in short[:_NAMED]] + ["…"] * (len(short) > _NAMED)
    message = say(
        graph,
        "parts_failed" if failed else "parts_degraded",
        count=f"{len(short):,}",
        total=f"{len(parts):,}",
        names=say(graph, "comma").join(names),
        cause=clip(cause_of(short[0]), 300),
    )
    codes = {part.result.error.code for part in short}
    result = failure(decisive_code(codes) or "PARTS_FAILED", message)
    if whole.plan.skip_failed or not failed:
        result.status = pb.RESULT_STATUS_DEGRADED
    return result
