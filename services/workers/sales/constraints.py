"""Checks of a result against the constraints that a plan put on its task."""

from collections.abc import Sequence

from cardmesh import Context, Invalid

from .places import identity, is_everywhere
from .results import WeeklySummary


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
    """Raises Invalid if the task wants other regions, or its rows by anything but the week."""
    check_region(summary.background.regions, ctx)
    wanted = str(ctx.constraints.get("granularity") or "week")
    if "week" not in wanted.lower() and "周" not in wanted:
        raise Invalid(f"the task's granularity is {wanted!r}, but this skill gives weekly rows")
