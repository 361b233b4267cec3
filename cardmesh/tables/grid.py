"""The shape that every file format is brought to: numbered rows of cells, and their text."""

import re
import unicodedata
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time

from cardmesh.text.language import Text
from cardmesh.text.spans import narrow

Cell = str | int | float | date
Row = tuple[int, Sequence[Cell]]
Rows = Generator[Row, None, None]

# Full-width forms become ASCII, except the punctuation that Chinese sentences rightly use.
_TIDY: dict[int, int | None] = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，；：！？（）"},
    **dict.fromkeys(map(ord, "\u00a0\u202f\u3000"), ord(" ")),
    **dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff")),
}
_NO_TEXT = {"", "-", "--", "---", "–", "—", "——", "n/a", "#n/a", "null"}
# As text these may mean something: NA is also North America.
_NO_VALUE = _NO_TEXT | {"na", "nan", "nat", "none", "/", "\\n", "无", "暂无"}
_FORMULA_ERROR = re.compile(r"#[¡¿]?[\w/]+[!?]")
_FORCED_TEXT = re.compile(r'="([^"]*)"')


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


def as_text(cell: Cell) -> str:
    """The cell as a person would see it, without padding."""
    if isinstance(cell, str):
        text = cell if cell.isascii() else unicodedata.normalize("NFC", cell.translate(_TIDY))
        text = text.strip()
        forced = _FORCED_TEXT.fullmatch(text)
        return forced[1] if forced else text
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)


def is_formula_error(cell: Cell) -> bool:
    """Whether it is #DIV/0! or its like, in any language."""
    return bool(_FORMULA_ERROR.fullmatch(as_text(cell)))


def read_text(cell: Cell) -> str | None:
    text = as_text(cell)
    return None if text.lower() in _NO_TEXT else text


def spelling(cell: Cell) -> str | None:
    """The cell in the plain form that parsers take, or None if it is empty."""
    # A leading apostrophe is how exports stop a spreadsheet from taking -9 for a formula.
    text = narrow(unicodedata.normalize("NFKC", as_text(cell))).removeprefix("'")
    return None if text.lower() in _NO_VALUE else text
