"""From the user's file, or the sample, to a ledger of rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from cardmesh import Context, Fail, File
from cardmesh.tables import TableError, scan_table

from .ledger import Ledger
from .results import Subject
from .roles import FIGURE, find_roles, usual_columns
from .sample import sample_csv
from .wording import Wording

FILES: dict[Subject, str] = {"sales": "sales", "stock": "inventory"}
"""The name under which each subject's file is sent."""

_OPTIONS = {
    "MISSING_COLUMN": '{file}_columns={{"{role}": "HEADER"}}',
    "AMBIGUOUS_NUMBER": "decimal_mark=point / decimal_mark=comma",
    "AMBIGUOUS_DATE": "day_first=true / day_first=false",
    "AMBIGUOUS_SHEET": "{file}_sheet=NAME",
}


@dataclass(frozen=True)
class Layout:
    """What the user says about a file that the file does not say itself."""

    headers: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None


def open_ledger(ctx: Context, subject: Subject, layout: Layout) -> Ledger | None:
    """The user's rows; the sample's if they sent no file at all; None if they sent only others."""
    say = Wording(ctx.language)
    if not ctx.file_names:
        file: File | None = File(say("sample"), sample_csv(subject, ctx.today, ctx.language))
        layout = Layout()
    else:
        file = ctx.sync(ctx.file(FILES[subject]))
    if file is None:
        return None
    scan = scan_table(
        file.content,
        file.name,
        usual_columns(subject),
        headers=layout.headers,
        sheet=layout.sheet,
        day_first=layout.day_first,
        decimal=layout.decimal,
    )
    if not scan.lines:
        raise Fail(say("no_rows", source=file.name), reason="BAD_TABLE")
    # An earlier turn's answers are the last lines of what the user said then.
    answers = [line for goal in ctx.earlier_goals for line in goal.splitlines()[1:]]
    answers += [answer for _, answer in ctx.answers]
    roles = find_roles(scan, subject, layout.headers, {a.strip().casefold() for a in answers})
    return Ledger(scan, file.name, subject, roles, say)


@contextmanager
def naming_the_input(subject: Subject, say: Wording) -> Iterator[None]:
    """Adds to a table's error the input that would settle it."""
    try:
        yield
    except TableError as error:
        if error.reason not in _OPTIONS:
            raise
        option = _OPTIONS[error.reason].format(file=FILES[subject], role=FIGURE[subject])
        raise TableError(f"{error} {say('settle', option=option)}", reason=error.reason) from None
