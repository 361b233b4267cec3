"""From the user's file, or the sample, to a ledger of rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import yaml

from cardmesh import Context, Fail, File
from cardmesh.tables import Column, Table, TableError, read_table

from .ledger import Ledger
from .results import Measure
from .sample import sample_csv
from .wording import Wording

FILES: dict[Measure, str] = {"sales": "sales", "stock": "inventory"}
"""The name under which each measure's file is sent."""

_COLUMNS = yaml.safe_load(Path(__file__).with_name("columns.yaml").read_text("utf-8"))
_OPTIONS = {
    "MISSING_COLUMN": """'{file}_columns={{"{key}": "HEADER"}}'""",
    "AMBIGUOUS_NUMBER": "decimal_mark=point / decimal_mark=comma",
    "AMBIGUOUS_DATE": "day_first=true / day_first=false",
    "AMBIGUOUS_SHEET": "{file}_sheet=NAME",
}


@dataclass(frozen=True)
class Layout:
    """What the user says about a file that the file does not say itself."""

    headers: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None


def open_ledger(ctx: Context, measure: Measure, layout: Layout) -> Ledger | None:
    """The user's rows; the sample's if they sent no file at all; None if they sent only others."""
    say = Wording(ctx.language)
    if not ctx.file_names:
        sample = File(say("sample"), sample_csv(measure, ctx.today, ctx.language))
        return replace(_read_ledger(sample, measure, Layout(), say), notices=[say("sample_used")])
    file = ctx.sync(ctx.file(FILES[measure]))
    return _read_ledger(file, measure, layout, say) if file else None


def _read_ledger(file: File, measure: Measure, layout: Layout, say: Wording) -> Ledger:
    """Every row of the file is in the ledger, or counted in its notices."""
    table = _read(file, measure, layout, say)
    notices = table.notes_in(say.language)
    if measure == "stock":
        values, extras, unit = table.column("stock"), table.column("value"), None
    else:
        values, extras = _amounts(table, file.name, layout, say, notices), table.column("quantity")
        unit = table.units.get("amount") or table.units.get("price")

    days = table.column("date")
    lacking = [n for n, *row in zip(table.lines, days, values, strict=True) if None in row]
    if len(lacking) == len(table):
        raise Fail(say("no_rows", source=file.name), reason="BAD_TABLE")
    if lacking:
        lines = say.names(lacking, 5)
        notices.append(say("incomplete", source=file.name, n=len(lacking), lines=lines))
    unnamed = say("no_category" if "category" in table.matched else "all_products")
    categories = [name or unnamed for name in table.column("category")]
    return Ledger.of(
        file.name, unit, notices, days, table.column("region"), categories, values, extras
    )


def _read(file: File, measure: Measure, layout: Layout, say: Wording) -> Table:
    try:
        return read_table(
            file.content,
            file.name,
            {key: Column(**said) for key, said in (_COLUMNS["both"] | _COLUMNS[measure]).items()},
            headers=layout.headers,
            sheet=layout.sheet,
            day_first=layout.day_first,
            decimal=layout.decimal,
        )
    except TableError as error:
        if error.reason not in _OPTIONS:
            raise
        key = "date" if measure == "sales" else "stock"
        option = _OPTIONS[error.reason].format(file=FILES[measure], key=key)
        raise TableError(f"{error} {say('settle', option=option)}", reason=error.reason) from None


def _amounts(
    table: Table, name: str, layout: Layout, say: Wording, notices: list[str]
) -> list[float | None]:
    if "amount" in table.matched and "price" not in layout.headers:
        return table.column("amount")
    if not {"quantity", "price"} <= table.matched.keys():
        option = _OPTIONS["MISSING_COLUMN"].format(file="sales", key="amount")
        problem = say("no_amount", source=name, names=say.names(table.headers))
        raise TableError(f"{problem} {say('settle', option=option)}", reason="MISSING_COLUMN")
    notices.append(say("computed", **table.matched))
    pairs = zip(table.column("quantity"), table.column("price"), strict=True)
    return [None if None in pair else pair[0] * pair[1] for pair in pairs]
