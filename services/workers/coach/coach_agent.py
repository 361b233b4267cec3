"""The specialist who plans next week."""

from typing import Annotated, get_args

from cardmesh import Context, Mark, Worker

from . import examples
from .aims import Wishes, aims_for
from .planning import plan_week
from .results import Care, HealthAdvice, Plan, Review
from .symptoms import care_for, own_words, still_standing, warning

worker = Worker("coach_agent", "Plans a runner's next week of training")


class Findings(Wishes):
    """Give only what the runner has said. What they said before is remembered."""

    review: Annotated[Review, Mark(verbatim=True, fresh=True)]
    health: HealthAdvice | None = None


@worker.skill(examples=examples.PLAN)
async def plan_next_week(findings: Findings, ctx: Context) -> Plan:
    """Plans next week's sessions day by day, from the recent load, any pain, and the runner's
    goal race and free days."""
    health = findings.health or HealthAdvice()
    # The words are read here too, so that the plan is safe when the health agent was left out.
    earlier = still_standing(ctx)
    care = max(health.care, *map(care_for, [*earlier, own_words(ctx)]), key=get_args(Care).index)
    exercises = [exercise.name for exercise in health.exercises]
    aims = await aims_for(findings, ctx)
    plan = plan_week(findings.review.load, care, exercises, aims, ctx.today, ctx.language)
    plan.warning = warning(ctx, earlier) or health.warning
    plan.source = findings.review.source
    plan.sample_notice = findings.review.sample_notice
    return plan
