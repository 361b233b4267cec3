"""From recorded decisions to the table."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from .asking import COLUMNS, MATCHER, MODEL, TRUSTING
from .record import Row

Score = Callable[[Sequence[Row]], float]

_SAMPLED = "sampled"
_TITLES = {
    MATCHER: "Matcher alone",
    _SAMPLED: "Matcher, on the sample",
    MODEL: "Model",
    TRUSTING: "Model, `trust_matcher`",
}


class Measure(NamedTuple):
    set: str
    kind: str
    title: str
    score: Score
    columns: Sequence[str] = tuple(_TITLES)


def _share(is_right: Callable[[Row], bool]) -> Score:
    """A decision that failed is wrong, even where no task was the right answer."""
    return lambda rows: fmean(not row["error"] and is_right(row) for row in rows)


def _f1(found: str, wanted: str) -> Score:
    """Micro F1. A skill or an edge that is needed twice counts twice."""

    def score(rows: Sequence[Row]) -> float:
        pairs = [[Counter(map(_hashable, row[key])) for key in (found, wanted)] for row in rows]
        total = sum(ours.total() + theirs.total() for ours, theirs in pairs)
        return 2 * sum((ours & theirs).total() for ours, theirs in pairs) / total if total else 1.0

    return score


def _hashable(item: str | Sequence[str]) -> str:
    return item if isinstance(item, str) else " > ".join(item)


def _workers(skills: Sequence[str]) -> set[str]:
    return {skill.partition(".")[0] for skill in skills}


_first_worker = _share(lambda row: _workers(row["skills"][:1]) == _workers(row["expected"]))
_only_worker = _share(lambda row: _workers(row["skills"]) == _workers(row["expected"]))
_first_skill = _share(lambda row: row["skills"][:1] == row["expected"])
_exact = _share(lambda row: set(row["skills"]) == set(row["expected"]))
_nodes = _f1("skills", "expected")
_valid_at_once = _share(
    lambda row: bool(row["skills"]) and row["maker"] == "model" and not row["rejections"]
)
_valid = _share(lambda row: bool(row["skills"]))

MEASURES = [
    Measure("clinc150", "in scope", "CLINC150: first task has the right worker", _first_worker),
    Measure("clinc150", "in scope", "CLINC150: that worker and no other", _only_worker),
    Measure("clinc150", "in scope", "CLINC150: first task has the right skill", _first_skill),
    Measure("clinc150", "out of scope", "CLINC150: abstains when out of scope", _exact),
    Measure("bfcl", "multiple", "BFCL: first task is the one right function", _first_skill),
    Measure("bfcl", "multiple", "BFCL: that function and no other", _exact),
    Measure("bfcl", "parallel_multiple", "BFCL: several functions, exact set", _exact),
    Measure("bfcl", "irrelevance", "BFCL: abstains when none fits", _exact),
    Measure("crosswoz", "turn", "CrossWOZ: exact set of domains", _exact),
    Measure("crosswoz", "turn", "CrossWOZ: F1", _nodes),
    Measure("nestful", "plan", "NESTFUL: node F1", _nodes),
    Measure("nestful", "plan", "NESTFUL: edge F1", _f1("edges", "expected_edges")),
    Measure("nestful", "plan", "NESTFUL: valid plan before the guard", _valid_at_once, COLUMNS[1:]),
    Measure("nestful", "plan", "NESTFUL: valid plan after the guard", _valid),
]


def rows_for(measure: Measure, column: str, rows: Sequence[Row]) -> list[Row]:
    wanted = (measure.set, measure.kind, column)
    found = [row for row in rows if (row["set"], row["kind"], row["column"]) == wanted]
    return found if column in measure.columns else []


def table(rows: Sequence[Row]) -> str:
    """Markdown, with the number of requests behind each figure."""
    sample = {(row["set"], row["id"]) for row in rows if row["column"] == MODEL}
    matched = [r for r in rows if r["column"] == MATCHER and (r["set"], r["id"]) in sample]
    rows = [*rows, *(row | {"column": _SAMPLED} for row in matched)]
    columns = [column for column in _TITLES if any(row["column"] == column for row in rows)]
    lines = [["Measure", *map(_TITLES.get, columns)], ["---"] * (len(columns) + 1)]
    for measure in MEASURES:
        cells = [rows_for(measure, column, rows) for column in columns]
        if any(cells):
            lines.append([measure.title, *(_cell(measure.score, each) for each in cells)])
    cells = [[row for row in rows if row["column"] == column] for column in columns]
    calls = (_cell(lambda rows: fmean(row["model_calls"] for row in rows), each) for each in cells)
    lines.append(["Model calls for a decision", *calls])
    tokens = (f"{fmean(row['tokens'] for row in each):,.0f}" for each in cells)
    lines.append(["Tokens for a decision", *tokens])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(score: Score, rows: Sequence[Row]) -> str:
    return f"{score(rows):.3f} (n={len(rows):,})" if rows else "n/a"
