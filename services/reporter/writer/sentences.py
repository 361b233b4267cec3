"""Cutting Markdown that is still being written into the pieces that are checked one by one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cardmesh.checker.parse.prose import is_abbreviated

_LEAD = re.compile(r"\s*(?:(?:>|[-*+•]\s|\d{1,3}[.)]\s)[ \t]*)*")
_STOP = re.compile(r"""(?:[.!?]+|(?P<wide>[。！？]+))["'”’」）)*_]*""")
_FENCE = re.compile(r"(?ms)(```|~~~).*?^[ \t>]*\1+[ \t]*$")
_PAIRS = dict(zip("{([（“「", "})]）”」", strict=True))
_MARKS = ("**", "`", '"')


class Sentence(NamedTuple):
    """A sentence, a heading, a table's row or a block of code."""

    lead: str
    """The white space and list marker before it."""
    text: str

    @property
    def is_code(self) -> bool:
        return self.text.startswith(("```", "~~~"))


def sentences(draft: str, start: int, *, is_over: bool, has_paused: bool) -> Iterator[Sentence]:
    """The whole ones from the offset `start` on. A pause shows that a last full stop is one."""
    while True:
        lead = _LEAD.match(draft, start)
        assert lead
        begin = lead.end()
        if start and "\n" not in lead[0]:  # A marker counts only at the start of a line.
            begin = start + len(lead[0]) - len(lead[0].lstrip())
        end = _end(draft, begin, has_paused) or (len(draft.rstrip()) if is_over else 0)
        if end <= begin:
            return
        yield Sentence(draft[start:begin], draft[begin:end])
        start = end


def _end(draft: str, begin: int, has_paused: bool) -> int | None:
    if draft.startswith(("```", "~~~"), begin):
        block = _FENCE.match(draft, begin)
        return block.end() if block else None
    line_end = draft.find("\n", begin)
    line = draft[begin:line_end].rstrip() if line_end >= 0 else draft[begin:]
    for stop in () if line.startswith(("|", "#")) else _STOP.finditer(line):
        text, rest = line[: stop.end()], line[stop.end() :]
        if stop["wide"]:
            ends = bool(rest) or has_paused
        elif rest:
            ends = rest[0].isspace() and not rest.lstrip()[:1].islower()
        else:
            ends = has_paused and not line[stop.start() - 1].isdigit()
        is_closed = all(text.count(a) <= text.count(b) for a, b in _PAIRS.items())
        is_closed &= not any(text.count(mark) % 2 for mark in _MARKS)
        if ends and is_closed and not is_abbreviated(line, stop.start()):
            return begin + len(text)
    return begin + len(line) if line_end >= 0 else None
