"""What a new message does to an earlier run of its conversation that waits for approval.

An approval that stays open beside its correction could be granted too, and then both would run. So
it closes unless the message is plainly about something else, or only says yes.
"""

import re

from cardmesh import v1 as pb

from .graph import TASK_TRANSITIONS, Graph
from .roster import Roster

SUPERSEDED = "SUPERSEDED"
ONLY_ASSENTS = "a message cannot grant an approval"

_APPROVALS = (pb.WAIT_KIND_PLAN_APPROVAL, pb.WAIT_KIND_TASK_APPROVAL)
_ASSENT = re.compile(
    r"(?i)(?:\W*(?:\b(?:yes|yeah|yep|y|ok|okay|sure|please|i|approved?|confirm(?:ed)?|it|do"
    r"|go ahead|proceed|thanks|thank you)\b|是的?|好的?|可以|同意|批准|确认|谢谢))+\W*"
)
_ANOTHER_CLAUSE = re.compile(r"[,;:.!?，；：。！？—\n]\s*\w")


def awaits_approval(earlier: Graph) -> bool:
    return any(wait.kind in _APPROVALS for wait in earlier.run.waits)


def only_assents(message: str) -> bool:
    return len(message) < 100 and bool(_ASSENT.fullmatch(message))


def supersedes(message: str, roster: Roster, earlier: Graph) -> bool:
    """`roster` is the new run's. An agent's other waits close too, since its thread moves on."""
    if not (awaits_approval(earlier) or any(wait.pause_id for wait in earlier.run.waits)):
        return False
    held = {task.assignee for task in earlier.standing() if task.state in TASK_TRANSITIONS}
    if roster.name != earlier.run.team and not held & roster.workers.keys():
        return False
    if roster.workers.keys() <= held or _ANOTHER_CLAUSE.search(message):
        return True
    selection = roster.matcher.select(message)
    asked = {match.candidate.worker for match in selection.matches}
    return not (selection.confident and asked and not selection.uncovered and not asked & held)
