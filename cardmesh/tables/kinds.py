"""What kind of value a column holds, told from its cells."""

import re
from collections.abc import Iterable

from .dates import is_date, month_in
from .grid import Cell, is_formula_error, spelling
from .numbers import is_number
from .table import Kind

_SAMPLE = 400
_MOST = 0.8
# A leading zero, or more digits than a float holds, makes a code.
_CODE = re.compile(r"0\d+|\d{16,}")


def kind_of(cells: Iterable[Cell]) -> Kind:
    """Cells with no digit, such as "tbd", do not make a column text while they are few."""
    distinct = list(dict.fromkeys(cells))
    sample = distinct[:: max(1, len(distinct) // _SAMPLE)]
    filled = {
        cell: text for cell in sample if (text := spelling(cell)) and not is_formula_error(cell)
    }
    figures = {cell: text for cell, text in filled.items() if re.search(r"\d", text)}
    if not figures or len(figures) < len(filled) / 2:
        return "text"
    enough = _MOST * len(figures)
    if sum(is_date(cell, text) for cell, text in figures.items()) >= enough:
        return "date"
    if all(is_number(cell, text) and not _CODE.fullmatch(text) for cell, text in figures.items()):
        return "number"
    return "month" if sum(bool(month_in(text)) for text in figures.values()) >= enough else "text"
