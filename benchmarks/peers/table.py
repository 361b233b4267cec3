"""From samples to ratios, verdicts and Markdown."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

Sample = dict[str, float]
"""One system's figures from one repeat."""

Samples = dict[str, dict[str, list[Sample]]]
"""By measure and then by system, in the order of the repeats."""

_RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


class Target(NamedTuple):
    relation: str
    limit: float

    def __str__(self) -> str:
        return f"{self.relation} {self.limit:g}"

    def verdict(self, values: Sequence[float]) -> str:
        """The median decides. It is said when some repeat fell on the other side."""
        meets = _RELATIONS[self.relation]
        good = sum(meets(value, self.limit) for value in values)
        word = "yes" if meets(median(values), self.limit) else "no"
        return word if good in (0, len(values)) else f"{word} (met in {good} of {len(values)})"


@dataclass(frozen=True)
class Comparison:
    """A figure of `system`, divided by the same figure of `over` if there is one."""

    measure: str
    figure: str
    system: str = "cardmesh"
    over: str | None = None
    target: Target | None = None

    @property
    def label(self) -> str:
        return f"{self.figure}: {self.system} ÷ {self.over}" if self.over else self.figure

    def values(self, samples: Samples) -> list[float]:
        """One for each repeat, so that a ratio compares samples taken seconds apart."""
        systems = samples.get(self.measure, {})
        own = [sample[self.figure] for sample in systems.get(self.system, [])]
        if self.over is None:
            return own
        other = [sample[self.figure] for sample in systems.get(self.over, [])]
        return [a / b for a, b in zip(own, other, strict=False)]


def judge(comparisons: Iterable[Comparison], samples: Samples) -> list[dict[str, Any]]:
    """A row for each comparison whose systems were run."""
    return [
        {
            "measure": each.measure,
            "figure": each.label,
            "median": median(values),
            "values": values,
            "target": str(each.target or ""),
            "met": each.target.verdict(values) if each.target else "",
        }
        for each in comparisons
        if (values := each.values(samples))
    ]


def verdicts_table(rows: Iterable[dict[str, Any]]) -> str:
    return _markdown(
        ["Measure", "Figure", "Median (least to most)", "Target", "Met"],
        ([r["measure"], r["figure"], spread(r["values"]), r["target"], r["met"]] for r in rows),
    )


def figures_table(measure: str, systems: dict[str, list[Sample]]) -> str:
    figures = next(iter(systems.values()))[0]
    rows = (
        [figure, *(spread([sample[figure] for sample in taken]) for taken in systems.values())]
        for figure in figures
    )
    return _markdown([measure, *systems], rows)


def spread(values: Sequence[float]) -> str:
    middle, least, most = map(_number, (median(values), min(values), max(values)))
    return middle if least == most else f"{middle} ({least} to {most})"


def _number(value: float) -> str:
    if isinstance(value, int) or value >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _markdown(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
