"""Checks of a result against the constraints that a plan put on its task."""

from collections.abc import Sequence

from cardmesh import Context, Invalid

from .mentions import WORDS
from .places import identity, is_everywhere
from .results import WeeklySummary
from .wording import Wording


def check_region(regions: Sequence[str], ctx: Context) -> None:
    """Raises Invalid unless `regions`, where none stands for all, are the task's."""
    wanted = ctx.constraints.get("region")
    if not wanted:
        return
    names = [str(name) for name in (wanted if isinstance(wanted, list) else [wanted])]
    if {identity(name) for name in names if not is_everywhere(name)} != set(map(identity, regions)):
        found = ", ".join(regions) or "all regions"
        raise Invalid(f"the task is for {', '.join(names)}, but the result is for {found}")


def check_weekly(summary: WeeklySummary, ctx: Context) -> None:
    """Raises Invalid if the task wants other regions, or its rows at another grain."""
    check_region(summary.background.regions, ctx)
    grain = summary.background.focus.grain
    wanted = str(ctx.constraints.get("granularity") or grain).lower()
    if not any(word in wanted for word in WORDS["columns"][grain]):
        rows = Wording("en")(f"{grain}_adjective").lower()
        raise Invalid(f"the task's granularity is {wanted!r}, but this skill gives {rows} rows")
