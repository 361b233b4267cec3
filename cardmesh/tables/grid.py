"""The shape that every file format is brought to: numbered rows of cells."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from datetime import date

from cardmesh.text.language import Text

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

    def note(self, english: str, chinese: str) -> Text:
        """Something about this grid. `english` starts with the mark that follows the title."""
        sheet = f"（工作表 {self.sheet!r}）" if self.sheet else ""
        return {"en": f"{self.title}{english}.", "zh": f"{self.name}{sheet}：{chinese}。"}

    def place(self, line: int) -> str:
        return f"{self.title}, {self.row_word} {line}"
