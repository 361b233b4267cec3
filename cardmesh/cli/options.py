"""Options that several commands share, and reading their values."""

import os
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cardmesh.cli.exits import BadInput
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from cardmesh.text.encoding import decode

MeshPath = Annotated[Path | None, Option("-f", "--mesh", metavar="FILE", help="The mesh file.")]
Address = Annotated[
    str | None,
    Option(
        "--address",
        metavar="HOST:PORT",
        help="Call this supervisor and start nothing. Also CARDMESH_ADDRESS.",
    ),
]
Listen = Annotated[
    str | None, Option("--listen", metavar="HOST:PORT", help="Where to listen. Port 0 is any.")
]
RunId = Annotated[str, Argument(metavar="ID", help="The run's request id.")]
Team = Annotated[str, Argument(metavar="TEAM", help="The team to ask.")]
Inputs = Annotated[
    list[str] | None,
    Option("--input", metavar="KEY=VALUE", help="An input value: text, or a JSON array or object."),
]
Files = Annotated[
    list[str] | None,
    Option("--file", metavar="NAME=PATH", help="A file or a folder. A name may be repeated."),
]
Labels = Annotated[list[str] | None, Option("--label", metavar="KEY=VALUE", help="A run's label.")]
User = Annotated[str, Option("--user", metavar="NAME", help="The user whom it is for.")]
Conversation = Annotated[
    str, Option("--conversation", metavar="ID", help="Runs that share this id remember each other.")
]
Today = Annotated[
    str, Option("--today", metavar="DATE", help='The date from which "last week" is counted.')
]
Timezone = Annotated[
    str, Option("--timezone", metavar="ZONE", help="The user's time zone, such as Europe/Oslo.")
]
Out = Annotated[
    Path | None, Option("--out", metavar="DIR", help="Save the report, output and files here.")
]
Opened = Annotated[
    list[str] | None,
    Option("--open", metavar="TASK", help="List the items or rounds of this map or repeat."),
]
Since = Annotated[str, Option(metavar="WHEN", help="A date, a time, or an age such as 2h or 30d.")]
Until = Annotated[str, Option(metavar="WHEN", help="Started before this.")]
Json = Annotated[bool, Option("--json", help="Print only JSON on stdout.")]
Detach = Annotated[bool, Option("--detach", help="Print the run's id and leave it running.")]

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in given or ():
        key, value = _split(flag, "KEY=VALUE", item)
        if found.setdefault(key, value) != value:
            raise BadInput(f"{flag} {key} is given twice; give it once")
    return found


def input_values(given: list[str] | None) -> dict[str, Any]:
    """Values stay text, as only a skill's schema can tell whether 007 is a number."""
    values: dict[str, Any] = pairs("--input", given)
    for key, text in values.items():
        text.encode()  # Raises for bytes in another encoding, which JSON would replace unseen.
        if text.lstrip().startswith(("[", "{")):
            try:
                values[key] = payloads.loads(text)
            except ValueError:
                continue  # Such as "[draft] plan".
    return values


def file_paths(given: list[str] | None) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for item in given or ():
        name, text = _split("--file", "NAME=PATH", item)
        path = Path(text).expanduser()
        if not text or not path.exists():
            raise BadInput(f"--file {name}: there is no file or folder {text!r}")
        found.setdefault(name, []).append(path)
    return found


def file_value(flag: str, path: Path, read: Callable[[str], Any] = payloads.loads) -> Any:
    try:
        return read(decode(path.expanduser().read_bytes(), str(path)))
    except OSError as error:
        raise BadInput(f"{flag}: cannot read {path}: {error.strerror}") from None
    except CardmeshError as error:
        raise BadInput(f"{flag}: {error}") from None
    except ValueError as error:
        raise BadInput(f"{flag}: {path} cannot be read: {error}") from None


def iso_date(flag: str, text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat() if text else ""
    except ValueError:
        raise BadInput(f"{flag}: {text!r} is not a date; write it like 2026-03-31") from None


def seconds(flag: str, text: str) -> float:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhd]?)", text.strip())
    if not match or not float(match[1]):
        raise BadInput(f"{flag}: {text!r} is not a length of time; write 90, 90s, 5m, 2h or 7d")
    return float(match[1]) * _SECONDS[match[2]]


def created_between(since: str, until: str) -> dict[str, Any]:
    """A request's fields for --since and --until."""
    return {
        "created_after": _moment("--since", since) if since else None,
        "created_before": _moment("--until", until) if until else None,
    }


def _moment(flag: str, given: str) -> datetime:
    try:
        if given[-1] in "smhd":
            return datetime.now(UTC) - timedelta(seconds=seconds(flag, given))
        return datetime.fromisoformat(given).astimezone()
    except (ValueError, OverflowError):
        raise BadInput(f"{flag}: {given!r} is no time; write it like 2026-03-31 or 2h") from None


def address(given: str | None) -> str:
    """The supervisor that --address or CARDMESH_ADDRESS names; empty if neither does."""
    found = (given or os.environ.get("CARDMESH_ADDRESS", "")).strip()
    if found.startswith(("http://", "https://")):
        raise BadInput(f"{found!r} is a URL; write the address like 127.0.0.1:7400")
    return found


def _split(flag: str, form: str, item: str) -> tuple[str, str]:
    key, equals, value = item.partition("=")
    if not (key.strip() and equals):
        raise BadInput(f"{flag} {item!r} must be written {form}")
    return key.strip(), value
