"""What the two clients share: turning Python arguments into requests."""

import io
import mimetypes
import os
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import date
from pathlib import Path
from typing import IO, Any, TypedDict

from google.protobuf.message import Message

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError, whole_characters
from cardmesh.plans import PlanSource, tasks_from
from cardmesh.schema import payloads

FileSource = str | os.PathLike[str] | bytes
Files = Mapping[str, FileSource | Sequence[FileSource]]

_ID_FIELDS: dict[type, str] = {
    pb.CreateRunRequest: "request_id",
    pb.RetryRunRequest: "new_request_id",
}


class RunOptions(TypedDict, total=False):
    input: Mapping[str, Any]
    files: Files
    """By the name that workers ask for: a path, a folder, bytes, or a list of those."""
    plan: PlanSource
    """A plan file's JSON value or its text, to run in place of the team's strategy."""
    request_id: str
    conversation_id: str
    history: Sequence[Mapping[str, str]]
    """Earlier messages that the mesh has not stored, each with a `role` and `text`."""
    user: str
    today: date | str
    timezone: str
    """The user's, as an IANA name. Models are told it, and it gives the default `today`."""
    labels: Mapping[str, str]
    deadline_seconds: float
    max_model_calls: int | None
    max_tokens: int | None
    max_cost_usd: float | None
    approve_plan: bool
    skip_report: bool
    wait: bool
    """Return only when the run has finished or needs a person. True unless given."""


class ResumeOptions(TypedDict, total=False):
    answer: str
    approve: bool
    input: Mapping[str, Any]
    """With `approve`: values to change in the input of the task or the tool call."""
    reject: str | bool
    """The reason, or True to give none."""
    plan: PlanSource
    result: Any
    """The output of a task with an unclear outcome that did in fact happen."""
    wait_id: str
    decided_by: str
    wait: bool


def create_request(team: str, goal: str, options: RunOptions) -> pb.CreateRunRequest:
    """The request, less its files."""
    fields: dict[str, Any] = {"wait": True, **given_options(options, RunOptions)}
    fields.pop("files", None)
    if values := fields.pop("input", None):
        fields["input_json"] = payloads.dumps(dict(values))
    if "plan" in fields:
        fields["plan"] = tasks_from(fields["plan"])
    if "today" in fields:
        fields["today"] = str(fields["today"])
    budget = {key: fields.pop(key) for key in list(fields) if key.startswith("max_")}
    fields = _sendable(fields | {"goal": goal})
    return pb.CreateRunRequest(team=team, budget=pb.Budget(**budget), **fields)


def resume_request(request_id: str, options: ResumeOptions) -> pb.ResumeRunRequest:
    fields: dict[str, Any] = {"wait": True, **given_options(options, ResumeOptions)}
    if fields.get("reject") is True:
        fields["reject"] = ""
    elif fields.get("reject") is False:
        del fields["reject"]
    if len(fields.keys() & {"answer", "approve", "reject", "plan", "result"}) != 1:
        raise TypeError("give exactly one of answer, approve, reject, plan and result")
    if "plan" in fields:
        fields["plan"] = pb.EditedPlan(tasks=tasks_from(fields["plan"]))
    if values := fields.pop("input", None):
        fields["input_json"] = payloads.dumps(dict(values))
    if "result" in fields:
        fields["result_json"] = payloads.dumps(fields.pop("result"))
    return pb.ResumeRunRequest(request_id=request_id, **_sendable(fields))


def _sendable(value: Any) -> Any:
    """Half an emoji is replaced. Bytes that Python could not decode are left to raise an error."""
    if isinstance(value, Mapping):
        return {key: _sendable(inner) for key, inner in value.items()}
    if isinstance(value, str) and not re.search("[\udc80-\udcff]", value):
        return whole_characters(value)
    return value


def given_options(options: Mapping[str, Any], known: type) -> dict[str, Any]:
    """The options that are not None. Raises TypeError for one that `known` does not list."""
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return {key: value for key, value in options.items() if value is not None}


def result_of(task: pb.Task) -> pb.ResultCard:
    if not isinstance(task, pb.Task):
        raise TypeError(f"data() takes a task, such as run.tasks[0], not {type(task).__name__}")
    return task.result


def read_files(files: Files) -> Iterator[tuple[pb.Artifact, IO[bytes]]]:
    """Each file's names, and the file, which is open until the next is asked for.

    A folder stands for the visible files in it.
    """
    for name, sources in files.items():
        for source in [sources] if isinstance(sources, str | bytes | os.PathLike) else sources:
            if isinstance(source, bytes):
                yield pb.Artifact(name=name), io.BytesIO(source)
                continue
            try:
                for path in _paths(Path(source).expanduser()):
                    kind = mimetypes.guess_type(path)[0] or ""
                    filename = os.fsencode(path.name).decode(errors="replace")
                    artifact = pb.Artifact(name=name, filename=filename, media_type=kind)
                    with path.open("rb") as file:
                        yield artifact, file
            except OSError as error:
                message = f"cannot read {source} as {name!r}: {error.strerror or error}"
                raise CardmeshError(message, reason="INVALID_REQUEST") from None


def _paths(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [
        inner
        for inner in sorted(path.rglob("*"))
        if inner.is_file() and not any(p.startswith(".") for p in inner.relative_to(path).parts)
    ]
    if not found:
        raise FileNotFoundError("the folder holds no files")
    return found


def with_id(request: Message) -> Message:
    """A call is sent again if its replica dies. With no id, that would start a second run."""
    name = _ID_FIELDS.get(type(request))
    if name and not getattr(request, name):
        request = copy(request)
        setattr(request, name, uuid.uuid4().hex)
    return request


@contextmanager
def sending(request: Message) -> Iterator[Message]:
    """Yields the request as it is to be sent, and names its run in the error of a failed call."""
    request = with_id(request)
    try:
        yield request
    except CardmeshError as error:
        error.request_id = getattr(request, _ID_FIELDS.get(type(request), ""), "")
        raise


def method_for(request: Message) -> str:
    return str(request.DESCRIPTOR.name).removesuffix("Request")
