"""What a strategy can see. It does its I/O through these functions and no others."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cardmesh import v1 as pb
from cardmesh.config import Role
from cardmesh.matcher import Match, Selection
from cardmesh.models import Model

from ..run.graph import Graph
from ..run.roster import Roster, TeamSkill


class Precedent(NamedTuple):
    request: str
    plan: Sequence[pb.PlannedTask]


@dataclass(frozen=True)
class Situation:
    graph: Graph
    roster: Roster
    history: Sequence[pb.Turn]
    model: Callable[[Role], Model | None]
    matches: Callable[[], Awaitable[tuple[Selection, list[Match]]]]
    """The matcher's choice for the request, and its ranking of every skill."""
    search: Callable[[str], Awaitable[list[TeamSkill]]]
    """Every skill, with those first that a text names or fits."""
    data: Callable[[pb.Task], Awaitable[Any]]
    conflicts: Callable[[], Awaitable[list[pb.Conflict]]]
    precedents: Callable[[], Awaitable[list[Precedent]]]

    @property
    def rounds(self) -> int:
        return sum(1 for decision in self.graph.run.decisions if decision.tasks)

    def tried(self) -> set[str]:
        """The skills that the graph has tasks for, but those that failed in an earlier run."""
        tasks = self.graph.tasks.values()
        return {
            self.roster.skill_of(task).key
            for task in tasks
            if not (task.inherited and task.replaced and task.result.error.retryable)
        }

    def declined(self) -> list[pb.Task]:
        tasks = self.graph.standing()
        return [task for task in tasks if task.result.status == pb.RESULT_STATUS_DECLINED]
