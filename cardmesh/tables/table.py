"""What a caller asks the table reader for, and what it gets back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, get_args

from cardmesh.errors import Fail, clip
from cardmesh.text.language import Text, localize

Kind = Literal["text", "number", "date", "datetime", "month"]


class TableError(Fail):
    """A file cannot be read as asked. The message names the file, the place and the fix.

    `reason` is MISSING_COLUMN, AMBIGUOUS_NUMBER, AMBIGUOUS_DATE, AMBIGUOUS_SHEET or BAD_TABLE.
    """

    reason = "BAD_TABLE"


@dataclass(frozen=True)
class Column:
    """A column to find, by its usual headers (best first), and the kind of value it holds.

    Headers match whatever their case, spacing, punctuation or unit. `required` is about the
    header: any cell may be empty. `occurrence` picks among equal headers, counting from 1.
    With `strict=False` an unreadable cell becomes None and a note, instead of an error. So does
    a spreadsheet's error value, such as #DIV/0!, in a column that is not required.
    """

    names: Sequence[str]
    kind: Kind = "text"
    _: KW_ONLY
    required: bool = True
    occurrence: int = 1
    strict: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.names, str) or not self.names:
            raise ValueError('names must be a list of headers, such as ["Date", "日期"]')
        if self.kind not in get_args(Kind):
            raise ValueError(f"kind must be one of {', '.join(get_args(Kind))}, not {self.kind!r}")
        if self.occurrence < 1:
            raise ValueError("occurrence counts from 1")


@dataclass(frozen=True)
class Table:
    """The columns asked for. Values are str, float, date or naive datetime; None is empty."""

    headers: Sequence[str]
    """Every header of the file, in order."""
    matched: Mapping[str, str]
    """The header that each key matched. An optional column that was not found is absent."""
    units: Mapping[str, str]
    """The unit that a key's header or cells state, if any. Values are not converted."""
    _notes: Sequence[Text] = field(repr=False)
    lines: Sequence[int] = field(repr=False)
    """Where each row is in the file: its line, sheet row or record number, from 1."""
    _values: Mapping[str, list[Any]] = field(repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def notes(self) -> list[str]:
        """What was skipped or assumed, in English sentences fit to show the user."""
        return self.notes_in("en")

    def notes_in(self, language: str) -> list[str]:
        """The same notes, in the language that `ctx.language` names."""
        return [localize(note, language) for note in self._notes]

    def column(self, key: str) -> list[Any]:
        """One value a row; all None for an optional column that the file lacks."""
        return self._values[key]

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each row as a dict with every key asked for."""
        for values in zip(*self._values.values(), strict=True):
            yield dict(zip(self._values, values, strict=True))


def quote(value: object) -> str:
    """A user's value, short and on one line, for a message."""
    return repr(clip(str(value), 60))
