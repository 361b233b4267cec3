"""The specialist for training theory."""

import re

from cardmesh import Context, Decline, Worker, localize

from . import examples
from .research import research
from .results import TrainingAnswer
from .wording import both

# A question about the runner is about their records, unless it asks for advice or a reason.
_ABOUT_ME = re.compile(r"(\b(i|my)\b(?! documents)|我(?![们想]))[^,.;，。；]*\W*$", re.I)
_FOR_ADVICE = re.compile(
    r"\b(should|can|could|need|want|why|explain|mean|how to|(how|what|when) do)\b"
    r"|[该能要]|可以|怎么(?!样)|如何|为什么|解释"
    r"|what('s| is) my vo2|摄氧量是多少",  # The review gives this figure, beside its meaning.
    re.I,
)
_NOT_THEORY = both(
    "this is about your own records, and the library holds only general advice",
    "这个问题问的是你自己的记录，而资料库里只有一般性的知识",
)

worker = Worker("knowledge_agent", "Explains the theory of running training")


async def _passages_alone(ctx: Context) -> TrainingAnswer:
    return TrainingAnswer(**dict((await research("training", ctx, with_model=False)).answer))


@worker.skill(examples=examples.KNOWLEDGE, fallback=_passages_alone)
async def explain_training(ctx: Context) -> TrainingAnswer:
    """Explains a concept, method or principle of running, from the library."""
    found = await research("training", ctx, with_model=True)
    is_general = not found.answer.warning and all(each.built_in for each in found.passages)
    is_personal = _ABOUT_ME.search(ctx.instruction) and not _FOR_ADVICE.search(ctx.instruction)
    if is_general and is_personal and not ctx.model:
        raise Decline(localize(_NOT_THEORY, ctx.language))
    return TrainingAnswer(**dict(found.or_fallback(ctx).answer))
