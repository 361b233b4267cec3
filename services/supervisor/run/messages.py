"""What goes into the core and what comes out: things that happened, and commands to carry out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from cardmesh import v1 as pb

from .graph import Graph

# Commands. All but CancelJobs start a job, which goes by its `key` and ends in one happening.


@dataclass(frozen=True)
class Decide:
    budget: pb.Budget
    key: ClassVar[str] = "(decision)"  # No task id holds a round bracket.


@dataclass(frozen=True)
class Prepare:
    """Has a task's input worked out, for a person to see before it runs."""

    key: str
    budget: pb.Budget


@dataclass(frozen=True)
class Execute:
    key: str
    budget: pb.Budget
    spent: pb.Usage = field(default_factory=pb.Usage)
    """What preparing the task took."""


@dataclass(frozen=True)
class Unfold:
    """Has a task's `when`, `for_each` or `repeat` worked out."""

    key: str


@dataclass(frozen=True)
class Follow:
    """Starts a task's child run if it is not there, and waits for news of it."""

    key: str
    budget: pb.Budget
    stops: bool = False


@dataclass(frozen=True)
class AwaitWorker:
    key: str


@dataclass(frozen=True)
class Report:
    after_stop: bool = False
    spent: pb.Usage = field(default_factory=pb.Usage)
    """What a decision took that was never recorded."""
    key: ClassVar[str] = "(report)"


@dataclass(frozen=True)
class CancelJobs:
    pass


Job = Decide | Prepare | Execute | Unfold | Follow | AwaitWorker | Report
Command = Job | CancelJobs

# What callers do.


@dataclass(frozen=True)
class Created:
    created: pb.RunCreated


@dataclass(frozen=True)
class Inherited:
    earlier: Graph
    keep_degraded: bool


@dataclass(frozen=True)
class Resumed:
    request: pb.ResumeRunRequest
    by: str


@dataclass(frozen=True)
class Stopped:
    state: pb.RunState.ValueType
    code: str
    message: str


# What comes of jobs.


@dataclass(frozen=True)
class Decided:
    decision: pb.Decision


@dataclass(frozen=True)
class Prepared:
    job: Prepare
    result: pb.ResultCard
    input_json: str


@dataclass(frozen=True)
class Returned:
    """An attempt came to a result, good or bad. So does a preparation that fails or asks."""

    job: Prepare | Execute
    result: pb.ResultCard


@dataclass(frozen=True)
class Planned:
    """A skill returned a plan."""

    job: Execute
    result: pb.ResultCard
    tasks: Sequence[pb.PlannedTask]


@dataclass(frozen=True)
class Unfolded:
    """The task is to run, as these items or this round if it has parts."""

    job: Unfold
    parts: Sequence[int]


@dataclass(frozen=True)
class Folded:
    """The task is over: its condition is false, or its parts have come to this result."""

    job: Unfold
    result: pb.ResultCard


@dataclass(frozen=True)
class ChildMoved:
    task_id: str
    child: pb.Run
    job: Follow | None = None


@dataclass(frozen=True)
class ChildEnded:
    job: Follow
    child: pb.Run | None
    """None if it could not be started."""
    result: pb.ResultCard


@dataclass(frozen=True)
class Unsent:
    """The worker could not be reached."""

    job: Prepare | Execute
    result: pb.ResultCard


@dataclass(frozen=True)
class WorkerLost:
    """The worker went away under a task that is safe to send again."""

    job: Prepare | Execute
    result: pb.ResultCard


@dataclass(frozen=True)
class WorkerBack:
    job: AwaitWorker


@dataclass(frozen=True)
class SectionWritten:
    section: pb.ReportSection


@dataclass(frozen=True)
class Reported:
    job: Report
    ending: pb.RunEnding


@dataclass(frozen=True)
class JobFailed:
    job: Job
    error: pb.Error
    spent: pb.Usage


@dataclass(frozen=True)
class JobsCancelled:
    cut_off: Mapping[str, pb.ResultCard]
    """By key, the usage and the worker's version, as far as each job had learnt them."""


@dataclass(frozen=True)
class Recovered:
    """The run was taken from a replica that died."""

    replica: str


Happening = (
    Created
    | Inherited
    | Resumed
    | Stopped
    | Decided
    | Prepared
    | Returned
    | Planned
    | Unfolded
    | Folded
    | ChildMoved
    | ChildEnded
    | Unsent
    | WorkerLost
    | WorkerBack
    | SectionWritten
    | Reported
    | JobFailed
    | JobsCancelled
    | Recovered
)
