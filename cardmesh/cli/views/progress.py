"""A run's events as lines on stderr, as they happen."""

import time

from google.protobuf.timestamp_pb2 import Timestamp

from cardmesh import cards
from cardmesh import v1 as pb
from cardmesh.cli.terminal import Part, tell
from cardmesh.cli.views import words
from cardmesh.errors import clip

_TICK_SECONDS = 1
_SUMMARY_LENGTH = 160


class Progress:
    def __init__(self, run: pb.Run) -> None:
        self._skills = {task.task_id: words.skill_of(task) for task in run.tasks}
        self._started: dict[str, Timestamp] = {}
        self._ticked: dict[str, float] = {}
        self._just_resumed = False

    def show(self, event: pb.RunEvent) -> None:
        match event.WhichOneof("kind"):
            case "decided":
                self._decided(event.decided)
            case "task_changed":
                self._changed(event.task_changed, event.time)
            case "progress":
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

    def _changed(self, change: pb.TaskChanged, at: Timestamp) -> None:
        state = cards.task_state_name(change.state)
        if state == "pending":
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
            f" {change.task_id} {self._skills.get(change.task_id, '')} ",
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
    reason = f": {decision.reason}" if decision.reason else ""
    return [(cards.maker_name(decision.maker), "bold"), f" {move}", (reason, "dim")]


def _some(ids: list[str]) -> str:
    return ", ".join(ids) if len(ids) <= 8 else words.count(len(ids), "task")
