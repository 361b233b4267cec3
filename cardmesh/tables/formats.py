"""Tell a file's format by its content, and open the record formats: JSON and Parquet."""

import json
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from cardmesh.errors import CardmeshError
from cardmesh.text.encoding import decode, detect
from cardmesh.text.language import Text

from .delimited import delimited_grids
from .grid import Cell, Grid, Rows
from .table import TableError
from .workbook import workbook_grids

_JSON_START = re.compile(r'\s*(//.*\n\s*)*(\{\s*["}]|\[\s*[\[{\]])')
_SPACE = re.compile(r"\s*")
_PARQUET_NUMBERS = ("DECIMAL", "DOUBLE", "FLOAT")


def decode_text(data: bytes, name: str = "The file", *, encoding: str | None = None) -> str:
    """The text of a file, without byte-order mark. The encoding is detected, unless it is given.

    Line ends are left as they are. Raises TableError, naming `name`, if `data` is not text in that
    encoding, or Python knows no such encoding.
    """
    try:
        return decode(data, name, encoding=encoding)
    except CardmeshError as error:
        raise TableError(str(error)) from None


def open_grids(data: bytes, name: str, encoding: str | None) -> tuple[list[Grid], list[Text]]:
    """Every way in which `data` may hold a table, and a note if its encoding had to be guessed."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return workbook_grids(data, name), []
    if data.startswith(b"PAR1") and b"\0" in data:
        return [Grid(name, partial(_parquet_rows, data, name), "record")], []
    used = encoding or detect(data)
    grids = _text_grids(decode_text(data, name, encoding=used), name)
    if encoding or used.startswith(("utf", "ascii")):
        return grids, []
    note = {
        "en": f"{name}: read as {used}. If its text looks wrong, save it again as UTF-8.",
        "zh": f"{name}：已按 {used} 编码读取。如有乱码，请另存为 UTF-8。",
    }
    return grids, [note]


def _text_grids(text: str, name: str) -> list[Grid]:
    if text.lstrip().startswith("```"):  # Pasted from a chat. The line numbers stay as they are.
        text = re.sub(r"(?m)^```\w*", "", text)
    if _JSON_START.match(text):
        return _json_grids(text, name)
    if re.match(r"\s*(<[!?]|<html|<table|%PDF)", text, re.IGNORECASE):
        raise TableError(f"{name} is HTML, XML or PDF, not a table. Save it as XLSX or CSV.")
    return delimited_grids(text, name)


def _json_grids(text: str, name: str) -> list[Grid]:
    try:
        documents = list(_json_documents(text))
        lists = dict(_record_lists(documents[0] if len(documents) == 1 else documents))
    except json.JSONDecodeError as error:
        raise TableError(
            f"{name}, line {error.lineno}: not valid JSON ({error.msg}). Correct it there."
        ) from None
    except (RecursionError, ValueError):
        raise TableError(f"{name} is JSON, but no table. Give a list of objects.") from None
    return [
        Grid(name, partial(_json_rows, records, name), "record", sheet=key)
        for key, records in lists.items()
    ]


def _json_documents(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder()
    position = 0
    while space := _SPACE.match(text, position):
        if space.end() == len(text):
            return
        document, position = decoder.raw_decode(text, space.end())
        yield document


def _record_lists(value: Any, path: str = "") -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        yield path, value
    elif isinstance(value, dict):
        if not path:
            yield path, [value]
        for key, inner in value.items():
            yield from _record_lists(inner, f"{path}.{key}" if path else key or '""')


def _json_rows(records: list[Any], name: str) -> Rows:
    if all(isinstance(record, list) for record in records):
        for number, record in enumerate(records, 1):
            yield number, [_json_cell(value) for value in record]
        return
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise TableError(f"{name}, record {number}: not an object. Correct or remove it.")
    keys = list(dict.fromkeys(key for record in records for key in record))
    yield 0, [_json_cell(key) for key in keys]
    for number, record in enumerate(records, 1):
        yield number, [_json_cell(record.get(key)) for key in keys]


def _json_cell(value: Any) -> Cell:
    if value is None:
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can spell half a surrogate pair, which nothing downstream could encode.
    return text if text.isascii() else text.encode(errors="replace").decode()


def _parquet_rows(data: bytes, name: str) -> Rows:
    try:
        import duckdb
    except ImportError:
        raise TableError(
            f"{name} is a Parquet file, which needs duckdb. "
            "Run `pip install 'cardmesh[sales]'`, or save it as CSV."
        ) from None

    offline: dict[str, Any] = {"autoinstall_known_extensions": False}
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=offline) as database:
        path = Path(folder, "table.parquet")
        path.write_bytes(data)
        try:
            file = database.read_parquet(str(path))
            yield 0, file.columns
            # By way of text, so that a single-precision 1.1 does not become 1.10000002.
            casts = [
                f"#{position}::VARCHAR"
                + ("::DOUBLE" if str(kind).startswith(_PARQUET_NUMBERS) else "")
                for position, kind in enumerate(file.types, 1)
            ]
            records = database.execute(
                f"SELECT {', '.join(casts)} FROM read_parquet(?)", [str(path)]
            )
            number = 0
            while batch := records.fetchmany(10_000):
                for record in batch:
                    number += 1
                    yield number, ["" if value is None else value for value in record]
        except (duckdb.Error, UnicodeDecodeError):
            raise TableError(f"{name} is a damaged Parquet file. Export it again.") from None
