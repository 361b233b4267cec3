"""The specialist who plans next week."""

from typing import Annotated, get_args

from pydantic import BaseModel

from cardmesh import Context, Mark, Worker

from . import examples
from .planning import plan_week
from .results import Care, HealthAdvice, Plan, Review
from .symptoms import care_for, own_words, still_standing, warning

worker = Worker("coach_agent", "Plans a runner's next week of training")


class Findings(BaseModel):
    review: Annotated[Review, Mark(verbatim=True, fresh=True)]
    health: HealthAdvice | None = None


@worker.skill(examples=examples.PLAN)
async def plan_next_week(findings: Findings, ctx: Context) -> Plan:
    """Plans next week's sessions day by day, from the recent load and any pain."""
    health = findings.health or HealthAdvice()
    # The words are read here too, so that the plan is safe when the health agent was left out.
    earlier = still_standing(ctx)
    care = max(health.care, *map(care_for, [*earlier, own_words(ctx)]), key=get_args(Care).index)
    exercises = [exercise.name for exercise in health.exercises]
    plan = plan_week(findings.review.load, care, exercises, ctx.today, ctx.language)
    plan.warning = warning(ctx, earlier) or health.warning
    plan.source = findings.review.source
    plan.sample_notice = findings.review.sample_notice
    return plan
