"""The decisions made so far, kept in a file so that a long measurement can be taken up again."""

import json
from pathlib import Path
from typing import Any

from .sets import DataSet, Question

Row = dict[str, Any]


class Record:
    def __init__(self, file: Path) -> None:
        self._file = file
        lines = file.read_bytes().splitlines() if file.exists() else []
        self._rows = {_key(row): row for row in map(json.loads, lines)}

    @property
    def rows(self) -> list[Row]:
        return list(self._rows.values())

    def has(self, data: DataSet, question: Question, column: str) -> bool:
        return (data.name, question.id, column) in self._rows

    def add(self, row: Row) -> None:
        self._rows[_key(row)] = row
        with self._file.open("a", encoding="utf-8") as file:
            print(json.dumps(row, ensure_ascii=False), file=file)


def _key(row: Row) -> tuple[str, str, str]:
    return row["set"], row["id"], row["column"]
