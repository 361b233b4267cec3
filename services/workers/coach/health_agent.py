"""The specialist for pain and injuries."""

from typing import get_args

from cardmesh import Context, Decline, Worker

from . import examples
from .research import Research, research
from .results import Care, HealthAdvice, Result
from .symptoms import care_for, is_about_prevention, own_words, warning

worker = Worker("health_agent", "Answers on a runner's pain, injuries and symptoms")


async def _passages_alone(ctx: Context) -> HealthAdvice:
    return _advice(await research("health", ctx, with_model=False), ctx)


@worker.skill(examples=examples.HEALTH, fallback=_passages_alone)
async def advise_on_pain(ctx: Context) -> HealthAdvice:
    """Looks up a pain, injury or symptom, with exercises for it and when to seek care."""
    found = await research("health", ctx, with_model=True)
    return _advice(found.or_fallback(ctx), ctx)


@worker.skill
async def screen(ctx: Context) -> Result:
    """Looks for red flags in a message that is for no other specialist."""
    if (found := warning(ctx)) is None:
        raise Decline("the message holds no red flag")
    return Result(warning=found)


def _advice(found: Research, ctx: Context) -> HealthAdvice:
    words = own_words(ctx)
    levels = [care_for(words)]
    if not is_about_prevention(words):
        levels += [passage.care for passage in found.passages]
    care = max(levels, key=get_args(Care).index)
    exercises = {each.name: each for passage in found.passages for each in passage.exercises}
    return HealthAdvice(
        **dict(found.answer),
        care=care,
        exercises=[] if care in ("rest", "stop") else list(exercises.values()),
    )
