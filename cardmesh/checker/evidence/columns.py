"""What each cell of a table should hold, told from the rest of its row and column.

A header may be a synonym or a translation of its field's label. The values under it still show
which field it is.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import groupby

from cardmesh.checker.evidence.index import Evidence
from cardmesh.checker.evidence.quantities import Phrase, Quantity, path_of
from cardmesh.checker.parse.figures import figures_in
from cardmesh.checker.parse.prose import Passage
from cardmesh.checker.parse.words import phrase

Expected = dict[int, list[Quantity]]
"""By the start of a cell, the numbers that it may state."""

_MAJORITY = 2 / 3
_MAX_SHARED = 500


class Columns:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def expect(self, passages: Iterable[Passage]) -> Iterator[tuple[Passage, Expected]]:
        """Each passage, with what is expected of it if it is a table's row."""
        for is_table, group in groupby(passages, lambda each: bool(each.cells) > each.is_title):
            rows = list(group)
            yield from zip(rows, self._table(rows) if is_table else [{}] * len(rows), strict=True)

    def _table(self, rows: list[Passage]) -> list[Expected]:
        held = [self._numbers_of(row) for row in rows]
        expected: list[Expected] = [{} for _ in rows]
        for column in range(min(len(row.cells) for row in rows)):
            votes = Counter(
                path
                for row, numbers in zip(rows, held, strict=True)
                for path in _paths_that_fit(row, column, numbers)
            )
            needed = max(2, _MAJORITY * sum(map(bool, held)), *votes.values())
            paths = [path for path, count in votes.items() if count >= needed]
            for row, numbers, cells in zip(rows, held, expected, strict=True):
                if own := [quantity for path in paths for quantity in numbers.get(path, ())]:
                    cells[row.cells[column].start] = own
        return expected

    def _numbers_of(self, row: Passage) -> dict[str, list[Quantity]]:
        """By path, the numbers of the data's rows that share the most cells with `row`."""
        names = {phrase(row.text[cell.start : cell.end]) for cell in row.cells}
        groups = [self._named[name] for name in names if name in self._named]
        # A word that very many rows have does not tell which is meant.
        shared = Counter(each for group in groups if len(group) <= _MAX_SHARED for each in group)
        most: dict[str, int] = {}
        numbers = defaultdict(list)
        for quantity, count in shared.most_common():
            path = path_of(quantity.fact)
            if most.setdefault(path, count) == count:
                numbers[path].append(quantity)
        return numbers

    @cached_property
    def _named(self) -> dict[Phrase, list[Quantity]]:
        named = defaultdict(list)
        for field in self._evidence.plain_fields:
            for quantity in (each for each in field.quantities if each.is_row):
                beside = self._evidence.strings_beside(quantity.fact)
                texts = {*quantity.fact.about[-1:], *(fact.text for fact in beside)}
                for name in set(map(phrase, texts - {quantity.fact.text})) - {()}:
                    named[name].append(quantity)
        return named


def _paths_that_fit(row: Passage, column: int, numbers: dict[str, list[Quantity]]) -> list[str]:
    cell = row.cells[column]
    bounds = _bounds(row.text[cell.start : cell.end]) if numbers else None
    if not bounds:
        return []
    low, high = bounds
    return [
        path for path, held in numbers.items() if any(low <= abs(q.value) <= high for q in held)
    ]


@lru_cache(maxsize=1024)
def _bounds(cell: str) -> tuple[float, float] | None:
    """The values that a cell may state, if it has just one figure."""
    figures = figures_in(cell)
    return figures[0].bounds() if len(figures) == 1 else None
