"""The records of one variety, from the user's file or else from the sample."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel

from cardmesh import Context, Fail, File, Mark, localize
from cardmesh.tables import Column, Table, read_table

from .columns import COLUMNS, MEASURES, Measure, dus_test_of

T = TypeVar("T")

_SAMPLE = Path(__file__).with_name("sample_varieties.csv")
_SAMPLE_NOTE = {
    "en": "The variety records are made-up sample data. Give your own with --file varieties=PATH.",
    "zh": "品种记录为虚构的示例数据。可用 --file varieties=PATH 提供自己的数据。",
}
_NUMBER_WITH_UNIT = re.compile(r"(\d+(?:\.\d+|,\d\d?)?) ?([^\d\s.,]+)")

VARIETY = {"en": "Variety", "zh": "品种名称"}
Notes = Annotated[list[str], Mark({"en": "Notes", "zh": "说明"})]
Answer = Annotated[str | None, Mark({"en": "Answer", "zh": "答复"}, reply=True)]
"""The agent's own words. With no model there are none."""
OwnFigures = Annotated[list[str], Mark(hidden=True)]
"""The figures in those words that the agent does not claim are on record."""


class Request(BaseModel):
    variety: Annotated[
        str,
        Mark(
            {"en": "Variety", "zh": "品种"},
            ask={
                "en": "Which of the varieties on record do you mean?",
                "zh": "请问是记录中的哪个品种？",
            },
        ),
    ]


@dataclass
class Record:
    """All that a file says of one variety. Each list holds the distinct cells of its rows."""

    name: str
    rows: int = 0
    known: dict[str, list[str | float]] = field(default_factory=dict)
    """By key in COLUMNS. A measure is a float in the dossier's unit, or else text as written."""
    results: dict[str, list[str]] = field(default_factory=dict)
    """By DUS test. An empty cell is kept, as an empty string."""
    other: dict[str, list[str]] = field(default_factory=dict)
    """By the header of a column that the team does not know."""

    def text(self, key: str) -> str | None:
        return " / ".join(map(_shown, self.known.get(key, ()))) or None

    def number(self, key: str) -> float | None:
        """The measure, if the rows agree on one figure in a unit that is known."""
        match self.known.get(key):
            case [float(figure)]:
                return int(figure) if figure.is_integer() else figure
        return None


@dataclass(frozen=True)
class _Records:
    by_name: dict[str, Record]
    notes: list[dict[str, str]]


async def variety_names(ctx: Context) -> list[str]:
    return list(_read(await _own(ctx) or _sample()).by_name)


async def load_records(ctx: Context) -> tuple[Mapping[str, Record], list[str]]:
    """The records by name, and what the user should know about their file."""
    own = await _own(ctx)
    records = _read(own or _sample())
    notes = records.notes if own else [_SAMPLE_NOTE]
    return records.by_name, [localize(note, ctx.language) for note in notes]


async def _own(ctx: Context) -> File | None:
    """A misspelt name must not bring the sample's verdict in place of the user's."""
    file = await ctx.file("varieties")
    if file is None and (others := [name for name in ctx.file_names if name != "rules"]):
        raise Fail(f"a file was sent as {others[0]!r}; send records with --file varieties=PATH")
    return file


def _sample() -> File:
    return File(_SAMPLE.name, _SAMPLE.read_bytes())


@lru_cache(maxsize=4)
def _read(file: File) -> _Records:
    table = read_table(file.content, file.name, COLUMNS)
    written = _as_written(file, table)
    cells_on = dict(zip(written.lines, written.rows(), strict=True))
    headers = {key: header for key, header in written.matched.items() if key != "name"}
    # Of equal headers the table reader takes the first, and so does `index`.
    places = {key: str(table.headers.index(header)) for key, header in table.matched.items()}
    tests = {key: dus_test_of(header) for key, header in headers.items()}
    units = _column_units(table, {key: written.column(place) for key, place in places.items()})

    records: dict[str, Record] = {}
    nameless = []
    for line, row in zip(table.lines, table.rows(), strict=True):
        if not row["name"] or line not in cells_on:
            nameless.append(str(line))
            continue
        cells = cells_on[line]
        record = records.setdefault(_spelling(row["name"]), Record(" ".join(row["name"].split())))
        record.rows += 1
        for key, place in places.items():
            if cell := cells[place]:
                value: str | float = cell
                if key in MEASURES:
                    value = _measure(MEASURES[key], cell, row[key], units.get(key, ""))
                _add(record.known.setdefault(key, []), value)
        for place, header in headers.items():
            if test := tests[place]:
                _add(record.results.setdefault(test, []), cells[place] or "")
            elif cells[place] and place not in places.values():
                _add(record.other.setdefault(header, []), cells[place])
    if not records:
        raise Fail(f"{file.name} names no variety under {table.matched['name']!r}. Add a row.")
    both = zip(written.notes, written.notes_in("zh"), strict=True)
    notes = [{"en": english, "zh": chinese} for english, chinese in both]
    if nameless:
        shown = ", ".join(nameless[:5]) + (", ..." if len(nameless) > 5 else "")
        notes.append(
            {
                "en": f"{file.name}: skipped for want of a variety name: row {shown}.",
                "zh": f"{file.name}：第 {shown} 行没有品种名称，已跳过。",
            }
        )
    return _Records({record.name: record for record in records.values()}, notes)


def _as_written(file: File, table: Table) -> Table:
    """Every column as text, keyed by its position, so that no cell is lost to parsing."""
    seen: Counter[str] = Counter()
    columns = {"name": Column([table.matched["name"]])}
    for place, header in enumerate(table.headers):
        if header:
            seen[header] += 1
            columns[str(place)] = Column([header], required=False, occurrence=seen[header])
    return read_table(file.content, file.name, columns)


def _column_units(table: Table, cells: dict[str, list[str | None]]) -> dict[str, str]:
    """The units that headers state. One that the reader took from a cell is that cell's alone."""
    return {
        key: unit
        for key, unit in table.units.items()
        if unit in unicodedata.normalize("NFKC", table.matched[key])
        or not any(_NUMBER_WITH_UNIT.fullmatch(cell or "") for cell in cells[key])
    }


def _measure(measure: Measure, cell: str, figure: float | None, unit: str) -> float | str:
    """The cell in the dossier's unit. A range, a remark or a doubtful figure stays as written."""
    own = _NUMBER_WITH_UNIT.fullmatch(cell)
    if own and own[2].lower() in measure.factors:
        figure, unit = float(own[1].replace(",", ".")), own[2]
    factor = measure.factors.get(unit.lower()) if unit else 1
    if figure is not None and factor is not None:
        low, high = measure.usual
        if (low <= figure * factor <= high) or (unit == "%" and figure >= 0):
            return round(figure * factor, 6)
    return f"{cell} ({unit})" if unit and cell[-1].isdigit() else cell


def _spelling(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def _add(values: list[T], value: T) -> None:
    if value not in values:
        values.append(value)


def _shown(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"
