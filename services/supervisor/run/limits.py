"""The limits on what a request may hold. They are far above real use."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads

from .validation import BAD_DEADLINE, MAX_SECONDS

MAX_TEXT = 20_000
MAX_FEEDBACK = 500
MAX_NAME = 128
MAX_JSON_BYTES = 16 * 2**20
MAX_STATE_BYTES = 2**20
MAX_FILE_BYTES = 512 * 2**20
MAX_FILES = 5000
MAX_LABELS = 32

_REQUEST_ID = re.compile(rf"[!-~]{{1,{MAX_NAME}}}")
# Controls, line breaks, and the overrides that can make text read backwards.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def check_request(request: pb.CreateRunRequest) -> None:
    check_request_id(request.request_id)
    check_text("the goal", request.goal, may_be_empty=True)
    check_name("user", request.user)
    check_name("conversation_id", request.conversation_id)
    if any(message.role not in ("user", "assistant") for message in request.history):
        raise invalid("the role of a message in history is user or assistant")
    at_most("bytes in history", sum(each.ByteSize() for each in request.history), MAX_JSON_BYTES)
    at_most("labels", len(request.labels), MAX_LABELS)
    for key, value in request.labels.items():
        check_name("a label's key", key)
        check_name(f"the label {key}", value)
    check_plan(request.plan)
    if not 0 <= request.deadline_seconds <= MAX_SECONDS:
        raise invalid(BAD_DEADLINE)
    if not all(value >= 0 for _, value in request.budget.ListFields()):
        raise invalid("a budget cannot be negative")
    try:
        if request.today and not 1000 < date.fromisoformat(request.today).year < 9000:
            raise ValueError
    except ValueError:
        raise invalid(f"today is {request.today[:40]!r}; write it as YYYY-MM-DD") from None
    try:
        if request.timezone:
            ZoneInfo(request.timezone)
    except (KeyError, ValueError, OSError):
        zone = request.timezone[:60]
        raise invalid(f"timezone is {zone!r}; give an IANA name such as Europe/Oslo") from None


def check_plan(plan: Sequence[pb.PlannedTask]) -> None:
    at_most("bytes in the plan", sum(task.ByteSize() for task in plan), MAX_JSON_BYTES)
    for task in plan:
        at_most("characters in a task's description", len(task.description), MAX_TEXT)
        at_most("characters in a task's output_format", len(task.output_format), MAX_TEXT)
        at_most("characters in a task's conditions", len(task.when + task.repeat.until), MAX_TEXT)
        at_most("characters in a worker's or skill's name", len(task.assignee + task.skill), 256)


def check_request_id(request_id: str) -> None:
    if not _REQUEST_ID.fullmatch(request_id):
        raise invalid(f"a request id is 1 to {MAX_NAME} printable ASCII characters, with no spaces")


def check_text(what: str, text: str, *, may_be_empty: bool = False, limit: int = MAX_TEXT) -> None:
    if not text.strip() and not may_be_empty:
        raise invalid(f"{what} is empty; say it in words")
    at_most(f"characters in {what}", len(text), limit)


def check_name(what: str, name: str) -> None:
    at_most(f"characters in {what}", len(name), MAX_NAME)
    if _CONTROL.search(name):
        raise invalid(f"{what} holds a control character")


def check_files(files: list[pb.Artifact]) -> None:
    at_most("files", len(files), MAX_FILES)
    for file in files:
        check_name("a file's name", file.name)
        at_most("characters in a filename", len(file.filename) + len(file.media_type), 1000)
        # A skill may well join one of these to a folder of its own.
        if any(re.search(r"[/\0]|(^|\\)\.\.(\\|$)", name) for name in (file.name, file.filename)):
            raise invalid(f"the file {file.name!r} is named by a path; give only its last part")
        if not file.name or not re.fullmatch(r"[0-9a-f]{64}", file.digest):
            raise invalid("each file needs a name, and the digest that PutArtifact returned")


def check_period(request: pb.ListRunsRequest | pb.GetUsageRequest) -> None:
    for name in ("created_after", "created_before"):
        try:
            getattr(request, name).ToMicroseconds()
        except ValueError:
            raise invalid(f"{name} is not a time in the years 1 to 9999") from None


def checked_input(input_json: str) -> dict[str, Any]:
    at_most("bytes in input_json", len(input_json.encode()), MAX_JSON_BYTES)
    try:
        return payloads.load_object(input_json)
    except ValueError as error:
        raise invalid(f"input_json: {error}") from None


def at_most(what: str, count: int, limit: int) -> None:
    if count > limit:
        message = f"too many {what}: {count:,}, and the limit is {limit:,}"
        raise CardmeshError(message, reason="LIMIT_EXCEEDED")


def invalid(message: str) -> CardmeshError:
    return CardmeshError(message, reason="INVALID_REQUEST")
