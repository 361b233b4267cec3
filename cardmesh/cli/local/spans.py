"""The spans that local meshes keep, as cardmesh.telemetry.export writes them."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

from cardmesh import v1 as pb
from cardmesh.cli.local.folder import SPANS_VARIABLE
from cardmesh.config import MeshFile, home
from cardmesh.telemetry import REQUEST_ID


class Span(TypedDict):
    name: str
    service: str
    span_id: str
    parent_id: str
    start_ns: int
    end_ns: int
    error: str | None
    attributes: dict[str, Any]


def read(mesh: MeshFile | None, run: pb.Run) -> list[Span]:
    """The run's spans by start time. One that recovery wrote again counts once, as last written."""
    found = {
        span["span_id"]: span
        for file in _files(mesh, run)
        for span in _spans_in(file)
        if _is_of(span, run)
    }
    return sorted(found.values(), key=lambda span: span["start_ns"])


def delete(mesh: MeshFile | None, run: pb.Run) -> None:
    for file in _files(mesh, run):
        # Runs that continue one caller's trace share a file.
        if others := [span for span in _spans_in(file) if not _is_of(span, run)]:
            file.write_text("".join(json.dumps(span) + "\n" for span in others))
        else:
            file.unlink()


def _is_of(span: Span, run: pb.Run) -> bool:
    """Child runs' spans count too. Their ids begin with that of the run that started them."""
    own = str(span["attributes"].get(REQUEST_ID, ""))
    has_children = any(task.child_request_id for task in run.tasks)
    return own == run.request_id or (has_children and own.startswith(f"{run.request_id[:100]}."))


def _files(mesh: MeshFile | None, run: pb.Run) -> list[Path]:
    """With no mesh, the supervisor was named by its address, and may be any on this machine."""
    if not re.fullmatch("[0-9a-f]{32}", run.trace_id):
        return []
    folders = [mesh.folder / "spans"] if mesh else list(home().glob("meshes/*/spans"))
    if chosen := os.environ.get(SPANS_VARIABLE):
        folders.append(Path(chosen).resolve())
    return [file for folder in set(folders) if (file := folder / f"{run.trace_id}.jsonl").exists()]


def _spans_in(file: Path) -> list[Span]:
    spans = []
    for line in file.read_bytes().splitlines():
        with suppress(ValueError):  # A killed service may leave half a line.
            spans.append(json.loads(line))
    return spans
