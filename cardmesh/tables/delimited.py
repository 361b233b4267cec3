"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial

from .grid import Grid, Rows
from .table import TableError

_DELIMITERS = ",;\t|，；"
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def delimited_grids(text: str, name: str) -> list[Grid]:
    """One grid for each delimiter that the text may use. The headers decide among them."""
    start = text[:65_536]
    if declared := _SEP_LINE.match(text):
        text, delimiters = text[declared.end() :], [declared[1]]
    else:
        delimiters = [mark for mark in _DELIMITERS if mark in start] or [","]
    # Kept as UTF-8, since StringIO would take four bytes a character.
    data = text.rstrip("\x1a").encode()
    return [
        Grid(name, partial(_rows, data, name, mark), delimiter=mark, quoted=f'"{mark}"' in start)
        for mark in delimiters
    ]


def _rows(data: bytes, name: str, delimiter: str) -> Rows:
    latest = ""

    def lines() -> Iterator[str]:
        nonlocal latest
        for line in io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"):
            latest = line
            yield line

    parse = partial(csv.reader, delimiter=delimiter, skipinitialspace=delimiter != " ")
    # Strict, or a quote left open would swallow the rows after it without a word.
    reader = parse(lines(), strict=True)
    number = 1
    while True:
        try:
            for cells in reader:
                yield number, cells
                number = reader.line_num + 1
            return
        except csv.Error:
            on_one_line = reader.line_num == number and len(latest) < csv.field_size_limit()
            if not on_one_line or latest.count('"') % 2:
                raise TableError(
                    f"{name}, line {number}: a quotation mark is not closed, or a cell is too "
                    "long. Correct that line."
                ) from None
            # Text after a closing quote, as in `"Big" box`, harms no other cell.
            yield number, next(parse([latest]))
            number += 1
