"""Short phrases for states, times and costs."""

from datetime import UTC

from google.protobuf.timestamp_pb2 import Timestamp

from cardmesh import v1 as pb

_STYLES = {
    "succeeded": "green",
    "degraded": "yellow",
    "waiting": "yellow",
    "retrying": "yellow",
    "needs-human": "red",
    "failed": "red",
    "running": "cyan",
}
_SIGNS = {
    "succeeded": "✓",
    "degraded": "!",
    "waiting": "?",
    "retrying": "↻",
    "failed": "✗",
    "running": "▸",
}


def state(name: str) -> tuple[str, str]:
    return name, _STYLES.get(name, "dim")


def sign(name: str) -> tuple[str, str]:
    return _SIGNS.get(name, "·"), _STYLES.get(name, "dim")


def count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def between(start: Timestamp, end: Timestamp) -> str:
    """The time from `start` to `end`, or nothing if either is missing."""
    if not (start.seconds and end.seconds):
        return ""
    return duration((end.ToNanoseconds() - start.ToNanoseconds()) / 1e9)


def moment(time: Timestamp) -> str:
    return f"{time.ToDatetime(UTC).astimezone():%Y-%m-%d %H:%M:%S}"


def cost(spent: pb.Usage) -> str:
    if spent.model_calls and not spent.HasField("cost_usd"):
        return "unknown"
    return f"${spent.cost_usd:.6f}".rstrip("0").rstrip(".")


def usage(spent: pb.Usage) -> str:
    if not spent.model_calls:
        return "no model calls"
    tokens = f"{spent.input_tokens:,} tokens in, {spent.output_tokens:,} out"
    return f"{count(spent.model_calls, 'model call')}, {tokens}, cost {cost(spent)}"


def skill_of(task: pb.PlannedTask | pb.Task) -> str:
    return f"{task.assignee}.{task.skill}" if task.skill else task.assignee


def flow_of(plan: pb.PlannedTask) -> list[str]:
    """A phrase for each of a task's `for_each`, `when` and `repeat`."""
    until, rounds = plan.repeat.until, count(plan.repeat.max, "round")
    phrases = [
        plan.for_each and f"for each of {plan.for_each}",
        plan.when and f"when {plan.when}",
        f"until {until}, at most {rounds}" if until else rounds if plan.repeat.max else "",
    ]
    return [phrase for phrase in phrases if phrase]


def joined(*parts: str) -> str:
    return ", ".join(part for part in parts if part)
