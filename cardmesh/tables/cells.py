"""A cell as text, and the ways in which people write "nothing here"."""

import re
import unicodedata
from datetime import datetime, time

from cardmesh.text.spans import narrow

from .grid import Cell

# Full-width forms become ASCII, except the punctuation that Chinese sentences rightly use.
_TIDY: dict[int, int | None] = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，；：！？（）"},
    **dict.fromkeys(map(ord, "\u00a0\u202f\u3000"), ord(" ")),
    **dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff")),
}
_NO_TEXT = {"", "-", "--", "---", "–", "—", "——", "n/a", "#n/a", "null"}
# As text these may mean something: NA is also North America.
_NO_VALUE = _NO_TEXT | {"na", "nan", "nat", "none", "/", "\\n", "无", "暂无"}
_FORCED_TEXT = re.compile(r'="([^"]*)"')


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


def read_text(cell: Cell) -> str | None:
    text = as_text(cell)
    return None if text.lower() in _NO_TEXT else text


def spelling(cell: Cell) -> str | None:
    """The cell in the plain form that parsers take, or None if it is empty."""
    # A leading apostrophe is how exports stop a spreadsheet from taking -9 for a formula.
    text = narrow(unicodedata.normalize("NFKC", as_text(cell))).removeprefix("'")
    return None if text.lower() in _NO_VALUE else text
