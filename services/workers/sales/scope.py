"""Which regions and days a query means, given what the data has."""

from dataclasses import dataclass

from cardmesh import Ask, Context, Period

from .ledger import Ledger
from .places import (
    identity,
    is_everywhere,
    likely_places,
    regions_in,
    says_everywhere,
    unlisted_places_in,
)
from .wording import Wording

_NAMED = 4


class NotCovered(Ask):
    """The data lacks the region or period. `problem` says so, and what the data does cover."""

    def __init__(self, say: Wording, problem: str, field: str, choices: list[str]) -> None:
        question = say.sentences(problem, say(f"ask_{field}"))
        super().__init__(question, field=field, choices=choices)
        self.problem = problem


@dataclass(frozen=True)
class Scope:
    regions: list[str]
    """As the data spells them; none stands for all."""
    title: str
    period: Period
    notices: list[str]


def settle_scope(ledger: Ledger, region: str | None, asked: Period | None, ctx: Context) -> Scope:
    """A scope with at least one row in it. Raises NotCovered rather than widen the request."""
    say = Wording(ctx.language)
    known = ledger.regions()
    # A model or a caller that gave no region meant all of them, whatever the request names.
    words = ctx.goal if ctx.read_by_code else ""
    regions = _regions(ledger, region, words, say)
    title = _title(regions, known, say)
    notices = [
        say("region_left_out", name=name, source=ledger.source, region=title)
        for name in unlisted_places_in(words, known)
        if not ctx.answers
    ]
    if words and region is None and not regions and len(known) > 1:
        notices.append(say("no_region_named", n=len(known)))
    if regions and (unplaced := ledger.rows_without_region()):
        notices.append(say("no_region_rows", source=ledger.source, n=unplaced))

    days = ledger.days()
    period = Period(start=days[0], end=days[-1])
    if asked:
        wanted = say("range", start=asked.start, end=asked.end)
        own = ledger.days(regions)
        if not any(asked.start <= day <= asked.end for day in own):
            covered = say("range", start=own[0], end=own[-1])
            problem = say(
                "empty_period", asked=wanted, source=ledger.source, region=title, covered=covered
            )
            raise NotCovered(say, problem, "period", [covered])
        period = Period(start=max(period.start, asked.start), end=min(period.end, asked.end))
        if period != asked:
            covered = say("range", start=period.start, end=period.end)
            notices.append(say("clipped", asked=wanted, source=ledger.source, covered=covered))
    return Scope(regions, title, period, notices)


def _regions(ledger: Ledger, region: str | None, request: str, say: Wording) -> list[str]:
    """The worker's reader settles one region. Several, exceptions and unknown ones are ours."""
    known = ledger.regions()
    if region is None:
        if regions := regions_in(request, known):
            return regions
        likely = [name for name in likely_places(request) if not ledger.has_category(name)]
        missing = likely or unlisted_places_in(request, known)
    elif same := [name for name in known if identity(name) == identity(region)]:
        return same
    elif is_everywhere(region):
        return regions_in(request, known) if says_everywhere(request) else []
    else:
        regions = regions_in(region, known)
        missing = unlisted_places_in(region, known) if regions else [region]
        if not missing:
            return regions
    if not missing:
        return []
    phrase = "unknown_region" if known else "no_regions"
    problem = say(phrase, name=missing[0], source=ledger.source, names=say.names(known))
    raise NotCovered(say, problem, "region", [*known[:9], say("all_regions")])


def _title(regions: list[str], known: list[str], say: Wording) -> str:
    others = [name for name in known if name not in regions]
    if not regions:
        return say("all_regions")
    if len(regions) > _NAMED and 0 < len(others) <= _NAMED:
        return say("all_but", names=say.names(others))
    return say.names(regions, _NAMED)
