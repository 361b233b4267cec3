"""What a new run keeps of each task of the run that it takes over from."""

from copy import deepcopy
from graphlib import TopologicalSorter
from typing import Any

from jsonpointer import resolve_pointer

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.errors import CardmeshError

from .conditions import inputs_in
from .graph import DEGRADED, PENDING, RUNNING, SUCCEEDED, Graph, has_parts, number_of
from .inputs import INPUT, source_of
from .phrases import say
from .roster import Roster
from .transitions import OUTCOME_UNKNOWN, ask_about_outcome, failure


class Heir:
    def __init__(self, graph: Graph, roster: Roster, earlier: Graph, keep_degraded: bool) -> None:
        self._graph = graph
        self._roster = roster
        self._earlier = earlier
        self._keep_degraded = keep_degraded
        # What was worked out from a file that has since been replaced is worked out again.
        self._has_same_files = all(file in graph.created.files for file in earlier.created.files)
        begun = (t for t in earlier.standing() if t.plan.for_each and earlier.parts_of(t))
        self._lists = {
            source_of(t.plan.for_each)[0] for t in begun if self._acts(t) and not self._is_done(t)
        }
        """Items are known by their places, so the list of a map that has acted must not change."""
        self._outdated: set[str] = set()
        """The tasks whose input may now be different."""
        self._find_outdated()

    def take_over(self, task: pb.Task) -> None:
        graph, task_id, code = self._graph, task.task_id, task.result.error.code
        if self._stands(task) and task_id in self._outdated and not task.replaced:
            stale = deepcopy(task.result)
            stale.status = pb.RESULT_STATUS_DEGRADED
            stale.error.CopyFrom(failure("STALE_RESULT", say(graph, "stale")).error)
            graph.move(task_id, DEGRADED, result=stale, inherited=True)
        # Only a person's retry reopens what a person turned down.
        elif self._stands(task) or task.replaced or (self._keep_degraded and code == "REJECTED"):
            graph.move(task_id, task.state, result=task.result, inherited=True)
        elif has_parts(task.plan):
            if self._keeps_parts(task):
                self._take_over_parts(task)
        elif task.child_request_id:
            graph.move(task_id, PENDING, child=pb.ChildRun(request_id=task.child_request_id))
        elif code == OUTCOME_UNKNOWN and not self._roster.skill_of(task).info.resumes:
            ask_about_outcome(
                graph, self._roster, task_id, failure(code, task.result.error.message)
            )

    def _find_outdated(self) -> None:
        old, new = self._earlier.inputs, self._graph.inputs
        changed = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
        tasks = {key: task for key, task in self._earlier.tasks.items() if not task.part_of}
        edges = {key: [*task.plan.depends_on, *task.plan.after] for key, task in tasks.items()}
        renewed: set[str] = set()
        for task in (tasks[key] for key in TopologicalSorter(edges).static_order()):
            read = set(inputs_in(task.plan))
            if changed & read or (changed and "" in read) or renewed & set(edges[task.task_id]):
                self._outdated.add(task.task_id)
            had_its_turn = task.state in STATES_WITH_RESULT or task.task_id in self._outdated
            if had_its_turn and not self._stands(task) and not task.replaced:
                renewed.add(task.task_id)

    def _acts(self, task: pb.Task) -> bool:
        skill = self._roster.skill_of(task)
        return skill.info.side_effects or skill.plans

    def _is_done(self, task: pb.Task) -> bool:
        # A map or a child run that fell short can go on, and repeats nothing that it has done.
        goes_on = task.child_request_id or (task.plan.for_each and self._earlier.parts_of(task))
        is_enough = self._keep_degraded or (self._acts(task) and not goes_on)
        return task.state == SUCCEEDED or (task.state == DEGRADED and is_enough)

    def _stands(self, task: pb.Task) -> bool:
        is_pinned = task.task_id in self._lists and task.state in STATES_WITH_RESULT
        return is_pinned or (self._is_done(task) and self._still_counts(task))

    def _still_counts(self, task: pb.Task) -> bool:
        return self._acts(task) or (self._has_same_files and task.task_id not in self._outdated)

    def _keeps_parts(self, task: pb.Task) -> bool:
        parts = self._earlier.parts_of(task)
        source, pointer = source_of(task.plan.for_each)
        if parts and source == INPUT and self._acts(task):
            old, new = (_list_at(each.inputs, pointer) for each in (self._earlier, self._graph))
            sent = (
                number_of(p)
                for p in parts
                if p.state in STATES_WITH_RESULT or p.result.error.code == OUTCOME_UNKNOWN
            )
            if old != new and (len(old) != len(new) or any(old[at] != new[at] for at in sent)):
                raise CardmeshError(
                    f"{task.task_id} has acted on {task.plan.for_each}, so a retry can only"
                    " correct the items that failed; start a new run for any others",
                    reason="INVALID_REQUEST",
                )
        return bool(parts) and self._still_counts(task)

    def _take_over_parts(self, task: pb.Task) -> None:
        parts = self._earlier.parts_of(task)
        for together in [parts] if task.plan.for_each else [[part] for part in parts]:
            unfolding = pb.Unfolding(parts=map(number_of, together))
            self._graph.move(task.task_id, RUNNING, attempt=0, unfolding=unfolding)
            for part in together:
                self.take_over(part)
            if task.task_id not in self._graph.due:
                break  # This round runs again, so those after it are void.


def _list_at(values: dict[str, Any], pointer: str) -> list[Any]:
    found = resolve_pointer(values, pointer, None)
    return found if isinstance(found, list) else []
