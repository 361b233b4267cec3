"""Which rows of a long list matter most, for when they cannot all be shown."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from cardmesh.text.spans import fold

_DATE = re.compile(r"\d{4}-\d\d")
_MAX_NAMED = 200


def ranked(rows: Sequence[Any], request: str) -> list[int]:
    """Every place in the list, the most telling first.

    Those are the rows that the request names, then each column's greatest and least, and then the
    latest if the rows have dates, or else the first.
    """
    cells = [row if isinstance(row, dict) else {"": row} for row in rows]
    places = list(range(len(rows)))
    for key, first in cells[0].items():
        if isinstance(first, str) and _DATE.match(first):
            places.sort(key=lambda at: str(cells[at].get(key) or ""), reverse=True)
            break
    text = f" {fold(request)} "
    named = [at for at in places if any(_is_named(value, text) for value in cells[at].values())]
    return list(dict.fromkeys([*places[:1], *named[:_MAX_NAMED], *_extremes(cells), *places]))


def _is_named(value: Any, request: str) -> bool:
    if not isinstance(value, str) or not 1 < len(value) < len(request):
        return False
    name = fold(value)
    return name in request and bool(re.search(rf"(?a)(?<!\w){re.escape(name)}(?!\w)", request))


def _extremes(rows: Sequence[dict[str, Any]]) -> Iterator[int]:
    for key, first in rows[0].items():
        if key and type(first) in (int, float):
            values = {
                at: row[key] for at, row in enumerate(rows) if type(row.get(key)) in (int, float)
            }
            yield from (max(values, key=values.__getitem__), min(values, key=values.__getitem__))
