"""What goes into the core and what comes out: things that happened, and commands to carry out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from cardmesh import v1 as pb

from .graph import Graph

# Commands. All but CancelJobs start a job, which goes by its `key` and ends in one happening.


@dataclass(frozen=True)
class Decide:
    budget: pb.Budget
    key: ClassVar[str] = "(decision)"  # No task id holds a bracket.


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


Job = Decide | Prepare | Execute | AwaitWorker | Report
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
    | Unsent
    | WorkerLost
    | WorkerBack
    | SectionWritten
    | Reported
    | JobFailed
    | JobsCancelled
    | Recovered
)
