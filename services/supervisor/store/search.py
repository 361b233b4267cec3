"""Finding runs by their words, their open waits and their failures.

Each commit keeps three columns of the run's row true for this. Replicas of format 1 do not, so a
search first works out from the events what their rows lack.
"""

from collections import defaultdict
from collections.abc import Iterable

import sqlalchemy as sa

from cardmesh import v1 as pb

from .tables import events, runs
from .upgrade import OWNED_BY_FORMAT_1

_GOAL_LENGTH = 2000
_BATCH = 200
_IS_FINISHED = runs.c.owner.is_(None)


def words_of(run: pb.RunCreated) -> str:
    """The ids, then a line break, then the goal. PostgreSQL's text can hold no NUL."""
    goal = " ".join(run.goal[:_GOAL_LENGTH].replace("\0", " ").split())
    return f"\t{run.request_id}\t{run.trace_id}\t{run.conversation_id}\n{goal}".casefold()


def fails_a_task(new: Iterable[pb.RunEvent]) -> bool:
    return any(event.task_changed.state == pb.TASK_STATE_FAILED for event in new)


def conditions(request: pb.ListRunsRequest) -> list[sa.ColumnElement[bool]]:
    found: list[sa.ColumnElement[bool]] = []
    if text := request.text.strip().casefold():
        # Nearly every id holds a short number somewhere, so words count only after the ids.
        in_goal = (runs.c.words.like(f"%\n%{_escaped(word)}%", escape="/") for word in text.split())
        found.append(runs.c.words.contains(f"\t{text}", autoescape=True) | sa.and_(*in_goal))
    if request.has_open_wait:
        is_waiting = runs.c.has_open_wait | (runs.c.state == pb.RUN_STATE_WAITING)
        found += [runs.c.owner.is_not(None), is_waiting]
    if request.has_failure:
        found.append(runs.c.has_failed_task | (runs.c.state == pb.RUN_STATE_FAILED))
    return found


def catch_up(connection: sa.Connection, tenant: str, *, only_unfinished: bool) -> bool:
    """Fills in some rows of format 1. True if there were any.

    One that such a replica still drives would be out of date again at once, and is left for later.
    """
    is_settled = ~OWNED_BY_FORMAT_1 if only_unfinished else ~OWNED_BY_FORMAT_1 | _IS_FINISHED
    query = sa.select(runs.c.run_id).where(runs.c.tenant == tenant, runs.c.words.is_(None))
    run_ids = connection.scalars(query.where(is_settled).limit(_BATCH)).all()
    if not run_ids:
        return False
    records: dict[str, list[pb.RunEvent]] = defaultdict(list)
    stored = events.select().where(events.c.run_id.in_(run_ids)).order_by(events.c.number)
    for row in connection.execute(stored):
        records[row.run_id].append(pb.RunEvent.FromString(row.event))
    for run_id, record in sorted(records.items()):
        kinds = [event.WhichOneof("kind") for event in record]
        update = runs.update().filter_by(run_id=run_id, last_event=record[-1].number)
        values = {
            "words": words_of(record[0].created),
            "has_open_wait": kinds.count("wait_opened") > kinds.count("wait_closed"),
            "has_failed_task": fails_a_task(record),
        }
        connection.execute(update, values)
    return bool(records)


def _escaped(word: str) -> str:
    return word.replace("/", "//").replace("%", "/%").replace("_", "/_")
