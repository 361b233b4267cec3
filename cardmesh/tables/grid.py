"""The shape that every file format is brought to: numbered rows of cells."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from datetime import date

Cell = str | int | float | date
Row = tuple[int, Sequence[Cell]]
Rows = Generator[Row, None, None]


@dataclass(frozen=True)
class Grid:
    """One way to read a file: a sheet, a list in a JSON object, or text under one delimiter."""

    name: str
    rows: Callable[[], Rows]
    row_word: str = "line"
    sheet: str = ""
    hidden: bool = False
    delimiter: str = ""
    quoted: bool = False

    @property
    def title(self) -> str:
        return f"{self.name}, sheet {self.sheet!r}" if self.sheet else self.name

    def place(self, line: int) -> str:
        return f"{self.title}, {self.row_word} {line}"
