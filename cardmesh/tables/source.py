"""One column's cells on their way to values, with the means to say where one went wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

from cardmesh.text.language import Text

from .grid import Cell, Grid, as_text, is_formula_error
from .table import Column, TableError, quote


@dataclass
class SourceColumn:
    grid: Grid
    header: str
    cells: list[Cell]
    lines: Sequence[int]
    wanted: Column
    notes: list[Text]
    rejected: int = 0

    def distinct(self) -> list[Cell]:
        """Each cell once, in file order, so that a repeated one is parsed once."""
        return list(dict.fromkeys(self.cells))

    def describe(self, cell: Cell) -> str:
        place = self.grid.place(self._line_of(cell))
        return f"{place}, column {quote(self.header)}: {quote(as_text(cell))}"

    def reject(self, cell: Cell, problem: str) -> None:
        """Refuse the file for this cell or, in a column that is not strict, note it."""
        is_excused = not self.wanted.required and is_formula_error(cell)
        if self.wanted.strict and not is_excused:
            raise TableError(f"{self.describe(cell)} {problem}. Correct it, or empty the cell.")
        self.rejected += 1
        if self.rejected <= 5:
            self.note_cell(cell, f"{problem}, and was read as empty", "无法采用，已按空值处理")
        elif self.rejected == 6:
            self.note("more unreadable values were read as empty", "其余无法采用的值也按空值处理")

    def note(self, english: str, chinese: str) -> None:
        header = quote(self.header)
        self.notes.append(self.grid.note(f", column {header}: {english}", f"{header} 列{chinese}"))

    def note_cell(self, cell: Cell, english: str, chinese: str) -> None:
        line, header, value = self._line_of(cell), quote(self.header), quote(as_text(cell))
        english = f", {self.grid.row_word} {line}, column {header}: {value} {english}"
        self.notes.append(self.grid.note(english, f"第 {line} 行 {header} 列的 {value} {chinese}"))

    def _line_of(self, cell: Cell) -> int:
        return self.lines[self.cells.index(cell)]
