"""Writing for a person. Text from users and workers never becomes markup or a control code."""

import json
import re
import sys
from typing import Any, TextIO

from rich.console import Console, RenderableType
from rich.text import Text

from cardmesh.text.markdown import plain

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

_WIDTH_OFF_A_TERMINAL = 160
_CONTROLS = r"\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"
_UNSEEN = re.compile(rf"[\x00-\x08\x0b-\x1f{_CONTROLS}]")
_UNSEEN_IN_JSON = re.compile(f"[{_CONTROLS}]")

Part = str | tuple[str, str] | Text


def text(*parts: Part) -> Text:
    """One line, from strings and (string, style) pairs."""
    line = Text()
    for part in parts:
        if isinstance(part, Text):
            line.append(part)
        else:
            words, style = (part, "") if isinstance(part, str) else part
            line.append(_UNSEEN.sub(" ", words).replace("\n", " ").replace("\t", " "), style)
    return line


def say(*parts: Part) -> None:
    """A line on stdout, which only the terminal may wrap."""
    out.print(text(*parts), soft_wrap=True)


def tell(*parts: Part) -> None:
    """A line on stderr, which only the terminal may wrap."""
    err.print(text(*parts), soft_wrap=True)


def note(message: str, style: str = "dim") -> None:
    tell((message, style))


def warn(message: str) -> None:
    tell(("warning: ", "yellow"), plain(message))


def error(message: str) -> None:
    tell(("error: ", "bold red"), plain(message))


def width() -> int:
    return out.width if out.is_terminal else _WIDTH_OFF_A_TERMINAL


def draw(picture: RenderableType) -> None:
    """A table or tree on stdout. In a pipe it is wide, and its lines are not padded."""
    if out.is_terminal:
        out.print(picture)
        return
    wide = Console(width=_WIDTH_OFF_A_TERMINAL, markup=False, emoji=False, highlight=False)
    with wide.capture() as captured:
        wide.print(picture)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)


def markdown(source: str) -> None:
    """Rendered on a terminal, and left as Markdown elsewhere."""
    source = _UNSEEN.sub("", source).strip("\n")
    if not source:
        return
    if not out.is_terminal:
        print(source, flush=True)
        return
    out.print(rendered(source), width=min(out.width, 100))


def rendered(source: str) -> RenderableType:
    from rich.markdown import Markdown

    return Markdown(_UNSEEN.sub("", source), hyperlinks=False)


def write(piece: str, file: TextIO) -> None:
    print(_UNSEEN.sub("", piece), end="", file=file, flush=True)


def print_json(value: Any) -> None:
    """UTF-8 whatever the locale, as JSON must be."""
    source = json.dumps(value, ensure_ascii=False, indent=2)
    source = _UNSEEN_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", source)
    sys.stdout.flush()
    sys.stdout.buffer.write(source.encode(errors="backslashreplace") + b"\n")
    sys.stdout.buffer.flush()


def is_interactive() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


def ask(prompt: str) -> str | None:
    """A line from the person, or None at the end of input."""
    err.print(text((prompt, "bold")), end="", soft_wrap=True)
    line = sys.stdin.readline()
    if not line:
        err.print()
    return line.strip() if line else None
