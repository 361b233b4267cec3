"""Writing reports and artifacts to disk. A worker chooses a file's name, but never its place."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from cardmesh.cli import terminal
from cardmesh.cli.exits import BadInput
from cardmesh.text.markdown import plain

DEFAULT_FOLDER = Path("cardmesh-out")
REPORT = "report.md"
OUTPUT = "output.json"
_NAME_BYTES = 180


def check_writable(folder: Path | None, *, detach: bool = False) -> None:
    """Refuses an --out that would fail only after the work is done, or would never be written."""
    if folder is None:
        return
    if detach:
        raise BadInput("--detach saves nothing; give --out to `cardmesh watch` or `show` instead")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise BadInput(f"--out: cannot write in {nearest}: {error.strerror}") from None


def save(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Writes the files, numbering those that share a name, and says where each went."""
    taken: set[str] = set()
    for name, content in files:
        path = first = folder / safe_name(name)
        number = 1
        while path.name.casefold() in taken:
            number += 1
            path = first.with_stem(f"{first.stem}-{number}")
        taken.add(path.name.casefold())
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        terminal.tell(("Saved ", "dim"), str(path))


def safe_name(name: str) -> str:
    name = re.sub(r'[/\\:*?"<>|]+', "_", plain(name)).strip("._- ") or "file"
    if len(name.encode()) > _NAME_BYTES:
        suffix = Path(name).suffix[:10]
        name = name.encode()[:_NAME_BYTES].decode(errors="ignore") + suffix
    return name
