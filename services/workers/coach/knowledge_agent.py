"""The specialist for training theory."""

import re

from cardmesh import Context, Decline, Worker

from . import examples
from .research import research
from .results import TrainingAnswer

# "How many long runs did I do" has a passage's words, and no passage answers it.
_ON_THE_RECORDS = re.compile(
    r"(how (many|much|far|often)\b[^.,;?]*\b(did|have)|was) i\b[^.,;]*", re.I
)

worker = Worker("knowledge_agent", "Explains the theory of running training")


async def _passages_alone(ctx: Context) -> TrainingAnswer:
    return TrainingAnswer(**dict((await research("training", ctx, with_model=False)).answer))


@worker.skill(examples=examples.KNOWLEDGE, fallback=_passages_alone)
async def explain_training(ctx: Context) -> TrainingAnswer:
    """Explains a concept, method or principle of running, from the library."""
    if not ctx.model and _ON_THE_RECORDS.fullmatch(ctx.goal.strip()):
        raise Decline("the question is about the runner's own records")
    return TrainingAnswer(**dict((await research("training", ctx, with_model=True)).answer))
