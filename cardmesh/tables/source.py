"""One column's cells on their way to values, with the means to say where one went wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

from .cells import as_text
from .grid import Cell, Grid
from .table import TableError, quote


@dataclass
class SourceColumn:
    grid: Grid
    header: str
    cells: list[Cell]
    lines: Sequence[int]
    strict: bool
    notes: list[str]
    rejected: int = 0

    def distinct(self) -> list[Cell]:
        """Each cell once, in file order, so that a repeated one is parsed once."""
        return list(dict.fromkeys(self.cells))

    def describe(self, cell: Cell) -> str:
        place = self.grid.place(self.lines[self.cells.index(cell)])
        return f"{place}, column {quote(self.header)}: {quote(as_text(cell))}"

    def reject(self, cell: Cell, problem: str) -> None:
        """Refuse the file for this cell or, in a column that is not strict, note it."""
        if self.strict:
            raise TableError(f"{self.describe(cell)} {problem}. Correct it, or empty the cell.")
        self.rejected += 1
        if self.rejected <= 5:
            self.notes.append(f"{self.describe(cell)} {problem}, and was read as empty.")
        elif self.rejected == 6:
            self.notes.append(
                f"{self.grid.title}, column {quote(self.header)}: "
                "more unreadable values were read as empty."
            )
