"""A run's events as lines on stderr, as they happen."""

import time
from collections import Counter
from collections.abc import Collection

from google.protobuf.timestamp_pb2 import Timestamp

from cardmesh import cards
from cardmesh import v1 as pb
from cardmesh.cli.terminal import Part, tell
from cardmesh.cli.views import words
from cardmesh.errors import clip

_TICK_SECONDS = 1
_SUMMARY_LENGTH = 160
_FAILURES = 5
_ENDED = (*cards.STATES_WITH_RESULT, pb.TASK_STATE_FAILED)


class Progress:
    def __init__(self, run: pb.Run, opened: Collection[str] = ()) -> None:
        """The parts of a map or a repeat get a line each only if it is `opened`."""
        self._opened = opened
        self._parts: Counter[str] = Counter()
        self._ended: Counter[str] = Counter()
        self._skills = {task.task_id: words.skill_of(task) for task in run.tasks}
        self._started: dict[str, Timestamp] = {}
        self._ticked: dict[str, float] = {}
        self._just_resumed = False

    def show(self, event: pb.RunEvent) -> None:
        match event.WhichOneof("kind"):
            case "decided":
                self._decided(event.decided)
            case "task_changed" if self._is_folded(event.task_changed.task_id):
                self._count(event.task_changed, event.time)
            case "task_changed":
                self._changed(event.task_changed, event.time)
            case "progress" if not self._is_folded(event.progress.task_id):
                self._tick(event.progress)
            case "wait_closed":
                self._just_resumed = not self._started
                resolution = event.wait_closed.resolution
                by = f" by {resolution.decided_by}" if resolution.decided_by else ""
                verdict = cards.enum_name(pb.Verdict, resolution.verdict)
                tell((f"  wait {event.wait_closed.wait_id} {verdict}{by}", "dim"))
            # A mesh that stopped while the run waited has interrupted nothing.
            case "recovered" if not self._just_resumed:
                tell(("  taken up again after a restart", "yellow"))

    def _decided(self, decision: pb.Decision) -> None:
        self._skills |= {task.task_id: words.skill_of(task) for task in decision.tasks}
        for rejection in decision.rejections:
            tell((f"  refused the model's proposal: {clip(rejection, _SUMMARY_LENGTH)}", "yellow"))
        tell(("◆ ", "magenta"), *decision_line(decision))

    def _is_folded(self, task_id: str) -> bool:
        return cards.whole_of(task_id) not in (task_id, *self._opened)

    def _count(self, change: pb.TaskChanged, at: Timestamp) -> None:
        """Says now and then how far a map has got, and names the first parts that fail."""
        whole, now = cards.whole_of(change.task_id), time.monotonic()
        if change.state == pb.TASK_STATE_FAILED:
            self._ended[f"{whole} failed"] += 1
            if self._ended[f"{whole} failed"] <= _FAILURES:
                self._changed(change, at)
        if change.task_id.endswith("]") and change.state in _ENDED:
            self._ended[whole] += 1
            if self._parts[whole] and now - self._ticked.setdefault(whole, now) >= _TICK_SECONDS:
                self._ticked[whole] = now
                tell((f"    {whole} {self._ended[whole]:,} of {self._parts[whole]:,}", "dim"))

    def _changed(self, change: pb.TaskChanged, at: Timestamp) -> None:
        state = cards.task_state_name(change.state)
        self._parts[change.task_id] += len(change.unfolding.parts)
        if state == "pending" or (state == "running" and change.task_id in self._started):
            return
        if state == "running":
            self._started[change.task_id] = at
            self._just_resumed = False
        took = ""
        if state != "running" and change.task_id in self._started:
            took = words.between(self._started.pop(change.task_id), at)
        if change.inherited:
            took = "inherited"
        if change.result.status == pb.RESULT_STATUS_DECLINED:
            cause = clip(change.result.error.message, _SUMMARY_LENGTH)
            tell((f"  · {change.task_id} declined: {cause}", "dim"))
            return
        detail = change.result.error.message or change.result.summary
        tell(
            "  ",
            words.sign(state),
            f" {change.task_id} {self._skills.get(cards.whole_of(change.task_id), '')} ",
            words.state(state),
            (f" ({took})" if took else "", "dim"),
            (f": {clip(detail, _SUMMARY_LENGTH)}" if detail else "", "dim"),
        )

    def _tick(self, tick: pb.TaskProgress) -> None:
        now = time.monotonic()
        if (call := tick.progress.tool_call).name:
            said = f"→ {call.result}" if call.done else call.arguments_json
            tell((f"    {tick.task_id} {call.name} {clip(said, _SUMMARY_LENGTH)}", "dim"))
        elif tick.progress.message and now - self._ticked.get(tick.task_id, 0) >= _TICK_SECONDS:
            self._ticked[tick.task_id] = now
            done = f" ({tick.progress.fraction:.0%})" if tick.progress.HasField("fraction") else ""
            tell((f"    {tick.task_id} {tick.progress.message}{done}", "dim"))


def decision_line(decision: pb.Decision) -> list[Part]:
    """Who decided what, and why."""
    ids = [task.task_id for task in decision.tasks]
    move = {
        pb.DECISION_KIND_ADD_TASKS: f"adds {_some(ids)}",
        pb.DECISION_KIND_ASK: "asks",
        pb.DECISION_KIND_REPLY: "replies",
        pb.DECISION_KIND_FINISH: "finishes",
        pb.DECISION_KIND_ESCALATE: "leaves the rest to a person",
    }.get(decision.kind, "decides")
    if decision.replaces:
        move += f" in place of {_some(list(decision.replaces))}"
    if decision.revision:
        move += f" (revision {decision.revision})"
    if decision.planned_by:
        return [(decision.planned_by, "bold"), f" {move}"]
    reason = f": {decision.reason}" if decision.reason else ""
    return [(cards.maker_name(decision.maker), "bold"), f" {move}", (reason, "dim")]


def _some(ids: list[str]) -> str:
    return ", ".join(ids) if len(ids) <= 8 else words.count(len(ids), "task")
